"""A report leads to each essay that it lists, and its figures agree with one another."""

import math
import re

import pytest
from lxml import html

from aes_lightning.errors import Notes
from aes_lightning.evaluation.report.pass_fail import pass_fail
from aes_lightning.evaluation.report.ratings import PassMark
from aes_lightning.evaluation.report.runs import run_ratings
from aes_lightning.intake.columns import Columns
from aes_lightning.scoring.flags.checks import REASONS
from tests.io.making import zip_file
from tests.reports import report, report_on
from tests.running import sample_rows
from tests.tables import save, verb

ROWS = sample_rows()[:40]
TEXTS = ["A <b>park</b>.", *(row["essay"] for row in ROWS[1:])]


def train(essays, folder, *more):
    verb("train", essays, "--model", "length", "--prior", "none", "-o", folder, *more)
    return folder


def listed(made):
    """Give what heads each listed essay, and the text that can be read below it."""
    heads = html.fromstring(made.page).xpath("//table[contains(@class, 'essays')]//th[@scope]")
    whole = "../following-sibling::tr[1][@class='text']//*[@class='essay' or self::td[not(*)]]"
    found = [
        (" ".join(head.text_content().split()), [x.text.strip() for x in head.xpath(whole)])
        for head in heads
    ]
    assert len(found) > 5
    return found


@pytest.fixture
def sheet(tmp_path):
    rows = [
        [n % 20, f"Pupil {n}", "AB"[n // 20], TEXTS[n], row["overall"]]
        for n, row in enumerate(ROWS)
    ]
    return save(tmp_path / "class.xlsx", [["id", "Name", "task", "essay", "score"], *rows])


def test_each_essay_has_its_row_prompt_student_and_text(sheet, tmp_path, caplog):
    run = train(sheet, tmp_path / "run", "--prompt", "task")
    at_hand = report(tmp_path, run)
    assert REASONS["too_short"] in at_hand.text
    assert "too_short" not in at_hand.text
    moved = sheet.rename(tmp_path / "moved.xlsx")
    with caplog.at_level("INFO", "aes_lightning"):
        gone = report(tmp_path, run)
    assert "name their files with --essays" in caplog.text
    named = report(tmp_path, run, "--essays", moved)
    for made, file, has_text in (
        (at_hand, sheet, True),
        (gone, sheet, False),
        (named, moved, True),
    ):
        for head, text in listed(made):
            n = int(head.split()[1])
            assert head == f"Pupil {n} id {n % 20} {file.name}, row {n + 2} Prompt {'AB'[n // 20]}"
            assert text == ([TEXTS[n]] if has_text else [])
        assert ("take care who sees it" in made.text) == has_text


def test_a_download_is_listed_by_its_students(tmp_path):
    names = [f"Pupil {chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(40)]
    files = {
        f"{name}_{500 + n}_assignsubmission_onlinetext/onlinetext.html": row["essay"]
        for n, (name, row) in enumerate(zip(names, ROWS, strict=True))
    }
    (tmp_path / "moodle.zip").write_bytes(zip_file(files))
    grades = [["Full name", "Grade"], *zip(names, (row["overall"] for row in ROWS), strict=True)]
    book = save(tmp_path / "book.csv", grades)
    run = train(tmp_path / "moodle.zip", tmp_path / "run", "--grades", book)
    for head, text in listed(report(tmp_path, run)):
        assert text == [ROWS[names.index(head[:8])]["essay"]]


@pytest.mark.parametrize("mark", "2345")
def test_the_chart_starts_at_the_verdicts_error(sheet, tmp_path, mark):
    run = train(sheet, tmp_path / "run")
    found = pass_fail(run_ratings(run, PassMark(mark), [], Columns(), Notes()))
    counts = found.everyone
    assert found.curve.read[-1] == 0
    assert math.isclose(found.curve.error[-1], (counts.false_passes + counts.false_fails) / 40)


@pytest.mark.parametrize(("essays", "lowest"), [(40, "91.2%"), (4000, "99.9%")])
def test_no_interval_is_a_single_point(tmp_path, essays, lowest):
    scores = [1 + n % 4 for n in range(essays)]
    made = report_on(tmp_path, human=scores, system=scores)
    assert f"within one step 100.0% {lowest} to 100.0%" in made.text
    assert not re.search(r" (\S+) to \1 ", made.text)
