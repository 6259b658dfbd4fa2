"""Graded essays, as every reader gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from aes_lightning.scale import ScoreScale

# The prompt of essays whose file names none.
ONLY_PROMPT = "all"
# The columns of predictions.csv, which an essay's `extras` follow.
PREDICTION_COLUMNS = (
    *("id", "prompt", "split", "trait", "human"),
    *("raw", "score", "low", "high", "flags", "words"),
)


@dataclass(frozen=True)
class Essay:
    id: str
    text: str
    scores: tuple[float, ...]
    """One for each trait, the main score first. A further trait's may be missing, as NaN."""
    prompt: str = ONLY_PROMPT
    extras: Mapping[str, str] = field(default_factory=dict)
    """The raters' and groups' columns, which are passed on to the predictions."""
    student: str = ""
    part: str = ""
    """train, dev or test, where the file has a split of its own."""
    place: str = field(default="", compare=False)
    """The file and row, for messages."""


class LeftOut(NamedTuple):
    """A row that training does not use."""

    place: str
    id: str
    cause: str


class StatedScale(NamedTuple):
    """As much of a trait's scale as the user gave. The rest is inferred."""

    low: float | None = None
    high: float | None = None
    step: float | None = None


@dataclass(frozen=True)
class Dataset:
    source: str
    """What messages call it: the file's name, as a rule."""
    essays: Sequence[Essay]
    traits: tuple[str, ...]
    scales: Mapping[str, tuple[ScoreScale | None, ...]]
    """For each prompt, the scale of each trait that it has. Empty where they are to be inferred."""
    stated: tuple[StatedScale, ...] = ()
    """One for each trait, where scales are to be inferred."""
    left_out: Sequence[LeftOut] = ()
    ungraded: Sequence[Essay] = ()
    """Those of `left_out` that have a prompt and no score yet."""

    @property
    def prompts(self) -> list[str]:
        return list(dict.fromkeys(essay.prompt for essay in self.essays))
