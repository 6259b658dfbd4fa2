"""The first step: adding essays and gradebooks, and removing them."""

import secrets
from pathlib import PurePosixPath
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import Response

from aes_lightning.files import writing
from aes_lightning.scoring.concerns import PROMISE
from aes_lightning.web.workbench.visit import UPLOAD_LIMITS, Number, Visit
from aes_lightning.workbench.records import Picks
from aes_lightning.workbench.review import lines_of
from aes_lightning.workbench.uploads import (
    add_upload,
    delete_kept_essays,
    kept_essays,
    receive,
    remove_upload,
    repick,
)

router = APIRouter()


@router.get("/a/{number}/essays")
def essays(visit: Visit, number: int) -> Response:
    with visit.store.reading() as db:
        frame = visit.frame(db, number)
        lines, uploads = lines_of(db, frame["assignment"]), db.uploads(number)
        kept = kept_essays(db, frame["assignment"])
    counting = [line.standing for line in lines if line.standing.counts]
    return visit.page(
        "essays",
        **frame,
        uploads=uploads,
        most=UPLOAD_LIMITS,
        promise=PROMISE,
        kept=kept,
        kept_by_hand=sum(stored.has_handwork for stored in kept),
        unscreened=[line.stored for line in lines if line.stored.is_unscreened],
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
def remove(visit: Visit, number: int, upload: int) -> Any:
    remove_upload(visit.store, number, upload)
    visit.scheduler.interrupt(number)
    visit.store.download_path(number, "sheet", upload).unlink(missing_ok=True)
    visit.store.erase_deleted()
    return {}


@router.post("/a/{number}/kept/delete")
def delete_kept(visit: Visit, number: int, essays: Number, by_hand: Number) -> Any:
    delete_kept_essays(visit.store, number, essays, by_hand)
    visit.scheduler.interrupt(number)
    visit.store.erase_deleted()
    return {}
