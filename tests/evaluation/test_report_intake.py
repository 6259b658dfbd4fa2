"""`report` reads a table as training does."""

import pytest

from aes_lightning import InputError
from tests.reports import report
from tests.tables import INPUTS, graded, read, save, typed

pytestmark = pytest.mark.usefixtures("no_charts")

SCORES = [1, 2, 3, 4] * 10
COLUMNS = ("--human", "score", "--system", "system", "--text", "essay")
LONG = "An essay that is long enough to be no label, whatever stands beside it."
STORED_RUN = INPUTS.parent / "stored/run-1-train/run"


def both(folder, rows, *options, **keys):
    """Give the report on these rows, and how many of them training takes."""
    path = save(folder / "a.csv", rows)
    return report(folder, path, *COLUMNS, *options), len(read(path, score="score", **keys).essays)


@pytest.mark.parametrize(
    ("row", "essays"), [(["Sum", LONG, 3, 3], 41), (["", "Average", 2.5, 2.4], 40)]
)
def test_a_total_has_its_label_anywhere_and_no_essay(tmp_path, row, essays):
    made, in_training = both(tmp_path, [*graded(SCORES, system=SCORES), row])
    assert made.figure("n") == in_training == essays


def test_an_unlabelled_mean_with_a_decimal_comma(tmp_path):
    scores = [1, 2, 3, 4, 4, 4, 3, 4]
    made, in_training = both(tmp_path, [*graded(scores, system=scores), ["", "", "3,125", "3,125"]])
    assert made.figure("n") == in_training == 8


def test_the_scorers_grades_in_a_filled_gradebook_are_no_persons(tmp_path):
    marks = {"Graded by": ["teacher"] * 30 + ["scorer"] * 10}
    path = save(tmp_path / "a.csv", graded(SCORES, **marks))
    made = report(tmp_path, path, "--human", "score", "--scorer", STORED_RUN)
    assert made.figure("n") == len(read(path, score="score").essays) == 30
    assert "Left out: Graded by is 'scorer' in 10 rows" in made.text


def test_a_persons_own_column_can_judge_the_scorers_in_a_filled_gradebook(tmp_path):
    marks = {"Graded by": ["teacher"] * 30 + ["scorer"] * 10}
    rows = graded(SCORES, system=SCORES, **marks)
    made = report(tmp_path, save(tmp_path / "a.csv", rows), *COLUMNS)
    assert made.figure("n") == 40


def test_one_stated_end_settles_a_code_on_its_side(tmp_path):
    rows = graded([99, *SCORES], system=[4, *SCORES])
    made, in_training = both(tmp_path, rows, "--high", 100, scale={"high": 100})
    assert made.figure("n") == in_training == 41
    made, in_training = both(tmp_path, rows, "--low", 1, scale={"low": 1})
    assert made.figure("n") == in_training == 40


def test_a_spreadsheets_error_is_no_essay(tmp_path):
    path = save(tmp_path / "a.csv", [*graded(SCORES, system=SCORES), ["x", "#NAME?", 2, 2]])
    with pytest.raises(InputError, match="a spreadsheet's error"):
        report(tmp_path, path, *COLUMNS)


def test_a_report_does_without_ids_that_are_in_doubt(tmp_path):
    path = typed(tmp_path, "name,pupil,score,system\na,b,1,1\nc,d,2,4\ne,f,3,3\n")
    assert "Unrounded c line 3 2 4" in report(tmp_path, path, *COLUMNS[:4]).text


def test_columns_of_one_name_are_told_apart_by_their_letters(tmp_path):
    path = typed(tmp_path, "Points,Points\n1,1\n2,2\n")
    made = report(tmp_path, path, "--human", "A", "--system", "B")
    assert "The column Points (B) against Points (A)" in made.text
