"""Finding what may be a name in some essays, so that a scorer's vocabulary can do without it.

A vocabulary is saved as hashes, and anyone can hash a name to see whether it is there. A missed
name is a leak, and a word wrongly taken for one costs little, so a doubtful word counts as a name.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from aes_lightning.text.languages import ENGLISH, Language, language_for
from aes_lightning.text.words import WORD, with_spaces

# Not ASAP's @CAPS1, which stands for a name that is gone already.
_WORDS = re.compile(rf"(?<![@\w])({WORD})")
_OPENS_SENTENCE = re.compile('[.!?:\n\u2026"\u201c(\u00bf\u00a1]')
_TITLE = re.compile("[A-HJ-Z]|Dra?|Mrs?|Ms|Mx|Prof|Sra?|St")
# Their nouns have capitals too, which therefore tell nothing.
_CAPITALISE_NOUNS = ("de", "lb")
# On the Zipf scale. Hardly a name is so common in a language.
_TOO_COMMON = 5.7
# Where no capital tells, a word that more essays have than this is taken for an ordinary one.
_FEW_ESSAYS = 4


class _Use(NamedTuple):
    word: str
    is_inner_capital: bool
    """Whether it has a capital that no sentence's start explains."""


def without_names(texts: Sequence[str], language: str | None, stand_in: str) -> list[str]:
    """Put `stand_in` in the place of each word that may be a name.

    That is one that has a capital within a sentence, here or mostly; one that the language's word
    list lacks; and one that few essays have, and none in lower case.
    """
    known = language_for(language or ENGLISH)
    split = list(map(_split, texts))
    lower, inner, essays_with = Counter[str](), Counter[str](), Counter[str]()
    for uses in (_uses(pieces) for pieces in split):
        lower.update(word for word, _ in uses if word.islower())
        essays_with.update({word.lower() for word, _ in uses})
        if known.code not in _CAPITALISE_NOUNS:
            inner.update(word.lower() for word, is_inner in uses if is_inner)
    zipf = {word: _zipf(word, known) for word in essays_with}
    # Essays may be read as English, and be in another language.
    has_list = sum(essays_with[word] for word in zipf if zipf[word]) > essays_with.total() / 2

    def is_name(word: str) -> bool:
        if zipf[word] >= _TOO_COMMON:
            return False
        if (has_list and not zipf[word]) or inner[word] > lower[word]:
            return True
        return not lower[word] and essays_with[word] <= _FEW_ESSAYS

    names = set(filter(is_name, zipf))

    def kept(word: str, is_inner: bool) -> str:
        return stand_in if word.lower() in names or (is_inner and inner[word.lower()]) else word

    hidden = []
    for pieces in split:
        words = [kept(*use) for use in _uses(pieces)]
        hidden.append(
            "".join(gap + word for gap, word in zip(pieces[::2], [*words, ""], strict=True))
        )
    return hidden


def _split(text: str) -> list[str]:
    """Split a text into its words and what lies around them, by turns, with a gap at each end."""
    pieces = _WORDS.split(text)
    if text.isascii():
        return pieces
    parted = pieces[:1]
    for run, gap in zip(pieces[1::2], pieces[2::2], strict=True):
        for word in with_spaces(run).split():
            parted += [word, ""]
        parted[-1] = gap
    return parted


def _uses(pieces: Sequence[str]) -> list[_Use]:
    uses, before = [], ""
    for gap, word in zip(pieces[::2], pieces[1::2], strict=False):
        is_inner = False
        # Neither "I'm" nor a word in capitals throughout.
        if before and word[0].isupper() and not word.isupper() and not word.startswith("I'"):
            follows_title = gap.strip() == "." and _TITLE.fullmatch(before)
            is_inner = bool(follows_title or not _OPENS_SENTENCE.search(gap))
        uses.append(_Use(word, is_inner))
        before = word
    return uses


@lru_cache(maxsize=1 << 16)
def _zipf(word: str, language: Language) -> float:
    return language.zipf(language.key(word))
