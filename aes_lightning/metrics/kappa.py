"""QWK as a torchmetrics metric."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torchmetrics import Metric

from aes_lightning.core.rubric import ScoreScale
from aes_lightning.errors import InputError
from aes_lightning.metrics.agreement import qwk


class QuadraticWeightedKappa(Metric):
    """QWK on the scale `low, low + step, ..., high`, over every batch and process so far.

    Predictions are rounded to the nearest score on the scale. A target off the scale is an error.

    Parameters
    ----------
    low, high, step
        The scale's lowest and highest scores, and the distance between two scores.
    **kwargs
        Passed on to `torchmetrics.Metric`.

    Examples
    --------
    >>> metric = QuadraticWeightedKappa(low=1, high=5, step=0.5)
    >>> metric.update(torch.tensor([1.1, 2.4, 4.9]), torch.tensor([1.0, 2.5, 5.0]))
    >>> float(metric.compute())
    1.0
    """

    is_differentiable = False
    higher_is_better = True
    full_state_update = False

    confusion: Tensor

    def __init__(self, low: float, high: float, step: float = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scale = ScoreScale(low, high, step)
        empty = torch.zeros(self.scale.categories, self.scale.categories, dtype=torch.long)
        self.add_state("confusion", default=empty, dist_reduce_fx="sum")

    def update(self, preds: Tensor | np.ndarray, target: Tensor | np.ndarray) -> None:
        """Count a batch of scores in the scale's units, both `[essays]`."""
        system, human = (
            torch.as_tensor(x).detach().cpu().double().numpy() for x in (preds, target)
        )
        if system.ndim != 1 or system.shape != human.shape:
            raise InputError(
                f"QWK needs flat lists of one length, not shapes {system.shape} and {human.shape}."
            )
        if (off_scale := human[~self.scale.holds(human)]).size:
            raise InputError(f"The target {off_scale[0]:g} is not on the scale {self.scale}.")
        counts = np.zeros(self.confusion.shape, dtype=np.int64)
        np.add.at(counts, (self.scale.to_category(human), self.scale.to_category(system)), 1)
        self.confusion += torch.from_numpy(counts).to(self.device)

    def compute(self) -> Tensor:
        counts = self.confusion.cpu().numpy()
        human, system = counts.nonzero()
        return torch.tensor(qwk(human, system, counts=counts[human, system]), device=self.device)
