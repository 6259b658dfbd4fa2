"""The last step: issuing the grades, and the downloads."""

from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse, Response
from pydantic import BaseModel

from aes_lightning.web.workbench.visit import UPLOAD_LIMITS, Visit, standalone
from aes_lightning.workbench.agreement import verdict_of
from aes_lightning.workbench.downloads import downloads_of
from aes_lightning.workbench.finishing import digest_of, finish, outcomes_of, reopen
from aes_lightning.workbench.records import GoneError
from aes_lightning.workbench.review import lines_of, marked_lines
from aes_lightning.workbench.standing_grade import Filling

router = APIRouter()


class FinishForm(BaseModel):
    filling: Filling = "safe"
    digest: str


@router.get("/a/{number}/finish")
def summary(visit: Visit, number: int) -> Response:
    with visit.store.reading() as db:
        frame = visit.frame(db, number)
        if quiz := frame["assignment"].quiz:
            return visit.redirect(f"/a/{quiz}/finish")
        lines = lines_of(db, frame["assignment"])
        uploads, made = db.uploads(number), visit.store.downloads(db, number)
        # Only where some of the scorer's marks would go out does its record matter.
        scored = {
            line.stored.assignment
            for line in marked_lines(lines)
            if not (line.standing.is_settled or line.standing.is_draft)
        }
        verdicts = [
            (question.setup.name, verdict_of(question, db.counts(question.id)))
            for question in frame["questions"]
            if question.id in scored
        ]
        offered = downloads_of(db, frame["assignment"])
    return visit.page(
        "finish",
        **frame,
        uploads=uploads,
        verdicts=verdicts,
        most=UPLOAD_LIMITS,
        outcomes=outcomes_of(frame["assignment"], lines),
        unread=sum(bool(line.unread) for line in marked_lines(lines)),
        drafts=sum(line.standing.graded_by == "draft" for line in marked_lines(lines)),
        unmarked=sum(line.is_unmarked for line in marked_lines(lines)),
        undecided=[
            line.stored
            for line in lines
            if line.answers and line.unread and not line.standing.counts
        ],
        digest=digest_of(lines),
        downloads=[(task, made.get((task.kind, task.subject))) for task in offered],
    )


@router.post("/a/{number}/finish")
def issue_grades(visit: Visit, number: int, form: FinishForm) -> Any:
    finish(visit.store, number, form.filling, form.digest)
    return visit.go(f"/a/{number}/finish")


@router.post("/a/{number}/reopen")
def open_again(visit: Visit, number: int, step: Literal["essays", "review"] = "review") -> Any:
    reopen(visit.store, number)
    visit.scheduler.interrupt(visit.parts_of(number))
    return visit.go(f"/a/{number}/{step}")


@router.get("/a/{number}/downloads/{kind}/{upload}")
def download(visit: Visit, number: int, kind: str, upload: int) -> Response:
    path, name = _made(visit, number, kind, upload)
    return FileResponse(path, filename=name, media_type="application/octet-stream")


@router.get("/a/{number}/print")
def pages_to_print(visit: Visit, number: int) -> Response:
    return standalone(_made(visit, number, "class", 0)[0])


def _made(visit: Visit, number: int, kind: str, upload: int) -> tuple[Path, str]:
    """Give the path and the name of a download that is ready."""
    with visit.store.reading() as db:
        if (made := visit.store.downloads(db, number).get((kind, upload))) is None:
            visit.scheduler.notice_change()
            raise GoneError("That file is being made, or the assignment has been reopened.")
        if kind in ("class", "pages") and db.counts(number).to_screen:
            raise GoneError("The essays are being screened for concerns. Try again in a moment.")
    return visit.store.download_path(number, kind, upload), made.name


@router.get("/a/{number}/report")
def report(visit: Visit, number: int) -> Response:
    return standalone(visit.store.download_path(number, "report"))
