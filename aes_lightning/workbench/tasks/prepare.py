"""Encoding the essays while the teacher grades, so that each fit afterwards takes a moment."""

import time
from collections.abc import Iterator
from dataclasses import replace

from aes_lightning.errors import InputError, NotInstalledError, WriteError
from aes_lightning.training.pool import warm_cache
from aes_lightning.training.task import FEWEST_GRADED
from aes_lightning.workbench.records import STEP_SECONDS, Progress, Task
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.tasks.snapshot import Snapshot, snapshot_of
from aes_lightning.workbench.tasks.training import settings_of


def run(store: Store, task: Task) -> Iterator[Progress]:
    snapshot = snapshot_of(store, task.assignment)
    fallback = snapshot.assignment.fallback
    if len(snapshot.pool) >= FEWEST_GRADED:
        try:
            yield from _encode(snapshot)
        except WriteError:
            raise
        except InputError as error:
            is_missing = isinstance(error, NotInstalledError)
            fallback = (
                "it is not installed" if is_missing else "it could not be downloaded or loaded"
            )
            snapshot = snapshot._replace(assignment=replace(snapshot.assignment, fallback=fallback))
            yield from _encode(snapshot)
    with store.writing() as db:
        db.save_prepared(task, fallback)


def _encode(snapshot: Snapshot) -> Iterator[Progress]:
    texts, last = snapshot.pool_texts, time.monotonic()
    for done in warm_cache(texts, settings_of(snapshot)):
        if done == len(texts):
            yield Progress()
        elif time.monotonic() - last > STEP_SECONDS:
            yield Progress(done, len(texts))
            last = time.monotonic()
