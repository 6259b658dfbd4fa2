"""The scripts that keep Wang et al.'s results of record and write their tables."""

import json
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.running import qwk_of, read_json, read_rows, sample_rows, train_tiny, write_asap

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PAGE = """Before.

<!-- `make wang` writes the results below. -->

| Stale |
|---|

Between.

<!-- `make wang` writes the claims below. -->

After.
"""


@pytest.fixture(autouse=True)
def scripts(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wang")
    asap = write_asap(folder / "asap", sample_rows())
    for model in ("rl_dilated", "mixed_bilstm"):
        for prompt in (3, 4):
            run = folder / f"{model}-{prompt}"
            train_tiny(run, f"+model={model}", *asap, f"prompt={prompt}")
            # The tiny model stands in for the preset itself.
            (run / "run.json").write_text(json.dumps(read_json(run / "run.json") | {"variant": ""}))
    return folder


def cells_of(runs, results):
    from wang_docs import recorded_scores

    return recorded_scores(results, runs / "asap/asap.tsv", runs / "asap")


def test_recording_adds_to_the_record_and_the_page_shows_each_run(runs, tmp_path):
    from wang_docs import with_tables
    from wang_record import record

    for run in ("rl_dilated-3", "rl_dilated-4", "mixed_bilstm-3", "rl_dilated-3"):
        record(runs / run, tmp_path)
    assert len(read_rows(tmp_path / "wang.csv")) == 5
    page = with_tables(PAGE, cells_of(runs, tmp_path))
    for row, file in (("RL1", "predictions.csv"), ("P1", "pretrained-predictions.csv")):
        kappas = [qwk_of(read_rows(runs / f"rl_dilated-{prompt}" / file)) for prompt in (3, 4)]
        shown = " | ".join(f"{kappa:.3f}".replace("0.", ".") for kappa in kappas)
        # Two sets of eight have no mean.
        assert f"| {row} | 0 |  |  | {shown} |  |  |  |  |  |\n" in page
    assert "Stale" not in page
    assert with_tables(page, cells_of(runs, tmp_path)) == page


def test_a_claim_is_tested_on_the_sets_that_both_rows_have_and_names_them(runs, tmp_path):
    from wang_docs import claims_table
    from wang_record import record

    record(runs, tmp_path)
    header, *rows = claims_table(cells_of(runs, tmp_path))
    claims = {row[1]: dict(zip(header, row, strict=True)) for row in rows}
    gains = [
        qwk_of(read_rows(run / "predictions.csv"))
        - qwk_of(read_rows(run / "pretrained-predictions.csv"))
        for run in (runs / "rl_dilated-3", runs / "rl_dilated-4")
    ]
    tested = claims["RL1 minus P1"]
    assert (tested["Sets"], tested["Folds"]) == ("3, 4", "0")
    assert float(tested["Value"]) == pytest.approx(sum(gains) / 2, abs=5e-4)
    assert claims["RL1 minus the control"]["Verdict"] == "Not yet run"


def test_each_run_is_recorded_with_the_precision_that_it_trained_in(runs, tmp_path):
    from wang_record import record

    run = shutil.copytree(runs / "rl_dilated-3", tmp_path / "run")
    metrics = read_json(run / "metrics.json")
    metrics["trained_on"]["precision"] = "16-mixed"
    (run / "metrics.json").write_text(json.dumps(metrics))
    record(run, tmp_path)
    assert {row["precision"] for row in read_rows(tmp_path / "wang-scores.csv")} == {"16-mixed"}


def test_a_figure_that_its_scores_do_not_give_is_refused(runs, tmp_path):
    from wang_record import record

    record(runs / "rl_dilated-3", tmp_path)
    records = tmp_path / "wang.csv"
    pd.read_csv(records).assign(qwk=0.999).to_csv(records, index=False)
    with pytest.raises(SystemExit, match="disagree for model penalty_dilated, prompt 3"):
        cells_of(runs, tmp_path)


def test_the_manual_has_the_tables_of_record(shared):
    from wang_docs import PAGE, recorded_scores, with_tables
    from wang_record import RESULTS

    asap = shared / "data/asap"
    page = PAGE.read_text(encoding="utf-8")
    assert with_tables(page, recorded_scores(RESULTS, asap / "training_set_rel3.tsv", asap)) == page


def test_a_row_with_every_fold_shows_their_mean_and_not_fold_0():
    from wang_docs import MODELS, PROMPTS, Scored, results_table

    human = np.array([0.0, 1.0, 2.0])
    right, reversed_ = (Scored(np.arange(3), human, system) for system in (human, human[::-1]))
    whole = {(p, fold): right if fold else reversed_ for p in PROMPTS for fold in range(5)}
    cells = defaultdict(dict, {MODELS["B0"]: whole, MODELS["RL1"]: whole})
    means = {(row[0], row[1]): row[-1] for row in results_table(cells)}
    assert means["B0", "All"] == means["RL1", "All"] == "**.600**"
    assert ("B0", "0") not in means
    assert means["RL1", "0"] == "**-1.000**"
