"""Encoding the essays while the teacher grades, so that each fit afterwards takes a moment."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from aes_lightning.encoders import Corpus, fit_encoder
from aes_lightning.encoders.pretrained.frozen import Frozen
from aes_lightning.errors import InputError, NotInstalledError, WriteError
from aes_lightning.text.readings import READINGS
from aes_lightning.training.baselines import length_recipe
from aes_lightning.training.settings.schema import Settings
from aes_lightning.training.task import FEWEST_GRADED
from aes_lightning.workbench.background.task import STEP_SECONDS, Progress, Task
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.tasks.snapshot import Snapshot, snapshot_of
from aes_lightning.workbench.tasks.training import cached_pool, settings_of

# Enough to keep several cores busy, and few enough to make way for a more pressing task.
_AT_ONCE = 4


def run(store: Store, task: Task) -> Iterator[Progress]:
    snapshot = snapshot_of(store, task.assignment)
    fallback = snapshot.assignment.fallback
    if len(snapshot.pool) >= FEWEST_GRADED:
        try:
            yield from _encode(snapshot, settings_of(snapshot))
        except WriteError:
            raise
        except InputError as error:
            is_missing = isinstance(error, NotInstalledError)
            fallback = (
                "it is not installed" if is_missing else "it could not be downloaded or loaded"
            )
            snapshot = snapshot._replace(assignment=replace(snapshot.assignment, fallback=fallback))
        _fill_pools(snapshot, settings_of(snapshot))
    with store.writing() as db:
        db.execute(
            "UPDATE assignments SET prepared = :stamp, fallback = :fallback "
            "WHERE id = :assignment AND essays_revision = :stamp",
            task._asdict() | {"fallback": fallback},
        )


def _encode(snapshot: Snapshot, settings: Settings) -> Iterator[Progress]:
    """With the pretrained model, if there is one. Each essay's vector is cached as it is made."""
    texts, read = snapshot.pool_texts, READINGS[settings.reading]
    for part in settings.encoder.get("parts", {}).values():
        if part["name"] != Frozen.name:
            continue
        corpus = Corpus(
            [read(texts[0]).text], cache=settings.cache_dir, language=settings.corpus_language
        )
        encoder, last = fit_encoder(part, corpus), time.monotonic()
        for start in range(0, len(texts), _AT_ONCE):
            some = [read(text).text for text in texts[start : start + _AT_ONCE]]
            encoder.prepare_many(some, corpus)
            if time.monotonic() - last > STEP_SECONDS:
                yield Progress(start + len(some), len(texts))
                last = time.monotonic()
    yield Progress()


def _fill_pools(snapshot: Snapshot, settings: Settings) -> None:
    cache = snapshot.store.cache_path(snapshot.assignment.id)
    earlier = set(cache.glob("pool-*"))
    # Essays that nothing can be learned from are for the fit to tell of.
    with suppress(InputError):
        cached_pool(snapshot, settings)
        if set(cache.glob("pool-*")) != earlier:
            for path in earlier:
                path.unlink()
        cached_pool(snapshot, length_recipe(settings), with_flags=False)
