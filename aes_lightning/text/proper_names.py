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
from aes_lightning.text.prose.lines import is_inflected
from aes_lightning.text.words import WORD, with_spaces

# Not ASAP's @CAPS1, which stands for a name that is gone already.
_WORDS = re.compile(rf"(?<![@\w])({WORD})")
_OPENS_SENTENCE = re.compile('[.!?:\n\u2026"\u201c(\u00bf\u00a1]')
_TITLE = re.compile("[A-HJ-Z]|(?i:dra?|mrs?|ms|mx|prof|sra?|st|herr|frau)")
# Their nouns have capitals too, which therefore tell nothing.
_CAPITALISE_NOUNS = ("de", "lb")
# On the Zipf scale. Hardly a name is as common as the first, and most are rarer than the second.
_TOO_COMMON, _RARE = 5.7, 4.5
# Where no capital tells, a word that more essays have than this is taken for an ordinary one.
_FEW_ESSAYS = 4


class _Use(NamedTuple):
    word: str
    is_inner_capital: bool
    """Whether it has a capital that no sentence's start explains."""
    follows_title: bool


def without_names(texts: Sequence[str], language: str | None, stand_in: str) -> list[str]:
    """Put `stand_in` in the place of each word that may be a name.

    That is one that follows a title, or has a capital within a sentence, here or mostly; one that
    is never in lower case; one that the language's word list lacks; and a rare one in few essays.
    """
    known = language_for(language or ENGLISH)
    split = list(map(_split, texts))
    lower, inner, essays_with = Counter[str](), Counter[str](), Counter[str]()
    has_case = known.has_capitals and known.code not in _CAPITALISE_NOUNS
    for uses in map(_uses, split):
        lower.update(use.word for use in uses if use.word.islower() and not use.follows_title)
        essays_with.update({use.word.lower() for use in uses})
        inner.update(
            word.lower()
            for word, is_inner, is_titled in uses
            if is_titled or (is_inner and has_case)
        )
    zipf = {word: _zipf(word, known) for word in essays_with}
    # Essays may be read as English, and be in another language.
    has_list = sum(essays_with[word] for word in zipf if zipf[word]) > essays_with.total() / 2

    def is_name(word: str) -> bool:
        if zipf[word] >= _TOO_COMMON:
            return False
        if (has_list and not zipf[word]) or inner[word] > lower[word]:
            return True
        if not lower[word]:
            return has_case or essays_with[word] <= _FEW_ESSAYS
        is_rare = has_list and zipf[word] < _RARE and essays_with[word] <= _FEW_ESSAYS
        return is_rare and not (known.code == ENGLISH and is_inflected(word))

    names = set(filter(is_name, zipf))

    def kept(word: str, is_inner: bool, follows_title: bool) -> str:
        is_hidden = word.lower() in names or follows_title or (is_inner and has_case)
        return stand_in if is_hidden else word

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
        # Neither "I'm" nor a word in capitals throughout.
        has_capital = word[0].isupper() and not word.isupper() and not word.startswith("I'")
        is_inner = bool(before) and has_capital and not _OPENS_SENTENCE.search(gap)
        is_titled = gap in (" ", ".", ". ") and _TITLE.fullmatch(before) is not None
        # "Plan A works" and "die Frau hat" have none.
        needs_capital = len(before) == 1 or before.lower() in ("herr", "frau")
        uses.append(_Use(word, is_inner, is_titled and (has_capital or not needs_capital)))
        before = word
    return uses


@lru_cache(maxsize=1 << 16)
def _zipf(word: str, language: Language) -> float:
    return language.zipf(language.key(word))
