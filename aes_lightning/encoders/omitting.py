"""Encoders that can tell, in one reading of an essay, what each of its sentences adds."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@runtime_checkable
class Omitting(Protocol):
    def prepare_omitting(self, pieces: Sequence[str], weights: Floats) -> tuple[Any, Floats]:
        """What `prepare` gives for the pieces joined, and `[pieces, traits]` losses.

        A piece's loss is how far the vector's product with `weights`, which are `[width, traits]`,
        falls without that piece. It need not allow for how its neighbours are then read.
        """


def owners_of(places: NDArray, lengths: Sequence[int]) -> NDArray[np.intp]:
    """For each place in a text, which of its pieces it is in, given the pieces' lengths."""
    return np.cumsum(lengths)[:-1].searchsorted(places, side="right")
