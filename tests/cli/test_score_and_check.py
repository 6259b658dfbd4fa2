"""The verbs `score` and `check`, and the files that `score` writes."""

import csv
import io
import json
import subprocess
import sys

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

import aes_lightning
from aes_lightning import InputError
from aes_lightning.cli.options import read_files
from aes_lightning.intake.columns import Columns
from aes_lightning.io.writing import write_table
from tests.running import read_rows
from tests.tables import INPUTS, graded, save, triples, typed, verb

pytestmark = pytest.mark.slow

SAME = ["clean.csv", "excel-europe.csv", "excel-unicode.txt", "title-rows.xlsx", "essays.jsonl"]


@pytest.fixture
def score(sample_run):
    return lambda *more: list(csv.DictReader(io.StringIO(verb("score", sample_run, *more))))


def ids_and_texts(*paths, **choices):
    return [(essay.id, essay.text) for essay in read_files(paths, Columns(**choices))]


@pytest.mark.parametrize("name", SAME)
def test_every_format_scores_as_python_does(score, sample_run, name):
    ids, texts, _ = zip(*triples(INPUTS / "clean.csv"), strict=True)
    results = aes_lightning.load(sample_run).score(texts)
    rows = score(INPUTS / name)
    assert list(rows[0]) == ["id", "score", "raw", "low", "high", "flags"]
    assert [(row["id"], float(row["score"]), float(row["raw"])) for row in rows] == [
        (essay_id, result.score, result.raw_for_files)
        for essay_id, result in zip(ids, results, strict=True)
    ]


def test_every_row_has_an_output_row_whatever_the_batches(score, monkeypatch):
    rows = score(INPUTS / "score-codes.csv")
    assert [row["id"] for row in rows] == list("123456")
    assert [(r["id"], r["flags"]) for r in rows if not r["score"]] == [("3", "empty")]
    monkeypatch.setattr("aes_lightning.cli.scoring.BATCH_ESSAYS", 1)
    assert [r["score"] for r in score(INPUTS / "score-codes.csv")] == [r["score"] for r in rows]
    assert len(score(INPUTS / "open-quote.tsv")) == 4


def test_formulas_stay_text(score, tmp_path):
    for suffix in ("csv", "xlsx", "jsonl"):
        score(INPUTS / "formulas.csv", "-o", tmp_path / f"out.{suffix}")
    assert [row["id"] for row in read_rows(tmp_path / "out.csv")] == ["'=1+1", "'@2", "-3"]
    _, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [(row[0].value, row[0].data_type, row[1].data_type) for row in rows] == [
        (essay_id, "s", "n") for essay_id in ("=1+1", "@2", "-3")
    ]
    lines = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [(line["id"], line["raw"]) for line in lines] == [(r[0].value, r[2].value) for r in rows]


def test_only_a_csv_for_excel_with_accents_has_a_bom(score, tmp_path):
    out = tmp_path / "out.csv"
    score(typed(tmp_path, "Name,Essay\nZoë,Books are good.\n"), "-o", out)
    assert out.read_bytes().startswith(b"\xef\xbb\xbfid,")
    assert read_rows(out)[0]["id"] == "Zoë"
    score(INPUTS / "clean.csv", "-o", out)
    assert out.read_bytes().startswith(b"id,")
    write_table(out, ["id"], [["Zoë"]])
    assert out.read_bytes() == "id\nZoë\n".encode()


def test_xlsx_takes_any_text(tmp_path):
    write_table(tmp_path / "a.xlsx", ["id", "essay"], [["#N/A", "a\x0bb"]])
    assert ids_and_texts(tmp_path / "a.xlsx") == [("#N/A", "a\x0bb")]


def test_the_output_is_whole_or_untouched(score, tmp_path):
    path = typed(tmp_path, "essay\nFine.\n")
    (tmp_path / "link.csv").symlink_to(path)
    for name, message in [
        ("link.csv", "one of the files to read"),
        ("out.xls", "name a file that ends in"),
        ("essays.csv/out.csv", "not a folder"),
    ]:
        with pytest.raises(InputError, match=message):
            score(path, "-o", tmp_path / name)
    with pytest.raises(InputError, match="There is no file"):
        score(INPUTS / "clean.csv", tmp_path / "absent.docx", "-o", path)
    with pytest.raises(TypeError):
        write_table(path, ["id"], [["a"], [object()]])
    assert path.read_text() == "essay\nFine.\n"
    assert len(list(tmp_path.iterdir())) == 2


def test_prompts_are_checked(score, tmp_path):
    assert len(score(typed(tmp_path, "essay,set\nFine.,1\n,9\n"), "--prompt", "set")) == 2
    with pytest.raises(InputError, match=r"line 3: .*prompt '9'"):
        score(typed(tmp_path, "essay,set\nFine.,1\nFine.,9\n"), "--prompt", "set")


def test_a_folder(tmp_path, caplog):
    (tmp_path / "8b").mkdir()
    for name in ("10.txt", "2.TXT", "8b/Zoë, a=b.txt", ".DS_Store", "~$ann.docx", "bo.mp3"):
        typed(tmp_path, "Café\r\nlife\r\n", name, "utf-16")
    typed(tmp_path, "", "none.txt")
    essays = [(name, "Café\nlife") for name in ("2.TXT", "8b/Zoë, a=b.txt", "10.txt")]
    assert ids_and_texts(tmp_path) == [*essays, ("none.txt", "")]
    assert "leaves out 1 file: bo.mp3" in caplog.text


def test_a_document_reads_as_it_is_shown(tmp_path):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Ann Lee"
    paragraph = document.add_paragraph("Books\tare ")
    paragraph.paragraph_format.tab_stops.add_tab_stop(1000)
    for change, tag, text in (("del", "delText", "bad"), ("ins", "t", "good")):
        run = f"<w:r><w:{tag}>{text}</w:{tag}></w:r>"
        paragraph._p.append(parse_xml(f"<w:{change} {nsdecls('w')}>{run}</w:{change}>"))
    document.add_table(1, 1).cell(0, 0).text = "In a box."
    document.save(tmp_path / "ann.docx")
    assert ids_and_texts(tmp_path / "ann.docx") == [("ann.docx", "Books\tare good\nIn a box.")]
    with pytest.raises(InputError, match=r"bo\.docx.*not DOCX"):
        ids_and_texts(typed(tmp_path, "Text", "bo.docx"))


@pytest.mark.parametrize(
    "text",
    [
        "Dear Sir, Madam\nI think, as you do.\nYours, Ann",
        "Essay, Ann Lee\nBooks are good, I say.",
        "Essay\nBooks are good.",
        "Name\tAnn Lee\n\n\tBooks are good.\n\tSo are films.",
        "Name, Essay\nBooks are good.",
        '"Books," she said; and left.',
    ],
)
def test_a_txt_that_is_one_essay(tmp_path, text):
    assert ids_and_texts(typed(tmp_path, text, "ann.txt")) == [("ann.txt", text)]


def test_a_txt_that_is_a_table(tmp_path):
    assert ids_and_texts(typed(tmp_path, "Nr\tText\n5\tGut.\n", "a.txt"), id="nr") == [
        ("5", "Gut.")
    ]
    assert ids_and_texts(typed(tmp_path, "Work\nA, b.\n", "a.txt"), text="work") == [("1", "A, b.")]
    for top in ("Year 8\nNr\tWork\n", "Time\tWhat do you like?\n"):
        path = typed(tmp_path, f"{top}1\t{'Books ' * 9}\n2\t{'Films ' * 9}\n", "a.txt")
        assert [text[:5] for _, text in ids_and_texts(path)] == ["Books", "Films"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_a_gap_in_a_lone_column_keeps_its_row(tmp_path, suffix):
    path = save(tmp_path / f"a.{suffix}", [["Essay"], ["Yes, we can."], [None], ["No, never."]])
    assert ids_and_texts(path) == [("1", "Yes, we can."), ("2", ""), ("3", "No, never.")]
    assert ids_and_texts(path, path)[0][0] == f"a.{suffix}:1"


def test_scoring_loads_only_what_it_needs(sample_run):
    unwanted = {"pytorch_lightning", "hydra", "torchmetrics", "gensim", "openpyxl", "docx"}
    code = (
        "import sys; from aes_lightning.cli.app import app;"
        f"app(sys.argv[1:], standalone_mode=False); assert not {unwanted} & set(sys.modules)"
    )
    command = [sys.executable, "-c", code, "score", sample_run, INPUTS / "clean.csv"]
    subprocess.run(command, check=True, capture_output=True)


@pytest.mark.parametrize("name", SAME)
def test_check_reports_on_a_file_too_small_to_split(name):
    report = verb("check", INPUTS / name).lower()
    assert "essays: 6\nleft out: none\nids: 007, 7, 1e5, na, 000123, a-6\n" in report
    assert "1 (2), 2 (1), 2.5 (1), 3.5 (1), 4 (1)" in report
    assert "1 to 4 in steps of 0.5\nready for the verb train" in report
    assert "not ready for a split into training, dev and test" in report


def test_check_names_the_rows_left_out():
    report = verb("check", INPUTS / "score-codes.csv")
    assert "line 3 (id 2): the code 'OT'\n  line 4 (id 3): no text\n  line 5" in report


def test_check_on_essays_with_no_scores(tmp_path):
    assert "Essays: 3, with no scores" in verb("check", INPUTS / "formulas.csv")
    assert "Empty: 1 (ann.txt)" in verb("check", typed(tmp_path, " ", "ann.txt").parent)


def test_checks_baseline_is_on_dev(tmp_path):
    rows = graded([1, 2, 3, 4] * 10, part=["train"] * 24 + ["dev"] * 8 + ["test"] * 8)
    rows[2][1] = rows[1][1].upper()
    options = ["--split", "part", "--low", 0, "--high", 5]
    report = verb("check", save(tmp_path / "a.csv", rows), *options)
    assert "1 text more than once\n  e0, e1\n" in report
    assert (
        "Scale of score: 0 to 5\nSplit: 24 train, 8 dev, 8 test\nLength baseline: QWK 0." in report
    )
    for row in rows[-8:]:
        row[1] = f"Short {row[0]}"
    again = verb("check", save(tmp_path / "a.csv", rows), *options)
    assert again.splitlines()[-1] == report.splitlines()[-1]


def test_check_refuses_a_scale_that_is_none():
    with pytest.raises(InputError, match="low below high"):
        verb("check", INPUTS / "clean.csv", "--low", 5, "--high", 1)
