"""Runs that are killed, run twice, or pointed at another run's folder."""

import logging
import shutil
import signal
import subprocess

import pytest
import torch

from aes_lightning import InputError
from aes_lightning.experiments.run import train
from aes_lightning.files import replacing, write_json
from aes_lightning.outputs import locked
from tests.running import (
    COMMAND,
    TINY,
    read_json,
    read_rows,
    sample_rows,
    stop_at,
    tiny_settings,
    train_tiny,
    write_asap,
)

pytestmark = pytest.mark.slow

LONG_RUN = [
    "+model=rl_dilated",
    "trainer=cpu",
    "embedding=random",
    "train_fraction=0.5",
    "scheduler=warmup_linear",
    "trainer.max_epochs=10",
    "trainer.patience=10",
    "objective.rl.max_epochs=10",
]
RESULTS = [
    "predictions.csv",
    "pretrained-predictions.csv",
    "metrics.json",
    "scorer/weights.safetensors",
]


@pytest.fixture(autouse=True)
def _hear_progress(caplog):
    caplog.set_level(logging.INFO, "aes_lightning")


def test_a_run_killed_in_each_phase_ends_bit_for_bit_as_an_unbroken_one(tmp_path, caplog):
    run = tmp_path / "killed"
    arguments = [*TINY, *LONG_RUN, f"hydra.run.dir={run}"]
    for line, sent, status, phase in [
        ("Epoch 2 ", signal.SIGKILL, -9, "supervised"),
        ("Epoch 11 ", signal.SIGTERM, 143, "rl"),
        ("(rl)", signal.SIGINT, 130, "rl"),
    ]:
        assert stop_at(line, sent, arguments, tmp_path) == status
        assert not (run / "metrics.json").exists()
        saved = torch.load(run / "last.ckpt", weights_only=True)["callbacks"]["PackedReinforce"]
        assert saved["phases"][-1]["name"] == phase

    train_tiny(run, *LONG_RUN)
    assert "Resuming" in caplog.text
    assert "(supervised)" not in caplog.text
    unbroken = train_tiny(tmp_path / "unbroken", *LONG_RUN)
    for name in RESULTS:
        assert (run / name).read_bytes() == (unbroken / name).read_bytes()
    curves = [
        [row | {"seconds": 0} for row in read_rows(f / "curves.csv")] for f in (run, unbroken)
    ]
    assert curves[0] == curves[1]
    assert not list(run.glob("*.ckpt"))


def test_a_run_killed_after_its_last_epoch_trains_no_further(tmp_path, caplog):
    overrides = ["+model=rl_dilated", "trainer.keep_checkpoint=true"]
    run = train_tiny(tmp_path / "run", *overrides)
    before = [(run / name).read_bytes() for name in RESULTS]
    (run / "metrics.json").unlink()
    record = read_json(run / "run.json")
    write_json(run / "run.json", record | {"code": record["code"] | {"source": "other"}})
    caplog.clear()
    train_tiny(run, *overrides)
    assert "Epoch" not in caplog.text
    assert "made by other code" in caplog.text
    assert read_json(run / "run.json")["earlier_code"][0]["source"] == "other"
    assert [(run / name).read_bytes() for name in RESULTS] == before


def test_a_finished_run_is_skipped_whatever_the_device_and_logger(sample_run, caplog):
    before = {path: path.stat().st_mtime_ns for path in sample_run.rglob("*")}
    more = ["cache_dir=other", "trainer.jobs_per_gpu=4", "+trainer.log_every_n_steps=1"]
    train_tiny(sample_run, "+model=rl_dilated", "trainer=ddp", "logger=wandb", *more)
    assert "Skipping" in caplog.text
    assert "other code" not in caplog.text
    assert {path: path.stat().st_mtime_ns for path in sample_run.rglob("*")} == before


def test_skipping_a_run_of_other_code_says_so(sample_run, tmp_path, caplog):
    run = shutil.copytree(sample_run, tmp_path / "copy")
    code = {"version": "0.0.1", "source": "abc", "commit": ""}
    write_json(run / "run.json", read_json(run / "run.json") | {"code": code})
    train_tiny(run, "+model=rl_dilated")
    assert "made by other code (0.0.1 abc;" in caplog.text


def test_identity_follows_the_data_and_not_its_path(tmp_path):
    def folder(name, rows, *overrides):
        settings = tiny_settings(
            tmp_path, "+model=length", *write_asap(tmp_path / name, rows), *overrides
        )
        return train(settings, tmp_path / "outputs", own_folder=True)[0]

    rows = sample_rows()
    first = folder("a", rows)
    assert folder("moved", rows) == first
    assert folder("named", rows, "prompt=[4,3]") == first
    assert folder("edited", [rows[0] | {"essay": "Changed."}, *rows[1:]]) != first
    assert folder("decoded", rows, "decode=expected") != first


def test_a_named_folder_is_never_taken_over(sample_run, tmp_path):
    with pytest.raises(InputError, match="holds another run, which differs in its seed"):
        train_tiny(sample_run, "+model=rl_dilated", "seed=1")
    (tmp_path / "predictions.csv").write_text("mine")
    with pytest.raises(InputError, match=r"has a predictions\.csv that no run of ours wrote"):
        train_tiny(tmp_path, "+model=length")


def test_two_processes_never_train_in_one_folder(tmp_path):
    with locked(tmp_path):
        command = [*COMMAND, "+model=length", f"hydra.run.dir={tmp_path}"]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Another process is writing" in done.stderr
    assert not (tmp_path / "run.json").exists()


def test_a_write_that_fails_leaves_the_old_file(tmp_path):
    def write_half():
        with replacing(tmp_path / "last.ckpt") as scratch:
            scratch.write_text("ne")
            raise KeyboardInterrupt

    (tmp_path / "last.ckpt").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
