"""What a scorer needs beside its weights to say how far a score can be trusted."""

import logging
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from aes_lightning.data.cells import listed
from aes_lightning.data.task import Task
from aes_lightning.data.text import clean
from aes_lightning.scoring.decoding import Decoded
from aes_lightning.scoring.flags.reviewer import Reviewer
from aes_lightning.scoring.intervals import Intervals, essays_needed
from aes_lightning.scoring.scorer import Scorer

log = logging.getLogger(__name__)


def with_trust(scorer: Scorer, task: Task, coverage: float) -> Scorer:
    intervals = _intervals(replace(scorer, reviewer=None), task, coverage)
    return replace(scorer, intervals=intervals, reviewer=_reviewer(task))


def _reviewer(task: Task) -> Reviewer:
    def written(texts: Iterable[str]) -> list[str]:
        return [text for text in map(clean, texts) if text]

    # Beside other prompts' essays, every essay on an unseen prompt would be off topic.
    if task.unseen:
        return Reviewer.fit(written(task.unseen), [])
    train, dev = ([essay.text for essay in part] for part in (task.split.train, task.split.dev))
    return Reviewer.fit(written(train), written(dev))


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
