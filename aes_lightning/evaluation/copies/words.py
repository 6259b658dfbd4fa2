"""Many texts as one array of numbered words."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from aes_lightning.text.repeats import UNIT, WORD_SIZE, unit_key, unit_size


class Units(NamedTuple):
    """Several texts, end to end. A position is an index of `codes`."""

    codes: np.ndarray
    """A number for each unit, the same wherever the same word comes."""
    sizes: np.ndarray
    bounds: np.ndarray
    """Where each text starts, and then where the last one ends."""
    owners: np.ndarray
    """The text that each unit is in."""

    @property
    def texts(self) -> int:
        return len(self.bounds) - 1

    def of(self, text: int) -> slice:
        return slice(self.bounds[text], self.bounds[text + 1])

    def words_in(self, text: int) -> float:
        return int(self.sizes[self.of(text)].sum()) / WORD_SIZE

    def words_in_each(self, among: np.ndarray | bool = True) -> np.ndarray:
        return np.bincount(self.owners, self.sizes * among, self.texts) / WORD_SIZE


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
