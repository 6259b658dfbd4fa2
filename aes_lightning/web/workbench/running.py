"""Starting the workbench, or finding the one that is running."""

import socket
import threading
import time
import webbrowser
from contextlib import suppress
from pathlib import Path

from aes_lightning.errors import InputError
from aes_lightning.web.server import listen, server_for
from aes_lightning.web.workbench.app import create_app
from aes_lightning.workbench.background.crew import Crew
from aes_lightning.workbench.home import (
    Address,
    claimed,
    keep_address,
    kept_address,
    opening_address,
)
from aes_lightning.workbench.store import Store

_HOST = "127.0.0.1"
_WAIT_SECONDS = 15


def run(folder: Path, port: int | None, *, opens_browser: bool) -> None:
    store = Store(folder)
    with claimed(folder) as is_ours:
        if not is_ours:
            address = _running_at(folder)
            print(f"The workbench is already running, at {address}", flush=True)
            if opens_browser:
                webbrowser.open(opening_address(store, address))
            return
        address = kept_address(folder)
        with store.opened(), _listener(port, address.port) as listener, Crew(store) as crew:
            address = address._replace(port=listener.getsockname()[1])
            keep_address(folder, address)

            def stop() -> None:
                server.should_exit = True

            server = server_for(create_app(store, crew, address.secret, stop))
            print(f"The workbench is at {address} (Ctrl+C stops it).", flush=True)
            if opens_browser:
                # Some browsers return only when they are closed.
                url = opening_address(store, address)
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            server.run([listener])


def _listener(asked: int | None, last: int) -> socket.socket:
    if asked is None:
        with suppress(InputError):
            return listen(_HOST, last)
    return listen(_HOST, asked or 0, "--port")


def _running_at(folder: Path) -> Address:
    """After a double click, the other app may still be starting."""
    for _ in range(10 * _WAIT_SECONDS):
        address = kept_address(folder)
        with suppress(OSError):
            if address.port:
                socket.create_connection((_HOST, address.port), timeout=1).close()
                return address
        time.sleep(0.1)
    raise InputError(f"Another workbench has {folder} open, and does not answer. Stop it first.")
