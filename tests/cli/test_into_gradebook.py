"""`score --into`: a gradebook comes back with one column filled, and all else as it was."""

import csv
import io
import random
import re
import zipfile

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font

from aes_lightning.cli.into_gradebook import open_gradebook
from aes_lightning.core.essay import Essay, Grade
from aes_lightning.core.rubric import Rubric, ScoreScale, Trait
from aes_lightning.errors import InputError
from aes_lightning.intake.columns import Columns
from tests.running import read_rows, sample_rows
from tests.tables import save, typed, verb

HALVES = Trait("score", ScoreScale(1, 5, 0.5))
LETTERS = Trait("Grade", ScoreScale(1, 5), tuple("FDCBA"))
LEVELS = Trait("Level", ScoreScale(3, 4), ("3 - Good", "4 - Fine, very"))
OUT_OF = Trait("Score", ScoreScale(4, 5), ("4 / 5", "5 / 5"))
PERCENT = Trait("score", ScoreScale(0, 100))


def filled(path, column, scores, trait=HALVES):
    """Fill a gradebook as `score --into` does. `scores` are by the essays' ids."""
    essays = [Essay(key, "Text.", (Grade(trait.name, s, "scorer"),)) for key, s in scores.items()]
    book, place, matches, rubric = open_gradebook(
        path, column, essays, Rubric((trait,)), [], Columns()
    )
    in_row = {row: essays[index] for index, row in matches.rows.items()}
    return book.fill(in_row, rubric, {trait.name: place}).file.content


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('\ufeffName,Note,Grade,Z\r\n"Zoë","a,""b""\r\nc",<3.5>,x\r\nBo,,2,\r\nAl, ,<4>,', "utf-8"),
        ("Klasse 8b\n\nName;Grade;Z\nZoë;<3,5>;=1+1\n\nBo;ABS;\nAl;<4>;007\n", "cp1252"),
        ("Name;Grade\nZoë;<3.5>\nBo;2.5\nAl;<4>\n", "utf-8"),
        ('Name,Grade\nZoë,<"3,5">\nBo,"2,5"\nAl,<4>\n', "utf-8"),
        ("\ufeffName\tGrade\r\nZoë\t<3.5>\r\nAl\t<4>\r\n", "utf-16-be"),
        ("Name,A,B,Grade\nZoë,1<,,3.5>\nBo,1,1,1\nAl,1,2<,4>", "utf-8"),
        ('"Name","Grade"\r"Zoë","<3.5>"\r"Al","<4>"\r', "mac-roman"),
    ],
)
def test_a_csv_changes_only_in_the_cells_filled(tmp_path, text, encoding):
    path = typed(tmp_path, re.sub("<.*?>", "", text), encoding=encoding)
    expected = re.sub("[<>]", "", text).encode(encoding)
    assert filled(path, "grade", {"Al": 4, "Zoë": 3.5}) == expected


def test_any_cells_around_the_column_stay(tmp_path):
    chance = random.Random(0)
    for _ in range(40):
        separator, quoting = (
            chance.choice(",;\t"),
            chance.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
        )
        junk = ["", "a b", 'say "x"', "a,b;c", "two\nlines", "é", "=1", "007"]
        rows = [[f"s{n}", chance.choice(junk), "", chance.choice(junk)] for n in range(6)]
        rows.insert(0, ["id", "Comment", "Grade", "More"])
        path = save(tmp_path / "book.csv", rows, delimiter=separator, quoting=quoting)
        scores = {row[0]: chance.randint(1, 5) for row in chance.sample(rows[1:], 3)}
        text = filled(path, "Grade", scores).decode()
        expected = [[*row[:2], str(scores.get(row[0], row[2])), row[3]] for row in rows]
        assert list(csv.reader(io.StringIO(text, newline=""), delimiter=separator)) == expected


def test_a_workbook_keeps_its_other_sheets_charts_styles_and_formulas(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("8b")
    for row in (["Term 1"], ["ID", "Essay", "Twice"], ["007", None, "=2*B3"], ["8", 2], ["9"]):
        sheet.append(row)
    sheet["B5"].font = Font(bold=True)
    chart = BarChart()
    chart.add_data(Reference(sheet, 2, 3, 2, 5))
    sheet.add_chart(chart)
    book.save(path := tmp_path / "book.xlsx")

    content = io.BytesIO(filled(path, "Essay", {"007": 3.5, "8": 5, "9": 4}))
    copy = openpyxl.load_workbook(content)["8b"]
    assert list(copy.values)[2:] == [("007", 3.5, "=2*B3"), ("8", 2, None), ("9", 4, None)]
    assert copy["B5"].font.bold
    with zipfile.ZipFile(path) as before, zipfile.ZipFile(content) as after:
        changed = [name for name in before.namelist() if before.read(name) != after.read(name)]
    assert changed == ["xl/worksheets/sheet2.xml"]
    letters = save(tmp_path / "letters.xlsx", [["Name", "Grade"], ["Al", None]])
    copy = openpyxl.load_workbook(io.BytesIO(filled(letters, "Grade", {"Al": 4}, LETTERS)))
    assert copy.active["B2"].value == "B"


@pytest.mark.parametrize(
    ("text", "trait", "cell"),
    [
        ("Name,Grade\nAl,\nBo,c", LETTERS, "B"),
        ("Name,Grade\nAl,-\nBo,0", LETTERS, "B"),
        ("Name,Grade\nAl,\nBo,3 - Good", LEVELS, "4 - Fine, very"),
        ("Name,Grade,Scale\nAl,,x", LEVELS, "4 - Fine, very"),
        ("Name,Grade\nAl,\nBo,3", LEVELS, "4"),
        ("Name,Grade,Maximum grade\nAl,,5.00\nBo,6,5.00", OUT_OF, "4"),
        ("Name,Grade\nAl,\nBo,3 / 5", OUT_OF, "4 / 5"),
        ("Name,Grade\nAl,\nBo,80%", PERCENT, "4%"),
        ("Name,Grade\nAl,Needs Grading", HALVES, "4"),
        ("Name,Grade\nAl,\nBo,4\nCy,5\nTotal,9", HALVES, "4"),
        ("Name,Grade\nAl,\nBo,=C3+D3\nAverage,=AVERAGE(B2:B3)", HALVES, "4"),
        ("Name,Grade\nAl,\nMax,3\nBo,A", HALVES, "4"),
    ],
)
def test_a_grade_is_written_as_the_column_takes_it(tmp_path, text, trait, cell):
    content = filled(typed(tmp_path, text), "Grade", {"Al": 4}, trait)
    assert list(csv.reader(content.decode().splitlines()))[1][1] == cell


@pytest.mark.parametrize(
    ("header", "rest", "trait", "fault"),
    [
        ("Grade", ",Maximum Grade\nAl,,100.00", HALVES, "has a maximum of 100"),
        ("Essay (41)", "\n    Points Possible,10.00\nAl,", HALVES, "has a maximum of 10"),
        ("Essay [Total Pts: 20 Score] |77", "\nAl,", HALVES, "has a maximum of 20"),
        ("Essay Points Grade <Numeric MaxPoints:30>", "\nAl,", HALVES, "has a maximum of 30"),
        ("Essay (out of 4)", "\nAl,", HALVES, "has a maximum of 4"),
        ("Essay /12", "\nAl,", HALVES, "has a maximum of 12"),
        ("Essay (25 pts)", "\nAl,", HALVES, "has a maximum of 25"),
        ("Essay 20 pts", "\nAl,", HALVES, "has a maximum of 20"),
        ("Essay 1 - 20 points", "\nAl,", HALVES, "has a maximum of 20"),
        ("Essay 2 20 marks", "\nAl,", HALVES, "has a maximum of 20"),
        ("Aufsatz 15P", "\nAl,", HALVES, "has a maximum of 15"),
        ("Essay [20]", "\nAl,", HALVES, "has a maximum of 20"),
        ("Essay (1-6)", "\nAl,", HALVES, "has a maximum of 6"),
        ("Essay (max score 20)", "\nAl,", HALVES, "has a maximum of 20"),
        ("Essay %", "\nAl,", HALVES, "has a maximum of 100"),
        ("Essay 1 (%)", "\nAl,", HALVES, "has a maximum of 100"),
        ("Assignment: Essay (Percentage)", "\nAl,", HALVES, "has a maximum of 100"),
        ("Essay %", "\nAl,\nBo,0.85", PERCENT, "may be fractions of 1"),
        ("Grade", "\nAl,\nBo,80%", HALVES, "has a maximum of 100"),
        ("Grade", "\nAl,\nBo,85", HALVES, "has grades up to 85"),
        ("Grade", "\nAl,\nBo,2", LEVELS, "has grades up to 2"),
        ("Grade", "\nAl,\nBo,B\nCy,C", HALVES, "has grades such as 'B'"),
        (
            "Grade",
            ",Maximum Grade\nAl,,5.00",
            LETTERS,
            "takes numbers, and this scorer gives F to A",
        ),
    ],
)
def test_a_gradebook_on_another_scale_stops_it(tmp_path, header, rest, trait, fault):
    with pytest.raises(InputError, match=fault):
        filled(typed(tmp_path, f"Student,{header}{rest}"), header, {"Al": 4}, trait)


@pytest.mark.parametrize(
    ("header", "warns"),
    [
        *((header, True) for header in ("Essay", "Essay 2 Points", "Week 10 marks", "Essay (20%)")),
        *((header, True) for header in ("Essay (2)", "Essay (4401)", "Essay 10/14", "Climax 3")),
        *(
            (header, False)
            for header in ("Essay 5 pts", "Essay 12 Points Grade <Numeric MaxPoints:5>")
        ),
    ],
)
def test_a_maximum_that_is_not_stated_gets_a_warning(tmp_path, caplog, header, warns):
    filled(typed(tmp_path, f"Student,{header}\nAl,\nBo,3"), header, {"Al": 4})
    assert ("out of 5" in caplog.text) == warns


@pytest.mark.parametrize("shown", ["0%", "0.0%;[Red]-0.0%", "0.00\\ %"])
@pytest.mark.parametrize("formatted", ["cells", "column", "a grade"])
def test_a_cell_formatted_as_percent_shows_the_score(tmp_path, shown, formatted):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (["Name", "Essay"], ["Al"], ["Bo"]):
        sheet.append(row)
    if formatted == "a grade":
        sheet["B3"] = 0.7
    cell = {"cells": "B2", "a grade": "B3"}.get(formatted)
    (sheet[cell] if cell else sheet.column_dimensions["B"]).number_format = shown
    book.save(path := tmp_path / "book.xlsx")

    labelled = Trait("score", ScoreScale(80, 100, 20), ("80%", "100%"))
    for trait in (PERCENT, labelled):
        copy = openpyxl.load_workbook(io.BytesIO(filled(path, "Essay", {"Al": 80}, trait)))
        assert (copy.active["B2"].value, copy.active["B2"].number_format) == (0.8, shown)
    with pytest.raises(InputError, match="is formatted as percentages"):
        filled(path, "Essay", {"Al": 4})


def test_google_classrooms_rows_above_its_students(tmp_path):
    text = "Last Name,First Name,Email Address,Essay\nDate,,,6 Oct\nPoints,,,{}\nEk,Al,a@b.org,"
    assert filled(typed(tmp_path, text.format(5)), "Essay", {"Al Ek": 4}).endswith(b"b.org,4")
    with pytest.raises(InputError, match="maximum of 100"):
        filled(typed(tmp_path, text.format(100)), "Essay", {"Al Ek": 4})


def test_the_sheet_is_the_one_with_the_column(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("8b")
    for row in (["Name", "Essay 2 (out of 5)"], ["Al"]):
        sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    copy = openpyxl.load_workbook(io.BytesIO(filled(path, "Essay 2", {"Al": 4})))
    assert copy["8b"]["B2"].value == 4


def test_a_percent_sign_that_is_only_text_does_not_scale(tmp_path):
    book = openpyxl.load_workbook(path := save(tmp_path / "a.xlsx", [["Name", "Essay"], ["Al"]]))
    book.active["B2"].number_format = '0"%"'
    book.save(path)
    copy = openpyxl.load_workbook(io.BytesIO(filled(path, "Essay", {"Al": 80}, PERCENT)))
    assert copy.active["B2"].value == 80


def test_a_student_with_several_files_stays_blank(sample_run, tmp_path, caplog):
    first, second = (row["essay"] for row in sample_rows()[:2])
    for student, texts in {"Al Ek_1": (first, second), "Bo Li_2": (first, first)}.items():
        (folder := tmp_path / "class" / f"{student}_assignsubmission_file").mkdir(parents=True)
        for number, text in enumerate(texts):
            typed(folder, text, f"{number}.txt")
    book = typed(tmp_path, "Student,Essay\nAl Ek,\nBo Li,\n", "book.csv")
    copy = verb("score", sample_run, tmp_path / "class", "--into", book, "--column", "Essay")
    assert re.fullmatch(r"Student,Essay\nAl Ek,\nBo Li,[\d.]+\n", copy)
    assert "Al Ek (sent several files" in caplog.text
    assert "states no maximum" in caplog.text


@pytest.fixture
def essays(tmp_path):
    (folder := tmp_path / "essays").mkdir()
    for name, row in zip(["Al Ek", "Bo Li", "Cy Wu", "Nobody Known"], sample_rows(), strict=False):
        typed(folder, row["essay"], f"{name}.txt")
    typed(folder, "Too short.", "Di Oh.txt")
    return folder


def test_only_sure_scores_go_into_empty_cells(sample_run, essays, tmp_path, caplog):
    text = "Student,Essay\nAl Ek,\nBo Li,1\nCy Wu,\nCy Wu,\nDi Oh,\nEd Ng,\n"
    book, output = typed(tmp_path, text, "book.csv"), tmp_path / "out.csv"
    verb("score", sample_run, essays, "-o", output)
    score = read_rows(output)[0]["score"]
    verb("score", sample_run, essays, "--into", book, "--column", "essay", "-o", output)
    assert output.read_text() == text.replace("Al Ek,", f"Al Ek,{score}")
    assert book.read_text() == text
    for said in (
        "4 rows left blank",
        "Di Oh (flagged: too_short",
        "Ed Ng (no sure match",
        "Cy Wu.txt (more than one match, at line 4, 5)",
        "Nobody Known.txt (no match)",
    ):
        assert said in caplog.text
    into = ["score", sample_run, essays, "--into", book, "--column", "essay"]
    assert verb(*into) == output.read_text()
    assert verb(*into, "--pass-mark", 4, "--max-error", 1e-9) == text
    assert "Al Ek (too near the pass mark" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--into book.csv", "Give both"),
        ("--into book.csv --column Essay -o book.csv", "one of the files to read"),
        ("--into book.csv --column Essay -o out.xlsx", "must end in .csv"),
        ("--into book.xlsx --column Essay", "with -o"),
        ("--into book.csv --column Essay --notes", "adds no column"),
        ("--into book.csv --column Mark -o out.csv", "no column 'Mark'"),
        ("--into book.csv --column Essay -o out.csv", "No essay has a sure match"),
    ],
)
def test_mistakes_write_nothing(sample_run, essays, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    typed(tmp_path, "Student,Essay\nZed Ox,\n", "book.csv")
    with pytest.raises(InputError, match=message):
        verb("score", sample_run, essays, *options.split())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["book.csv", "essays"]
