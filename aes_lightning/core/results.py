"""What a scorer gives for an essay, and its predictions beside the raters' scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

CONCERN = "concern"
"""The one flag that is about the student, and casts no doubt on the score."""
COPIED_SOURCE, CONTRADICTS = "copied_source", "contradicts"

NUMBER_COLUMNS = ("human", "raw", "score", "low", "high", "words")
# The columns of predictions.csv, which an essay's `extras` follow.
PREDICTION_COLUMNS = (
    *("id", "prompt", "split", "trait", "human"),
    *("raw", "score", "low", "high", "flags", "words"),
)


@dataclass(frozen=True)
class TraitResult:
    """`score` lies on the scale and `raw` is continuous. An empty essay has neither."""

    score: float | None = None
    raw: float | None = None
    low: float | None = None
    high: float | None = None
    label: str | None = field(default=None, kw_only=True)
    """The score as graders write it, where they use labels such as letters."""

    @property
    def raw_for_files(self) -> float | None:
        """The raw score to four decimals. Further ones are noise, which differs by batch."""
        return None if self.raw is None else round(self.raw, 4) + 0.0


class FoundPoint(NamedTuple):
    """A marking point that an answer seems to make."""

    point: int
    """Its place among the question's points, from 0."""
    words: str
    """The words that make it, as the scorer read them."""


@dataclass(frozen=True)
class Result(TraitResult):
    """An essay's main score, with each further trait's under its name in `traits`."""

    flags: tuple[str, ...] = ()
    traits: dict[str, TraitResult] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """What was set aside as no part of the essay, such as a heading."""
    p_pass: float | None = None
    """With a pass mark: the chance that a rater would give that score or more."""
    decision: str | None = None
    """With a pass mark: `pass`, `fail`, or `review` for an essay that a person must read."""
    concerns: tuple[str, ...] = ()
    """The passages behind the flag `concern`, exactly as the essay has them."""
    screened: bool = True
    """Whether the screen for concerns could read the essay's language."""
    points: tuple[FoundPoint, ...] = ()

    @property
    def by_trait(self) -> list[TraitResult]:
        """The main score, then the further traits."""
        return [self, *self.traits.values()]


class Prediction(NamedTuple):
    """A row of `predictions.csv`. A missing number is NaN."""

    id: str
    prompt: str
    split: str
    trait: str
    human: float
    raw: float
    score: float
    low: float
    high: float
    flags: str
    """Their names, joined by spaces."""
    words: float
    extras: Mapping[str, str]
    """The raters' and groups' columns."""

    @property
    def score_flags(self) -> str:
        """The flags that cast doubt on the score, which are all but `concern`."""
        return " ".join(flag for flag in self.flags.split() if flag != CONCERN)


class Predictions(tuple[Prediction, ...]):
    """A model's predictions for essays whose grades it has not seen, each one's traits in turn."""

    def where(self, **values: str) -> "Predictions":
        """Keep the rows that have these values, as in `where(split="test")`."""
        wanted = values.items()
        return Predictions(row for row in self if all(getattr(row, k) == v for k, v in wanted))

    def without_extras(self) -> "Predictions":
        return Predictions(row._replace(extras={}) for row in self)

    def anonymous(self) -> "Predictions":
        """Drop the ids, raters, groups and concerns, which are private: scorers are shared."""
        return Predictions(row._replace(id="", extras={}, flags=row.score_flags) for row in self)

    def column(self, name: str) -> NDArray:
        kind = float if name in NUMBER_COLUMNS else object
        return np.array([getattr(row, name) for row in self], dtype=kind)


@dataclass(frozen=True)
class Agreement:
    """How well a cross-validated scorer agrees with its grader on the main score."""

    essays: int
    judged_essays: int
    """How many of the graded essays the figures are of."""
    prompts: int
    unjudged_prompts: Sequence[str]
    """Those that have too few graded essays, or only one score."""
    pools_prompts: bool
    """Whether several prompts are judged as one, for want of essays."""
    qwk: float
    low: float
    high: float
    """The ends of a 95% interval."""
    learning_curve: Sequence[Mapping[str, float]]
    """The unrounded scores' agreement (`qwk_raw`) after learning from so many `essays`."""
    gain_if_doubled: float
    length_qwk: float
    """The agreement of the word count alone."""

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> Self:
        return cls(**{name: content[name] for name in cls.__annotations__})


def numbers_of(result: TraitResult, missing: float | None = math.nan) -> dict[str, Any]:
    """Give a result's numbers by their columns' names, as files have them."""
    numbers = result.score, result.raw_for_files, result.low, result.high
    return {
        name: missing if number is None else number
        for name, number in zip(("score", "raw", "low", "high"), numbers, strict=True)
    }


def for_calibration(
    predictions: Predictions, trait: str, prompts: Sequence[str]
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.bool_]]:
    """Give the raw score, the human score and whether it is flagged, for each essay with both.

    Where there are dev essays only those are given, so that test can judge what is fitted.
    """
    wanted = set(prompts)
    rows = Predictions(
        row
        for row in predictions
        if row.trait == trait and row.prompt in wanted and not math.isnan(row.raw + row.human)
    )
    rows = rows.where(split="dev") or rows
    return rows.column("raw"), rows.column("human"), rows.column("score_flags") != ""
