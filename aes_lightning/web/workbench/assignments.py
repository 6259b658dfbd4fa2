"""The list of assignments, and their settings."""

from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import BaseModel

from aes_lightning.intake.grades import LADDERS
from aes_lightning.web.workbench.frame import frame_of
from aes_lightning.web.workbench.visit import Visit
from aes_lightning.workbench.assignments import (
    all_assignments,
    change_setup,
    counts_of,
    create_assignment,
    delete_assignment,
    find_assignment,
    set_paused,
)
from aes_lightning.workbench.sample import add_sample
from aes_lightning.workbench.setup import Criterion, Setup

router = APIRouter()

_BLANK = Setup(name="", criteria=[Criterion(name="Grade")])
_LADDERS = {
    title: next(ladder for ladder in LADDERS if ladder[0] == lowest and other in ladder)
    for title, lowest, other in (
        ("Letters, F to A", "F", "A"),
        ("Letters with + and -", "F", "A+"),
        ("CEFR levels", "A1", "C2"),
    )
}


class SetupForm(BaseModel):
    setup: Setup
    version: int = 0
    start_from: int | None = None


@router.get("/")
def home(visit: Visit) -> Response:
    with visit.store.reading() as db:
        listed = [(own, counts_of(db, own.id)) for own in all_assignments(db)]
    return visit.page("home", assignments=listed, folder=visit.store.folder)


@router.get("/new")
def new(visit: Visit, start_from: int | None = None) -> Response:
    with visit.store.reading() as db:
        earlier = [own for own in all_assignments(db) if own.learning]
    chosen = next((own for own in earlier if own.id == start_from), None)
    setup = _BLANK if chosen is None else chosen.setup.model_copy(update={"name": ""})
    return visit.page("new", setup=setup, earlier=earlier, chosen=chosen, ladders=_LADDERS)


@router.post("/new")
def create(visit: Visit, form: SetupForm) -> Any:
    return visit.go(f"/a/{create_assignment(visit.store, form.setup, form.start_from)}/essays")


@router.post("/sample")
def sample(visit: Visit) -> Any:
    return visit.go(f"/a/{add_sample(visit.store)}/grade")


@router.get("/a/{number}")
def current_step(visit: Visit, number: int) -> Response:
    with visit.store.reading() as db:
        assignment, counts = find_assignment(db, number), counts_of(db, number)
    step = "review" if assignment.learning else "grade" if counts.essays else "essays"
    return visit.redirect(f"/a/{number}/{'finish' if assignment.finished else step}")


@router.get("/a/{number}/settings")
def settings(visit: Visit, number: int) -> Response:
    with visit.store.reading() as db:
        return visit.page("settings", **frame_of(visit, db, number), ladders=_LADDERS)


@router.post("/a/{number}/settings")
def change(visit: Visit, number: int, form: SetupForm) -> Any:
    change_setup(visit.store, number, form.setup, form.version)
    visit.crew.interrupt(number)
    visit.crew.retry(number)
    return visit.go(f"/a/{number}/essays")


@router.post("/a/{number}/pause")
def pause(visit: Visit, number: int) -> Any:
    set_paused(visit.store, number, True)
    visit.crew.interrupt(number)
    return {}


@router.post("/a/{number}/resume")
def resume(visit: Visit, number: int) -> Any:
    set_paused(visit.store, number, False)
    visit.crew.retry(number)
    return {}


@router.post("/a/{number}/delete")
def delete(visit: Visit, number: int) -> Any:
    delete_assignment(visit.store, number)
    visit.crew.interrupt(number)
    visit.store.erase_deleted()
    return visit.go("/")
