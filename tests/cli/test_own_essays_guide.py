import re
import shlex
from pathlib import Path

import docx
import openpyxl
import pytest

import aes_lightning
from tests.running import cli, read_rows, sample_rows

pytestmark = pytest.mark.slow

GUIDE = Path(__file__).parents[2] / "docs/own-essays.md"


def test_the_guides_commands_lead_from_a_spreadsheet_to_scores(tmp_path):
    *graded, in_word, in_text = sample_rows()
    book = openpyxl.Workbook()
    book.active.append(["ID", "Essay", "Grade"])
    for number, row in enumerate(graded[:100]):
        book.active.append([row["id"], row["essay"], int(row["overall"]) if number < 30 else None])
    book.active.append(["absent", "Not handed in.", "ABS"])
    book.save(tmp_path / "class.xlsx")
    (new := tmp_path / "new-essays").mkdir()
    document = docx.Document()
    document.add_paragraph(in_word["essay"])
    document.save(new / "a.docx")
    (new / "b.txt").write_text(in_text["essay"], encoding="utf-8")

    commands = re.findall(r"```sh\naes-lightning (.+)\n```", GUIDE.read_text("utf-8"))
    train, report, score = (cli(*shlex.split(line), cwd=tmp_path) for line in commands)
    for done in (train, report, score):
        assert done.returncode == 0, done.stderr
    assert "Its agreement (QWK)" in train.stdout
    assert "Counting words alone" in train.stdout
    assert len(read_rows(tmp_path / "my-scorer/scores.csv")) == 70
    assert (tmp_path / "report/report.html").exists()
    assert ",absent,the code 'ABS'" in (tmp_path / "my-scorer/left-out.csv").read_text("utf-8")

    _, *rows = openpyxl.load_workbook(tmp_path / "scores.xlsx").active.values
    expected = aes_lightning.load(tmp_path / "my-scorer").score(
        [in_word["essay"], in_text["essay"]]
    )
    assert [row[:3] for row in rows] == [
        (name, result.score, round(result.raw, 4))
        for name, result in zip(["a.docx", "b.txt"], expected, strict=True)
    ]
