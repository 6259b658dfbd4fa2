"""What lets a Lightning run be killed at any moment and go on from its last whole epoch."""

import io
import signal
import threading
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.io import TorchCheckpointIO

from aes_lightning.files import replacing


class AtomicCheckpointIO(TorchCheckpointIO):
    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        # torch's own writing would report a full disk as a failed assertion.
        torch.save(checkpoint, content := io.BytesIO())
        with replacing(Path(path)) as scratch:
            scratch.write_bytes(content.getbuffer())


class EveryEpoch(Checkpoint):
    """Lightning calls a `Checkpoint` after all other callbacks, so it saves their new state."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        trainer.save_checkpoint(self.path, weights_only=False)


class OwnSigterm(Callback):
    """Puts back the program's handler, since Lightning's exits with status 0, as if finished."""

    def __init__(self) -> None:
        self.handler = signal.getsignal(signal.SIGTERM)

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, self.handler)
