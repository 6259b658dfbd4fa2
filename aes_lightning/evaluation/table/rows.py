"""A row of results: one model with one set of settings, on one data set and split."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from aes_lightning.evaluation.table.scored import Scored
from aes_lightning.experiments.run_folder import Run

BASELINE = "length"
NO_TEXT = "no_text"
BY_PROMPT = "length_by_prompt"
# In place of a prompt: all of a run's test essays at once.
POOLED = "(pooled)"
# In place of a split: every graded essay is tested, so its figures stand in a table of their own.
CROSS_VALIDATED = "cv"
PLAIN_READING = "plain"


def split_of(run: Run) -> str:
    return CROSS_VALIDATED if run.settings.get("protocol") == "cv" else run.split


class Place(NamedTuple):
    prompt: str
    trait: str
    fold: int
    seed: int


@dataclass(frozen=True)
class RunResult:
    qwk: float | None
    """None for an unfinished run, and NaN where QWK is undefined."""
    source: Path
    commit: str
    code: str
    """Equal for results that the same code made."""
    scored: Scored | None = None

    @property
    def figure(self) -> float | None:
        return None if self.qwk is None or math.isnan(self.qwk) else self.qwk

    def agrees_with(self, other: "RunResult") -> bool:
        if self.figure is None or other.figure is None:
            return str(self.qwk) == str(other.qwk)
        # A file of record keeps twelve digits.
        return abs(self.figure - other.figure) < 1e-9


@dataclass(eq=False)
class ModelRow:
    dataset: str
    split: str
    model: str
    variant: str
    reading: str = PLAIN_READING
    recorded: bool = False
    pretrained: "ModelRow | None" = None
    results: dict[Place, RunResult] = field(default_factory=dict)
    pooled: dict[Place, RunResult] = field(default_factory=dict)
    """Apart from `results`, so that nothing can average them with the prompts."""
    passed_over: list[tuple[Place, RunResult]] = field(default_factory=list)
    """Second results for a place that disagree with the one that counts."""

    @property
    def label(self) -> str:
        return f"{self.model} {self.variant}".strip()

    @property
    def is_baseline(self) -> bool:
        return self.model in (BASELINE, BY_PROMPT, NO_TEXT)

    @property
    def is_seedless(self) -> bool:
        """A baseline draws no random numbers, unless the seed deals its folds."""
        return self.is_baseline and self.split != CROSS_VALIDATED

    @property
    def all_results(self) -> dict[Place, RunResult]:
        return self.results | self.pooled

    def home_of(self, place: Place) -> dict[Place, RunResult]:
        return self.pooled if place.prompt == POOLED else self.results

    def add(self, place: Place, result: RunResult) -> None:
        """The first result for a place counts."""
        if not self.home_of(place).setdefault(place, result).agrees_with(result):
            self.passed_over.append((place, result))

    def of_trait(self, trait: str) -> dict[Place, RunResult]:
        return {place: result for place, result in self.results.items() if place.trait == trait}
