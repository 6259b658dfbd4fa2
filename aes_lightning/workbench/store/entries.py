"""The store's ledger: adding entries to it, and reading them back."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any

from aes_lightning.core.essay import Grade, GradeSource
from aes_lightning.workbench.ledger import MARKINGS, Entry, Marks, as_written, replay
from aes_lightning.workbench.records import Assignment
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.store.formats import time_of
from aes_lightning.workbench.store.queries import Queries, among, strings

_COLUMNS = """
    action, source, grades, sources, comment, saw_scorer, file, file_name, made_at, seen, unread,
    is_superseded, mapping, batch
"""


class Entries(Queries):
    def add_entries(self, assignment: Assignment, entries: Iterable[tuple[int, Entry]]) -> None:
        """Add each entry to its submission's ledger."""
        now, entries = datetime.now(UTC).isoformat(timespec="seconds"), list(entries)
        self._conn.executemany(
            f"INSERT INTO ledger (submission, {_COLUMNS}) VALUES (?{', ?' * 14})",
            ((essay, *_cells_of(entry, now)) for essay, entry in entries),
        )
        # Neither of these two changes what a form beside the essay shows.
        changed = {essay for essay, entry in entries if entry.action not in ("read", "issue")}
        changes = []
        for essay, marks in self.marks(assignment, list(changed)).items():
            is_graded = assignment.setup.main.name in as_written(marks.grades)
            is_waiting = not (is_graded or marks.decision or marks.code)
            changes.append((is_graded, is_waiting, essay))
        self._conn.executemany(
            "UPDATE submissions SET version = version + 1, is_graded = ?, is_waiting = ? "
            "WHERE id = ?",
            changes,
        )

    def ledger(
        self, assignment: Assignment, ids: Sequence[int] | None = None
    ) -> dict[int, list[Entry]]:
        """Load the entries of these submissions, or of all, oldest first."""
        read_entry = cache(lambda cells: _entry_of(assignment.setup, *cells))
        rows = self._ledger_rows(assignment, ids).items()
        return {essay: list(map(read_entry, its_rows)) for essay, its_rows in rows}

    def marks(self, assignment: Assignment, ids: Sequence[int] | None) -> dict[int, Marks]:
        """Add up the entries of each of these submissions that has any."""
        setup = assignment.setup
        # A file, or a finishing, gives thousands of essays the same few entries.
        read_entry = cache(lambda cells: _entry_of(setup, *cells))
        add_up = cache(lambda rows: replay(list(map(read_entry, rows)), setup.rubric))
        rows = self._ledger_rows(assignment, ids).items()
        return {essay: add_up(tuple(its_rows)) for essay, its_rows in rows}

    def last_marked(self, assignment: int) -> int | None:
        """Find the essay of the teacher's last marking since finishing that is not undone."""
        query = """
            SELECT submission, action FROM ledger CROSS JOIN submissions
            ON submission = submissions.id
            WHERE assignment = ? AND (source = 'person' OR action = 'issue') ORDER BY ledger.id DESC
        """
        undone = Counter[int]()
        for essay, action in self._rows(query, [assignment]):
            if action == "issue":
                break
            if action in MARKINGS and not undone[essay]:
                return int(essay)
            if action == "undo" or action in MARKINGS:
                undone[essay] += 1 if action == "undo" else -1
        return None

    def new_batch(self) -> int:
        """Give a number that no group's entries have."""
        query = "SELECT coalesce(max(batch), 0) + 1 FROM ledger WHERE batch NOTNULL"
        return int(self._conn.execute(query).fetchone()[0])

    def in_batch(self, batch: int) -> list[int]:
        query = "SELECT submission FROM ledger WHERE batch = ? ORDER BY id"
        return [essay for (essay,) in self._rows(query, [batch])]

    def _ledger_rows(
        self, assignment: Assignment, ids: Sequence[int] | None
    ) -> dict[int, list[tuple[Any, ...]]]:
        where, values = among(assignment.id, ids)
        query = f"""
            SELECT submission, {_COLUMNS} FROM submissions JOIN ledger
            ON submission = submissions.id WHERE {where} ORDER BY submissions.id, ledger.id
        """
        rows = defaultdict(list)
        for row in self._rows(query, values):
            rows[row[0]].append(row[1:])
        return rows


def _cells_of(entry: Entry, now: str) -> tuple[Any, ...]:
    sources = {g.trait: g.source for g in entry.grades if g.source != entry.source}
    mapping = [[trait, old, new and [new.trait, new.written]] for trait, old, new in entry.mapping]
    return (
        *(entry.action, entry.source, json.dumps(as_written(entry.grades)), json.dumps(sources)),
        *(entry.comment, entry.saw_scorer, entry.file, entry.file_name, now),
        *(json.dumps(entry.seen), json.dumps(entry.unread), entry.is_superseded),
        *(json.dumps(mapping), entry.batch),
    )


def _entry_of(
    setup: Setup,
    action: Any,
    source: GradeSource,
    grades: str,
    sources: str,
    comment: str,
    saw_scorer: int,
    file: int | None,
    file_name: str,
    made_at: str | None,
    seen: str,
    unread: str,
    is_superseded: int,
    mapping: str,
    batch: int | None,
) -> Entry:
    """Read a row of the ledger. A code, or a grade that is not on today's scale, has no value."""
    time, source_of = time_of(made_at), json.loads(sources)

    def grade(trait: str, written: str) -> Grade:
        value = None if action == "code" else setup.scores.get(trait, {}).get(written)
        its_source = source_of.get(trait, source)
        return Grade(trait, value, its_source, written, given_at=time, saw_scorer=bool(saw_scorer))

    return Entry(
        action,
        source,
        tuple(grade(trait, written) for trait, written in json.loads(grades).items()),
        comment,
        bool(saw_scorer),
        file,
        file_name,
        time,
        strings(seen),
        strings(unread),
        bool(is_superseded),
        tuple((trait, old, new and grade(*new)) for trait, old, new in json.loads(mapping)),
        batch,
    )
