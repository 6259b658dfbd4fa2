import csv

import pytest

import aes_lightning
from aes_lightning.cli.config import compose_settings
from aes_lightning.training.fitting import task_of
from tests.running import read_json, read_rows, sample_rows, train_tiny, write_asap

ROWS = sample_rows()
SCALE = "dataset.scale={low:0,high:50,step:10}"


def own_table(folder, target_score):
    """Prompts A and B are scored 1 to 6, and C, the target, 0 to 50."""
    folder.mkdir(exist_ok=True)
    with (folder / "essays.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "essay", "score", "task"])
        for number, row in enumerate(ROWS):
            prompt, score = "ABC"[number % 3], int(row["overall"])
            shown = target_score(score) if prompt == "C" else score
            writer.writerow([number, row["essay"], shown, prompt])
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
        for name, f in (("a", in_tens), ("b", lambda s: 50 - in_tens(s)), ("c", lambda s: ""))
    )
    for name in ("scorer/scorer.json", "scorer/weights.safetensors"):
        assert len({(run / name).read_bytes() for run in (graded, reversed_, ungraded)}) == 1
    assert read_json(ungraded / "metrics.json")["test"]["qwk"] is None
    assert not (ungraded / "left-out.csv").exists()

    test = [row for row in read_rows(graded / "predictions.csv") if row["split"] == "test"]
    assert [row["id"] for row in test] == [str(number) for number in range(2, 240, 3)]
    assert {row["score"] for row in test} <= {"0", "10", "20", "30", "40", "50"}
    assert {row["low"] for row in test} == {""}
    assert aes_lightning.load(graded).prompts == ["C"]
    if model == "ridge":
        assert read_json(graded / "metrics.json")["test"]["qwk"] > 0.7


def test_other_prompts_scores_move_to_the_targets_scale(tmp_path):
    settings = compose_settings(["+model=rl_dilated", SCALE, *own_table(tmp_path, in_tens)])
    task = task_of(settings)
    others = task.split.train + task.split.dev
    assert sorted(int(essay.id) for essay in others) == [n for n in range(240) if n % 3 < 2]
    for essay in others:
        assert essay.scores == pytest.approx((in_tens(int(ROWS[int(essay.id)]["overall"])),))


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
