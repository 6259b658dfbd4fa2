"""Odd values and odd essays in a file that is trained on."""

import numpy as np
import pytest

from aes_lightning import InputError
from aes_lightning.core.rubric import ScoreScale
from aes_lightning.intake.sources import TableSource
from aes_lightning.training.cross_prompt import cross_prompt_task
from tests.io.making import ONE, TWO
from tests.tables import graded, read, save, task, verb

SCORES = [1, 2, 3, 4] * 10


@pytest.fixture
def file(tmp_path):
    def file(scores=SCORES, *more_rows, **columns):
        return save(tmp_path / "a.csv", [*graded(scores, **columns), *more_rows])

    return file


def causes(dataset):
    return [(row.id, row.cause) for row in dataset.left_out]


@pytest.mark.parametrize(
    "row", [["", "Average", 2.5], ["Total", "-", 100], ["", "Keskiarvo", 2.5], ["Mean", "", 2.47]]
)
def test_a_summary_row_is_left_out_and_named(file, caplog, row):
    clean = task(file())
    made = task(file(SCORES, row))
    assert (made.data_hash, made.traits) == (clean.data_hash, clean.traits)
    assert [left.cause for left in made.left_out] == ["a total or an average"]
    assert "line 42 is a total or an average" in caplog.text


def test_an_essay_is_no_summary_whatever_stands_beside_it(file):
    assert not read(file(SCORES, ["Sum", ONE, 2.5])).left_out


@pytest.mark.parametrize("codes", [[99], [98, 99], [99, 999], [-99]])
@pytest.mark.parametrize("essays", [12, 40])
def test_codes_are_left_out_and_named(file, caplog, codes, essays):
    dataset = read(file([*codes, *SCORES[:essays]]))
    assert causes(dataset) == [(f"e{n}", f"the code '{code}'") for n, code in enumerate(codes)]
    assert "(line 2" in caplog.text
    assert "far beyond all other scores. It is left out." in caplog.text


def test_a_code_for_a_further_trait_costs_only_that_score(file):
    made = task(file(ideas=[99, *SCORES[1:]]), score=["score", "ideas"])
    assert (made.traits[1].scale, made.left_out) == (ScoreScale(1, 4), [])


@pytest.mark.parametrize(
    ("scores", "stated"),
    [
        ([2, *[7, 8, 9, 10, 11] * 7], {"low": 2}),
        ([2, *[7, 8, 9, 10, 11] * 3], {"low": 2, "high": 12}),
        ([-8, -9, *SCORES], {"low": -9}),
        ([9, *SCORES[:20]], {"high": 9}),
        ([0, *SCORES], {"low": 0}),
        ([2.5, *SCORES], {"step": 0.5}),
    ],
)
def test_what_may_be_real_is_kept_and_named_until_the_scale_is_stated(file, caplog, scores, stated):
    assert [e.scores[0] for e in read(file(scores), scale=stated).essays] == scores
    assert "It is" not in caplog.text
    assert [e.scores[0] for e in read(file(scores)).essays] == scores
    assert "(line 2" in caplog.text
    assert "It is kept." in caplog.text


def test_a_stated_scale_settles_a_code(file):
    assert not read(file([99, *SCORES]), scale={"high": 100}).left_out
    assert causes(read(file([7, *SCORES]), scale={"high": 6})) == [("e0", "the code '7'")]
    with pytest.raises(InputError, match="above the scale's high of 3, as in 9 more rows"):
        task(file(), scale={"high": 3})


def test_each_prompt_is_judged_on_its_own_scale(file):
    scores = [*SCORES, 99, *range(60, 100), 0, 5, 90]
    path = file(scores, topic=["a"] * 41 + ["b"] * 40 + ["c"] * 3)
    for stated in ({}, {"low": 1, "high": 4}):
        assert causes(read(path, prompt="topic", scale=stated))[0] == ("e40", "the code '99'")
    assert len(read(path, prompt="topic").left_out) == 1


def test_no_honest_score_is_left_out(file):
    rng = np.random.default_rng(0)
    for top, step in [(3, 1), (12, 1), (100, 1), (1000, 40)] * 5:
        scores = (np.round(rng.beta(*rng.uniform(2, 8, 2), 40) * top / step) * step).tolist()
        assert not read(file(scores, topic=rng.integers(12, size=40)), prompt="topic").left_out


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("ellipse/ellipse.csv", {"score": ["Overall", "Grammar"], "text": "full_text"}),
        ("more/portuguese.csv", {"score": ["score", "c1", "c5"], "text": "text"}),
    ],
)
def test_no_real_score_is_left_out(shared, name, keys):
    assert not read(shared / "data" / name, prompt="prompt", **keys).left_out


def test_a_file_of_duplicates(tmp_path, caplog):
    rows = [[n, (ONE, TWO)[n % 2], score] for n, score in enumerate(SCORES)]
    read(save(tmp_path / "a.csv", [["id", "essay", "score"], *rows]))
    assert "2 different texts in 40 essays. The rest are duplicates" in caplog.text


@pytest.mark.parametrize("name", ["Pupil {} essay.DOCX", "https://example.org/open?id={}"])
def test_a_column_of_file_names(tmp_path, caplog, name):
    rows = [[name.format(n), score] for n, score in enumerate(SCORES)]
    read(save(tmp_path / "a.csv", [["essay", "score"], *rows]))
    assert "these are no essays" in caplog.text


def test_a_trait_with_few_scores_or_none_on_dev(file, caplog):
    keys = {"score": ["score", "ideas"], "split": "part"}
    parts = ["train"] * 24 + ["dev", "test"] * 8
    task(file(ideas=SCORES, part=parts), **keys)
    assert "WARNING" not in caplog.text
    task(file(ideas=SCORES[:4] + [""] * 36, part=parts), **keys)
    assert "Only 4 of the 24 training essays have a score for ideas" in caplog.text
    assert "No dev essay has a score for ideas" in caplog.text


def test_an_unseen_prompts_students_in_training(file, caplog):
    path = file(SCORES * 2, topic=["a"] * 40 + ["b"] * 40, pupil=[*range(77), 0, 1, 2])
    keys = {"name": "table", "path": path, "prompt": "topic", "scale": {"low": 1, "high": 4}}
    cross_prompt_task(TableSource(**keys), ["b"], 0, 1)
    assert "too high" not in caplog.text
    cross_prompt_task(TableSource(**keys, student="pupil"), ["b"], 0, 1)
    assert "the same student, for 3 essays of prompt b" in caplog.text


def test_the_advice_on_scales_works_for_the_verbs(file):
    path = file([1, 2, 3] * 4 + [2, 3, 4] * 4, topic=["a"] * 12 + ["b"] * 12)
    advice = "--low 1 --high 4 --step 1"
    assert f"{advice} (under Hydra" in verb("check", path, "--prompt", "topic")
    assert "Not ready" not in verb("check", path, "--prompt", "topic", *advice.split())


def test_check_names_an_essay_that_is_only_markup(file):
    path = file(SCORES[:4], ["bare", "<p><br></p>", 1])
    assert "No text, only markup: 1 (bare)" in verb("check", path)
    # Runs that have it keep their ids.
    assert read(path).essays[-1].text == "<p><br></p>"


def test_what_two_readers_find_is_said_once(file, tmp_path, caplog):
    (folder := tmp_path / "folder").mkdir()
    (folder / "broken.docx").write_text("no document")
    (tables := tmp_path / "tables").mkdir()
    save(tables / "rows.csv", [["id", "essay"], ["x", ONE], ["x", TWO]])
    read(file(), more_paths=[folder, tables])
    assert caplog.text.count("Cannot read broken.docx") == 1
    assert caplog.text.count("id repeated") == 1
