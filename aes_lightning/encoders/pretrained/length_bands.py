"""A vector spread over overlapping bands of essay length, so that each has its own weights.

What sets a short essay apart from its like is not what does so for a long one, and the score does
not rise evenly with length. Saved weights depend on these bands staying as they are.
"""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

BANDS = 5
# In standard deviations of the training essays' sizes: the outermost centres, and a band's reach.
_FURTHEST, _REACH = 3.0, 1.84


def size_of(text: str) -> float:
    """The root of its characters other than spaces, which is near to normally distributed."""
    return math.sqrt(len("".join(text.split())))


class LengthBands(nn.Module):
    sizes: Tensor
    """The training essays' lowest, highest, mean and spread."""

    def __init__(self, constant: float) -> None:
        """`constant` is each band's own feature, by which it learns its level."""
        super().__init__()
        self.constant = constant
        self.register_buffer("sizes", torch.ones(4))

    def fit(self, sizes: Tensor) -> None:
        spread = sizes.std(correction=0).clamp(min=1)
        self.sizes = torch.stack([sizes.min(), sizes.max(), sizes.mean().clamp(min=1), spread])

    @property
    def mean_size(self) -> Tensor:
        return self.sizes[2:3]

    @staticmethod
    def level_columns(width: int) -> NDArray[np.intp]:
        """Where the bands' own features are, in an output of this width."""
        return np.arange(1, BANDS + 1) * (width // BANDS) - 1

    def forward(self, vectors: Tensor, sizes: Tensor) -> Tensor:
        """From `[essays, width]` and `[essays]` to `[essays, BANDS * (width + 1)]`."""
        lowest, highest, mean, spread = self.sizes
        # Beyond the training essays' range, more text earns nothing.
        sizes = sizes.clamp(lowest, highest)[:, None]
        place = ((sizes - mean) / spread).clamp(-_FURTHEST, _FURTHEST)
        centres = torch.linspace(-_FURTHEST, _FURTHEST, BANDS, device=sizes.device)
        shares = nn.functional.normalize(torch.exp(-(((place - centres) / _REACH) ** 2)))
        # A mean over few tokens strays further by chance. This evens that out.
        steadied = nn.functional.pad(vectors * sizes / mean, (0, 1), value=self.constant)
        return (shares[:, :, None] * steadied[:, None]).flatten(1)
