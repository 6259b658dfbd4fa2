"""From files to essays and grades, and from grades back into the files."""

import pytest

from aes_lightning import InputError
from aes_lightning.workbench import setup
from aes_lightning.workbench.grading import choose_submission
from aes_lightning.workbench.records import ConflictError
from aes_lightning.workbench.uploads import add_upload
from tests.io.making import EXPORTS, zip_file
from tests.tables import INPUTS
from tests.workbench.bench import ROWS, Bench, sample_class, table, work

ONE, TWO, THREE = (row["essay"] for row in ROWS[:3])


def canvas(**texts):
    names = {"ann": "leeann_7001_90001", "bo": "raybo_7002_90002", "cy": "foxcy_7003_90003"}
    return zip_file({f"{names[who]}_essay.txt": text for who, text in texts.items()})


def graded(*cells):
    return table(["id", "essay", "Grade"], *([n, ROWS[n]["essay"], c] for n, c in enumerate(cells)))


def test_the_whole_download_again_brings_only_what_is_new(bench):
    bench.add("a.zip", canvas(ann=ONE, bo=TWO))
    bench.mark("7002", "3")
    again = bench.add("a.zip", canvas(ann=ONE, bo=f"{TWO} Mended.", cy=THREE))
    assert (
        again.preview.outcome
        == "2 new essays, with 1 second submission among them. 1 already here."
    )
    assert [stored.essay.id for stored in bench.essays] == ["7001", "7002", "7003", "7002"]
    assert bench.counting() == [True, False, True, True]
    assert bench.grades() == [None, "3", None, None]
    assert bench.reasons() == {"7002": ["Second submission"]}
    bench.remove(again)
    assert bench.counting() == [True, True]


@pytest.mark.parametrize("name", ["leeann_7001_90009_late.txt", "7001.txt"])
def test_one_late_file_finds_its_student(bench, name):
    bench.add("a.zip", canvas(ann=ONE, bo=TWO))
    bench.add(name, THREE.encode())
    assert bench.counting() == [False, True, True]


def test_rows_that_are_only_numbered_or_say_the_same_stay_apart(bench):
    bench.add("a.csv", table(["essay"], [ONE], [ONE]))
    bench.add("b.csv", table(["essay"], [TWO], [ONE], [ONE], [ONE]))
    assert bench.counting() == [True] * 4


def test_grades_are_read_on_the_assignments_scale(bench):
    upload = bench.add("a.csv", graded("4.0", "5 / 6", "3 - Fair", "", "Needs Grading", "ABS", "9"))
    assert bench.grades() == ["4", "5", "3", None, None, None, None]
    assert bench.reasons() == {"5": ["No grade"], "6": ["No grade"]}
    assert "'ABS', '9' (line 7, line 8)" in upload.preview.warnings[0]


@pytest.mark.parametrize(
    ("labels", "content", "cause"),
    [
        ([], graded("4 / 5", "3 / 5"), "the scale of Grade is 1 to 6"),
        ([], graded("4", "8", "10"), "the scale of Grade is 1 to 6"),
        (list("FDCBA"), graded("4", "3"), "the scale of Grade is F to A"),
        (list("FDCBA"), graded("B+", "C-", "A"), "the scale of Grade is F to A"),
        ([], (EXPORTS / "moodle-worksheet.csv").read_bytes(), "scale of Grade is 1 to 6"),
        ([], table(["id", "Grade"], ["a", 3]), "add the essays first"),
    ],
    ids=range(6),
)
def test_a_table_that_does_not_fit_is_not_added(store, labels, content, cause):
    bench = Bench(store, criteria=[{"name": "Grade", "labels": labels}])
    with pytest.raises(InputError, match=cause):
        bench.add("a.csv", content)
    assert bench.essays == []


def test_the_limit_counts_every_upload(bench, monkeypatch):
    monkeypatch.setattr(setup, "MAX_ESSAYS", 5)
    assert "past the limit of 5" in bench.preview("a.csv", sample_class(6, 0)).preview.problem
    many = zip_file({f"{number}.docx": b"Never opened" for number in range(6)})
    refused = bench.preview("a.zip", many).preview
    assert ("past the limit of 5" in refused.problem, refused.warnings) == (True, [])
    bench.add("a.csv", sample_class(3, 0))
    with pytest.raises(InputError, match="That makes 6 essays"):
        bench.add("b.csv", sample_class(3, 0, first=3))


def test_only_the_preview_that_was_seen_is_added_and_only_once(bench):
    upload = bench.preview("a.csv", graded("4", ""))
    with pytest.raises(ConflictError):
        add_upload(bench.store, bench.id, upload.id, upload.version - 1)
    for _ in range(2):
        add_upload(bench.store, bench.id, upload.id, upload.version)
    assert len(bench.essays) == 2


def test_a_gradebook_gives_its_grades_and_gets_the_others(bench):
    bench.add("a.zip", canvas(ann=ONE, bo=TWO, cy=THREE))
    bench.add("b.zip", canvas(ann=ONE, bo="I have started again."))
    head = [["Student", "ID", "SIS Login ID", "Essays (44)"], ["Points Possible", "", "", "6"]]
    rows = [["Lee, Ann", "7001", "a", "5"], ["Ray, Bo", "7002", "b", ""]]
    rows += [["Fox, Cy", "7003", "c", "2"], ["Ode, Di", "7004", "d", ""]]
    book = bench.add("book.csv", table(*head, *rows), grades={"Grade": "Essays (44)"})
    assert bench.essay("7001").written == {"Grade": "5"}
    bench.mark("7003", "3", "review", comment="Better,\non reflection")
    bench.mark("7002", "1")
    choose_submission(bench.store, bench.id, bench.essays[2].id)
    bench.finish("none")
    assert [row[3:] for row in bench.filled(book)] == [
        ["Essays (44)"],
        ["6"],
        ["5"],
        [""],
        ["3"],
        [""],
    ]


def test_a_sheets_row_gets_the_grade_of_the_submission_that_counts(bench):
    sheet = bench.add("a.csv", table(["Name", "essay"], ["Ann Lee", ONE], ["Bo Ray", TWO]))
    bench.mark("Ann Lee", "2")
    bench.add("Lee, Ann.txt", THREE.encode())
    bench.mark("Lee, Ann.txt", "5")
    bench.finish("none")
    assert [row[2] for row in bench.filled(sheet)] == ["Grade", "5", ""]


def test_grades_that_were_not_taken_are_replaced_and_never_called_the_teachers(bench):
    sheet = bench.add("a.csv", graded("1 / 6", "1 / 6"), takes_grades=False)
    bench.mark("0", "4")
    bench.finish("none")
    assert [row[2:] for row in bench.filled(sheet)[1:]] == [["4", "teacher"], ["", ""]]


def test_a_gradebook_that_comes_with_the_essays_waits_for_them(bench):
    book = bench.preview("book.csv", table(["ID", "Grade"], ["7001", "5"], ["7002", ""]))
    bench.add("a.zip", canvas(ann=ONE, bo=TWO))
    work(bench.store, ["read"])
    add_upload(bench.store, bench.id, book.id, book.version + 1)
    assert bench.grades() == ["5", None]


def test_a_filled_sheet_that_comes_back_gives_none_of_the_scorers_grades(bench):
    rows = [["a", ONE, 4, "teacher"], ["b", TWO, 5, "scorer"]]
    upload = bench.add("a.csv", table(["id", "essay", "Grade", "Graded by"], *rows))
    assert bench.grades() == ["4", None]
    bench.finish("none")
    assert [row[2:] for row in bench.filled(upload)[1:]] == [["4", "teacher"], ["", ""]]


@pytest.mark.parametrize("name", ["office/title-rows.ods", "essays.jsonl"])
def test_other_formats_are_filled_as_csv(bench, name):
    upload = bench.add(name, (INPUTS / name).read_bytes(), grades={"Grade": ""})
    bench.mark(bench.essays[1].essay.id, "6")
    bench.finish("none")
    assert [row[-2:] for row in bench.filled(upload)[:3]] == [
        ["Grade", "Graded by (Grade)"],
        ["", ""],
        ["6", "teacher"],
    ]
