"""The word-count baseline that every run is shown beside. It is the preset `length`."""

from aes_lightning.data.task import Task
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.training.closed_form import fit_ridge
from aes_lightning.training.parts import build_network, build_scorer

PENALTIES = (0.5, 1, 2, 4, 8, 16, 32)


def length_scorer(task: Task) -> Scorer:
    network = build_network({"name": "length"}, "linear", task)
    fit_ridge(network, task, PENALTIES)
    return build_scorer(network, "rescale", task)
