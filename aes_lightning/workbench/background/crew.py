"""The workbench's two lanes: one for files, and one for the scorer, which may be slow."""

import secrets
from typing import Any, NamedTuple, Self

from aes_lightning.workbench.assignments import Assignment, all_assignments
from aes_lightning.workbench.background.lane import Lane
from aes_lightning.workbench.background.plan import file_tasks, scorer_tasks
from aes_lightning.workbench.background.task import Progress, Task
from aes_lightning.workbench.store import Store

_MOST_EXPLAINED = 4


class Activity(NamedTuple):
    task: Task
    progress: Progress
    failure: str | None


class Crew:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.pulse = secrets.token_hex(8)
        """It changes whenever something that a page shows may have changed."""
        self._asked: tuple[tuple[int, int], ...] = ()
        self._explained: dict[tuple[int, int], tuple[int, Any]] = {}
        """By assignment and essay: the revision of the scorer, and its explanation."""
        self._lanes = [
            Lane(store.folder, wanted, self._after_step)
            for wanted in (self._file_tasks, self._scorer_tasks)
        ]

    def __enter__(self) -> Self:
        for lane in self._lanes:
            lane.start()
        return self

    def __exit__(self, *_: object) -> None:
        for lane in self._lanes:
            lane.close()

    def notice_change(self) -> None:
        self.pulse = secrets.token_hex(8)
        for lane in self._lanes:
            lane.wake()

    def interrupt(self, assignment: int) -> None:
        for lane in self._lanes:
            lane.interrupt(assignment)

    def retry(self, assignment: int) -> None:
        for lane in self._lanes:
            for task in [task for task in list(lane.failures) if task.assignment == assignment]:
                lane.failures.pop(task, None)

    def activities(self, assignment: int) -> list[Activity]:
        """What is being done for it, is waiting, or has failed."""
        return [
            Activity(task, lane.progress.get(task, Progress()), lane.failures.get(task))
            for lane in self._lanes
            for task in lane.wanted()
            if task.assignment == assignment
        ]

    def explanation(self, assignment: Assignment, essay: int) -> dict[str, Any] | None:
        """None until it is ready. Asking for it is what has it made, and kept up to date."""
        key = assignment.id, essay
        self._asked = (key, *(own for own in self._asked if own != key))[:_MOST_EXPLAINED]
        self._lanes[1].wake()
        revision, explained = self._explained.get(key, (None, None))
        return explained if revision == assignment.learned else None

    def _file_tasks(self) -> list[Task]:
        with self._store.reading() as db:
            return file_tasks(db)

    def _scorer_tasks(self) -> list[Task]:
        with self._store.reading() as db:
            learned = {own.id: own.learned for own in all_assignments(db) if own.learning}
            others = scorer_tasks(db)
        explaining = [
            Task("explain", *key, learned[key[0]])
            for key in self._asked
            if key[0] in learned and self._explained.get(key, [None])[0] != learned[key[0]]
        ]
        # Only the essay that was opened last is waited for.
        return [*explaining[:1], *others, *explaining[1:]]

    def _after_step(self, task: Task, result: Any) -> None:
        if task.kind == "explain" and result is not None:
            kept = {key: own for key, own in self._explained.items() if key in self._asked}
            self._explained = kept | {(task.assignment, task.subject): (task.stamp, result)}
        self.notice_change()
