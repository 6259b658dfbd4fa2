"""Part of the second step: marking a group of like answers at once."""

from collections import defaultdict
from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response

from aes_lightning.intake.names import without_name
from aes_lightning.web.workbench.visit import Visit
from aes_lightning.workbench.groups import GroupMarking, groups_to_mark, mark_group

router = APIRouter()


@router.get("/a/{number}/groups")
def first_group(visit: Visit, number: int, after: int | None = None) -> Response:
    """Open the largest group, or the answers one by one if there is none."""
    with visit.store.reading() as db:
        assignment = db.assignment(number)
        groups = [] if assignment.finished else groups_to_mark(db, assignment)
    path = f"groups/{groups[0].id}" if groups else "grade"
    return visit.redirect(f"/a/{number}/{path}", after)


@router.get("/a/{number}/groups/{first}")
def one_group(visit: Visit, number: int, first: int, after: int | None = None) -> Response:
    with visit.store.reading() as db:
        frame = visit.frame(db, number, after)
        groups = groups_to_mark(db, frame["assignment"])
        place = next((place for place, group in enumerate(groups) if group.id == first), None)
        if place is None or frame["assignment"].finished:
            return visit.redirect(f"/a/{number}/groups", after)
        answers = db.essays(frame["assignment"], groups[place].waiting)
    same = defaultdict(list)
    for stored in answers:
        same[without_name(stored.essay.text, stored.essay, stored.known_as)].append(stored)
    rows = [
        (text, {stored.id: stored.version for stored in its}, its[0].flags)
        for text, its in sorted(same.items(), key=lambda row: -len(row[1]))
    ]
    return visit.page("group", **frame, group=groups[place], later=groups[place + 1 :], rows=rows)


@router.post("/a/{number}/groups/{first}/mark")
def mark(visit: Visit, number: int, first: int, marking: GroupMarking) -> Any:
    """Mark the answers that were left in, and name one, by which the next page offers to undo."""
    mark_group(visit.store, number, marking)
    return {"after": min(marking.answers)}
