"""Lightning callbacks for early stopping, averaging weights and checkpoints."""

import io
import math
import signal
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.io import TorchCheckpointIO
from torch import Tensor

from aes_lightning.files import replacing

SUPERVISED = "supervised"


@dataclass
class Phase:
    """The progress of one phase of training, as a checkpoint keeps it."""

    name: str
    max_epochs: int
    patience: int
    first_epoch: int = 0
    epochs: int = 0
    waited: int = 0
    lowest_loss: float = math.inf
    best_merit: tuple[float, float] = (-math.inf, -math.inf)
    best_epoch: int = -1
    """The epoch with the best merit, counted from the start of the run."""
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


class EpochMean(Callback):
    """Takes the mean of an epoch's weights as its result, after Izmailov et al. (2018).

    At a steady learning rate the weights keep circling a good point, and dev QWK jumps from one
    epoch to the next. Their mean is nearer that point, so it scores better and a short patience is
    enough. The module holds the mean while dev is scored, and training goes on from the last step.
    """

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.trained = [weights for weights in module.parameters() if weights.requires_grad]
        self.held = [weights.detach().clone() for weights in self.trained]

    @torch.no_grad()
    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, loss: Any, batch: Any, index: int
    ) -> None:
        for mean, weights in zip(self.held, self.trained, strict=True):
            mean.lerp_(weights, 1 / (index + 1))

    def on_validation_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._swap()

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._swap()

    @torch.no_grad()
    def _swap(self) -> None:
        for held, weights in zip(self.held, self.trained, strict=True):
            before: Tensor = weights.clone()
            weights.copy_(held)
            held.copy_(before)


class AtomicCheckpointIO(TorchCheckpointIO):
    """Writes a checkpoint whole or not at all, so that a run can be killed at any moment."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        # torch's own writing would report a full disk as a failed assertion.
        torch.save(checkpoint, content := io.BytesIO())
        with replacing(Path(path)) as scratch:
            scratch.write_bytes(content.getbuffer())


class EveryEpoch(Checkpoint):
    """Saves each epoch. Lightning calls a `Checkpoint` last, so it has the others' new state."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        trainer.save_checkpoint(self.path, weights_only=False)


class KeepSigtermHandler(Callback):
    """Puts back the program's handler, since Lightning's exits with status 0, as if finished."""

    def __init__(self) -> None:
        self.handler = signal.getsignal(signal.SIGTERM)

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, self.handler)
