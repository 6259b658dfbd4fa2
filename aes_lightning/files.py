"""Writing files whole or not at all, and naming content by its hash."""

import glob
import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from aes_lightning.errors import InputError, WriteError

# Within `together`: each path that is to change, and its new content, or None if it is to go.
_waiting: ContextVar[dict[Path, Path | None]] = ContextVar("waiting")


def expand_home(path: str | os.PathLike[str]) -> Path:
    """Expand a leading `~`, but leave alone a name such as Excel's `~$grades.xlsx`."""
    name = os.fspath(path)
    return Path(name if name.startswith("~$") else os.path.expanduser(name))  # noqa: PTH111


def name_as_text(name: str) -> str:
    """Make a file's name fit to show. One out of an old archive may be in no encoding at all."""
    return os.fsencode(name).decode(errors="replace")


@contextmanager
def writing(path: Path | str) -> Iterator[None]:
    """Turn whatever the system refuses in the block into one message that names `path`."""
    try:
        yield
    except WriteError:
        raise
    except OSError as error:
        cause = f"Cannot write {path}: {error.strerror or error}."
        if isinstance(error, PermissionError) and Path(path).is_file():
            cause += " If it is open in another program, such as Excel, close it."
        raise WriteError(cause) from error


def check_replaceable(path: Path) -> None:
    """Refuse a path that is a folder, or a file that is open in another program.

    Windows renames no open file, not even to its own name, so that is the test.
    """
    _refuse_folder(path)
    if path.exists():
        with writing(path):
            path.replace(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path` if the block ends without an error."""
    with writing(path), ExitStack() as cleanup:
        _refuse_folder(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = _scratch_for(path)
        scratch.touch()
        cleanup.callback(_delete, scratch)
        yield scratch
        if (waiting := _waiting.get(None)) is not None:
            _flush(scratch)
            waiting[path] = scratch
            cleanup.pop_all()
            return
        try:
            _flush(scratch)
            scratch.replace(path)
        except FileNotFoundError:
            # Another process has just written this path, and took our scratch for a leftover.
            if not path.exists():
                raise
    _clear_leftovers(path)


@contextmanager
def together() -> Iterator[None]:
    """Change all the files that the block replaces or removes at its end, or none of them."""
    if _waiting.get(None) is not None:
        yield
        return
    waiting: dict[Path, Path | None] = {}
    outside = _waiting.set(waiting)
    try:
        yield
        _exchange(waiting)
    finally:
        _waiting.reset(outside)
        for scratch in filter(None, waiting.values()):
            _delete(scratch)
    for path in waiting:
        _clear_leftovers(path)


def remove(path: Path) -> None:
    """Remove a file or a folder, if it is there."""
    with together():
        _waiting.get()[path] = None


def _exchange(waiting: dict[Path, Path | None]) -> None:
    """Move all the old files out before a new one comes in, so that a kill cannot mix them."""
    moves = [(path, path, _scratch_for(path)) for path in waiting if path.exists()]
    moves += [(path, scratch, path) for path, scratch in waiting.items() if scratch]
    with ExitStack() as undo:
        for path, source, target in moves:
            with writing(path):
                source.replace(target)
            undo.callback(target.replace, source)
        undo.pop_all()


def _refuse_folder(path: Path) -> None:
    if path.is_dir():
        raise WriteError(f"Cannot write {path}: it is a folder.")


def _scratch_for(path: Path) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")


def _flush(path: Path) -> None:
    """Write a file through to the disk, or a power cut could leave its new name empty."""
    with path.open("rb+") as written:
        os.fsync(written.fileno())


def _clear_leftovers(path: Path) -> None:
    """Delete the old content of `path`, and what killed processes wrote for it."""
    for leftover in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
        _delete(leftover)


def _delete(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, allow_nan=False) + "\n")


def fingerprint(content: Any) -> str:
    """Hash anything that JSON can hold, in the same way on every machine."""
    digest = hashlib.sha256()
    for piece in json.JSONEncoder(sort_keys=True).iterencode(content):
        digest.update(piece.encode())
    return digest.hexdigest()[:16]


def content_hash(path: Path) -> str:
    """Hash a file's bytes. The hash is kept for as long as its size and its time are the same."""
    try:
        status = path.stat()
        return _hash(path.absolute(), status.st_size, status.st_mtime_ns)
    except OSError as error:
        raise InputError(f"Cannot read it: {error.strerror}.") from error


@cache
def _hash(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
