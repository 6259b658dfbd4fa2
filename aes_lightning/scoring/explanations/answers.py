"""The part of a score that comes from comparing an answer with what a right one says."""

from typing import Any, Self

from aes_lightning.core.results import CONTRADICTS, Result
from aes_lightning.encoders.base import comparison_in
from aes_lightning.encoders.composite import side_by_side
from aes_lightning.encoders.meaning import Meaning
from aes_lightning.metrics.agreement import Floats
from aes_lightning.scoring.explanations import Reason
from aes_lightning.scoring.model import Network
from aes_lightning.text.phrases import counted


class AnswerColumns:
    def __init__(self, part: Meaning, weights: Floats) -> None:
        """Take the `[part.width, traits]` points that a unit of each of its columns is worth."""
        self._part, self._weights = part, weights

    @classmethod
    def of(cls, network: Network, weights: Floats | None) -> Self | None:
        """Find them in a linear model, whose `weights` are as `points_per_unit` gives them."""
        start = 0
        for part in side_by_side(network.encoder):
            if isinstance(part, Meaning) and weights is not None:
                return cls(part, weights[start:][: part.width])
            start += part.width
        return None

    def reason(self, prepared: Any, result: Result, trait: int) -> Reason:
        """Give what an answer gains or loses by these columns, against a typical answer."""
        comparison, points = comparison_in(prepared), self._part.question.points
        assert comparison is not None
        gain = float(self._part(comparison.values).numpy() @ self._weights[:, trait])
        if points:
            made = f"{len(result.points)} of the {counted(len(points), 'marking point')}"
            return Reason("marking points", gain, f"it seems to make {made}")
        if gain < 0 and CONTRADICTS in result.flags:
            return Reason("model answer", gain, "it seems to say the opposite of the model answer")
        nearer = "nearer to" if gain > 0 else "further from"
        return Reason("model answer", gain, f"it is {nearer} a right answer than a typical one is")
