"""The ledger of grades, and the standing grade that follows from it."""

import sqlite3
from datetime import UTC, datetime, timedelta

import pytest

from aes_lightning.workbench.grading import choose_submission
from aes_lightning.workbench.ledger import as_written
from tests.workbench.bench import ROWS, sample_class, table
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
    bench.remove(book)
    assert bench.history("ann")[:-1] == history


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


def test_a_grade_is_not_blind_once_the_essay_has_been_left_to_the_scorer(bench):
    bench.add("a.csv", sample_class(2, 0))
    bench.mark("s0", "2")
    bench.mark("s0", place="review", action="clear")
    bench.mark("s0", "4")
    assert (bench.grades()[0], bench.essay("s0").marks.blind_grades) == ("4", ())


def test_undoing_goes_back_through_several_essays(bench):
    bench.add("a.csv", sample_class(2, 0))
    for essay, grade in (("s0", "2"), ("s1", "3"), ("s0", "4")):
        bench.mark(essay, grade)
    before, seen = bench.essay("s0").id, []
    while before:
        [stored] = [stored for stored in bench.essays if stored.id == before]
        before = bench.post(f"essays/{stored.id}/undo", version=stored.version)["before"]
        seen.append(bench.grades())
    assert seen == [["2", "3"], ["2", None], [None, None]]


def test_an_entry_goes_only_with_its_submission(bench):
    upload = bench.add("a.csv", sample_class(2, 2))
    for change in ("UPDATE ledger SET comment = 'Other'", "DELETE FROM ledger"):
        with pytest.raises(sqlite3.IntegrityError, match="only added to"):
            run_sql(bench.store, change)
    bench.remove(upload)
    for name in ("ledger", "students", "texts", "submission_files"):
        assert run_sql(bench.store, f"SELECT * FROM {name}") == []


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
    bench.remove(later)
    assert bench.counting() == [True, True, False, False]
