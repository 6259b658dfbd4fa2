"""From a run's settings to its task, and to a fitted scorer."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from aes_lightning.data.cross_prompt import cross_prompt_task
from aes_lightning.data.output import write_table
from aes_lightning.data.splits import Split
from aes_lightning.data.task import Task, load_task
from aes_lightning.training import machine
from aes_lightning.training.closed_form import fit_ridge
from aes_lightning.training.folder import CURVES
from aes_lightning.training.parts import Fitted, build_scorer, network_of
from aes_lightning.training.settings import GradientObjective, RidgeObjective, Settings
from aes_lightning.training.trust import with_trust


def task_of(settings: Settings) -> Task:
    which = (settings.dataset, settings.prompt, settings.fold, settings.train_fraction)
    if settings.split == "folds":
        return load_task(*which)
    task = cross_prompt_task(*which)
    if isinstance(settings.objective, GradientObjective):
        return task
    # A closed-form fit is made for the target's text, so other prompts' essays cannot judge it.
    return replace(task, split=Split(task.split.train + task.split.dev, [], task.split.test))


def fit(
    settings: Settings, task: Task, folder: Path, on_epoch: Callable[[dict[str, Any]], None]
) -> Fitted:
    fitted = _fit_weights(settings, task, folder, on_epoch)
    return replace(fitted, scorer=with_trust(fitted.scorer, task, settings.coverage))


def _fit_weights(
    settings: Settings, task: Task, folder: Path, on_epoch: Callable[[dict[str, Any]], None]
) -> Fitted:
    machine.tune_allocator()
    if isinstance(settings.objective, RidgeObjective):
        network = network_of(settings, task)
        trials, penalties = fit_ridge(network, task, settings.objective.penalties)
        write_table(folder / CURVES, ["trait", "penalty", "dev/mse"], trials)
        return Fitted(build_scorer(network, settings.decoding, task), {"penalty": penalties})
    # Lightning takes seconds to import, and only this way of fitting needs it.
    from aes_lightning.training.neural import fit_neural

    return fit_neural(settings, task, folder, on_epoch)
