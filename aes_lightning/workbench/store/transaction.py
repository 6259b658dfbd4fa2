"""Everything that is read from the store or written to it, as the methods of one transaction."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from typing import Any

from aes_lightning.core.essay import Essay, Grade, GradeSource, Origin
from aes_lightning.core.results import Result
from aes_lightning.files import fingerprint
from aes_lightning.workbench.ledger import UNMARKED, Entry, as_written, replay
from aes_lightning.workbench.records import (
    Assignment,
    Counts,
    Download,
    GoneError,
    Learning,
    Picks,
    Preview,
    Staged,
    StoredEssay,
    Task,
    Upload,
)
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.store import formats

_UPLOADS = """
    SELECT files.*, count(submission) AS essays, total(is_graded) AS graded FROM files
    LEFT JOIN submission_files ON file = files.id AND is_first
    LEFT JOIN submissions ON submission = submissions.id
    WHERE files.assignment = ?
"""


class Transaction:
    """The store at one moment. `Store.reading` and `Store.writing` give one."""

    def __init__(self, conn: sqlite3.Connection) -> None:
        self._conn = conn

    # Assignments

    def assignments(self) -> list[Assignment]:
        """List the assignments, newest first."""
        rows = self._conn.execute("SELECT * FROM assignments ORDER BY id DESC")
        return list(map(_assignment_of, rows))

    def assignment(self, assignment: int) -> Assignment:
        row = self._conn.execute("SELECT * FROM assignments WHERE id = ?", [assignment]).fetchone()
        if row is None:
            raise GoneError("There is no such assignment. It may have been deleted.")
        return _assignment_of(row)

    def add_assignment(self, setup: Setup, earlier: str | None) -> int:
        return self._insert("assignments", setup=formats.dump_setup(setup), earlier=earlier)

    def delete_assignment(self, assignment: int) -> None:
        """Delete its rows. `Store.erase_deleted` removes its files, once no task writes them."""
        self._conn.execute("DELETE FROM assignments WHERE id = ?", [assignment])

    def save_setup(self, assignment: int, setup: Setup) -> None:
        """Save new settings, after which the pretrained model is tried again."""
        self._conn.execute(
            "UPDATE assignments SET setup = ?, setup_version = setup_version + 1, fallback = NULL "
            "WHERE id = ?",
            [formats.dump_setup(setup), assignment],
        )

    def set_paused(self, assignment: Assignment, is_paused: bool) -> None:
        self._update("assignments", assignment.id, is_paused=is_paused)

    def note_change(self, assignment: int, *, of_essays: bool = False) -> None:
        """Mark the scores as out of date, and with `of_essays` the vectors and copies too."""
        self._conn.execute(
            "UPDATE assignments SET revision = revision + 1, essays_revision = essays_revision + ? "
            "WHERE id = ?",
            [of_essays, assignment],
        )

    def finish(self, assignment: int, issued: Mapping[int, Entry]) -> None:
        """Mark the assignment as finished, and add each submission's `issue` to the ledger."""
        (finish,) = self._conn.execute(
            "UPDATE assignments SET finished = date('now', 'localtime'), finishes = finishes + 1 "
            "WHERE id = ? RETURNING finishes",
            [assignment],
        ).fetchone()
        self._append_to_ledger(issued, finish)

    def reopen(self, assignment: int) -> None:
        self._update("assignments", assignment, finished=None)
        self._conn.execute("DELETE FROM downloads WHERE assignment = ?", [assignment])

    # Students and their submissions

    def students(self, assignment: int) -> dict[str, tuple[str, str]]:
        """Give each known student's id and name, by their key."""
        query = "SELECT key, given_id, name FROM students WHERE assignment = ? AND key != ''"
        return {key: (given_id, name) for key, given_id, name in self._rows(query, [assignment])}

    def essays(self, assignment: Assignment, *, brief: bool = False) -> list[StoredEssay]:
        """List the submissions, oldest first.

        A `brief` essay has no text, and of its origin only what was wrong there. That is all that
        a list of the class needs, and is much quicker to load.
        """
        return self._essays(assignment, None, brief)

    def essay(self, assignment: Assignment, essay: int) -> StoredEssay:
        if not (found := self._essays(assignment, [essay], brief=False)):
            raise GoneError("There is no such essay. Its file may have been removed.")
        return found[0]

    def counts(self, assignment: int) -> Counts:
        query = """
            SELECT count(*), total(characters > 0), total(is_graded),
                total(characters > 0 AND is_graded), total(characters > 0 AND is_waiting)
            FROM submissions WHERE assignment = ?
        """
        return Counts(*map(int, self._conn.execute(query, [assignment]).fetchone()))

    def next_to_grade(self, assignment: int) -> int | None:
        """Find the next essay in a random order, which keeps the graded ones a fair sample."""
        query = """
            SELECT id FROM submissions WHERE assignment = ? AND is_waiting = 1 AND characters > 0
            ORDER BY turn, id LIMIT 1
        """
        row = self._conn.execute(query, [assignment]).fetchone()
        return row and row["id"]

    def search(self, assignment: int, words: str) -> set[int]:
        """Find the submissions that have these words in their name, id or text."""
        wanted = words.casefold()
        query = """
            SELECT id, name, given_id, text FROM submissions JOIN texts ON submission = id
            WHERE assignment = ?
        """
        rows = self._rows(query, [assignment])
        return {essay for essay, *cells in rows if any(wanted in cell.casefold() for cell in cells)}

    def text_hashes(self, assignment: int) -> list[tuple[int, str, str]]:
        """List each submission's id, student's key and text's fingerprint, oldest first."""
        query = """
            SELECT submissions.id, key, text_hash FROM submissions
            JOIN students ON student = students.id
            WHERE submissions.assignment = ? ORDER BY submissions.id
        """
        return list(self._rows(query, [assignment]))

    def add_essays(self, assignment: int, essays: Iterable[Essay]) -> list[int]:
        """Add submissions, and any of their students that are new. Grades go by `add_entries`."""
        query = "SELECT key, id FROM students WHERE assignment = ? AND key != ''"
        students, ids = dict(self._rows(query, [assignment])), []
        for essay in essays:
            if not essay.student or essay.student not in students:
                students[essay.student] = self._insert(
                    "students",
                    assignment=assignment,
                    key=essay.student,
                    given_id=essay.id,
                    name=essay.name,
                )
            ids.append(self._add_essay(assignment, students[essay.student], essay))
        return ids

    def choose_submission(self, stored: StoredEssay) -> None:
        """Record that the teacher chose this one over all that its student has sent so far."""
        self._conn.execute(
            """
            UPDATE submissions SET chosen_over = iif(
                id = :id, (SELECT max(id) FROM submissions WHERE student = :student), 0
            ) WHERE student = :student
            """,
            {"id": stored.id, "student": stored.student},
        )

    def _add_essay(self, assignment: int, student: int, essay: Essay) -> int:
        origin = essay.origin
        submission = self._insert(
            "submissions",
            assignment=assignment,
            student=student,
            prompt=essay.prompt,
            given_id=essay.id,
            name=essay.name,
            notes=json.dumps(essay.notes),
            characters=len(essay.text),
            is_unreadable=origin.is_unreadable,
            is_guess=origin.is_guess,
            spills=origin.spills,
            text_hash=fingerprint(essay.text),
            # The order of `train`'s to-grade.csv.
            turn=fingerprint([0, essay.id, essay.text]),
        )
        self._insert(
            "texts",
            submission=submission,
            place=origin.place,
            row=origin.row,
            id_column=origin.id_column,
            cells=json.dumps(formats.cell_pairs(essay)),
            text=essay.text,
        )
        return submission

    def _essays(
        self, assignment: Assignment, ids: Sequence[int] | None, brief: bool
    ) -> list[StoredEssay]:
        """Load the submissions with these ids, or all, with one query for each table."""
        where, values = _among(assignment, ids)
        marks = {essay: replay(entries) for essay, entries in self._ledger(assignment, ids).items()}
        results = self._results(where, values)
        texts = {} if brief else self._texts(where, values)
        # Most essays have no notes and nothing wrong, so they share those values.
        read_notes, brief_origin = cache(_strings), cache(_brief_origin)
        query = f"""
            SELECT submissions.id, submissions.given_id, submissions.name, key, prompt, notes,
                is_unreadable, is_guess, spills, characters, student, chosen_over, version, can_undo
            FROM submissions JOIN students ON student = students.id
            WHERE {where} ORDER BY submissions.id
        """
        essays = []
        for row in self._rows(query, values):
            number, given_id, name, key, prompt, notes = row[:6]
            characters, student, chosen_over, version, can_undo = row[9:]
            text, origin = "", brief_origin(*row[6:9])
            if not brief:
                text, origin = _whole_origin(origin, *texts[number])
            its_marks = marks.get(number, UNMARKED)
            essay = Essay(
                given_id,
                text,
                its_marks.grades,
                prompt,
                key,
                name,
                origin=origin,
                notes=read_notes(notes),
            )
            about = (characters, student, chosen_over, its_marks, version, bool(can_undo))
            essays.append(StoredEssay(number, essay, *about, results.get(number)))
        return essays

    def _texts(self, where: str, values: Mapping[str, Any]) -> dict[int, tuple[Any, ...]]:
        query = f"""
            SELECT id, text, place, row, id_column, cells FROM submissions
            JOIN texts ON submission = id WHERE {where}
        """
        return {row[0]: row[1:] for row in self._rows(query, values)}

    # The ledger

    def add_entries(self, assignment: Assignment, entries: Mapping[int, Entry]) -> None:
        """Add an entry to the ledger for each of these submissions."""
        self._append_to_ledger(entries)
        changes = []
        for essay, ledger in self._ledger(assignment, list(entries)).items():
            entry, marks = entries[essay], replay(ledger)
            can_undo = entry.source == "person" and entry.action != "undo"
            is_waiting = marks.decision is None and not marks.code
            changes.append((can_undo, bool(marks.grades), is_waiting, essay))
        self._conn.executemany(
            "UPDATE submissions SET version = version + 1, can_undo = ?, is_graded = ?, "
            "is_waiting = ? WHERE id = ?",
            changes,
        )

    def forbid_undoing(self, assignment: int) -> None:
        self._conn.execute("UPDATE submissions SET can_undo = 0 WHERE assignment = ?", [assignment])

    def _append_to_ledger(self, entries: Mapping[int, Entry], finish: int | None = None) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        for essay, entry in entries.items():
            self._insert(
                "ledger",
                submission=essay,
                action=entry.action,
                source=entry.source,
                file=entry.file,
                made_at=now,
                saw_scorer=entry.saw_scorer,
                grades=json.dumps(as_written(entry.grades)),
                comment=entry.comment,
                finish=finish,
                unread=json.dumps(entry.unread),
                is_superseded=entry.is_superseded,
            )

    def _ledger(self, assignment: Assignment, ids: Sequence[int] | None) -> dict[int, list[Entry]]:
        """Load these submissions' entries, without what earlier finishings issued."""
        where, values = _among(assignment, ids)
        query = f"""
            SELECT submission, action, source, grades, comment, saw_scorer, file, made_at, unread,
                is_superseded
            FROM submissions JOIN ledger ON submission = submissions.id
            WHERE {where} AND (finish IS NULL OR finish >= :since)
            ORDER BY submissions.id, ledger.id
        """
        # A file, or a finishing, gives thousands of essays the same few entries.
        read_entry = cache(lambda cells: _entry_of(assignment.setup, *cells))
        ledger = defaultdict(list)
        for row in self._rows(query, values | {"since": assignment.finishes}):
            ledger[row[0]].append(read_entry(row[1:]))
        return ledger

    # Uploads

    def uploads(self, assignment: int) -> list[Upload]:
        rows = self._conn.execute(f"{_UPLOADS} GROUP BY files.id ORDER BY files.id", [assignment])
        return list(map(_upload_of, rows))

    def upload(self, assignment: int, upload: int) -> Upload:
        query = f"{_UPLOADS} AND files.id = ? GROUP BY files.id"
        if (row := self._conn.execute(query, [assignment, upload]).fetchone()) is None:
            raise GoneError("There is no such file. It may have been removed.")
        return _upload_of(row)

    def unread_uploads(self) -> list[tuple[int, int, int]]:
        """List the assignment, id and version of each upload that waits to be read."""
        query = "SELECT assignment, id, version FROM files WHERE state = 'reading' ORDER BY id"
        return list(self._rows(query, []))

    def add_upload(self, assignment: int, name: str) -> int:
        return self._insert("files", assignment=assignment, name=name)

    def read_again(self, upload: int, picks: Picks) -> None:
        """Have an upload read anew, which makes its preview stale."""
        self._conn.execute(
            "UPDATE files SET picks = ?, state = 'reading', version = version + 1 WHERE id = ?",
            [formats.dump_picks(picks), upload],
        )

    def stage(self, upload: Upload, preview: Preview, found: Iterable[Staged]) -> None:
        """Keep what was read from an upload, unless its picks have changed meanwhile."""
        if self._conn.execute(
            "UPDATE files SET state = 'read', preview = ? WHERE id = ? AND version = ?",
            [formats.dump_preview(preview), upload.id, upload.version],
        ).rowcount:
            self._conn.execute("DELETE FROM staged WHERE file = ?", [upload.id])
            rows = ((upload.id, row.submission, formats.dump_essay(row.essay)) for row in found)
            self._conn.executemany("INSERT INTO staged VALUES (?, ?, ?)", rows)

    def staged(self, upload: int) -> list[Staged]:
        query = "SELECT essay, submission FROM staged WHERE file = ? ORDER BY rowid"
        rows = self._rows(query, [upload])
        return [Staged(formats.load_essay(essay), submission) for essay, submission in rows]

    def mark_added(self, upload: int, preview: Preview) -> None:
        self._conn.execute("DELETE FROM staged WHERE file = ?", [upload])
        self._update("files", upload, state="added", preview=formats.dump_preview(preview))

    def place_in_upload(self, upload: int, essay: int, row: int | None, is_first: bool) -> None:
        """Record that a submission is in an upload, and whether it first came with that one."""
        self._insert("submission_files", file=upload, submission=essay, row=row, is_first=is_first)

    def essays_by_row(self, upload: int) -> dict[int, int]:
        """Give the submission in each row of a sheet, by the row's number."""
        query = "SELECT row, submission FROM submission_files WHERE file = ? AND row NOTNULL"
        return dict(self._rows(f"{query} ORDER BY row", [upload]))

    def delete_upload(self, assignment: int, upload: int) -> None:
        """Delete an upload, the submissions that first came with it, and students with no other."""
        self._conn.execute(
            "DELETE FROM submissions WHERE id IN "
            "(SELECT submission FROM submission_files WHERE file = ? AND is_first)",
            [upload],
        )
        self._conn.execute(
            "DELETE FROM students WHERE assignment = ? "
            "AND NOT EXISTS (SELECT 1 FROM submissions WHERE student = students.id)",
            [assignment],
        )
        self._conn.execute("DELETE FROM files WHERE id = ?", [upload])
        self._conn.execute("DELETE FROM downloads WHERE file = ?", [upload])

    # What the background tasks find and make

    def save_prepared(self, task: Task, fallback: str | None) -> None:
        """Record that the essays are encoded, unless they have changed since the task began."""
        self._conn.execute(
            "UPDATE assignments SET prepared = ?, fallback = ? "
            "WHERE id = ? AND essays_revision = ?",
            [task.stamp, fallback, task.assignment, task.stamp],
        )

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
            SELECT id, score, raw, low, high, label, flags, traits, results.notes, p_pass, decision
            FROM submissions JOIN results ON submission = id WHERE {where}
        """
        read_strings, read_traits = cache(_strings), cache(formats.load_traits)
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

    def _rows(self, query: str, values: Sequence[Any] | Mapping[str, Any]) -> sqlite3.Cursor:
        """Run a query whose rows come as plain tuples, which are quicker to take apart."""
        cursor = self._conn.cursor()
        cursor.row_factory = None
        return cursor.execute(query, values)

    def _insert(self, table: str, /, **cells: Any) -> int:
        query = f"INSERT INTO {table} ({', '.join(cells)}) VALUES (:{', :'.join(cells)})"
        return self._conn.execute(query, cells).lastrowid or 0

    def _update(self, table: str, number: int, /, **cells: Any) -> None:
        changes = ", ".join(f"{column} = :{column}" for column in cells)
        self._conn.execute(f"UPDATE {table} SET {changes} WHERE id = :id", cells | {"id": number})


def _among(assignment: Assignment, ids: Sequence[int] | None) -> tuple[str, dict[str, Any]]:
    """Make the condition, and its values, for these submissions of an assignment or all of them."""
    if ids is None:
        return "submissions.assignment = :assignment", {"assignment": assignment.id}
    # The plus has SQLite go by the ids, and not through the whole assignment.
    where = (
        "+submissions.assignment = :assignment "
        "AND submissions.id IN (SELECT value FROM json_each(:ids))"
    )
    return where, {"assignment": assignment.id, "ids": json.dumps(ids)}


def _assignment_of(row: sqlite3.Row) -> Assignment:
    """Read a row of `assignments`, which has a column for each field."""
    cells: dict[str, Any] = dict(row) | {
        "setup": formats.load_setup(row["setup"]),
        "learning": row["learning"] and formats.load_learning(row["learning"]),
        "is_paused": bool(row["is_paused"]),
    }
    return Assignment(**cells)


def _upload_of(row: sqlite3.Row) -> Upload:
    picks = formats.load_picks(row["picks"])
    preview = row["preview"] and formats.load_preview(row["preview"])
    about = row["id"], row["name"], row["state"], row["version"]
    return Upload(*about, picks, preview, row["essays"], int(row["graded"]))


def _entry_of(
    setup: Setup,
    action: Any,
    source: GradeSource,
    grades: str,
    comment: str,
    saw_scorer: int,
    file: int | None,
    made_at: str | None,
    unread: str,
    is_superseded: int,
) -> Entry:
    """Read a row of the ledger. A code, or a grade on an earlier scale, has no value."""
    written, time = json.loads(grades), datetime.fromisoformat(made_at) if made_at else None
    in_order = [trait for trait in dict.fromkeys([*setup.scores, *written]) if trait in written]
    given = tuple(
        Grade(
            trait,
            None if action == "code" else setup.scores.get(trait, {}).get(written[trait]),
            source,
            written[trait],
            given_at=time,
            saw_scorer=bool(saw_scorer),
        )
        for trait in in_order
    )
    about = bool(saw_scorer), file, time, _strings(unread), bool(is_superseded)
    return Entry(action, source, given, comment, *about)


def _brief_origin(is_unreadable: int, is_guess: int, spills: int) -> Origin:
    return Origin(is_unreadable=bool(is_unreadable), is_guess=bool(is_guess), spills=bool(spills))


def _whole_origin(
    brief: Origin, text: str, place: str, row: int | None, id_column: str | None, cells: str
) -> tuple[str, Origin]:
    its_cells = formats.cells_of(json.loads(cells), text)
    return text, replace(brief, place=place, row=row, cells=its_cells, id_column=id_column)


def _result_cells(result: Result) -> tuple[Any, ...]:
    scores = result.score, result.raw, result.low, result.high, result.label
    lists = json.dumps(result.flags), formats.dump_traits(result.traits), json.dumps(result.notes)
    return *scores, *lists, result.p_pass, result.decision


def _strings(cell: str) -> tuple[str, ...]:
    return tuple(json.loads(cell))
