"""The same essays get the same scores and flags, however a platform or an editor saved them."""

import csv
import io
import shutil

import pytest

from aes_lightning.io.tables import read_table
from tests.io.making import EXPORTS
from tests.running import train_tiny
from tests.tables import read, verb

EMPTY = None


@pytest.fixture(scope="module")
def score(tmp_path_factory):
    run = train_tiny(tmp_path_factory.mktemp("exports") / "run", "model=ridge")
    return lambda *more: list(csv.DictReader(io.StringIO(verb("score", run, *more))))


@pytest.fixture(scope="module")
def plain(score):
    rows = score(EXPORTS / "plain.csv")
    assert len({round(float(row["raw"]), 1) for row in rows}) > 1
    return rows


def assert_as_plain(rows, plain, essays):
    """Check rows against plain.csv's. `essays` gives each id's place in that file."""
    assert [row["id"] for row in rows] == list(essays)
    for row, place in zip(rows, essays.values(), strict=True):
        if place is EMPTY:
            assert (row["score"], row["flags"]) == ("", "empty")
        else:
            assert float(row["raw"]) == pytest.approx(float(plain[place]["raw"]), abs=0.01)
            assert row["flags"] == plain[place]["flags"]


FOLDERS = {
    "hard-wrapped": {f"{n + 1}{end}.txt": n for n in range(3) for end in ("-hyphenated", "")},
    "moodle-submissions": {"501": 0, "503": 2, "502": 1},
    "canvas-submissions": {"7001": 0, "7003": 2, "7002": 1},
    "blackboard": {"p1": 0, "p2": 1},
    "headings": {"2-heading.docx": 1, "2-works-cited.docx": 1},
}
FILES = {
    "moodle-worksheet.csv": {"Pupil 1": 0, "Pupil 2": 1, "Pupil 3": 2, "Pupil 4": EMPTY},
    "edx-ora.csv": {"made-1": 0, "made-2": 1, "made-3": 2, "made-4": EMPTY},
    "escaped-returns.csv": {"1": 0, "2": 1, "3": 2},
    "qualtrics.csv": {"R_made1": 0, "R_made2": 1, "R_made3": 2},
    "hidden-text.docx": {"hidden-text.docx": 1},
}


@pytest.mark.parametrize("name", FOLDERS | FILES)
def test_an_export_scores_as_plain(score, plain, name):
    assert_as_plain(score(EXPORTS / name), plain, (FOLDERS | FILES)[name])


@pytest.mark.parametrize("name", [*FOLDERS, "qualtrics.csv"])
def test_so_does_a_zip_of_it(score, plain, name, tmp_path):
    packed = shutil.make_archive(tmp_path / "download", "zip", EXPORTS, name)
    assert_as_plain(score(packed), plain, (FOLDERS | FILES)[name])


def test_so_do_a_downloads_files_named_one_by_one(score, plain):
    rows = score(*sorted((EXPORTS / "blackboard").iterdir()))
    assert_as_plain(rows, plain, FOLDERS["blackboard"])


def test_valid_csv_with_commas_and_lines(caplog):
    assert [essay.scores for essay in read(EXPORTS / "commas-and-lines.csv").essays] == [(3,), (2,)]
    assert "quotes" not in caplog.text


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("google-forms.csv", None),
        ("canvas-student-analysis.csv", None),
        ("canvas-student-analysis.csv", "J"),
        ("canvas-student-analysis.csv", "5.0 (J)"),
    ],
)
def test_a_quiz_gives_the_essays_own_points(name, column):
    essays = read(EXPORTS / name, score=column).essays
    assert [essay.scores[0] for essay in essays] == [1, 2, 3, 4, 5] * 6
    assert essays[0].text.startswith("When she took a class")


def test_points_possible_is_no_student():
    table = read_table(EXPORTS / "canvas-gradebook.csv")
    assert [row.get(1) for row in table.rows] == [str(7000 + n) for n in range(31)]
    assert [row.cells[4:] for row in table.not_students] == [["10.00", "10.00"]]
