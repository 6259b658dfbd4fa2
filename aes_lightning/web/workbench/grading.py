"""The second step: grading one essay at a time, with no name and no score in sight."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, Body
from fastapi.responses import Response

from aes_lightning.text.prose import find_prose
from aes_lightning.web.workbench.frame import frame_of
from aes_lightning.web.workbench.visit import Visit
from aes_lightning.workbench.assignments import find_assignment
from aes_lightning.workbench.essays import find_essay, text_of
from aes_lightning.workbench.grading import Marking, next_to_grade, save_marking, undo_marking

router = APIRouter()


@router.get("/a/{number}/grade")
def next_essay(visit: Visit, number: int, after: int | None = None) -> Response:
    with visit.store.reading() as db:
        essay = next_to_grade(db, number)
        if essay is None or find_assignment(db, number).finished:
            return visit.page("nothing_to_grade", **frame_of(visit, db, number, after))
    return visit.redirect(f"/a/{number}/grade/{essay}{f'?after={after}' if after else ''}")


@router.get("/a/{number}/grade/{essay}")
def grade(visit: Visit, number: int, essay: int, after: int | None = None) -> Response:
    with visit.store.reading() as db:
        found, prose = find_essay(db, number, essay), find_prose(text_of(db, essay))
        text = _nameless(prose.text, found.name)
        frame = frame_of(visit, db, number, after)
    return visit.page("grade", **frame, essay=found, text=text, set_aside=prose.set_aside)


def _nameless(text: str, name: str) -> str:
    """Its heading is set aside already, but an essay may be signed. One word may be any word."""
    words = [re.escape(word) for word in re.findall(r"[^\s,]+", name[:200])]
    if len(words) < 2:
        return text
    orders = (words, words[1:] + words[:1], words[-1:] + words[:-1])
    spellings = "|".join(r",?\s+".join(own) for own in orders)
    return re.sub(rf"(?<!\w)(?:{spellings})(?!\w)", "[name]", text, flags=re.IGNORECASE)


@router.post("/a/{number}/essays/{essay}/mark")
def mark(visit: Visit, number: int, essay: int, marking: Marking) -> Any:
    return {"version": save_marking(visit.store, number, essay, marking)}


@router.post("/a/{number}/essays/{essay}/undo")
def undo(visit: Visit, number: int, essay: int, version: Annotated[int, Body(embed=True)]) -> Any:
    undo_marking(visit.store, number, essay, version)
    return {}
