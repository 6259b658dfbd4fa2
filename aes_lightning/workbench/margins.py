"""The notes in an essay's margin: the teacher's comments, and the corrections that were found."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, Field

from aes_lightning.errors import InputError
from aes_lightning.io.limits import LimitError
from aes_lightning.text.corrections import KINDS, Correction, find_corrections
from aes_lightning.text.prose import find_prose
from aes_lightning.workbench.records import (
    COMMENT,
    Assignment,
    ConflictError,
    GoneError,
    MarginNote,
    StoredEssay,
    Task,
)
from aes_lightning.workbench.setup import Typed
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.store.transaction import Transaction

MAX_NOTE = 1_000
MAX_COMMENTS = 500
"""The most in one essay's margin."""
MAX_BANK = 2_000
# More would bury a weak writer, and teach nothing more.
_MOST_CORRECTIONS = 15
# Few enough that a file to be read never waits long.
_ESSAYS_AT_ONCE = 15


class NoteText(BaseModel):
    """What the form for a note sends."""

    text: Annotated[Typed, Field(max_length=MAX_NOTE)]
    is_for_bank: bool = False


class NewComment(NoteText):
    start: int = Field(ge=0)
    end: int = Field(ge=0)


def shown_notes(
    assignment: Assignment, stored: StoredEssay, notes: Sequence[MarginNote], prose: str
) -> list[MarginNote]:
    """Give the notes that an essay's pages have, in the order of its words.

    Corrections are out of place beside a passage that may be a call for help.
    """
    hidden = KINDS.keys() if stored.concerns else assignment.left_out
    if "corrections" in assignment.left_out:
        hidden = KINDS.keys()
    placed = (_placed(n, prose) for n in notes if not n.is_dropped and n.kind not in hidden)
    return sorted(note for note in placed if note.kind == COMMENT or note.start < note.end)


def _placed(note: MarginNote, prose: str) -> MarginNote:
    """Move a note to the nearest place that has its words, or else to the end."""
    if prose[note.start : note.end] == note.quote:
        return note
    places = (found.span() for found in re.finditer(re.escape(note.quote), prose))
    start, end = min(places, key=lambda s: abs(s[0] - note.start), default=[len(prose)] * 2)
    return note._replace(start=start, end=end)


def add_comment(store: Store, number: int, essay: int, comment: NewComment) -> None:
    """Add a comment on some words, only once if it is sent twice."""
    with store.writing() as db:
        stored, notes = _to_change(db, number, essay)
        selected = find_prose(stored.essay.text).text[comment.start : comment.end]
        if not (quote := selected.strip()):
            raise ConflictError("Select some of the essay's words first.")
        start = comment.start + selected.index(quote)
        note = MarginNote(start, start + len(quote), quote, COMMENT, _checked(db, comment))
        if sum(other.kind == COMMENT for other in notes) >= MAX_COMMENTS:
            raise LimitError(f"An essay can have {MAX_COMMENTS} comments.")
        if not any(other._replace(id=0) == note for other in notes):
            db.add_notes(essay, [note])


def reword_note(store: Store, number: int, essay: int, note_id: int, wording: NoteText) -> None:
    """Change a comment, or a correction's suggestion. An empty one says to take the words out."""
    with store.writing() as db:
        note = _find(_to_change(db, number, essay)[1], note_id)
        text = _checked(db, wording) if note.kind == COMMENT else wording.text
        db.save_note(note._replace(text=text, is_dropped=False))


def drop_note(store: Store, number: int, essay: int, note_id: int) -> None:
    with store.writing() as db:
        db.save_note(_find(_to_change(db, number, essay)[1], note_id)._replace(is_dropped=True))


def restore_notes(store: Store, number: int, essay: int) -> None:
    with store.writing() as db:
        for note in _to_change(db, number, essay)[1]:
            db.save_note(note._replace(is_dropped=False))


def _to_change(db: Transaction, number: int, essay: int) -> tuple[StoredEssay, list[MarginNote]]:
    assignment = db.assignment(number)
    assignment.check_markable()
    return db.essay(assignment, essay), db.margin_notes(number, [essay])[essay]


def _find(notes: Sequence[MarginNote], note_id: int) -> MarginNote:
    if (note := next((note for note in notes if note.id == note_id), None)) is None:
        raise GoneError("That note is no longer there. Reload the page.")
    return note


def _checked(db: Transaction, comment: NoteText) -> str:
    """Give a comment's text, and put it in the bank if the teacher said so."""
    if not comment.text:
        raise InputError("Write the comment first.")
    if comment.is_for_bank:
        if len(db.bank()) >= MAX_BANK:
            raise LimitError(f"The bank holds {MAX_BANK:,} comments. Delete some first.")
        db.add_to_bank(comment.text)
    return comment.text


def save_in_bank(store: Store, comment: NoteText, comment_id: int | None = None) -> None:
    """Add a comment to the bank, or reword one there. Essays keep the words that they have."""
    with store.writing() as db:
        text = _checked(db, comment.model_copy(update={"is_for_bank": comment_id is None}))
        if comment_id is not None:
            db.reword_in_bank(comment_id, text)


def correct(store: Store, task: Task) -> None:
    """Find the corrections of some essays. They are kept, so the student gets what was shown."""
    with store.reading() as db:
        assignment = db.assignment(task.assignment)
        ids = db.essays_to_correct(assignment.id, _ESSAYS_AT_ONCE)
        essays, earlier = db.essays(assignment, ids), db.margin_notes(assignment.id, ids)
    found = {}
    for stored in essays:
        prose, language = find_prose(stored.essay.text).text, assignment.setup.language or None
        # The screen reads only English, so it has told which essays are in that.
        is_foreign = stored.is_unscreened and not language
        dismissed = {note[:2] for note in earlier[stored.id] if note.kind != COMMENT}
        found[stored.id] = [
            MarginNote(start, end, prose[start:end], kind, suggestion)
            for start, end, suggestion, kind in _most_useful(
                [] if is_foreign else find_corrections(prose, language), prose
            )
            if (start, end) not in dismissed
        ]
    with store.writing() as db:
        now = db.assignment(assignment.id)
        if not now.finished and now.setup.language == assignment.setup.language:
            db.save_corrections(found)


def _most_useful(corrections: Sequence[Correction], prose: str) -> list[Correction]:
    """Keep a few from all through the essay, and a repeated mistake only if there is room."""
    firsts = {(prose[c.start : c.end], c.suggestion): c for c in reversed(corrections)}
    kept = sorted(firsts.values())
    if len(kept) > _MOST_CORRECTIONS:
        return [kept[n * len(kept) // _MOST_CORRECTIONS] for n in range(_MOST_CORRECTIONS)]
    again = [correction for correction in corrections if correction not in kept]
    return kept + again[: _MOST_CORRECTIONS - len(kept)]
