from collections import Counter

import pytest

from aes_lightning import InputError
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.ways_in import task_of
from tests.running import sample_rows, write_asap


def task(*overrides):
    return task_of(compose_settings(overrides))


def ids(essays):
    return {essay.id for essay in essays}


def test_five_stratified_folds_test_each_essay_once():
    splits = [task(f"fold={fold}").split for fold in range(5)]
    everyone = Counter(float(row["overall"]) for row in sample_rows())
    for split in splits:
        assert [len(split.train), len(split.dev), len(split.test)] == [144, 48, 48]
        assert len(ids(split.train + split.dev + split.test)) == 240
        tested = Counter(essay.scores[0] for essay in split.test)
        assert all(abs(tested[score] - count / 5) <= 2 for score, count in everyone.items())
    assert len(ids(essay for split in splits for essay in split.test)) == 240


def test_the_split_has_its_own_seed():
    assert task("seed=1").split == task().split
    assert ids(task("dataset.split_seed=1").split.test) != ids(task().split.test)


def test_a_smaller_share_of_training_lies_within_a_larger():
    quarter, half, whole = (task(f"train_fraction={f}").split for f in (0.25, 0.5, 1))
    assert (len(quarter.train), len(half.train)) == (36, 72)
    assert ids(quarter.train) < ids(half.train) < ids(whole.train)
    assert (quarter.dev, quarter.test) == (whole.dev, whole.test)


def test_an_essay_in_two_parts_of_a_given_fold_is_refused(tmp_path):
    asap = write_asap(tmp_path, sample_rows())
    with (tmp_path / "fold_0/test_ids.txt").open("a") as file:
        file.write("\n7\n")
    with pytest.raises(InputError, match="essay 7 is in train and test"):
        task(*asap)


def test_essays_that_a_given_fold_omits_are_reported(tmp_path, caplog):
    asap = write_asap(tmp_path, sample_rows())
    (tmp_path / "fold_0/test_ids.txt").write_text("\r\n".join(map(str, range(192, 240))))
    assert len(task(*asap).split.test) == 48
    assert "2 of the essays" in caplog.text
