"""Which essays are worth aligning, and how much two of them share."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from aes_lightning.evaluation.copies.ngrams import Ngrams
from aes_lightning.evaluation.copies.words import Units
from aes_lightning.io.limits import LimitError
from aes_lightning.text.repeats import WORD_SIZE, shared_passages

SHORTEST_PASSAGE = 8
_ESSAYS_AT_ONCE = 500
# Essays that all come in tens of copies need nine times their words.
_MOST_ALIGNED_TIMES = 10
_ALIGNED_ANYWAY = 10_000_000


class Side(NamedTuple):
    """One essay of a pair. Its arrays have an item for each of its units."""

    passages: np.ndarray
    """The number of the shared passage that the unit is in, from 1, or else 0."""
    is_same: np.ndarray
    """Whether it is in such a passage and unchanged."""
    words: float
    same_words: float


def compare(units: Units, ignored: np.ndarray, essay: int, other: int) -> tuple[Side, Side]:
    """What is ignored in either essay counts in neither, though a passage may run through it."""
    here, there = units.of(essay), units.of(other)
    sizes, other_sizes = units.sizes[here], units.sizes[there]
    counts, other_counts = ~ignored[here], ~ignored[there]
    numbers, other_numbers = np.zeros(len(sizes), np.int32), np.zeros(len(other_sizes), np.int32)
    same, other_same = np.zeros(len(sizes), bool), np.zeros(len(other_sizes), bool)
    number = 0
    for runs in shared_passages(units.codes[here].tolist(), units.codes[there].tolist()):
        if sum(run.length for run in runs) < SHORTEST_PASSAGE:
            continue
        places = np.concatenate([np.arange(run.length) + run.start for run in runs])
        other_places = np.concatenate([np.arange(run.length) + run.other_start for run in runs])
        both = counts[places] & other_counts[other_places]
        if sizes[places[both]].sum() < SHORTEST_PASSAGE * WORD_SIZE:
            continue
        number += 1
        numbers[places[0] : places[-1] + 1] = number
        other_numbers[other_places[0] : other_places[-1] + 1] = number
        numbers[places[~both]] = other_numbers[other_places[~both]] = 0
        same[places[both]] = other_same[other_places[both]] = True
    return (
        _side(numbers * counts, same, sizes),
        _side(other_numbers * other_counts, other_same, other_sizes),
    )


def _side(passages: np.ndarray, is_same: np.ndarray, sizes: np.ndarray) -> Side:
    is_same &= passages > 0
    words, same_words = (int(sizes[among].sum()) / WORD_SIZE for among in (passages > 0, is_same))
    return Side(passages, is_same, words, same_words)


def candidates(seeds: Ngrams, among: np.ndarray, needed: np.ndarray) -> list[list[int]]:
    """Pairs with as many of these seeds in common as either essay needs, the shorter essay first.

    Each seed must be in few essays, which keeps the product of the table with itself sparse.
    """
    words, lengths = seeds.units.words_in_each(), np.diff(seeds.units.bounds)
    room = _ALIGNED_ANYWAY + _MOST_ALIGNED_TIMES * int(lengths.sum())
    found = []
    for essays, others, shared in _shared_counts(seeds.table(among)):
        is_first = np.where(
            words[essays] == words[others], essays < others, words[essays] < words[others]
        )
        kept = is_first & (shared >= np.minimum(needed[essays], needed[others]))
        found.append(np.column_stack([essays[kept], others[kept]]))
        room -= lengths[found[-1]].sum()
        if room < 0:
            raise LimitError(
                "These essays share passages with too many others to be compared pair by pair. "
                "Give the texts that they draw on with --source, or divide the essays."
            )
    return np.concatenate(found).tolist()


def _shared_counts(table: sparse.csr_array) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    transposed = table.T.tocsr()
    for first in range(0, table.shape[0], _ESSAYS_AT_ONCE):
        product = (table[first : first + _ESSAYS_AT_ONCE] @ transposed).tocoo()
        yield product.row + first, product.col, product.data
