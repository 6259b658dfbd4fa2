"""What the background tasks find: scores, shared passages, like answers and concerns."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from aes_lightning.core.results import Result
from aes_lightning.workbench.ledger import UNMARKED
from aes_lightning.workbench.records import Assignment, Learning, Task, unread_among
from aes_lightning.workbench.store import formats
from aes_lightning.workbench.store.assignments import Assignments
from aes_lightning.workbench.store.entries import Entries
from aes_lightning.workbench.store.queries import among, strings


class Findings(Assignments, Entries):
    def save_prepared(self, task: Task, assignment: Assignment) -> None:
        """Record that the essays are encoded, unless they have changed since the task began."""
        self._conn.execute(
            "UPDATE assignments SET prepared = ?, fallback = ?, without_answer = ? "
            "WHERE id = ? AND essays_revision = ?",
            [task.stamp, assignment.fallback, assignment.without_answer, assignment.id, task.stamp],
        )

    def save_readings(self, task: Task, readings: Mapping[int, Result]) -> None:
        """Keep what each answer says, unless its question has changed since the task began."""
        if self.assignment(task.assignment).essays_revision == task.stamp:
            self.forget_readings(task.assignment)
            self._conn.executemany(
                "UPDATE submissions SET flags = ?, points = ? WHERE id = ?",
                (
                    (json.dumps(result.flags), formats.dump_points(result.points), essay)
                    for essay, result in readings.items()
                ),
            )

    def forget_readings(self, assignment: int) -> None:
        query = "UPDATE submissions SET flags = '[]', points = NULL WHERE assignment = ?"
        self._conn.execute(query, [assignment])

    def save_learning(
        self,
        assignment: Assignment,
        learning: Learning | None,
        obstacle: str | None,
        results: Mapping[int, Result],
    ) -> None:
        """Replace the scores with those of a fit to this revision of the assignment."""
        self.forget_scores(assignment.id)
        self._update(
            "assignments",
            assignment.id,
            learned=assignment.revision,
            learning=learning and formats.dump_learning(learning),
            obstacle=obstacle,
        )
        self._conn.execute(
            "UPDATE assignments SET unlearned = max(unlearned - ?, 0) WHERE id = ?",
            [assignment.unlearned, assignment.id],
        )
        # An essay may have been removed during the fit.
        self._conn.executemany(
            "INSERT INTO results SELECT id, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM submissions "
            "WHERE id = ?",
            ((*_result_cells(result), essay) for essay, result in results.items()),
        )

    def forget_scores(self, assignment: int) -> None:
        self._update("assignments", assignment, learning=None)
        self._conn.execute(
            "DELETE FROM results WHERE submission IN "
            "(SELECT id FROM submissions WHERE assignment = ?)",
            [assignment],
        )

    def _results(self, where: str, values: Mapping[str, Any]) -> dict[int, Result]:
        query = f"""
            SELECT id, score, raw, low, high, label, results.flags, traits, results.notes, p_pass,
                decision
            FROM submissions JOIN results ON submission = id WHERE {where}
        """
        read_strings, read_traits = cache(strings), cache(formats.load_traits)
        rows = self._rows(query, values)
        return {
            essay: Result(
                score,
                raw,
                low,
                high,
                read_strings(flags),
                read_traits(traits),
                read_strings(notes),
                p_pass,
                decision,
                label=label,
            )
            for essay, score, raw, low, high, label, flags, traits, notes, p_pass, decision in rows
        }

    def copies(self, assignment: int) -> list[tuple[int, int, int]]:
        """List each pair of submissions that share passages, with the number of words."""
        query = """
            SELECT submission, other, words FROM copies CROSS JOIN submissions ON submission = id
            WHERE assignment = ? ORDER BY submission, other
        """
        return list(self._rows(query, [assignment]))

    def save_copies(
        self, task: Task, pairs: Iterable[tuple[int, int, int]], note: str | None
    ) -> None:
        """Replace the pairs that share passages, unless the essays have changed meanwhile."""
        if self._conn.execute(
            "UPDATE assignments SET compared = ?, copies_note = ? "
            "WHERE id = ? AND essays_revision = ?",
            [task.stamp, note, task.assignment, task.stamp],
        ).rowcount:
            self._conn.execute(
                "DELETE FROM copies WHERE submission IN "
                "(SELECT id FROM submissions WHERE assignment = ?)",
                [task.assignment],
            )
            self._conn.executemany("INSERT INTO copies VALUES (?, ?, ?)", pairs)

    def save_groups(self, assignment: int, groups: Iterable[Sequence[int]]) -> None:
        self._conn.execute("UPDATE submissions SET alike = NULL WHERE assignment = ?", [assignment])
        rows = ((first, essay) for group in groups for first in [min(group)] for essay in group)
        self._conn.executemany("UPDATE submissions SET alike = ? WHERE id = ?", rows)

    def grouped(self, assignment: int) -> list[int]:
        """List the submissions that are in a group and have been screened for concerns."""
        query = """
            SELECT id FROM submissions
            WHERE assignment = ? AND alike NOTNULL AND is_screened NOTNULL
        """
        return [essay for (essay,) in self._rows(query, [assignment])]

    def assignments_to_screen(self) -> list[int]:
        query = "SELECT DISTINCT assignment FROM submissions WHERE is_screened IS NULL"
        return [assignment for (assignment,) in self._rows(query, [])]

    def texts_to_screen(self, assignment: int, most: int) -> dict[int, str]:
        query = """
            SELECT id, text FROM submissions JOIN texts ON submission = id
            WHERE assignment = ? AND is_screened IS NULL LIMIT ?
        """
        return dict(self._rows(query, [assignment, most]))

    def save_screened(self, could_be_read: Mapping[int, bool]) -> None:
        query = "UPDATE submissions SET is_screened = ? WHERE id = ?"
        self._conn.executemany(query, ((could, essay) for essay, could in could_be_read.items()))

    def screen_again(self, assignment: int) -> None:
        query = "UPDATE submissions SET is_screened = NULL WHERE assignment = ? AND characters"
        self._conn.execute(query, [assignment])

    def add_concerns(self, assignment: int, found: Mapping[int, Sequence[str]]) -> None:
        """Keep each submission's passages beside those that it has. None is ever dropped."""
        where, values = among(assignment, [essay for essay in found if found[essay]])
        query = f"SELECT id, concerns FROM submissions WHERE {where}"
        for essay, cell in self._rows(query, values).fetchall():
            known = strings(cell)
            if new := [p for p in dict.fromkeys(found[essay]) if not any(p in k for k in known)]:
                self._update("submissions", essay, concerns=json.dumps([*known, *new]))
                # A student's page that has been made may have to be held back.
                self.forget_downloads(assignment)

    def unread_concerns(self, assignment: Assignment) -> list[int]:
        """List the submissions that have a marked passage which nobody has read."""
        query = "SELECT id, concerns FROM submissions WHERE assignment = ? AND concerns != '[]'"
        found = dict(self._rows(f"{query} ORDER BY id", [assignment.id]))
        marks = self.marks(assignment, list(found))
        return [
            essay
            for essay, cell in found.items()
            if unread_among(strings(cell), marks.get(essay, UNMARKED))
        ]


def _result_cells(result: Result) -> tuple[Any, ...]:
    scores = result.score, result.raw, result.low, result.high, result.label
    lists = json.dumps(result.flags), formats.dump_traits(result.traits), json.dumps(result.notes)
    return *scores, *lists, result.p_pass, result.decision
