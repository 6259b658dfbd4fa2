"""The rule for a folder named by `-o`: only our own unedited files are replaced or deleted.

A hidden record in the folder names the command that wrote there, and holds each file's hash.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from aes_lightning.errors import InputError
from aes_lightning.files import check_replaceable, remove, write_json, writing

RECORD = ".aes-lightning.json"
RUN_FILE = "run.json"
_LOCK, _DRAFTS = ".aes-lightning.lock", ".aes-lightning.drafts"


def check_folder(path: Path) -> None:
    """Check that a file can be made at `path`, before the work that would fill it."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"Cannot write {path}: {folder} is not a folder that you can write in.")
    check_replaceable(path)


def is_among(path: Path, files: Iterable[Path]) -> bool:
    """Say whether `path` is one of these files, under whatever name or link."""
    return path.exists() and any(file.exists() and path.samefile(file) for file in files)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other commands out of a folder. The system frees the lock however its process ends."""
    from filelock import FileLock, Timeout  # Scoring does without it.

    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / _LOCK, timeout=0).acquire()
        except Timeout:
            raise InputError(f"Another process is writing in {folder}.") from None
    with lock:
        yield


def check_owner(folder: Path, command: str) -> None:
    """Refuse a folder that has another command's files. All that make a run are `train`."""
    owner, files = _read_record(folder)
    if command != "train" and (folder / RUN_FILE).exists():
        raise InputError(f"{folder} is a run's folder. Name another, such as {folder / command}.")
    if owner != command and any((folder / name).exists() for name in files):
        raise InputError(f"{folder} has the files that {owner} wrote. Name another folder.")


def recorded_files(folder: Path) -> Collection[str]:
    """Name the files that a command has written here, whether or not they were edited since."""
    return _read_record(folder)[1].keys()


def withdraw(folder: Path) -> None:
    """Delete the recorded files that nobody has edited, and the record."""
    for name, hashes in _read_record(folder)[1].items():
        if (path := folder / name).is_file() and _hash(path) in hashes:
            remove(path)
    if (folder / RECORD).exists():
        remove(folder / RECORD)


def check_not_awaiting_grades(folder: Path) -> None:
    """Refuse to take for a run a folder in which `train` has only said what to grade."""
    command, files = _read_record(folder)
    if command == "train" and not (folder / RUN_FILE).exists():
        raise InputError(
            f"There is no scorer in {folder} yet, as too few essays were graded. Grade the first "
            f"ones in {folder / min(files, default='')}, and run the same train command again."
        )


class OutputFolder:
    """A folder that one command is writing. Its files come in together, when all are made."""

    def __init__(self, path: Path, command: str, inputs: Collection[Path], *, clears: bool) -> None:
        self.path, self._command, self._inputs, self._clears = path, command, inputs, clears
        self.drafts = path / _DRAFTS
        """Where the command writes."""

    def check(self, names: Iterable[str]) -> None:
        """Refuse if a file that is not ours to replace has one of these names, or is to go."""
        check_owner(self.path, self._command)
        _, ours = _read_record(self.path)
        for name in dict.fromkeys([*names, *(ours if self._clears else ())]):
            if not os.path.lexists(path := self.path / name):
                continue
            if is_among(path, self._inputs):
                raise InputError(f"{path} is one of the files to read. Name another folder.")
            if not path.is_file() or _hash(path) not in ours.get(name, ()):
                cause = "has been edited since" if name in ours else "is not on record as one that"
                raise InputError(
                    f"{path} {cause} {self._command} wrote{' it' if name in ours else ''}, and is "
                    "in the way. Move or delete it, or name another folder."
                )
            check_replaceable(path)

    def publish(self) -> None:
        """Move the drafts in. After a kill at any point, every file there is on record."""
        new = {path.name: [_hash(path)] for path in sorted(self.drafts.iterdir())}
        self.check(new)
        _, old = _read_record(self.path)
        self._record({name: old.get(name, []) + new.get(name, []) for name in old | new})
        # All the old ones go first, so that two classes' files are never there together.
        for name in old if self._clears else ():
            with writing(self.path / name):
                (self.path / name).unlink(missing_ok=True)
        for name in new:
            with writing(self.path / name):
                (self.drafts / name).replace(self.path / name)
        self._record(new if self._clears else old | new)

    def _record(self, files: dict[str, list[str]]) -> None:
        write_json(self.path / RECORD, {"command": self._command, "files": files})


@contextmanager
def output_folder(
    path: Path,
    command: str,
    names: Collection[str],
    inputs: Collection[Path] = (),
    *,
    clears: bool = True,
) -> Iterator[OutputFolder]:
    """Check and lock a folder, and publish the block's drafts if it ends without an error.

    `names` are the files that are known to come. With `clears`, the command's earlier files go.
    """
    folder, is_new = OutputFolder(path, command, inputs, clears=clears), not path.exists()
    check_folder(path / RECORD)
    folder.check(names)
    with locked(path):
        try:
            shutil.rmtree(folder.drafts, ignore_errors=True)
            with writing(path):
                folder.drafts.mkdir()
            yield folder
            folder.publish()
        finally:
            shutil.rmtree(folder.drafts, ignore_errors=True)
            if is_new and [entry.name for entry in path.iterdir()] == [_LOCK]:
                shutil.rmtree(path, ignore_errors=True)


def _read_record(folder: Path) -> tuple[str, dict[str, list[str]]]:
    """Read who wrote which files. A damaged record vouches for none."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        files = {name: list(hashes) for name, hashes in record["files"].items()}
        return str(record["command"]), {n: h for n, h in files.items() if Path(n).name == n != ".."}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return "", {}


def _hash(path: Path) -> str:
    with writing(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
