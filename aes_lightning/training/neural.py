"""Training a network by gradient descent, in one Lightning `fit`."""

import copy
import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy
from pytorch_lightning.utilities.warnings import PossibleUserWarning

from aes_lightning.data.task import Task
from aes_lightning.training import machine
from aes_lightning.training.averaging import EpochMean
from aes_lightning.training.curves import Curves
from aes_lightning.training.datamodule import EssayData
from aes_lightning.training.folder import CHECKPOINT, CURVES
from aes_lightning.training.modules import MODULES, ScoringModule
from aes_lightning.training.parts import Fitted, build_scorer, network_of
from aes_lightning.training.phases import BestEpoch
from aes_lightning.training.progress import ProgressBar
from aes_lightning.training.reinforce import PackedReinforce
from aes_lightning.training.settings import Settings
from aes_lightning.training.survival import AtomicCheckpointIO, EveryEpoch

log = logging.getLogger(__name__)


def fit_neural(
    settings: Settings, task: Task, folder: Path, on_epoch: Callable[[dict[str, Any]], None]
) -> Fitted:
    module, data = build_module(settings, task)
    max_epochs, patience = settings.trainer.max_epochs, settings.trainer.patience
    watch_loss = settings.trainer.watch_loss
    objective, _ = settings.gradient_descent
    if objective.rl is None:
        phases = BestEpoch(max_epochs, patience, watch_loss)
    else:
        phases = PackedReinforce(max_epochs, patience, objective.rl, data.train, watch_loss)
    checkpoint = folder / CHECKPOINT
    curves = Curves(folder / CURVES, phases, on_epoch)
    trainer = build_trainer(settings, [phases, curves, ProgressBar(), EveryEpoch(checkpoint)])
    device = trainer.strategy.root_device
    log.info(f"Training on {trainer.num_devices} {device.type}, in precision {trainer.precision}.")
    with ignoring_advice():
        trainer.fit(
            module, data, ckpt_path=checkpoint if checkpoint.exists() else None, weights_only=True
        )

    scorers = []
    for phase in phases.phases:
        module.load_state_dict(phase.best_weights)
        network = copy.deepcopy(module.network).to(device)
        scorers.append(build_scorer(network, settings.decoding, task))
    chosen = {
        "trained_on": {
            "device": device.type,
            "devices": trainer.num_devices,
            "precision": trainer.precision,
            "threads": torch.get_num_threads(),
        },
        "first_epoch": {phase.name: phase.first_epoch for phase in phases.phases},
        "best_epoch": {phase.name: phase.best_epoch for phase in phases.phases},
    }
    return Fitted(scorers[-1], chosen, scorers[0] if len(scorers) > 1 else None)


def build_module(settings: Settings, task: Task) -> tuple[ScoringModule, EssayData]:
    network = network_of(settings, task)
    _, optimizer = settings.gradient_descent
    data = EssayData(task, network.encoder, optimizer, settings.seed)
    network.head.start_from(data.train.labels)
    return MODULES[settings.head.name](network, task, data.dev, settings), data


def build_trainer(settings: Settings, callbacks: list[Callback]) -> Trainer:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    _, optimizer = settings.gradient_descent
    if optimizer.average:
        callbacks = [*callbacks, EpochMean()]  # Last, so that the others still see the mean.
    devices = machine.count_devices(settings.trainer)
    # The regression layer takes no part in the RL phase, which DDP rejects unless it is told.
    ddp = DDPStrategy(find_unused_parameters=True, broadcast_buffers=False)
    return Trainer(
        accelerator=machine.choose_accelerator(settings.trainer),
        devices=devices,
        strategy=ddp if devices > 1 else "auto",
        precision=machine.choose_precision(settings.trainer),
        # Left to guess, Lightning would take a Slurm job's tasks for the ranks of this run.
        plugins=[LightningEnvironment(), AtomicCheckpointIO()],
        callbacks=callbacks,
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
    """Lightning's warnings that a user can do nothing about."""
    with warnings.catch_warnings():
        # Advice on loader workers and on syncing, for data that is in memory and already synced.
        warnings.simplefilter("ignore", PossibleUserWarning)
        warnings.filterwarnings("ignore", r".*isinstance\(treespec, LeafSpec\)")
        yield
