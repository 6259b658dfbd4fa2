"""A launcher to double-click, so that the terminal is needed only once."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_data_path, user_desktop_path

from aes_lightning.files import write_text

_NAME = "Essay workbench"


def write_launchers(arguments: Sequence[str], system: str = sys.platform) -> list[Path]:
    """`arguments` are those of `app`. Each goes on the desktop, and on Linux in the menu too."""
    command = [sys.executable, "-m", "aes_lightning", "app", *arguments]
    desktop = user_desktop_path() if user_desktop_path().is_dir() else Path.home()
    if system == "win32":
        quoted = " ".join(f'"{word.replace("%", "%%")}"' for word in command)
        # 65001 is UTF-8. After an error the window stays, so that its message can be read.
        text = f"@echo off\r\nchcp 65001 >nul\r\n{quoted} || pause\r\n"
        paths = [desktop / f"{_NAME}.cmd"]
    elif system == "darwin":
        text, paths = f"#!/bin/sh\nexec {shlex.join(command)}\n", [desktop / f"{_NAME}.command"]
    else:
        text = (
            f"[Desktop Entry]\nType=Application\nName={_NAME}\nComment=Grade a class's essays\n"
            f"Exec={' '.join(map(_in_desktop_entry, command))}\nIcon=accessories-text-editor\n"
            "Terminal=false\nCategories=Education;\n"
        )
        paths = [
            own / "essay-workbench.desktop" for own in (desktop, user_data_path() / "applications")
        ]
    for path in paths:
        write_text(path, text)
        path.chmod(0o700)
    return paths


def _in_desktop_entry(word: str) -> str:
    """Its backslashes are doubled twice: as an argument's, and as any value's in such a file."""
    escaped = re.sub(r'["`$\\]', r"\\\g<0>", word).replace("\\", "\\\\").replace("%", "%%")
    return '"' + escaped.replace("\n", "\\n") + '"'
