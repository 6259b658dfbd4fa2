"""Training a network by gradient descent, in one Lightning `fit`."""

import copy
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy
from pytorch_lightning.utilities.warnings import PossibleUserWarning

from aes_lightning.scoring.model import Network
from aes_lightning.training import hardware
from aes_lightning.training.neural.callbacks import (
    AtomicCheckpointIO,
    BestEpoch,
    EpochMean,
    EveryEpoch,
    KeepSigtermHandler,
)
from aes_lightning.training.neural.datamodule import EssayData
from aes_lightning.training.neural.modules import ScoringModule
from aes_lightning.training.neural.reinforce import PackedReinforce
from aes_lightning.training.settings.schema import Recipe, ReinforceSettings

log = logging.getLogger(__name__)


def train_phases(
    module: ScoringModule,
    data: EssayData,
    rl: ReinforceSettings | None,
    callbacks: Sequence[Callback],
) -> tuple[list[Network], dict[str, Any]]:
    """Train, and give the best network of each phase, with a record of how it went.

    If one of `callbacks` keeps a checkpoint and it exists, training goes on from there.
    """
    settings = module.settings
    max_epochs, patience = settings.trainer.max_epochs, settings.trainer.patience
    watch_loss = settings.trainer.watch_loss
    if rl is None:
        phases = BestEpoch(max_epochs, patience, watch_loss)
    else:
        phases = PackedReinforce(max_epochs, patience, rl, data.train, watch_loss)
    paths = (callback.path for callback in callbacks if isinstance(callback, EveryEpoch))
    checkpoint = next(filter(Path.exists, paths), None)
    with ignoring_advice():
        trainer = build_trainer(settings, [phases, *callbacks])
        device = trainer.strategy.root_device
        log.info(
            f"Training on {trainer.num_devices} {device.type}, in precision {trainer.precision}."
        )
        trainer.fit(module, data, ckpt_path=checkpoint, weights_only=True)

    networks = []
    for phase in phases.phases:
        module.load_state_dict(phase.best_weights)
        networks.append(copy.deepcopy(module.network).to(device).eval())
    details = {
        "trained_on": {
            "device": device.type,
            "devices": trainer.num_devices,
            "precision": trainer.precision,
            "threads": torch.get_num_threads(),
        },
        "first_epoch": {phase.name: phase.first_epoch for phase in phases.phases},
        "best_epoch": {phase.name: phase.best_epoch for phase in phases.phases},
    }
    return networks, details


def build_trainer(settings: Recipe, callbacks: list[Callback]) -> Trainer:
    optimizer = settings.optimizer
    assert optimizer is not None
    if optimizer.average:
        callbacks = [*callbacks, EpochMean()]  # Last, so that the others still see the mean.
    devices = hardware.count_devices(settings.trainer)
    # The regression layer takes no part in the RL phase, which DDP rejects unless it is told.
    ddp = DDPStrategy(find_unused_parameters=True, broadcast_buffers=False)
    return Trainer(
        accelerator=hardware.choose_accelerator(settings.trainer),
        devices=devices,
        strategy=ddp if devices > 1 else "auto",
        precision=hardware.choose_precision(settings.trainer),
        # Left to guess, Lightning would take a Slurm job's tasks for the ranks of this run.
        plugins=[LightningEnvironment(), AtomicCheckpointIO()],
        callbacks=[*callbacks, KeepSigtermHandler()],
        max_epochs=-1,  # The phases say when to stop.
        gradient_clip_val=optimizer.gradient_clip,
        reload_dataloaders_every_n_epochs=1,
        use_distributed_sampler=False,
        num_sanity_val_steps=0,
        logger=False,
        enable_checkpointing=any(isinstance(callback, EveryEpoch) for callback in callbacks),
        enable_model_summary=False,
        enable_progress_bar=False,
    )


@contextmanager
def ignoring_advice() -> Iterator[None]:
    """Silence Lightning's tips, and those of its warnings that a user can do nothing about."""
    logs = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = {logger: logger.level for logger in logs}
    for logger in logs:
        logger.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings():
            # Advice on loader workers and syncing, for data that is in memory and already synced.
            warnings.simplefilter("ignore", PossibleUserWarning)
            warnings.filterwarnings("ignore", r".*isinstance\(treespec, LeafSpec\)")
            yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
