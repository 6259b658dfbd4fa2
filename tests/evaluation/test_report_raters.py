"""`report` holds the system and the second rater against the same thing, on one scale."""

import numpy as np
import pytest

from aes_lightning import InputError
from aes_lightning.metrics import qwk
from tests.reports import SCORES, report, report_on
from tests.running import read_rows, sample_rows, train_tiny
from tests.tables import INPUTS, read, save, verb

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_charts")]

BOTH = ("--rater1", "one", "--rater2", "two")
TRUTH = np.random.default_rng(0).normal(3.5, 1.2, size=600)
ONE, TWO, THIRD = np.clip(np.round(TRUTH + np.random.default_rng(1).normal(0, 0.7, (3, 600))), 1, 6)


def test_a_resolved_score(tmp_path):
    file, final = INPUTS / "ratings/resolved.csv", ("--human", "final", "--system", "system")
    made = report(tmp_path, file, *final, "--rater1", "rater1", "--rater2", "rater2")
    assert made.figure("human_qwk") == pytest.approx(0.8191, abs=5e-5)
    assert "0.689 with the first, and 0.694 with the second" in made.text
    assert made.outcomes[1].startswith("Not met")
    assert "name both" not in made.printed
    assert (
        "name both, with --rater1" in report(tmp_path, file, *final, "--human2", "rater2").printed
    )


@pytest.mark.parametrize("weight", [2, 1], ids=["sum", "mean"])
def test_a_system_that_is_one_more_rater_ties_with_them(tmp_path, weight):
    columns = {"human": (ONE + TWO) / 2 * weight, "system": THIRD * weight, "one": ONE, "two": TWO}
    made = report_on(tmp_path, *BOTH, **columns)
    in_their_place = (qwk(ONE, THIRD) + qwk(TWO, THIRD)) / 2
    assert made.figure("qwk") > in_their_place + 0.04
    assert f"less theirs {in_their_place - qwk(ONE, TWO):+.3f}" in made.text
    exact = np.mean([ONE == THIRD, TWO == THIRD])
    assert f"Exact {exact:.1%}" in made.text.partition("The system in a rater's place")[2]
    assert f"Adjacent {np.mean(abs(ONE - TWO) <= 1):.1%}" in made.text


def test_halving_an_odd_sum_is_not_generous(tmp_path):
    made = report_on(tmp_path, *BOTH, human=ONE + TWO, system=ONE + TWO, one=ONE, two=TWO)
    halved = np.round((ONE + TWO) / 2)
    assert abs(np.mean(halved - (ONE + TWO) / 2)) < 0.03
    assert f"{qwk(ONE, halved):.3f} with the first" in made.text


def test_a_score_that_is_the_first_raters_has_no_caveat(tmp_path):
    columns = {"human": ONE, "system": THIRD, "one": ONE, "two": TWO}
    made = report_on(tmp_path, *BOTH, **columns)
    assert "made from" not in made.text
    assert made.page == report_on(tmp_path, "--human2", "two", **columns).page


def test_a_mean_of_two_raters_is_seen_for_what_it_is(tmp_path):
    made = report_on(tmp_path, "--rater2", "two", human=(ONE + TWO) / 2, system=THIRD, two=TWO)
    assert "seems to have been made from the second rater's" in made.printed


def test_a_second_raters_zeros_for_unscored(tmp_path):
    file = INPUTS / "ratings/zero-for-unscored.csv"
    made = report(tmp_path, file, *SCORES, "--human2", "human2")
    assert made.figure("human_qwk") == pytest.approx(0.8025, abs=5e-5)
    assert "human2 is '0' in 15 rows" in made.printed
    assert "On the 105 essays scored twice" in made.printed


def test_a_top_score_that_only_the_second_rater_gave_counts(tmp_path):
    first = np.minimum(ONE, 5)
    made = report_on(tmp_path, "--human2", "two", human=first, system=THIRD, two=TWO)
    assert made.figure("human_qwk") == pytest.approx(qwk(first, TWO))


def test_a_zero_that_went_into_the_sum_counts(tmp_path):
    two = np.where(np.arange(600) % 50 == 0, 0, TWO)
    made = report_on(tmp_path, *BOTH, human=ONE + two, system=2 * THIRD, one=ONE, two=two)
    assert made.figure("human_qwk") == pytest.approx(qwk(ONE, two))


@pytest.fixture
def resolved(tmp_path):
    """Essays whose score is the mean of two raters'. predictions.csv has a Human of its own."""
    rows = zip(sample_rows()[:200], (ONE + TWO) / 2, ONE, TWO, strict=False)
    cells = [[row["essay"], *scores] for row, *scores in rows]
    return save(tmp_path / "essays.csv", [["essay", "final", "Human", "two"], *cells])


def test_both_raters_are_named_in_training(resolved, tmp_path):
    options = [resolved, "--score", "final", "--rater2", "two"]
    assert "Essays: 200" in verb("check", *options, "--rater1", "Human")
    quick = ["--model", "length", "--prior", "none"]
    verb("train", *options, "--rater1", "Human", *quick, "-o", tmp_path / "both")
    made = report(tmp_path, tmp_path / "both")
    assert made.figure("human_qwk") == pytest.approx(qwk(ONE[:200], TWO[:200]))
    assert len(made.rows) == 1  # Neither is taken for a group.
    assert "name both" not in made.printed
    verb("train", *options, *quick, "-o", tmp_path / "one")
    assert "dataset.rater1" in report(tmp_path, tmp_path / "one").printed


def test_combined_runs_keep_both_raters(resolved, tmp_path):
    keys = ["+model=length", "dataset=table", f"dataset.path={resolved}", "dataset.score=final"]
    keys += ["dataset.rater2=two"]
    runs = [train_tiny(tmp_path / s, *keys, "dataset.rater1=Human", f"seed={s}") for s in "01"]
    verb("combine", *runs, "-o", tmp_path / "both")
    rows = [row for row in read_rows(tmp_path / "both/predictions.csv") if row["split"] == "test"]
    raters = ([float(row[name]) for row in rows] for name in ("rater1_Human", "two"))
    assert report(tmp_path, tmp_path / "both").figure("human_qwk") == pytest.approx(qwk(*raters))
    with pytest.raises(InputError, match=r"differ in dataset\.rater1"):
        verb("combine", runs[0], train_tiny(tmp_path / "2", *keys), "-o", tmp_path / "mixed")


def test_both_raters_come_from_a_gradebook(tmp_path):
    essays = save(tmp_path / "essays.csv", [["id", "essay"], ["a", "One text."], ["b", "Another."]])
    book = [["id", "final", "one", "two"], ["b", "B", "A", "C"], ["a", "C", "C", ""]]
    keys = {"score": "final", "rater1": "one", "rater2": "two", "labels": "C,B,A"}
    dataset = read(essays, grades=save(tmp_path / "book.csv", book), **keys)
    assert [e.extras for e in dataset.essays] == [{"one": "1", "two": ""}, {"one": "3", "two": "1"}]


@pytest.mark.parametrize(
    ("raters", "message"),
    [
        (["--rater1", "two"], "rater1 needs rater2"),
        (["--rater1", "two", "--rater2", "two"], "a column of their own"),
        (["--rater1", "final", "--rater2", "two"], "a column of their own"),
    ],
)
def test_raters_that_cannot_be_meant(resolved, raters, message):
    with pytest.raises(InputError, match=message):
        verb("check", resolved, "--score", "final", *raters)


@pytest.mark.parametrize(("model", "gap"), [("ridge", 0), ("length", -0.14)])
def test_on_asaps_set_7_ridge_ties_with_the_raters_and_length_does_not(
    shared, tmp_path, model, gap
):
    source = ["dataset=asap", f"dataset.path={shared / 'data/asap/training_set_rel3.tsv'}"]
    made = report(tmp_path, train_tiny(tmp_path / "run", f"+model={model}", *source, "prompt=7"))
    assert made.figure("human_qwk") == pytest.approx(0.739, abs=5e-4)
    shown = made.text.partition("Its QWK less theirs")[2].split()[0]
    assert float(shown) == pytest.approx(gap, abs=0.03)
    assert made.outcomes[1].startswith("Not met" if gap else "Met")
