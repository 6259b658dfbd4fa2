"""The steps from each version of the store's tables to the next.

The store's version is the number of `MIGRATIONS` that it has had. Never change one that has been
released: add another, and a stored workbench for its tests. A step uses only SQL and plain values,
so that no later change to the package's types can alter what it does.
"""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any

from aes_lightning.errors import InputError
from aes_lightning.workbench.store.tables import TABLES_1, TABLES_2

_SET_ASIDE_1 = """
ALTER TABLE uploads RENAME TO files;
ALTER TABLE files RENAME COLUMN choices TO picks;
ALTER TABLE files ADD COLUMN is_matched INTEGER NOT NULL DEFAULT 1;
ALTER TABLE assignments ADD COLUMN unlearned INTEGER NOT NULL DEFAULT 0;
ALTER TABLE assignments ADD COLUMN edition INTEGER NOT NULL DEFAULT 0;
ALTER TABLE assignments ADD COLUMN changes TEXT NOT NULL DEFAULT '[]';
ALTER TABLE assignments ADD COLUMN left_out TEXT NOT NULL DEFAULT '[]';
ALTER TABLE assignments ADD COLUMN without_answer TEXT;
ALTER TABLE assignments ADD COLUMN is_quiz INTEGER NOT NULL DEFAULT 0;
ALTER TABLE assignments ADD COLUMN quiz INTEGER REFERENCES assignments ON DELETE CASCADE;
ALTER TABLE downloads RENAME COLUMN upload TO file;
ALTER TABLE texts RENAME TO texts_1;
ALTER TABLE copies RENAME TO copies_1;
ALTER TABLE staged RENAME TO staged_1;
DROP INDEX copies_of_others;
"""

# A student takes the id of their first essay, and a submission keeps its essay's. The language
# model's screen runs when essays are prepared, so that is done again. Gradebooks are matched again
# for their students' names.
_COPY_1_TO_2 = """
INSERT INTO sqlite_sequence SELECT 'submissions', seq FROM sqlite_sequence WHERE name = 'essays';
CREATE TEMP VIEW essays_1 AS
    SELECT *, min(id) OVER alike AS first, max(id) OVER alike AS latest FROM essays
    WINDOW alike AS (PARTITION BY assignment, student, iif(student = '', id, 0));
INSERT INTO students
    SELECT id, assignment, student, given_id, name, 0, '' FROM essays_1 WHERE id = first;
INSERT INTO submissions
    SELECT id, assignment, first, 'all', given_id, name, notes, characters, is_unreadable,
        doubt LIKE 'The student sent%', doubt LIKE 'Its row has%', text_hash, turn,
        iif(is_superseded OR first = latest OR id = latest AND characters, 0, latest),
        version, grade NOTNULL, origin IS NULL AND code = '', 0, NULL, NULL,
        iif(characters, NULL, 1), '[]', 0, NULL, NULL, NULL, '[]', NULL
    FROM essays_1;
DROP VIEW essays_1;
INSERT INTO submission_files SELECT upload, essay, number FROM sheet_rows;
INSERT OR IGNORE INTO submission_files SELECT upload, id, NULL FROM essays;
UPDATE assignments SET prepared = -1
    WHERE json_extract(setup, '$.model') = 'hybrid' AND fallback IS NULL;
UPDATE files SET is_matched = state != 'added'
    WHERE json_extract(preview, '$.kind') = 'gradebook';
INSERT INTO copies SELECT essay, other, words FROM copies_1;
"""

_DROP_1 = """
DROP TABLE staged_1;
DROP TABLE copies_1;
DROP TABLE texts_1;
DROP TABLE sheet_rows;
DROP TABLE essays;
"""

_Json = dict[str, Any]


def migrate(conn: sqlite3.Connection, name: str) -> None:
    """Bring a store up to the latest version. Each step is made whole or not at all."""
    (version,) = conn.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise InputError(
            f"{name} is of version {version}, and this release knows only {len(MIGRATIONS)}. "
            "Upgrade aes_lightning."
        )
    for number, step in enumerate(MIGRATIONS[version:], start=version + 1):
        conn.execute("BEGIN IMMEDIATE")
        with conn:
            step(conn)
            conn.execute(f"PRAGMA user_version = {number}")


def _run(conn: sqlite3.Connection, script: str) -> None:
    """Run a script inside the open transaction, which `executescript` would commit first."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            conn.execute(statement)
            statement = ""


def _to_version_1(conn: sqlite3.Connection) -> None:
    _run(conn, TABLES_1)


def _to_version_2(conn: sqlite3.Connection) -> None:
    """Part the essays into students, submissions, results and a ledger. No file on disk moves."""
    _run(conn, _SET_ASIDE_1 + TABLES_2 + _COPY_1_TO_2)
    for assignment in conn.execute("SELECT * FROM assignments").fetchall():
        criteria = json.loads(assignment["setup"])["criteria"]
        labels = {criterion["name"]: criterion["labels"] for criterion in criteria}
        query = "SELECT * FROM files WHERE assignment = ?"
        files = conn.execute(query, [assignment["id"]]).fetchall()
        with_grades = [file for file in files if "taken from it" in (file["preview"] or "")]
        for file in files:
            _move_texts(conn, file)
            _move_staged(conn, file, labels)
        query = "SELECT * FROM essays WHERE assignment = ? ORDER BY id"
        for essay in conn.execute(query, [assignment["id"]]).fetchall():
            for entry in _entries(essay, criteria[0]["name"]):
                grades = entry["grades"]
                entry["grades"] = {trait: grades[trait] for trait in labels if trait in grades}
                _insert(conn, "ledger", _whole_entry(conn, essay, entry, with_grades))
            if essay["result"]:
                result = _result(json.loads(essay["result"]), labels)
                _insert(conn, "results", {"submission": essay["id"]} | result)
    _run(conn, _DROP_1)


MIGRATIONS = [_to_version_1, _to_version_2]


def _insert(conn: sqlite3.Connection, table: str, row: _Json) -> None:
    cells = [json.dumps(cell) if isinstance(cell, list | dict) else cell for cell in row.values()]
    places = ", ".join("?" * len(cells))
    conn.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({places})", cells)


def _move_texts(conn: sqlite3.Connection, file: sqlite3.Row) -> None:
    preview = json.loads(file["preview"] or "null")
    query = """
        SELECT id, given_id, student, row, cells, text FROM essays
        JOIN texts_1 ON essay = id JOIN submission_files ON submission = id AND file = upload
        WHERE upload = ?
    """
    for essay in conn.execute(query, [file["id"]]):
        # A student's key is their id, a bar, and their name.
        given_id = essay["given_id"] if essay["student"].partition("|")[0] else None
        origin = _origin(json.loads(essay["cells"]), given_id, preview)
        row = {"submission": essay["id"], "place": file["name"], "row": essay["row"]}
        _insert(conn, "texts", row | origin | {"text": essay["text"]})


def _move_staged(conn: sqlite3.Connection, file: sqlite3.Row, labels: _Json) -> None:
    # A file that is being read again, perhaps on another scale, gets new rows when that ends.
    if file["state"] != "read":
        return
    preview = json.loads(file["preview"])
    query = "SELECT submission FROM staged_1 WHERE upload = ? ORDER BY rowid"
    for (cell,) in conn.execute(query, [file["id"]]):
        old = json.loads(cell)
        written = old["grade"] or {}
        grades = [
            [trait, _score(written[trait], labels[trait]), "file", written[trait], ""]
            for trait in labels
            if trait in written
        ]
        if old["code"]:
            grades = [[next(iter(labels)), None, "file", old["code"], ""]]
        origin = _origin(old["cells"], old["given_id"] if old["has_own_id"] else None, preview)
        origin |= {
            "place": file["name"],
            # A row of a table in a ZIP lost its number, and with None would pass for a document.
            "row": old["row"] if old["has_own_id"] else old["row"] or 0,
            "is_unreadable": old["is_unreadable"],
            "is_guess": old["doubt"].startswith("The student sent"),
            "spills": old["doubt"].startswith("Its row has"),
        }
        essay = {key: old[key] for key in ("text", "name", "notes")}
        essay |= {"id": old["given_id"], "prompt": "all", "grades": grades, "origin": origin}
        _insert(conn, "staged", {"file": file["id"], "submission": old["essay"], "essay": essay})


def _origin(cells: dict[str, str], given_id: str | None, preview: _Json) -> _Json:
    """Recover the order of an essay's cells, which version 1 sorted, and the column of its id."""
    of_a_platform = ["student id", "name", "file"]
    order = of_a_platform if preview["kind"] == "documents" else preview["outline"]["columns"]
    headings = [heading for heading in dict.fromkeys([*order, *cells]) if heading in cells]
    likely = [preview["picks"]["id"], *headings] if given_id else []
    return {
        "cells": [[heading, cells[heading]] for heading in headings],
        "id_column": next((heading for heading in likely if cells.get(heading) == given_id), None),
    }


def _entries(essay: sqlite3.Row, main: str) -> Iterator[_Json]:
    """Give entries that add up to an essay's marks, and whose last undoes to the earlier ones."""
    if essay["code"]:
        yield _entry("code", "file", {main: essay["code"]}, "", saw_scorer=False)
    marks = {key: essay[key] for key in ("origin", "comment", "is_checked")}
    marks |= {key: json.loads(essay[key] or "null") for key in ("grade", "blind_grade")}
    first = json.loads(essay["before"]) if essay["before"] else marks
    if first["is_checked"] and first["blind_grade"]:
        yield _entry("grade", _source(first), first["blind_grade"], "", saw_scorer=False)
    if first["origin"] == "file" and first["comment"] and not first["is_checked"]:
        yield _entry("skip", "person", {}, first["comment"], saw_scorer=False)
    if first["origin"] or first["comment"]:
        yield _last_entry(first)
    if essay["before"]:
        yield _last_entry(marks)
    if essay["final"]:
        final = json.loads(essay["final"])
        source = {"scorer": "scorer", "teacher": _source(marks), "": "person"}[final["graded_by"]]
        saw_scorer = final["graded_by"] == "teacher" and marks["origin"] == "review"
        yield _entry("issue", source, final["grade"], marks["comment"], saw_scorer) | {
            "unread": final["unread"],
            "is_superseded": essay["is_superseded"],
        }


def _whole_entry(
    conn: sqlite3.Connection, essay: sqlite3.Row, entry: _Json, with_grades: list[sqlite3.Row]
) -> _Json:
    """Add what version 1 did not keep: an entry's file if that is sure, or the reasons it saw.

    `with_grades` are the files from which any grades were taken.
    """
    entry = entry | {"submission": essay["id"]}
    if entry["action"] == "issue":
        return entry
    if entry["action"] == "code":
        (name,) = conn.execute("SELECT name FROM files WHERE id = ?", [essay["upload"]]).fetchone()
        return entry | {"file": essay["upload"], "file_name": name}
    if entry["source"] == "file":
        query = "SELECT file FROM submission_files WHERE submission = ?"
        holding = {file for (file,) in conn.execute(query, [essay["id"]])}
        likely = [
            file
            for file in with_grades
            if file["id"] in holding or json.loads(file["preview"])["kind"] != "sheet"
        ]
        is_sure = len(likely) == 1
        return (
            entry | {"file": likely[0]["id"], "file_name": likely[0]["name"]} if is_sure else entry
        )
    if not entry["saw_scorer"] or entry["action"] == "clear":
        return entry
    query = """
        SELECT 'copy:' || other FROM copies WHERE submission = :id
        UNION SELECT 'copy:' || submission FROM copies WHERE other = :id
        UNION SELECT 'submission:' || id FROM submissions
            WHERE student = (SELECT student FROM submissions WHERE id = :id)
    """
    seen = ["file", f"code:{essay['code']}"]
    seen += [key for (key,) in conn.execute(query, {"id": essay["id"]})]
    seen += [f"flag:{flag}" for flag in json.loads(essay["result"] or "{}").get("flags", [])]
    return entry | {"seen": seen}


def _last_entry(marks: _Json) -> _Json:
    """Give the entry that leaves an essay with these marks."""
    grade, comment = marks["grade"] or {}, marks["comment"]
    if marks["origin"] is None:
        return _entry("clear", "person", {}, comment, saw_scorer=True)
    if marks["origin"] == "review":
        return _entry("grade" if grade else "no_grade", "person", grade, comment, saw_scorer=True)
    if marks["is_checked"]:
        return _entry("confirm", "person", grade, comment, saw_scorer=True)
    return _entry("grade" if grade else "skip", _source(marks), grade, comment, saw_scorer=False)


def _entry(action: str, source: str, grades: _Json, comment: str, saw_scorer: bool) -> _Json:
    return {
        "action": action,
        "source": source,
        "grades": grades,
        "comment": comment,
        "saw_scorer": saw_scorer,
    }


def _source(marks: _Json) -> str:
    return "file" if marks["origin"] == "file" else "person"


def _result(old: _Json, labels: _Json) -> _Json:
    """Turn a result's grades, which version 1 kept as they are written, into scores."""
    main, *others = labels

    def scored(trait: str) -> _Json:
        written = old["grade"].get(trait)
        score = None if written is None else _score(written, labels[trait])
        label = written if labels[trait] else None
        return {"score": score, "raw": None, "low": None, "high": None, "label": label}

    result = scored(main) | {key: old[key] for key in ("raw", "flags", "p_pass", "decision")}
    if old["interval"]:
        result["low"], result["high"] = (_score(end, labels[main]) for end in old["interval"])
    traits = {trait: scored(trait) for trait in others if trait in old["grade"]}
    return result | {"traits": traits, "notes": []}


def _score(written: str, labels: list[str]) -> float:
    return labels.index(written) + 1.0 if written in labels else float(written)
