"""Dividing essays into training, dev and test: by given folds, or by seeded stratified ones."""

import logging
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from aes_lightning.data.essays import Essay
from aes_lightning.data.text import read_text
from aes_lightning.errors import InputError

log = logging.getLogger(__name__)

PARTS = ("train", "dev", "test")
FOLD_FILES = "fold_*/*_ids.txt"
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


@dataclass(frozen=True)
class Split:
    train: list[Essay]
    dev: list[Essay]
    test: list[Essay]

    def of_prompts(self, prompts: Sequence[str]) -> Self:
        wanted = set(prompts)
        parts = (self.train, self.dev, self.test)
        return type(self)(*([e for e in part if e.prompt in wanted] for part in parts))

    def with_train_fraction(self, fraction: float, seed: int) -> Self:
        """A stratified share of the training essays. A smaller share lies within a larger one."""
        places = _stratified_places(self.train, seed)
        return replace(self, train=_chosen(self.train, places < fraction))


def read_fold(essays: Sequence[Essay], folds: Path, fold: int) -> Split:
    """The split in `folds/fold_N/{train,dev,test}_ids.txt`."""
    folder = folds / f"fold_{fold}"
    if not folder.is_dir():
        present = sorted(path.name for path in folds.glob("fold_*"))
        raise InputError(
            f"There is no folder {folder}. "
            + (
                f"{folds} has {', '.join(present)}."
                if present
                else "dataset.folds names a folder of fold_N/{train,dev,test}_ids.txt; "
                "ASAP's are in data/ of https://github.com/nusnlp/nea."
            )
        )
    part_of: dict[str, str] = {}
    for part in PARTS:
        for line in read_text(folder / f"{part}_ids.txt").splitlines():
            if (essay_id := line.strip()) and part_of.setdefault(essay_id, part) != part:
                raise InputError(
                    f"{folder}: essay {essay_id} is in {part_of[essay_id]} and {part}."
                )

    present_ids = {essay.id for essay in essays}
    if unlisted := [essay.id for essay in essays if essay.id not in part_of]:
        log.warning(
            f"{folder} does not list {len(unlisted):,} of the essays, such as {unlisted[0]}. "
            "They are left out."
        )
    if absent := [essay_id for essay_id in part_of if essay_id not in present_ids]:
        log.warning(f"{folder} lists {len(absent):,} essays not in the data, such as {absent[0]}.")
    return Split(*([e for e in essays if part_of.get(e.id) == part] for part in PARTS))


def stratified_fold(
    essays: Sequence[Essay], fold: int, dev_fraction: float, test_fraction: float, seed: int
) -> Split:
    """A split with each prompt and score in proportion. No two folds share a test essay."""
    fold_count = math.floor(1 / test_fraction + 1e-9)
    if fold >= fold_count:
        raise InputError(
            f"There is no fold {fold}: with {test_fraction:.0%} of the essays for test, "
            f"the folds are 0 to {fold_count - 1}."
        )
    places = (_stratified_places(essays, seed) - fold * test_fraction) % 1
    in_test = places < test_fraction
    in_dev = places >= 1 - dev_fraction
    return Split(*(_chosen(essays, mask) for mask in (~in_test & ~in_dev, in_dev, in_test)))


def _stratified_places(essays: Sequence[Essay], seed: int) -> NDArray[np.float64]:
    """A place in [0, 1) for each essay, such that any stretch holds each prompt's scores evenly.

    Essays in order of score are dealt round a circle in golden-ratio steps. Unlike a split by
    class, this copes with a score that occurs once.
    """
    by_prompt = defaultdict(list)
    for index, essay in enumerate(essays):
        by_prompt[essay.prompt].append(index)
    places = np.empty(len(essays))
    for indices in by_prompt.values():
        # A generator for each prompt, so that its split is the same whatever else the file holds.
        rng = np.random.default_rng(seed)
        by_score = sorted(rng.permutation(indices), key=lambda index: essays[index].scores[0])
        angles = (rng.random() + np.arange(len(indices)) * _GOLDEN_RATIO) % 1
        # The irrational offset keeps every place off the boundaries between folds.
        places[by_score] = (angles.argsort().argsort() + 1 / _GOLDEN_RATIO) / len(indices)
    return places


def _chosen(essays: Sequence[Essay], mask: NDArray[np.bool_]) -> list[Essay]:
    return [essay for essay, chosen in zip(essays, mask, strict=True) if chosen]
