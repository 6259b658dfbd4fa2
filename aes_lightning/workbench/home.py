"""Where a workbench lives and how it is reached: its folder, its address and its launcher."""

import os
import re
import secrets
import shlex
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from platformdirs import user_data_path, user_desktop_path

from aes_lightning.errors import InputError
from aes_lightning.files import write_text, writing
from aes_lightning.workbench.store import DATABASE, Store

_LOCK, _ADDRESS = "app.lock", "address"
_LAUNCHER = "Essay workbench"


class Address(NamedTuple):
    """A workbench's address, which is kept so that tabs and bookmarks outlive a restart."""

    port: int
    secret: str

    def __str__(self) -> str:
        return f"http://127.0.0.1:{self.port}/{self.secret}/"


def usual_folder() -> Path:
    return user_data_path("aes_lightning", appauthor=False) / "workbench"


@contextmanager
def claimed(folder: Path) -> Iterator[bool]:
    """Lock the folder, and give whether that worked. If not, another app is running on it."""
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
    """Read the folder's address, or make up a new one with the port 0."""
    with suppress(OSError, UnicodeError):
        text = (folder / _ADDRESS).read_text(encoding="utf-8").strip()
        if found := re.fullmatch(r"http://127\.0\.0\.1:(\d{1,5})/([0-9a-f]{32})/", text):
            return Address(int(found[1]), found[2])
    return Address(0, secrets.token_hex(16))


def keep_address(folder: Path, address: Address) -> None:
    if address != kept_address(folder):
        write_text(folder / _ADDRESS, f"{address}\n")


def opening_address(store: Store, address: Address) -> str:
    """Make an address that works once, since other users can see what a browser was given."""
    ticket = secrets.token_hex(16)
    try:
        (store.scratch / f"ticket-{ticket}").touch()
    except OSError:
        return str(address)
    return f"http://127.0.0.1:{address.port}/open/{ticket}"


def redeem(store: Store, path: str) -> bool:
    """Use up an opening address, and tell whether this path was that of an unused one."""
    with suppress(OSError):
        if found := re.fullmatch("/open/([0-9a-f]{32})", path):
            (store.scratch / f"ticket-{found[1]}").unlink()
            return True
    return False


def write_launchers(arguments: Sequence[str], system: str = sys.platform) -> list[Path]:
    """Leave a launcher for `app` with these arguments on the desktop, and on Linux in the menu."""
    # Without -P, a file such as random.py on the desktop would be run in the place of Python's.
    command = [sys.executable, "-P", "-m", "aes_lightning", "app", *arguments]
    desktop = user_desktop_path() if user_desktop_path().is_dir() else Path.home()
    if system == "win32":
        quoted = " ".join(f'"{word.replace("%", "%%")}"' for word in command)
        # 65001 is UTF-8. After an error the window stays, so that its message can be read.
        text = f"@echo off\r\nchcp 65001 >nul\r\n{quoted} || pause\r\n"
        paths = [desktop / f"{_LAUNCHER}.cmd"]
    elif system == "darwin":
        text, paths = f"#!/bin/sh\nexec {shlex.join(command)}\n", [desktop / f"{_LAUNCHER}.command"]
    else:
        text = (
            f"[Desktop Entry]\nType=Application\nName={_LAUNCHER}\nComment=Grade a class's essays\n"
            f"Exec={' '.join(map(_in_desktop_entry, command))}\nIcon=accessories-text-editor\n"
            "Terminal=false\nCategories=Education;\n"
        )
        folders = desktop, user_data_path() / "applications"
        paths = [folder / "essay-workbench.desktop" for folder in folders]
    for path in paths:
        write_text(path, text)
        path.chmod(0o700)
    return paths


def _in_desktop_entry(word: str) -> str:
    """Quote an argument. Its backslashes are doubled twice: as an argument's, and as a value's."""
    escaped = re.sub(r'["`$\\]', r"\\\g<0>", word).replace("\\", "\\\\").replace("%", "%%")
    return '"' + escaped.replace("\n", "\\n") + '"'
