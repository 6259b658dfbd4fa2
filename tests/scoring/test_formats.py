"""A scorer is saved in the earliest format that holds it."""

from dataclasses import replace
from pathlib import Path

import pytest

import aes_lightning
from aes_lightning.core.rubric import Level, Rubric
from tests.running import read_json

STORED = sorted((Path(__file__).parents[1] / "stored").glob("format-3/*/scorer"))
ONE = next(folder for folder in STORED if "members" not in read_json(folder / "scorer.json"))


def test_plain_traits_are_saved_as_format_3_saved_them(tmp_path):
    aes_lightning.load(ONE).save(tmp_path)
    then, now = (read_json(folder / "scorer.json") for folder in (ONE, tmp_path))
    assert (now["format"], now["traits"]) == (3, then["traits"])


@pytest.mark.parametrize("change", [{"weight": 2}, {"levels": (Level(1, "Weak", "No claim."),)}])
def test_a_weight_or_a_level_takes_format_4(tmp_path, change):
    scorer = aes_lightning.load(ONE)
    rubric = Rubric((replace(scorer.traits[0], **change), *scorer.traits[1:]))
    replace(scorer, rubric=rubric).save(tmp_path)
    assert read_json(tmp_path / "scorer.json")["format"] == 4
    assert aes_lightning.load(tmp_path).rubric == rubric


def test_a_part_of_the_encoder_can_ask_for_format_4(tmp_path):
    scorer = aes_lightning.load(ONE)
    scorer.model.encoder.needs_format_4 = True
    scorer.save(tmp_path)
    assert read_json(tmp_path / "scorer.json")["format"] == 4
