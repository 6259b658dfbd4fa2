"""A toy learner, whole: an essay's score follows from its rank by length, and from the rubric."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import torch
from pydantic import PositiveInt

from aes_lightning.core.essay import Essay
from aes_lightning.core.rubric import Rubric
from aes_lightning.heads import HeadOutput
from aes_lightning.scoring.model import Model
from aes_lightning.training.learners import Learned, Learner
from aes_lightning.training.settings.schema import Objective


class RankObjective(Objective):
    fit: Literal["by_rank"]
    quantiles: PositiveInt


class RankModel(Model):
    """Keeps the quantiles of length, and of each trait's scores in that trait's own points."""

    lengths: torch.Tensor

    def __init__(self, quantiles: int, points: dict[str, list[float]]) -> None:
        super().__init__()
        self.points = points
        self.register_buffer("lengths", torch.zeros(quantiles, dtype=torch.float64))

    @property
    def fitted(self) -> dict[str, Any]:
        return {"quantiles": len(self.lengths), "points": self.points}

    def predict(self, essays: Sequence[Essay], rubric: Rubric) -> HeadOutput:
        positions = [
            [
                trait.scale.to_unit(np.interp(len(e.text), self.lengths, self.points[trait.name]))
                for trait in rubric.traits_of(e.prompt)
            ]
            for e in essays
        ]
        return HeadOutput(torch.tensor(np.array(positions)))


class RankLearner(Learner):
    objective: RankObjective

    def learn(self, train: Sequence[Essay], dev: Sequence[Essay]) -> Learned:
        shares = np.linspace(0, 1, self.objective.quantiles)
        scores = np.nanquantile([essay.scores for essay in train], shares, axis=0)
        model = RankModel(len(shares), dict(zip(self.rubric.names, scores.T.tolist(), strict=True)))
        model.lengths = torch.tensor(np.quantile([len(essay.text) for essay in train], shares))
        return Learned(model)
