"""Choosing the CPU, or a GPU that this build of PyTorch can use."""

import functools
import logging
import re
from typing import Literal

import torch

from aes_lightning.errors import InputError

log = logging.getLogger(__name__)

DeviceChoice = Literal["auto", "cpu", "gpu"]


def choose_device(
    choice: DeviceChoice, cards: int | Literal["auto"] = 1, key: str = "trainer"
) -> Literal["cpu", "cuda", "mps"]:
    """Return the device for the user's choice. `key` is the setting's name, for messages."""
    if choice == "cpu":
        return "cpu"
    if torch.cuda.is_available():
        if (misfit := _card_without_kernels(cards)) is None:
            return "cuda"
        if choice == "gpu":
            raise InputError(f"{misfit}, or use {key}=cpu.")
        _warn_once(f"{misfit}. The CPU is used instead.")
    # MPS compiles a network anew for each length of input, so it is used only when asked for.
    if choice == "auto":
        return "cpu"
    if torch.backends.mps.is_available() and cards == 1:
        return "mps"
    raise InputError(f"{key}=gpu was asked for, but PyTorch finds no GPU. Use {key}=cpu.")


def _card_without_kernels(count: int | Literal["auto"]) -> str | None:
    """Describe the first card that is too old or too new for this build, if there is one.

    PyTorch calls such a card available all the same.
    """
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    cards = range(torch.cuda.device_count())
    for card in cards if count == "auto" else cards[:count]:
        capability = torch.cuda.get_device_capability(card)
        # Machine code (sm) runs within its generation, and PTX (compute) on every later card too.
        fits = (
            (int(major), int(minor)) <= capability
            and (kind == "compute" or int(major) == capability[0])
            for kind, major, minor in built
        )
        # AMD's builds name their cards in another way.
        if built and not any(fits):
            return (
                f"PyTorch {torch.__version__} was not built for GPU {card}, "
                f"{torch.cuda.get_device_name(card)}. To use it, install a build for compute "
                f"capability {capability[0]}.{capability[1]} from "
                "https://pytorch.org/get-started"
            )
    return None


@functools.cache
def _warn_once(message: str) -> None:
    log.warning(message)
