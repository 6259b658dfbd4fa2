"""A small network that finds errors of grammar in English, from a frozen model's states.

Word by word it is too often wrong to show a student, but its rate over an essay follows graders
closely where errors are many. Its weights suit only the model and layer that they were fitted on.
`make detector` fits them, and a scorer keeps its own copy.
"""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from scipy.special import expit
from torch import Tensor, nn

WEIGHTS = Path(__file__).with_name("detector.safetensors")
# A token is judged with the one before it and the one after.
REACH = 3

Values = NDArray[np.float32]


class ErrorDetector(nn.Module):
    """Gives each token's chance of being wrong, and makes one column of an essay's rate."""

    token_weights: Tensor
    token_biases: Tensor
    output_weights: Tensor
    output_bias: Tensor
    roots: Tensor
    """The lowest, highest, mean and spread of the training essays' root rates."""

    def __init__(self, size: int, units: int, weight: float) -> None:
        """Read states of `size`, and give the column a spread of `weight`."""
        super().__init__()
        self.units, self.weight = units, weight
        self.register_buffer("token_weights", torch.zeros(REACH * units, size, dtype=torch.float16))
        self.register_buffer("token_biases", torch.zeros(REACH * units))
        self.register_buffer("output_weights", torch.zeros(units))
        self.register_buffer("output_bias", torch.zeros(1))
        self.register_buffer("roots", torch.ones(4))

    @classmethod
    def of(cls, arrays: Mapping[str, NDArray], weight: float) -> "ErrorDetector":
        detector = cls(arrays["token_weights"].shape[1], len(arrays["output_weights"]), weight)
        tensors = {name: torch.tensor(array) for name, array in arrays.items()}
        detector.load_state_dict(tensors | {"roots": detector.roots})
        return detector

    @cached_property
    def cache_name(self) -> str:
        """What its rates are cached under."""
        digest = hashlib.sha256(b"".join(array.tobytes() for array in self._arrays))
        return f"errors-{digest.hexdigest()[:16]}"

    @property
    def usual_rate(self) -> float:
        """The share of tokens that it finds wrong in a typical training essay."""
        return float(self.roots[2]) ** 2

    def chances(self, windows: Sequence[Values], ends: NDArray[np.intp]) -> Values:
        """Give a chance for all but the special tokens, from what `StateReader.tokens` gives."""
        weights, biases, output_weights, output_bias = self._arrays
        signs = np.concatenate(windows)[ends > 0] @ weights.T + biases
        as_before, hidden, as_after = np.split(signs, REACH, axis=1)
        hidden[1:] += as_before[:-1]
        hidden[:-1] += as_after[1:]
        return expit(np.maximum(hidden, 0) @ output_weights + output_bias)

    def fit(self, rates: Tensor) -> None:
        roots = rates.sqrt()
        spread = roots.std(correction=0).clamp(min=1e-4)
        self.roots = torch.stack([roots.min(), roots.max(), roots.mean(), spread])

    def forward(self, rates: Tensor) -> Tensor:
        """Map `[essays]` rates to `[essays, 1]`, held within the training essays' range."""
        lowest, highest, mean, spread = self.roots
        return ((rates.sqrt().clamp(lowest, highest) - mean) / spread * self.weight)[:, None]

    @cached_property
    def _arrays(self) -> list[Values]:
        tensors = self.token_weights, self.token_biases, self.output_weights, self.output_bias
        return [tensor.float().numpy(force=True) for tensor in tensors]


def rate_of(chances: Values) -> float:
    return float(chances.sum(dtype=np.float64)) / max(len(chances), 1)


def detector_for(revision: str, layers: int | None, weight: float) -> ErrorDetector | None:
    """Load the shipped detector, if it was made for these very weights and this layer."""
    made_for, arrays = _read(WEIGHTS)
    suits = made_for == {"revision": revision, "layers": str(layers)}
    return ErrorDetector.of(arrays, weight) if suits else None


@cache
def _read(path: Path) -> tuple[dict[str, str], dict[str, NDArray]]:
    with safe_open(path, "numpy") as file:
        return file.metadata(), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
