"""What the machine in hand can do quickly."""

import ctypes
import logging
import os
import platform
from typing import Literal

import torch

from aes_lightning.devices import choose_device
from aes_lightning.encoders import configs_named
from aes_lightning.errors import InputError
from aes_lightning.training.settings.schema import Recipe, TrainerSettings

log = logging.getLogger(__name__)

Precision = Literal["32-true", "bf16-mixed", "16-mixed"]

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def choose_accelerator(settings: TrainerSettings) -> Literal["cpu", "cuda", "mps"]:
    return choose_device(settings.accelerator, settings.devices)


def can_use_gpu(recipe: Recipe) -> bool:
    """Say whether it has gradient descent, or a frozen model that runs in floats."""
    frozen = configs_named("frozen", recipe.encoder)
    return recipe.optimizer is not None or any(part.get("precision") != "int8" for part in frozen)


def warn_of_unused_gpu(recipe: Recipe) -> None:
    if recipe.trainer.accelerator == "gpu" and not can_use_gpu(recipe):
        message = (
            "This model uses no GPU, even with trainer=gpu: its essays are read, and its weights "
            "are fitted, on the CPU."
        )
        if any(configs_named("frozen", recipe.encoder)):
            message += " To read them on the GPU, set the frozen model's precision=fp32."
        log.warning(message)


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
    """Say whether bf16 is in the instruction set. Emulated, it is slower than fp32."""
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
