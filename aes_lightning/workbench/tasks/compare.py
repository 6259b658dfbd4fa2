"""Finding the essays that share passages."""

from dataclasses import replace

from aes_lightning.evaluation.copies.finding import Pair, find_overlap
from aes_lightning.evaluation.copies.page import copies_page
from aes_lightning.files import write_text
from aes_lightning.io.limits import LimitError
from aes_lightning.text.phrases import counted, listed
from aes_lightning.workbench.background.task import Task
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.tasks.snapshot import Snapshot, snapshot_of


def run(store: Store, task: Task) -> None:
    snapshot = snapshot_of(store, task.assignment)
    try:
        pairs, note = _compared(snapshot) if len(snapshot.essays) > 1 else ([], None)
    except LimitError:
        pairs, note = [], "The essays share too much to be searched for copies, pair by pair."
    essays = [essay.id for essay in snapshot.essays]
    with store.writing() as db:
        if db.execute(
            "UPDATE assignments SET compared = :stamp, copies_note = :note "
            "WHERE id = :assignment AND essays_revision = :stamp",
            task._asdict() | {"note": note},
        ).rowcount:
            query = "DELETE FROM copies WHERE essay IN (SELECT id FROM essays WHERE assignment = ?)"
            db.execute(query, [task.assignment])
            rows = ((essays[pair.essay], essays[pair.other], pair.words) for pair in pairs)
            db.executemany("INSERT INTO copies VALUES (?, ?, ?)", rows)


def _compared(snapshot: Snapshot) -> tuple[list[Pair], str | None]:
    """Students may repeat the task, and their own earlier submission."""
    essays, task = snapshot.essays, snapshot.assignment.setup.task
    entries = list(map(snapshot.entry, essays))
    overlap = find_overlap([entry.text for entry in entries], [task] if task else [])
    writers = [essay.student or essay.id for essay in essays]
    pairs = [pair for pair in overlap.pairs if writers[pair.essay] != writers[pair.other]]
    page = copies_page(replace(overlap, pairs=pairs), entries, ["the task"] if task else [])
    write_text(snapshot.store.copies_path(snapshot.assignment.id), page)
    if not (alike := overlap.mostly_common):
        return pairs, None
    return pairs, (
        f"{counted(len(alike), 'essay')} consist mostly of passages that many essays share: "
        f"{listed((essays[index].who for index in alike), 10)}."
    )
