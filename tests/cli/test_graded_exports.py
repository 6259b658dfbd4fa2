"""Platforms' exports with grades in them, and their gradebooks filled in."""

import csv
import os
import shutil
import subprocess
from collections import Counter

import openpyxl
import pytest

import aes_lightning
from aes_lightning.core.rubric import ScoreScale
from aes_lightning.errors import InputError
from tests.cli.test_into_gradebook import filled
from tests.running import read_rows
from tests.tables import INPUTS, read, save, task, verb

pytestmark = pytest.mark.slow

EXPORTS = INPUTS / "exports"
WORKSHEET = EXPORTS / "moodle-worksheet.csv"


def scores(path, **keys):
    return [essay.scores[0] for essay in read(path, **keys).essays]


def test_letters_and_levels_are_five_levels():
    path = EXPORTS / "letter-grades.csv"
    assert Counter(scores(path, score="Grade")) == dict.fromkeys(range(1, 6), 6)
    assert scores(path, score="Grade") == scores(path, score="Level") == scores(path)
    assert task(path, score="Grade").traits[0].labels == tuple("FDCBA")
    assert task(path, score="Level").traits[0].labels[3] == "4 - Proficient"


def test_a_google_form_needs_no_column_named():
    path = EXPORTS / "google-forms.csv"
    assert scores(path) == [1, 2, 3, 4, 5] * 6
    assert task(path).traits[0].scale == ScoreScale(1, 5)


@pytest.mark.parametrize("keys", [{}, {"text": "8801", "score": "J"}])
def test_a_canvas_quiz_gives_the_essays_own_points(keys):
    assert scores(EXPORTS / "canvas-student-analysis.csv", **keys) == [1, 2, 3, 4, 5] * 6


def test_a_canvas_quiz_takes_its_grades_from_the_canvas_gradebook(tmp_path):
    # The two examples call their students by different names.
    text = (EXPORTS / "canvas-student-analysis.csv").read_text().replace("\nPupil ", "\nGiven")
    (quiz := tmp_path / "quiz.csv").write_text(text)
    book = EXPORTS / "canvas-gradebook.csv"
    expected = [float(row["Essay 1 (4401)"]) for row in read_rows(book)[1:31]]
    assert scores(quiz, grades=book, score="Essay 1 (4401)") == expected


@pytest.mark.parametrize(
    ("shown", "value", "score"), [('0" / 5"', 4, 4), ("0%", 0.8, 80), ("General", "b+", 10)]
)
def test_a_workbooks_grades_are_those_that_it_shows(tmp_path, shown, value, score):
    book = openpyxl.Workbook()
    for row in (["essay", "score"], ["Text.", value]):
        book.active.append(row)
    book.active["B2"].number_format = shown
    book.save(tmp_path / "a.xlsx")
    assert scores(tmp_path / "a.xlsx") == [score]


@pytest.fixture(scope="module")
def scorer(tmp_path_factory):
    """A scorer on 1 to 5, from essays like the worksheet's, so that it flags none of them."""
    texts = [row["essay"] for row in read_rows(EXPORTS / "plain.csv")]
    graded = read(EXPORTS / "google-forms.csv").essays
    essays = [*(e.text for e in graded), *(f"{text} {n}" for n in range(10) for text in texts)]
    grades = [*(f"{e.scores[0]:g} / 5" for e in graded), *["4 / 5", "3 / 5", "5 / 5"] * 10]
    folder = tmp_path_factory.mktemp("scorer")
    aes_lightning.fit(essays, grades, model="length").save(folder)
    return folder


@pytest.mark.parametrize("essays", [WORKSHEET, EXPORTS / "moodle-submissions"])
def test_moodles_worksheet_comes_back_with_its_grades(scorer, tmp_path, essays):
    output = tmp_path / "out.csv"
    verb("score", scorer, EXPORTS / "plain.csv", "-o", output)
    expected = WORKSHEET.read_bytes()
    for row in read_rows(output):
        assert not row["flags"]
        expected = expected.replace(b"grading,,", f"grading,{row['score']},".encode(), 1)
    verb("score", scorer, essays, "--into", WORKSHEET, "--column", "Grade", "-o", output)
    assert output.read_bytes() == expected
    assert [row["Grade"] == "" for row in read_rows(output)] == [False, False, False, True]


def test_canvas_points_possible_must_be_the_scorers_top(scorer):
    into = ("--into", EXPORTS / "canvas-gradebook.csv", "--column", "Essay 1 machine")
    with pytest.raises(InputError, match="maximum of 10, and this scorer gives 1 / 5 to 5 / 5"):
        verb("score", scorer, EXPORTS / "canvas-gradebook.csv", "--text", "Section", *into)


def test_an_office_program_works_out_a_filled_workbooks_totals_again(tmp_path):
    if shutil.which("soffice") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no soffice on PATH.")

    def convert(path, kind):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", "saved"]
        subprocess.run([*command, path], cwd=tmp_path, check=True, capture_output=True, timeout=120)
        return tmp_path / "saved" / f"{path.stem}.{kind}"

    rows = [["ID", "Essay", "Total"], ["007", None, "=B2+10"], ["008", 2, "=B3+10"]]
    saved = convert(save(tmp_path / "book.xlsx", rows), "xlsx")
    copy = tmp_path / "copy.xlsx"
    copy.write_bytes(filled(saved, "Essay", {"007": 4}))
    shown = list(csv.reader(convert(copy, "csv").read_text().splitlines()))
    assert shown[1:] == [["007", "4", "14"], ["008", "2", "12"]]
