"""What every encoder does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from torch import Tensor, nn

from aes_lightning.schema import Schema


class WordVectors(NamedTuple):
    words: list[str]
    vectors: Tensor
    """`[words, size]`"""
    trainable: bool


@dataclass(frozen=True)
class Corpus:
    """All that an encoder may be fitted on."""

    texts: Sequence[str]
    """The training essays, cleaned."""
    word_vectors: Callable[[], WordVectors]
    """Called only by encoders that need them, since they take time to make."""
    cache: Path | None = None
    """A folder for slow work that other runs can use again."""


class Encoder(nn.Module, ABC):
    """`cls(settings, **fitted)` and the state dict must together rebuild a trained encoder."""

    name: ClassVar[str]
    Settings: ClassVar[type[Schema]]
    """The keys of its file in `conf/encoder/`, other than `name`."""

    width: int

    def __init__(self, settings: Schema) -> None:
        super().__init__()
        self.settings = settings

    @classmethod
    @abstractmethod
    def fit(cls, settings: Any, corpus: Corpus) -> Self:
        """An untrained encoder, with whatever it takes from the training text."""

    @property
    @abstractmethod
    def fitted(self) -> dict[str, Any]:
        """What `fit` found, other than tensors, as JSON for the constructor's keywords."""

    @abstractmethod
    def prepare(self, text: str) -> Any:
        """The work on one cleaned essay that is the same in every epoch."""

    @abstractmethod
    def collate(self, prepared: Sequence[Any]) -> dict[str, Tensor]:
        """A batch of prepared essays, as the keywords of `forward`, giving `[essays, width]`."""

    def length(self, prepared: Any) -> int:
        """How much room a prepared essay takes in a batch, in tokens."""
        return 1
