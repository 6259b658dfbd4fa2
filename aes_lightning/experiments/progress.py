"""A progress bar on standard error. Lightning's own write to standard output, among the results."""

from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer
from rich.console import Console
from rich.progress import Progress


class ProgressBar(Callback):
    def __init__(self) -> None:
        self.console = Console(stderr=True)
        self.bar = Progress(console=self.console, transient=True, redirect_stdout=False)
        self.task = self.bar.add_task("")

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._show(trainer, f"Epoch {trainer.current_epoch}", trainer.num_training_batches)

    def on_validation_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._show(trainer, "Scoring dev", sum(trainer.num_val_batches))

    def on_train_batch_end(self, *_: Any, **__: Any) -> None:
        self.bar.advance(self.task)

    on_validation_batch_end = on_train_batch_end

    def on_validation_end(self, *_: Any, **__: Any) -> None:
        self.bar.live.stop()

    on_exception = on_validation_end

    def _show(self, trainer: Trainer, description: str, batches: float) -> None:
        self.bar.reset(self.task, total=batches, description=description)
        if trainer.is_global_zero and self.console.is_terminal:
            self.bar.live.start()
