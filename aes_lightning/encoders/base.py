"""What every encoder does, and the batches in which it reads essays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, NoReturn, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from aes_lightning.core.results import FoundPoint, Result
from aes_lightning.core.rubric import NO_QUESTION, Question, Rubric
from aes_lightning.devices import DeviceChoice
from aes_lightning.errors import InputError
from aes_lightning.metrics.agreement import Floats
from aes_lightning.registry import Named, Schema
from aes_lightning.text.passages import Rated

# Padded tokens in one batch. It bounds memory: long essays go in smaller batches, never cut short.
BATCH_TOKENS = 16_384
# Essays in one batch, where nothing is being learned.
PREDICTION_BATCH = 32


class WordVectors(NamedTuple):
    words: list[str]
    vectors: Tensor
    """`[words, size]`"""
    trainable: bool


def no_word_vectors() -> NoReturn:
    raise InputError("This encoder reads word vectors: add embedding=word2vec.")


@dataclass(frozen=True)
class Corpus:
    """All that an encoder may be fitted on."""

    texts: Sequence[str]
    """The training essays, cleaned."""
    word_vectors: Callable[[], WordVectors] = no_word_vectors
    """A function that gives the word vectors. They are slow to make, and few encoders need them."""
    cache: Path | None = None
    """A folder for slow work that other runs can use again."""
    language: str = "en"
    """The ISO 639 code of the essays' language."""
    device: DeviceChoice = "cpu"
    """Where a pretrained model is to read the essays."""
    rubric: Rubric | None = None
    """What the essays are graded on, where that is known yet."""
    question: Question = NO_QUESTION
    """What they answer. It is known before any grade, and a cache's key has it."""
    _prepared: dict[tuple["Encoder", str], Any] = field(default_factory=dict, init=False)

    def prepare(self, encoder: "Encoder", text: str) -> Any:
        """Return `encoder.prepare(text)`, which is worked out only once in a training.

        An encoder whose `fit` needs the prepared essays gets them here.
        """
        return self.prepare_all(encoder, [text])[0]

    def prepare_all(self, encoder: "Encoder", texts: Sequence[str]) -> list[Any]:
        """Prepare many essays as `prepare` does. Some encoders read them faster together."""
        if new := [text for text in dict.fromkeys(texts) if (encoder, text) not in self._prepared]:
            for text, prepared in zip(new, encoder.prepare_many(new, self), strict=True):
                self._prepared[encoder, text] = prepared
        return [self._prepared[encoder, text] for text in texts]


class Encoder(Named, nn.Module, ABC):
    """A module that turns an essay's text into a vector, from which a head predicts its scores.

    A subclass sets `name` and `width`, and defines `prepare`, `collate` and `forward`. One that
    learns from the training text, as for a vocabulary, also defines `fit` and `fitted`. A saved
    encoder is rebuilt as `cls(settings, **fitted)`, and then given its state dict.

    An essay's vector must not depend on the other essays in its batch.

    Parameters
    ----------
    settings
        An instance of the class's `Settings`, with the values of its YAML file.

    Attributes
    ----------
    name
        What settings and saved scorers call it. In a package, it names the entry point too.
    Settings
        A subclass of `Encoder.Settings`, with a field for each key of its YAML file but `name`.
    width
        The length of an essay's vector.

    Examples
    --------
    >>> import torch
    >>> class Commas(Encoder):
    ...     name = "commas"
    ...     width = 1
    ...
    ...     def prepare(self, text):
    ...         return float(text.count(","))
    ...
    ...     def collate(self, prepared):
    ...         return {"counts": torch.tensor(prepared)}
    ...
    ...     def forward(self, counts):
    ...         return counts.sqrt()[:, None]
    >>> encoder = Commas(Commas.Settings())
    >>> encoder(**encoder.collate([encoder.prepare("Well, well.")]))
    tensor([[1.]])
    """

    _kind = "encoder"
    name: ClassVar[str]
    Settings: ClassVar[type[Schema]] = Schema
    width: int

    def __init__(self, settings: Schema) -> None:
        super().__init__()
        self.settings = settings

    @classmethod
    def fit(cls, settings: Any, corpus: Corpus) -> Self:
        """Make an untrained encoder, with whatever it takes from the training essays' text."""
        return cls(settings)

    @property
    def fitted(self) -> dict[str, Any]:
        """The JSON values that `fit` found, as keywords for the constructor. Tensors are apart."""
        return {}

    @abstractmethod
    def prepare(self, text: str) -> Any:
        """Do the work on one cleaned essay that is the same in every epoch, such as tokenising."""

    def prepare_many(self, texts: Sequence[str], corpus: Corpus) -> list[Any]:
        """Give what `prepare` gives for each. Override it to work in batches, or to use the cache.

        In scoring, the corpus is empty and has no cache.
        """
        return [self.prepare(text) for text in texts]

    @abstractmethod
    def collate(self, prepared: Sequence[Any]) -> dict[str, Tensor]:
        """Join prepared essays into the keywords of `forward`, which gives `[essays, width]`."""

    def length(self, prepared: Any) -> int:
        """Return how much room a prepared essay takes in a batch, in tokens."""
        return 1

    def for_scoring(self) -> "Encoder":
        """Return a trained encoder in the form that a scorer keeps, with the same vectors."""
        return self

    @property
    def identity(self) -> dict[str, Any]:
        """A value that is equal for two encoders that make their vectors in the same way."""
        return {"name": self.name} | self.settings.model_dump(mode="json")

    def column_keys(self) -> Tensor | None:
        """Return an integer for each column that means the same in every fit of this `identity`.

        With them, weights that were learned on other essays can serve as a prior.
        """
        return None


@runtime_checkable
class Omitting(Protocol):
    """An encoder that can tell, in one reading, what each piece of an essay adds to its score."""

    def prepare_omitting(self, pieces: Sequence[str], weights: Floats) -> tuple[Any, Floats]:
        """Return what `prepare` gives for the pieces joined, and `[pieces, traits]` losses.

        A piece's loss is how far the vector's product with `weights`, which are `[width, traits]`,
        falls without that piece. It need not allow for how its neighbours are then read.
        """


class PreparedStates(NamedTuple):
    """An essay as a frozen model prepares it."""

    mean: Tensor
    size: float
    rated: Rated | None
    """Its passages' ratings, if the model has a screen for concerns and they are at hand."""
    error_rate: float = 0
    """The share of its tokens that are wrong, if there is a detector."""


def ratings_in(prepared: Any) -> list[Rated]:
    """Gather the ratings in what an encoder prepared, however deep among its parts they are."""
    if isinstance(prepared, dict):
        found = (rated for part in prepared.values() for rated in ratings_in(part))
        return list({rated.text: rated for rated in found}.values())
    return [prepared.rated] if isinstance(prepared, PreparedStates) and prepared.rated else []


class Comparison(NamedTuple):
    """An answer beside the model answers and marking points."""

    values: Tensor
    flags: tuple[str, ...] = ()
    points: tuple[FoundPoint, ...] = ()

    def apply(self, result: Result) -> Result:
        """Give a result these points, and these flags after those that it has."""
        flags = tuple(dict.fromkeys((*result.flags, *self.flags)))
        return replace(result, flags=flags, points=self.points)


def comparison_in(prepared: Any) -> Comparison | None:
    """Find the comparison in what an encoder prepared, however deep among its parts it is."""
    if isinstance(prepared, dict):
        return next(filter(None, map(comparison_in, prepared.values())), None)
    return prepared if isinstance(prepared, Comparison) else None


def owners_of(places: NDArray, lengths: Sequence[int]) -> NDArray[np.intp]:
    """Return the piece that each place in a text lies in, given the pieces' lengths."""
    return np.cumsum(lengths)[:-1].searchsorted(places, side="right")


def length_batches(
    lengths: Sequence[int],
    batch_size: int,
    rng: np.random.Generator | None = None,
    noise: float = 0,
    batch_tokens: int = BATCH_TOKENS,
) -> list[list[int]]:
    """Put each index of `lengths` in one batch: shortest first, or with `rng` in random order.

    Length predicts score, so strict sorting would give the same one-sided batches in every epoch.
    With `rng`, each length is first moved by up to `noise` times itself.
    """
    keys = np.asarray(lengths, dtype=np.float64)
    if rng is not None:
        keys = keys * rng.uniform(1 - noise, 1 + noise, len(keys))
    batches: list[list[int]] = []
    longest = 0
    for index in np.argsort(keys, kind="stable").tolist():
        longest = max(longest, lengths[index])
        size = len(batches[-1]) + 1 if batches else batch_size + 1
        if size > batch_size or size * longest > batch_tokens:
            batches.append([])
            longest = lengths[index]
        batches[-1].append(index)
    if rng is not None:
        rng.shuffle(batches)
    return batches
