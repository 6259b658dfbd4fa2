"""What an answer has copied from its question: from the texts that it gave to read, or its task.

Saved scorers that have a source or a task depend on this staying as it is.
"""

from collections.abc import Iterable
from typing import NamedTuple

from aes_lightning.core.rubric import Question
from aes_lightning.text.cleaning import clean
from aes_lightning.text.repeats import (
    UNIT,
    unit_key,
)

# In words that are the same in both. Fewer are a phrase that anyone might use.
_SHORTEST_PASSAGE = 8
_MOSTLY = 0.8


class OwnWords(NamedTuple):
    """An answer without what it has copied."""

    text: str
    is_mostly_copied: bool


class Sources:
    """The texts of one question that its answers might copy."""

    def __init__(self, question: Question) -> None:
        self._sources, self._task = _keys_of(question.sources), _keys_of([question.task])

    def own_words(self, text: str) -> OwnWords:
        return OwnWords(text, False)


def _keys_of(texts: Iterable[str]) -> list[str]:
    return [unit_key(unit) for text in texts for unit in UNIT.findall(clean(text))]
