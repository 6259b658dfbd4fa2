"""`report` on a run folder."""

import csv
import json
import re
import shutil
from statistics import fmean

import numpy as np
import pytest

import aes_lightning
from aes_lightning import InputError
from aes_lightning.metrics import qwk
from aes_lightning.metrics.agreement import prmse
from aes_lightning.scoring.flags.checks import REASONS
from tests.reports import report
from tests.running import read_json, read_rows, sample_rows, train_tiny
from tests.tables import save

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    rows = [
        [
            row["essay"],
            row["overall"],
            row["ideas"] * (n % 9 > 0),
            n % 2 + int(row["overall"]),
            n % 2,
        ]
        for n, row in enumerate(sample_rows())
    ]
    path = save(folder / "a.csv", [["essay", "overall", "ideas", "second", "split"], *rows])
    columns = ["dataset.score=[overall,ideas]", "dataset.rater2=second", "dataset.groups=split"]
    fractions = ["dataset.test_fraction=0.34", "dataset.dev_fraction=0.25"]
    source = ["dataset=table", f"dataset.path={path}"]
    return train_tiny(folder / "run", "+model=length", *source, *columns, *fractions)


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "run")


def rewrite(run, change):
    rows = [row for row in map(change, read_rows(run / "predictions.csv")) if row]
    save(run / "predictions.csv", [list(rows[0]), *(row.values() for row in rows)])


def scored(run, **which):
    wanted = ({"split": "test"} | which).items()
    return [row for row in read_rows(run / "predictions.csv") if wanted <= row.items()]


def test_the_figures_are_of_the_test_essays(run, tmp_path):
    made, metrics = report(tmp_path, run), read_json(run / "metrics.json")
    for trait, kappa in metrics["test"]["by_prompt"]["all"].items():
        assert made.figure("qwk", trait=trait, group="") == pytest.approx(kappa)
    assert [(r["trait"], r["group"], r["value"]) for r in made.rows[:4]] == [
        ("overall", "", ""),
        ("overall", "group_split", "0"),
        ("overall", "group_split", "1"),
        ("ideas", "", ""),
    ]
    rows = scored(run, trait="overall")
    human, second, low, high = (
        np.array([float(row[name]) for row in rows]) for name in ("human", "second", "low", "high")
    )
    assert made.figure("human_qwk", trait="overall", group="") == pytest.approx(qwk(human, second))
    assert made.figure("human_qwk", trait="ideas", group="") is None
    assert (
        f"Left out of ideas: {len(scored(run, trait='ideas', human=''))} test essays" in made.text
    )
    assert f"in {fmean((low <= human) & (human <= high)):.1%} of {len(rows)} essays" in made.text
    assert f"are {fmean(high - low):.2f} points wide on average. They aim at 90%" in made.text
    assert made.page.count('<img src="data:image/svg+xml') == 4


def test_flags_and_intervals_that_fall_short(run, tmp_path):
    def change(row):
        flags = "off_topic repeated" if row["group_split"] == "1" else ""
        return row | {"flags": flags, "low": "1", "high": "1"}

    rewrite(run, change)
    made, flagged = report(tmp_path, run), len(scored(run, trait="overall", group_split="1"))
    essays = len(scored(run, trait="overall"))
    assert f"Off topic {flagged} {flagged / essays:.1%} {REASONS['off_topic']}" in made.text
    assert f"0 {essays - flagged} 0 0.0%" in made.text
    assert f"1 {flagged} {flagged} 100.0%" in made.text
    assert "fall short of it" in made.text


@pytest.mark.parametrize(("split", "cause"), [("folds", "too few"), ("cross_prompt", "of other")])
def test_no_intervals_are_no_promise(run, tmp_path, split, cause):
    rewrite(
        run, lambda row: row["trait"] == "overall" and row | {"low": "", "high": "", "flags": ""}
    )
    (run / "run.json").write_text(json.dumps(read_json(run / "run.json") | {"split": split}))
    text = report(tmp_path, run).text
    assert cause in text.partition("gave no intervals")[2]
    assert "may have no flags" in text
    assert "aim at" not in text


def test_what_is_no_whole_run(run, tmp_path):
    with pytest.raises(InputError, match="takes no option"):
        report(tmp_path, run, "--low", 0)
    with pytest.raises(InputError, match="is not a run folder"):
        report(tmp_path, tmp_path)
    last = scored(run)[-1]["id"]
    rewrite(run, lambda row: row["id"] != last and row)
    with pytest.raises(InputError, match="test essays, and its run had"):
        report(tmp_path, run / "scorer")
    (run / "metrics.json").unlink()
    with pytest.raises(InputError, match="has not finished"):
        report(tmp_path, run)


def test_predictions_given_as_a_file_are_said_to_be_mixed(run, tmp_path):
    made = report(tmp_path, run / "predictions.csv", "--human", "human", "--system", "raw")
    assert "splits and traits are mixed" in made.text


def test_a_pass_mark_gives_the_scorers_own_decisions(run, tmp_path):
    made = report(tmp_path, run, "--pass-mark", 4, "--max-error", 0.2)
    rule = aes_lightning.load(run).pass_rule(4, 0.2)
    outcomes = [
        (
            rule.decide(float(row["raw"]), bool(row["flags"]), float(row["score"]))[1],
            float(row["human"]) >= 4,
        )
        for row in scored(run, trait="overall")
    ]
    found = [
        made.figure(name, trait="overall", group="") for name in ("review", "decided_false_fails")
    ]
    assert found == [
        sum(decision == "review" for decision, _ in outcomes),
        outcomes.count(("fail", True)),
    ]
    assert 0 < found[0] < len(outcomes)
    assert made.figure("review", trait="ideas", group="") is None
    assert "against the share that a person reads" in made.page


@pytest.mark.usefixtures("no_charts")
def test_essays_are_quoted_with_their_row(run, trained, tmp_path):
    last = scored(run)[-1]["id"]
    rewrite(run, lambda row: row | {"flags": "repeated" if row["id"] == last else ""})
    number = int(last)
    flagged = report(tmp_path, run, "--essays", trained.parent / "a.csv").text
    opening = " ".join(sample_rows()[number - 1]["essay"].split()[:8])
    assert re.search(
        rf"{number} a.csv, line \d+ .*repeats itself.* {re.escape(opening)}",
        flagged.partition("The flagged essays")[2],
    )
    other = save(tmp_path / "b.csv", [["essay"], *[["Another class wrote this."]] * 240])
    with pytest.raises(InputError, match="none of the run's essays"):
        report(tmp_path, run, "--essays", other)


@pytest.mark.usefixtures("no_charts")
def test_the_scale_is_the_scorers_and_the_rater_is_known_by_name(run, tmp_path):
    """A combined run may have no one scale in its metrics, and its test essays show too little."""
    (run / "metrics.json").write_text(json.dumps(read_json(run / "metrics.json") | {"scales": {}}))

    def change(row):
        middling = dict.fromkeys(("human", "score", "second"), 3 + int(row["id"]) % 2)
        return {"group_split": ""} | row | middling

    rewrite(run, change)
    made = report(tmp_path, run)
    assert "on a scale of 1 to 6" in made.text
    assert made.figure("human_qwk", trait="overall", group="") == 1


def test_asap_raters_whose_scores_are_summed(tmp_path):
    rows = [["essay_id", "essay_set", "essay", "rater1_domain1", "rater2_domain1", "domain1_score"]]
    for number, row in enumerate(sample_rows()):
        first = int(row["overall"])
        second = min(first + (number % 3 == 0), 6)
        rows.append([number, 1, " ".join(row["essay"].split()), first, second, first + second])
    path = save(tmp_path / "asap.tsv", rows, dialect=csv.excel_tab)
    run = train_tiny(tmp_path / "run", "+model=length", "dataset=asap", f"dataset.path={path}")
    made = report(tmp_path, run)
    raw, *raters = np.array([[float(r[n]) for n in ("raw", *rows[0][3:5])] for r in scored(run)]).T
    assert made.figure("human_qwk") == pytest.approx(qwk(*raters))
    assert made.figure("prmse") == pytest.approx(prmse(raw, 2 * np.array(raters)))
    assert len(made.rows) == 1
    assert "the two raters' sum" in made.text
