"""Counting n-grams by presence makes a new run only where it may change the scores."""

import pytest

from aes_lightning.experiments.resuming import describe_run
from aes_lightning.io.writing import csv_text
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.ways_in import task_of
from tests.running import sample_rows

OFF = "encoder.parts.ngrams.presence=false"


def runs_on(tmp_path, words_by_prompt, *commands):
    rows = [
        [prompt, " ".join(row["essay"].split()[:words]), row["overall"]]
        for prompt, words in words_by_prompt.items()
        for row in sample_rows()[:60]
    ]
    (path := tmp_path / "class.csv").write_text(csv_text(["task", "text", "score"], rows), "utf-8")
    data = ["dataset=table", f"dataset.path='{path}'", "dataset.text=text", "dataset.score=score"]
    for command in commands:
        settings = compose_settings([*data, "dataset.prompt=task", *command.split()])
        yield describe_run(settings, task_of(settings))


@pytest.mark.parametrize(("words", "is_new"), [(20, True), (500, False)])
def test_only_short_answers_make_a_new_run(tmp_path, words, is_new):
    usual, without = runs_on(tmp_path, {"a": words}, "", OFF)
    assert (usual.id != without.id, usual.row != without.row) == (is_new, is_new)
    assert "presence" not in without.settings["encoder"]["parts"]["ngrams"]


def test_a_files_short_and_long_prompts_stay_in_one_row(tmp_path):
    short, long = runs_on(tmp_path, {"a": 20, "b": 500}, "prompt=a", "prompt=b")
    assert short.row == long.row
