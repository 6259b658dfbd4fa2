"""An assignment as it was at one moment, for a task to work on."""

from typing import NamedTuple

from aes_lightning.workbench.records import Assignment, StoredEssay
from aes_lightning.workbench.store import Store


class Snapshot(NamedTuple):
    """An assignment as it was at one moment, with the essays that are learned from or scored."""

    store: Store
    assignment: Assignment
    pool: list[StoredEssay]

    @property
    def pool_texts(self) -> list[str]:
        """The distinct texts, in the order in which a fit takes them."""
        return sorted({stored.essay.text for stored in self.pool})


def snapshot_of(store: Store, number: int) -> Snapshot:
    with store.reading() as db:
        assignment = db.assignment(number)
        essays = db.essays(assignment)
    return Snapshot(store, assignment, [stored for stored in essays if stored.is_in_pool])
