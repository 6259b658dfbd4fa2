"""The teacher's grades: which essay is next, saving one, and taking it back."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from aes_lightning.errors import InputError
from aes_lightning.workbench.assignments import note_change, unfinished
from aes_lightning.workbench.errors import ConflictError
from aes_lightning.workbench.essays import StoredEssay, find_essay
from aes_lightning.workbench.limits import MAX_COMMENT
from aes_lightning.workbench.setup import Grade, Setup, Typed
from aes_lightning.workbench.store import Db, Store, packed, unpacked

_STATE = ("origin", "grade", "blind_grade", "comment", "is_checked")


class Marking(BaseModel):
    version: int
    """Of the essay, as the page showed it."""
    place: Literal["blind", "review"]
    action: Literal["grade", "no_grade", "clear"] = "grade"
    """`no_grade` skips an essay, or in review leaves it blank. `clear` leaves it to the scorer."""
    grade: dict[str, Typed] = {}
    comment: Annotated[Typed, Field(max_length=MAX_COMMENT)] = ""


def next_to_grade(db: Db, assignment: int) -> int | None:
    """In a random order, which keeps the graded essays a fair sample."""
    query = """
        SELECT id FROM essays
        WHERE assignment = ? AND origin IS NULL AND characters > 0 AND code = ''
        ORDER BY turn LIMIT 1
    """
    row = db.execute(query, [assignment]).fetchone()
    return row and row["id"]


def save_marking(store: Store, assignment: int, essay: int, marking: Marking) -> int:
    """Gives the essay's new version. Sent twice, it is saved once."""
    with store.writing() as db:
        setup, old = unfinished(db, assignment).setup, find_essay(db, assignment, essay)
        state = _marked(old, marking, setup)
        if state == _state_of(old):
            return old.version
        if marking.version != old.version:
            raise ConflictError(_change_elsewhere(old, setup), old.version)
        _write(db, assignment, old, state, before=_state_of(old))
    return old.version + 1


def undo_marking(store: Store, assignment: int, essay: int, version: int) -> None:
    """Take back the change that made this version."""
    with store.writing() as db:
        unfinished(db, assignment)
        old = find_essay(db, assignment, essay)
        if old.version == version + 1 and not old.can_undo:
            return
        if old.version != version or not old.can_undo:
            raise ConflictError("That essay has been changed since, so this cannot be undone.")
        (before,) = db.execute("SELECT before FROM essays WHERE id = ?", [essay]).fetchone()
        _write(db, assignment, old, unpacked(before), before=None)


def take_file_grade(db: Db, essay: int, grade: Grade) -> bool:
    """Only for an essay that the teacher has not marked here. Gives whether it was taken."""
    query = """
        UPDATE essays SET origin = 'file', grade = :grade, blind_grade = :grade, before = NULL,
            version = version + 1
        WHERE id = :essay AND grade IS NULL AND origin IS NOT 'review'
    """
    return bool(db.execute(query, {"essay": essay, "grade": packed(grade)}).rowcount)


def choose_submission(store: Store, assignment: int, essay: int) -> None:
    """Of one student's submissions, the one that goes into a gradebook."""
    with store.writing() as db:
        unfinished(db, assignment)
        if student := find_essay(db, assignment, essay).student:
            db.execute(
                "UPDATE essays SET is_superseded = id != ? WHERE assignment = ? AND student = ?",
                [essay, assignment, student],
            )
            note_change(db, assignment)


def _state_of(essay: StoredEssay) -> dict[str, Any]:
    return {name: getattr(essay, name) for name in _STATE}


def _marked(old: StoredEssay, marking: Marking, setup: Setup) -> dict[str, Any]:
    state = _state_of(old) | {"comment": marking.comment}
    if marking.action == "clear":
        return state | {"origin": None, "grade": None, "blind_grade": None, "is_checked": False}
    grade = setup.spelt(marking.grade) if marking.action == "grade" else None
    if grade is not None and setup.main.name not in grade:
        raise InputError(f"Choose a grade for {setup.main.name} first.")
    if marking.place == "blind" and old.origin != "review" and not old.is_checked:
        return state | {"origin": "blind", "grade": grade, "blind_grade": grade}
    # The scorer's result may have swayed this grade, so agreement keeps to the earlier one.
    origin = old.origin if grade and grade == old.grade else "review"
    is_checked = old.is_checked or marking.place == "review"
    return state | {"origin": origin, "grade": grade, "is_checked": is_checked}


def _change_elsewhere(essay: StoredEssay, setup: Setup) -> str:
    given = (f"{name} {own}" for name in setup.scores if (own := (essay.grade or {}).get(name)))
    comment = f", with the comment \u201c{essay.comment}\u201d" if essay.comment else ""
    now = ", ".join(given) or "no grade"
    return f"Not saved: this essay was changed in another tab. It now has {now}{comment}."


def _write(
    db: Db, assignment: int, old: StoredEssay, state: dict[str, Any], before: dict[str, Any] | None
) -> None:
    cells = state | {name: packed(state[name]) for name in ("grade", "blind_grade")}
    db.execute(
        f"UPDATE essays SET {', '.join(f'{name} = :{name}' for name in _STATE)}, "
        "before = :before, version = version + 1 WHERE id = :id",
        cells | {"before": packed(before), "id": old.id},
    )
    if (state["grade"], state["blind_grade"]) != (old.grade, old.blind_grade):
        note_change(db, assignment)
