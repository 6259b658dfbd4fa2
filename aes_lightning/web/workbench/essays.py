"""The first step: adding essays and gradebooks, and removing them."""

import secrets
from pathlib import PurePosixPath
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import Response
from pydantic import BaseModel

from aes_lightning.files import writing
from aes_lightning.scoring.concerns import PROMISE
from aes_lightning.web.workbench.visit import UPLOAD_LIMITS, Number, Visit
from aes_lightning.workbench.records import Picks, QuizColumn
from aes_lightning.workbench.review import lines_of, marked_lines
from aes_lightning.workbench.uploads import (
    add_upload,
    count_by_hand,
    delete_kept_essays,
    kept_essays,
    receive,
    remove_upload,
    repick,
)

router = APIRouter()


class AddForm(BaseModel):
    version: int
    columns: list[QuizColumn] = []
    """For a quiz's export: what the teacher says of each column."""


@router.get("/a/{number}/essays")
def essays(visit: Visit, number: int) -> Response:
    with visit.store.reading() as db:
        frame = visit.frame(db, number)
        if quiz := frame["assignment"].quiz:
            return visit.redirect(f"/a/{quiz}/essays")
        lines, uploads = lines_of(db, frame["assignment"]), db.uploads(number)
        kept = kept_essays(db, frame["assignment"])
        kept_by_hand = count_by_hand(db, frame["assignment"], kept)
    counting = [line.standing for line in lines if line.standing.counts]
    return visit.page(
        "essays",
        **frame,
        uploads=uploads,
        most=UPLOAD_LIMITS,
        promise=PROMISE,
        kept=kept,
        kept_by_hand=kept_by_hand,
        unscreened=[line.stored for line in marked_lines(lines) if line.stored.is_unscreened],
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
def add(visit: Visit, number: int, upload: int, form: AddForm) -> Any:
    add_upload(visit.store, number, upload, form.version, form.columns)
    return {}


@router.post("/a/{number}/uploads/{upload}/remove")
def remove(visit: Visit, number: int, upload: int) -> Any:
    remove_upload(visit.store, number, upload)
    visit.scheduler.interrupt(visit.parts_of(number))
    visit.store.download_path(number, "sheet", upload).unlink(missing_ok=True)
    visit.store.erase_deleted()
    return {}


@router.post("/a/{number}/kept/delete")
def delete_kept(visit: Visit, number: int, essays: Number, by_hand: Number) -> Any:
    delete_kept_essays(visit.store, number, essays, by_hand)
    visit.scheduler.interrupt(visit.parts_of(number))
    visit.store.erase_deleted()
    return {}
