"""Weights & Biases: one run for each job. It gets settings and figures, and never any essay."""

import math
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aes_lightning.data.predictions import Prediction
from aes_lightning.data.task import Task
from aes_lightning.errors import InputError
from aes_lightning.experiments.identity import describe_run
from aes_lightning.files import write_text
from aes_lightning.settings.schema import Settings, WandbLogger

if TYPE_CHECKING:
    import wandb

_LONGEST_TAG = 64


class Tracker:
    """With no W&B run, it does nothing."""

    def __init__(self, run: "wandb.Run | None" = None) -> None:
        self.run = run
        self.epoch_reached = -1 if run is None else run.summary.get("epoch", -1)

    def log_epoch(self, row: dict[str, Any]) -> None:
        if self.run is not None and row["epoch"] > self.epoch_reached:
            self.run.log(row | {"rl_phase": int(row["phase"] == "rl")})

    def log_results(self, metrics: dict[str, Any], predictions: Sequence[Prediction]) -> None:
        if self.run is None:
            return
        rows = {
            "final": metrics,
            "pretrained": metrics.get("pretrained"),
            "length": metrics["length"],
        }
        for name, figures in rows.items():
            for part in ("dev", "test"):
                if figures and part in figures:
                    self.run.summary[f"{name}/{part}_qwk"] = figures[part]["qwk"]
        if rl_start := metrics.get("first_epoch", {}).get("rl"):
            self.run.summary["rl_start_epoch"] = rl_start
        part = "test" if "test" in metrics else "dev"
        self.run.log({"confusion": _confusion(predictions, part)})


def require_login(offline: bool = False) -> None:
    """Stop now, where W&B would ask for a key that a sweep has nobody to type."""
    import wandb

    if offline or wandb.setup().settings.mode in ("offline", "disabled"):
        return
    if not wandb.login(prompt=False, verify=False):
        raise InputError(
            "You are not logged in to W&B. Run `wandb login` or set WANDB_API_KEY. "
            "To train without an account, add logger.offline=true."
        )


@contextmanager
def tracking(settings: Settings, task: Task, folder: Path) -> Iterator[Tracker]:
    logger = settings.logger
    if not isinstance(logger, WandbLogger):
        yield Tracker()
        return
    import wandb

    # Kept in the folder, so that a resumed job continues its run, and a deleted one starts anew.
    if not (id_file := folder / "wandb-id.txt").exists():
        write_text(id_file, secrets.token_hex(8))
    prompt = "+".join(task.prompts)
    # The hash keeps runs on other data or with other settings out of one another's means.
    row_hash = describe_run(settings, task).row[:6]
    row = " ".join(
        filter(None, [settings.dataset.name, settings.model, settings.variant, row_hash])
    )
    labels = {"prompt": prompt, "row": row, "prompt_and_row": f"{prompt}: {row}"}
    tags = [f"model:{settings.model}", f"prompt:{prompt}", f"fold:{settings.fold}"]
    # Leaving the block finishes the run, with a failing status if there was an error.
    with wandb.init(
        project=logger.project,
        entity=logger.entity,
        group=logger.group,
        name=folder.resolve().name,
        id=id_file.read_text(encoding="utf-8"),
        resume="allow",
        tags=[tag[:_LONGEST_TAG] for tag in tags],
        config=settings.model_dump(mode="json") | labels,
        dir=folder,
        mode="offline" if logger.offline else None,
        # Messages can quote a file's cells, and uncommitted changes can hold essays.
        settings=wandb.Settings(console="off", save_code=False, disable_git=True, quiet=True),
    ) as run:
        run.define_metric("*", step_metric="epoch")
        yield Tracker(run)


def _confusion(predictions: Sequence[Prediction], part: str) -> Any:
    """Counts of the main score only."""
    import wandb

    rows = [row for row in predictions if row.split == part and not math.isnan(row.score)]
    rows = [row for row in rows if row.trait == rows[0].trait]
    scores = sorted({score for row in rows for score in (row.human, row.score)})
    return wandb.plot.confusion_matrix(
        y_true=[scores.index(row.human) for row in rows],
        preds=[scores.index(row.score) for row in rows],
        class_names=[f"{score:.12g}" for score in scores],
        title=f"Human and system scores on {part}",
    )
