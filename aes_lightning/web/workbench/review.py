"""The third step: the class table, and each essay with what the scorer made of it."""

import math
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import BaseModel

from aes_lightning.intake.outline import shortened
from aes_lightning.text.prose import find_prose
from aes_lightning.web.workbench.frame import frame_of
from aes_lightning.web.workbench.standalone import standalone
from aes_lightning.web.workbench.visit import Visit
from aes_lightning.workbench.assignments import find_assignment
from aes_lightning.workbench.essays import find_essay, text_of
from aes_lightning.workbench.grading import choose_submission
from aes_lightning.workbench.review import (
    FILTERS,
    ORDERS,
    lines_of,
    matching,
    queue_of,
    remarks_on,
    spread_of,
)

router = APIRouter()
_PAGE_ROWS = 100


class View(BaseModel):
    """Which part of the class the table shows. It is all in the page's address."""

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
    visit: Visit,
    number: int,
    show: str = "all",
    sort: str = "reason",
    down: bool = False,
    search: str = "",
    page: int = 1,
    after: int | None = None,
) -> Response:
    with visit.store.reading() as db:
        frame = frame_of(visit, db, number, after)
        lines = lines_of(db, frame["assignment"])
        found = matching(db, number, search.strip()) if search.strip() else None
    show, sort = show if show in FILTERS else "all", sort if sort in ORDERS else "reason"
    searched = [line for line in lines if found is None or line.essay.id in found]
    shown = sorted(filter(FILTERS[show][1], searched), key=ORDERS[sort], reverse=down)
    pages = max(math.ceil(len(shown) / _PAGE_ROWS), 1)
    page = min(max(page, 1), pages)
    return visit.page(
        "review",
        **frame,
        view=View(show=show, sort=sort, down=down, search=search, page=page),
        pages=pages,
        lines=shown[(page - 1) * _PAGE_ROWS : page * _PAGE_ROWS],
        filters=[(key, title, sum(map(own, searched))) for key, (title, own) in FILTERS.items()],
        unread=sum(line.must_be_read for line in lines),
        has_copies=any(line.copies for line in lines),
        spread=spread_of(lines, frame["setup"]),
    )


@router.get("/a/{number}/queue")
def first_to_read(visit: Visit, number: int, after: int | None = None) -> Response:
    with visit.store.reading() as db:
        queue = queue_of(lines_of(db, find_assignment(db, number)))
    path = f"essays/{queue[0].essay.id}" if queue and queue[0].must_be_read else "review"
    return visit.redirect(f"/a/{number}/{path}{f'?after={after}' if after else ''}")


@router.get("/a/{number}/essays/{essay}")
def one_essay(visit: Visit, number: int, essay: int, after: int | None = None) -> Response:
    with visit.store.reading() as db:
        frame, found = frame_of(visit, db, number, after), find_essay(db, number, essay)
        lines = {line.essay.id: line for line in lines_of(db, frame["assignment"])}
        prose = find_prose(text_of(db, essay))
        is_scored = bool(found.result and found.result.grade)
        explained = visit.crew.explanation(frame["assignment"], essay) if is_scored else None
        alike = [lines[own].essay for own in (explained or {}).get("nearest", []) if own in lines]
        nearest = [
            (own, shortened(find_prose(text_of(db, own.id)).text)) for own in alike if own.grade
        ]
    return visit.page(
        "essay",
        **frame,
        line=lines[essay],
        essay=found,
        prose=prose,
        remarks=remarks_on(lines[essay]),
        is_scored=is_scored,
        explained=explained,
        nearest=nearest,
        unread=sum(line.must_be_read for line in lines.values()),
    )


@router.post("/a/{number}/essays/{essay}/count")
def count(visit: Visit, number: int, essay: int) -> Any:
    choose_submission(visit.store, number, essay)
    return {}


@router.get("/a/{number}/copies")
def copies(visit: Visit, number: int) -> Response:
    return standalone(visit.store.copies_path(number))
