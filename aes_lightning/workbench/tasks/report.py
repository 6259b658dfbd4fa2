"""The report on the scorer, from the grades that were given without sight of its scores."""

from dataclasses import replace

from aes_lightning.evaluation.report.page import report_on_fit
from aes_lightning.training.fitting import fit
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
    entries = [replace(snapshot.entry(essay), id=essay.who) for essay in snapshot.pool]
    page = report_on_fit(
        fit(blind, settings),
        entries,
        name=setup.name,
        model=settings.model,
        pass_mark=setup.pass_mark,
    )
    keep(store, task, f"{setup.name} - report.html", page.encode())
