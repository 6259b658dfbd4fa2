"""Comments and corrections, the bank of comments, and the pages that they go on."""

from typing import Annotated, Any

from fastapi import APIRouter, Body
from fastapi.responses import Response

from aes_lightning.text.corrections import KINDS
from aes_lightning.web.workbench.visit import Visit, standalone_html
from aes_lightning.workbench import margins
from aes_lightning.workbench.quizzes import responses_with_text
from aes_lightning.workbench.records import Assignment, GoneError, StoredEssay
from aes_lightning.workbench.standing_grade import StandingGrade, standing_grades
from aes_lightning.workbench.store.transaction import Transaction
from aes_lightning.workbench.student_pages import (
    PARTS,
    QUIZ_PARTS,
    document,
    leave_out,
    margins_of,
    student_page,
)
from aes_lightning.workbench.teaching import by_criterion, commonest_errors

router = APIRouter()

_MOST_OFFERED = 200
_MOST_LISTED = 8


def margin_of(
    db: Transaction, assignment: Assignment, stored: StoredEssay, prose: str
) -> dict[str, Any]:
    """Gather what a page needs for an essay's margin."""
    notes = db.margin_notes(assignment.id, [stored.id])[stored.id]
    in_use = (text for text, _ in db.comments_in_use(assignment.id, _MOST_OFFERED))
    return {
        "notes": margins.shown_notes(assignment, stored, notes, prose),
        "dropped": sum(note.is_dropped for note in notes),
        "offered": list(dict.fromkeys([*in_use, *db.bank().values()])),
        "KINDS": KINDS,
    }


@router.post("/a/{number}/essays/{essay}/notes")
def comment(visit: Visit, number: int, essay: int, comment: margins.NewComment) -> Any:
    margins.add_comment(visit.store, number, essay, comment)
    return {}


@router.post("/a/{number}/essays/{essay}/notes/restore")
def restore(visit: Visit, number: int, essay: int) -> Any:
    margins.restore_notes(visit.store, number, essay)
    return {}


@router.post("/a/{number}/essays/{essay}/notes/{note}")
def reword(visit: Visit, number: int, essay: int, note: int, wording: margins.NoteText) -> Any:
    margins.reword_note(visit.store, number, essay, note, wording)
    return {}


@router.post("/a/{number}/essays/{essay}/notes/{note}/drop")
def drop(visit: Visit, number: int, essay: int, note: int) -> Any:
    margins.drop_note(visit.store, number, essay, note)
    return {}


@router.post("/a/{number}/parts/{part}")
def choose_part(
    visit: Visit, number: int, part: str, shown: Annotated[bool, Body(embed=True)] = False
) -> Any:
    leave_out(visit.store, number, part, is_left_out=not shown)
    return {}


@router.get("/a/{number}/parts")
def parts(visit: Visit, number: int) -> Response:
    with visit.store.reading() as db:
        frame = visit.frame(db, number)
    parts, kinds = (QUIZ_PARTS, {}) if frame["assignment"].is_quiz else (PARTS, KINDS)
    return visit.page("parts", **frame, PARTS=parts, KINDS=kinds)


@router.get("/a/{number}/essays/{essay}/page")
def preview(visit: Visit, number: int, essay: int) -> Response:
    """Show a student's page as it would go out."""
    with visit.store.reading() as db:
        assignment = db.assignment(number)
        stored, answers = db.essay(assignment, essay), []
        if assignment.quiz:
            return visit.redirect(f"/a/{assignment.quiz}/essays/{stored.response}/page")
        if assignment.is_quiz:
            [line] = responses_with_text(db, assignment, essay)
            standing, answers = line.standing, [answer.standing for answer in line.answers]
        else:
            theirs = [s for s in db.essays(assignment, brief=True) if s.student == stored.student]
            standing = next(s for s in standing_grades(assignment, theirs) if s.stored.id == essay)
        notes = margins_of(db, assignment, [essay, *(answer.stored.id for answer in answers)])
        questions = db.questions(number)
    if standing.is_held:
        raise GoneError("This student has no page until you have read the marked passage.")
    standing, *answers = map(_without_drafts, [standing._replace(stored=stored), *answers])
    page = student_page(assignment, standing, notes, questions, answers)
    return standalone_html(document(stored.who, [page]))


def _without_drafts(standing: StandingGrade) -> StandingGrade:
    """As in the downloads, a draft that nobody has confirmed is on no page."""
    if not standing.is_draft:
        return standing
    main = standing.main if standing.main in standing.settled else None
    return standing._replace(grades=standing.settled, main=main)


@router.get("/a/{number}/teach")
def teach(visit: Visit, number: int) -> Response:
    with visit.store.reading() as db:
        frame = visit.frame(db, number)
        assignment = frame["assignment"]
        essays, notes = db.essays(assignment), db.margin_notes(number)
        comments = db.comments_in_use(number, _MOST_LISTED)
    counting = [s for s in standing_grades(assignment, essays) if s.counts and s.stored.characters]
    return visit.page(
        "teach",
        **frame,
        students=len(counting),
        drafts=sum(standing.is_draft for standing in counting),
        criteria=by_criterion(assignment, counting),
        errors=commonest_errors(assignment, [standing.stored for standing in counting], notes),
        comments=[(text, essays) for text, essays in comments if essays > 1],
        KINDS=KINDS,
    )


@router.get("/comments")
def bank(visit: Visit) -> Response:
    with visit.store.reading() as db:
        return visit.page("bank", bank=db.bank())


@router.post("/comments")
def add_to_bank(visit: Visit, comment: margins.NoteText) -> Any:
    margins.save_in_bank(visit.store, comment)
    return visit.go("/comments")


@router.post("/comments/{number}")
def reword_in_bank(visit: Visit, number: int, comment: margins.NoteText) -> Any:
    margins.save_in_bank(visit.store, comment, number)
    return visit.go("/comments")


@router.post("/comments/{number}/delete")
def delete_from_bank(visit: Visit, number: int) -> Any:
    with visit.store.writing() as db:
        db.delete_from_bank(number)
    return visit.go("/comments")
