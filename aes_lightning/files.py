"""Writing a file whole or not at all, and naming content by its hash."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from aes_lightning.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path` if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield scratch
        # Without this, a power cut can leave the new name on an empty file.
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, allow_nan=False) + "\n")


def fingerprint(content: Any) -> str:
    """A hash of anything that JSON can hold, the same on every machine."""
    digest = hashlib.sha256()
    for piece in json.JSONEncoder(sort_keys=True).iterencode(content):
        digest.update(piece.encode())
    return digest.hexdigest()[:16]


def content_hash(path: Path) -> str:
    try:
        status = path.stat()
        return _hash(path.absolute(), status.st_size, status.st_mtime_ns)
    except OSError as error:
        raise InputError(f"Cannot read it: {error.strerror}.") from error


@cache
def _hash(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
