"""Weights & Biases: one run for each job. It gets settings and figures, and never any essay."""

import logging
import math
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import TYPE_CHECKING, Any

from aes_lightning.core.results import Predictions
from aes_lightning.errors import InputError
from aes_lightning.experiments.resuming import describe_run
from aes_lightning.files import write_text
from aes_lightning.text.phrases import counted
from aes_lightning.training.questions import QuizTask
from aes_lightning.training.settings.schema import Settings, WandbLogger
from aes_lightning.training.task import Task

if TYPE_CHECKING:
    import wandb
    from wandb_workspaces.workspaces import Workspace

log = logging.getLogger(__name__)

# Seconds that W&B gets to start a run, and again to finish it.
PATIENCE = 15
_LONGEST_TAG = 64
# Something to log, given the run and the last epoch that W&B already has of it.
_Step = Callable[["wandb.Run", int], None]


class Tracker:
    """Queues what there is to log, so that training never waits for W&B."""

    def __init__(self) -> None:
        self.steps: SimpleQueue[_Step | None] = SimpleQueue()
        self.exit_code = 1

    def log_epoch(self, row: dict[str, Any]) -> None:
        def step(run: "wandb.Run", epoch_reached: int) -> None:
            if row["epoch"] > epoch_reached:
                run.log(row | {"rl_phase": int(row["phase"] == "rl")})

        self.steps.put(step)

    def log_results(self, metrics: dict[str, Any], predictions: Predictions) -> None:
        self.steps.put(lambda run, _: _log_results(run, metrics, predictions))


def _log_results(run: "wandb.Run", metrics: dict[str, Any], predictions: Predictions) -> None:
    rows = {"final": metrics, **{name: metrics.get(name) for name in ("pretrained", "length")}}
    for name, figures in rows.items():
        for part in metrics["essays"]:
            if figures and part in figures:
                run.summary[f"{name}/{part}_qwk"] = figures[part]["qwk"]
    if rl_start := metrics.get("first_epoch", {}).get("rl"):
        run.summary["rl_start_epoch"] = rl_start
    run.log({"confusion": _confusion(predictions, "test" if "test" in metrics else "dev")})


def _set_up() -> "wandb.Settings":
    """Set W&B up to be silent, or it would print a line for each request that it tries again."""
    import wandb

    return wandb.setup(wandb.Settings(silent=True)).settings


def require_login(offline: bool = False) -> None:
    """Stop now, where W&B would ask for a key that a sweep has nobody to type."""
    import wandb

    if offline or _set_up().mode in ("offline", "disabled"):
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

    _set_up()
    # Kept in the folder, so that a resumed job continues its run, and a deleted one starts anew.
    if not (id_file := folder / "wandb-id.txt").exists():
        write_text(id_file, secrets.token_hex(8))
    prompt = "+".join(task.prompts)
    # A question's name may be its text.
    if isinstance(task, QuizTask):
        prompt = counted(len(task.questions), "question")
    # The hash keeps runs on other data or with other settings out of one another's means.
    row_hash = describe_run(settings, task).row[:6]
    row = " ".join(
        filter(None, [settings.dataset.name, settings.model, settings.variant, row_hash])
    )
    labels = {"prompt": prompt, "row": row, "prompt_and_row": f"{prompt}: {row}"}
    tags = [f"model:{settings.model}", f"prompt:{prompt}", f"fold:{settings.fold}"]
    start = partial(
        wandb.init,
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
        settings=wandb.Settings(
            # Messages can quote a file's cells, and uncommitted changes can hold essays.
            console="off",
            save_code=False,
            disable_git=True,
            init_timeout=PATIENCE,
            finish_timeout=PATIENCE,
            finish_timeout_raises=True,
        ),
    )
    tracker = Tracker()
    sender = Thread(target=_send, args=(start, tracker), daemon=True)
    sender.start()
    try:
        yield tracker
        tracker.exit_code = 0
    finally:
        tracker.steps.put(None)
        sender.join()


def _send(start: Callable[..., "wandb.Run"], tracker: Tracker) -> None:
    """Send the queued steps. Any failure is one warning, and the log stays in the run's folder."""
    run = None
    try:
        try:
            run = start()
        except Exception as error:
            # W&B keeps the id of a start that failed, so this takes a new one.
            run = start(mode="offline", id=None, resume=None)
            log.warning(f"W&B did not take this run ({_briefly(error)}). {_how_to_send(run)}")
        if not run.offline and run.url:
            log.info(f"W&B: {run.url}")
        try:
            run.define_metric("*", step_metric="epoch")
            epoch_reached = run.summary.get("epoch", -1) if run.resumed else -1
            for step in iter(tracker.steps.get, None):
                step(run, epoch_reached)
        finally:
            run.finish(tracker.exit_code)
    except Exception as error:
        advice = "" if run is None else f" {_how_to_send(run)}"
        log.warning(f"W&B lacks some of this run ({_briefly(error)}).{advice}")


def _how_to_send(run: "wandb.Run") -> str:
    return f'Its results do not depend on that. To send them: wandb sync "{run.settings.sync_dir}"'


def _briefly(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")


def _confusion(predictions: Predictions, part: str) -> Any:
    """Plot the counts of the main score."""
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


def build_workspace(entity: str, project: str) -> "Workspace":
    """Build the W&B workspace that compares models by prompt, over the values logged here."""
    import wandb_workspaces.reports.v2 as panels
    import wandb_workspaces.workspaces as workspaces

    by_prompt_and_row = panels.Config("prompt_and_row")

    def bars(title: str, *metrics: str) -> panels.BarPlot:
        return panels.BarPlot(
            title=title,
            metrics=[panels.SummaryMetric(metric) for metric in metrics],
            groupby=by_prompt_and_row,
            groupby_aggfunc="mean",
            groupby_rangefunc="stddev",
            max_runs_to_show=1000,
            max_bars_to_show=100,
        )

    def curve(title: str, metric: str) -> panels.LinePlot:
        return panels.LinePlot(title=title, x="epoch", y=[metric], groupby=by_prompt_and_row)

    sections: dict[str, list] = {
        "Models by prompt": [
            bars("Dev QWK", "final/dev_qwk"),
            bars("Test QWK, beside the word count's", "final/test_qwk", "length/test_qwk"),
            bars("Test QWK before and after RL", "pretrained/test_qwk", "final/test_qwk"),
        ],
        "Training": [
            curve("Dev QWK", "dev/qwk"),
            curve("Training loss", "train/loss"),
            curve("Reward", "train/reward"),
            curve("In the RL phase", "rl_phase"),
        ],
    }
    return workspaces.Workspace(
        entity=entity,
        project=project,
        name="Essay scoring",
        sections=[
            workspaces.Section(name=n, panels=its, is_open=True) for n, its in sections.items()
        ],
        runset_settings=workspaces.RunsetSettings(
            groupby=[workspaces.Config("prompt"), workspaces.Config("row")]
        ),
    )
