"""Starting, changing and deleting assignments."""

import shutil
from dataclasses import dataclass
from typing import Any, NamedTuple

from aes_lightning.errors import InputError
from aes_lightning.files import writing
from aes_lightning.text.phrases import quoted
from aes_lightning.workbench.errors import ConflictError, GoneError
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.store import Db, Store, unpacked


@dataclass(frozen=True)
class Assignment:
    id: int
    created: str
    setup: Setup
    setup_version: int
    earlier: str | None
    """The name of the assignment whose scorer it starts from."""
    revision: int
    """It rises with every change that bears on the scores."""
    essays_revision: int
    """It rises when the essays, or the way of reading them, change."""
    prepared: int
    compared: int
    """The `essays_revision` that was last encoded, and last searched for copies."""
    learned: int
    """The `revision` that the scores are of."""
    learning: dict[str, Any] | None
    """What that fit found: `graded`, `agreement` and `notes`. None while there is no scorer."""
    obstacle: str | None
    """Why there is none, though there are grades enough."""
    fallback: str | None
    """Why the pretrained model could not be had."""
    copies_note: str | None
    is_paused: bool
    finished: str | None
    """The day."""
    finishes: int

    @property
    def model(self) -> str:
        return "ridge" if self.fallback else self.setup.model

    @property
    def language(self) -> str | None:
        """As it was set, or else as the scorer found it."""
        return self.setup.language or (self.learning or {}).get("language")

    @property
    def is_up_to_date(self) -> bool:
        return (self.learned, self.compared) == (self.revision, self.essays_revision)


class Counts(NamedTuple):
    essays: int
    readable: int
    graded: int
    teaching: int
    """Graded essays that have text."""
    left: int
    """Those that wait for their turn to be graded."""


def all_assignments(db: Db) -> list[Assignment]:
    """The newest first."""
    return [_of_row(row) for row in db.execute("SELECT * FROM assignments ORDER BY id DESC")]


def find_assignment(db: Db, assignment: int) -> Assignment:
    row = db.execute("SELECT * FROM assignments WHERE id = ?", [assignment]).fetchone()
    if row is None:
        raise GoneError("There is no such assignment. It may have been deleted.")
    return _of_row(row)


def unfinished(db: Db, assignment: int) -> Assignment:
    if (found := find_assignment(db, assignment)).finished:
        raise ConflictError("This assignment is finished. Reopen it to change anything.")
    return found


def _of_row(row: Any) -> Assignment:
    parsed = {
        "setup": Setup.model_validate_json(row["setup"]),
        "learning": unpacked(row["learning"]),
    }
    return Assignment(**dict(row) | parsed)


def counts_of(db: Db, assignment: int) -> Counts:
    query = """
        SELECT count(*), total(characters > 0), count(grade),
            total(characters > 0 AND grade NOTNULL),
            total(characters > 0 AND origin IS NULL AND code = '')
        FROM essays WHERE assignment = ?
    """
    return Counts(*map(int, db.execute(query, [assignment]).fetchone()))


def note_change(db: Db, assignment: int, *, of_essays: bool = False) -> None:
    db.execute(
        "UPDATE assignments SET revision = revision + 1, essays_revision = essays_revision + ? "
        "WHERE id = ?",
        [of_essays, assignment],
    )


def create_assignment(store: Store, setup: Setup, start_from: int | None = None) -> int:
    setup.check()
    with store.writing() as db:
        earlier = None if start_from is None else find_assignment(db, start_from)
        if earlier is not None:
            if earlier.learning is None:
                raise InputError(f"{earlier.setup.name} has no scorer to start from.")
            setup = setup.model_copy(update={"model": earlier.model})
        (assignment,) = db.execute(
            "INSERT INTO assignments (setup, earlier) VALUES (?, ?) RETURNING id",
            [setup.model_dump_json(), earlier and earlier.setup.name],
        ).fetchone()
        # What a kill left of an assignment that was never saved.
        shutil.rmtree(store.files_of(assignment), ignore_errors=True)
        if earlier is not None:
            with writing(prior := store.prior_path(assignment)):
                shutil.copytree(store.scorer_path(earlier.id, earlier.learned), prior)
    return assignment


def change_setup(store: Store, assignment: int, setup: Setup, version: int) -> None:
    setup.check()
    with store.writing() as db:
        old = unfinished(db, assignment)
        if version != old.setup_version:
            if setup.model_dump() == old.setup.model_dump():
                return
            raise ConflictError("The settings were changed in another tab. Reload to see them.")
        _check_grades_fit(db, assignment, setup)
        db.execute(
            "UPDATE assignments SET setup = ?, setup_version = setup_version + 1, fallback = NULL "
            "WHERE id = ?",
            [setup.model_dump_json(), assignment],
        )
        reads_anew = (setup.model, setup.language) != (old.model, old.setup.language)
        note_change(db, assignment, of_essays=reads_anew or setup.task != old.setup.task)
        if setup.traits != old.setup.traits or reads_anew:
            forget_scores(db, assignment)
        if setup.traits != old.setup.traits:
            db.execute("UPDATE essays SET before = NULL WHERE assignment = ?", [assignment])
            db.execute(
                "UPDATE uploads SET state = 'reading', version = version + 1 "
                "WHERE assignment = ? AND state != 'added'",
                [assignment],
            )


def _check_grades_fit(db: Db, assignment: int, setup: Setup) -> None:
    query = """
        SELECT grade FROM essays WHERE assignment = :id
        UNION SELECT blind_grade FROM essays WHERE assignment = :id
    """
    grades = [unpacked(cell) for (cell,) in db.execute(query, {"id": assignment}) if cell]
    for grade in grades:
        for name, own in grade.items():
            if name not in setup.scores:
                raise InputError(f"Essays have grades for {name}, so it must stay, by that name.")
            if own not in setup.scores[name]:
                raise InputError(f"An essay has {quoted(own)} for {name}, so the scale must too.")
        if setup.main.name not in grade:
            raise InputError("Essays have been graded, so the main grade must stay the first.")


def forget_scores(db: Db, assignment: int) -> None:
    db.execute("UPDATE assignments SET learning = NULL WHERE id = ?", [assignment])
    db.execute(
        "UPDATE essays SET result = NULL WHERE assignment = ? AND result NOTNULL", [assignment]
    )


def set_paused(store: Store, assignment: int, is_paused: bool) -> None:
    with store.writing() as db:
        find_assignment(db, assignment)
        db.execute("UPDATE assignments SET is_paused = ? WHERE id = ?", [is_paused, assignment])


def delete_assignment(store: Store, assignment: int) -> None:
    """Its rows. `Store.erase_deleted` removes its files, once no task is writing them."""
    with store.writing() as db:
        db.execute("DELETE FROM assignments WHERE id = ?", [assignment])
