"""Fitting the scorer to the grades so far, and measuring how well it agrees with the teacher."""

import shutil
from collections import defaultdict
from contextlib import suppress
from typing import Any

from aes_lightning.core.results import Result
from aes_lightning.core.scale import TOLERANCE
from aes_lightning.errors import InputError, WriteError
from aes_lightning.files import fingerprint
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.text.detection import detect_language
from aes_lightning.text.languages import language_for
from aes_lightning.training.fitted import Fitted
from aes_lightning.training.fitting import fit
from aes_lightning.training.task import FEWEST_GRADED
from aes_lightning.workbench.assignments import find_assignment, forget_scores
from aes_lightning.workbench.background.task import Task
from aes_lightning.workbench.essays import Scored
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.store import Store, packed
from aes_lightning.workbench.tasks.snapshot import Snapshot, snapshot_of
from aes_lightning.workbench.tasks.training import Training, grades_in, settings_of, training_of


def run(store: Store, task: Task) -> None:
    snapshot = snapshot_of(store, task.assignment)
    assignment, learning, scored, obstacle = snapshot.assignment, None, {}, None
    if len(grades := grades_in(snapshot, blind=False)) >= FEWEST_GRADED:
        try:
            training = training_of(snapshot, grades)
            fitted, from_earlier = _fit(snapshot, training)
            fitted.scorer.save(store.scorer_path(assignment.id, assignment.revision))
            scored = _scored(fitted, training, assignment.setup)
            learning = {"graded": len(grades), "untaught": training.untaught}
            learning |= _about_language(snapshot, fitted.scorer)
            learning |= {"from_earlier": from_earlier} | _estimate(snapshot, fitted, from_earlier)
        except WriteError:
            raise
        except InputError as error:
            obstacle = str(error)
    with store.writing() as db:
        if find_assignment(db, assignment.id).setup_version != assignment.setup_version:
            return
        forget_scores(db, assignment.id)
        rows = ((packed(own._asdict()), essay) for essay, own in scored.items())
        db.executemany("UPDATE essays SET result = ? WHERE id = ?", rows)
        db.execute(
            "UPDATE assignments SET learned = ?, learning = ?, obstacle = ? WHERE id = ?",
            [assignment.revision, packed(learning), obstacle, assignment.id],
        )
    for folder in store.files_of(assignment.id).glob("scorer-*"):
        if folder != store.scorer_path(assignment.id, assignment.revision):
            shutil.rmtree(folder, ignore_errors=True)


def _fit(snapshot: Snapshot, training: Training) -> tuple[Fitted, bool]:
    """And whether it started from the earlier scorer, which may have seen these very essays."""
    if snapshot.assignment.earlier is not None:
        with suppress(InputError):
            return fit(training.task, settings_of(snapshot, from_earlier=True)), True
    return fit(training.task, settings_of(snapshot)), False


def _about_language(snapshot: Snapshot, scorer: Scorer) -> dict[str, Any]:
    assert scorer.language is not None
    detected = detect_language(snapshot.pool_texts, scorer.reading)
    notes = [*detected.doubts(scorer.language), language_for(scorer.language).lacks]
    return {"language": scorer.language, "language_notes": list(filter(None, notes))}


def _estimate(snapshot: Snapshot, fitted: Fitted, from_earlier: bool) -> dict[str, Any]:
    """By a fit on the blind grades alone, since essays that were picked out are no fair sample."""
    assignment, blind = snapshot.assignment, grades_in(snapshot, blind=True)
    of = fingerprint([blind, assignment.essays_revision, assignment.setup_version, from_earlier])
    if assignment.learning and assignment.learning["estimate_of"] == of:
        return {"estimate_of": of, "agreement": assignment.learning["agreement"]}
    if blind != grades_in(snapshot, blind=False):
        try:
            settings = settings_of(snapshot, from_earlier=from_earlier)
            fitted = fit(training_of(snapshot, blind).task, settings)
        except InputError:
            return {"estimate_of": of, "agreement": None}
    main = assignment.setup.main
    rows = [row for row in fitted.predictions if row.trait == main.name]
    steps = [abs(row.score - row.human) / main.scale.step - TOLERANCE for row in rows]
    counts = {"same": sum(own <= 0 for own in steps), "near": sum(own <= 1 for own in steps)}
    return {"estimate_of": of, "agreement": fitted.chosen["agreement"] | counts}


def _scored(fitted: Fitted, training: Training, setup: Setup) -> dict[int, Scored]:
    scorer, pairs = fitted.scorer, zip(training.task.ungraded, fitted.ungraded, strict=True)
    results = {essay.id: result for essay, result in pairs} | _held_out(fitted)
    rule = scorer.pass_rule(setup.pass_mark) if setup.pass_mark else None
    scored = {}
    for essay, result in results.items():
        by_trait = zip(scorer.traits, result.by_trait, strict=True)
        grade = {t.name: t.written(own.score) for t, own in by_trait if own.score is not None}
        raw, low, high = result.raw_for_files, result.low, result.high
        has_interval = low is not None and high is not None
        scored[int(essay)] = Scored(
            grade,
            raw,
            (setup.main.written(low or 0), setup.main.written(high or 0)) if has_interval else None,
            list(result.flags),
            *(rule.decide(raw, bool(result.flags)) if rule and raw is not None else (None, None)),
        )
    return scored


def _held_out(fitted: Fitted) -> dict[str, Result]:
    """The graded essays' results, each from a fit that had not seen its grade."""
    rows = defaultdict(list)
    for row in fitted.predictions:
        rows[row.id].append(row)
    return {
        essay: fitted.scorer.result(
            [row.score for row in own], [row.raw for row in own], tuple(own[0].flags.split())
        )
        for essay, own in rows.items()
    }
