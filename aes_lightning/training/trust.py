"""What a scorer needs beside its weights to say how far a score can be trusted."""

import logging
from dataclasses import replace

import numpy as np

from aes_lightning.data.cells import listed
from aes_lightning.data.task import Task
from aes_lightning.scoring.decoding import Decoded
from aes_lightning.scoring.intervals import Intervals, essays_needed
from aes_lightning.scoring.scorer import Scorer

log = logging.getLogger(__name__)


def with_trust(scorer: Scorer, task: Task, coverage: float) -> Scorer:
    return replace(scorer, intervals=_intervals(scorer, task, coverage))


def _intervals(scorer: Scorer, task: Task, coverage: float) -> Intervals | None:
    if task.unseen:
        log.info("No intervals: errors on other prompts promise nothing about an unseen one.")
        return None
    results = [result.by_trait for result in scorer.score(e.text for e in task.split.dev)]
    decoded = Decoded(
        score=np.array([[trait.score for trait in result] for result in results], dtype=float),
        raw=np.array([[trait.raw for trait in result] for result in results], dtype=float),
    )
    human = np.array([essay.scores for essay in task.split.dev], dtype=float)
    intervals = Intervals.calibrate(decoded, human, coverage)
    pairs = zip(scorer.traits, intervals.margins, strict=True)
    if without := [trait.name for trait, margin in pairs if margin is None]:
        log.warning(
            f"No intervals for {listed(without, 10)}: {100 * coverage:g}% coverage takes at least "
            f"{essays_needed(coverage):,} dev essays with a score."
        )
    return None if len(without) == len(scorer.traits) else intervals
