"""The report's figures, against other people's values."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from aes_lightning.evaluation.report.figures import estimate, share
from aes_lightning.metrics import qwk
from aes_lightning.metrics.agreement import dsm, kappa, prmse, smd
from tests.reports import report
from tests.running import read_json


def test_a_whole_evaluation_of_rsmtool(shared, tmp_path):
    def table(name):
        return pd.read_csv(shared / "reference/rsmtool_eval_h2" / f"{name}.csv", index_col=0)

    joined = table("pred_processed").join([table("test_human_scores").sc2, table("test_metadata")])
    joined.to_csv(tmp_path / "h2.csv")
    columns = ["--human", "sc1", "--system", "scale", "--human2", "sc2"]
    made = report(tmp_path, tmp_path / "h2.csv", *columns, "--group", "L1", "--group", "QUESTION")

    raw, rounded = table("eval").loc["scale"], table("eval").loc["scale_trim_round"]
    raters = table("consistency").iloc[0]
    expected = {
        **{"n": 200, "qwk": rounded.wtkappa, "qwk_raw": raw.wtkappa, "pearson": raw["corr"]},
        **{"exact": rounded.exact_agr / 100, "adjacent": rounded.adj_agr / 100, "smd": raw.SMD},
        **{"dsm": 0, "rmse": raw.RMSE, "r2": raw.R2, "human_qwk": raters.wtkappa},
        "prmse": table("true_score_eval").loc["scale", "PRMSE true"],
    }
    assert {name: made.figure(name) for name in expected} == pytest.approx(expected, abs=1e-7)
    theirs = {"dsm": "DSM", "r2": "R2", "rmse": "RMSE", "pearson": "corr", "qwk_raw": "wtkappa"}
    for group in ("L1", "QUESTION"):
        for value, row in table(f"eval_by_{group}").drop("All data").iterrows():
            expected = {ours: row[f"{name}.scale_trim"] for ours, name in theirs.items()}
            expected["n"] = row.N
            expected["exact"] = row["exact_agr.scale_trim_round"] / 100
            expected["adjacent"] = row["adj_agr.scale_trim_round"] / 100
            expected["smd"] = (row["sys_mean.scale_trim"] - row.h_mean) / raw.h_sd
            found = {name: made.figure(name, group=group, value=value) for name in expected}
            assert found == pytest.approx(expected, abs=1e-7)

    matrix = table("confMatrix")
    cells = (f"{x}" for score, row in matrix.iterrows() for x in (score, *row) if x)
    assert " ".join(cells) in made.text
    assert f"second less first {raters.SMD:.3f}" in made.text
    assert f"less theirs {table('degradation').wtkappa['scale_trim_round']:.3f}" in made.text


def test_prmse(shared):
    reference = read_json(shared / "reference/prmse.json")
    for case in reference["files"]:
        data = pd.read_csv(shared / "reference" / case["file"])
        found = prmse(data[case["system"]].to_numpy(), data[case["humans"]].to_numpy().T)
        assert found == pytest.approx(case["prmse"], abs=reference["tolerance"])
    for case in reference["inline"]:
        if "given_variance_of_errors" not in case:
            found = prmse(np.array(case["system"]), np.array(case["humans"], dtype=float).T)
            assert found == pytest.approx(case["prmse"] or np.nan, nan_ok=True)


def test_smd_and_dsm(shared):
    reference = read_json(shared / "reference/smd_dsm.json")
    scores = np.array([reference["human"], reference["system"]], dtype=float)
    for case in reference["smd"]:
        pooled, sd = case["method"] == "pooled", case.get("population_human_sd")
        found = smd(*scores, pooled=pooled, human_sd=sd, ddof=case.get("ddof", 1))
        assert found == pytest.approx(case["expected"])
    for case in reference["dsm"]:
        norms = [
            (case[f"population_{who}_mean"], case[f"population_{who}_sd"])
            for who in ("human", "system")
        ]
        assert dsm(*scores, *norms) == pytest.approx(case["expected"])


def test_the_kappa_of_resamples_is_qwk():
    human, system = np.random.default_rng(0).integers(9, size=(2, 5, 40)) / 2
    assert kappa(human, system) == pytest.approx(list(map(qwk, human, system)))


@pytest.mark.parametrize("essays", [200, 20_000])
def test_the_bootstrap_agrees_with_theory_at_any_size(essays):
    human, error = np.random.default_rng(1).normal(size=(2, essays))
    found = estimate(lambda h, s: smd(h, s, human_sd=1), human, human + error)
    reach = 1.96 * stats.sem(error)
    assert [found.value - found.low, found.high - found.value] == pytest.approx(
        [reach] * 2, rel=0.12
    )


@pytest.mark.parametrize("count", [0, 7, 40])
def test_a_rate_has_scipys_exact_interval(count):
    assert share(count, 40)[1:] == pytest.approx(tuple(stats.binomtest(count, 40).proportion_ci()))
