"""Filled gradebooks meet their platforms' rules of import, and faulty ones do not."""

import csv
import io

import pytest

from aes_lightning.core.rubric import ScoreScale, Trait
from aes_lightning.errors import ChoiceError, InputError
from aes_lightning.workbench.store import Store
from tests.intake import importers
from tests.intake.gradebooks import (
    CANVAS,
    GRADEBOOKS,
    HUNDRED,
    SIX,
    book_of,
    cells,
    example,
    fill,
    ods_file,
)
from tests.intake.importers import RefusedError
from tests.tables import INPUTS, typed, verb
from tests.workbench.bench import Bench

SCORER = INPUTS.parent / "stored/run-1-train/run"
GRADES = {"Jo Avery": 5, "Sam Lee": 3, "Mina Okafor": None}
COMMENTS = {
    "Jo Avery": '- Clear thesis ✓\n- Use <em> less, & cite "Émile"\n\nSee C:\\notes\\',
    "Mina Okafor": '=HYPERLINK("x")',
}
LEVELS = ["Beginning", "Emerging", "Developing", "Proficient", "Strong", "Exemplary"]
SCALE = [f"{number} - {level}" for number, level in enumerate(LEVELS, start=1)]
WORKSHEET = (
    "Identifier,Full name,Grade,Maximum Grade,Last modified (grade),Feedback comments\n"
    "Participant 501,Jo Avery,,6.00,-,\nParticipant 502,Sam Lee,,6.00,-,\n"
    "Participant 503,Mina Okafor,,6.00,-,\nParticipant 504,Zoë Oz,,6.00,-,\n"
)
ESSAY_2 = "Assignment: Essay 2 (Real)"


def with_our_columns(content):
    header, *rows = content.decode().splitlines()
    return "\n".join([f"{header},Graded by,Teacher's comment", *(f"{r},," for r in rows)]).encode()


def runs_as_formula(filled, encoding="utf-8-sig"):
    return [c for row in cells(filled, encoding) for c in row if c[1:] and c[0] in "=+-@"]


def test_canvas_gets_one_assignments_grades_and_no_new_one():
    filled = fill(book_of(CANVAS), "Essay 1", GRADES, comments=COMMENTS, overwrite="everything")
    before = importers.canvas(CANVAS.encode(), {41, 42, 43})
    assert importers.canvas(filled.file.content, {41, 42, 43}) == (
        before.grades | {41: {"7001": 5, "7002": "EX"}},
        {},
        [],
    )
    assert filled.kept == ["Sam Lee (Grade: EX)"]
    assert "no place for comments, which leaves out 2 comments" in filled.notes[0]
    faulty = importers.canvas(with_our_columns(filled.file.content), {41, 42, 43})
    assert faulty.new_items == ["Graded by", "Teacher's comment"]


def test_an_imported_file_gains_no_column_even_if_asked():
    traits = (SIX, Trait("Ideas", SIX.scale))
    filled = fill(book_of(CANVAS), "Essay 1", GRADES, traits, says_who_graded=True)
    assert cells(filled)[0] == CANVAS.splitlines()[0].split(",")
    with pytest.raises(ChoiceError, match="Canvas imports only its own columns"):
        fill(book_of(CANVAS), "Essay 1", GRADES, picked={"Grade": ""})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_moodles_worksheet_shows_comments_as_they_were_typed(encoding):
    filled = fill(book_of(WORKSHEET.encode(encoding)), "Any name", GRADES, comments=COMMENTS)
    imported = importers.moodle_worksheet(filled.file.content, most=6)
    assert imported.grades == {"Grade": {"501": 5, "502": 3}}
    assert imported.comments == {"501": COMMENTS["Jo Avery"], "503": COMMENTS["Mina Okafor"]}
    assert not runs_as_formula(filled, encoding)
    assert filled.file.content.endswith("Zoë Oz,,6.00,-,\n".encode(encoding.removesuffix("-sig")))
    again = fill(book_of(filled.file.content), "Any name", GRADES, comments=COMMENTS)
    assert (again.file.content, again.changed, again.kept) == (filled.file.content, [], [])


def test_moodles_worksheet_spoils_comments_that_are_written_as_plain_csv():
    def imported(cell):
        text = WORKSHEET.replace("Avery,,6.00,-,", f"Avery,,6.00,-,{cell}")
        return importers.moodle_worksheet(text.encode(), most=6).comments

    assert imported('"\'- One\n- Two <em>"') == {"501": "'- One - Two "}
    assert "Participant 502" in imported('"Two, C:\\"')["501"]
    assert not importers.moodle_worksheet(with_our_columns(WORKSHEET.encode()), most=6).comments


def test_a_comment_in_moodle_is_replaced_only_if_it_was_ours():
    text = WORKSHEET.replace("Avery,,6.00,-,", "Avery,,6.00,-,<p>- Old<br>one</p>")
    text = text.replace("Lee,,6.00,-,", "Lee,,6.00,-,Typed in Moodle")
    text = text.replace("Okafor,,6.00,-,", "Okafor,,6.00,-,Withdrawn")
    comments, earlier = {"Jo Avery": "New", "Sam Lee": "New"}, {0: ["- Old\none"], 2: ["Withdrawn"]}
    filled = fill(book_of(text), "", GRADES, comments=comments, earlier_comments=earlier)
    assert [row[-1] for row in cells(filled)[1:4]] == ["New", "Typed in Moodle", ""]
    assert filled.kept == ["Sam Lee (comment: 'Typed in Moodle')"]
    assert len(filled.changed) == 2


@pytest.mark.parametrize("labels", [(), tuple(LEVELS), tuple(SCALE)])
def test_moodles_scale_gets_its_own_words(labels):
    trait = Trait("Grade", SIX.scale, labels)
    content = fill(example("moodle-scale-worksheet.csv"), "", GRADES, [trait]).file.content
    assert importers.moodle_worksheet(content, scale=SCALE).grades["Grade"] == {"501": 5, "502": 3}
    faulty = content.replace(b",5 - Strong,", b",5,")
    assert importers.moodle_worksheet(faulty, scale=SCALE).grades["Grade"] == {"502": 3}


@pytest.mark.parametrize(
    "trait",
    [
        Trait("Grade", ScoreScale(1, 6, 0.5)),
        Trait("Grade", ScoreScale(1, 4)),
        Trait("Grade", ScoreScale(1, 2), ("Fail", "Pass")),
    ],
)
def test_moodles_scale_is_refused_for_other_grades(trait):
    column = example("moodle-scale-worksheet.csv").column(4)
    assert column.misfit(trait).startswith("takes only '1 - Beginning'")


@pytest.mark.parametrize("suffix", ["csv", "ods"])
def test_moodles_course_export_keeps_its_dashes(suffix):
    rows = list(csv.reader(io.StringIO((GRADEBOOKS / "moodle-course-export.csv").read_text())))
    feedback = ["Assignment: Essay 2 (Feedback)", "", "", "", "- Where is it?"]
    rows = [[*row[:8], said, *row[8:]] for row, said in zip(rows, feedback, strict=True)]
    content = ods_file(rows) if suffix == "ods" else "\n".join(map(",".join, rows))
    book = book_of(content, f"grades.{suffix}")
    filled = fill(book, "Essay 2", GRADES, [HUNDRED], comments=COMMENTS)
    imported = importers.moodle_grades(filled.file.content, ESSAY_2, feedback[0])
    assert imported.grades[ESSAY_2] == {"javery@school.example": 5, "slee@school.example": 3}
    assert list(imported.comments.values()) == [*COMMENTS.values(), "- Where is it?"]
    assert [row[:7] + row[9:] for row in cells(filled)] == [row[:7] + row[9:] for row in rows]
    assert [row[7] for row in cells(filled)[3:]] == ["-", "-"]
    assert suffix == "csv" or not runs_as_formula(filled)
    with pytest.raises(RefusedError, match="badgrade"):
        importers.moodle_grades(filled.file.content.replace(b",-,", b",'-,"), ESSAY_2)


def test_another_assignments_feedback_column_gets_no_comment():
    text = (
        "First name,Last name,Email address,Assignment: A (Real),Assignment: B (Real),"
        "Assignment: B (Feedback)\nJo,Avery,j@x.org,-,-,\n"
    )
    filled = fill(book_of(text), "A", {"Jo Avery": 5}, comments=COMMENTS)
    assert cells(filled)[1][3:] == ["5", "-", ""]


def test_blackboards_xls_stays_tab_separated_text():
    book = example("blackboard-grade-center.xls")
    file = fill(book, "Essay 2", GRADES, [HUNDRED], comments=COMMENTS).file
    before = importers.blackboard(book.file.content, book.file.name)
    assert importers.blackboard(file.content, file.name) == (
        {111: before.grades[111], 112: {"javery": 5, "slee": 3}},
        {},
        [],
    )
    assert file.content.decode("utf-16").replace('"5"', '""').replace('"3"', '""') == (
        book.file.content.decode("utf-16")
    )
    as_csv = file.content.decode("utf-16").replace("\t", ",").encode()
    assert importers.blackboard(with_our_columns(as_csv), "a.csv").new_items
    with pytest.raises(RefusedError):
        importers.blackboard(as_csv, "a.xls")


def test_blackboards_feedback_is_html_on_one_line():
    text = (
        "Last Name,First Name,Username,Essay [Total Pts: 6 Score] |7,Grading Notes,Notes Format,"
        "Feedback to Learner,Feedback Format\nAvery,Jo,javery,Needs Grading,,,,SMART_TEXT\n"
    )
    file = fill(book_of(text), "Essay", {"Jo Avery": 5}, comments=COMMENTS).file
    assert importers.blackboard(file.content, file.name) == (
        {7: {"javery": 5}},
        {"javery": COMMENTS["Jo Avery"]},
        [],
    )
    with pytest.raises(RefusedError):
        importers.blackboard(file.content.replace(b"<br>", b"\n"), file.name)


def test_brightspaces_records_still_end_with_their_indicator():
    filled = fill(example("brightspace-grades.csv"), "Essay 1", GRADES, comments=COMMENTS)
    imported = importers.brightspace(filled.file.content, 6)
    assert imported.grades == {"Essay 1": {"javery": 5, "slee": 3}}
    with pytest.raises(RefusedError):
        importers.brightspace(with_our_columns(filled.file.content), 6)


def test_an_emptied_cell_comes_with_a_word_on_importing_it():
    text = WORKSHEET.replace("Okafor,,", "Okafor,4.00,")
    filled = fill(book_of(text), "", GRADES, overwrite="everything")
    assert "503" not in importers.moodle_worksheet(filled.file.content, most=6).grades["Grade"]
    assert "Check in Moodle that no grade is left" in filled.notes[0]


def into(book, column, *more):
    essays = GRADEBOOKS / "essays-by-name.zip"
    return verb("score", SCORER, essays, "--into", book, "--column", column, *more)


def test_score_into_writes_files_that_import(tmp_path):
    content = into(GRADEBOOKS / "moodle-scale-worksheet.csv", "Grade").encode()
    scores = list(importers.moodle_worksheet(content, scale=SCALE).grades["Grade"].values())
    assert len(scores) >= 3
    content = into(GRADEBOOKS / "brightspace-grades.csv", "Essay 1").encode()
    assert list(importers.brightspace(content, 6).grades["Essay 1"].values()) == scores
    content = into(typed(tmp_path, CANVAS), "Essay 1").encode()
    assert importers.canvas(content, {41, 42, 43}).grades[41]["7001"] == scores[0]

    rows = csv.reader(io.StringIO((GRADEBOOKS / "moodle-course-export.csv").read_text()))
    (ods := tmp_path / "course.ods").write_bytes(ods_file(rows))
    with pytest.raises(InputError, match=r"must end in \.csv"):
        into(ods, "Essay 2", "-o", tmp_path / "out.ods")
    into(ods, "Essay 2", "-o", out := tmp_path / "out.csv")
    assert [*importers.moodle_grades(out.read_bytes(), ESSAY_2).grades[ESSAY_2].values()] == scores

    text = (GRADEBOOKS / "blackboard-grade-center.xls").read_bytes().decode("utf-16")
    book = typed(tmp_path, text.replace("Pts: 100", "Pts: 6"), "gc.xls", "utf-16")
    into(book, "Essay 2", "-o", out := tmp_path / "out.xls")
    assert list(importers.blackboard(out.read_bytes(), out.name).grades[112].values()) == scores


@pytest.mark.parametrize(
    ("book", "column", "cause"),
    [
        ("teams-grades-out-of-100.csv", "Essay 1", "has a maximum of 100"),
        ("teams-grades-out-of-100.csv", "Essay 2", "has a maximum of 5"),
        ("blackboard-grade-center.xls", "Essay 2", "has a maximum of 100"),
        ("moodle-course-export.csv", "Course total", "a total that Moodle works out"),
    ],
)
def test_score_into_refuses_another_scale_and_a_total(book, column, cause):
    with pytest.raises(InputError, match=cause):
        into(GRADEBOOKS / book, column)


def test_score_into_lists_the_rows_with_a_formula(tmp_path, caplog):
    book = GRADEBOOKS / "shared-formula.xlsx"
    into(book, "Essay", "-o", out := tmp_path / "out.xlsx")
    assert out.read_bytes() == book.read_bytes()
    assert "Jo Avery (its cell has a formula)" in caplog.text


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("moodle-scale-worksheet.csv", "Grade"),
        ("moodle-course-export.csv", "Essay 2"),
        ("brightspace-grades.csv", "Essay 1"),
    ],
)
def test_the_workbenchs_defaults_give_the_same_file_as_score_into(tmp_path, name, column):
    essays, book = GRADEBOOKS / "essays-by-name.zip", GRADEBOOKS / name
    expected = into(book, column).replace("\r\n", "\n")
    scores = csv.DictReader(io.StringIO(verb("score", SCORER, essays)))
    with Store(tmp_path).opened() as store:
        bench = Bench(store, name=column)
        bench.add(essays.name, essays.read_bytes())
        upload = bench.add(book.name, book.read_bytes())
        for row in scores:
            if not row["flags"]:
                bench.mark(row["id"], row["score"])
        bench.finish("none")
        assert bench.filled(upload) == list(csv.reader(io.StringIO(expected.lstrip("\ufeff"))))


def test_the_workbench_too_heeds_teams_maximum_and_leaves_formulas(tmp_path):
    def add(name):
        return bench.add(name, (GRADEBOOKS / name).read_bytes())

    with Store(tmp_path).opened() as store:
        bench = Bench(store, name="Essay")
        add("essays-by-name.zip")
        teams = GRADEBOOKS / "teams-grades-out-of-100.csv"
        shown = bench.preview(teams.name, teams.read_bytes(), grades={"Grade": "Essay 1"})
        assert "has a maximum of 100" in shown.preview.problem
        upload = add("shared-formula.xlsx")
        bench.mark("Jo Avery.docx", "4")
        bench.finish("none")
        kept = bench.notes("sheet", upload.id)["Kept as the file has them"]
        assert kept == ["Jo Avery (Grade: a formula)"]
