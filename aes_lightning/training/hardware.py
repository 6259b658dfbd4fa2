"""What the machine in hand can do quickly."""

import ctypes
import functools
import logging
import os
import platform
import re
from typing import Literal

import torch

from aes_lightning.errors import InputError
from aes_lightning.settings.schema import Recipe, TrainerSettings

log = logging.getLogger(__name__)

Precision = Literal["32-true", "bf16-mixed", "16-mixed"]

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def choose_accelerator(settings: TrainerSettings) -> Literal["cpu", "cuda", "mps"]:
    if settings.accelerator == "cpu":
        return "cpu"
    if torch.cuda.is_available():
        if (misfit := _card_without_kernels(settings)) is None:
            return "cuda"
        if settings.accelerator == "gpu":
            raise InputError(f"{misfit}, or use trainer=cpu.")
        _warn_once(f"{misfit}. The CPU is used instead.")
    # MPS compiles an LSTM anew for each length of input, so it is used only when asked for.
    if settings.accelerator == "auto":
        return "cpu"
    if torch.backends.mps.is_available() and settings.devices == 1:
        return "mps"
    raise InputError("trainer=gpu was asked for, but PyTorch finds no GPU. Use trainer=cpu.")


def _card_without_kernels(settings: TrainerSettings) -> str | None:
    """PyTorch calls any card available, also one that is too old or too new for its build."""
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    cards = range(torch.cuda.device_count())
    for card in cards if settings.devices == "auto" else cards[: settings.devices]:
        own = torch.cuda.get_device_capability(card)
        # Machine code (sm) runs within its generation, and PTX (compute) on every later card too.
        fits = (
            (int(major), int(minor)) <= own and (kind == "compute" or int(major) == own[0])
            for kind, major, minor in built
        )
        # AMD's builds name their cards in another way.
        if built and not any(fits):
            return (
                f"PyTorch {torch.__version__} was not built for GPU {card}, "
                f"{torch.cuda.get_device_name(card)}. To use it, install a build for compute "
                f"capability {own[0]}.{own[1]} from https://pytorch.org/get-started"
            )
    return None


@functools.cache
def _warn_once(message: str) -> None:
    log.warning(message)


def warn_of_unused_gpu(recipe: Recipe) -> None:
    if recipe.trainer.accelerator == "gpu" and recipe.optimizer is None:
        log.warning(
            "This model uses no GPU, even with trainer=gpu: its essays are read, and its weights "
            "are fitted, on the CPU."
        )


def count_devices(settings: TrainerSettings) -> int:
    if choose_accelerator(settings) != "cuda":
        return 2 if settings.devices == "auto" else settings.devices
    present = torch.cuda.device_count()
    if settings.devices != "auto" and settings.devices > present:
        raise InputError(f"trainer.devices={settings.devices}, but there are {present} GPUs.")
    return present if settings.devices == "auto" else settings.devices


def choose_precision(settings: TrainerSettings) -> Precision:
    if settings.precision == "bf16-mixed" and choose_accelerator(settings) == "cuda":
        log.warning("On CUDA, an LSTM's gradients can underflow in bf16-mixed. Prefer 16-mixed.")
    if settings.precision != "auto":
        return settings.precision
    match choose_accelerator(settings):
        case "cuda":
            # Autocast runs cuDNN's LSTM in fp16 whichever type is asked for, and fp16 needs the
            # loss scaling that only this mode brings.
            return "16-mixed"
        case "cpu" if cpu_has_bf16():
            return "bf16-mixed"
        case _:
            return "32-true"


def cpu_has_bf16() -> bool:
    """Whether bf16 is in the instruction set. Emulated, it is slower than fp32."""
    return torch.cpu.get_capabilities().get("avx512_bf16", False)


def tune_allocator() -> None:
    """Spare the kernel mapping and zeroing the same memory for every batch. Call before any tensor.

    glibc keeps freed buffers of up to 32 MB for reuse, and larger ones get huge pages. Keeping the
    large ones too is somewhat faster, but fragments the heap to several times the memory in use.
    """
    if platform.libc_ver()[0] == "glibc":
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, -1)
