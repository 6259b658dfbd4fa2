"""Likely misspellings in a language other than English, where no suggestion can be trusted."""

import re
from functools import cache, lru_cache
from itertools import islice

from aes_lightning.text.languages import ENGLISH, RARE, Language, frequencies, language_for
from aes_lightning.text.words import WORD_ALONE, Span, sentence_spans

_LONGEST_WORD = 30
# In letters at each end of a word, where another letter may only make another form of it.
_AFFIX = 2


def likely_misspellings(text: str, code: str | None) -> list[Span]:
    """Find the words that are one slip from a familiar one, but for names and addresses."""
    if (language := language_for(code or ENGLISH)).code == ENGLISH:
        return []
    openings = {start for start, _ in sentence_spans(text)}
    found = []
    for word in WORD_ALONE.finditer(text):
        has_capital = word[0] != word[0].lower()
        may_be_name = has_capital and not (word.start() in openings and word[0].istitle())
        is_in_address = re.search(r"[/@_-]|\w\.\w", text[max(word.start() - 2, 0) : word.end() + 2])
        if not may_be_name and not is_in_address and _is_slip(word[0], language):
            found.append(word.span())
    return found


@lru_cache(maxsize=1 << 14)
def _is_slip(written: str, language: Language) -> bool:
    """Say whether a word is a slip inside a familiar one. Any other rare form may be right."""
    word = language.key(written)
    if not language.knows_spelling or language.zipf(word) or len(word) > _LONGEST_WORD:
        return False
    start, inside, end = word[:_AFFIX], word[_AFFIX:-_AFFIX], word[_AFFIX:][-_AFFIX:]
    listed = frequencies(str(language.word_list))
    middles = _one_slip_from(inside, _alphabet(str(language.word_list)))
    near = (start + middle + end for middle in middles)
    return bool(inside) and any(language.zipf(other) >= RARE for other in near if other in listed)


@cache
def _alphabet(word_list: str) -> str:
    return "".join({*"".join(islice(frequencies(word_list), 1000))})


def _one_slip_from(word: str, alphabet: str) -> list[str]:
    near = []
    for cut in range(len(word) + 1):
        start, rest = word[:cut], word[cut:]
        near += [start + rest[1:], start + rest[1:2] + rest[:1] + rest[2:]]
        near += [start + letter + end for letter in alphabet for end in (rest, rest[1:])]
    return near
