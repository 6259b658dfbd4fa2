"""The work that is done outside the requests, in processes that can be stopped.

What there is to do follows from the store alone, so a restart goes on where it was. A task may be
killed at any moment, so it shows its result to the store last, in one transaction.
"""

import logging
import os
import secrets
import shutil
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from multiprocessing import get_context, parent_process
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from aes_lightning.errors import InputError, message_of
from aes_lightning.workbench.comparing import compare
from aes_lightning.workbench.concerns import screen
from aes_lightning.workbench.downloads import MAKERS, downloads_of
from aes_lightning.workbench.margins import correct
from aes_lightning.workbench.records import Assignment, LostScorerError, Progress, Task
from aes_lightning.workbench.store import ReadError, Store
from aes_lightning.workbench.store.transaction import Transaction
from aes_lightning.workbench.uploads import match_gradebook, read_upload

log = logging.getLogger(__name__)

# The most pressing first. Encoding may take minutes, so it gives way to all that takes seconds.
_SCORER_KINDS = ("learn", "compare", "scorer", "report", "prepare")
_FILE_KINDS = ("read", "match", "screen", "grades", "sheet", "class", "pages", "correct")
_MOST_EXPLAINED = 4
_CRASHED = "It stopped before its end, perhaps for want of memory."


def file_tasks(store: Store, db: Transaction) -> list[Task]:
    """List the tasks that need no model, and so start in a moment."""
    tasks = [Task("read", *upload) for upload in db.unread_uploads()]
    tasks += [Task("match", *upload) for upload in db.unmatched_gradebooks()]
    tasks += [Task("screen", assignment) for assignment in db.assignments_to_screen()]
    tasks += [Task("correct", assignment) for assignment in db.assignments_to_correct()]
    for assignment in db.assignments():
        tasks += _missing_downloads(store, db, assignment)
    return _in_order(tasks, _FILE_KINDS)


def scorer_tasks(store: Store, db: Transaction) -> list[Task]:
    """List the tasks that may be slow, for the assignments that are not paused."""
    tasks = []
    for assignment in db.assignments():
        if assignment.is_paused or assignment.is_quiz:
            continue
        essays = assignment.essays_revision
        if assignment.compared != essays:
            tasks.append(Task("compare", assignment.id, stamp=essays))
        if assignment.prepared != essays:
            tasks.append(Task("prepare", assignment.id, stamp=essays))
        elif assignment.learned != assignment.revision or store.lacks_scorer(assignment):
            tasks.append(Task("learn", assignment.id, stamp=essays))
        tasks += _missing_downloads(store, db, assignment)
    return _in_order(tasks, _SCORER_KINDS)


def start_task(store: Store, task: Task) -> Any:
    """Do a task and give its result. A long one gives an iterator, and works as that is read."""
    if task.kind == "read":
        return read_upload(store, task.assignment, task.subject)
    checks = {"screen": screen, "correct": correct, "compare": compare}
    without_model = {"match": match_gradebook} | checks | MAKERS
    if task.kind in without_model:
        return without_model[task.kind](store, task)
    # It loads torch, which the server and the worker for files do without.
    from aes_lightning.workbench.learning import explain, learn, prepare

    return {"prepare": prepare, "learn": learn, "explain": explain}[task.kind](store, task)


def _missing_downloads(store: Store, db: Transaction, assignment: Assignment) -> list[Task]:
    # Which students' pages are held back is not known until the essays are screened.
    if not assignment.finished or db.counts(assignment.id).to_screen:
        return []
    made = store.downloads(db, assignment.id)
    waiting = ("scorer",) if store.lacks_scorer(assignment) else ()
    tasks = (task for task in downloads_of(db, assignment) if task.kind not in waiting)
    return [task for task in tasks if (task.kind, task.subject) not in made]


def _in_order(tasks: list[Task], kinds: tuple[str, ...]) -> list[Task]:
    return sorted((task for task in tasks if task.kind in kinds), key=lambda t: kinds.index(t.kind))


class Activity(NamedTuple):
    """A task that is being done, is waiting, or has failed."""

    task: Task
    progress: Progress
    failure: str | None


class Scheduler:
    """Two workers: one for files, and one for the scorer, which may be slow."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.change_token = secrets.token_hex(8)
        """A value that changes whenever something that a page shows may have changed."""
        self._asked: tuple[tuple[int, int], ...] = ()
        self._explained: dict[tuple[int, int], tuple[int, Any]] = {}
        """The revision of the scorer and its explanation, by assignment and essay."""
        self._for_scorer = Worker(store.folder, self._scorer_tasks, self._after_step)
        self._workers = [Worker(store.folder, self._file_tasks, self._after_step), self._for_scorer]

    def __enter__(self) -> Self:
        for worker in self._workers:
            worker.start()
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.close()

    def notice_change(self) -> None:
        self.change_token = secrets.token_hex(8)
        for worker in self._workers:
            worker.wake()

    def interrupt(self, assignments: Collection[int]) -> None:
        for worker in self._workers:
            worker.interrupt(assignments)

    def retry(self, assignments: Collection[int]) -> None:
        for worker in self._workers:
            for task in [task for task in list(worker.failures) if task.assignment in assignments]:
                worker.failures.pop(task, None)

    def activities(self, assignments: Collection[int]) -> list[Activity]:
        return [
            Activity(task, worker.progress.get(task, Progress()), worker.failures.get(task))
            for worker in self._workers
            for task in worker.wanted()
            if task.assignment in assignments
        ]

    def explanation(self, assignment: Assignment, essay: int) -> dict[str, Any] | None:
        """Give an essay's explanation once it is ready. Asking has it made, and kept up to date."""
        key = assignment.id, essay
        self._asked = (key, *(other for other in self._asked if other != key))[:_MOST_EXPLAINED]
        self._for_scorer.wake()
        revision, explained = self._explained.get(key, (None, None))
        return explained if revision == assignment.learned else None

    def _file_tasks(self) -> list[Task]:
        with self._store.reading() as db:
            return file_tasks(self._store, db)

    def _scorer_tasks(self) -> list[Task]:
        with self._store.reading() as db:
            with_scorer = (a for a in db.assignments() if not self._store.lacks_scorer(a))
            learned = {a.id: a.learned for a in with_scorer if a.learning}
            others = scorer_tasks(self._store, db)
        explaining = [
            Task("explain", *key, learned[key[0]])
            for key in self._asked
            if key[0] in learned and self._explained.get(key, [None])[0] != learned[key[0]]
        ]
        # Only the essay that was opened last is waited for.
        return [*explaining[:1], *others, *explaining[1:]]

    def _after_step(self, task: Task, result: Any) -> None:
        if task.kind == "explain" and result is not None:
            kept = {key: why for key, why in self._explained.items() if key in self._asked}
            self._explained = kept | {(task.assignment, task.subject): (task.stamp, result)}
        self.notice_change()


class Worker:
    """One process at work on a list of tasks, and the thread that hands them to it.

    `wanted` gives the tasks, the most pressing first. `changed` is told of each step's end.
    """

    def __init__(
        self,
        folder: Path,
        wanted: Callable[[], list[Task]],
        changed: Callable[[Task, Any], None],
    ) -> None:
        self.progress: dict[Task, Progress] = {}
        self.failures: dict[Task, str] = {}
        """The tasks that have failed. Each waits until the user asks for it again."""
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

    def interrupt(self, assignments: Collection[int]) -> None:
        """Stop the running task, if it is for one of these and has ceased to be wanted."""
        with self._lock:
            task = self._current
            if task and task.assignment in assignments and task not in self.wanted():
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
        except ReadError:
            return []

    def _pipe(self) -> Connection:
        if self._child is None or not self._child[0].is_alive():
            self._end_child()
            context = get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(self._folder, theirs), daemon=True)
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
            reply = _Reply("done") if was_stopped else _Reply("failed", _CRASHED)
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
            shutil.rmtree(_drafts_of(Store(self._folder), process.pid), ignore_errors=True)
            self._child = None


class _Reply(NamedTuple):
    state: Literal["going", "done", "failed"]
    content: Any = None
    """The progress, the task's result, or what went wrong."""
    frames: str = ""
    """The place of an unforeseen error, without its message, which may quote an essay."""


def _serve(folder: Path, pipe: Connection) -> None:
    """Do a worker's tasks a step at a time. This is the main function of its process."""
    store, begun = Store(folder), dict[Task, Iterator[Progress]]()
    _settle_in(store)
    with suppress(EOFError, ConnectionError):
        while True:
            wanted = pipe.recv()
            begun = {task: steps for task, steps in begun.items() if task in wanted}
            pipe.send(_take_step(store, wanted[0], begun))


def _settle_in(store: Store) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # One core is left for the pages and the browser.
    os.environ.setdefault("OMP_NUM_THREADS", str(max((os.cpu_count() or 2) - 1, 1)))
    # Warnings name and quote essays, and libraries' drafts of files hold them.
    logging.disable()
    sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    with suppress(OSError):
        _drafts_of(store, os.getpid()).mkdir(exist_ok=True)
    tempfile.tempdir = str(_drafts_of(store, os.getpid()))


def _drafts_of(store: Store, process: int | None) -> Path:
    """Give a worker's own folder for temporary files, which goes when the worker is stopped."""
    return store.scratch / f"worker-{process}"


def _end_with_parent() -> None:
    """Exit when the server does, however it ends, so that a restart meets no process at work."""
    if parent := parent_process():
        parent.join()
        os._exit(0)


def _take_step(store: Store, task: Task, begun: dict[Task, Iterator[Progress]]) -> _Reply:
    try:
        steps = begun.pop(task, None)
        if steps is None:
            steps = start_task(store, task)
        if not isinstance(steps, Iterator):
            return _Reply("done", steps)
        if (progress := next(steps, None)) is None:
            return _Reply("done")
        begun[task] = steps
        return _Reply("going", progress)
    except LostScorerError:
        return _Reply("done")
    except (InputError, OSError) as error:
        return _Reply("failed", message_of(error))
    except MemoryError:
        return _Reply("failed", "The computer ran out of memory.")
    except Exception as error:
        frames = "".join(traceback.format_tb(error.__traceback__))
        cause = f"There was an unforeseen {type(error).__name__}. The terminal says where."
        return _Reply("failed", cause, frames)
