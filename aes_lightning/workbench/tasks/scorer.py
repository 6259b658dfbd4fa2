"""The scorer as a ZIP, for `score`, `serve` and `--prior`."""

import io
import zipfile

from aes_lightning.workbench.assignments import find_assignment
from aes_lightning.workbench.background.task import Task
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.tasks.keeping import keep


def run(store: Store, task: Task) -> None:
    with store.reading() as db:
        assignment = find_assignment(db, task.assignment)
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(store.scorer_path(assignment.id, assignment.learned).iterdir()):
            archive.write(path, f"scorer/{path.name}")
    keep(store, task, f"{assignment.setup.name} - scorer.zip", content.getvalue())
