import re
import shlex
from pathlib import Path

import docx
import openpyxl

import aes_lightning
from tests.running import cli, sample_rows

GUIDE = Path(__file__).parents[2] / "docs/own-essays.md"


def test_the_guides_commands_lead_from_a_spreadsheet_to_scores(tmp_path):
    *graded, in_word, in_text = sample_rows()
    book = openpyxl.Workbook()
    book.active.append(["ID", "Essay", "Grade"])
    for row in graded:
        book.active.append([row["id"], row["essay"], int(row["overall"])])
    book.active.append(["absent", "Not handed in.", "ABS"])
    book.save(tmp_path / "graded.xlsx")
    (new := tmp_path / "new-essays").mkdir()
    document = docx.Document()
    document.add_paragraph(in_word["essay"])
    document.save(new / "a.docx")
    (new / "b.txt").write_text(in_text["essay"], encoding="utf-8")

    commands = re.findall(r"```sh\npython -m aes_lightning (.+)\n```", GUIDE.read_text("utf-8"))
    check, train, report, score = (cli(*shlex.split(line), cwd=tmp_path) for line in commands)
    for done in (check, train, report, score):
        assert done.returncode == 0, done.stderr
    assert "238" in check.stdout
    assert "Test QWK: " in train.stdout
    assert "By word count alone: " in train.stdout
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
