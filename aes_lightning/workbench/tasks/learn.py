"""Fitting the scorer to the grades so far, and measuring how well it agrees with the teacher."""

import shutil
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from aes_lightning.core.results import Result
from aes_lightning.core.scale import TOLERANCE
from aes_lightning.errors import InputError, WriteError
from aes_lightning.files import fingerprint
from aes_lightning.text.detection import detect_language
from aes_lightning.text.languages import language_for
from aes_lightning.training.fitting import Fitted, fit
from aes_lightning.training.task import FEWEST_GRADED
from aes_lightning.workbench.ledger import as_written
from aes_lightning.workbench.records import Estimate, Learning, Task
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.tasks.snapshot import Snapshot, snapshot_of
from aes_lightning.workbench.tasks.training import Training, grades_in, settings_of, training_of


def run(store: Store, task: Task) -> None:
    """Fit the scorer to the grades so far, and measure how well it agrees with the teacher."""
    snapshot = snapshot_of(store, task.assignment)
    assignment, learning, results, obstacle = snapshot.assignment, None, {}, None
    folder = store.scorer_path(assignment.id, assignment.revision)
    if len(grades := grades_in(snapshot, blind=False)) >= FEWEST_GRADED:
        try:
            training = training_of(snapshot, grades)
            fitted, from_earlier = _fit(snapshot, training)
            fitted.scorer.save(folder)
            results = _results_of(fitted, training, assignment.setup)
            learning = _learning_of(snapshot, training, fitted, from_earlier)
        except WriteError:
            raise
        except InputError as error:
            obstacle = str(error)
    with store.writing() as db:
        if db.assignment(assignment.id).setup_version != assignment.setup_version:
            return
        db.save_learning(assignment, learning, obstacle, results)
    for earlier in set(store.files_of(assignment.id).glob("scorer-*")) - {folder}:
        shutil.rmtree(earlier, ignore_errors=True)


def _fit(snapshot: Snapshot, training: Training) -> tuple[Fitted, bool]:
    """Fit, and tell whether from the earlier scorer, which may have seen these very essays."""
    if snapshot.assignment.earlier is not None:
        with suppress(InputError):
            return fit(training.task, settings_of(snapshot, from_earlier=True)), True
    return fit(training.task, settings_of(snapshot)), False


def _learning_of(
    snapshot: Snapshot, training: Training, fitted: Fitted, from_earlier: bool
) -> Learning:
    assignment, language = snapshot.assignment, fitted.scorer.language
    assert language is not None
    detected = detect_language(snapshot.pool_texts, fitted.scorer.reading)
    notes = list(filter(None, [*detected.doubts(language), language_for(language).lacks]))
    blind = {essay: as_written(given) for essay, given in grades_in(snapshot, blind=True).items()}
    basis = fingerprint([blind, assignment.essays_revision, assignment.setup_version, from_earlier])
    if assignment.learning and assignment.learning.estimate_of == basis:
        estimate = assignment.learning.estimate
    else:
        estimate = _estimate(snapshot, fitted, from_earlier)
    graded = len(grades_in(snapshot, blind=False))
    return Learning(graded, training.untaught, from_earlier, language, notes, estimate, basis)


def _estimate(snapshot: Snapshot, fitted: Fitted, from_earlier: bool) -> Estimate | None:
    """Measure agreement on the blind grades alone, since picked essays are no fair sample."""
    if any(s.written != as_written(s.marks.blind_grades) for s in snapshot.pool):
        try:
            blind = training_of(snapshot, grades_in(snapshot, blind=True))
            fitted = fit(blind.task, settings_of(snapshot, from_earlier=from_earlier))
        except InputError:
            return None
    assert fitted.agreement is not None
    main = snapshot.assignment.setup.main
    rows = fitted.predictions.where(trait=main.name)
    steps = abs(rows.column("score") - rows.column("human")) / main.scale.step - TOLERANCE
    return Estimate(fitted.agreement, same=int(sum(steps <= 0)), near=int(sum(steps <= 1)))


def _results_of(fitted: Fitted, training: Training, setup: Setup) -> dict[int, Result]:
    """Give each essay's result. A graded one's is from a fit that had not seen its grade."""
    pairs = zip(training.task.ungraded, fitted.ungraded, strict=True)
    results = {int(essay.id): result for essay, result in pairs}
    held_out = defaultdict(list)
    for row in fitted.predictions:
        held_out[int(row.id)].append(row)
    for essay, rows in held_out.items():
        scores, raws = [row.score for row in rows], [row.raw for row in rows]
        results[essay] = fitted.scorer.result(scores, raws, tuple(rows[0].flags.split()))
    rule = fitted.scorer.pass_rule(setup.pass_mark) if setup.pass_mark else None
    for essay, result in results.items():
        raw, p_pass, decision = result.raw_for_files, None, None
        if rule and raw is not None:
            p_pass, decision = rule.decide(raw, bool(result.flags))
        results[essay] = replace(result, raw=raw, p_pass=p_pass, decision=decision)
    return results
