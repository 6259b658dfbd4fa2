"""What a scorer needs beside its weights to say how far a score can be trusted."""

from aes_lightning.data.task import Task
from aes_lightning.scoring.scorer import Scorer


def with_trust(scorer: Scorer, task: Task, coverage: float) -> Scorer:
    return scorer
