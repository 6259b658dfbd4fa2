"""One process at work on a list of tasks, and the thread that hands them to it."""

import logging
import sqlite3
import threading
from collections.abc import Callable
from multiprocessing import get_context
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from aes_lightning.workbench.background.child import Reply, serve_lane
from aes_lightning.workbench.background.task import Progress, Task

log = logging.getLogger(__name__)

_CRASHED = "It stopped before its end, perhaps for want of memory."


class Lane:
    """`wanted` gives the tasks, the most pressing first. `changed` is told of each step's end."""

    def __init__(
        self,
        folder: Path,
        wanted: Callable[[], list[Task]],
        changed: Callable[[Task, Any], None],
    ) -> None:
        self.progress: dict[Task, Progress] = {}
        self.failures: dict[Task, str] = {}
        """A task that has failed waits until the user asks for it again."""
        self.wanted = wanted
        self._folder, self._changed = folder, changed
        self._woken, self._lock = threading.Event(), threading.Lock()
        self._current: Task | None = None
        self._child: tuple[BaseProcess, Connection] | None = None
        self._is_closed = False
        self._thread = threading.Thread(target=self._work, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def interrupt(self, assignment: int) -> None:
        """When this returns, nothing runs for the assignment that is no longer wanted."""
        with self._lock:
            task = self._current
            if task and task.assignment == assignment and task not in self.wanted():
                self._end_child()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._end_child()
        self.wake()
        self._thread.join()

    def _work(self) -> None:
        while True:
            self._woken.clear()
            with self._lock:
                if self._is_closed:
                    return
                tasks = self._runnable()
                self._current = tasks[0] if tasks else None
                pipe = self._pipe() if tasks else None
            if pipe is None:
                self._woken.wait(timeout=5)
            else:
                self._step(tasks, pipe)

    def _runnable(self) -> list[Task]:
        try:
            return [task for task in self.wanted() if task not in self.failures]
        except sqlite3.OperationalError:  # The store cannot be read just now.
            return []

    def _pipe(self) -> Connection:
        if self._child is None or not self._child[0].is_alive():
            context = get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=serve_lane, args=(self._folder, theirs), daemon=True)
            process.start()
            theirs.close()
            self._child = process, ours
        return self._child[1]

    def _step(self, tasks: list[Task], pipe: Connection) -> None:
        task = tasks[0]
        try:
            pipe.send(tasks)
            reply = pipe.recv()
        except (EOFError, OSError):
            with self._lock:
                was_stopped = self._child is None
                self._end_child()
            reply = Reply("done") if was_stopped else Reply("failed", _CRASHED)
        if reply.state == "going":
            self.progress[task] = reply.content
        else:
            self.progress.pop(task, None)
        if reply.state == "failed":
            self.failures[task] = reply.content
        if reply.frames:
            log.error(f"The task {task.kind} failed at:\n{reply.frames}")
        self._changed(task, reply.content if reply.state == "done" else None)

    def _end_child(self) -> None:
        if self._child is not None:
            process, _ = self._child
            process.kill()
            process.join()
            self._child = None
