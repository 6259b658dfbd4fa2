"""The store's versions, and that it has all the SQL. Never remake the folders in `stored/`."""

import ast
import itertools
import json
import os
import re
import shutil
import signal
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

import aes_lightning
from aes_lightning import InputError
from aes_lightning.errors import Notes
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.reader import read_essays
from aes_lightning.io.input_file import InputFile
from aes_lightning.workbench.ledger import as_written
from aes_lightning.workbench.store import DATABASE, Store, migrations
from tests.io.making import zip_file
from tests.running import read_json
from tests.workbench import test_stored
from tests.workbench.bench import ROWS, Bench, table, work

STORED = Path(__file__).parents[1] / "stored/workbench-1"
SQL = re.compile(
    r"\b(SELECT\s.+\sFROM|(INSERT|REPLACE)\s+INTO|UPDATE\s+\S+\s+SET|DELETE\s+FROM|PRAGMA"
    r"|(CREATE|ALTER|DROP)\s+(TABLE|INDEX))\b",
    re.DOTALL,
)


@pytest.fixture
def old(tmp_path):
    return Store(shutil.copytree(STORED / "workbench", tmp_path / "workbench"))


@pytest.fixture
def two_assignments(tmp_path):
    return Store(shutil.copytree(test_stored.STORED / "workbench", tmp_path / "two"))


def shown(bench):
    return [
        [
            line.stored.who,
            line.standing.written,
            line.standing.graded_by,
            line.stored.marks.comment,
            [reason.title for reason in line.reasons],
        ]
        for line in bench.lines
    ]


def run_sql(store, query, *values):
    with closing(sqlite3.connect(store.folder / DATABASE, isolation_level=None)) as conn:
        return conn.execute(query, values).fetchall()


def contents_of(store):
    """Give a store's version, and all its tables and rows."""
    with closing(sqlite3.connect(store.folder / DATABASE)) as conn:
        assert conn.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert conn.execute("PRAGMA foreign_key_check").fetchall() == []
        tables = conn.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall()
        rows = [conn.execute(f"SELECT * FROM {name}").fetchall() for name, _ in tables]
        return conn.execute("PRAGMA user_version").fetchone()[0], tables, rows


def test_version_1_shows_what_it_showed_and_the_work_goes_on(old):
    with old.opened():
        bench = Bench(old, 1)
        assert shown(bench) == read_json(STORED / "lines.json")
        work(old, ["screen"])
        # Version 1 did not say who gave each further trait.
        header, *rows = ([*row[:5], *row[6:]] for row in bench.filled(bench.uploads[0]))
        header[4] = header[4].removesuffix(" (Grade)")
        assert [header, *rows] == read_json(STORED / "filled.json")
        # Its scorer was unproven, but what it issued stands.
        assert not bench.assignment.is_proven
        assert (len(bench.on_pages()), bench.on_pages()["s12"]) == (13, "F")
        bench.reopen()
        bench.mark("s12", "A", "review")
        assert bench.learn().graded == 12


def open_until_killed(store, statements):
    """Open the store in a child that is killed after so many statements, and tell if it was.

    Of those that are run again for each row, only the first three count.
    """
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status != 0
    connect, count, times, status = sqlite3.connect, itertools.count(), Counter(), 1

    def trace(statement):
        times[opening := tuple(statement.split()[:3])] += 1
        if times[opening] <= 3 and next(count) == statements:
            os.kill(os.getpid(), signal.SIGKILL)

    def connect_and_trace(*arguments, **options):
        conn = connect(*arguments, **options)
        # With so small a cache, half-made changes reach the file before the kill.
        conn.execute("PRAGMA cache_size = 1")
        conn.set_trace_callback(trace)
        return conn

    try:
        sqlite3.connect = connect_and_trace
        with store.opened():
            status = 0
    finally:
        os._exit(status)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="It forks.")
@pytest.mark.slow
def test_a_kill_at_any_statement_of_the_migration_loses_nothing(two_assignments):
    store, path = two_assignments, two_assignments.folder / DATABASE
    original, before = path.read_bytes(), contents_of(store)
    with store.opened():
        after = contents_of(store)
    versions = []
    for statements in itertools.count():
        path.write_bytes(original)
        if not open_until_killed(store, statements):
            break
        found = contents_of(store)
        assert found in (before, after), statements
        versions.append(found[0])
        with store.opened():
            assert contents_of(store) == after, statements
    assert versions.count(1) > 60
    assert versions[-1] == 2
    expected = read_json(test_stored.STORED / "expected.json")["as_stored"]
    test_stored.assert_same(test_stored.shown(store.folder), expected)


def test_the_migration_moves_no_file_and_uses_no_id_twice(two_assignments):
    store = two_assignments
    for name in ("assignments", "uploads", "essays"):
        run_sql(store, "UPDATE sqlite_sequence SET seq = 99 WHERE name = ?", name)
    files = {p: p.read_bytes() for p in store.folder.glob("assignments/**/*") if p.is_file()}
    with store.opened():
        assert {path: path.read_bytes() for path in files} == files
        bench = Bench(store)
        upload = bench.add("a.txt", ROWS[0]["essay"].encode())
        assert (bench.id, upload.id, bench.essays[0].id) == (100, 100, 100)


def test_naming_a_student_of_version_1_takes_their_grade_from_its_gradebook(two_assignments):
    with two_assignments.opened() as store:
        bench = Bench(store, 1)
        book = next(upload for upload in bench.uploads if upload.preview.kind == "gradebook")
        with store.upload_path(1, book.id).open("a", encoding="utf-8") as file:
            file.write('"Quist, Zoe",7099,zq,A,1\n')
        bench.reopen()
        assert bench.standing()["7019"] == "2"
        bench.post(f"essays/{bench.essay('7019').id}/name", name="Zoe Quist", id="7099")
        work(store, ["match"])
        assert bench.standing()["7019"] == "1"


def test_the_migration_recovers_each_essays_id_column_and_the_order_of_its_cells(two_assignments):
    with two_assignments.opened() as store:
        origins = [Bench(store, number).essays[0].essay.origin for number in (1, 2)]
    assert [(origin.id_column, origin.row, list(origin.cells)) for origin in origins] == [
        ("student id", None, ["student id", "name", "file"]),
        ("id", 2, ["id", "Name", "Grade", "Ideas"]),
    ]


def marks_1(origin=None, grade=None, blind=None, comment="", is_checked=0):
    """Give an essay's marks as version 1 kept them."""
    grades = {"grade": grade and {"Grade": grade}, "blind_grade": blind and {"Grade": blind}}
    return {"origin": origin, "comment": comment, "is_checked": is_checked} | grades


@pytest.mark.parametrize(
    ("before", "now"),
    [
        (marks_1("file", "B", "B", "Skipped first"), marks_1("file", "B", "B", "Right", 1)),
        (marks_1("blind", "B", "B", "", 1), marks_1("review", None, "B", "", 1)),
        (marks_1("review", "A", "B", "", 1), marks_1("review", "B", "B", "Back again", 1)),
        (marks_1("review", "A", "B", "Why?", 1), marks_1(comment="Why?")),
        (marks_1(comment="Left"), marks_1("blind", comment="Skipped")),
    ],
    ids=["confirmed", "left blank", "changed back", "cleared", "skipped"],
)
def test_the_migration_keeps_all_marks_and_those_that_undo_restores(two_assignments, before, now):
    def as_version_1(stored):
        marks, origin = stored.marks, test_stored.origin_of(stored.marks)
        grades = stored.written.get("Grade"), as_written(marks.blind_grades).get("Grade")
        return marks_1(origin, *grades, marks.comment, test_stored.is_read(marks))

    for name, value in (now | {"before": before}).items():
        cell = json.dumps(value) if isinstance(value, dict) else value
        run_sql(two_assignments, f"UPDATE essays SET {name} = ? WHERE given_id = 's16'", cell)
    with two_assignments.opened() as store:
        bench = Bench(store, 2)
        assert as_version_1(bench.essay("s16")) == now
        bench.undo("s16")
        assert as_version_1(bench.essay("s16")) == before


def test_the_migration_keeps_an_interval_a_doubt_and_the_chosen_submission(two_assignments):
    doubt = "The student sent several files, and another of them may be the essay."
    changes = "doubt = ?, result = json_set(result, '$.interval', json_array('D', 'A'))"
    run_sql(two_assignments, f"UPDATE essays SET {changes} WHERE given_id = 's16'", doubt)
    run_sql(two_assignments, "UPDATE essays SET is_superseded = upload = 3 WHERE given_id = '7015'")
    with two_assignments.opened() as store:
        stored, lines = Bench(store, 2).essay("s16"), Bench(store, 1).lines
    assert (stored.result.low, stored.result.high, stored.essay.origin.doubt) == (2, 5, doubt)
    assert [line.standing.counts for line in lines if line.stored.essay.id == "7015"] == [
        True,
        False,
    ]


def test_a_later_version_is_reached_whole_or_not_at_all(old, monkeypatch):
    def add_stars(conn):
        conn.execute("ALTER TABLE submissions ADD COLUMN stars")

    def fail_halfway(conn):
        add_stars(conn)
        conn.execute("DROP TABLE missing")

    released = migrations.MIGRATIONS
    monkeypatch.setattr(migrations, "MIGRATIONS", [*released, fail_halfway])
    with pytest.raises(InputError, match="Cannot open"), old.opened():
        pass
    assert contents_of(old)[0] == len(released)
    monkeypatch.setattr(migrations, "MIGRATIONS", [*released, add_stars])
    with old.opened():
        assert shown(Bench(old, 1)) == read_json(STORED / "lines.json")
    monkeypatch.undo()
    with pytest.raises(InputError, match="Upgrade aes_lightning"), old.opened():
        pass


def test_a_damaged_store_is_refused_and_no_file_is_removed(old):
    files = sorted(old.folder.glob("assignments/**/*"))
    (old.folder / DATABASE).write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match="is damaged"), old.opened():
        pass
    (old.folder / DATABASE).write_bytes(b"")
    with pytest.raises(InputError, match="is missing or empty"), old.opened():
        pass
    assert sorted(old.folder.glob("assignments/**/*")) == files


@pytest.mark.parametrize(
    "file",
    [
        InputFile("a.csv", table(["Name", "id", "essay"], ["Ann", "7", ROWS[0]["essay"]])),
        InputFile("a.zip", zip_file({f"lee_700{n}_9000{n}_a.txt": f"No {n}." for n in (1, 2)})),
        InputFile("b.zip", zip_file({"Ann.docx": b"Not Word's", "Bo.txt": ROWS[1]["essay"]})),
    ],
    ids=lambda file: file.name,
)
def test_it_gives_back_the_essays_that_the_reader_gave(bench, file):
    def described(essay):
        origin = essay.origin
        return essay.id, essay.name, essay.text, essay.notes, origin, list(origin.cells)

    bench.add(file.name, file.content)
    read = read_essays([file], Columns(), Notes())
    assert [described(stored.essay) for stored in bench.essays] == list(map(described, read))


def test_no_other_part_of_the_package_has_any_sql():
    package, found = Path(aes_lightning.__file__).parent, set()
    for path in package.rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        constants = (n.value for n in ast.walk(ast.parse(text)) if isinstance(n, ast.Constant))
        has_sql = any(isinstance(value, str) and SQL.search(value) for value in constants)
        if has_sql or re.search(r"\bsqlite3\b|\._conn(ect)?\b", text):
            found.add(path.parent.relative_to(package).as_posix())
    assert found == {"workbench/store"}
