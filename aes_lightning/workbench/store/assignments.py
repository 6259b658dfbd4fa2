"""The store's assignments, the rubrics kept from them, and the downloads made of them."""

import json
import sqlite3
from collections.abc import Collection, Sequence
from typing import Any

from aes_lightning.workbench.records import (
    Assignment,
    Change,
    Download,
    GoneError,
    KeptRubric,
    Task,
)
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.store import formats
from aes_lightning.workbench.store.files import Files


class Assignments(Files):
    def assignments(self) -> list[Assignment]:
        """List the assignments, newest first, with each quiz's questions after it."""
        rows = self._conn.execute("SELECT * FROM assignments ORDER BY coalesce(quiz, id) DESC, id")
        return list(map(_assignment_of, rows))

    def questions(self, quiz: int) -> list[Assignment]:
        """List a quiz's questions in order. Any other assignment has none."""
        rows = self._conn.execute("SELECT * FROM assignments WHERE quiz = ? ORDER BY id", [quiz])
        return list(map(_assignment_of, rows))

    def with_questions(self, assignment: int) -> list[int]:
        """List an assignment's id, and those of its questions if it is a quiz."""
        query = "SELECT id FROM assignments WHERE quiz = ? ORDER BY id"
        return [assignment, *(question for (question,) in self._rows(query, [assignment]))]

    def assignment(self, assignment: int) -> Assignment:
        row = self._conn.execute("SELECT * FROM assignments WHERE id = ?", [assignment]).fetchone()
        if row is None:
            raise GoneError("There is no such assignment. It may have been deleted.")
        return _assignment_of(row)

    def add_assignment(self, setup: Setup, earlier: str | None, quiz: int | None) -> int:
        cell = formats.dump_setup(setup)
        return self._insert("assignments", setup=cell, earlier=earlier, quiz=quiz)

    def make_quiz(self, assignment: int) -> None:
        self._update("assignments", assignment, is_quiz=True, earlier=None)

    def delete_assignment(self, assignment: int) -> bool:
        """Delete its rows, and tell whether there were any."""
        return self._conn.execute("DELETE FROM assignments WHERE id = ?", [assignment]).rowcount > 0

    def save_setup(self, assignment: int, setup: Setup) -> None:
        """Save new settings, after which the pretrained models are tried again."""
        self._conn.execute(
            "UPDATE assignments SET setup = ?, setup_version = setup_version + 1, fallback = NULL, "
            "without_answer = NULL WHERE id = ?",
            [formats.dump_setup(setup), assignment],
        )

    def rubrics(self) -> list[KeptRubric]:
        """List the kept rubrics, newest first."""
        rows = self._rows("SELECT id, name, criteria FROM rubrics ORDER BY id DESC", [])
        return [KeptRubric(n, name, formats.load_criteria(cell)) for n, name, cell in rows]

    def keep_rubric(self, assignment: int, setup: Setup) -> None:
        """Keep an assignment's rubric, if it has one, and that is not kept already."""
        if setup.has_levels or setup.rubric.summed:
            self._conn.execute(
                "INSERT OR REPLACE INTO rubrics SELECT :id, :name, :criteria "
                "WHERE :criteria NOT IN (SELECT criteria FROM rubrics WHERE id != :id)",
                {"id": assignment, "name": setup.name, "criteria": formats.dump_criteria(setup)},
            )

    def delete_rubric(self, rubric: int) -> None:
        self._conn.execute("DELETE FROM rubrics WHERE id = ?", [rubric])

    def save_left_out(self, assignment: int, parts: Collection[str]) -> None:
        self._update("assignments", assignment, left_out=json.dumps(sorted(parts)))

    def set_paused(self, assignment: Assignment, is_paused: bool) -> None:
        query = "UPDATE assignments SET is_paused = ? WHERE ? IN (id, quiz)"
        self._conn.execute(query, [is_paused, assignment.whole])

    def note_change(self, assignment: int, *, of_essays: bool = False) -> None:
        """Mark the scores as out of date, and with `of_essays` the vectors and copies too."""
        self._conn.execute(
            "UPDATE assignments SET revision = revision + 1, essays_revision = essays_revision + ? "
            "WHERE id = ?",
            [of_essays, assignment],
        )

    def compare_again(self, assignment: int) -> None:
        self._update("assignments", assignment, compared=-1)

    def put_off_learning(self, assignment: int) -> None:
        """Count a grade that the scorer is to learn from at its next fit."""
        query = "UPDATE assignments SET unlearned = unlearned + 1 WHERE id = ?"
        self._conn.execute(query, [assignment])

    def finish(self, assignment: int, changes: Sequence[Change]) -> None:
        self._conn.execute(
            "UPDATE assignments SET finished = date('now', 'localtime'), finishes = finishes + 1, "
            "changes = ? WHERE ? IN (id, quiz)",
            [json.dumps(changes), assignment],
        )

    def reopen(self, assignment: int) -> None:
        query = "UPDATE assignments SET finished = NULL, changes = '[]' WHERE ? IN (id, quiz)"
        self._conn.execute(query, [assignment])
        self.forget_downloads(assignment)
        # No grade is taken from a gradebook that is matched while the assignment is finished.
        self.match_again(assignment)

    def downloads(self, assignment: int) -> dict[tuple[str, int], Download]:
        """Give the downloads that have been made, by their kind and upload."""
        query = "SELECT kind, file, name, notes FROM downloads WHERE assignment = ?"
        return {
            (kind, upload): Download(name, json.loads(notes))
            for kind, upload, name, notes in self._rows(query, [assignment])
        }

    def save_download(self, task: Task, download: Download) -> None:
        notes = json.dumps(download.notes, sort_keys=True)
        row = [task.assignment, task.kind, task.subject, download.name, notes]
        self._conn.execute("INSERT OR REPLACE INTO downloads VALUES (?, ?, ?, ?, ?)", row)

    def forget_downloads(self, assignment: int) -> None:
        """Have the downloads made anew, even those that are being made now."""
        query = "SELECT coalesce(quiz, id) FROM assignments WHERE id = ?"
        (assignment,) = self._conn.execute(query, [assignment]).fetchone() or [assignment]
        query = "UPDATE assignments SET edition = edition + 1 WHERE id = ?"
        self._conn.execute(query, [assignment])
        self._conn.execute("DELETE FROM downloads WHERE assignment = ?", [assignment])


def _assignment_of(row: sqlite3.Row) -> Assignment:
    """Read a row of `assignments`, which has a column for each field."""
    cells: dict[str, Any] = dict(row) | {
        "setup": formats.load_setup(row["setup"]),
        "learning": row["learning"] and formats.load_learning(row["learning"]),
        "changes": [Change(*change) for change in json.loads(row["changes"])],
        "left_out": frozenset(json.loads(row["left_out"])),
        "is_paused": bool(row["is_paused"]),
        "is_quiz": bool(row["is_quiz"]),
    }
    return Assignment(**cells)
