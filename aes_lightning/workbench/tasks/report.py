"""The report on the scorer, from the grades that were given without sight of its scores."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from aes_lightning.evaluation.report.page import PAGE, write_report
from aes_lightning.evaluation.report.ratings import PassMark
from aes_lightning.evaluation.report.sources.essay_texts import with_texts
from aes_lightning.evaluation.report.sources.from_run import read_run_ratings, tested_run
from aes_lightning.experiments.resuming import describe_run
from aes_lightning.experiments.run import fit_and_record
from aes_lightning.experiments.run_folder import write_description
from aes_lightning.scoring.decisions import DEFAULT_MAX_ERROR
from aes_lightning.workbench.background.task import Task
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.tasks.keeping import keep
from aes_lightning.workbench.tasks.snapshot import snapshot_of
from aes_lightning.workbench.tasks.training import grades_in, settings_of, training_of


def run(store: Store, task: Task) -> None:
    snapshot = snapshot_of(store, task.assignment)
    setup, learning = snapshot.assignment.setup, snapshot.assignment.learning or {}
    settings = settings_of(snapshot, from_earlier=learning["from_earlier"])
    blind = training_of(snapshot, grades_in(snapshot, blind=True), named=True).task
    mark = PassMark(setup.pass_mark, DEFAULT_MAX_ERROR) if setup.pass_mark else None
    entries = [replace(snapshot.entry(essay), id=essay.who) for essay in snapshot.pool]
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_description(folder, describe_run(settings, blind))
        fit_and_record(settings, blind, folder)
        ratings = with_texts(read_run_ratings(tested_run(folder), mark), entries)
        write_report(replace(ratings, name=setup.name), folder)
        keep(store, task, f"{setup.name} - report.html", (folder / PAGE).read_bytes())
