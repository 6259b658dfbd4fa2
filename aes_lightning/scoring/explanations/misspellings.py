"""The words of an English essay that are likely to be misspelt.

The scorer counts every very rare word. A student is shown no names and no rare word that is well
formed, but also words that lack their apostrophe.
"""

import re
from functools import lru_cache
from string import ascii_lowercase

from aes_lightning.encoders.fixed import english
from aes_lightning.text import first_release
from aes_lightning.text.languages.codes import ENGLISH
from aes_lightning.text.languages.language import COMMON, MISSPELT, RARE, language_for
from aes_lightning.text.sentences import Span, sentence_spans

# On the Zipf scale, by how much commoner the word that was meant must be: a hundred times.
_COMMONER = 2
# "Don't" is far commoner than "dont", but "I'll" is not than "ill".
_COMMONER_WITH_APOSTROPHE, _FAMILIAR = 1.2, 3.5
_LONGEST_WORD = 30
_ENDING = re.compile(r"(?:'s|'ll|'d|'ve|'re)\Z")
_zipf = language_for(ENGLISH).zipf


def likely_misspellings(text: str) -> list[Span]:
    words = list(first_release.WORD.finditer(text))
    common = sum(_zipf(word[0].lower()) >= COMMON for word in words)
    if common <= english.LEAST_COMMON_SHARE * len(words):
        return []
    openings = {start for start, _ in sentence_spans(text)}
    found = []
    for word in words:
        may_be_name = not word[0].islower() and not (word.start() in openings and word[0].istitle())
        is_in_address = re.search(r"[/@_-]|\w\.\w", text[max(word.start() - 2, 0) : word.end() + 2])
        if not may_be_name and not is_in_address and _is_misspelt(word[0]):
            found.append(word.span())
    return found


@lru_cache(maxsize=1 << 14)
def _is_misspelt(written: str) -> bool:
    word = _ENDING.sub("", written.lower())
    zipf = _zipf(word)
    with_apostrophe = max(_zipf(f"{word[:-cut]}'{word[-cut:]}") for cut in (1, 2))
    if with_apostrophe >= max(zipf + _COMMONER_WITH_APOSTROPHE, _FAMILIAR):
        return True
    if zipf >= MISSPELT or not word.isascii() or len(word) > _LONGEST_WORD:
        return False
    if not zipf and written.islower():
        return True
    # A plural or a past tense may be rare, though its word is not.
    if zipf and any(_zipf(stem) >= MISSPELT for stem in _stems(word)):
        return False
    return max(map(_zipf, _one_slip_from(word))) >= max(zipf + _COMMONER, RARE)


def _stems(word: str) -> list[str]:
    """Only where the ending is put on in the regular way, so that "studys" has none."""
    found = re.fullmatch(r"(.+[^sxyh])s|(.+[^ey])(?:ed|ing|ers?)|(.+[^cy])ly", word)
    return [stem for stem in found.groups() if stem] if found else []


def _one_slip_from(word: str) -> list[str]:
    near = []
    for cut in range(len(word) + 1):
        start, rest = word[:cut], word[cut:]
        near += [start + rest[1:], start + rest[1:2] + rest[:1] + rest[2:]]
        near += [start + letter + end for letter in ascii_lowercase for end in (rest, rest[1:])]
    return near
