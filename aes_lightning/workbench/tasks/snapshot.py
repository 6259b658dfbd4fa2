"""An assignment as it was at one moment, for a task to work on."""

from typing import NamedTuple

from aes_lightning.core.essay import Essay, Origin
from aes_lightning.workbench.assignments import Assignment, find_assignment
from aes_lightning.workbench.essays import StoredEssay, essays_of, texts_of
from aes_lightning.workbench.store import Store


class Snapshot(NamedTuple):
    store: Store
    assignment: Assignment
    essays: list[StoredEssay]
    texts: dict[int, str]

    @property
    def pool(self) -> list[StoredEssay]:
        return [essay for essay in self.essays if essay.is_in_pool]

    @property
    def pool_texts(self) -> list[str]:
        """In the order in which a fit takes them."""
        return sorted({self.texts[essay.id] for essay in self.pool})

    def entry(self, essay: StoredEssay) -> Essay:
        text, notes = self.texts[essay.id], tuple(essay.notes)
        origin = Origin(essay.who, is_unreadable=essay.is_unreadable)
        return Essay(essay.given_id, text, name=essay.name, origin=origin, notes=notes)


def snapshot_of(store: Store, assignment: int) -> Snapshot:
    with store.reading() as db:
        found = find_assignment(db, assignment)
        return Snapshot(store, found, essays_of(db, assignment), texts_of(db, assignment))
