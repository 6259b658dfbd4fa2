"""One run, from its settings to its folder of results."""

import json
import logging
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from aes_lightning.data.output import write_table
from aes_lightning.data.splits import PARTS
from aes_lightning.data.task import Task
from aes_lightning.files import write_json, write_text
from aes_lightning.scoring.saved import save_scorer
from aes_lightning.training import machine
from aes_lightning.training.baseline import length_by_prompt, length_scorer, no_text_scores
from aes_lightning.training.fitting import fit, task_of
from aes_lightning.training.folder import (
    CHECKPOINT,
    CONFIG,
    LENGTH,
    LENGTH_BY_PROMPT,
    METRICS,
    NO_TEXT_PREDICTIONS,
    PREDICTIONS,
    PRETRAINED,
    PROJECTION,
    begin,
    is_finished,
    locked,
)
from aes_lightning.training.identity import describe_run, folder_name
from aes_lightning.training.process import train_apart
from aes_lightning.training.projection import write_projection
from aes_lightning.training.results import evaluate, evaluate_by, pools_prompts
from aes_lightning.training.settings import GradientObjective, Settings, WandbLogger
from aes_lightning.training.tracking import require_login, tracking

log = logging.getLogger(__name__)


def train(
    settings: Settings, place: Path, *, own_folder: bool, job_prefix: str = ""
) -> tuple[Path, dict[str, Any]]:
    """Start, resume or skip a run, and give its folder and metrics.

    It runs in `place`, or with `own_folder` in a folder inside that. A sweep's job has a
    `job_prefix` for its messages.
    """
    task = task_of(settings)
    run = describe_run(settings, task)
    folder = place / folder_name(run) if own_folder else place
    if not is_finished(folder, run):
        devices = machine.count_devices(settings.trainer)
        if isinstance(settings.logger, WandbLogger):
            require_login(settings.logger.offline)
        with locked(folder):
            # Another process may have finished it since the first look.
            if not is_finished(folder, run):
                begin(folder, run)
                _describe(settings, task, folder)
                if job_prefix or devices > 1:
                    train_apart(settings, folder, job_prefix)
                else:
                    fit_and_record(settings, task, folder)
    return folder, json.loads((folder / METRICS).read_bytes())


def fit_and_record(settings: Settings, task: Task, folder: Path) -> None:
    parts = ("dev", "test") if settings.score_test else ("dev",)
    with tracking(settings, task, folder) as tracker:
        fitted = fit(settings, task, folder, tracker.log_epoch)
        log.info(f"Scoring {' and '.join(parts)}.")
        metrics = evaluate(fitted.scorer, task, parts, folder / PREDICTIONS)
        length = length_scorer(task)
        for name, scorer, file in (
            ("pretrained", fitted.pretrained, PRETRAINED),
            ("length", length, LENGTH),
        ):
            if scorer is not None:
                metrics[name] = evaluate(scorer, task, parts, folder / file)
        if pools_prompts(task):
            for name, score, file in (
                ("no_text", partial(no_text_scores, task), NO_TEXT_PREDICTIONS),
                ("length_by_prompt", length_by_prompt(task, length), LENGTH_BY_PROMPT),
            ):
                metrics[name] = evaluate_by(score, task, parts, folder / file)
        if isinstance(settings.objective, GradientObjective):
            write_projection(fitted.scorer.network, task, parts, folder / PROJECTION)
        metrics["essays"] = {part: len(getattr(task.split, part)) for part in PARTS}
        metrics["scales"] = {trait.name: asdict(trait.scale) for trait in task.traits}
        metrics |= fitted.chosen
        save_scorer(fitted.scorer, folder / "scorer")
        tracker.log_results(metrics, folder)
    write_json(folder / METRICS, metrics)
    if not settings.trainer.keep_checkpoint:
        (folder / CHECKPOINT).unlink(missing_ok=True)


def _describe(settings: Settings, task: Task, folder: Path) -> None:
    config = yaml.safe_dump(settings.model_dump(mode="json"), sort_keys=False, allow_unicode=True)
    write_text(folder / CONFIG, config)
    if task.left_out:
        write_table(folder / "left-out.csv", ["place", "id", "cause"], task.left_out)
        log.info(f"The rows that were left out are listed in {folder / 'left-out.csv'}.")
    sizes = ", ".join(f"{len(getattr(task.split, part)):,} {part}" for part in PARTS)
    scales = "; ".join(f"{trait.name} is scored {trait.scale}" for trait in task.traits)
    log.info(f"{settings.model} on {sizes} essays; {scales}.")
