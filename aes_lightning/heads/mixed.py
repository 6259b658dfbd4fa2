"""Wang et al.'s mixed scoring: a classifier gives the score, and a regression helps it converge."""

from collections.abc import Sequence

from torch import Tensor

from aes_lightning.heads.base import Head, HeadOutput
from aes_lightning.heads.classification import ClassificationHead
from aes_lightning.heads.regression import RegressionHead


class MixedHead(Head):
    name = "mixed"
    has_probabilities = True

    def __init__(self, width: int, categories: Sequence[int]) -> None:
        super().__init__(width, categories)
        self.classification = ClassificationHead(width, categories)
        self.regression = RegressionHead(width, categories)

    def start_from(self, labels: Tensor) -> None:
        self.classification.start_from(labels)
        self.regression.start_from(labels)

    def forward(self, vectors: Tensor) -> HeadOutput:
        return self.classification(vectors)._replace(regression=self.regression(vectors).position)
