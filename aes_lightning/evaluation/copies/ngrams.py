"""Every run of a few words in the texts, numbered so that equal runs have equal numbers."""

import numpy as np
from scipy import sparse

from aes_lightning.evaluation.copies.words import Units
from aes_lightning.text.repeats import WORD_SIZE

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# A slip in a quotation does not end it.
_LONGEST_SLIP = 3


class Ngrams:
    """Its arrays have an item for each n-gram that lies within one text, in the texts' order."""

    def __init__(self, units: Units, words: int) -> None:
        reached = np.concatenate([[0], np.cumsum(units.sizes)]).astype(np.int32)
        ends = np.searchsorted(reached, reached[:-1] + words * WORD_SIZE)
        self.units = units
        self.starts = np.flatnonzero(ends <= units.bounds[1:][units.owners]).astype(np.int32)
        self.ends = ends[self.starts].astype(np.int32)
        self.owners = units.owners[self.starts]
        hashes = np.zeros(len(self.starts), np.uint64)
        for offset in range((self.ends - self.starts).max(initial=0)):
            codes = units.codes.take(self.starts + offset, mode="clip").astype(np.uint64) + 1
            mixed = (hashes ^ (hashes >> 32) ^ codes) * _MULTIPLIER
            np.copyto(hashes, mixed, where=self.starts + offset < self.ends)
        distinct, numbers = np.unique(hashes, return_inverse=True)
        self.distinct, self.numbers = len(distinct), numbers.astype(np.int32)

    def table(self, among: np.ndarray, groups: np.ndarray | None = None) -> sparse.csr_array:
        """A row for each text, or for each group of texts, with a 1 for each n-gram that it has."""
        rows = self.owners[among] if groups is None else groups[self.owners[among]]
        cells = (np.ones(len(rows), bool), (rows, self.numbers[among]))
        return sparse.csr_array(cells, (self.units.texts, self.distinct)).astype(np.int32)

    def holders(self, among: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
        """For each n-gram, how many texts or groups have it."""
        columns = self.table(among, groups).indices
        return np.bincount(columns, minlength=self.distinct).astype(np.int32)[self.numbers]

    def openers(self, among: np.ndarray) -> np.ndarray:
        """Which of these n-grams start a stretch of text, and do not carry one on."""
        starts, ends, owners = self.starts[among], self.ends[among], self.owners[among]
        opens = np.ones(len(starts), bool)
        opens[1:] = (starts[1:] > ends[:-1] + _LONGEST_SLIP) | (owners[1:] != owners[:-1])
        return opens

    def cover(self, among: np.ndarray) -> np.ndarray:
        """For each unit, whether it is in a stretch of these n-grams."""
        opens = self.openers(among)
        starts, ends = self.starts[among][opens], self.ends[among][np.roll(opens, -1)]
        steps = np.zeros(len(self.units.codes) + 1, np.int8)
        steps[starts] += 1
        steps[ends] -= 1
        return np.cumsum(steps[:-1], dtype=np.int8) > 0

    def clear_of(self, covered: np.ndarray) -> np.ndarray:
        """Which n-grams have no covered unit."""
        so_far = np.concatenate([[0], np.cumsum(covered)])
        return so_far[self.ends] == so_far[self.starts]
