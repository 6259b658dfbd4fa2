"""Early stopping that keeps the best weights, in a form that a second phase can follow."""

import math
from dataclasses import dataclass, field
from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor

SUPERVISED = "supervised"


@dataclass
class Phase:
    name: str
    max_epochs: int
    patience: int
    first_epoch: int = 0
    epochs: int = 0
    waited: int = 0
    lowest_loss: float = math.inf
    best_merit: tuple[float, float] = (-math.inf, -math.inf)
    best_epoch: int = -1
    """Counted from the start of the run."""
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    @property
    def is_over(self) -> bool:
        return self.epochs >= self.max_epochs or self.waited >= self.patience


class BestEpoch(Callback):
    """Ends a phase by dev patience or at its last epoch, and restores the phase's best weights.

    A checkpoint knows each callback by its class's name, so this and its subclass keep theirs.
    """

    def __init__(self, max_epochs: int, patience: int, watch_loss: bool = False) -> None:
        self.phases = [Phase(SUPERVISED, max_epochs, patience)]
        self.watch_loss = watch_loss

    @property
    def phase(self) -> Phase:
        return self.phases[-1]

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        # A run can be killed after its last epoch, and before its results are written.
        trainer.should_stop = self.phase.is_over

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        phase, logged = self.phase, trainer.callback_metrics
        phase.epochs += 1
        phase.waited += 1
        loss = float(logged["dev/loss"])
        # On a wide scale, QWK can stall or dip for epochs while the model is still learning.
        if self.watch_loss and loss < phase.lowest_loss:
            phase.lowest_loss, phase.waited = loss, 0
        # The loss breaks ties, since QWK stays at zero until a young model's scores first differ.
        merit = (float(logged["dev/qwk"]), -loss)
        if not math.isnan(merit[0]) and merit > phase.best_merit:
            phase.best_merit, phase.best_epoch, phase.waited = merit, trainer.current_epoch, 0
            phase.best_weights = {k: x.to("cpu", copy=True) for k, x in module.state_dict().items()}

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        if self.phase.is_over:
            module.load_state_dict(self.phase.best_weights)
            self.on_phase_end(trainer, module)
            trainer.should_stop = self.phase.is_over

    def on_phase_end(self, trainer: Trainer, module: LightningModule) -> None:
        """Append to `phases` here to go on training."""

    def state_dict(self) -> dict[str, Any]:
        return {"phases": [vars(phase) for phase in self.phases]}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.phases = [Phase(**phase) for phase in state_dict["phases"]]
