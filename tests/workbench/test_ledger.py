"""The ledger of grades, and the standing grade that follows from it."""

import sqlite3
from datetime import UTC, datetime, timedelta

import openpyxl
import pytest

from aes_lightning.workbench.grading import choose_submission, reopen
from aes_lightning.workbench.ledger import as_written
from aes_lightning.workbench.uploads import remove_upload
from tests.workbench.bench import ROWS, sample_class, table, work
from tests.workbench.test_store import run_sql

ONE, TWO, THREE = (row["essay"] for row in ROWS[:3])


def told(entries):
    return [(e.action, e.source, as_written(e.grades).get("Grade"), e.saw_scorer) for e in entries]


def test_each_change_adds_an_entry_that_says_who_made_it_and_when(bench):
    bench.add("a.csv", table(["id", "essay", "Grade"], ["ann", ONE, "ABS"]))
    bench.mark("ann", action="no_grade")
    book = bench.add("book.csv", table(["id", "Grade"], ["ann", "4.0"]))
    bench.mark("ann", "4", "review")
    bench.mark("ann", "5")
    bench.undo("ann")
    bench.mark("ann", place="review", action="no_grade")
    bench.mark("ann", place="review", action="clear")
    history = bench.history("ann")
    assert told(history) == [
        ("code", "file", "ABS", False),
        ("skip", "person", None, False),
        ("grade", "file", "4", False),
        ("confirm", "person", "4", True),
        ("grade", "person", "5", True),
        ("undo", "person", None, True),
        ("no_grade", "person", None, True),
        ("clear", "person", None, True),
    ]
    assert [entry.file for entry in history[1:4]] == [None, book.id, None]
    assert all(datetime.now(UTC) - entry.made_at < timedelta(minutes=5) for entry in history)
    remove_upload(bench.store, bench.id, book.id, graded=0)
    assert bench.history("ann") == history


def test_the_blind_grade_and_the_counts_follow_the_ledger(bench):
    def now():
        with bench.store.reading() as db:
            counts = db.counts(bench.id)
        blind = as_written(bench.essay("s0").marks.blind_grades).get("Grade")
        return bench.grades()[0], blind, counts.graded, counts.left

    bench.add("a.csv", sample_class(2, 0))
    bench.mark("s0", "2")
    bench.mark("s0", "3")
    bench.undo("s0")
    assert now() == ("2", "2", 1, 1)
    bench.mark("s0", "5", "review")
    assert now() == ("5", "2", 1, 1)
    bench.mark("s0", place="review", action="clear")
    assert now() == (None, None, 0, 2)
    bench.undo("s0")
    assert now() == ("5", "2", 1, 1)


def test_an_entry_goes_only_with_its_submission(bench):
    upload = bench.add("a.csv", sample_class(2, 2))
    for change in ("UPDATE ledger SET comment = 'Other'", "DELETE FROM ledger"):
        with pytest.raises(sqlite3.IntegrityError, match="only added to"):
            run_sql(bench.store, change)
    remove_upload(bench.store, bench.id, upload.id, graded=2)
    for name in ("ledger", "students", "texts", "submission_files"):
        assert run_sql(bench.store, f"SELECT * FROM {name}") == []


def test_the_ledger_keeps_what_each_finishing_issued(bench):
    bench.add("a.csv", sample_class(12, 10))
    bench.learn()
    drafted = bench.lines[11].standing.written["Grade"]
    bench.finish("all")
    reopen(bench.store, bench.id)
    bench.finish("none")
    assert bench.lines[11].standing.grades == ()
    reopen(bench.store, bench.id)
    bench.mark("s11", "6", "review", comment="On appeal")
    bench.finish("none")
    issued = [entry for entry in bench.history("s11") if entry.action == "issue"]
    assert told(issued) == [
        ("issue", "scorer", drafted, False),
        ("issue", "person", None, False),
        ("issue", "person", "6", True),
    ]
    assert [entry.comment for entry in issued] == ["", "", "On appeal"]


def test_a_submission_is_in_each_file_that_has_it(bench):
    header, ann, bo = ["id", "essay"], ["ann", ONE], ["bo", TWO]
    sheets = bench.add("a.csv", table(header, ann)), bench.add("b.csv", table(header, bo, ann))
    bench.mark("ann", "4")
    bench.finish("none")
    assert len(bench.essays) == 2
    assert [[row[2] for row in bench.filled(sheet)[1:]] for sheet in sheets] == [["4"], ["", "4"]]


def test_the_latest_submission_with_text_counts_unless_another_was_chosen_since(bench):
    def send(text):
        return bench.add("a.csv", table(["id", "essay"], ["ann", text], ["bo", ONE]))

    for text in (ONE, TWO, ""):
        send(text)
    assert bench.counting() == [False, True, True, False]
    choose_submission(bench.store, bench.id, bench.essays[0].id)
    assert bench.counting() == [True, True, False, False]
    later = send(THREE)
    assert bench.counting() == [False, True, False, False, True]
    remove_upload(bench.store, bench.id, later.id, graded=0)
    assert bench.counting() == [True, True, False, False]


def test_the_class_table_and_the_downloads_give_the_same_grades(bench):
    sheet = bench.add("a.csv", sample_class(14, 10))
    bench.mark("s0", "6", "review")
    bench.mark("s10", place="review", action="no_grade")
    bench.mark("s11", action="no_grade")
    bench.learn()
    bench.finish("all")
    grades = [line.standing.written.get("Grade", "") for line in bench.lines]
    assert (grades[0], grades[10], all(grades[11:])) == ("6", "", True)
    assert [row[2] for row in bench.filled(sheet)[1:]] == grades
    work(bench.store, ["grades"])
    with bench.store.download_path(bench.id, "grades").open("rb") as file:
        rows = list(openpyxl.load_workbook(file).active.values)
    assert [str(row[2] or "") for row in rows[1:]] == grades
