"""What an answer has copied from its question: from the texts that it gave to read, or its task.

Saved scorers that have a source or a task depend on this staying as it is.
"""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aes_lightning.core.rubric import Question
from aes_lightning.text.cleaning import clean
from aes_lightning.text.repeats import (
    UNIT,
    WORD_SIZE,
    IndexedText,
    unit_key,
    unit_size,
    without_spans,
)

# In words that are the same in both. An honest answer restates more of its task than of a source.
_SHORTEST_OF_SOURCE, _SHORTEST_OF_TASK = 5, 25
# So few words beside a passage, or between two, are changes in a copy and no point of one's own.
# In a short answer, they must be fewer still.
_LONGEST_CHANGE, _LARGEST_CHANGE = 5, 1 / 6
# Fewer words are a phrase that anyone might use. More in a row are no quotation, and are cut.
_SHORTEST_COPY, _LONGEST_QUOTATION = 8, 50
_MOSTLY = 0.8

_Mask = NDArray[np.bool_]


class OwnWords(NamedTuple):
    """An answer without what it has copied."""

    text: str
    is_mostly_copied: bool


class Sources:
    """The texts of one question that its answers might copy."""

    def __init__(self, question: Question) -> None:
        keys: list[Hashable] = list(_keys_of(question.sources))
        # What the teacher's own answer takes from the source is the answer, and no copy.
        answers = [*question.model_answers, *(point.text for point in question.points)]
        for runs in IndexedText(_keys_of(answers)).passages_in(keys):
            for start, _, length in runs:
                keys[start : start + length] = [None] * length
        self._sources, self._task = IndexedText(keys), IndexedText(_keys_of([question.task]))

    def own_words(self, text: str) -> OwnWords:
        units = list(UNIT.finditer(text))
        keys = [unit_key(unit[0]) for unit in units]
        words = np.array([unit_size(unit[0]) for unit in units]) / WORD_SIZE
        copied = _copied(self._sources, keys, words, _SHORTEST_OF_SOURCE)
        copied |= _copied(self._task, keys, words, _SHORTEST_OF_TASK)
        copied |= self._is_only_the_task(keys, words)
        if words[copied].sum() < _SHORTEST_COPY:
            return OwnWords(text, False)
        with_changes, change = copied.copy(), min(_LONGEST_CHANGE, _LARGEST_CHANGE * words.sum())
        for first, last in _stretches(~copied):
            with_changes[first:last] = words[first:last].sum() <= change
        is_mostly_copied = bool(words[with_changes].sum() >= _MOSTLY * words.sum())
        cuts = [
            (first, last)
            for first, last in _stretches(with_changes)
            if is_mostly_copied or words[first:last].sum() > _LONGEST_QUOTATION
        ]
        if not cuts or with_changes.all():
            return OwnWords("" if cuts else text, is_mostly_copied)
        # Each span has the spaces and marks on both sides, up to the words that stay.
        starts, ends = [0, *(u.end() for u in units)], [*(u.start() for u in units), len(text)]
        spans = [(starts[first], ends[last]) for first, last in cuts]
        return OwnWords(without_spans(text, spans), is_mostly_copied)

    def _is_only_the_task(self, keys: list[str], words: NDArray) -> bool:
        """Tell whether it is one stretch of the task. One word more may be the whole answer."""
        runs = [run for passage in self._task.passages_in(keys) for run in passage]
        return [run.length for run in runs] == [len(keys)] and words.sum() >= _SHORTEST_COPY


def _keys_of(texts: Iterable[str]) -> list[str]:
    return [unit_key(unit) for text in texts for unit in UNIT.findall(clean(text))]


def _copied(original: IndexedText, keys: list[str], words: NDArray, shortest: int) -> _Mask:
    copied = np.zeros(len(keys), bool)
    for runs in original.passages_in(keys):
        if sum(words[run.start : run.start + run.length].sum() for run in runs) >= shortest:
            copied[runs[0].start : runs[-1].start + runs[-1].length] = True
    return copied


def _stretches(marked: _Mask) -> list[list[int]]:
    """Give the start and the end of each stretch of marked units."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2).tolist()
