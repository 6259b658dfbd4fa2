"""What is fitted after the weights, on essays that did not set them: decoding, intervals, flags."""

import logging
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from aes_lightning.core.essay import Essay
from aes_lightning.core.rubric import Trait
from aes_lightning.scoring.decoding import Decoded
from aes_lightning.scoring.flags.flagger import Flagger
from aes_lightning.scoring.intervals import Intervals, essays_needed
from aes_lightning.text.phrases import listed
from aes_lightning.text.readings import Reader
from aes_lightning.training.task import Task

log = logging.getLogger(__name__)


def human_scores(essays: Sequence[Essay]) -> NDArray[np.float64]:
    """`[essays, traits]`, with NaN for a missing score."""
    return np.array([essay.scores for essay in essays], dtype=np.float64)


def fit_flagger(task: Task, read: Reader, language: str | None = None) -> Flagger:
    # Beside other prompts' essays, every essay on an unseen prompt would be off topic.
    if task.unseen:
        train, dev = list(task.unseen.texts), []
    else:
        train, dev = ([essay.text for essay in part] for part in (task.split.train, task.split.dev))
    learned, others = (
        [own.with_repeats for own in map(read, part) if own.text] for part in (train, dev)
    )
    return Flagger.fit(learned, others, language)


def fit_intervals(
    decoded: Decoded,
    human: NDArray[np.float64],
    traits: Sequence[Trait],
    coverage: float,
    missed: NDArray[np.bool_] | None = None,
) -> Intervals | None:
    intervals = Intervals.calibrate(decoded, human, coverage, missed)
    pairs = zip(traits, intervals.margins, strict=True)
    if without := [trait.name for trait, margin in pairs if margin is None]:
        log.warning(
            f"No intervals for {listed(without, 10)}: {100 * coverage:g}% coverage takes at least "
            f"{essays_needed(coverage):,} held-out essays with a score."
        )
    return None if len(without) == len(traits) else intervals
