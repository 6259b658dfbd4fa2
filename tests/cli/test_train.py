"""The verb `train`."""

from pathlib import Path

import numpy as np
import pytest

import aes_lightning
from aes_lightning import InputError
from aes_lightning.encoders.pretrained import loading
from aes_lightning.experiments.run import train
from aes_lightning.metrics import qwk
from aes_lightning.training.settings.composition import compose_settings
from tests.running import TINY, qwk_of, read_json, read_rows, sample_rows
from tests.tables import save, verb

pytestmark = pytest.mark.slow

ROWS = sample_rows()[:100]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sheet(grades, name="class.csv", rows=ROWS):
    """Write a class's file, in which the first essays have `grades` and the rest none."""
    grades = [*grades, *[""] * len(rows)]
    cells = ([row["id"], row["essay"], grade] for row, grade in zip(rows, grades, strict=False))
    return save(Path(name), [["id", "essay", "grade"], *cells])


def grades(count):
    return [row["overall"] for row in ROWS[:count]]


def test_it_learns_from_every_graded_essay_and_scores_the_rest():
    printed = verb("train", sheet(grades(30)), "-o", "run", "--model", "ridge")
    predictions, scores = (read_rows(Path("run", n)) for n in ("predictions.csv", "scores.csv"))
    assert [(row["id"], row["split"]) for row in predictions] == [
        (r["id"], "test") for r in ROWS[:30]
    ]
    agreement = read_json(Path("run/metrics.json"))["agreement"]
    assert agreement["low"] < agreement["qwk"] == pytest.approx(qwk_of(predictions))
    assert f"is {agreement['qwk']:.2f}, and is likely to lie between" in printed
    assert "grading 30 more is likely to add" in printed

    verb("score", "run", sheet([], "rest.csv", ROWS[30:]), "-o", "again.csv")
    again = read_rows(Path("again.csv"))
    assert [list(row) for row in scores] == [list(row) for row in again]
    for ours, theirs in zip(scores, again, strict=True):
        assert (ours["id"], ours["flags"]) == (theirs["id"], theirs["flags"])
        assert float(ours["raw"]) == pytest.approx(float(theirs["raw"]), abs=2e-4)
    assert qwk([int(r["overall"]) for r in ROWS[30:]], [float(r["score"]) for r in scores]) > 0.7
    assert not Path("run/left-out.csv").exists()


def test_the_verb_hydra_and_python_are_one_fit():
    verb("train", sheet(grades(30)), "-o", "run")
    settings = compose_settings(
        ["+model=hybrid", "protocol=cv", "dataset=table", "dataset.path=class.csv"]
    )
    train(settings, Path("hydra"), own_folder=False)
    for name in ("predictions.csv", "scores.csv", "to-grade.csv"):
        assert Path("run", name).read_bytes() == Path("hydra", name).read_bytes()
    assert read_json(Path("run/run.json"))["id"] == read_json(Path("hydra/run.json"))["id"]
    essays = [row["essay"] for row in ROWS]
    scorer = aes_lightning.fit(essays, [*grades(30), *[None] * 70], model="hybrid")
    assert scorer.score(essays[-5:]) == aes_lightning.load("run").score(essays[-5:])


def test_the_order_to_grade_in_is_random_and_lasts_as_more_are_graded():
    def order(name, count):
        verb("train", sheet(grades(count)), "-o", name, "--model", "length")
        return [row["id"] for row in read_rows(Path(name, "to-grade.csv"))]

    first, later = order("first", 10), order("later", 40)
    assert sorted(first) == sorted(row["id"] for row in ROWS[10:]) != first
    assert later == [essay_id for essay_id in first if essay_id in later]


def test_one_more_file_adds_its_graded_essays():
    more = sheet([row["overall"] for row in ROWS[80:]], "more.csv", ROWS[80:])
    verb("train", sheet(grades(10), rows=ROWS[:80]), more, "-o", "run", "--model", "length")
    assert read_json(Path("run/metrics.json"))["essays"]["test"] == 30
    assert len(read_rows(Path("run/scores.csv"))) == 70


def test_an_essay_that_was_graded_in_another_file_is_not_scored_too():
    more = sheet([row["overall"] for row in ROWS[80:]], "more.csv", ROWS[80:])
    verb("train", sheet(grades(10)), more, "-o", "run", "--model", "length")
    assert [row["id"] for row in read_rows(Path("run/scores.csv"))] == [
        row["id"] for row in ROWS[10:80]
    ]
    assert {row["cause"] for row in read_rows(Path("run/left-out.csv"))} == {
        "its grade in another row"
    }


def test_an_ungraded_student_who_wrote_nothing_has_a_row_of_scores():
    rows = [*ROWS[:20], {"id": "silent", "essay": " "}]
    verb("train", sheet(grades(15), rows=rows), "-o", "run", "--model", "length")
    last = read_rows(Path("run/scores.csv"))[-1]
    assert (last["id"], last["score"], last["flags"]) == ("silent", "", "empty")
    assert len(read_rows(Path("run/to-grade.csv"))) == 5


def test_prompts_that_it_cannot_judge_or_score_are_named():
    prompts = ["park"] * 30 + ["zoo"] * 4 + ["farm"] * 2
    cells = zip(ROWS, prompts, [*grades(34), "", ""], strict=False)
    rows = ([row["id"], row["essay"], prompt, grade] for row, prompt, grade in cells)
    save(Path("class.csv"), [["id", "essay", "task", "grade"], *rows])
    scale = ["--low", "1", "--high", "6"]
    printed = verb("train", "class.csv", "--prompt", "task", *scale, "-o", "run", "--model=length")
    assert "Each of the 30 graded essays" in printed
    assert "nothing of 1 prompt with too few graded essays, or only one score: zoo" in printed
    causes = [row["cause"] for row in read_rows(Path("run/left-out.csv"))]
    assert causes == ["no score, and a prompt that is not learned"] * 2


def test_it_says_first_that_it_is_no_better_than_chance_or_word_count():
    shuffled = np.random.default_rng(0).permutation(grades(40))
    assert "better than chance" in verb("train", sheet(shuffled), "-o", "a").splitlines()[0]
    by_length = [len(row["essay"].split()) // 40 for row in ROWS[:40]]
    printed = verb("train", sheet(by_length), "-o", "b", "--model", "ridge")
    assert "little better than counting words" in printed.splitlines()[0]


def test_a_neural_preset_holds_essays_out_says_so_and_scores_the_rest(caplog):
    sheet(grades(80))
    overrides = [
        "+model=regression_bilstm",
        "protocol=cv",
        "dataset=table",
        "dataset.path=class.csv",
    ]
    folder, metrics = train(compose_settings([*overrides, *TINY]), Path("run"), own_folder=False)
    assert "too slow to cross-validate" in caplog.text
    assert metrics["essays"] == {"train": 48, "dev": 16, "test": 16, "ungraded": 20}
    assert all(row["score"] for row in read_rows(folder / "scores.csv"))


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (grades(4), [], "has 4 graded essays to learn from, and it takes at least 5"),
        ([], ["--score", "grade"], "has 0 graded essays"),
        ([3] * 30, [], "all have one score"),
        (grades(30), ["--prior", "nowhere"], "There is no scorer in nowhere"),
        (grades(30), ["--model", "best"], "no model 'best'"),
    ],
)
def test_what_cannot_be_learned_from_gets_a_message_and_no_folder(given, options, message):
    with pytest.raises(InputError, match=message):
        verb("train", sheet(given), "-o", "run", *options)
    assert not Path("run").exists()


def test_where_the_pretrained_model_cannot_be_had_the_advice_works(monkeypatch):
    monkeypatch.setattr(loading, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="--model ridge"):
        verb("train", sheet(grades(30)), "-o", "run")
    assert "Its agreement" in verb("train", "class.csv", "-o", "run", "--model", "ridge")


@pytest.mark.parametrize("setting", ["fold=1", "score_test=false", "dataset.folds=folds"])
def test_settings_of_a_split_are_refused_under_cv(setting):
    with pytest.raises(InputError, match="belongs to protocol=holdout"):
        compose_settings(["protocol=cv", setting])
