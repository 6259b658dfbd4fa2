"""Texts as arrays of words, and the runs of words that they have in common."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from aes_lightning.text.repeats import UNIT, WORD_SIZE, unit_key, unit_size

# A slip in a quotation does not end it.
_LONGEST_SLIP = 3
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Units(NamedTuple):
    """Several texts, end to end. A position is an index of `codes`."""

    codes: np.ndarray
    """A number for each unit, the same wherever the same word comes."""
    sizes: np.ndarray
    bounds: np.ndarray
    """The position at which each text starts, and then the end of the last."""
    owners: np.ndarray
    """The text that each unit is in."""

    @property
    def texts(self) -> int:
        return len(self.bounds) - 1

    def of(self, text: int) -> slice:
        return slice(self.bounds[text], self.bounds[text + 1])

    def words_in(self, text: int) -> float:
        return int(self.sizes[self.of(text)].sum()) / WORD_SIZE

    def words_in_each(self, among: np.ndarray | None = None) -> np.ndarray:
        sizes = self.sizes if among is None else np.where(among, self.sizes, 0)
        return np.bincount(self.owners, sizes, self.texts) / WORD_SIZE


def units_of(texts: Iterable[str]) -> Units:
    spellings: dict[str, int] = {}
    each = [
        np.array([spellings.setdefault(u, len(spellings)) for u in UNIT.findall(text)], np.int32)
        for text in texts
    ]
    keys: dict[str, int] = {}
    codes = np.array([keys.setdefault(unit_key(unit), len(keys)) for unit in spellings], np.int32)
    sizes = np.array(list(map(unit_size, spellings)), np.int8)
    spelled, lengths = np.concatenate(each), list(map(len, each))
    owners = np.repeat(np.arange(len(each), dtype=np.int32), lengths)
    return Units(codes[spelled], sizes[spelled], np.cumsum([0, *lengths]), owners)


class Ngrams:
    """Every run of a few words, numbered so that equal runs have equal numbers.

    Its arrays have an item for each n-gram that lies within one text, in the texts' order.
    """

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
            mixed = (hashes ^ (hashes >> 32) ^ codes) * _HASH_MULTIPLIER
            np.copyto(hashes, mixed, where=self.starts + offset < self.ends)
        distinct, numbers = np.unique(hashes, return_inverse=True)
        self.distinct, self.numbers = len(distinct), numbers.astype(np.int32)

    def of(self, text: int) -> slice:
        return slice(*self.starts.searchsorted(self.units.bounds[text : text + 2].astype(np.int32)))

    def table(self, among: np.ndarray, groups: np.ndarray | None = None) -> sparse.csr_array:
        """Make a row for each text, or each group of texts, with a 1 for each of its n-grams."""
        rows = self.owners[among] if groups is None else groups[self.owners[among]]
        cells = (np.ones(len(rows), bool), (rows, self.numbers[among]))
        return sparse.csr_array(cells, (self.units.texts, self.distinct)).astype(np.int32)

    def holders(self, among: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
        """Count the texts or groups that have each n-gram."""
        columns = self.table(among, groups).indices
        return np.bincount(columns, minlength=self.distinct).astype(np.int32)[self.numbers]

    def openers(self, among: np.ndarray) -> np.ndarray:
        """Mark those of these n-grams that start a stretch of text, and do not carry one on."""
        starts, ends, owners = self.starts[among], self.ends[among], self.owners[among]
        opens = np.ones(len(starts), bool)
        opens[1:] = (starts[1:] > ends[:-1] + _LONGEST_SLIP) | (owners[1:] != owners[:-1])
        return opens

    def cover(self, among: np.ndarray) -> np.ndarray:
        """Mark the units that are in a stretch of these n-grams."""
        opens = self.openers(among)
        starts, ends = self.starts[among][opens], self.ends[among][np.roll(opens, -1)]
        steps = np.zeros(len(self.units.codes) + 1, np.int8)
        steps[starts] += 1
        steps[ends] -= 1
        return np.cumsum(steps[:-1], dtype=np.int8) > 0

    def clear_of(self, covered: np.ndarray) -> np.ndarray:
        """Mark the n-grams that have no covered unit."""
        so_far = np.concatenate([[0], np.cumsum(covered)])
        return so_far[self.ends] == so_far[self.starts]
