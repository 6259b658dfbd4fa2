"""A small network that rates an essay's passages for the flag `concern`, from a model's states.

Its weights suit only the model and layer that they were fitted on. `make concerns` fits them.
"""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from aes_lightning.text.passages import passages_of, pieces_of

WEIGHTS = Path(__file__).with_name("screen.safetensors")

Values = NDArray[np.float32]


class StateScreen:
    def __init__(self, weights: Mapping[str, NDArray]) -> None:
        self._weights = {name: array.astype(np.float32) for name, array in sorted(weights.items())}
        digest = hashlib.sha256(b"".join(array.tobytes() for array in self._weights.values()))
        self.name = f"concerns-{digest.hexdigest()[:16]}"
        """What its ratings are cached under."""

    def rate(self, text: str, windows: Sequence[Values], ends: NDArray[np.intp]) -> Values:
        """Give what each passage's states add to the log odds of its wording.

        `windows` and `ends` are as `StateReader.tokens` gives them.
        """
        signs = np.concatenate([np.maximum(self._layer("tokens", states), 0) for states in windows])
        signs = signs[ends > 0]
        passages = (signs[start:end] for start, end in token_spans(text, ends))
        pooled = np.array(list(map(_pooled, passages)), np.float32).reshape(-1, 2 * signs.shape[1])
        return self._layer("output", np.maximum(self._layer("passages", pooled), 0))[:, 0]

    def _layer(self, name: str, inputs: Values) -> Values:
        return inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]


def token_spans(text: str, ends: NDArray[np.intp]) -> list[tuple[int, int]]:
    """Give each passage's first token and the one after, counting all but the special tokens."""
    starts = [start for start, _ in pieces_of(text)]
    cuts = np.searchsorted(ends[ends > 0], [*starts, len(text)], side="right").tolist()
    return [(cuts[first], cuts[after]) for first, after in passages_of(len(starts))]


def sum_scale(tokens: int) -> float:
    """Weigh a sum over tokens, so that neither a short passage nor a long one stands out."""
    return 0.5 / (tokens + 4) ** 0.5


def _pooled(signs: Values) -> Values:
    return np.concatenate([signs.max(0, initial=0), signs.sum(0) * sum_scale(len(signs))])


@cache
def screen_for(revision: str, layers: int | None) -> StateScreen | None:
    """Load the screen, if it was made for these very weights and this layer."""
    with safe_open(WEIGHTS, "numpy") as file:
        if file.metadata() != {"revision": revision, "layers": str(layers)}:
            return None
        return StateScreen({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
