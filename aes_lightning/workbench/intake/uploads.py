"""An upload's life: it is received, read and previewed, and then added or removed."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from aes_lightning.errors import InputError
from aes_lightning.files import fingerprint, writing
from aes_lightning.text.phrases import counted
from aes_lightning.workbench.assignments import find_assignment, note_change, unfinished
from aes_lightning.workbench.errors import ConflictError, GoneError
from aes_lightning.workbench.grading import take_file_grade
from aes_lightning.workbench.intake.merging import Placed, outcome_of, place_submissions
from aes_lightning.workbench.intake.reading import Picks, Preview, Submission
from aes_lightning.workbench.limits import check_size
from aes_lightning.workbench.store import Db, Store, packed, unpacked


class Upload(NamedTuple):
    id: int
    name: str
    state: Literal["reading", "read", "added"]
    version: int
    picks: Picks
    preview: Preview | None
    essays: int
    graded: int
    """Of the essays that came with it."""


_SELECT = """
    SELECT *, (SELECT count(*) FROM essays WHERE upload = uploads.id) AS essays,
        (SELECT count(grade) FROM essays WHERE upload = uploads.id) AS graded
    FROM uploads WHERE assignment = ?
"""


def uploads_of(db: Db, assignment: int) -> list[Upload]:
    return list(map(_of_row, db.execute(f"{_SELECT} ORDER BY id", [assignment])))


def find_upload(db: Db, assignment: int, upload: int) -> Upload:
    row = db.execute(f"{_SELECT} AND id = ?", [assignment, upload]).fetchone()
    if row is None:
        raise GoneError("There is no such file. It may have been removed.")
    return _of_row(row)


def _of_row(row: Any) -> Upload:
    picks = Picks.model_validate_json(row["choices"])
    preview = row["preview"] and Preview.model_validate_json(row["preview"])
    about = (row[name] for name in ("id", "name", "state", "version"))
    return Upload._make([*about, picks, preview, row["essays"], row["graded"]])


def receive(store: Store, assignment: int, name: str, scratch: Path) -> int:
    """`scratch` is the file, in the store's folder. It is moved into place."""
    with writing(name), scratch.open("rb+") as file:
        os.fsync(file.fileno())
    with store.writing() as db:
        find_assignment(db, assignment)
        query = "INSERT INTO uploads (assignment, name) VALUES (?, ?) RETURNING id"
        (upload,) = db.execute(query, [assignment, name]).fetchone()
        with writing(path := store.upload_path(assignment, upload)):
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch.replace(path)
    return upload


def repick(store: Store, assignment: int, upload: int, picks: Picks) -> None:
    with store.writing() as db:
        old = find_upload(db, assignment, upload)
        if old.state == "added":
            raise ConflictError("This file has been added. To read it otherwise, remove it first.")
        if old.preview and picks.sheet != old.preview.picks.sheet:
            picks = Picks(sheet=picks.sheet)
        db.execute(
            "UPDATE uploads SET choices = ?, state = 'reading', version = version + 1 WHERE id = ?",
            [picks.model_dump_json(), upload],
        )


def stage(
    store: Store, assignment: int, read: Upload, preview: Preview, found: Sequence[Submission]
) -> None:
    """Keep what was read, unless the picks have changed meanwhile."""
    # A sheet that cannot be read must not take the list of sheets with it.
    if read.preview and not preview.outline.sheets:
        preview.outline.sheets = read.preview.outline.sheets
    with store.reading() as db:
        if preview.kind == "gradebook":
            preview.outcome = f"A gradebook, with rows for {counted(len(found), 'essay')}."
        else:
            preview.outcome = outcome_of(place_submissions(db, assignment, found))
    with store.writing() as db:
        if db.execute(
            "UPDATE uploads SET state = 'read', preview = ? WHERE id = ? AND version = ?",
            [preview.model_dump_json(), read.id, read.version],
        ).rowcount:
            db.execute("DELETE FROM staged WHERE upload = ?", [read.id])
            rows = ((read.id, packed(own._asdict())) for own in found)
            db.executemany("INSERT INTO staged VALUES (?, ?)", rows)


def add_upload(store: Store, assignment: int, upload: int, version: int) -> None:
    with store.writing() as db:
        found = find_upload(db, assignment, upload)
        if found.state == "added":
            return
        if found.state != "read" or found.version != version or (preview := found.preview) is None:
            raise ConflictError("The file has been read in another way since. Look at it again.")
        if preview.problem:
            raise InputError(preview.problem)
        rows = db.execute("SELECT submission FROM staged WHERE upload = ? ORDER BY rowid", [upload])
        submissions = [Submission(**unpacked(cell)) for (cell,) in rows]
        if preview.kind != "gradebook":
            unfinished(db, assignment)
            placed = place_submissions(db, assignment, submissions)
            preview.outcome = outcome_of(placed)
            _add_essays(db, assignment, upload, placed, preview)
        elif not find_assignment(db, assignment).finished:
            _take_grades(db, assignment, [(own.essay, own) for own in submissions], preview)
        db.execute("DELETE FROM staged WHERE upload = ?", [upload])
        query = "UPDATE uploads SET state = 'added', preview = ? WHERE id = ?"
        db.execute(query, [preview.model_dump_json(), upload])


def _add_essays(
    db: Db, assignment: int, upload: int, placed: Sequence[Placed], preview: Preview
) -> None:
    new = [own.submission for own in placed if own.same_as is None]
    query = "SELECT count(*), total(characters) FROM essays WHERE assignment = ?"
    essays, characters = db.execute(query, [assignment]).fetchone()
    check_size(essays + len(new), int(characters) + sum(len(own.text) for own in new))
    ids = [own.same_as or _insert(db, assignment, upload, own) for own in placed]
    pairs = [(essay, own.submission) for essay, own in zip(ids, placed, strict=True)]
    rows = [(upload, own.row, essay) for essay, own in pairs if own.row is not None]
    db.executemany("INSERT INTO sheet_rows VALUES (?, ?, ?)", rows)
    _take_grades(db, assignment, pairs, preview)
    if new:
        note_change(db, assignment, of_essays=True)
        # A gradebook that was dropped in with these essays can now be matched to them.
        db.execute(
            "UPDATE uploads SET state = 'reading', version = version + 1 WHERE assignment = ? "
            "AND state = 'read' AND json_extract(preview, '$.kind') = 'gradebook'",
            [assignment],
        )


def _insert(db: Db, assignment: int, upload: int, placed: Placed) -> int:
    own, is_superseded = placed.submission, False
    if placed.is_second:
        # The later submission counts, unless it has nothing to read.
        is_superseded = not own.text
        query = "UPDATE essays SET is_superseded = 1 WHERE assignment = ? AND student = ? AND ?"
        db.execute(query, [assignment, placed.student, not is_superseded])
    cells = {
        "assignment": assignment,
        "upload": upload,
        "given_id": own.given_id,
        "name": own.name,
        "student": placed.student,
        "is_superseded": is_superseded,
        "text_hash": placed.text_hash,
        "characters": len(own.text),
        "is_unreadable": own.is_unreadable,
        "notes": packed(own.notes),
        "doubt": own.doubt,
        "code": own.code,
        # The order of `train`'s to-grade.csv.
        "turn": fingerprint([0, own.given_id, own.text]),
    }
    query = f"INSERT INTO essays ({', '.join(cells)}) VALUES (:{', :'.join(cells)}) RETURNING id"
    (essay,) = db.execute(query, cells).fetchone()
    db.execute("INSERT INTO texts VALUES (?, ?, ?)", [essay, packed(own.cells), own.text])
    return essay


def _take_grades(
    db: Db, assignment: int, pairs: Sequence[tuple[int | None, Submission]], preview: Preview
) -> None:
    graded = [(essay, own.grade) for essay, own in pairs if essay and own.grade]
    if taken := sum(take_file_grade(db, essay, grade) for essay, grade in graded):
        note_change(db, assignment)
        preview.outcome += f" {counted(taken, 'grade')} taken from it."
    query = "SELECT 1 FROM essays WHERE id = ? AND grade IS NOT ?"
    if other := sum(bool(db.execute(query, [e, packed(own)]).fetchone()) for e, own in graded):
        preview.outcome += f" Where it differs from a grade given before ({other:,}), that stays."


def remove_upload(store: Store, assignment: int, upload: int, graded: int) -> None:
    """With the essays that came in it. `graded` is how many the page said have a grade."""
    with store.writing() as db:
        found = find_upload(db, assignment, upload)
        if found.graded > graded:
            raise ConflictError("More of its essays have been graded since. Reload to see them.")
        if found.essays:
            unfinished(db, assignment)
            note_change(db, assignment, of_essays=True)
        db.execute("DELETE FROM uploads WHERE id = ?", [upload])
        db.execute("DELETE FROM downloads WHERE upload = ?", [upload])
        # A student whose later submission has gone is left with the last of the others.
        db.execute(
            """
            UPDATE essays SET is_superseded = 0 WHERE id IN (
                SELECT max(id) FROM essays WHERE assignment = ? AND student != ''
                GROUP BY student HAVING min(is_superseded)
            )
            """,
            [assignment],
        )
    if found.essays:
        store.copies_path(assignment).unlink(missing_ok=True)
