"""The last step: fixing the grades, and the downloads."""

from collections import Counter
from typing import Any

from fastapi import APIRouter
from fastapi.responses import FileResponse, Response
from pydantic import BaseModel

from aes_lightning.web.workbench.frame import frame_of
from aes_lightning.web.workbench.standalone import standalone
from aes_lightning.web.workbench.uploads import intake_of
from aes_lightning.web.workbench.visit import Visit
from aes_lightning.workbench.background.plan import downloads_of
from aes_lightning.workbench.errors import GoneError
from aes_lightning.workbench.finishing import Filling, digest_of, finish, reopen
from aes_lightning.workbench.review import lines_of
from aes_lightning.workbench.store import unpacked

router = APIRouter()


class FinishForm(BaseModel):
    filling: Filling = "safe"
    digest: str


@router.get("/a/{number}/finish")
def summary(visit: Visit, number: int) -> Response:
    with visit.store.reading() as db:
        frame = frame_of(visit, db, number)
        lines = lines_of(db, frame["assignment"])
        query = "SELECT kind, upload, name, notes FROM downloads WHERE assignment = ?"
        made = {(k, u): (name, unpacked(said)) for k, u, name, said in db.execute(query, [number])}
        downloads = [
            (task, made.get((task.kind, task.subject)))
            for task in downloads_of(db, frame["assignment"])
        ]
        return visit.page(
            "finish",
            **frame,
            **intake_of(db, number),
            graded_by=Counter(line.graded_by for line in lines),
            unread=sum(line.must_be_read for line in lines),
            digest=digest_of(lines),
            downloads=downloads,
        )


@router.post("/a/{number}/finish")
def fix_grades(visit: Visit, number: int, form: FinishForm) -> Any:
    finish(visit.store, number, form.filling, form.digest)
    return visit.go(f"/a/{number}/finish")


@router.post("/a/{number}/reopen")
def open_again(visit: Visit, number: int) -> Any:
    reopen(visit.store, number)
    visit.crew.interrupt(number)
    return visit.go(f"/a/{number}/review")


@router.get("/a/{number}/downloads/{kind}/{upload}")
def download(visit: Visit, number: int, kind: str, upload: int) -> Response:
    with visit.store.reading() as db:
        query = "SELECT name FROM downloads WHERE assignment = ? AND kind = ? AND upload = ?"
        if (row := db.execute(query, [number, kind, upload]).fetchone()) is None:
            raise GoneError("That file is not ready, or the assignment has been reopened.")
    path = visit.store.download_path(number, kind, upload)
    return FileResponse(path, filename=row["name"], media_type="application/octet-stream")


@router.get("/a/{number}/report")
def report(visit: Visit, number: int) -> Response:
    return standalone(visit.store.download_path(number, "report"))
