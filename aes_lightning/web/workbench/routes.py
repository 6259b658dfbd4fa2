"""The workbench's pages and the actions that they post, in the order of its steps."""

import math
import re
import secrets
from collections import Counter
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Body, Depends, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from pydantic import BaseModel

from aes_lightning.files import writing
from aes_lightning.intake.grades import LADDERS
from aes_lightning.intake.outline import shortened
from aes_lightning.io.limits import MAX_FILE_MB
from aes_lightning.text.prose import find_prose
from aes_lightning.web.server import TEMPLATES
from aes_lightning.workbench.agreement import scorer_notes, verdict_of
from aes_lightning.workbench.assignments import add_sample, change_setup, create_assignment
from aes_lightning.workbench.downloads import downloads_of
from aes_lightning.workbench.grading import (
    Marking,
    choose_submission,
    digest_of,
    finish,
    reopen,
    save_marking,
    undo_marking,
)
from aes_lightning.workbench.ledger import as_written
from aes_lightning.workbench.records import GoneError, Picks
from aes_lightning.workbench.review import (
    FILTERS,
    ORDERS,
    lines_of,
    matching,
    queue_of,
    remarks_on,
    spread_of,
)
from aes_lightning.workbench.scheduler import Scheduler
from aes_lightning.workbench.setup import MAX_ESSAYS, Criterion, Setup
from aes_lightning.workbench.standing_grade import Filling, scorers_grades
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.store.transaction import Transaction
from aes_lightning.workbench.uploads import add_upload, receive, remove_upload, repick

# A standalone page has its styles and pictures inside it, and may run nothing.
_STANDALONE_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'"
)

router = APIRouter()
Number = Annotated[int, Body(embed=True)]

_PAGE_ROWS = 100
_UPLOAD_LIMITS = {"megabytes": MAX_FILE_MB, "essays": MAX_ESSAYS}
_BLANK_SETUP = Setup(name="", criteria=[Criterion(name="Grade")])
_LADDERS = {
    title: next(ladder for ladder in LADDERS if ladder[0] == lowest and other in ladder)
    for title, lowest, other in (
        ("Letters, F to A", "F", "A"),
        ("Letters with + and -", "F", "A+"),
        ("CEFR levels", "A1", "C2"),
    )
}


@dataclass(frozen=True)
class _Visit:
    """What every route is given, and the kinds of answer that it makes."""

    store: Store
    scheduler: Scheduler
    root: str
    change_token: str
    """The token from before anything was read, so that a page never passes for newer than it is."""

    def frame(self, db: Transaction, number: int, after: int | None = None) -> dict[str, Any]:
        """Gather what all of an assignment's pages show: its steps, its scorer and the work.

        `after` is the essay that was saved last, which the page confirms from the store.
        """
        assignment, counts = db.assignment(number), db.counts(number)
        return {
            "assignment": assignment,
            "setup": assignment.setup,
            "here": f"{self.root}/a/{number}",
            "counts": counts,
            "verdict": verdict_of(assignment, counts),
            "scorer_notes": scorer_notes(assignment),
            "activities": self.scheduler.activities(number),
            "saved": after and db.essay(assignment, after),
        }

    def page(self, name: str, status: int = 200, /, **facts: Any) -> HTMLResponse:
        template = TEMPLATES.get_template(f"workbench/{name}.html")
        html = template.render(root=self.root, change_token=self.change_token, **facts)
        return HTMLResponse(html, status)

    def redirect(self, path: str, after: int | None = None) -> RedirectResponse:
        query = f"?after={after}" if after else ""
        return RedirectResponse(f"{self.root}{path}{query}", 303)

    def go(self, path: str) -> dict[str, str]:
        """Answer an action with the page to open next."""
        return {"go": f"{self.root}{path}"}


async def visit_of(request: Request) -> _Visit:
    store, scheduler = request.app.state.store, request.app.state.scheduler
    return _Visit(store, scheduler, request.scope["root_path"], scheduler.change_token)


Visit = Annotated[_Visit, Depends(visit_of)]


def _standalone(path: Path) -> HTMLResponse:
    """Show a page that was made to be a file by itself, such as the report."""
    headers = {"Content-Security-Policy": _STANDALONE_POLICY}
    try:
        return HTMLResponse(path.read_bytes(), headers=headers)
    except FileNotFoundError:
        raise GoneError("That page has not been made yet, or is being made again.") from None


# The assignments and their settings


class SetupForm(BaseModel):
    setup: Setup
    version: int = 0
    start_from: int | None = None


@router.get("/")
def home(visit: Visit) -> Response:
    with visit.store.reading() as db:
        listed = [(assignment, db.counts(assignment.id)) for assignment in db.assignments()]
    return visit.page("home", assignments=listed, folder=visit.store.folder)


@router.get("/new")
def new(visit: Visit, start_from: int | None = None) -> Response:
    with visit.store.reading() as db:
        earlier = [assignment for assignment in db.assignments() if assignment.learning]
    chosen = next((assignment for assignment in earlier if assignment.id == start_from), None)
    setup = _BLANK_SETUP if chosen is None else chosen.setup.model_copy(update={"name": ""})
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
        assignment, counts = db.assignment(number), db.counts(number)
    step = "review" if assignment.learning else "grade" if counts.essays else "essays"
    return visit.redirect(f"/a/{number}/{'finish' if assignment.finished else step}")


@router.get("/a/{number}/settings")
def settings(visit: Visit, number: int) -> Response:
    with visit.store.reading() as db:
        return visit.page("settings", **visit.frame(db, number), ladders=_LADDERS)


@router.post("/a/{number}/settings")
def change(visit: Visit, number: int, form: SetupForm) -> Any:
    change_setup(visit.store, number, form.setup, form.version)
    visit.scheduler.interrupt(number)
    visit.scheduler.retry(number)
    return visit.go(f"/a/{number}/essays")


@router.post("/a/{number}/pause")
def pause(visit: Visit, number: int) -> Any:
    with visit.store.writing() as db:
        db.set_paused(db.assignment(number), True)
    visit.scheduler.interrupt(number)
    return {}


@router.post("/a/{number}/resume")
def resume(visit: Visit, number: int) -> Any:
    with visit.store.writing() as db:
        db.set_paused(db.assignment(number), False)
    visit.scheduler.retry(number)
    return {}


@router.post("/a/{number}/delete")
def delete(visit: Visit, number: int) -> Any:
    with visit.store.writing() as db:
        db.delete_assignment(number)
    visit.scheduler.interrupt(number)
    visit.store.erase_deleted()
    return visit.go("/")


# Step 1: adding essays and gradebooks


@router.get("/a/{number}/essays")
def essays(visit: Visit, number: int) -> Response:
    with visit.store.reading() as db:
        frame = visit.frame(db, number)
        lines, uploads = lines_of(db, frame["assignment"]), db.uploads(number)
    counting = [line.standing for line in lines if line.standing.counts]
    return visit.page(
        "essays",
        **frame,
        uploads=uploads,
        most=_UPLOAD_LIMITS,
        again=[standing.stored for standing in counting if len(standing.submissions) > 1],
        without_text=[line.stored for line in lines if not line.stored.characters],
    )


@router.post("/a/{number}/uploads")
async def upload(
    visit: Visit, number: int, name: Annotated[str, Query(max_length=1000)], request: Request
) -> Any:
    """Receive a file, which is the request's body."""
    scratch = visit.store.scratch / secrets.token_hex(8)
    try:
        with writing(name), scratch.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        name = PurePosixPath(name).name or "upload"
        return {"upload": await run_in_threadpool(receive, visit.store, number, name, scratch)}
    finally:
        scratch.unlink(missing_ok=True)


@router.post("/a/{number}/uploads/{upload}/picks")
def pick(visit: Visit, number: int, upload: int, picks: Picks) -> Any:
    repick(visit.store, number, upload, picks)
    return {}


@router.post("/a/{number}/uploads/{upload}/add")
def add(visit: Visit, number: int, upload: int, version: Number) -> Any:
    add_upload(visit.store, number, upload, version)
    return {}


@router.post("/a/{number}/uploads/{upload}/remove")
def remove(visit: Visit, number: int, upload: int, graded: Number) -> Any:
    remove_upload(visit.store, number, upload, graded)
    visit.scheduler.interrupt(number)
    visit.store.download_path(number, "sheet", upload).unlink(missing_ok=True)
    visit.store.erase_deleted()
    return {}


# Step 2: grading one essay at a time, with no name and no score in sight


@router.get("/a/{number}/grade")
def next_essay(visit: Visit, number: int, after: int | None = None) -> Response:
    with visit.store.reading() as db:
        essay = db.next_to_grade(number)
        if essay is None or db.assignment(number).finished:
            return visit.page("nothing_to_grade", **visit.frame(db, number, after))
    return visit.redirect(f"/a/{number}/grade/{essay}", after)


@router.get("/a/{number}/grade/{essay}")
def grade(visit: Visit, number: int, essay: int, after: int | None = None) -> Response:
    with visit.store.reading() as db:
        frame = visit.frame(db, number, after)
        assignment = frame["assignment"]
        stored = db.essay(assignment, essay)
        # Only a finished assignment shows a grade here that may not be the teacher's.
        lines = lines_of(db, assignment) if assignment.finished else []
    prose = find_prose(stored.essay.text)
    return visit.page(
        "grade",
        **frame,
        stored=stored,
        standing=next((line.standing for line in lines if line.stored.id == essay), None),
        text=_nameless(prose.text, stored.essay.name),
        set_aside=prose.set_aside,
    )


def _nameless(text: str, name: str) -> str:
    """Hide the name with which an essay may be signed. A name of one word may be any word."""
    words = [re.escape(word) for word in re.findall(r"[^\s,]+", name[:200])]
    if len(words) < 2:
        return text
    orders = (words, words[1:] + words[:1], words[-1:] + words[:-1])
    spellings = "|".join(r",?\s+".join(order) for order in orders)
    return re.sub(rf"(?<!\w)(?:{spellings})(?!\w)", "[name]", text, flags=re.IGNORECASE)


@router.post("/a/{number}/essays/{essay}/mark")
def mark(visit: Visit, number: int, essay: int, marking: Marking) -> Any:
    return {"version": save_marking(visit.store, number, essay, marking)}


@router.post("/a/{number}/essays/{essay}/undo")
def undo(visit: Visit, number: int, essay: int, version: Number) -> Any:
    undo_marking(visit.store, number, essay, version)
    return {}


# Step 3: the class table, and each essay with what the scorer made of it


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
    return visit.page(
        "review",
        **frame,
        view=view.model_copy(update={"show": show, "sort": sort, "page": page}),
        pages=pages,
        lines=shown[(page - 1) * _PAGE_ROWS : page * _PAGE_ROWS],
        filters=[(key, title, sum(map(fits, searched))) for key, (title, fits) in FILTERS.items()],
        unread=sum(line.must_be_read for line in lines),
        has_copies=any(line.copies for line in lines),
        spread=spread_of(lines, frame["setup"]),
    )


@router.get("/a/{number}/queue")
def first_to_read(visit: Visit, number: int, after: int | None = None) -> Response:
    with visit.store.reading() as db:
        queue = queue_of(lines_of(db, db.assignment(number)))
    path = f"essays/{queue[0].stored.id}" if queue and queue[0].must_be_read else "review"
    return visit.redirect(f"/a/{number}/{path}", after)


@router.get("/a/{number}/essays/{essay}")
def one_essay(visit: Visit, number: int, essay: int, after: int | None = None) -> Response:
    with visit.store.reading() as db:
        frame = visit.frame(db, number, after)
        assignment = frame["assignment"]
        stored = db.essay(assignment, essay)
        lines = {line.stored.id: line for line in lines_of(db, assignment)}
        scored = as_written(scorers_grades(assignment, stored.result))
        explained = visit.scheduler.explanation(assignment, essay) if scored else None
        alike = [other for other in (explained or {}).get("nearest", []) if other in lines]
        graded = [db.essay(assignment, other) for other in alike if lines[other].stored.written]
    nearest = [(other, shortened(find_prose(other.essay.text).text)) for other in graded]
    return visit.page(
        "essay",
        **frame,
        line=lines[essay],
        stored=stored,
        standing=lines[essay].standing,
        prose=find_prose(stored.essay.text),
        remarks=remarks_on(lines[essay]),
        scored=scored,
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
    return _standalone(visit.store.copies_path(number))


# Step 4: issuing the grades, and the downloads


class FinishForm(BaseModel):
    filling: Filling = "safe"
    digest: str


@router.get("/a/{number}/finish")
def summary(visit: Visit, number: int) -> Response:
    with visit.store.reading() as db:
        frame = visit.frame(db, number)
        lines = lines_of(db, frame["assignment"])
        uploads, made = db.uploads(number), db.downloads(number)
        offered = downloads_of(db, frame["assignment"])
    return visit.page(
        "finish",
        **frame,
        uploads=uploads,
        most=_UPLOAD_LIMITS,
        graded_by=Counter(line.standing.graded_by for line in lines),
        unread=sum(line.must_be_read for line in lines),
        digest=digest_of(lines),
        downloads=[(task, made.get((task.kind, task.subject))) for task in offered],
    )


@router.post("/a/{number}/finish")
def issue_grades(visit: Visit, number: int, form: FinishForm) -> Any:
    finish(visit.store, number, form.filling, form.digest)
    return visit.go(f"/a/{number}/finish")


@router.post("/a/{number}/reopen")
def open_again(visit: Visit, number: int) -> Any:
    reopen(visit.store, number)
    visit.scheduler.interrupt(number)
    return visit.go(f"/a/{number}/review")


@router.get("/a/{number}/downloads/{kind}/{upload}")
def download(visit: Visit, number: int, kind: str, upload: int) -> Response:
    with visit.store.reading() as db:
        if (made := db.downloads(number).get((kind, upload))) is None:
            raise GoneError("That file is not ready, or the assignment has been reopened.")
    path = visit.store.download_path(number, kind, upload)
    return FileResponse(path, filename=made.name, media_type="application/octet-stream")


@router.get("/a/{number}/report")
def report(visit: Visit, number: int) -> Response:
    return _standalone(visit.store.download_path(number, "report"))
