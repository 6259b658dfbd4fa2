"""Counts of words and runs of words, each known only by a hash."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


class Tally(NamedTuple):
    """Counts of hashed things. What only one essay has is left out, being that writer's own."""

    keys: NDArray[np.uint32]
    counts: NDArray[np.int32]

    @classmethod
    def fit(cls, essays: Sequence[NDArray[np.uint32]], most: int) -> Self:
        """The `most` commonest."""
        owners = np.repeat(np.arange(len(essays), dtype=np.uint64), [len(own) for own in essays])
        owned = np.sort(np.concatenate(essays).astype(np.uint64) << 32 | owners)
        keys, first, counts = np.unique(owned >> 32, return_index=True, return_counts=True)
        counts *= owned[first] != owned[first + counts - 1]
        kept = np.sort(np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))])
        return cls(keys[kept].astype(np.uint32), counts[kept].astype(np.int32))

    def places(self, keys: NDArray[np.uint32]) -> NDArray[np.intp]:
        """Where each key is. Those that are not there come after the last."""
        places = self.keys.searchsorted(keys)
        if not len(self.keys):
            return places
        return np.where(self.keys.take(places, mode="clip") == keys, places, len(self.keys))

    def counts_of(self, keys: NDArray[np.uint32]) -> NDArray[np.int32]:
        if not len(self.keys):
            return np.zeros(len(keys), np.int32)
        places = self.places(keys)
        return self.counts.take(places, mode="clip") * (places < len(self.keys))


def runs_of(keys: NDArray[np.uint32], size: int, gap: int = 1) -> NDArray[np.uint32]:
    """A hash of each `size` tokens that follow one another at steps of `gap`."""
    hashes = np.zeros(max(len(keys) - (size - 1) * gap, 0), np.uint64)
    for offset in range(0, size * gap, gap):
        hashes = (hashes ^ (hashes >> 32)) + keys[offset : offset + len(hashes)]
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return (hashes >> 32).astype(np.uint32)
