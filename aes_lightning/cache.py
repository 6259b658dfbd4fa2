"""The cache of slow work: frozen models' vectors, pools of essays, and word2vec.

An entry is a file of named arrays with a checksum. One that fails it counts as missing, and is made
again. Its name holds a hash of all that it depends on, so an entry is never out of date.
"""

import hashlib
import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from aes_lightning.files import fingerprint, writing

_CHECKSUM = "checksum"
# The name of an entry, or of a folder of them, ends in a hash.
_ENTRY = re.compile("(^|-)[0-9a-f]{16}$")


def entry_path(folder: Path, kind: str, depends_on: Any) -> Path:
    """Name the entry of one kind of work. `depends_on` is anything that JSON can hold."""
    return folder / f"{kind}-{fingerprint(depends_on)}.safetensors"


def read_entry(path: Path) -> dict[str, NDArray] | None:
    """Read an entry's arrays, or give None if it is missing or damaged."""
    try:
        arrays = load(path.read_bytes())
        checksum = arrays.pop(_CHECKSUM)
    except (OSError, SafetensorError, KeyError):
        return None
    return arrays if checksum.tobytes() == _checksum(arrays) else None


def write_entry(path: Path, arrays: Mapping[str, NDArray]) -> None:
    """Write an entry in place: half of one counts as none, so a kill leaves nothing to clear."""
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with writing(path):
        _make_folder(path.parent)
        path.write_bytes(save(arrays | {_CHECKSUM: np.frombuffer(_checksum(arrays), np.uint8)}))


@contextmanager
def locked_entry(path: Path, on_waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Wait for any other process that is making this entry, so that a sweep makes it once."""
    from filelock import FileLock, Timeout  # Scoring does without it.

    with writing(path):
        _make_folder(path.parent)
        file = FileLock(path.with_suffix(".lock"))
        try:
            lock = file.acquire(timeout=0)
        except Timeout:
            on_waiting()
            lock = file.acquire()
    with lock:
        yield


def drop_entries(folder: Path, kind: str, kept: Collection[Path | None]) -> None:
    """Delete every entry of one kind but those that are `kept`."""
    for path in set(folder.glob(f"{kind}-*")).difference(kept):
        path.unlink(missing_ok=True)


def drop_cache(folder: Path) -> None:
    """Delete a cache's entries, and then its folders, unless they hold anything else."""
    for path in sorted(folder.rglob("*"), reverse=True):
        with suppress(OSError):
            if path.is_dir() and _ENTRY.search(path.name):
                path.rmdir()
            elif path.suffix in (".safetensors", ".lock") and _ENTRY.search(path.stem):
                path.unlink()
    with suppress(OSError):
        folder.rmdir()


def _make_folder(folder: Path) -> None:
    """Make a folder that only its owner can read, since the entries are made from essays."""
    if _ENTRY.search(folder.name):
        _make_folder(folder.parent)
    folder.mkdir(0o700, parents=True, exist_ok=True)


def json_to_array(content: Any) -> NDArray[np.uint8]:
    return np.frombuffer(json.dumps(content).encode(), np.uint8)


def json_from_array(array: NDArray[np.uint8]) -> Any:
    return json.loads(array.tobytes())


def _checksum(arrays: Mapping[str, NDArray]) -> bytes:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.data)
    return digest.digest()
