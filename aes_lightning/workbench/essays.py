"""An assignment's essays, each with the teacher's grade and the scorer's result."""

from typing import Any, Literal, NamedTuple

from aes_lightning.core import essay as essay_module
from aes_lightning.core.essay import Essay
from aes_lightning.workbench.errors import GoneError
from aes_lightning.workbench.setup import Grade
from aes_lightning.workbench.store import Db, unpacked

Origin = Literal["file", "blind", "review"]
"""Where the teacher gave a grade: in an upload, in the grading order, or on a page of review."""


class Scored(NamedTuple):
    """The scorer's result. For a graded essay it is that of a fit without its grade."""

    grade: Grade
    raw: float | None
    interval: tuple[str, str] | None
    flags: list[str]
    p_pass: float | None
    decision: str | None


class Final(NamedTuple):
    """What finishing fixed."""

    grade: Grade
    """Empty if it was left blank."""
    graded_by: Literal["teacher", "scorer", ""]
    unread: list[str]
    """The reasons to read it, if nobody did."""


class StoredEssay(NamedTuple):
    id: int
    upload: int
    given_id: str
    name: str
    student: str
    """Equal for one student's submissions. Empty where the file does not say whose it is."""
    is_superseded: bool
    """Whether another submission of its student's goes into a gradebook."""
    characters: int
    is_unreadable: bool
    notes: list[str]
    doubt: str
    """Why its text may not be the whole essay."""
    code: str
    """What its file had in place of a grade, such as `ABS`."""
    origin: Origin | None
    """With no grade, `blind` means skipped, and `review` that it is to have none."""
    grade: Grade | None
    blind_grade: Grade | None
    """The grade that was given without sight of the scorer's. Agreement is measured on these."""
    comment: str
    is_checked: bool
    """Whether the teacher has saved it on its page of review."""
    version: int
    can_undo: bool
    result: Scored | None
    final: Final | None

    @property
    def who(self) -> str:
        return self.name or (self.given_id if self.student else f"Essay {self.given_id}")

    @property
    def is_in_pool(self) -> bool:
        """As in `train`, an essay with a code is neither learned from nor scored."""
        return bool(self.characters and (self.grade or not self.code))


_COLUMNS = ", ".join(StoredEssay._fields).replace("can_undo", "before NOTNULL")
_SELECT = f"SELECT {_COLUMNS} FROM essays WHERE assignment = ?"
_NOTES, _GRADE, _BLIND, _RESULT, _FINAL = map(
    StoredEssay._fields.index, ("notes", "grade", "blind_grade", "result", "final")
)


def essays_of(db: Db, assignment: int) -> list[StoredEssay]:
    """In the order in which they came."""
    return list(map(_of_row, db.execute(f"{_SELECT} ORDER BY id", [assignment])))


def find_essay(db: Db, assignment: int, essay: int) -> StoredEssay:
    row = db.execute(f"{_SELECT} AND id = ?", [assignment, essay]).fetchone()
    if row is None:
        raise GoneError("There is no such essay. Its file may have been removed.")
    return _of_row(row)


def _of_row(row: Any) -> StoredEssay:
    """By place, which for the largest class takes half as long as by name."""
    cells = list(row)
    for place in (_NOTES, _GRADE, _BLIND):
        cells[place] = unpacked(cells[place])
    for place, kind in ((_RESULT, Scored), (_FINAL, Final)):
        cells[place] = cells[place] and kind(**unpacked(cells[place]))
    return StoredEssay._make(cells)


def text_of(db: Db, essay: int) -> str:
    return db.execute("SELECT text FROM texts WHERE essay = ?", [essay]).fetchone()["text"]


def texts_of(db: Db, assignment: int) -> dict[int, str]:
    query = "SELECT essay, text FROM texts JOIN essays ON essay = id WHERE assignment = ?"
    return dict(map(tuple, db.execute(query, [assignment])))


def entries_of(db: Db, assignment: int) -> dict[int, Essay]:
    """With no text, and as much as finds each one's row in a gradebook. One for each student."""
    query = """
        SELECT id, given_id, name, cells FROM essays JOIN texts ON essay = id
        WHERE assignment = ? AND NOT is_superseded ORDER BY id
    """
    return {
        essay: Essay(given_id, "", name=name, origin=essay_module.Origin(cells=unpacked(cells)))
        for essay, given_id, name, cells in db.execute(query, [assignment])
    }
