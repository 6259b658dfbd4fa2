"""Platforms' files through the workbench: the right column, the right student, nothing unknown."""

import csv
import io

import pytest

from aes_lightning import InputError
from tests.io.making import word_file, zip_file
from tests.tables import INPUTS
from tests.workbench.bench import ROWS, Bench, table, text_of

BOOKS = INPUTS / "gradebooks"
ONE, TWO = (row["essay"] for row in ROWS[:2])
CANVAS = [
    ["Student", "ID", "SIS Login ID", "Essay 1 (4401)", "Essay 2 (4402)", "Current Score"],
    ["Points Possible", "", "", "6", "6", "(read only)"],
    ["Smith, Jane", "7001", "js", "", "3", "50"],
    ["Ray, Bo", "7002", "br", "", "3", "50"],
]


def by_name(store, name, **scale):
    bench = Bench(store, name=name, criteria=[{"name": "Grade", **scale}])
    bench.add("essays.zip", (BOOKS / "essays-by-name.zip").read_bytes())
    return bench


def from_canvas(store, name):
    bench = Bench(store, name=name)
    files = {
        "smithjane_7001_90001_essay.docx": word_file(f"{ONE}\n\nSincerely, Jane Smith"),
        "raybo_7002_90002_essay.docx": word_file(TWO),
    }
    bench.add("submissions.zip", zip_file(files))
    return bench


@pytest.mark.parametrize(
    ("name", "encoding", "separator"),
    [("moodle-course-export.csv", "utf-8", ","), ("blackboard-grade-center.xls", "utf-16", "\t")],
)
def test_only_the_assignments_own_cell_changes(store, name, encoding, separator):
    bench, content = by_name(store, "Essay 2", low=0, high=100), (BOOKS / name).read_bytes()
    book = bench.add(name, content)
    assert bench.grades() == [None] * 4
    bench.mark("Jo Avery.docx", "55", comment="Well argued.")
    bench.finish("none")
    before, after = (
        list(csv.reader(io.StringIO(file.decode(encoding)), delimiter=separator))
        for file in (content, bench.download("sheet", book.id))
    )
    assert "Essay 2" in before[0][7]
    before[1][7] = after[1][7]
    assert (float(after[1][7]), after) == (55, before)


def test_canvas_gets_the_column_that_is_called_after_the_assignment_and_no_other(store):
    bench = from_canvas(store, "Essay 1")
    book = bench.add("book.csv", table(*CANVAS))
    bench.mark("7001", "5", comment="Well argued.")
    bench.finish("none")
    assert bench.filled(book) == [
        *CANVAS[:2],
        ["Smith, Jane", "7001", "js", "5", "3", "50"],
        CANVAS[3],
    ]


def test_the_teacher_is_asked_where_the_column_is_not_sure(store):
    bench = from_canvas(store, "The empty lot")
    with pytest.raises(InputError, match="Which column"):
        bench.add("book.csv", table(*CANVAS))
    [choice] = bench.page("essays").xpath("//select[@data-trait='Grade']")
    assert choice.xpath("option[@selected]/text()") == ["Pick a column"]
    assert "A new column" not in text_of(choice)


def test_moodle_gets_its_scales_words_and_the_comments(store):
    bench, name = by_name(store, "Essay"), "moodle-scale-worksheet.csv"
    book = bench.add(name, (BOOKS / name).read_bytes())
    bench.mark("Jo Avery.docx", "4", comment="- Good start.\n- Say why.")
    bench.finish("none")
    header, jo, *_ = bench.filled(book)
    assert (header[-1], jo[4]) == ("Feedback comments", "4 - Proficient")
    assert jo[-1].count("<br") == 1
    assert "- Good start." in jo[-1]
    assert not jo[-1].startswith("'")


def test_moodles_anonymous_participants_match_and_a_group_does_not(bench):
    folders = ["Participant_97", "Participant_12"]
    files = {
        f"{folder}_assignsubmission_file/a.txt": text
        for folder, text in zip(folders, (ONE, TWO), strict=True)
    }
    bench.add(
        "a.zip", zip_file(files | {"Team B_13_assignsubmission_file/a.txt": ROWS[2]["essay"]})
    )
    rows = ([f"Participant {n}", "Team B", "", 6] for n in (12, 13, 97))
    book = bench.add("book.csv", table(["Identifier", "Group", "Grade", "Maximum Grade"], *rows))
    for essay, grade in (("97", "5"), ("12", "2"), ("13", "4")):
        bench.mark(essay, grade)
    bench.finish("none")
    assert [row[2] for row in bench.filled(book)[1:]] == ["2", "", "5"]
    assert "a group's work" in bench.notes("sheet", book.id)["Essays with no sure match in it"][0]


@pytest.mark.parametrize("is_zipped", [False, True])
def test_one_late_canvas_file_gets_its_cell(store, is_zipped):
    bench, name = from_canvas(store, "Essay 1"), "foxcy_LATE_7003_90003_essay.txt"
    book = bench.add("book.csv", table(*CANVAS, ["Fox, Cy", "7003", "cf", "", "", ""]))
    content = ROWS[2]["essay"].encode()
    bench.add(*(("late.zip", zip_file({name: content})) if is_zipped else (name, content)))
    bench.mark("7003", "4")
    bench.finish("none")
    assert bench.filled(book)[-1][3] == "4"


def test_a_name_that_the_file_runs_together_is_hidden_and_then_taken_from_the_gradebook(store):
    bench = from_canvas(store, "Essay 1")
    assert "Jane" not in text_of(bench.page_of("7001", "grade"))
    bench.mark("7001", "5")
    bench.finish("none")
    assert list(bench.pages()) == ["smithjane"]
    book = bench.add("book.csv", table(*CANVAS))
    assert list(bench.pages()) == ["Jane Smith"]
    assert bench.page("review?search=bo+ray").xpath("//tbody/tr/th/a/bdi/text()") == ["Bo Ray"]
    bench.remove(book)
    assert list(bench.pages()) == ["smithjane"]


@pytest.mark.parametrize(("answer", "grade"), [("ungraded", None), ("scores", "0")])
def test_a_quizs_zeros_get_a_question(store, answer, grade):
    bench = Bench(store, criteria=[{"name": "Grade", "low": 0, "high": 4}])
    rows = ([f"s{n}", row["essay"], f"{0 if n < 7 else 3} / 4"] for n, row in enumerate(ROWS[:40]))
    content = table(["id", "essay", "Score"], *rows)
    with pytest.raises(InputError, match="7 answers have"):
        bench.add("quiz.csv", content)
    assert "The 7 zeros are" in text_of(bench.page("essays"))
    bench.add("quiz.csv", content, zeros=answer)
    assert bench.grades() == [grade] * 7 + ["3"] * 33
