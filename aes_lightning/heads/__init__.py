"""Heads, which turn an essay's vector into its scores: their base class and their names."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from pydantic import field_validator
from torch import Tensor, nn

from aes_lightning.registry import Registry
from aes_lightning.schema import Schema

# A missing score in `[essays, traits]` labels, which are zero-based categories.
MISSING = -1


class HeadOutput(NamedTuple):
    """A head's predictions for a batch of essays."""

    position: Tensor
    """`[essays, traits]`: the continuous score, from 0 (the scale's lowest) to 1 (its highest)."""
    log_probs: Tensor | None = None
    """`[essays, traits, categories]`. Past a trait's own categories, the probability is zero."""
    regression: Tensor | None = None
    """`[essays, traits]`: a regression layer's own estimate of `position`."""


class Head(nn.Module, ABC):
    """A module that turns essays' vectors into scores. Its outputs decide which losses train it."""

    name: ClassVar[str]
    has_probabilities: ClassVar[bool]
    """Whether its output has `log_probs`."""
    has_regression: ClassVar[bool] = True
    """Whether its output has `regression`."""

    def __init__(self, width: int, categories: Sequence[int]) -> None:
        """Take the essay vector's `width`, and each trait's number of scores in `categories`."""
        super().__init__()
        self.categories = list(categories)

    @abstractmethod
    def start_from(self, labels: Tensor) -> None:
        """Set the biases so that an untrained head predicts the training labels' distribution."""

    @abstractmethod
    def forward(self, vectors: Tensor) -> HeadOutput:
        """Score `[essays, width]` vectors."""


HEADS = Registry(
    "head",
    Head,
    {
        "classification": "layers:ClassificationHead",
        "linear": "layers:LinearHead",
        "mixed": "layers:MixedHead",
        "ordinal": "layers:OrdinalHead",
        "regression": "layers:RegressionHead",
    },
)


class HeadSettings(Schema):
    name: str

    @field_validator("name")
    @classmethod
    def _is_known(cls, name: str) -> str:
        return str(HEADS[name].name)
