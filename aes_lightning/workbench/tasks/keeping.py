"""Keeping a finished assignment's download."""

import re
from collections.abc import Mapping

from aes_lightning.files import replacing
from aes_lightning.workbench.assignments import find_assignment
from aes_lightning.workbench.background.task import Task
from aes_lightning.workbench.store import Store, packed


def keep(
    store: Store,
    task: Task,
    name: str,
    content: bytes,
    notes: Mapping[str, list[str]] | None = None,
) -> None:
    """Unless the assignment has been reopened since the task began.

    `notes` list the students that the teacher should know about, each list under its heading.
    """
    with store.writing() as db:
        assignment = find_assignment(db, task.assignment)
        if assignment.finished and assignment.finishes == task.stamp:
            with replacing(store.download_path(task.assignment, task.kind, task.subject)) as path:
                path.write_bytes(content)
            row = [task.assignment, task.kind, task.subject, _file_name(name), packed(notes or {})]
            db.execute("INSERT OR REPLACE INTO downloads VALUES (?, ?, ?, ?, ?)", row)


def _file_name(name: str) -> str:
    """One that every system allows."""
    return " ".join(re.sub(r'[\x00-\x1f<>:"/\\|?*]', " ", name).split())[-150:]
