"""The second step: grading one essay at a time, with no name and no score in sight."""

from typing import Annotated, Any

from fastapi import APIRouter, Body
from fastapi.responses import Response

from aes_lightning.intake.names import places_of_name, without_name
from aes_lightning.text.prose import find_prose
from aes_lightning.web.workbench.margins import margin_of
from aes_lightning.web.workbench.visit import Number, Visit
from aes_lightning.workbench.concerns import mark_read
from aes_lightning.workbench.grading import Marking, next_to_grade, save_marking, undo_marking
from aes_lightning.workbench.groups import groups_to_mark
from aes_lightning.workbench.marked_text import marked_paragraphs
from aes_lightning.workbench.records import concern_key
from aes_lightning.workbench.review import lines_of

router = APIRouter()


@router.get("/a/{number}/grade")
def next_essay(visit: Visit, number: int, after: int | None = None) -> Response:
    with visit.store.reading() as db:
        if db.assignment(number).is_quiz:
            return visit.redirect(f"/a/{number}/questions")
        essay = next_to_grade(db, number)
        if essay is None or db.assignment(number).finished:
            frame = visit.frame(db, number, after)
            to_grade = [each.id for each in frame["questions"] if db.counts(each.id).left]
            return visit.page("nothing_to_grade", **frame, to_grade=to_grade)
    return visit.redirect(f"/a/{number}/grade/{essay}", after)


@router.get("/a/{number}/grade/{essay}")
def grade(visit: Visit, number: int, essay: int, after: int | None = None) -> Response:
    with visit.store.reading() as db:
        frame = visit.frame(db, number, after)
        assignment = frame["assignment"]
        if assignment.is_quiz:
            return visit.redirect(f"/a/{number}/questions")
        stored, groups = db.essay(assignment, essay), groups_to_mark(db, assignment)
        # Only a finished assignment shows a grade here that may not be the teacher's.
        lines = lines_of(db, assignment) if assignment.finished else []
        prose = find_prose(stored.essay.text)
        margin = margin_of(db, assignment, stored, prose.text)
    names = places_of_name(prose.text, stored.essay, stored.known_as)
    paragraphs = marked_paragraphs(prose.text, stored.concerns, (), margin["notes"], names)
    return visit.page(
        "grade",
        **frame,
        **margin,
        stored=stored,
        groups=groups,
        standing=next((line.standing for line in lines if line.stored.id == essay), None),
        paragraphs=list(paragraphs),
        words=len(prose.text.split()),
        concerns=[without_name(text, stored.essay, stored.known_as) for text in stored.concerns],
        keys=list(map(concern_key, stored.concerns)),
        set_aside=prose.set_aside,
    )


@router.post("/a/{number}/essays/{essay}/mark")
def mark(visit: Visit, number: int, essay: int, marking: Marking) -> Any:
    return {"version": save_marking(visit.store, number, essay, marking)}


@router.post("/a/{number}/essays/{essay}/undo")
def undo(visit: Visit, number: int, essay: int, version: Number) -> Any:
    """Undo a marking, and name the one before it, which the next page offers to undo in turn."""
    undo_marking(visit.store, number, essay, version)
    with visit.store.reading() as db:
        return {"before": db.last_marked(number)}


@router.post("/a/{number}/essays/{essay}/read")
def read(visit: Visit, number: int, essay: int, seen: Annotated[str, Body(embed=True)]) -> Any:
    mark_read(visit.store, number, essay, seen.split())
    return {}
