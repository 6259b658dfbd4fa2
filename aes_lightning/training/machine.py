"""What the machine in hand can do quickly."""

import ctypes
import platform
from typing import Literal

import torch

from aes_lightning.errors import InputError
from aes_lightning.training.settings import TrainerSettings

Precision = Literal["32-true", "bf16-mixed", "16-mixed"]

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def choose_accelerator(settings: TrainerSettings) -> Literal["cpu", "cuda", "mps"]:
    if settings.accelerator != "cpu":
        if torch.cuda.is_available():
            return "cuda"
        if torch.backends.mps.is_available():
            return "mps"
    if settings.accelerator == "gpu":
        raise InputError("trainer=gpu was asked for, but PyTorch finds no GPU. Use trainer=cpu.")
    return "cpu"


def choose_precision(settings: TrainerSettings) -> Precision:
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
    return torch.cpu._is_avx512_bf16_supported()


def reuse_large_buffers() -> None:
    """Have glibc keep freed memory for the next batch.

    By default it returns each large buffer to the kernel, which must then map and zero the pages
    again: a quarter to a half of an LSTM's time on a CPU.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, -1)
