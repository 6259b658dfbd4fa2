"""Human and system scores of the same essays, and how a report writes its names and numbers."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from aes_lightning.core.essay import ONLY_PROMPT, Essay
from aes_lightning.core.results import NUMBER_COLUMNS, Prediction, Predictions
from aes_lightning.core.rubric import ScoreScale, Trait
from aes_lightning.errors import InputError
from aes_lightning.files import name_as_text
from aes_lightning.metrics.agreement import Floats
from aes_lightning.scoring.decisions import DEFAULT_MAX_ERROR, check_pass_mark, read_pass_mark
from aes_lightning.text.phrases import natural_order

# Fewer essays than this get no verdict and no bootstrap interval.
ENOUGH = 30
MAX_PROMPTS = 1_000
MAX_SUMMARY_ROWS = 50_000
_UNDEFINED = "undefined"
_LONGEST_LABEL = 80
_LONGEST_OPENING = 120


class Row(NamedTuple):
    """A prediction, with what else a report knows of its essay. An unknown number is NaN."""

    prediction: Prediction
    first: float
    """The first rater's score, which is the human score unless that was resolved from two."""
    second: float
    essay: Essay | None = None
    """What is known of the essay, with a short place. It has no text unless its file is at hand."""
    is_odd: bool = False
    """Whether one of its values may be a code or a slip."""
    p_pass: float = math.nan
    decision: str = ""

    @property
    def has_both_scores(self) -> bool:
        return not math.isnan(self.prediction.human + self.prediction.raw)

    @property
    def place(self) -> str:
        return self.essay.place if self.essay else ""

    @property
    def text(self) -> str:
        return self.essay.text if self.essay else ""

    @property
    def student(self) -> str:
        """The student's name, unless that is the id."""
        name = self.essay.name if self.essay else ""
        return "" if name == self.prediction.id else name

    @property
    def opening(self) -> str:
        text = self.text
        return f"{text[:_LONGEST_OPENING]}…" if len(text) > _LONGEST_OPENING else text

    def predicting(self, **values: Any) -> Self:
        """Copy the row, with these values in its prediction."""
        return self._replace(prediction=self.prediction._replace(**values))


class ScoreColumns(NamedTuple):
    """The numbers of some rows, each `[essays]`."""

    human: Floats
    raw: Floats
    score: Floats
    low: Floats
    high: Floats
    words: Floats
    first: Floats
    second: Floats

    @classmethod
    def of(cls, rows: Sequence[Row]) -> Self:
        predictions = Predictions(row.prediction for row in rows)
        return cls(
            **{name: predictions.column(name) for name in NUMBER_COLUMNS},
            first=np.array([row.first for row in rows], dtype=np.float64),
            second=np.array([row.second for row in rows], dtype=np.float64),
        )

    @property
    def twice(self) -> "ScoreColumns":
        """The scores of the essays that two raters scored."""
        both = ~np.isnan(self.first + self.second)
        return ScoreColumns(*(column[both] for column in self))


@dataclass(frozen=True, eq=False)
class Section:
    """The essays of one prompt that have both scores for one trait."""

    prompt: str
    trait: Trait
    rows: Sequence[Row]
    rater_weight: int = 1
    """The factor that puts a rater's score on the scale: 2 where two are summed."""
    rater_step: float | None = None
    """The step of the raters' scale, where the human score was resolved from their scores."""
    is_comparable: bool = True
    """Whether the system's scores seem to be on the same scale as the human ones."""
    length_qwk: float | None = None
    """The QWK of the run's baseline, which only counts words."""
    stated_qwk: tuple[float, float, float] | None = None
    """A cross-validated run's QWK and interval, which may be of this section or of several."""

    @cached_property
    def scores(self) -> ScoreColumns:
        return ScoreColumns.of(self.rows)

    @property
    def scale(self) -> ScoreScale:
        return self.trait.scale

    @property
    def is_resolved(self) -> bool:
        return self.rater_step is not None

    @property
    def name(self) -> str:
        """The trait and prompt, for a message."""
        name = label(self.trait.name)
        return name if self.prompt == ONLY_PROMPT else f"{name} on prompt {label(self.prompt)}"

    def shown(self, score: float) -> str:
        """Write a score as the raters would."""
        return self.trait.label_of(score) or f"{score:g}"

    def divided(self, column: str) -> dict[str, Self]:
        """Divide the section by the values of a column of groups."""
        members = by_group(self.rows, column)
        return {value: replace(self, rows=rows) for value, rows in members.items()}


class PassMark(NamedTuple):
    grade: str
    """A number or a label, as the user gave it."""
    max_error: float | None = DEFAULT_MAX_ERROR
    """The share of decisions that may be wrong. None where there are only scores to go by."""

    def score_in(self, section: Section) -> float:
        score = read_pass_mark(self.grade, section.trait)
        check_pass_mark(score, self.max_error or DEFAULT_MAX_ERROR, section.scale)
        return score


class Statement(NamedTuple):
    """A finding that stands in the verdict, beside the criteria."""

    title: str
    text: str


@dataclass(frozen=True)
class Reward:
    """A heading of a scorer's explanations, as `scorer.json` has it."""

    heading: str
    share: float
    direction: str


class Rewards(NamedTuple):
    """What a scorer rewards in one trait."""

    trait: str
    prompts: Sequence[str]
    """The prompts that it holds for, where the scorer differs by prompt."""
    headings: Sequence[Reward]


@dataclass(frozen=True)
class Ratings:
    """All that a report is made from."""

    name: str
    about: str
    """What was judged, in a sentence."""
    sections: list[Section]
    """Each prompt's main score, and then its further traits."""
    groups: Sequence[str]
    """The names of the predictions' `extras` that hold groups."""
    warnings: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Warnings that bear on the verdict, and so stand in it."""
    missing: Sequence[Row] = ()
    """The essays that lack one of the two main scores, and so count in no figure."""
    alert: str = ""
    """What must be said before anything else."""
    statements: Sequence[Statement] = ()
    rewards: Sequence[Rewards] = ()
    pass_mark: PassMark | None = None
    pass_obstacles: Sequence[str] = ()
    """Why the scorer, or each member that cannot decide, leaves every essay to a person."""
    coverage: float | None = None
    """The share of human scores that the intervals promise to hold."""
    intervals_saw_essays: bool = False
    """Whether the intervals were set on the very essays that are judged."""
    no_intervals: str = ""
    """Why a section may have none. It is empty for a file, which has no intervals and no flags."""

    def __post_init__(self) -> None:
        rows = sum(
            1 + len({(name, row.prediction.extras[name]) for row in s.rows for name in self.groups})
            for s in self.sections
        )
        if rows > MAX_SUMMARY_ROWS:
            raise InputError(
                f"{self.name} has {rows:,} combinations of prompt, trait and group, past the limit "
                f"of {MAX_SUMMARY_ROWS:,}. A group column should have few values, unlike an id."
            )

    @cached_property
    def main(self) -> list[Section]:
        """Each prompt's main score."""
        first: dict[str, Section] = {}
        for section in self.sections:
            first.setdefault(section.prompt, section)
        return list(first.values())

    @property
    def main_rows(self) -> list[Row]:
        return [row for section in self.main for row in section.rows]

    def pooled(self) -> Section | None:
        """Join all prompts' main scores, where they share a scale."""
        rows, traits = self.main_rows, {section.trait for section in self.main}
        if len(self.main) == 1 or len(traits) > 1 or len(rows) < ENOUGH:
            return None
        if not all(section.is_comparable for section in self.main):
            return None
        if len({(s.rater_weight, s.rater_step) for s in self.main}) > 1:
            # Each prompt's raters have a scale or a part of their own.
            rows = scored_once(rows)
        return replace(self.main[0], prompt="", rows=rows, length_qwk=None)


def by_prompt(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """Divide rows by their prompts, in the order in which those first come."""
    members = defaultdict(list)
    for row in rows:
        members[row.prediction.prompt].append(row)
    return dict(members)


def by_group(rows: Iterable[Row], column: str) -> dict[str, list[Row]]:
    members = defaultdict(list)
    for row in rows:
        members[row.prediction.extras[column]].append(row)
    return {value: members[value] for value in sorted(members, key=natural_order)}


def scored_once(rows: Iterable[Row]) -> list[Row]:
    """Drop the second rater's scores."""
    return [row._replace(second=math.nan) for row in rows]


def without_odd(rows: Sequence[Row]) -> Sequence[Row]:
    """Drop the rows that have a doubted value, unless all have."""
    return [row for row in rows if not row.is_odd] or rows


def check_prompt_count(prompts: int, name: str) -> None:
    if prompts > MAX_PROMPTS:
        raise InputError(f"{name} has {prompts:,} prompts, past the limit of {MAX_PROMPTS:,}.")


def shown_name(path: Path) -> str:
    return name_as_text(path.resolve().name)


def label(name: str) -> str:
    """Shorten a prompt, a group or an id. A prompt's cell may hold its whole text."""
    if len(name) > _LONGEST_LABEL:
        return f"{name[: _LONGEST_LABEL - 1]}…"
    return name or "(not given)"


def figure(value: float, digits: int = 3) -> str:
    return _UNDEFINED if math.isnan(value) else f"{value:z.{digits}f}"


def signed(value: float) -> str:
    return _UNDEFINED if math.isnan(value) else f"{value:+z.3f}"


def percent(share: float) -> str:
    return _UNDEFINED if math.isnan(share) else f"{share:z.1%}"
