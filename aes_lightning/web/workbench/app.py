"""The workbench's routes together, behind their guards."""

from collections.abc import Callable

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from aes_lightning.errors import InputError, WriteError, message_of
from aes_lightning.io.limits import MAX_FILE_MB, LimitError
from aes_lightning.web.assets import mount_static
from aes_lightning.web.server import LOOPBACK_NAMES, Guard
from aes_lightning.web.workbench import assignments, finishing, grading, review, uploads
from aes_lightning.web.workbench.gate import Gate
from aes_lightning.web.workbench.visit import visit_of
from aes_lightning.workbench.background.crew import Crew
from aes_lightning.workbench.errors import ConflictError, GoneError
from aes_lightning.workbench.store import Store

_STATUSES = ((GoneError, 404), (ConflictError, 409), (LimitError, 413), (WriteError, 507))
_NO_PAGE = "There is no such page."


def create_app(store: Store, crew: Crew, secret: str, stop: Callable[[], None]) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.store, app.state.crew = store, crew
    app.add_middleware(Gate, store, crew, secret)
    app.add_middleware(Guard, LOOPBACK_NAMES, MAX_FILE_MB, "The workbench is for this computer.")
    mount_static(app)
    for part in (assignments, uploads, grading, review, finishing):
        app.include_router(part.router)
    known = (InputError, OSError, HTTPException, RequestValidationError, ClientDisconnect)
    for kind in (*known, OverflowError):
        app.add_exception_handler(kind, _refuse)

    @app.get("/pulse")
    async def pulse() -> str:
        return crew.pulse

    @app.post("/quit")
    async def quit_app() -> dict[str, bool]:
        stop()
        return {"stopped": True}

    return app


async def _refuse(request: Request, error: Exception) -> Response:
    status, cause = _described(error)
    if request.method == "GET":
        return (await visit_of(request)).page("refusal", status, cause=cause)
    version = error.version if isinstance(error, ConflictError) else None
    headers = error.headers if isinstance(error, HTTPException) else None
    return JSONResponse({"detail": cause, "version": version}, status, headers)


def _described(error: Exception) -> tuple[int, str]:
    if isinstance(error, InputError):
        return next((own for kind, own in _STATUSES if isinstance(error, kind)), 422), str(error)
    if isinstance(error, HTTPException):
        return error.status_code, _NO_PAGE if error.status_code == 404 else error.detail
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if first["loc"][0] == "body":
            return 422, f"{str(first['loc'][-1]).capitalize()}: {first['msg']}."
    if isinstance(error, ClientDisconnect):
        return 400, "The request was cut short."
    return (507, message_of(error)) if isinstance(error, OSError) else (404, _NO_PAGE)
