"""The process that does a lane's tasks, a step at a time."""

import logging
import os
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from multiprocessing import parent_process
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal, NamedTuple

from aes_lightning.errors import InputError, message_of
from aes_lightning.workbench.background.task import Progress, Task
from aes_lightning.workbench.store import Store


class Reply(NamedTuple):
    state: Literal["going", "done", "failed"]
    content: Any = None
    """The progress, the task's result, or what went wrong."""
    frames: str = ""
    """Where an unforeseen error was, without its message, which may quote an essay."""


def serve_lane(folder: Path, pipe: Connection) -> None:
    store, begun = Store(folder), dict[Task, Iterator[Progress]]()
    _settle_in(store)
    with suppress(EOFError, ConnectionError):
        while True:
            wanted = pipe.recv()
            begun = {task: steps for task, steps in begun.items() if task in wanted}
            pipe.send(_step(store, wanted[0], begun))


def _settle_in(store: Store) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # One core is left for the pages and the browser.
    os.environ.setdefault("OMP_NUM_THREADS", str(max((os.cpu_count() or 2) - 1, 1)))
    # Warnings name and quote essays, and libraries' drafts of files hold them.
    logging.disable()
    sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    tempfile.tempdir = str(store.scratch)


def _end_with_parent() -> None:
    """However that ends, so that a restart never meets an earlier process at work."""
    if parent := parent_process():
        parent.join()
        os._exit(0)


def _step(store: Store, task: Task, begun: dict[Task, Iterator[Progress]]) -> Reply:
    try:
        steps = begun.pop(task, None)
        if steps is None:
            steps = import_module(f"aes_lightning.workbench.tasks.{task.kind}").run(store, task)
        if not isinstance(steps, Iterator):
            return Reply("done", steps)
        if (progress := next(steps, None)) is None:
            return Reply("done")
        begun[task] = steps
        return Reply("going", progress)
    except (InputError, OSError) as error:
        return Reply("failed", message_of(error))
    except MemoryError:
        return Reply("failed", "The computer ran out of memory.")
    except Exception as error:
        frames = "".join(traceback.format_tb(error.__traceback__))
        cause = f"There was an unforeseen {type(error).__name__}. The terminal says where."
        return Reply("failed", cause, frames)
