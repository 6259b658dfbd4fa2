"""Human and system scores of the same essays, from a run or from a file."""

import math
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from aes_lightning.core.essay import ONLY_PROMPT
from aes_lightning.core.rubric import Trait
from aes_lightning.core.scale import ScoreScale
from aes_lightning.errors import InputError
from aes_lightning.evaluation.report.wording import label
from aes_lightning.metrics.agreement import Floats
from aes_lightning.scoring.decisions import DEFAULT_MAX_ERROR, check_pass_mark
from aes_lightning.text.phrases import natural_order

# Fewer essays than this get no verdict and no bootstrap interval.
ENOUGH = 30
MAX_PROMPTS = 1_000
MAX_SUMMARY_ROWS = 50_000
_OPENING = 200


class Rated(NamedTuple):
    """One essay, for one trait. A number that is not known is NaN."""

    id: str
    human: float
    raw: float
    score: float
    first: float = math.nan
    """The first rater's score, which is `human` unless that was resolved from two."""
    second: float = math.nan
    as_rater: float = math.nan
    """The system's score on the raters' scale."""
    low: float = math.nan
    high: float = math.nan
    words: float = math.nan
    groups: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    opening: str = ""
    place: str = ""
    """Its row or line in the source."""
    p_pass: float = math.nan
    decision: str = ""
    is_odd: bool = False
    """Whether one of its values may be a code or a slip."""


class Missing(NamedTuple):
    """An essay that lacks one of the two main scores, and so counts in no figure."""

    prompt: str
    groups: tuple[str, ...]
    has_human: bool
    """If so, it is the system that did not score it."""


class ScoreColumns(NamedTuple):
    """The numbers of `Rated`, each `[essays]`."""

    human: Floats
    raw: Floats
    score: Floats
    first: Floats
    second: Floats
    as_rater: Floats
    low: Floats
    high: Floats
    words: Floats

    @property
    def twice(self) -> "ScoreColumns":
        """Of the essays that two raters scored."""
        both = ~np.isnan(self.first + self.second)
        return ScoreColumns(*(column[both] for column in self))


@dataclass(frozen=True, eq=False)
class Section:
    """The essays of one prompt that have both scores for one trait."""

    prompt: str
    trait: str
    scale: ScoreScale
    essays: Sequence[Rated]
    labels: tuple[str, ...] = ()
    """What raters call each score of the scale, where they give no numbers."""
    rater_weight: int = 1
    """What puts a rater's score on the scale: 2 where two are summed."""
    rater_step: float | None = None
    """The step of the raters' own scale, where the human score was resolved from their scores."""
    is_comparable: bool = True
    """False where the system's scores seem to be on another scale than the human ones."""
    length_qwk: float | None = None
    """Of the run's baseline, which only counts words."""
    stated_qwk: tuple[float, float, float] | None = None
    """A cross-validated run's own QWK and interval, which may be of this section or of several."""

    @cached_property
    def scores(self) -> ScoreColumns:
        numbers = [essay[1 : 1 + len(ScoreColumns._fields)] for essay in self.essays]
        return ScoreColumns(*np.array(numbers, dtype=np.float64).T.copy())

    @property
    def resolved(self) -> bool:
        return self.rater_step is not None

    @property
    def graded(self) -> Trait:
        return Trait(self.trait, self.scale, self.labels)

    def shown(self, score: float) -> str:
        """A score as the raters would write it."""
        return self.graded.label_of(score) or f"{score:g}"

    @property
    def name(self) -> str:
        """For a message."""
        return label(self.trait) + f" on prompt {label(self.prompt)}" * (self.prompt != ONLY_PROMPT)

    def divided(self, column: int) -> dict[str, Self]:
        """By the values of a column of groups."""
        members = by_group(self.essays, column)
        return {value: replace(self, essays=essays) for value, essays in members.items()}


class PassMark(NamedTuple):
    grade: str
    """A number or a label, as the user gave it."""
    max_error: float | None = None
    """None where there are only scores, and no decisions."""

    def score_in(self, section: Section) -> float:
        score = section.graded.score_of(self.grade)
        check_pass_mark(score, self.max_error or DEFAULT_MAX_ERROR, section.scale)
        return score


class Statement(NamedTuple):
    """A finding that stands in the verdict, beside the criteria."""

    title: str
    text: str


@dataclass(frozen=True)
class Reward:
    heading: str
    share: float
    direction: str


class Rewards(NamedTuple):
    """What a scorer rewards in one trait."""

    trait: str
    prompts: Sequence[str]
    """Empty unless the scorer differs by prompt."""
    headings: Sequence[Reward]


@dataclass(frozen=True)
class Ratings:
    name: str
    about: str
    """What was judged, in a sentence."""
    sections: list[Section]
    """Each prompt's main score comes before its further traits."""
    groups: Sequence[str]
    warnings: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Warnings that bear on the verdict, and so stand in it."""
    missing: Sequence[Missing] = ()
    alert: str = ""
    """What must be said before anything else."""
    statements: Sequence[Statement] = ()
    rewards: Sequence[Rewards] = ()
    pass_mark: PassMark | None = None
    coverage: float | None = None
    """What the intervals promise."""
    intervals_saw_essays: bool = False
    """Whether they were set on the very essays that are judged."""
    no_intervals: str = ""
    """Why a section may have none. Empty for a file, which has neither intervals nor flags."""

    def __post_init__(self) -> None:
        rows = sum(
            1 + len({pair for essay in section.essays for pair in enumerate(essay.groups)})
            for section in self.sections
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

    def without_odd_values(self) -> list[Section]:
        """The main scores as they would be if every doubted value were a code."""
        return [
            replace(s, essays=[e for e in s.essays if not e.is_odd] or s.essays) for s in self.main
        ]

    def pooled(self) -> Section | None:
        """The main score of all prompts together, where they share a scale."""
        essays = [essay for section in self.main for essay in section.essays]
        kinds = {section.graded for section in self.main}
        if len(self.main) == 1 or len(kinds) > 1 or len(essays) < ENOUGH:
            return None
        if not all(section.is_comparable for section in self.main):
            return None
        if len({(s.rater_weight, s.rater_step) for s in self.main}) > 1:
            # Each prompt's raters have a scale or a part of their own.
            essays = [essay._replace(second=math.nan) for essay in essays]
        return replace(self.main[0], prompt="", essays=essays, length_qwk=None)


def by_group(essays: Sequence[Rated], column: int) -> dict[str, list[Rated]]:
    members = defaultdict(list)
    for essay in essays:
        members[essay.groups[column]].append(essay)
    return {value: members[value] for value in sorted(members, key=natural_order)}


def parted(
    by_prompt: Mapping[str, Sequence[Rated]],
) -> tuple[dict[str, list[Rated]], list[Missing]]:
    """The essays that have both scores, by prompt, and the rest."""
    scored, missing = defaultdict(list), []
    for prompt, essays in by_prompt.items():
        for essay in essays:
            if math.isnan(essay.human + essay.raw):
                missing.append(Missing(prompt, essay.groups, not math.isnan(essay.human)))
            else:
                scored[prompt].append(essay)
    return scored, missing


def opening_of(text: str) -> str:
    return text[:_OPENING] + "…" * (len(text) > _OPENING)


def shown_name(path: Path) -> str:
    return os.fsencode(path.resolve().name).decode(errors="replace")


def check_prompt_count(prompts: int, name: str) -> None:
    if prompts > MAX_PROMPTS:
        raise InputError(f"{name} has {prompts:,} prompts, past the limit of {MAX_PROMPTS:,}.")
