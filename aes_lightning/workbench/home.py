"""Where a workbench lives, who may see it, and that only one app has it open."""

import os
import re
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from aes_lightning.errors import InputError
from aes_lightning.files import write_text, writing
from aes_lightning.workbench.store import DATABASE, Store

_LOCK, _ADDRESS = "app.lock", "address"


class Address(NamedTuple):
    """It is kept, so that open tabs and bookmarks still work after a restart."""

    port: int
    secret: str

    def __str__(self) -> str:
        return f"http://127.0.0.1:{self.port}/{self.secret}/"


def usual_folder() -> Path:
    return user_data_path("aes_lightning", appauthor=False) / "workbench"


@contextmanager
def claimed(folder: Path) -> Iterator[bool]:
    """Gives whether this process has the folder. If not, another app is running on it."""
    _make_private(folder)
    lock = FileLock(folder / _LOCK, timeout=0, mode=0o600)
    with writing(folder), suppress(Timeout):
        lock.acquire()
    try:
        yield lock.is_locked
    finally:
        lock.release()


def _make_private(folder: Path) -> None:
    if folder.exists() and not any((folder / name).exists() for name in (DATABASE, _LOCK)):
        if not folder.is_dir():
            raise InputError(
                f"{folder} is a file. Name a folder for the workbench to keep its own in."
            )
        if any(not path.name.startswith(".") for path in folder.iterdir()):
            raise InputError(
                f"{folder} has other files, and is no workbench. Name a new or empty folder for it "
                "to keep its own in. Essays are added in the browser."
            )
    os.umask(0o077)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if stat.S_IMODE(folder.stat().st_mode) & 0o077:
            folder.chmod(0o700)


def kept_address(folder: Path) -> Address:
    """A new one has the port 0."""
    with suppress(OSError, UnicodeError):
        text = (folder / _ADDRESS).read_text(encoding="utf-8").strip()
        if found := re.fullmatch(r"http://127\.0\.0\.1:(\d{1,5})/([0-9a-f]{32})/", text):
            return Address(int(found[1]), found[2])
    return Address(0, secrets.token_hex(16))


def keep_address(folder: Path, address: Address) -> None:
    if address != kept_address(folder):
        write_text(folder / _ADDRESS, f"{address}\n")


def opening_address(store: Store, address: Address) -> str:
    """One that works once. Other users can see the address that a browser was started with."""
    ticket = secrets.token_hex(16)
    try:
        (store.scratch / f"ticket-{ticket}").touch()
    except OSError:
        return str(address)
    return f"http://127.0.0.1:{address.port}/open/{ticket}"


def redeem(store: Store, path: str) -> bool:
    """Whether this is the path of an opening address that had not been used."""
    with suppress(OSError):
        if found := re.fullmatch("/open/([0-9a-f]{32})", path):
            (store.scratch / f"ticket-{found[1]}").unlink()
            return True
    return False
