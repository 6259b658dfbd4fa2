"""Training a network by gradient descent, in one Lightning `fit`."""

import copy
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.warnings import PossibleUserWarning

from aes_lightning.data.task import Task
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.training import machine
from aes_lightning.training.curves import Curves
from aes_lightning.training.datamodule import EssayData
from aes_lightning.training.modules import MODULES, ScoringModule
from aes_lightning.training.parts import Fitted, build_network
from aes_lightning.training.phases import BestEpoch
from aes_lightning.training.progress import ProgressBar
from aes_lightning.training.reinforce import PackedReinforce
from aes_lightning.training.settings import Settings

log = logging.getLogger(__name__)


def fit_neural(settings: Settings, task: Task, folder: Path) -> Fitted:
    module, data = build_module(settings, task)
    max_epochs, patience = settings.trainer.max_epochs, settings.trainer.patience
    if settings.objective.rl is None:
        phases = BestEpoch(max_epochs, patience)
    else:
        phases = PackedReinforce(max_epochs, patience, settings.objective.rl, data.train)
    trainer = build_trainer(
        settings, [phases, Curves(folder / "curves.csv", phases), ProgressBar()]
    )
    device = trainer.strategy.root_device
    log.info(f"Training on {device.type}, in precision {trainer.precision}.")
    with ignoring_advice():
        trainer.fit(module, data)

    scorers = []
    for phase in phases.phases:
        module.load_state_dict(phase.best_weights)
        network = copy.deepcopy(module.network).to(device).eval()
        scorers.append(Scorer(network, task.traits, task.prompts, settings.decoding))
    chosen = {"best_epoch": {phase.name: phase.best_epoch for phase in phases.phases}}
    return Fitted(scorers[-1], scorers[0] if len(scorers) > 1 else None, chosen)


def build_module(settings: Settings, task: Task) -> tuple[ScoringModule, EssayData]:
    torch.manual_seed(settings.seed)
    network = build_network(settings, task)
    data = EssayData(task, network.encoder, settings.optimizer, settings.seed)
    network.head.start_from(data.train.labels)
    return MODULES[settings.head.name](network, task, data.dev, settings), data


def build_trainer(settings: Settings, callbacks: list[Callback]) -> Trainer:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    return Trainer(
        accelerator=machine.choose_accelerator(settings.trainer),
        devices=settings.trainer.devices,
        precision=machine.choose_precision(settings.trainer),
        # Left to guess, Lightning would take a Slurm job's tasks for the ranks of this run.
        plugins=[LightningEnvironment()],
        callbacks=callbacks,
        max_epochs=-1,  # The phases say when to stop.
        gradient_clip_val=settings.optimizer.gradient_clip,
        reload_dataloaders_every_n_epochs=1,
        use_distributed_sampler=False,
        num_sanity_val_steps=0,
        logger=False,
        enable_checkpointing=False,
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
