"""The list of assignments, and each one's settings."""

from pathlib import PurePosixPath
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import Response
from pydantic import BaseModel

from aes_lightning.errors import InputError, Notes
from aes_lightning.intake.grades import LADDERS
from aes_lightning.intake.rubric_file import read_rubric
from aes_lightning.io.documents import read_document
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.limits import LimitError
from aes_lightning.web.workbench.visit import Visit
from aes_lightning.workbench.assignments import (
    add_sample,
    change_setup,
    create_assignment,
    create_quiz,
    delete_assignment,
)
from aes_lightning.workbench.records import GoneError
from aes_lightning.workbench.rescaling import MappingNeededError
from aes_lightning.workbench.setup import MAX_SOURCE, Criterion, Setup

router = APIRouter()

_BLANK_SETUP = Setup(name="", criteria=[Criterion(name="Grade")])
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
    is_quiz: bool = False
    was: list[str] | None = None
    """Each trait's name before this change, or the empty text for a new one."""
    answers: dict[str, dict[str, str]] | None = None


@router.get("/")
def home(visit: Visit) -> Response:
    with visit.store.reading() as db:
        listed = [
            (a, db.counts(a.id), len(db.concerned(a))) for a in db.assignments() if not a.quiz
        ]
    return visit.page("home", assignments=listed, folder=visit.store.folder)


@router.get("/new")
def new(visit: Visit, start_from: int | None = None, quiz: bool = False) -> Response:
    with visit.store.reading() as db:
        earlier = [each for each in db.assignments() if each.learning and not (each.quiz or quiz)]
        rubrics = db.rubrics()
    chosen = next((assignment for assignment in earlier if assignment.id == start_from), None)
    setup = _BLANK_SETUP if chosen is None else chosen.setup.changed(name="")
    return visit.page(
        "new",
        setup=setup,
        earlier=earlier,
        chosen=chosen,
        ladders=_LADDERS,
        rubrics=rubrics,
        is_quiz=quiz,
    )


@router.post("/new")
def create(visit: Visit, form: SetupForm) -> Any:
    if form.is_quiz:
        return visit.go(f"/a/{create_quiz(visit.store, form.setup)}/essays")
    return visit.go(f"/a/{create_assignment(visit.store, form.setup, form.start_from)}/essays")


@router.post("/rubrics")
async def read_new_rubric(name: Annotated[str, Query(max_length=1000)], request: Request) -> Any:
    """Read the rubric that is the request's body, for the teacher to check. Nothing is kept."""
    file, notes = InputFile(PurePosixPath(name).name, await request.body()), Notes()
    rubric = await run_in_threadpool(read_rubric, file, notes)
    return {"criteria": list(map(Criterion.of, rubric.traits)), "notes": [n.text for n in notes]}


@router.post("/sources")
async def read_source(name: Annotated[str, Query(max_length=1000)], request: Request) -> Any:
    """Give the text of the document that is the request's body. Nothing is kept."""
    file = InputFile(PurePosixPath(name).name, await request.body())
    text = (await run_in_threadpool(read_document, file)).text
    if not text.strip():
        raise InputError(f"There is no text in {file.name}.")
    if len(text) > MAX_SOURCE:
        raise LimitError(f"{file.name} is past the limit of {MAX_SOURCE:,} characters in a source.")
    return {"text": text}


@router.post("/rubrics/{number}")
def kept_rubric(visit: Visit, number: int) -> Any:
    with visit.store.reading() as db:
        if (kept := next((one for one in db.rubrics() if one.id == number), None)) is None:
            raise GoneError("That rubric has been deleted.")
    return {"criteria": kept.criteria, "notes": []}


@router.post("/rubrics/{number}/delete")
def delete_rubric(visit: Visit, number: int) -> Any:
    with visit.store.writing() as db:
        db.delete_rubric(number)
    return {}


@router.post("/sample")
def sample(visit: Visit) -> Any:
    return visit.go(f"/a/{add_sample(visit.store)}/grade")


@router.get("/a/{number}")
def current_step(visit: Visit, number: int) -> Response:
    with visit.store.reading() as db:
        assignment, counts = db.assignment(number), db.counts(number)
    step = "review" if assignment.learning else "grade" if counts.essays else "essays"
    return visit.redirect(f"/a/{number}/{'finish' if assignment.finished else step}")


@router.get("/a/{number}/settings")
def settings(visit: Visit, number: int) -> Response:
    with visit.store.reading() as db:
        frame = visit.frame(db, number)
        return visit.page("settings", **frame, ladders=_LADDERS, rubrics=db.rubrics())


@router.post("/a/{number}/settings")
def change(visit: Visit, number: int, form: SetupForm) -> Any:
    try:
        change_setup(visit.store, number, form.setup, form.version, form.was, form.answers)
    except MappingNeededError as needed:
        return {"questions": [question._asdict() for question in needed.questions]}
    visit.scheduler.interrupt(visit.parts_of(number))
    visit.scheduler.retry(visit.parts_of(number))
    whole, *questions = visit.parts_of(number)
    return visit.go(f"/a/{whole}/{'questions' if questions else 'essays'}")


@router.post("/a/{number}/pause")
def pause(visit: Visit, number: int) -> Any:
    with visit.store.writing() as db:
        db.set_paused(db.assignment(number), True)
    visit.scheduler.interrupt(visit.parts_of(number))
    return {}


@router.post("/a/{number}/resume")
def resume(visit: Visit, number: int) -> Any:
    with visit.store.writing() as db:
        db.set_paused(db.assignment(number), False)
    visit.scheduler.retry(visit.parts_of(number))
    return {}


@router.post("/a/{number}/learn")
def learn_now(visit: Visit, number: int) -> Any:
    """Have the scorer learn from the grades that it has put off."""
    with visit.store.writing() as db:
        db.assignment(number).check_unfinished()
        db.note_change(number)
    return {}


@router.post("/a/{number}/delete")
def delete(visit: Visit, number: int) -> Any:
    parts = visit.parts_of(number)
    delete_assignment(visit.store, number)
    visit.scheduler.interrupt(parts)
    visit.store.erase_deleted()
    return visit.go("/" if parts[0] == number else f"/a/{parts[0]}/questions")
