"""The test rows of a predictions file."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aes_lightning.errors import InputError
from aes_lightning.experiments.run_folder import read_predictions
from aes_lightning.metrics import qwk


@dataclass(frozen=True, eq=False)
class Scored:
    """One prompt's test essays that have a human score for one trait, in order of id."""

    ids: NDArray[np.str_]
    """Each names one essay in every run, even where the data repeats an id."""
    human: NDArray[np.float64]
    system: NDArray[np.float64]
    """NaN where the model left an essay unscored."""

    @property
    def unscored(self) -> int:
        return int(np.isnan(self.system).sum())

    @property
    def qwk(self) -> float:
        """NaN also where the raters gave one score only: no model could get above 0 there."""
        given = ~np.isnan(self.system)
        if np.unique(self.human[given]).size < 2:
            return math.nan
        return qwk(self.human[given], self.system[given])

    def has_essays_of(self, other: "Scored") -> bool:
        return np.array_equal(self.ids, other.ids) and np.array_equal(self.human, other.human)


def pooled(prompts: Sequence[Scored]) -> Scored:
    """Several prompts' essays as one set. Its QWK also rewards telling the prompts apart."""
    ids, human, system = zip(*((s.ids, s.human, s.system) for s in prompts), strict=True)
    return Scored(np.concatenate(ids), np.concatenate(human), np.concatenate(system))


def read_test_scores(path: Path, essay_count: int | None) -> dict[tuple[str, str], Scored]:
    """By trait and prompt, the main score first. The run had `essay_count` test essays."""
    groups: dict[tuple[str, str], dict[str, tuple[float, float]]] = defaultdict(dict)
    repeats: Counter[tuple[str, str, str]] = Counter()
    for row in (row for row in read_predictions(path) if row.split == "test"):
        trait, prompt, both = row.trait, row.prompt, (row.human, row.score)
        # Ids may be students' names, whose essays differ in length or score, or else in order.
        essay = f"{row.id} {row.words:g} {row.human}"
        repeats[trait, prompt, essay] += 1
        groups[trait, prompt][f"{essay} {repeats[trait, prompt, essay]}"] = both
    if not groups:
        raise InputError(f"{path} has no test rows.")
    # A copy that was cut short between two rows would still give a QWK.
    main = {prompt: trait for trait, prompt in reversed(groups)}
    found = sum(len(groups[trait, prompt]) for prompt, trait in main.items())
    if essay_count not in (None, found):
        raise InputError(f"{path} has {found:,} test essays, and its run had {essay_count:,}.")

    scored = {}
    for (trait, prompt), group in groups.items():
        if ids := sorted(essay for essay, (human, _) in group.items() if not math.isnan(human)):
            scores = np.array([group[essay] for essay in ids])
            scored[trait, prompt] = Scored(np.array(ids), *scores.T)
    return scored
