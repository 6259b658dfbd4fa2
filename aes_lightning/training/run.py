"""One run, from its settings to its folder of results."""

import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from aes_lightning.data.splits import PARTS
from aes_lightning.data.task import Task, load_task
from aes_lightning.errors import InputError
from aes_lightning.files import write_json, write_text
from aes_lightning.scoring.saved import save_scorer
from aes_lightning.training.baseline import length_scorer
from aes_lightning.training.closed_form import fit_ridge
from aes_lightning.training.identity import describe_run, folder_name
from aes_lightning.training.machine import choose_accelerator, tune_allocator
from aes_lightning.training.parts import Fitted, build_network, build_scorer
from aes_lightning.training.results import evaluate
from aes_lightning.training.settings import RidgeObjective, Settings

log = logging.getLogger(__name__)


def train(settings: Settings, place: Path, *, own_folder: bool) -> tuple[Path, dict[str, Any]]:
    """Run in `place`, or with `own_folder` in a folder inside it. Gives the folder and metrics."""
    choose_accelerator(settings.trainer)
    task = load_task(settings.dataset, settings.prompt, settings.fold, settings.train_fraction)
    run = describe_run(settings, task)
    folder = place / folder_name(settings, run["id"]) if own_folder else place
    if (folder / "run.json").exists() and json.loads((folder / "run.json").read_bytes())[
        "id"
    ] != run["id"]:
        raise InputError(f"{folder} holds another run. Name another folder, or delete this one.")
    write_json(folder / "run.json", run)
    write_text(folder / "config.yaml", OmegaConf.to_yaml(settings.model_dump(mode="json")))
    sizes = ", ".join(f"{len(getattr(task.split, part)):,} {part}" for part in PARTS)
    scales = "; ".join(f"{trait.name} is scored {trait.scale}" for trait in task.traits)
    log.info(f"{settings.model} on {sizes} essays; {scales}.")
    fit_and_record(settings, task, folder)
    return folder, json.loads((folder / "metrics.json").read_bytes())


def fit(settings: Settings, task: Task, folder: Path) -> Fitted:
    if isinstance(settings.objective, RidgeObjective):
        network = build_network(settings.encoder, settings.head.name, task)
        penalties = fit_ridge(network, task, settings.objective.penalties)
        return Fitted(build_scorer(network, settings.decoding, task), {"penalty": penalties})
    tune_allocator()
    # Lightning takes seconds to import, and only this way of fitting needs it.
    from aes_lightning.training.neural import fit_neural

    return fit_neural(settings, task, folder)


def fit_and_record(settings: Settings, task: Task, folder: Path) -> None:
    fitted = fit(settings, task, folder)
    save_scorer(fitted.scorer, folder / "scorer")
    metrics = evaluate(fitted.scorer, task, folder / "predictions.csv")
    if fitted.pretrained is not None:
        path = folder / "pretrained-predictions.csv"
        metrics["pretrained"] = evaluate(fitted.pretrained, task, path)
    metrics["length"] = evaluate(length_scorer(task), task, folder / "length-predictions.csv")
    metrics["essays"] = {part: len(getattr(task.split, part)) for part in PARTS}
    metrics["scales"] = {trait.name: asdict(trait.scale) for trait in task.traits}
    # Last, since this file is what says that a run is finished.
    write_json(folder / "metrics.json", metrics | fitted.chosen)
