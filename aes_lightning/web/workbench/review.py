"""The third step: the class table, and each essay with what the scorer made of it."""

import math
from collections.abc import Iterable
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Body, Depends
from fastapi.responses import Response
from pydantic import BaseModel

from aes_lightning.intake.outline import shortened
from aes_lightning.text.prose import find_prose
from aes_lightning.web.workbench.margins import margin_of
from aes_lightning.web.workbench.visit import Visit, standalone
from aes_lightning.workbench.grading import choose_submission
from aes_lightning.workbench.history import history_of
from aes_lightning.workbench.ledger import as_written, merged
from aes_lightning.workbench.marked_text import marked_paragraphs
from aes_lightning.workbench.records import StoredEssay
from aes_lightning.workbench.review import (
    FILTERS,
    ORDERS,
    Line,
    lines_of,
    marked_lines,
    matching,
    means_of,
    queue_of,
    remarks_on,
    spread_of,
)
from aes_lightning.workbench.setup import Name
from aes_lightning.workbench.standing_grade import scorers_grades
from aes_lightning.workbench.students import join_essay, label_of, name_essay, part_essay

router = APIRouter()

_PAGE_ROWS = 100
_MOST_OFFERED = 500


class View(BaseModel):
    """The part of the class that the table shows. It is all in the page's address."""

    show: str = "all"
    sort: str = "reason"
    down: bool = False
    search: str = ""
    page: int = 1

    def link(self, **changes: Any) -> str:
        changed = self.model_copy(update={"page": 1} | changes)
        return "?" + urlencode(changed.model_dump(exclude_defaults=True))


@router.get("/a/{number}/review")
def table(
    visit: Visit, number: int, view: Annotated[View, Depends()], after: int | None = None
) -> Response:
    search = view.search.strip()
    with visit.store.reading() as db:
        frame = visit.frame(db, number, after)
        lines = lines_of(db, frame["assignment"])
        searched = matching(db, number, lines, search) if search else lines
        show = view.show if view.show in FILTERS else "all"
        sort = view.sort if view.sort in ORDERS else "reason"
        shown = sorted(filter(FILTERS[show][1], searched), key=ORDERS[sort], reverse=view.down)
        pages = max(math.ceil(len(shown) / _PAGE_ROWS), 1)
        page = min(max(view.page, 1), pages)
        shown = shown[(page - 1) * _PAGE_ROWS : page * _PAGE_ROWS]
        ids = [line.stored.id for line in shown] if frame["assignment"].quiz else []
        openings = {s.id: shortened(s.essay.text) for s in db.essays(frame["assignment"], ids)}
    return visit.page(
        "review",
        **frame,
        view=view.model_copy(update={"show": show, "sort": sort, "page": page}),
        pages=pages,
        lines=shown,
        openings=openings,
        means=means_of(lines),
        filters=[(key, title, sum(map(fits, searched))) for key, (title, fits) in FILTERS.items()],
        unread=sum(line.must_be_read for line in marked_lines(lines)),
        drafts=sum(line.standing.graded_by == "draft" for line in marked_lines(lines)),
        unmarked=sum(line.is_unmarked for line in marked_lines(lines)),
        has_copies=any(line.copies for line in lines),
        spread=spread_of(lines, frame["setup"]),
    )


@router.get("/a/{number}/queue")
def first_to_read(visit: Visit, number: int, after: int | None = None) -> Response:
    with visit.store.reading() as db:
        assignment = db.assignment(number)
        lines = lines_of(db, assignment)
    if assignment.is_quiz:
        # One question at a time, and a concern even in a response that does not count.
        answers = (answer for line in lines for answer in line.answers)
        lines = [line for line in answers if line.stored.unread_concerns] or marked_lines(lines)
        lines.sort(key=lambda line: line.stored.assignment)
    unread = (line for line in queue_of(lines) if line.must_be_read)
    drafts = (line for line in lines if line.standing.graded_by == "draft" and line.standing.counts)
    first = next(unread, None) or next(drafts, None)
    path = f"{first.stored.assignment}/essays/{first.stored.id}" if first else f"{number}/review"
    return visit.redirect(f"/a/{path}", after)


@router.get("/a/{number}/essays/{essay}")
def one_essay(visit: Visit, number: int, essay: int, after: int | None = None) -> Response:
    with visit.store.reading() as db:
        frame = visit.frame(db, number, after)
        assignment = frame["assignment"]
        if assignment.is_quiz:
            return visit.redirect(f"/a/{number}/responses/{essay}")
        stored = db.essay(assignment, essay)
        lines = {line.stored.id: line for line in lines_of(db, assignment)}
        is_scored = not (lines[essay].standing.is_held or stored.marks.code)
        scored = scorers_grades(assignment, stored.result) if is_scored else ()
        explained = visit.scheduler.explanation(assignment, essay) if scored else None
        alike = [other for other in (explained or {}).get("nearest", []) if other in lines]
        graded = [db.essay(assignment, other) for other in alike if lines[other].stored.is_graded]
        history = list(history_of(db.ledger(assignment, [essay]).get(essay, [])))
        prose = find_prose(stored.essay.text)
        margin = margin_of(db, assignment, stored, prose.text)
    nearest = [(other, shortened(find_prose(other.essay.text).text)) for other in graded]
    sentences = (explained or {}).get("sentences", [])
    return visit.page(
        "essay",
        **frame,
        **margin,
        line=lines[essay],
        following=next((other for other in lines if other > essay), None),
        drafts=sum(line.standing.graded_by == "draft" for line in lines.values()),
        stored=stored,
        standing=lines[essay].standing,
        prose=prose,
        paragraphs=list(marked_paragraphs(prose.text, stored.concerns, sentences, margin["notes"])),
        concerns=stored.concerns,
        keys=lines[essay].keys,
        history=history,
        other_students=other_students(lines.values(), stored),
        remarks=remarks_on(lines[essay]),
        scored=as_written(scored),
        # What was kept or issued stands, whatever the scorer gives now.
        scorers=as_written(merged(assignment.setup.rubric.names, scored, stored.marks.kept)),
        explained=explained,
        nearest=nearest,
        unread=sum(line.must_be_read for line in lines.values()),
    )


def other_students(lines: Iterable[Line], stored: StoredEssay) -> list[str]:
    """List the students whom an essay could be joined to, unless they are too many to offer."""
    counting = (line.stored for line in lines if line.standing.counts)
    others = [other for other in counting if other.student != stored.student]
    return sorted(map(label_of, others)) if len(others) <= _MOST_OFFERED else []


@router.post("/a/{number}/essays/{essay}/count")
def count(visit: Visit, number: int, essay: int) -> Any:
    choose_submission(visit.store, number, essay)
    return {}


class Naming(BaseModel):
    id: Name = ""
    name: Name = ""


@router.post("/a/{number}/essays/{essay}/name")
def name(visit: Visit, number: int, essay: int, naming: Naming) -> Any:
    name_essay(visit.store, number, essay, naming.id, naming.name)
    return visit.go(f"/a/{number}/essays/{essay}")


@router.post("/a/{number}/essays/{essay}/join")
def join(visit: Visit, number: int, essay: int, whose: Annotated[str, Body(embed=True)]) -> Any:
    join_essay(visit.store, number, essay, whose)
    return visit.go(f"/a/{number}/essays/{essay}")


@router.post("/a/{number}/essays/{essay}/part")
def part(visit: Visit, number: int, essay: int) -> Any:
    part_essay(visit.store, number, essay)
    return visit.go(f"/a/{number}/essays/{essay}")


@router.get("/a/{number}/copies")
def copies(visit: Visit, number: int) -> Response:
    if not (page := visit.store.copies_path(number)).exists():
        with visit.store.writing() as db:
            db.compare_again(number)
        visit.scheduler.notice_change()
    return standalone(page)
