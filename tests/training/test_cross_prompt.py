import csv

import pytest

import aes_lightning
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.ways_in import task_of
from tests.running import (
    read_json,
    read_rows,
    sample_rows,
    train_tiny,
    what_was_learned,
    write_asap,
)
from tests.tables import verb

pytestmark = pytest.mark.slow

ROWS = sample_rows()
SCALE = "dataset.scale={low:0,high:50,step:10}"


def own_table(folder, target_score):
    """Prompts A and B are scored 1 to 6, and C, the target, 0 to 50."""
    folder.mkdir(exist_ok=True)
    with (folder / "essays.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "essay", "score", "task", "student"])
        for number, row in enumerate(ROWS):
            prompt, score = "ABC"[number % 3], int(row["overall"])
            shown = target_score(score) if prompt == "C" else score
            writer.writerow([number, row["essay"], shown, prompt, number // 3])
    table = ["dataset=table", f"dataset.path={folder / 'essays.csv'}", "dataset.prompt=task"]
    return [*table, "dataset.score=score", "split=cross_prompt", "prompt=C"]


def in_tens(score):
    return 10 * (score - 1)


@pytest.mark.parametrize("model", ["ridge", "regression_bilstm"])
def test_the_targets_scores_change_nothing_and_need_not_exist(model, tmp_path):
    graded, reversed_, ungraded = (
        train_tiny(
            tmp_path / name / "run", f"+model={model}", SCALE, *own_table(tmp_path / name, f)
        )
        for name, f in (
            ("a", in_tens),
            ("b", lambda s: 50 - in_tens(s)),
            ("c", lambda s: ["", "NA"][s % 2]),
        )
    )
    assert what_was_learned(graded) == what_was_learned(reversed_) == what_was_learned(ungraded)
    assert read_json(ungraded / "metrics.json")["test"]["qwk"] is None
    assert not (ungraded / "left-out.csv").exists()

    test = [row for row in read_rows(graded / "predictions.csv") if row["split"] == "test"]
    assert [row["id"] for row in test] == [str(number) for number in range(2, 240, 3)]
    assert {row["score"] for row in test} <= {"0", "10", "20", "30", "40", "50"}
    assert {row["low"] for row in test} == {""}
    assert aes_lightning.load(graded).prompts == ["C"]
    assert model in verb("table", tmp_path)
    assert verb("plot", ungraded, graded, "-o", tmp_path / "figures").count("confusion.png") == 1
    with pytest.raises(aes_lightning.InputError, match="has no graded essay"):
        verb("report", ungraded, "-o", tmp_path / "report")
    if model == "ridge":
        assert read_json(graded / "metrics.json")["test"]["qwk"] > 0.7


def test_other_prompts_scores_move_to_the_targets_scale(tmp_path):
    settings = compose_settings(["+model=rl_dilated", SCALE, *own_table(tmp_path, in_tens)])
    task = task_of(settings)
    others = task.split.train + task.split.dev
    assert sorted(int(essay.id) for essay in others) == [n for n in range(240) if n % 3 < 2]
    for essay in others:
        assert essay.scores == pytest.approx((in_tens(int(ROWS[int(essay.id)]["overall"])),))


def test_the_targets_scores_do_not_choose_dev_through_its_students(tmp_path):
    keys = ["+model=rl_dilated", SCALE, "dataset.student=student"]
    tasks = (
        task_of(compose_settings([*keys, *own_table(tmp_path, scores)]))
        for scores in (in_tens, lambda score: 50 - in_tens(score))
    )
    assert len({tuple(essay.id for essay in task.split.dev) for task in tasks}) == 1


def test_a_narrower_scale_is_not_taken_for_part_of_the_targets(tmp_path, caplog):
    keys = own_table(tmp_path, lambda score: 2 * score)
    task = task_of(compose_settings(["dataset.scale={low:0,high:10,step:1}", *keys]))
    assert {round(essay.scores[0]) for essay in task.split.train} == {0, 2, 4, 6, 8, 10}
    assert "do not seem to score score 0 to 10" in caplog.text
    assert "score is off its scale, 0 to 10" in caplog.text


def test_asaps_scales_are_known_and_test_is_the_whole_prompt(tmp_path):
    task = task_of(
        compose_settings([*write_asap(tmp_path, ROWS), "split=cross_prompt", "prompt=4"])
    )
    assert {essay.prompt for essay in task.split.train} == {"3"}
    assert [essay.prompt for essay in task.split.test] == ["4"] * 120


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ([], "its scale for score must be stated"),
        ([SCALE, "prompt=null"], "needs one prompt"),
        ([SCALE, "prompt=[A,C]"], "needs one prompt"),
        ([SCALE, "prompt=D"], "There is no prompt D"),
        ([SCALE, "decode=thresholds"], "needs the prompt's scores"),
    ],
)
def test_what_cannot_work_gets_a_message(more, message, tmp_path):
    with pytest.raises(aes_lightning.InputError, match=message):
        task_of(compose_settings([*own_table(tmp_path, in_tens), *more]))
