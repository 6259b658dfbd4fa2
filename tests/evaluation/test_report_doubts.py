"""Odd values and essays with no score never decide a report in silence."""

import numpy as np
import pytest

from tests.reports import SCORES, report, report_on
from tests.tables import INPUTS

pytestmark = pytest.mark.usefixtures("no_charts")

HUMAN = np.tile([1, 2, 3, 4, 5, 6, 3, 4], 50)
SYSTEM = np.clip(HUMAN + np.random.default_rng(0).choice([-1, 0, 0, 1], 400), 1, 6)


def changed(scores, places, value):
    return [value if place in places else score for place, score in enumerate(scores)]


@pytest.mark.parametrize("label", ["Average", "Total"])
def test_a_summary_row(tmp_path, label):
    made = report(tmp_path, INPUTS / f"ratings/{label.lower()}-row.csv", *SCORES)
    figures = [made.figure(name) for name in ("n", "qwk", "exact", "adjacent")]
    assert figures == pytest.approx([120, 0.6891, 0.4167, 0.8833], abs=5e-5)
    assert f"line 122 ('{label}')" in made.printed


def test_a_gradebook_from_canvas(tmp_path):
    columns = ["--human", "Essay 1 (4401)", "--system", "Essay 1 machine (4402)"]
    made = report(tmp_path, INPUTS / "ratings/canvas-gradebook.csv", *columns)
    assert [made.figure("n"), made.figure("qwk")] == pytest.approx([30, 0.4])


@pytest.mark.parametrize(
    ("columns", "code", "options"),
    [
        (["human"], 99, []),
        (["system"], 99, []),
        (["human", "system"], -99, []),
        (["human"], 7, ["--high", 6]),
        (["system"], 0, ["--low", 1]),
    ],
)
def test_what_is_no_score_is_left_out_and_named(tmp_path, columns, code, options):
    clean = {"human": HUMAN, "system": SYSTEM}
    coded = {name: changed(clean[name], (0, 1), code) for name in columns}
    made = report_on(tmp_path, *options, **clean | coded)
    assert f"Left out: {columns[0]} is '{code}' in 2 rows (line 2, line 3)" in made.printed
    without = report_on(tmp_path, human=HUMAN[2:], system=SYSTEM[2:])
    assert without.rows[0].items() <= made.rows[0].items()


def test_a_few_half_points_do_not_halve_the_step(tmp_path):
    columns = {"human": changed(HUMAN, (2, 10, 18, 26), 3.5), "system": SYSTEM}
    made = report_on(tmp_path, **columns)
    assert [made.figure("n"), made.figure("adjacent")] == pytest.approx([400, 1], abs=0.011)
    assert "Kept: human is '3.5' in 4 rows" in made.printed
    assert "The verdict is the same without" in made.printed
    settled = report_on(tmp_path, "--step", 0.5, **columns)
    assert settled.figure("adjacent") < 0.6
    assert "Kept" not in settled.printed


def test_a_vendors_zeros_give_the_verdict_both_ways(tmp_path):
    columns = {"human": HUMAN, "system": changed(SYSTEM, range(0, 400, 9), 0)}
    made = report_on(tmp_path, **columns)
    assert made.outcomes[0].startswith("Not met")
    assert "Kept: system is '0' in 45 rows" in made.printed
    assert "“Agrees with the raters” would be met. QWK is 0.9" in made.printed
    assert "on a scale of 1 to 6" in made.text
    assert report_on(tmp_path, "--low", 1, **columns).outcomes[0] == "Met"
    assert "Kept" not in report_on(tmp_path, "--low", 0, **columns).printed


@pytest.mark.parametrize("system", [SYSTEM * 16, SYSTEM / 6.5], ids=["percent", "fraction"])
def test_a_system_on_another_scale_is_not_judged(tmp_path, system):
    made = report_on(tmp_path, human=HUMAN, system=system)
    assert made.outcomes == ["Not comparable"] * 4
    assert "seems to use another scale" in made.printed
    assert made.figure("qwk") is None
    assert made.figure("pearson") == pytest.approx(np.corrcoef(HUMAN, SYSTEM)[0, 1])


def test_a_group_that_was_never_scored(tmp_path):
    made = report(tmp_path, INPUTS / "ratings/group-unscored.csv", *SCORES, "--group", "status")
    assert made.outcomes[3] == "Not met"
    assert "scored none of the essays of status = English learner (30 essays)" in made.printed
    assert "English learner Never scored" in made.text
    assert [made.figure(name, value="English learner") for name in ("n", "unscored")] == [0, 30]


def test_a_group_that_was_scored_only_in_part_is_not_surely_treated_alike(tmp_path):
    columns = {"system": changed(HUMAN, range(100), ""), "school": np.repeat(["a", "b"], 200)}
    made = report_on(tmp_path, "--group", "school", human=HUMAN, **columns)
    assert made.outcomes[3] == "Met, but unsure"
    assert "no score to 100 of the 400 essays" in made.printed
    assert "school = a (100)" in made.printed


def test_a_prompt_that_was_never_scored(tmp_path):
    columns = {"human": HUMAN, "again": HUMAN, "system": changed(HUMAN, range(200), "")}
    options = ["--prompt", "p", "--group", "g", "--human2", "again"]
    made = report_on(tmp_path, *options, p=np.repeat(["a", "b"], 200), g=[1, 2] * 200, **columns)
    assert "meets the 4 usual criteria, where judged" in made.printed
    assert made.outcomes == ["Met, but unsure"] * 4
    assert "By prompt: a (all 200)" in made.printed
    assert "a Never scored" in made.text
    assert made.figure("unscored", prompt="a", group="") == 200


def test_a_column_of_prompts_that_was_not_named(tmp_path):
    made = report(tmp_path, INPUTS / "ratings-two-prompts.csv", *SCORES)
    assert "The column 'prompt' seems to hold several prompts" in made.printed


def test_the_mean_is_over_the_judged_prompts(tmp_path):
    columns = {"system": [*HUMAN[:390], *(7 - HUMAN[390:])], "p": ["a", "b"] * 195 + ["c"] * 10}
    made = report_on(tmp_path, "--prompt", "p", human=HUMAN, **columns)
    assert "The mean QWK over 2 judged prompts is 1.000" in made.printed


def test_the_verdict_names_the_group_and_its_prompt(tmp_path):
    prompts, is_learner = np.repeat(["a", "b"], 200), np.arange(400) % 5 == 0
    columns = {"p": prompts, "status": np.where(is_learner, "learner", "other")}
    system = HUMAN - 0.4 * (is_learner & (prompts == "b"))
    options = ["--prompt", "p", "--group", "status"]
    made = report_on(tmp_path, *options, human=HUMAN, system=system, **columns)
    assert "harsh on status = learner on prompt b (-0.213). Within" in made.printed
