"""One run, from its settings to its folder of results.

A run that needs a process of its own gets `python -m aes_lightning.experiments.run FOLDER PREFIX`.
"""

import logging
import math
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aes_lightning.cache import drop_cache
from aes_lightning.console import quiet_log, show_log
from aes_lightning.core.results import CONCERN, Predictions
from aes_lightning.errors import InputError
from aes_lightning.experiments.process import run_as_worker, train_apart
from aes_lightning.experiments.resuming import (
    begin,
    describe_run,
    drop_checkpoint,
    folder_name,
    is_finished,
    note_code,
)
from aes_lightning.experiments.run_folder import (
    BESIDE,
    CACHE,
    CHECKPOINT,
    LEFT_OUT,
    PREDICTIONS,
    PROJECTION,
    SCORER,
    SCORES,
    TO_GRADE,
    Findings,
    read_config,
    read_description,
    read_metrics,
    write_config,
    write_curves,
    write_findings,
    write_metrics,
    write_places,
    write_predictions,
    write_result,
)
from aes_lightning.experiments.to_grade import (
    Candidate,
    grading_order,
    list_first_essays,
    order_by_question,
    spread_over,
)
from aes_lightning.experiments.tracking import Tracker, require_login, tracking
from aes_lightning.files import together
from aes_lightning.intake.dataset import TooFewGradesError
from aes_lightning.io.writing import Cell, csv_for_excel, csv_text, write_table
from aes_lightning.outputs import locked, withdraw
from aes_lightning.scoring.concerns import Screening
from aes_lightning.scoring.marking import Marker
from aes_lightning.scoring.model import Network
from aes_lightning.scoring.proof import why_unproven
from aes_lightning.training import hardware
from aes_lightning.training.agreement import figures_by_part
from aes_lightning.training.fitting import Fitted, fit
from aes_lightning.training.pool import screen_all
from aes_lightning.training.questions import QuizTask, fit_each, screen_answers
from aes_lightning.training.settings.schema import Settings, WandbLogger
from aes_lightning.training.task import Task
from aes_lightning.training.ways_in import task_of

log = logging.getLogger(__package__)  # In that process, `__name__` is "__main__".

# `x, y` are from a PCA of all these essays, and `prompt_x, prompt_y` from one of each prompt's.
PROJECTION_COLUMNS = ("id", "prompt", "split", "human", "x", "y", "prompt_x", "prompt_y")
# More would only overprint in a figure. Wide vectors get fewer, which bounds the memory.
_MOST_PROJECTED_ESSAYS = 4_000
_MOST_PROJECTED_VALUES = 20_000_000


def train(
    settings: Settings,
    place: Path,
    *,
    own_folder: bool,
    job_prefix: str = "",
    cache_in: Path | None = None,
) -> tuple[Path, dict[str, Any]]:
    """Start, resume or skip a run, and give its folder and metrics.

    It runs in `place`, or with `own_folder` in a folder inside that. A sweep's job has a
    `job_prefix` for its messages. The default cache is kept in `cache_in`. If that is the run's own
    folder, the cache goes when the run is finished. With too few grades to learn from, it only
    lists the essays to grade.
    """
    if cache_in is not None:
        settings = settings.model_copy(update={"cache_dir": cache_in / CACHE})
    try:
        task = task_of(settings)
    except TooFewGradesError as shortage:
        folder = place / f"{settings.dataset.label}-to-grade" if own_folder else place
        return folder, list_first_essays(shortage, settings, folder, drops_cache=cache_in == folder)
    run = describe_run(settings, task)
    folder = place / folder_name(run) if own_folder else place
    if not is_finished(folder, run):
        hardware.warn_of_unused_gpu(settings)
        devices = hardware.count_devices(settings.trainer)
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
                    _fit_and_record(settings, task, folder)
    drop_checkpoint(folder)
    if cache_in == folder:
        drop_cache(folder / CACHE)
    return folder, read_metrics(folder)


def _train_as_worker(folder: Path, log_prefix: str) -> None:
    """Train the run that `train` has begun in `folder`. Only the first rank records it."""
    settings = Settings(**read_config(folder))
    is_first_rank = os.environ.get("LOCAL_RANK", "0") == "0"
    with quiet_log():
        task = task_of(settings)
        run = describe_run(settings, task)
        if run.id != read_description(folder).id:
            raise InputError(f"The data or the parts' code of {folder} changed as it was starting.")
        if not is_first_rank:
            _fit_in(folder, settings, task, Tracker(), is_first_rank=False)
            return
        # Again, since the code on disk may have changed since the sweep's process imported it.
        note_code(folder, run)
    show_log(log_prefix)
    _fit_and_record(settings, task, folder)


def _fit_and_record(settings: Settings, task: Task, folder: Path) -> None:
    with tracking(settings, task, folder) as tracker:
        fitted = _fit_in(folder, settings, task, tracker)
        withdraw(folder)  # The list of the first essays to grade, if it has one.
        with together():
            metrics = _record(fitted, settings, task, folder)
        write_metrics(folder, metrics)
        tracker.log_results(metrics, fitted.predictions)


def _fit_in(
    folder: Path, settings: Settings, task: Task, tracker: Tracker, *, is_first_rank: bool = True
) -> Fitted:
    """Fit, with a checkpoint and the curves kept in `folder` after each epoch."""
    hardware.tune_allocator()
    # One folder has one checkpoint, so a quiz's networks are not resumed.
    if not settings.objective.trains_by_epochs or isinstance(task, QuizTask):
        return fit_each(task, partial(fit, recipe=settings))
    # These import Lightning, which takes seconds.
    from aes_lightning.experiments.callbacks import Curves, ProgressBar
    from aes_lightning.experiments.pretraining import shared_pretraining
    from aes_lightning.training.neural.callbacks import EveryEpoch

    callbacks = [Curves(folder, tracker.log_epoch), ProgressBar(), EveryEpoch(folder / CHECKPOINT)]
    if not is_first_rank:
        return fit(task, settings, callbacks)
    with shared_pretraining(settings, task, folder / CHECKPOINT) as keeping:
        return fit(task, settings, [*callbacks, *keeping])


def _record(fitted: Fitted, settings: Settings, task: Task, folder: Path) -> dict[str, Any]:
    """Write every result but the metrics, and give those."""
    parts = task.held_out_parts(settings)
    fitted, findings = _with_concerns(fitted, settings, task)
    # First, since it is what tells that the others are ours.
    write_predictions(folder / PREDICTIONS, fitted.predictions)
    write_findings(folder, findings)
    if settings.dataset.name == "table":
        write_places(folder, task.split.train if settings.protocol == "cv" else task.split.test)
    is_judged = settings.protocol != "cv" or fitted.agreement is not None
    judged = parts if is_judged else ()
    metrics = figures_by_part(fitted.predictions, judged, pooled=task.pools_prompts)
    for name, predictions in fitted.beside.items():
        write_predictions(folder / BESIDE[name], predictions)
        metrics[name] = figures_by_part(predictions, parts, pooled=task.pools_prompts)
    if settings.objective.trains_by_epochs:
        _write_projection(folder, fitted, task, parts)
    if fitted.curves:
        columns, rows = fitted.curves
        write_curves(folder, [dict(zip(columns, row, strict=True)) for row in rows], columns)
    fitted.any_scorer.save(folder / SCORER)
    metrics["essays"] = {part: len(essays) for part, essays in task.split.parts.items()}
    if settings.protocol == "cv" or settings.score_ungraded:
        _write_ungraded(folder, fitted, task, settings.seed, spreads_first=not is_judged)
        metrics["essays"]["ungraded"] = len(task.ungraded)
    if not task.rubric.by_prompt:
        metrics["scales"] = {trait.name: asdict(trait.scale) for trait in task.traits}
    if isinstance(task, QuizTask):
        main = {scorer.prompts[0]: scorer.traits[0].name for scorer in fitted.scorers}
        sizes = Counter(row.split for row in fitted.predictions if row.trait == main[row.prompt])
        metrics["essays"] |= {part: sizes[part] for part in parts}
    elif settings.protocol == "cv":
        graded = len(fitted.predictions) // len(task.traits)
        metrics["essays"] |= dict.fromkeys(("train", "test"), graded)
    if fitted.agreement:
        metrics["agreement"] = asdict(fitted.agreement)
    elif (settings.score_ungraded or not is_judged) and (cause := why_unproven(fitted.any_scorer)):
        metrics["unproven"] = cause
    return {**metrics, **fitted.details}


def _with_concerns(fitted: Fitted, settings: Settings, task: Task) -> tuple[Fitted, Findings]:
    """Screen the essays, and flag their results. The scorer keeps none."""
    # An experiment screens what it scores. A teacher must hear of the essays that it learned too.
    is_for_a_class = settings.protocol == "cv" or settings.score_ungraded
    parts = task.split.parts if is_for_a_class else task.held_out_parts(settings)
    graded = [essay for part in parts for essay in task.split.parts[part]]
    if isinstance(task, QuizTask) and is_for_a_class:
        graded = list(task.graded)
    essays = [*graded, *task.ungraded]
    if isinstance(task, QuizTask):
        screenings = screen_answers(essays, settings, fitted.scorers)
    else:
        recipe = settings.model_copy(update={"language": fitted.any_scorer.language})
        screenings = screen_all([e.text for e in essays], recipe.for_question(task.rubric.question))
    pairs = list(zip(essays, screenings, strict=True))
    concerns = [(essay, found.concerns) for essay, found in pairs if found.concerns]
    unscreened = [essay.id for essay, found in pairs if not found.screened]
    findings = Findings([(essay.id, each) for essay, each in concerns], unscreened)

    flagged = {(essay.id, essay.prompt) for essay, _ in concerns}
    predictions = Predictions(
        row._replace(flags=f"{CONCERN} {row.score_flags}".strip())
        if (row.id, row.prompt) in flagged
        else row
        for row in fitted.predictions
    )
    ungraded = list(map(Screening.apply, screenings[len(graded) :], fitted.ungraded))
    return replace(fitted, predictions=predictions, ungraded=ungraded), findings


def _describe(settings: Settings, task: Task, folder: Path) -> None:
    write_config(folder, settings.model_dump(mode="json"))
    if task.left_out:
        write_table(folder / LEFT_OUT, ["place", "id", "cause"], task.left_out)
        log.info(f"The rows that were left out are listed in {folder / LEFT_OUT}.")
    sizes = task.split.sizes
    if settings.protocol == "cv":
        sizes = f"{len(task.split.train):,} graded and {len(task.ungraded):,} ungraded"
    scales = "; ".join(f"{trait.name} is scored {trait.span}" for trait in task.traits)
    if isinstance(task, QuizTask):
        scales = f"each of {len(task.questions)} questions keeps its own scale"
    elif task.rubric.by_prompt:
        scales = f"each of {len(task.prompts)} prompts keeps its own scales"
    log.info(f"{settings.model} on {sizes} essays; {scales}.")


def _write_ungraded(
    folder: Path, fitted: Fitted, task: Task, seed: int, *, spreads_first: bool
) -> None:
    """Write the ungraded essays' scores, and an order in which to grade them."""
    marker, scored = (
        Marker(fitted.any_scorer),
        list(zip(task.ungraded, fitted.ungraded, strict=True)),
    )
    rows = [marker.row(essay, result) for essay, result in scored]
    write_result(folder / SCORES, csv_for_excel(marker.columns, rows))

    if isinstance(task, QuizTask):
        write_result(folder / TO_GRADE, order_by_question(task.graded, task.ungraded, seed))
        return
    written = [
        Candidate(essay, result.raw, bool(set(result.flags) - {CONCERN}))
        for essay, result in scored
        if result.raw is not None
    ]
    first = spread_over(written) if spreads_first else []
    write_result(folder / TO_GRADE, grading_order([each.essay for each in written], first, seed))


def _write_projection(folder: Path, fitted: Fitted, task: Task, parts: Sequence[str]) -> None:
    """Write the essay vectors' first two principal components, so that `plot` needs no model."""
    network = fitted.scorers[0].model
    if fitted.prepare is None or not isinstance(network, Network):
        return
    placed = [(part, essay) for part in parts for essay in task.split.parts[part]]
    most = min(_MOST_PROJECTED_ESSAYS, _MOST_PROJECTED_VALUES // network.encoder.width)
    placed = placed[:: math.ceil(len(placed) / most)]
    vectors = network.vectors(fitted.prepare([essay for _, essay in placed])).toarray()
    prompts = np.array([essay.prompt for _, essay in placed])
    within = np.empty((len(placed), 2))
    for prompt in set(prompts):
        within[prompts == prompt] = _components(vectors[prompts == prompt])
    points = np.hstack([_components(vectors), within]).round(5).tolist()
    rows: Iterable[list[Cell]] = (
        [essay.id, essay.prompt, part, essay.scores[0], *point]
        for (part, essay), point in zip(placed, points, strict=True)
    )
    write_result(folder / PROJECTION, csv_text(PROJECTION_COLUMNS, rows))


def _components(vectors: NDArray[np.float32]) -> NDArray[np.float64]:
    """Give `[essays, 2]` components. One that too few essays or columns cannot have is zero."""
    from sklearn.utils.extmath import randomized_svd  # Slow to import.

    directions, spreads, _ = randomized_svd(vectors - vectors.mean(0), 2, random_state=0)
    return np.pad(directions * spreads, [(0, 0), (0, 2 - len(spreads))]).astype(np.float64)


if __name__ == "__main__":
    run_as_worker(_train_as_worker)
