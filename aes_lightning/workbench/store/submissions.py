"""The store's students and their submissions."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from aes_lightning.core.essay import Essay, Origin
from aes_lightning.files import fingerprint
from aes_lightning.workbench.ledger import UNMARKED
from aes_lightning.workbench.records import Assignment, Counts, GoneError, StoredEssay
from aes_lightning.workbench.store import formats
from aes_lightning.workbench.store.findings import Findings
from aes_lightning.workbench.store.queries import among, strings

# A name that the teacher gave, or else a gradebook's, or else that of the student whom it joined.
_KNOWN_AS = """
    CASE WHEN is_named THEN coalesce(nullif(students.name, ''), students.given_id)
        WHEN listed_as != '' THEN listed_as
        WHEN is_joined THEN coalesce(nullif(students.name, ''), students.given_id)
        ELSE '' END
"""


class Submissions(Findings):
    def essays(
        self, assignment: Assignment, ids: Sequence[int] | None = None, *, brief: bool = False
    ) -> list[StoredEssay]:
        """List the submissions with these ids, or all, oldest first.

        A `brief` essay has no text, and of its origin only what was wrong there. That is all that
        a list of the class needs, and is much quicker to load.
        """
        return self._essays(assignment, ids, brief)

    def essay(self, assignment: Assignment, essay: int) -> StoredEssay:
        if not (found := self._essays(assignment, [essay], brief=False)):
            raise GoneError("There is no such essay. Its file may have been removed.")
        return found[0]

    def counts(self, assignment: int) -> Counts:
        """Count an assignment's essays. A quiz's are its responses, and the rest is of answers."""
        query = """
            SELECT count(*), total(characters > 0), total(is_graded),
                total(characters > 0 AND is_graded), total(characters > 0 AND is_waiting),
                total(is_screened IS NULL), total(is_screened = 0)
            FROM submissions WHERE assignment = ?
        """
        whole, *parts = (
            Counts(*map(int, self._conn.execute(query, [part]).fetchone()))
            for part in self.with_questions(assignment)
        )
        if not parts:
            return whole
        return Counts(*map(sum, zip(*parts, strict=True)))._replace(essays=whole.essays)

    def concerned(self, assignment: Assignment) -> list[StoredEssay]:
        """List the essays with an unread concern, in all of a quiz if this is or is in one."""
        query = """
            SELECT id FROM assignments WHERE ? IN (id, quiz) AND EXISTS (
                SELECT 1 FROM submissions WHERE assignment = assignments.id AND concerns != '[]'
            ) ORDER BY id
        """
        parts = [self.assignment(part) for (part,) in self._rows(query, [assignment.whole])]
        return [s for p in parts for s in self.essays(p, self.unread_concerns(p), brief=True)]

    def questions_set(self, quiz: int) -> set[frozenset[int]]:
        """Give the sets of questions that students had: one, unless they were drawn at random."""
        query = """
            SELECT json_group_array(assignment) FROM submissions
            WHERE assignment IN (SELECT id FROM assignments WHERE quiz = ?) GROUP BY response
        """
        return {frozenset(json.loads(cell)) for (cell,) in set(self._rows(query, [quiz]))}

    def answers_in(self, responses: Sequence[int]) -> list[int]:
        query = "SELECT id FROM submissions WHERE response IN (SELECT value FROM json_each(?))"
        return [answer for (answer,) in self._rows(query, [json.dumps(responses)])]

    def next_at_random(self, assignment: int) -> int | None:
        """Find the next essay in a random order, which keeps the graded ones a fair sample."""
        query = """
            SELECT id FROM submissions WHERE assignment = ? AND is_waiting = 1 AND characters > 0
            ORDER BY turn, id LIMIT 1
        """
        row = self._conn.execute(query, [assignment]).fetchone()
        return row and row["id"]

    def ranking(self, assignment: int) -> list[tuple[int, float, bool, bool]]:
        """List each essay that has text, how good it seems, and whether it is graded or waits.

        Its length stands in while any that is graded or waits has not been ranked.
        """
        query = """
            SELECT id, iif(max(ranking IS NULL AND (is_graded OR is_waiting)) OVER (),
                    characters, coalesce(ranking, avg(ranking) OVER (), 0)),
                is_graded, is_waiting
            FROM submissions WHERE assignment = ? AND characters > 0 ORDER BY turn, id
        """
        return list(self._rows(query, [assignment]))

    def save_ranking(self, ranking: Mapping[int, float]) -> None:
        query = "UPDATE submissions SET ranking = ? WHERE id = ?"
        self._conn.executemany(query, ((value, essay) for essay, value in ranking.items()))

    def search(self, assignment: int, words: str) -> set[int]:
        """Find the submissions that have these words in their student's name or id, or text."""
        wanted = words.casefold()
        query = """
            SELECT submissions.id, submissions.name, submissions.given_id, students.name,
                students.given_id, listed_as, text
            FROM submissions JOIN texts ON submission = submissions.id
            JOIN students ON student = students.id WHERE submissions.assignment = ?
        """
        rows = self._rows(query, [assignment])
        return {essay for essay, *cells in rows if any(wanted in cell.casefold() for cell in cells)}

    def without_file(self, assignment: int) -> list[int]:
        """List the submissions whose files have all been removed."""
        query = """
            SELECT id FROM submissions WHERE assignment = ?
            AND NOT EXISTS (SELECT 1 FROM submission_files WHERE submission = id) ORDER BY id
        """
        return [essay for (essay,) in self._rows(query, [assignment])]

    def add_essay(
        self, assignment: int, student: int, essay: Essay, response: int | None = None
    ) -> int:
        """Add a submission. Its grades go by `add_entries`."""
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
            submitted=formats.time_cell(origin),
            serial=origin.serial,
            is_screened=None if essay.text else True,
            # A quiz asks what a student knows, and a short answer need be no sentence.
            is_corrected=response is not None,
            response=response,
            text_hash=fingerprint(essay.text),
            # The order of `train`'s to-grade.csv.
            turn=fingerprint([0, essay.id, essay.text]),
        )
        self._insert("texts", submission=submission, text=essay.text, **_origin_cells(essay))
        return submission

    def settle_responses(self, quiz: int) -> None:
        """Give each answer its response's student. A response's text is read only as answers."""
        self._conn.execute(
            """
            UPDATE submissions AS answer SET (student, given_id, name, is_joined) = (
                SELECT student, given_id, name, is_joined FROM submissions
                WHERE id = answer.response
            ) WHERE assignment IN (SELECT id FROM assignments WHERE quiz = ?)
            """,
            [quiz],
        )
        query = "UPDATE submissions SET is_screened = 1, is_corrected = 1 WHERE assignment = ?"
        self._conn.execute(query, [quiz])

    def read_anew(self, submission: int, student: int, essay: Essay) -> None:
        """Give a submission the student and the origin that a corrected file has for it."""
        self._update("submissions", submission, student=student, given_id=essay.id, name=essay.name)
        self._conn.execute(
            "UPDATE texts SET place = :place, row = :row, id_column = :id_column, cells = :cells "
            "WHERE submission = :submission",
            _origin_cells(essay) | {"submission": submission},
        )

    def note_submitted(self, submission: int, origin: Origin) -> None:
        """Keep the later time and serial number, since a student may send an earlier text again."""
        self._conn.execute(
            """
            UPDATE submissions SET
                submitted = coalesce(max(submitted, :time), submitted, :time),
                serial = coalesce(max(serial, :serial), serial, :serial)
            WHERE id = :id
            """,
            {"id": submission, "time": formats.time_cell(origin), "serial": origin.serial},
        )

    def delete_essays(self, assignment: int, essays: Sequence[int]) -> None:
        where, values = among(assignment, essays)
        self._conn.execute(f"DELETE FROM submissions WHERE {where}", values)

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

    def add_student(self, assignment: int, essay: Essay) -> int:
        about = {"key": essay.student, "given_id": essay.id, "name": essay.name}
        return self._insert("students", assignment=assignment, **about)

    def move_essay(self, essay: int, student: int, *, is_joined: bool) -> None:
        self._update("submissions", essay, student=student, is_joined=is_joined, chosen_over=0)

    def name_student(self, student: int, given_id: str, name: str) -> None:
        self._update("students", student, given_id=given_id, name=name, is_named=True)

    def named_students(self, assignment: int) -> dict[int, tuple[str, str]]:
        """Give the id and the name of each student whom the teacher has named."""
        query = "SELECT id, given_id, name FROM students WHERE assignment = ? AND is_named"
        return {student: (id_, name) for student, id_, name in self._rows(query, [assignment])}

    def list_students(self, names: Mapping[int, str]) -> bool:
        """Give these submissions' students a gradebook's names, and tell if any has changed."""
        query = """
            UPDATE students SET listed_as = :name
            WHERE id = (SELECT student FROM submissions WHERE id = :essay) AND listed_as != :name
        """
        rows = ({"essay": essay, "name": name} for essay, name in names.items())
        return self._conn.executemany(query, rows).rowcount > 0

    def unlist_students(self, assignment: int) -> None:
        self._conn.execute("UPDATE students SET listed_as = '' WHERE assignment = ?", [assignment])

    def drop_students_without_essays(self, assignment: int) -> None:
        self._conn.execute(
            "DELETE FROM students WHERE assignment = ? "
            "AND NOT EXISTS (SELECT 1 FROM submissions WHERE student = students.id)",
            [assignment],
        )

    def _essays(
        self, assignment: Assignment, ids: Sequence[int] | None, brief: bool
    ) -> list[StoredEssay]:
        """Load the submissions with these ids, or all, with one query for each table."""
        where, values = among(assignment.id, ids)
        marks, results = self.marks(assignment, ids), self._results(where, values)
        texts = {} if brief else self._texts(where, values)
        # Most essays have no notes and nothing wrong, so they share those values.
        read_strings, brief_origin = cache(strings), cache(_brief_origin)
        read_points = cache(formats.load_points)
        query = f"""
            SELECT submissions.id, submissions.given_id, submissions.name, students.key, prompt,
                notes, is_unreadable, is_guess, spills, submitted, serial, characters, student,
                {_KNOWN_AS}, is_joined, chosen_over, concerns, is_screened, is_graded, version,
                EXISTS (
                    SELECT 1 FROM margin_notes
                    WHERE submission = submissions.id AND kind = 'comment' AND NOT is_dropped
                ), response, alike, flags, points
            FROM submissions JOIN students ON student = students.id
            WHERE {where} ORDER BY submissions.id
        """
        essays = []
        for row in self._rows(query, values):
            number, given_id, name, key, prompt, notes = row[:6]
            characters, student, known_as, is_joined, chosen_over = row[11:16]
            concerns, is_screened, is_graded, version, has_comments = row[16:21]
            response, alike, flags, points = row[21:]
            text, origin = "", brief_origin(*row[6:11])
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
                notes=read_strings(notes),
            )
            stored = StoredEssay(
                number,
                essay,
                characters,
                student,
                known_as,
                bool(is_joined),
                chosen_over,
                read_strings(concerns),
                is_screened == 0,
                its_marks,
                bool(is_graded),
                version,
                results.get(number),
                bool(has_comments),
                assignment.id,
                response,
                alike,
                read_strings(flags),
                points and read_points(points),
            )
            essays.append(stored)
        return essays

    def _texts(self, where: str, values: Mapping[str, Any]) -> dict[int, tuple[Any, ...]]:
        query = f"""
            SELECT id, text, place, row, id_column, cells FROM submissions
            JOIN texts ON submission = id WHERE {where}
        """
        return {row[0]: row[1:] for row in self._rows(query, values)}


def _origin_cells(essay: Essay) -> dict[str, Any]:
    origin, cells = essay.origin, json.dumps(formats.cell_pairs(essay))
    return {"place": origin.place, "row": origin.row, "id_column": origin.id_column, "cells": cells}


def _brief_origin(
    is_unreadable: int, is_guess: int, spills: int, submitted: str | None, serial: int | None
) -> Origin:
    return Origin(
        is_unreadable=bool(is_unreadable),
        is_guess=bool(is_guess),
        spills=bool(spills),
        submitted=formats.time_of(submitted),
        serial=serial,
    )


def _whole_origin(
    brief: Origin, text: str, place: str, row: int | None, id_column: str | None, cells: str
) -> tuple[str, Origin]:
    its_cells = formats.cells_of(json.loads(cells), text)
    return text, replace(brief, place=place, row=row, cells=its_cells, id_column=id_column)
