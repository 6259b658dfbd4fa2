"""Screening the essays for passages that say someone is at risk, and the teacher's reading them."""

from collections.abc import Sequence

from aes_lightning.scoring.concerns import find_concerns, unscreened
from aes_lightning.workbench.ledger import Entry
from aes_lightning.workbench.records import Task, concern_key
from aes_lightning.workbench.store import Store

# Few enough that a file to be read never waits long.
_ESSAYS_AT_ONCE = 100


def screen(store: Store, task: Task) -> None:
    """Screen some of the essays that wait. It needs no grade and no model."""
    with store.reading() as db:
        assignment = db.assignment(task.assignment)
        texts = db.texts_to_screen(assignment.id, _ESSAYS_AT_ONCE)
    found = find_concerns(list(texts.values()))
    is_unscreened = unscreened(list(texts.values()), assignment.setup.language or None)
    with store.writing() as db:
        db.add_concerns(assignment.id, dict(zip(texts, found, strict=True)))
        db.save_screened({essay: not no for essay, no in zip(texts, is_unscreened, strict=True)})


def mark_read(store: Store, number: int, essay: int, seen: Sequence[str]) -> None:
    """Record that the teacher has read the marked passages that the page showed."""
    with store.writing() as db:
        assignment = db.assignment(number)
        unread = map(concern_key, db.essay(assignment, essay).unread_concerns)
        if keys := tuple(key for key in unread if key in seen):
            db.add_entries(assignment, [(essay, Entry("read", seen=keys))])
            # Its student's page is no longer held back.
            db.forget_downloads(number)
