"""The first step: adding essays and gradebooks."""

import secrets
from pathlib import PurePosixPath
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import Response

from aes_lightning.files import writing
from aes_lightning.io.limits import MAX_FILE_MB
from aes_lightning.web.workbench.frame import frame_of
from aes_lightning.web.workbench.visit import Visit
from aes_lightning.workbench import limits
from aes_lightning.workbench.intake.reading import Picks
from aes_lightning.workbench.intake.uploads import (
    add_upload,
    receive,
    remove_upload,
    repick,
    uploads_of,
)
from aes_lightning.workbench.review import lines_of
from aes_lightning.workbench.store import Db

router = APIRouter()
Number = Annotated[int, Body(embed=True)]


def intake_of(db: Db, number: int) -> dict[str, Any]:
    """For the pages that take files."""
    most = {"megabytes": MAX_FILE_MB, "essays": limits.MAX_ESSAYS}
    return {"uploads": uploads_of(db, number), "most": most}


@router.get("/a/{number}/essays")
def essays(visit: Visit, number: int) -> Response:
    with visit.store.reading() as db:
        frame = frame_of(visit, db, number)
        lines = lines_of(db, frame["assignment"])
        again = [own for own in lines if own.submissions and not own.essay.is_superseded]
        without_text = [own.essay for own in lines if not own.essay.characters]
        return visit.page(
            "essays", **frame, **intake_of(db, number), again=again, without_text=without_text
        )


@router.post("/a/{number}/uploads")
async def upload(
    visit: Visit, number: int, name: Annotated[str, Query(max_length=1000)], request: Request
) -> Any:
    """The body is the file."""
    scratch = visit.store.scratch / secrets.token_hex(8)
    try:
        with writing(name), scratch.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        own = PurePosixPath(name).name or "upload"
        return {"upload": await run_in_threadpool(receive, visit.store, number, own, scratch)}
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
    visit.crew.interrupt(number)
    visit.store.download_path(number, "sheet", upload).unlink(missing_ok=True)
    visit.store.erase_deleted()
    return {}
