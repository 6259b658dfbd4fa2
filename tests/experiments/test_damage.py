"""Full disks, damaged files, and files that another program has open."""

import errno
import gc
import os
import shutil
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
import torch

import aes_lightning
from aes_lightning import InputError
from aes_lightning.cli.summary import summary
from aes_lightning.experiments.process import has_ended
from aes_lightning.files import expand_home, together, write_text
from aes_lightning.intake.corpora import SAMPLE_FILE
from aes_lightning.io.writing import write_table
from aes_lightning.scoring.by_prompt import ByPrompt
from aes_lightning.training.embeddings import word2vec
from aes_lightning.training.settings.composition import for_hydra
from tests.running import read_json, read_rows, sample_rows, tiny_settings, train_tiny
from tests.stand_ins import disk_full_at
from tests.tables import verb

pytestmark = pytest.mark.slow

QUICK = ["+model=length", "train_fraction=0.2"]
NEURAL = ["+model=regression_bilstm", "embedding=random", "train_fraction=0.1"]
NEURAL += ["trainer.max_epochs=1"]
TEXTS = [row["essay"] for row in sample_rows()[:40]]


def files_in(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def zero_a_half(path):
    content = path.read_bytes()
    quarter = len(content) // 4
    path.write_bytes(content[:quarter] + bytes(2 * quarter) + content[3 * quarter :])


def empty(path):
    path.write_bytes(b"")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return train_tiny(tmp_path_factory.mktemp("finished") / "run", *QUICK)


@pytest.fixture
def open_in_excel(monkeypatch):
    """The names added to it are those of files that Windows would refuse to rename or replace."""
    names, real = set(), os.replace

    def replace(source, target):
        if any(Path(path).name in names and Path(path).exists() for path in (source, target)):
            raise PermissionError(errno.EACCES, "Access is denied", str(source))
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    return names


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("scorer", shutil.rmtree),
        ("scorer/weights.safetensors", cut),
        ("scorer/scorer.json", empty),
        ("metrics.json", empty),
        ("predictions.csv", Path.unlink),
    ],
)
def test_a_finished_run_that_is_damaged_is_made_again(finished, tmp_path, caplog, name, damage):
    run = shutil.copytree(finished, tmp_path / "run")
    damage(run / name)
    train_tiny(run, *QUICK)
    (warning,) = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert str(run / Path(name).parts[0]) in warning
    shutil.copy(finished / "config.yaml", run)  # It names the cache, which is another.
    assert files_in(run) == files_in(finished)


@pytest.mark.parametrize("damage", [cut, zero_a_half])
def test_a_damaged_checkpoint_is_not_resumed(tmp_path, caplog, damage):
    overrides = [*NEURAL, "trainer.keep_checkpoint=true"]
    run = train_tiny(tmp_path / "run", *overrides)
    predictions = (run / "predictions.csv").read_bytes()
    (run / "metrics.json").unlink()
    damage(run / "last.ckpt")
    train_tiny(run, *overrides)
    assert f"{run / 'last.ckpt'} is damaged" in caplog.text
    assert (run / "predictions.csv").read_bytes() == predictions


def test_a_checkpoint_that_outlived_its_run_goes(finished, tmp_path):
    run = shutil.copytree(finished, tmp_path / "run")
    (run / "last.ckpt").write_text("left by a kill")
    assert files_in(train_tiny(run, *QUICK)) == files_in(finished)


@pytest.mark.parametrize("damage", [cut, zero_a_half, empty])
def test_damaged_word_vectors_are_made_again(tmp_path, damage):
    settings = tiny_settings(tmp_path, "+model=rl_dilated", "embedding.epochs=1").embedding
    first = word2vec(TEXTS, settings, tmp_path)
    (entry,) = tmp_path.glob("*.safetensors")
    whole = entry.read_bytes()
    damage(entry)
    for _ in ("made again", "read"):
        again = word2vec(TEXTS, settings, tmp_path)
        assert again.words == first.words
        assert torch.equal(again.vectors, first.vectors)
    assert entry.read_bytes() == whole


@pytest.mark.parametrize(
    ("overrides", "name"),
    [
        (NEURAL, "last.ckpt"),
        ([*NEURAL, "embedding=word2vec", "embedding.size=40"], "word2vec-"),
        (QUICK, "scorer"),
    ],
)
def test_a_full_disk_in_training_is_one_message_and_leaves_no_result(tmp_path, overrides, name):
    with disk_full_at(9_000), pytest.raises(InputError, match=f"^Cannot write .*{name}.*large"):
        train_tiny(tmp_path / "run", *overrides)
    left = {path.name for path in files_in(tmp_path / "run")}
    assert left <= {".aes-lightning.lock", "run.json", "config.yaml", "curves.csv"}
    assert (train_tiny(tmp_path / "run", *overrides) / "metrics.json").exists()


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("name", ["scores.csv", "scores.xlsx", "scores.jsonl"])
def test_a_full_disk_leaves_the_old_table(tmp_path, name):
    write_text(tmp_path / name, "old")
    with disk_full_at(3_000):
        with pytest.raises(OSError, match=f"^Cannot write .*{name}: "):
            write_table(tmp_path / name, ["essay"], [[text] for text in TEXTS])
        gc.collect()
    assert files_in(tmp_path) == {Path(name): b"old"}


def test_a_scorer_replaces_another_whole_or_not_at_all(finished, tmp_path, open_in_excel):
    old = aes_lightning.load(finished)
    new = aes_lightning.load(Path(__file__).parents[1] / "stored/format-1/rl_dilated")
    ByPrompt([new]).save(tmp_path)
    old.save(tmp_path)
    assert (before := files_in(tmp_path)) == files_in(finished / "scorer")
    with disk_full_at(3_000), pytest.raises(InputError, match="Cannot write"):
        new.save(tmp_path)
    open_in_excel.add("scorer.json")
    with pytest.raises(InputError, match=r"scorer\.json: Access is denied"):
        new.save(tmp_path)
    assert files_in(tmp_path) == before


def test_a_reports_two_files_change_together(tmp_path):
    def report(system):
        verb("report", SAMPLE_FILE, "--human", "overall", "--system", system, "-o", tmp_path)

    report("conventions")
    before = files_in(tmp_path)
    with disk_full_at(9_000), pytest.raises(InputError, match=r"Cannot write .*report\.html"):
        report("ideas")
    assert files_in(tmp_path) == before


def test_a_write_clears_what_a_killed_one_left_and_nothing_else(tmp_path):
    for name in (".a[1].csv.77.partial", ".b.csv.77.partial"):
        (tmp_path / name).touch()
    with together():
        write_text(tmp_path / "a[1].csv", "new")
    assert {path.name for path in tmp_path.iterdir()} == {"a[1].csv", ".b.csv.77.partial"}


def test_a_file_open_in_excel_is_named_before_the_work(finished, tmp_path, open_in_excel):
    (output := tmp_path / "scores.csv").write_text("old")
    run = shutil.copytree(finished, tmp_path / "run")
    (run / "metrics.json").unlink()
    shutil.rmtree(run / "scorer")
    open_in_excel |= {"scores.csv", "predictions.csv"}
    with pytest.raises(InputError, match=r"scores\.csv: Access is denied\. .* Excel, close it"):
        verb("score", tmp_path / "no scorer is opened", SAMPLE_FILE, "-o", output)
    with pytest.raises(InputError, match=r"predictions\.csv: Access is denied"):
        train_tiny(run, *QUICK)
    assert not (run / "scorer").exists()


def test_open_curves_do_not_end_training(tmp_path, open_in_excel, caplog):
    open_in_excel.add("curves.csv")
    run = train_tiny(tmp_path / "run", *NEURAL, "trainer.max_epochs=2")
    assert (run / "metrics.json").exists()
    assert len(read_rows(run / "curves.csv")) == 1
    assert caplog.text.count("curves.csv is open in another program") == 1


def test_on_windows_the_worker_looks_at_its_input_and_never_waits_in_it(monkeypatch):
    peek = Mock(side_effect=[(0, 0), BrokenPipeError()])
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setitem(sys.modules, "_winapi", Mock(PeekNamedPipe=peek))
        patch.setitem(sys.modules, "msvcrt", Mock())
        assert [has_ended(-1), has_ended(-1)] == [False, True]


@pytest.mark.parametrize("typed", ["~/my scorer", "'~/my scorer'"])
def test_a_tilde_is_the_home_folder_unless_it_is_excels(typed):
    assert for_hydra([f"hydra.run.dir={typed}"]) == [f"hydra.run.dir='{Path.home() / 'my scorer'}'"]
    assert expand_home("~$graded.xlsx") == Path("~$graded.xlsx")


@pytest.mark.parametrize(
    ("system", "folder", "typed"),
    [("win32", "Year 9", '"Year 9"'), ("win32", "a\\b", "a\\b"), ("linux", "Year 9", "'Year 9'")],
)
def test_the_printed_command_suits_the_shell(finished, monkeypatch, system, folder, typed):
    metrics, path = read_json(finished / "metrics.json"), Path(folder)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        assert f" score {typed} ESSAYS" in summary(path, metrics)[-1]


def test_excels_lock_file_gets_a_message_wherever_a_path_goes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(name := "~$graded.xlsx").write_bytes(b"\x07A user " + bytes(150))
    for use in (
        lambda: verb("check", name),
        lambda: verb("score", name, SAMPLE_FILE),
        lambda: verb("train", SAMPLE_FILE, "--score", "overall", "-o", name),
        lambda: train_tiny(tmp_path / "run", "dataset=table", f"dataset.path={name}"),
        lambda: aes_lightning.load(name),
    ):
        with pytest.raises(InputError, match=r"~\$graded\.xlsx"):
            use()
