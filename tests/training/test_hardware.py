"""Which device is taken, on machines whose answers to PyTorch's questions are made up here."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import aes_lightning
from aes_lightning import InputError
from aes_lightning.encoders.pretrained.states import FloatModel
from aes_lightning.intake.corpora import SAMPLE_FILE
from aes_lightning.scoring.model import Network
from aes_lightning.training import hardware
from aes_lightning.training.settings.composition import compose_settings
from tests.running import train_tiny

pytestmark = pytest.mark.slow

IN_FLOATS = Path(__file__).parents[1] / "stored/format-2/hybrid"
BUILD = ["sm_75", "sm_80", "sm_90a", "sm_100"]


def accelerator(name):
    return hardware.choose_accelerator(
        compose_settings(["+model=rl_dilated", f"trainer={name}"]).trainer
    )


@pytest.fixture
def machine(monkeypatch):
    def machine(*cards, build=BUILD, is_mac=False):
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: is_mac)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(cards))
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(cards))
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: build)
        monkeypatch.setattr(torch.cuda, "get_device_capability", cards.__getitem__)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda card: f"Card {cards[card]}")

    return machine


def test_a_mac_keeps_to_the_cpu_unless_asked(machine):
    machine(is_mac=True)
    assert list(map(accelerator, ("auto", "ddp", "gpu"))) == ["cpu", "cpu", "mps"]
    machine()
    with pytest.raises(InputError, match="finds no GPU"):
        accelerator("gpu")


@pytest.mark.parametrize(
    ("card", "build"),
    [((8, 9), BUILD), ((10, 3), BUILD), ((12, 0), [*BUILD, "compute_100"]), ((9, 4), ["gfx942"])],
)
def test_a_card_that_has_kernels_is_used(machine, card, build):
    machine(card, build=build)
    assert accelerator("auto") == "cuda"


@pytest.mark.parametrize("card", [(6, 1), (7, 0), (12, 0)])
def test_a_card_without_kernels_is_named_once_and_not_used(machine, card, caplog):
    machine(card)
    assert accelerator("auto") == accelerator("auto") == "cpu"
    assert caplog.text.count("was not built for GPU 0") == 1
    with pytest.raises(InputError, match=rf"capability {card[0]}\.{card[1]}"):
        accelerator("gpu")


def test_only_the_cards_of_the_run_count(machine):
    machine((8, 0), (5, 2))
    assert (accelerator("gpu"), accelerator("ddp")) == ("cuda", "cpu")


@pytest.fixture
def copied_to(monkeypatch):
    """The devices that networks are sent to. They stay where they are."""
    devices = []
    monkeypatch.setattr(Network, "run_on", lambda _, device, copies: devices.append(device))
    return devices


def test_a_closed_form_model_says_that_it_uses_no_gpu(machine, copied_to, tmp_path, caplog):
    in_floats = ["+model=hybrid", "trainer=gpu", "encoder.parts.frozen.precision=fp32"]
    for overrides in (["+model=rl_dilated", "trainer=gpu"], ["+model=hybrid"], in_floats):
        hardware.warn_of_unused_gpu(compose_settings(overrides))
    assert not caplog.text
    machine((8, 9))
    train_tiny(tmp_path / "run", "+model=hybrid", "trainer=gpu", "train_fraction=0.1")
    assert caplog.text.count("its essays are read, and its weights are fitted, on the CPU") == 1
    assert "precision=fp32" in caplog.text

    aes_lightning.load(tmp_path / "run")
    assert ("trained in int8" in caplog.text, copied_to) == (False, [])
    assert aes_lightning.load(tmp_path / "run", device="gpu").score(["An essay."])[0].score
    assert "trained in int8, so that runs on the CPU" in caplog.text
    assert copied_to == ["cuda"]


def test_a_scorer_in_floats_is_sent_to_the_gpu_where_there_is_one(machine, copied_to, monkeypatch):
    """The model stays where it is, and only the device that was named for it is seen."""
    named, real = [], FloatModel.__init__
    monkeypatch.setattr(
        FloatModel, "__init__", lambda *given: named.append(given[-1]) or real(*given[:-1], "cpu")
    )
    for cards, device in (([], "auto"), ([(8, 9)], "auto"), ([(8, 9)], "cpu"), ([(8, 9)], "gpu")):
        machine(*cards)
        aes_lightning.load(IN_FLOATS, device=device).score(["An essay."])
    assert named == ["cpu", "cuda", "cpu", "cuda"]
    assert copied_to == ["cuda"]
    machine()
    with pytest.raises(InputError, match=r"finds no GPU\. Use device=cpu"):
        aes_lightning.load(IN_FLOATS, device="gpu")
    with pytest.raises(InputError, match="auto, cpu or gpu"):
        aes_lightning.load(IN_FLOATS, device="cuda")


@pytest.mark.skipif(sys.platform != "linux", reason="It asks GNU's OpenMP.")
@pytest.mark.parametrize(("given", "spins"), [({}, "300"), ({"OMP_WAIT_POLICY": "passive"}, "0")])
def test_the_commands_threads_spin_briefly_unless_the_user_says(given, spins):
    others = {key: value for key, value in os.environ.items() if key != "GOMP_SPINCOUNT"}
    done = subprocess.run(
        [sys.executable, "-m", "aes_lightning", "score", "nowhere", SAMPLE_FILE],
        env=others | given | {"OMP_DISPLAY_ENV": "verbose"},
        capture_output=True,
        text=True,
    )
    assert f"GOMP_SPINCOUNT = '{spins}'" in done.stderr


@pytest.mark.parametrize(
    ("cpu", "precision"),
    [({"avx512_bf16": True}, "bf16-mixed"), ({"neon": True, "bf16": True}, "32-true")],
)
def test_the_cpus_precision(monkeypatch, cpu, precision):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: cpu)
    assert hardware.choose_precision(compose_settings(["trainer=cpu"]).trainer) == precision
