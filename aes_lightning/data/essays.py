"""Graded essays, as every reader gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from aes_lightning.scale import ScoreScale, Trait
from aes_lightning.text.names import name_key

# The prompt of essays whose file names none.
ONLY_PROMPT = "all"
# The columns of predictions.csv, which an essay's `extras` follow.
PREDICTION_COLUMNS = (
    *("id", "prompt", "split", "trait", "human"),
    *("raw", "score", "low", "high", "flags", "words"),
)


def extra_name(name: str, role: str) -> str:
    """A user's column as predictions.csv heads it, which has a `score` and `prompt` of its own."""
    return f"{role}_{name.strip()}" if name_key(name) in PREDICTION_COLUMNS else name.strip()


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
    mark: str = ""
    """What an ungraded essay has in place of a score, such as `-` or `Needs grading`."""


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


class Notation(NamedTuple):
    """How raters write a trait's scores, where that is not as plain numbers."""

    names: Mapping[float, str]
    """Such as `B+` or `3 - Proficient`, by score."""
    suffix: str = ""
    """What follows the number of a score that has no name, such as `%`."""

    def label(self, score: float) -> str:
        return self.names.get(score, f"{score:g}{self.suffix}")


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
    """Those of `left_out` that have text and no score yet. One with a code is not among them.

    Where the column of prompts is empty for one, so is its prompt.
    """
    notations: tuple[Notation | None, ...] = ()
    """One for each trait, where the grades were read from a table."""

    @property
    def prompts(self) -> list[str]:
        return list(dict.fromkeys(essay.prompt for essay in self.essays))

    def trait(self, column: int, scale: ScoreScale) -> Trait:
        """One of `traits` on this scale, with the labels that its raters use."""
        notation = self.notations[column] if self.notations else None
        scores = scale.from_category(range(scale.categories)).tolist()
        labels = tuple(map(notation.label, scores)) if notation else ()
        return Trait(self.traits[column], scale, labels)
