"""Cached arrays, each entry with a checksum, so that a damaged one is made again."""

import hashlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from aes_lightning.files import writing

_CHECKSUM = "checksum"


def read_entry(path: Path) -> dict[str, NDArray] | None:
    """None if it is missing or damaged."""
    try:
        arrays = load(path.read_bytes())
    except (OSError, SafetensorError, KeyError):
        return None
    if (checksum := arrays.pop(_CHECKSUM, None)) is not None:
        return arrays if checksum.tobytes() == _checksum(arrays) else None
    # An earlier release's entry. Lost blocks read as zeros, which no computed vector has.
    return arrays if all(x.all() and np.isfinite(x).all() for x in arrays.values()) else None


def write_entry(path: Path, arrays: dict[str, NDArray]) -> None:
    """In place: half an entry counts as none, and so a kill leaves nothing to clear away."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(save(arrays | {_CHECKSUM: np.frombuffer(_checksum(arrays), np.uint8)}))


def _checksum(arrays: dict[str, NDArray]) -> bytes:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.digest()
