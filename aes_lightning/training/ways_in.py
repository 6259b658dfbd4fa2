"""The ways in to a fit: from a run's settings to its task, and from `aes_lightning.fit`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

from aes_lightning.console import quiet_log
from aes_lightning.core.rubric import Question
from aes_lightning.errors import InputError
from aes_lightning.files import expand_home
from aes_lightning.intake import memory
from aes_lightning.intake.dataset import Dataset
from aes_lightning.intake.questions_in_memory import MODEL_ANSWERS, with_question
from aes_lightning.intake.sources import Source, TableSource, table_source
from aes_lightning.io.rows import Table
from aes_lightning.scoring.by_prompt import AnyScorer
from aes_lightning.training.cross_prompt import cross_prompt_task
from aes_lightning.training.fitting import Fitted, fit
from aes_lightning.training.hardware import warn_of_unused_gpu
from aes_lightning.training.questions import fit_each, quiz_task
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.settings.parts import TARGET
from aes_lightning.training.settings.schema import SPLIT_KEYS, Settings
from aes_lightning.training.splits import Split
from aes_lightning.training.task import Task, make_task, warn_of_left_out, whole_task, with_ungraded

_OF_THE_COMMAND = ("logger", "split", "hydra")


def task_of(settings: Settings) -> Task:
    """Read the essays of a run's file, and split them as its settings say."""
    if settings.split == "folds":
        return task_from(settings.dataset.read(), settings)
    task = cross_prompt_task(
        _without_questions(settings.dataset),
        settings.prompt,
        settings.fold,
        settings.train_fraction,
    )
    if not settings.objective.learns_from_pseudo_labels:
        return task
    # Its model is made for the target's text, so other prompts' essays cannot judge it.
    return replace(task, split=Split(task.split.train + task.split.dev, [], task.split.test))


def _without_questions(source: Source) -> Source:
    with quiet_log():
        if isinstance(source, TableSource) and source.read().questions:
            raise InputError(
                "split=cross_prompt learns from other prompts, and each question of a quiz or with "
                "a model answer is learned from its own grades. Name dataset.prompt alone."
            )
    return source


def task_from(dataset: Dataset, settings: Settings) -> Task:
    """Split essays that are already read, as the settings say."""
    scores_ungraded = settings.protocol == "cv" or settings.score_ungraded
    if dataset.questions:
        task_of_one = partial(_task_from, settings=settings.model_copy(update={"prompt": None}))
        task = quiz_task(
            settings.dataset, dataset, settings.prompt, task_of_one, scores_ungraded=scores_ungraded
        )
    elif scores_ungraded:
        task = _task_from(dataset, settings)
    else:
        warn_of_left_out(dataset.source, dataset.left_out)
        return _task_from(dataset, settings)
    warn_of_left_out(dataset.source, task.left_out)
    return task


def _task_from(dataset: Dataset, settings: Settings) -> Task:
    source, prompts, fraction = settings.dataset, settings.prompt, settings.train_fraction
    if settings.protocol == "cv":
        return with_ungraded(whole_task(source, dataset, prompts, fraction), dataset)
    task = make_task(source, dataset, prompts, settings.fold, fraction)
    return with_ungraded(task, dataset) if settings.score_ungraded else task


def fit_in_memory(
    columns: tuple[Any, ...],
    labels: Sequence[str] | None,
    rubric: str | PathLike[str] | None,
    asked: Mapping[str, Any],
    arguments: Mapping[str, object],
    cache_dir: str | PathLike[str] | None,
    overrides: Sequence[str],
    parts: Mapping[str, Any],
) -> AnyScorer:
    """Fit a scorer to `columns`, which are the essays, scores, prompts, students and splits.

    `asked` has the `task`, the `sources` and the `model_answers`.
    """
    table, traits = memory.table_of(*columns)
    table, question = with_question(table, **asked)
    if memory.SPLIT in table.columns and arguments["protocol"] == "cv":
        arguments = {**arguments, "protocol": "holdout"}
    settings = python_settings(arguments, len(traits), cache_dir, overrides, parts)
    task = task_in_memory(table, traits, labels, settings, rubric, question)
    # Under holdout the ungraded essays could only be scored, and nobody would see their scores.
    if settings.protocol != "cv":
        task = replace(task, ungraded=())
    return scorer_for_python(fit_each(task, partial(fit, recipe=settings)))


def task_in_memory(
    table: Table,
    traits: list[str],
    labels: Sequence[str] | None,
    settings: Settings,
    rubric: str | PathLike[str] | None = None,
    question: Question | None = None,
) -> Task:
    """Read essays in memory as a file's rows would be, so that both give the same scorer."""
    optional = {"prompt": memory.PROMPT, "student": memory.STUDENT, "split": memory.SPLIT}
    optional["model_answer"] = MODEL_ANSWERS
    names = {
        "id": memory.NUMBER,
        "text": memory.TEXT,
        "score": traits,
        "rubric": rubric,
        "labels": None if labels is None else list(map(str, labels)),
        **{role: column for role, column in optional.items() if column in table.columns},
    }
    keys = settings.dataset.model_dump(include=set(SPLIT_KEYS))
    source = table_source(keys | names)
    return task_from(source.read(table, question), settings.model_copy(update={"dataset": source}))


def scorer_for_python(fitted: Fitted) -> AnyScorer:
    """Give the scorer on the CPU, with the ids: here each is only an essay's place in the input."""
    scorers = []
    for scorer in fitted.scorers:
        scorer.model.cpu()
        rows = fitted.predictions.without_extras()
        if len(fitted.scorers) > 1:
            rows = rows.where(prompt=scorer.prompts[0]) or scorer.predictions or rows
        scorers.append(replace(scorer, predictions=rows))
    return replace(fitted, scorers=scorers).any_scorer


def python_settings(
    arguments: Mapping[str, object],
    traits: int,
    cache_dir: str | PathLike[str] | None,
    overrides: Sequence[str],
    parts: Mapping[str, Any],
) -> Settings:
    """Compose the settings. `arguments` are those that `fit` has arguments of its own for."""
    if isinstance(overrides, str):
        raise TypeError('overrides takes a list, such as ["trainer.max_epochs=5"].')
    for override in overrides:
        key = override.lstrip("+~").partition("=")[0]
        group, inner = [*key.replace("/", ".").split("."), ""][:2]
        if inner == "model_answer":
            raise InputError("Give model_answers as an argument of fit, and not in overrides.")
        if key in (*arguments, "cache_dir", "dataset.rubric", "dataset.task", "dataset.sources"):
            raise InputError(f"Give {inner or key} as an argument of fit, and not in overrides.")
        is_of_a_file = group == "dataset" and inner not in SPLIT_KEYS
        if is_of_a_file or (group in _OF_THE_COMMAND and key != "hydra.searchpath"):
            raise InputError(f"{key} is a setting of the command line, and fit has no use for it.")
    given = [f"{key}={value}" for key, value in arguments.items() if value is not None]
    names = ",".join(f"trait{number}" for number in range(traits))
    given += ["dataset=table", f"dataset.score=[{names}]"]
    settings = compose_settings([*given, *overrides], _as_settings(parts))
    if settings.trainer.devices != 1:
        # Each further process would run the calling program again, from its first line.
        raise InputError("fit trains on one device. For trainer=ddp, use the command line.")
    warn_of_unused_gpu(settings)
    cache = None if cache_dir is None else expand_home(cache_dir)
    return settings.model_copy(update={"cache_dir": cache})


def _as_settings(parts: Mapping[str, Any]) -> dict[str, Any]:
    """Put each of the user's objects under the dotted key that the command line has for it."""
    keys: dict[str, Any] = {}
    for group in ("encoder", "head"):
        if (given := parts.get(group)) is not None:
            kind, settings = given if isinstance(given, tuple) else (given, {})
            keys[group] = {TARGET: kind, **settings}
    for group, given in (("callbacks", parts.get("callbacks")), ("loggers", parts.get("logger"))):
        if given:
            for number, each in enumerate(given if isinstance(given, Sequence) else [given]):
                keys[f"{group}.{number}"] = {TARGET: each}
    if not isinstance(losses := parts.get("losses") or {}, Mapping):
        raise TypeError('losses takes a dict, such as {"ranking": my_loss}.')
    for name, given in losses.items():
        loss, weight = given if isinstance(given, tuple) else (given, 1)
        keys[f"objective.losses.{name.replace('.', '_')}"] = {TARGET: loss, "weight": weight}
    for name, key in (("reward", "objective.rl.reward"), ("scheduler", "scheduler")):
        if parts.get(name) is not None:
            keys[key] = {TARGET: parts[name]}
    if parts.get("optimizer") is not None:
        keys[f"optimizer.{TARGET}"] = parts["optimizer"]
    for key, value in keys.items():
        target = value[TARGET] if isinstance(value, dict) else value
        if not key.startswith(("callbacks", "loggers")) and not callable(target):
            raise TypeError(f"{key} takes a class or a function, not a {type(target).__name__}.")
    bound = getattr(parts.get("optimizer"), "keywords", {})
    return keys | {f"optimizer.{key}": bound[key] for key in ("lr", "weight_decay") if key in bound}
