"""The words of an essay that are likely to be misspelt.

The scorer counts every very rare word. A student is shown no names and no rare word that is well
formed, but also words that lack their apostrophe.
"""

import re
from functools import cache, lru_cache
from itertools import islice
from string import ascii_lowercase

from aes_lightning.encoders.fixed import english
from aes_lightning.text import first_release
from aes_lightning.text.languages.codes import ENGLISH
from aes_lightning.text.languages.language import COMMON, MISSPELT, RARE, Language, language_for
from aes_lightning.text.languages.word_lists import frequencies
from aes_lightning.text.sentences import Span, sentence_spans
from aes_lightning.text.words import WORD_ALONE

# On the Zipf scale, by how much commoner the word that was meant must be: a hundred times.
_COMMONER = 2
# "Don't" is far commoner than "dont", but "I'll" is not than "ill".
_COMMONER_WITH_APOSTROPHE, _FAMILIAR = 1.2, 3.5
_LONGEST_WORD = 30
# In letters at each end of a word, where another letter may only make another form of it.
_AFFIX = 2
_ENDING = re.compile(r"(?:'s|'ll|'d|'ve|'re)\Z")
_zipf = language_for(ENGLISH).zipf


def likely_misspellings(text: str, code: str | None = None) -> list[Span]:
    """`code` is that of the scorer's language. One that has none takes essays for English."""
    language = language_for(code or ENGLISH)
    if language.code == ENGLISH:
        words = list(first_release.WORD.finditer(text))
        common = sum(_zipf(word[0].lower()) >= COMMON for word in words)
        if common <= english.LEAST_COMMON_SHARE * len(words):
            return []
    else:
        words = list(WORD_ALONE.finditer(text))
    openings = {start for start, _ in sentence_spans(text)}
    found = []
    for word in words:
        has_capital = word[0] != word[0].lower()
        may_be_name = has_capital and not (word.start() in openings and word[0].istitle())
        is_in_address = re.search(r"[/@_-]|\w\.\w", text[max(word.start() - 2, 0) : word.end() + 2])
        if not may_be_name and not is_in_address and _is_misspelt(word[0], language):
            found.append(word.span())
    return found


@lru_cache(maxsize=1 << 14)
def _is_misspelt(written: str, language: Language) -> bool:
    if language.code != ENGLISH:
        return _is_slip(written, language)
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


def _is_slip(written: str, language: Language) -> bool:
    """Any rare form of a word may be right, so this is only for a slip inside a familiar one."""
    word = language.key(written)
    if not language.knows_spelling or language.zipf(word) or len(word) > _LONGEST_WORD:
        return False
    start, inside, end = word[:_AFFIX], word[_AFFIX:-_AFFIX], word[_AFFIX:][-_AFFIX:]
    listed = frequencies(str(language.word_list))
    near = (start + own + end for own in _one_slip_from(inside, _alphabet(str(language.word_list))))
    return bool(inside) and any(language.zipf(own) >= RARE for own in near if own in listed)


@cache
def _alphabet(word_list: str) -> str:
    return "".join({*"".join(islice(frequencies(word_list), 1000))})


def _one_slip_from(word: str, alphabet: str = ascii_lowercase) -> list[str]:
    near = []
    for cut in range(len(word) + 1):
        start, rest = word[:cut], word[cut:]
        near += [start + rest[1:], start + rest[1:2] + rest[:1] + rest[2:]]
        near += [start + letter + end for letter in alphabet for end in (rest, rest[1:])]
    return near
