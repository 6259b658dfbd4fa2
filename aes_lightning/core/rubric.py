"""What is graded: the question, and the traits with their scales, labels, levels and weights."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aes_lightning.errors import InputError
from aes_lightning.normal_forms import normalized

MAX_CATEGORIES = 1001
# In steps. Wide enough for scores that have passed through float32, or thirds typed as 0.333.
TOLERANCE = 5e-3

_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)")


@dataclass(frozen=True)
class ScoreScale:
    """The scores `low, low + step, ..., high`. A category is a score's zero-based place in them."""

    low: float
    high: float
    step: float = 1

    def __post_init__(self) -> None:
        if not (-math.inf < self.low < self.high < math.inf and 0 < self.step < math.inf):
            raise InputError(f"A scale needs low below high and a positive step, not {self}.")
        steps = (self.high - self.low) / self.step
        if steps >= MAX_CATEGORIES - 0.5:
            raise InputError(f"The scale {self} is past the limit of {MAX_CATEGORIES:,} scores.")
        if round(steps) == 0 or abs(steps - round(steps)) > TOLERANCE:
            raise InputError(f"The scale {self} does not end on a step.")

    def __str__(self) -> str:
        in_steps = "" if self.step == 1 else f" in steps of {self.step:g}"
        return f"{self.low:g} to {self.high:g}{in_steps}"

    @property
    def categories(self) -> int:
        return round((self.high - self.low) / self.step) + 1

    def holds(self, scores: ArrayLike) -> NDArray[np.bool_]:
        """Say whether each score lies on the scale. NaN does not."""
        steps = self._steps(scores)
        nearest = np.clip(np.round(steps), 0, self.categories - 1)
        return np.abs(steps - nearest) <= TOLERANCE

    def to_category(self, scores: ArrayLike) -> NDArray[np.int64]:
        """Return the nearest category to each score. A half goes up, as teachers round."""
        steps = self._steps(scores)
        if np.isnan(steps).any():
            raise InputError("A missing score (NaN) has no place on a scale.")
        return np.clip(np.floor(steps + 0.5), 0, self.categories - 1).astype(np.int64)

    def from_category(self, categories: ArrayLike) -> NDArray[np.float64]:
        # Rounded so that three steps of 0.1 are 0.3; adding zero turns -0.0 into 0.0.
        return np.round(self.low + np.asarray(categories, dtype=np.float64) * self.step, 9) + 0.0

    def to_unit(self, scores: ArrayLike) -> NDArray[np.float64]:
        return self._steps(scores) / (self.categories - 1)

    def from_unit(self, positions: ArrayLike) -> NDArray[np.float64]:
        """Return continuous scores for positions from 0 (`low`) to 1 (`high`)."""
        return self.low + np.asarray(positions, dtype=np.float64) * (self.high - self.low)

    def nearest(self, scores: ArrayLike) -> NDArray[np.float64]:
        return self.from_category(self.to_category(scores))

    def _steps(self, scores: ArrayLike) -> NDArray[np.float64]:
        return (np.asarray(scores, dtype=np.float64) - self.low) / self.step


def label_key(label: str) -> str:
    """Drop a label's case and spacing, so that `b -` is `B-`."""
    plain = normalized("NFKC", label).casefold().translate(_DASHES)
    return "".join(plain.replace("_", " ").split())


@dataclass(frozen=True)
class Level:
    """What a rubric says of the essays that reach a score."""

    score: float
    """The lowest score of the level, which lasts until the next level's."""
    name: str = ""
    descriptor: str = ""


@dataclass(frozen=True)
class Trait:
    """One thing that is scored. An overall score is a trait like any other."""

    name: str
    scale: ScoreScale
    labels: tuple[str, ...] = ()
    """What raters call each score of the scale, lowest first. Empty where they give numbers."""
    weight: float = 0
    """How many times its score counts in the main score. 0 where that is no sum of criteria."""
    levels: tuple[Level, ...] = ()
    """The rubric's own words for it, lowest first. Not every score need have a level."""

    def __post_init__(self) -> None:
        if self.labels and len(self.labels) != self.scale.categories:
            raise InputError(
                f"{self.name} has {len(self.labels)} labels for the {self.scale.categories} scores "
                f"of its scale, {self.scale}."
            )

    @property
    def span(self) -> str:
        """The scale in words, such as "1 to 6" or "F to A"."""
        return f"{self.labels[0]} to {self.labels[-1]}" if self.labels else str(self.scale)

    def label_of(self, score: float | None) -> str | None:
        """Give a score's label, or None if it has none, is missing or is off the scale."""
        if not self.labels or score is None or not self.scale.holds(score):
            return None
        return self.labels[int(self.scale.to_category(score))]

    def level_of(self, score: float) -> Level | None:
        """Find the highest level that a score reaches."""
        return next((level for level in reversed(self.levels) if level.score <= score), None)

    def level_above(self, score: float) -> Level | None:
        return next((level for level in self.levels if level.score > score), None)

    def written(self, score: float) -> str:
        """Write a score as raters do: as its label, or else as a number."""
        return self.label_of(score) or f"{score:.12g}"

    def score_of(self, grade: float | str) -> float:
        """Find the score that a number, a label or a level's name means, trying labels first."""
        score = self._read(grade if isinstance(grade, str) else f"{grade:.12g}")
        if not self.scale.holds(score):
            shown = repr(grade[:40]) if isinstance(grade, str) else f"{grade:g}"
            raise InputError(f"{shown} is not on the scale of {self.name}, which is {self.span}.")
        return float(self.scale.nearest(score))

    def _read(self, grade: str) -> float:
        wanted, keys = label_key(grade), list(map(label_key, self.labels))
        # "Proficient" is enough for "3 - Proficient".
        names = [re.sub(r"^[\d.,]+\W+|\W+[\d.,]+\W*$|\)$", "", key) for key in keys]
        is_number = _NUMBER.fullmatch(grade.strip().translate(_DASHES))
        for spellings in (keys, [] if is_number else names):
            if spellings.count(wanted) == 1:
                return float(self.scale.from_category(spellings.index(wanted)))
        levels = [level for level in self.levels if level.name and label_key(level.name) == wanted]
        if len(levels) == 1 and not is_number:
            return levels[0].score
        return float(wanted.replace(",", ".")) if is_number else math.nan


@dataclass(frozen=True)
class MarkingPoint:
    """One thing that a right answer says, and the marks that it earns."""

    text: str
    marks: float = 1


@dataclass(frozen=True)
class Question:
    """What the students were asked, what they were given to read, and what a right answer says."""

    task: str = ""
    sources: tuple[str, ...] = ()
    model_answers: tuple[str, ...] = ()
    """Whole answers, any one of which is right."""
    points: tuple[MarkingPoint, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.task or self.sources or self.has_answer)

    @property
    def has_answer(self) -> bool:
        return bool(self.model_answers or self.points)


NO_QUESTION = Question()


@dataclass(frozen=True)
class Rubric:
    """The traits that essays are graded on, with the main score first."""

    traits: tuple[Trait, ...]
    by_prompt: Mapping[str, tuple[Trait, ...]] = field(default_factory=dict)
    """The traits of each prompt that has other traits or scales than those."""
    question: Question = NO_QUESTION
    """Prompts that ask different questions each have a rubric and a scorer of their own."""

    @property
    def main(self) -> Trait:
        return self.traits[0]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(trait.name for trait in self.traits)

    @property
    def summed(self) -> tuple[Trait, ...]:
        """The criteria whose weighted sum is the main score, if it is one."""
        return tuple(trait for trait in self.traits[1:] if trait.weight)

    def total_of(self, scores: Mapping[str, float]) -> float | None:
        """Add up scores by their traits' names. Give None if one is missing, or none is summed."""
        total = sum(trait.weight * scores.get(trait.name, math.nan) for trait in self.summed)
        return round(total, 9) + 0.0 if self.summed and not math.isnan(total) else None

    def traits_of(self, prompt: str) -> tuple[Trait, ...]:
        return self.by_prompt.get(prompt, self.traits)

    def columns_of(self, prompt: str) -> list[int]:
        """Give the place of each of a prompt's traits among `traits`."""
        return [self.names.index(trait.name) for trait in self.traits_of(prompt)]


def total_step(criteria: Sequence[Trait]) -> float:
    """Give the largest step that divides every difference between two weighted sums."""
    steps = [Fraction(t.weight * t.scale.step).limit_denominator(1000) for t in criteria]
    parts = math.lcm(*(step.denominator for step in steps))
    return math.gcd(*(int(step * parts) for step in steps)) / parts


def total_scale(criteria: Sequence[Trait]) -> ScoreScale:
    """Give the scale that holds every weighted sum of these criteria's scores."""
    low, high = (
        round(sum(trait.weight * getattr(trait.scale, end) for trait in criteria), 9)
        for end in ("low", "high")
    )
    try:
        return ScoreScale(low, high, total_step(criteria))
    except InputError:
        raise InputError(
            f"With these weights the total would have over {MAX_CATEGORIES:,} possible scores. "
            "Give rounder weights."
        ) from None
