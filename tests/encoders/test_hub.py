"""The Hub is reached once for a model, and then never again."""

import os
import subprocess
import sys
import time

import pytest

from aes_lightning import InputError
from aes_lightning.encoders.pretrained import fetching, hub
from aes_lightning.encoders.pretrained.loading import (
    PretrainedSettings,
    download_of,
    exact_revision,
    fetch_model,
    load_pretrained,
)
from tests import stand_ins
from tests.stand_ins import stand_in
from tests.tiny_hub import write_model

pytestmark = pytest.mark.slow

SETTINGS = PretrainedSettings(model="someone/tiny", window=16)
TRAIN_AND_SCORE = """
import aes_lightning
from tests.running import train_tiny
run = train_tiny(__import__("pathlib").Path(r"{}"), "+model=hybrid", "train_fraction=0.2")
print(aes_lightning.load(run).score(["A new essay."])[0].score)
"""


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """Find SETTINGS' model, with a cache of this test's own and a stand-in for the Hub."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "100000")
    monkeypatch.delenv("HF_HUB_OFFLINE")

    def fetch(behave):
        with stand_in(behave) as (address, requests):
            monkeypatch.setenv("HF_ENDPOINT", address)
            return exact_revision(SETTINGS), requests

    return fetch


def test_training_and_scoring_with_a_cached_model_send_no_request(tmp_path):
    with stand_in(stand_ins.drops) as (address, requests):
        online = {"HF_HUB_OFFLINE": "0", "HF_ENDPOINT": address, "HF_HOME": str(tmp_path)}
        command = [sys.executable, "-c", TRAIN_AND_SCORE.format(tmp_path / "run")]
        done = subprocess.run(command, env=os.environ | online, capture_output=True, text=True)
    assert 1 <= float(done.stdout) <= 6, done.stderr
    assert requests == []


@pytest.mark.parametrize("behave", [stand_ins.refuses, stand_ins.drops, stand_ins.never_answers])
def test_a_first_download_that_fails_ends_soon_with_one_message(fetch, behave, monkeypatch, capfd):
    is_silent = behave is stand_ins.never_answers
    monkeypatch.setattr(hub, "PATIENCE", 1 if is_silent else 60)
    began = time.monotonic()
    with pytest.raises(InputError, match=r"someone/tiny .*--model ridge") as failure:
        fetch(behave)
    assert ("sent nothing" in str(failure.value)) == is_silent
    assert time.monotonic() - began < 20
    assert capfd.readouterr() == ("", "")


def test_a_download_of_word_vectors_times_out_too(tmp_path, monkeypatch):
    from gensim import downloader

    from aes_lightning.training import embeddings

    monkeypatch.setattr(embeddings, "PATIENCE", 1)
    monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path))
    with stand_in(stand_ins.never_answers) as (address, requests):
        # gensim binds its address as a default argument, so setting the constant does nothing.
        monkeypatch.setattr(downloader._load_info, "__defaults__", (address, "utf-8"))
        with pytest.raises(InputError, match="Cannot download glove"):
            embeddings.downloaded("glove")
    assert len(requests) == 1


def test_a_mirror_of_the_hub_serves_too(fetch, tmp_path):
    mirror = stand_ins.hub_of(write_model(tmp_path / "model"), is_mirror=True)
    assert fetch(mirror)[0] == stand_ins.COMMIT


def test_a_download_tells_its_progress_and_ends_with_whoever_began_it(fetch, tmp_path, monkeypatch):
    with stand_in(stand_ins.never_answers) as (address, _):
        monkeypatch.setenv("HF_ENDPOINT", address)
        command = [sys.executable, "-P", fetching.__file__, SETTINGS.model, "main", tmp_path]
        assert subprocess.run(command, input=b"", timeout=60).returncode
    with stand_in(stand_ins.hub_of(write_model(tmp_path / "model"))) as (address, _):
        monkeypatch.setenv("HF_ENDPOINT", address)
        *_, last = fetch_model(SETTINGS)
    assert last.fetched == last.size == (tmp_path / "model/model.safetensors").stat().st_size
    assert download_of(SETTINGS) is None


def test_a_broken_download_is_no_model_and_a_whole_one_is_the_last(fetch, tmp_path, monkeypatch):
    model = write_model(tmp_path / "model")

    def loses_the_weights(request):
        is_weights = request.path.endswith(".safetensors")
        (stand_ins.drops if is_weights else stand_ins.hub_of(model))(request)

    with pytest.raises(InputError, match="Cannot load"):
        fetch(loses_the_weights)
    assert list(tmp_path.glob("cache/*/snapshots/*/config.json"))
    assert fetch(stand_ins.hub_of(model))[0] == stand_ins.COMMIT
    assert fetch(stand_ins.drops) == (stand_ins.COMMIT, [])
    assert load_pretrained(SETTINGS, stand_ins.COMMIT)[0].config.hidden_size == 8

    (weights,) = tmp_path.glob("cache/*/snapshots/*/model.safetensors")
    weights.write_bytes(weights.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"model in .*cache.*delete"):
        load_pretrained(SETTINGS, stand_ins.COMMIT)
