"""What there is to do. It follows from the store alone, so a restart goes on where it was."""

from aes_lightning.workbench.assignments import Assignment, all_assignments
from aes_lightning.workbench.background.task import Task
from aes_lightning.workbench.intake.uploads import uploads_of
from aes_lightning.workbench.store import Db

# The most pressing first. Encoding may take minutes, so it gives way to all that takes seconds.
_SCORER_KINDS = ("learn", "compare", "report", "prepare", "pages")
_FILE_KINDS = ("read", "grades", "sheet", "scorer")


def file_tasks(db: Db) -> list[Task]:
    """Those that need no model, and so start in a moment."""
    query = "SELECT assignment, id, version FROM uploads WHERE state = 'reading' ORDER BY id"
    tasks = [Task("read", *row) for row in db.execute(query)]
    for assignment in all_assignments(db):
        tasks += _missing_downloads(db, assignment)
    return _in_order(tasks, _FILE_KINDS)


def scorer_tasks(db: Db) -> list[Task]:
    tasks = []
    for own in (own for own in all_assignments(db) if not own.is_paused):
        if own.compared != own.essays_revision:
            tasks.append(Task("compare", own.id, stamp=own.essays_revision))
        if own.prepared != own.essays_revision:
            tasks.append(Task("prepare", own.id, stamp=own.essays_revision))
        elif own.learned != own.revision:
            tasks.append(Task("learn", own.id, stamp=own.essays_revision))
        tasks += _missing_downloads(db, own)
    return _in_order(tasks, _SCORER_KINDS)


def downloads_of(db: Db, assignment: Assignment) -> list[Task]:
    """The files that a finished assignment offers, each as the task that makes it."""
    if not assignment.finished:
        return []
    kinds = [
        ("sheet", upload.id)
        for upload in uploads_of(db, assignment.id)
        if upload.state == "added" and upload.preview and upload.preview.kind != "documents"
    ]
    kinds += [("grades", 0), ("pages", 0)]
    if assignment.learning and assignment.is_up_to_date:
        kinds += [("report", 0)] * bool(assignment.learning["agreement"]) + [("scorer", 0)]
    return [Task(kind, assignment.id, upload, assignment.finishes) for kind, upload in kinds]


def _missing_downloads(db: Db, assignment: Assignment) -> list[Task]:
    query = "SELECT kind, upload FROM downloads WHERE assignment = ?"
    made = set(map(tuple, db.execute(query, [assignment.id])))
    return [task for task in downloads_of(db, assignment) if (task.kind, task.subject) not in made]


def _in_order(tasks: list[Task], kinds: tuple[str, ...]) -> list[Task]:
    return sorted((task for task in tasks if task.kind in kinds), key=lambda t: kinds.index(t.kind))
