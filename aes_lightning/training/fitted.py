"""What a fit gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from aes_lightning.core.results import Agreement, Prediction, Predictions, Result
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.training.encoding import Encoded
from aes_lightning.training.ridge import Trial


@dataclass(frozen=True)
class Fitted:
    scorer: Scorer
    predictions: Predictions
    """For the graded essays that the scorer did not learn from."""
    encoded: Encoded | None = None
    """Under `holdout`: the essays as they were prepared, for whatever else needs them."""
    chosen: dict[str, Any] = field(default_factory=dict)
    """What was chosen on dev or by the machine, for `metrics.json`."""
    trials: Sequence[Trial] = ()
    """Each penalty that a closed-form fit tried."""
    beside: dict[str, list[Prediction]] = field(default_factory=dict)
    """The same essays' predictions by other models: the baselines, and that before an RL phase."""
    ungraded: Sequence[Result] = ()
    """For each of the task's ungraded essays."""
    agreement: Agreement | None = None
    """Under `cv`: how well it agrees with the grades."""
