"""Corrections that are safe to show a student: few, and right."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from aes_lightning.text.corrections.grammar import GRAMMAR
from aes_lightning.text.corrections.kinds import HINTS, KINDS, Correction
from aes_lightning.text.corrections.lexicon import zipf
from aes_lightning.text.corrections.mechanics import lacks_capital, spacing
from aes_lightning.text.corrections.offensive import is_offensive
from aes_lightning.text.corrections.spelling import respelling
from aes_lightning.text.corrections.tokens import Token, tokenise
from aes_lightning.text.languages import ENGLISH

__all__ = ["HINTS", "KINDS", "Correction", "find_corrections"]

# On the Zipf scale. Such words are nine tenths of an English text, and few in another language.
_EVERYDAY, _LEAST_EVERYDAY_SHARE = 4.3, 0.5


def find_corrections(text: str, language: str | None) -> list[Correction]:
    """Find a text's errors, in order and without overlaps. A `language` of None is English.

    >>> find_corrections("They is happy.", None)
    [Correction(start=5, end=7, suggestion='are', kind='agreement')]
    """
    if (language or ENGLISH) != ENGLISH or not _is_english(tokens := tokenise(text)):
        return []
    found = chain(_in_words(text, tokens), spacing(text, tokens))
    return _without_overlaps(c for c in found if not is_offensive(c.suggestion))


def _is_english(tokens: Sequence[Token]) -> bool:
    words = [token.word for token in tokens if "WORD" in token.labels]
    return sum(zipf(word) >= _EVERYDAY for word in words) >= _LEAST_EVERYDAY_SHARE * len(words)


def _in_words(text: str, tokens: Sequence[Token]) -> Iterator[Correction]:
    """Give each word one correction at most, which mends its capital too."""
    names = {token.word for token in tokens if "NAME" in token.labels}
    used = {token.word for token in tokens}
    by_rule = {correction.start: correction for correction in GRAMMAR.corrections(tokens)}
    for at, token in enumerate(tokens):
        if "WORD" not in token.labels:
            continue
        before, after = tokens[at - 1], tokens[at + 1]
        has_capital = text[token.start].isupper()
        correction = by_rule.get(token.start)
        is_name = token.word in names or (has_capital and "NAME" in after.labels)
        if not correction and not is_name:
            meant = respelling(token.word, before.word, after.word, used, may_be_name=has_capital)
            correction = Correction(token.start, token.end, meant, "spelling") if meant else None
        if correction:
            if has_capital or lacks_capital(correction.suggestion, before, after):
                correction = correction._replace(suggestion=_capitalised(correction.suggestion))
            yield correction
        elif (
            not has_capital
            and "UNKNOWN" not in token.labels
            and lacks_capital(token.word, before, after)
        ):
            written = text[token.start : token.end]
            yield Correction(token.start, token.end, _capitalised(written), "capitals")


def _capitalised(words: str) -> str:
    return words[0].upper() + words[1:]


def _without_overlaps(corrections: Iterable[Correction]) -> list[Correction]:
    """Sort corrections by their place. Of two that start together, the one found first stays."""
    kept: list[Correction] = []
    for correction in sorted(corrections, key=lambda correction: correction.start):
        if not kept or correction.start >= kept[-1].end:
            kept.append(correction)
    return kept
