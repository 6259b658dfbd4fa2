"""Fixing an assignment's grades, and opening it again."""

import shutil
from collections.abc import Sequence
from typing import Literal

from aes_lightning.files import fingerprint
from aes_lightning.workbench.assignments import find_assignment
from aes_lightning.workbench.errors import ConflictError
from aes_lightning.workbench.essays import Final
from aes_lightning.workbench.review import Line, lines_of, standing_grade
from aes_lightning.workbench.store import Store, packed

Filling = Literal["safe", "all", "none"]
"""Which of the scorer's grades count. `safe` is those with no unread reason against them."""


def digest_of(lines: Sequence[Line]) -> str:
    """Of what finishing would fix, so that it fixes nothing that the page had not shown."""
    return fingerprint(repr([(own.grade, own.graded_by, own.must_be_read) for own in lines]))


def final_of(line: Line, filling: Filling) -> Final:
    grade, graded_by, _ = standing_grade(line.essay)
    unread = [reason.title for reason in line.reasons] if line.must_be_read else []
    if graded_by == "scorer" and (filling == "none" or (filling == "safe" and unread)):
        return Final({}, "", unread)
    return Final(grade, graded_by, unread)


def finish(store: Store, assignment: int, filling: Filling, digest: str) -> None:
    with store.writing() as db:
        found = find_assignment(db, assignment)
        if found.finished:
            return
        lines = lines_of(db, found)
        is_needed = filling != "none" and any(line.essay.grade is None for line in lines)
        if is_needed and not found.is_up_to_date:
            raise ConflictError("The scorer has not caught up with your last change yet.")
        if digest != digest_of(lines):
            raise ConflictError("Some grades have just changed. Look again, and then finish.")
        db.executemany(
            "UPDATE essays SET final = ? WHERE id = ?",
            [(packed(final_of(line, filling)._asdict()), line.essay.id) for line in lines],
        )
        db.execute(
            "UPDATE assignments SET finished = date('now', 'localtime'), finishes = finishes + 1 "
            "WHERE id = ?",
            [assignment],
        )


def reopen(store: Store, assignment: int) -> None:
    with store.writing() as db:
        find_assignment(db, assignment)
        db.execute("UPDATE assignments SET finished = NULL WHERE id = ?", [assignment])
        db.execute("UPDATE essays SET final = NULL WHERE assignment = ?", [assignment])
        db.execute("DELETE FROM downloads WHERE assignment = ?", [assignment])
    shutil.rmtree(store.download_path(assignment, "").parent, ignore_errors=True)
