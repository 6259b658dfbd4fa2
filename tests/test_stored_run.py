"""A run folder of format 1, which `train` made of a half-graded class, opens whole.

Never remake `stored/run-1-train`. Its `expected/` holds what each verb gave when the run was made.
"""

import json
import shutil
from pathlib import Path

import pytest

import aes_lightning
from tests.running import cli, read_json, read_rows
from tests.tables import verb

pytestmark = pytest.mark.slow

STORED = Path(__file__).parent / "stored/run-1-train"
TRAIN = ["train", "class.csv", "--text", "essay", "--score", "overall", "--score", "ideas"]
TRAIN += ["--model", "ridge"]
# Processors differ by less than this.
TOLERANCE = 2e-3


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))


def as_number(cell):
    try:
        return float(cell)
    except ValueError:
        return cell


def assert_same_table(path, stored, apart_from=()):
    rows, stored_rows = read_rows(Path(path)), read_rows(STORED / stored)
    assert list(rows[0]) == list(stored_rows[0])
    for row, stored_row in zip(rows, stored_rows, strict=True):
        cells, stored_cells = (
            {name: as_number(cell) for name, cell in each.items() if not name.endswith(apart_from)}
            for each in (row, stored_row)
        )
        assert cells == pytest.approx(stored_cells, abs=TOLERANCE, nan_ok=True)


def assert_holds(found, stored):
    """Assert that JSON has all that was stored. It may have gained keys."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(found[key], value)
    elif isinstance(stored, list):
        for item, stored_item in zip(found, stored, strict=True):
            assert_holds(item, stored_item)
    else:
        assert found == pytest.approx(stored, abs=TOLERANCE)


def contents(folder):
    files = (
        path
        for path in Path(folder).rglob("*")
        if path.is_file() and path.name != ".aes-lightning.lock"
    )
    return {path: path.read_bytes() for path in files}


def test_score_gives_its_scores_and_decisions():
    verb("score", "run", "new.csv", "--pass-mark", "3", "-o", "scores.csv")
    # The chance of a pass is not stored, but worked out from the held-out predictions.
    assert_same_table("scores.csv", "expected/scores.csv", apart_from="p_pass")
    chances = [as_number(row["p_pass"]) for row in read_rows(Path("scores.csv"))]
    assert chances == pytest.approx([0.8166, 0.0603, 0.3395, 0.8543, ""], abs=TOLERANCE)


def test_score_fills_a_gradebook_from_a_download():
    into = ["--into", "gradebook.csv", "--column", "Essay 1 (4401)"]
    verb("score", "run", "submissions.zip", *into, "-o", "filled.csv")
    assert Path("filled.csv").read_bytes() == Path("expected/filled.csv").read_bytes()


def test_report_gives_its_figures():
    verb("report", "run", "-o", "report")
    assert_same_table("report/summary.csv", "expected/summary.csv")
    assert "<html" in Path("report/report.html").read_text("utf-8")


def test_explain_gives_its_reasons():
    verb("explain", "run", "new.csv", "-o", "pages")
    found, stored = (
        [json.loads(line) for line in Path(folder, "explanations.jsonl").read_bytes().splitlines()]
        for folder in ("pages", "expected")
    )
    assert_holds(found, stored)
    assert len(list(Path("pages").rglob("*.html"))) == len(stored) + 1


def test_table_gives_its_records():
    verb("table", "run", "--format", "records", "-o", "table.csv")
    assert_same_table("table.csv", "expected/table.csv")


def test_python_gives_its_scores_and_held_out_predictions():
    scorer = aes_lightning.load("run")
    essays = {row["id"]: row["essay"] for row in read_rows(Path("class.csv"))}
    rows = read_rows(Path("run/scores.csv"))
    for result, row in zip(scorer.score([essays[row["id"]] for row in rows]), rows, strict=True):
        found = [result.score, result.raw, result.low, result.high, result.traits["ideas"].raw]
        stored = [float(row[column]) for column in ("score", "raw", "low", "high", "ideas_raw")]
        assert found == pytest.approx(stored, abs=TOLERANCE)
    held_out = [float(row["raw"]) for row in read_rows(Path("run/predictions.csv"))]
    assert sorted(scorer.held_out["raw"]) == pytest.approx(sorted(held_out), abs=TOLERANCE)


def test_the_same_command_skips_it_as_finished():
    before = contents("run")
    done = cli(*TRAIN, "-o", "run")
    assert done.returncode == 0, done.stderr
    assert "Skipping run" in done.stderr
    assert contents("run") == before


def test_training_afresh_gives_the_same_run_but_for_names(monkeypatch):
    monkeypatch.setattr("aes_lightning.encoders.ngrams.without_names", lambda texts, *_: texts)
    verb(*TRAIN, "-o", "again")
    for name in ("predictions.csv", "length-predictions.csv", "scores.csv", "to-grade.csv"):
        assert_same_table(f"again/{name}", f"run/{name}", apart_from=("low", "high", "flags"))
    # A new scorer's flags and intervals allow for a small class.
    pairs = zip(*(read_rows(Path(run, "predictions.csv")) for run in ("again", "run")), strict=True)
    for new, old in pairs:
        assert set(new["flags"].split()) <= set(old["flags"].split())
        assert 0 <= float(old["low"]) - float(new["low"]) <= 1
        assert 0 <= float(new["high"]) - float(old["high"]) <= 1
    identity, stored = read_json(Path("again/run.json")), read_json(Path("run/run.json"))
    for key in ("id", "row", "data"):
        assert identity[key] == stored[key]
    metrics, stored = read_json(Path("again/metrics.json")), read_json(Path("run/metrics.json"))
    for key in ("test", "length", "agreement"):
        assert_holds(metrics[key], stored[key])
