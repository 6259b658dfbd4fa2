"""The ways in to a fit: from a run's settings to its task, and from `aes_lightning.fit`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from aes_lightning.errors import InputError
from aes_lightning.files import expand_home
from aes_lightning.intake import memory
from aes_lightning.intake.dataset import Dataset
from aes_lightning.intake.sources import TableSource
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.training.cross_prompt import cross_prompt_task
from aes_lightning.training.fitting import fit
from aes_lightning.training.hardware import warn_of_unused_gpu
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.settings.schema import Settings
from aes_lightning.training.splits import Split
from aes_lightning.training.task import Task, make_task, warn_of_left_out, whole_task, with_ungraded

# The keys of `dataset` that do not say where essays are, which the arguments do.
_DATASET_KEYS = ("scale", "zeros", "dev_fraction", "test_fraction", "split_seed")
_OF_THE_COMMAND = ("logger", "split", "hydra")


def task_of(settings: Settings) -> Task:
    """Read the essays of a run's file, and split them as its settings say."""
    if settings.split == "folds":
        return task_from(settings.dataset.read(), settings)
    task = cross_prompt_task(
        settings.dataset, settings.prompt, settings.fold, settings.train_fraction
    )
    if not settings.objective.learns_from_pseudo_labels:
        return task
    # Its model is made for the target's text, so other prompts' essays cannot judge it.
    return replace(task, split=Split(task.split.train + task.split.dev, [], task.split.test))


def task_from(dataset: Dataset, settings: Settings) -> Task:
    """Split essays that are already read, as the settings say."""
    source, prompts, fraction = settings.dataset, settings.prompt, settings.train_fraction
    if settings.protocol == "holdout" and not settings.score_ungraded:
        warn_of_left_out(dataset.source, dataset.left_out)
        return make_task(source, dataset, prompts, settings.fold, fraction)
    if settings.protocol == "cv":
        task = with_ungraded(whole_task(source, dataset, prompts, fraction), dataset)
    else:
        task = with_ungraded(make_task(source, dataset, prompts, settings.fold, fraction), dataset)
    warn_of_left_out(dataset.source, task.left_out)
    return task


def fit_in_memory(
    columns: tuple[Any, Any, Any, Any],
    labels: Sequence[str] | None,
    arguments: Mapping[str, object],
    cache_dir: str | PathLike[str] | None,
    overrides: Sequence[str],
) -> Scorer:
    """Fit a scorer to `columns`, which are the essays, scores, prompts and students.

    They are read as a file's rows would be, so that both give the same scorer.
    """
    table, traits = memory.table_of(*columns)
    settings = _settings(arguments, len(traits), cache_dir, overrides)
    names = {
        "id": memory.NUMBER,
        "text": memory.TEXT,
        "score": traits,
        "labels": None if labels is None else list(map(str, labels)),
        "prompt": memory.PROMPT if memory.PROMPT in table.columns else None,
        "student": memory.STUDENT if memory.STUDENT in table.columns else None,
    }
    source = TableSource.model_validate(settings.dataset.model_dump() | names)
    task = task_from(source.read(table), settings.model_copy(update={"dataset": source}))
    # Under holdout the ungraded essays could only be scored, and nobody would see their scores.
    fitted = fit(task if settings.protocol == "cv" else replace(task, ungraded=()), settings)
    fitted.scorer.model.cpu()
    # Here an id is the essay's place in the input, which names nobody.
    return replace(fitted.scorer, predictions=fitted.predictions.without_extras())


def _settings(
    arguments: Mapping[str, object],
    traits: int,
    cache_dir: str | PathLike[str] | None,
    overrides: Sequence[str],
) -> Settings:
    """Compose the settings. `arguments` are those that `fit` has arguments of its own for."""
    if isinstance(overrides, str):
        raise TypeError('overrides takes a list, such as ["trainer.max_epochs=5"].')
    for override in overrides:
        key = override.lstrip("+~").partition("=")[0]
        group, inner = [*key.replace("/", ".").split("."), ""][:2]
        if key in (*arguments, "cache_dir"):
            raise InputError(f"Give {key} as an argument of fit, and not in overrides.")
        is_of_a_file = group == "dataset" and inner not in _DATASET_KEYS
        if is_of_a_file or (group in _OF_THE_COMMAND and key != "hydra.searchpath"):
            raise InputError(f"{key} is a setting of the command line, and fit has no use for it.")
    given = [f"{key}={value}" for key, value in arguments.items() if value is not None]
    names = ",".join(f"trait{number}" for number in range(traits))
    settings = compose_settings([*given, "dataset=table", f"dataset.score=[{names}]", *overrides])
    if settings.trainer.devices != 1:
        # Each further process would run the calling program again, from its first line.
        raise InputError("fit trains on one device. For trainer=ddp, use the command line.")
    warn_of_unused_gpu(settings)
    cache = None if cache_dir is None else expand_home(cache_dir)
    return settings.model_copy(update={"cache_dir": cache})
