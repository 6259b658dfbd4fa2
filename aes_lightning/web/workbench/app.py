"""The workbench's server: starting it, who gets in, and how it refuses."""

import socket
import threading
import time
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from secrets import compare_digest

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from aes_lightning.errors import InputError, WriteError, message_of
from aes_lightning.io.limits import MAX_FILE_MB, LimitError
from aes_lightning.web.server import LOOPBACK_NAMES, Guard, listen, mount_static, server_for
from aes_lightning.web.workbench import (
    assignments,
    essays,
    finishing,
    grading,
    groups,
    margins,
    quizzes,
    review,
)
from aes_lightning.web.workbench.visit import visit_of
from aes_lightning.workbench.home import (
    Address,
    claimed,
    keep_address,
    kept_address,
    opening_address,
    redeem,
)
from aes_lightning.workbench.records import ConflictError, GoneError
from aes_lightning.workbench.scheduler import Scheduler
from aes_lightning.workbench.store import ReadError, Store

_HOST = "127.0.0.1"
_WAIT_SECONDS = 15
_STATUSES = (
    (GoneError, 404),
    (ConflictError, 409),
    (LimitError, 413),
    (ReadError, 503),
    (WriteError, 507),
)
_NO_PAGE = "There is no such page."
_NO_SECRET = (
    "This is not the workbench's whole address. Start the workbench again, with its launcher or "
    "with `aes-lightning app`, and it opens the right one."
)


def run(folder: Path, port: int | None, *, opens_browser: bool) -> None:
    """Serve the workbench in this folder, or point to the one that is running on it."""
    store = Store(folder)
    with claimed(folder) as is_ours:
        if not is_ours:
            address = _running_at(folder)
            print(f"The workbench is already running, at {address}", flush=True)
            if opens_browser:
                webbrowser.open(opening_address(store, address))
            return
        address = kept_address(folder)
        with (
            store.opened(),
            _listener(port, address.port) as listener,
            Scheduler(store) as scheduler,
        ):
            address = address._replace(port=listener.getsockname()[1])
            keep_address(folder, address)

            def stop() -> None:
                server.should_exit = True

            server = server_for(create_app(store, scheduler, address.secret, stop))
            print(f"The workbench is at {address} (Ctrl+C stops it).", flush=True)
            if opens_browser:
                # Some browsers return only when they are closed.
                url = opening_address(store, address)
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            server.run([listener])


def create_app(
    store: Store, scheduler: Scheduler, secret: str, stop: Callable[[], None]
) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.store, app.state.scheduler = store, scheduler
    app.add_middleware(AuthMiddleware, store, scheduler, secret)
    app.add_middleware(Guard, LOOPBACK_NAMES, MAX_FILE_MB, "The workbench is for this computer.")
    mount_static(app)
    for step in (assignments, essays, grading, groups, margins, review, quizzes, finishing):
        app.include_router(step.router)
    known = (InputError, OSError, HTTPException, RequestValidationError, ClientDisconnect)
    for kind in (*known, OverflowError):
        app.add_exception_handler(kind, _refuse)

    @app.get("/change-token")
    async def change_token() -> str:
        return scheduler.change_token

    @app.post("/quit")
    async def quit_app() -> dict[str, bool]:
        stop()
        return {"stopped": True}

    return app


class AuthMiddleware:
    """Let in only the workbench's pages: every address begins with its secret.

    A cookie would not do, since a browser sends it to every other server on this computer too.
    """

    def __init__(self, app: ASGIApp, store: Store, scheduler: Scheduler, secret: str) -> None:
        self.app, self.store, self.scheduler, self.secret = app, store, scheduler, secret

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (refusal := self._refusal(scope)) is not None:
            await refusal(scope, receive, send)
            return
        try:
            await self.app({**scope, "root_path": f"/{self.secret}"}, receive, send)
        finally:
            if scope["method"] != "GET":
                self.scheduler.notice_change()

    def _refusal(self, scope: Scope) -> Response | None:
        headers, path = Headers(scope=scope), scope["path"]
        home = f"http://{headers.get('host')}"
        # A link may lead here, as from a terminal in a browser. It cannot read what it opens.
        is_link = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
        is_foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if headers.get("origin", home) != home or (is_foreign and not is_link):
            return PlainTextResponse("Other sites' pages cannot use the workbench.", 403)
        if redeem(self.store, path):
            return RedirectResponse(f"/{self.secret}/", 303)
        first = path[1:].partition("/")[0]
        if not compare_digest(first.encode(errors="replace"), self.secret.encode()):
            return PlainTextResponse(_NO_SECRET, 403)
        return None


async def _refuse(request: Request, error: Exception) -> Response:
    status, cause = _described(error)
    if request.method == "GET":
        return (await visit_of(request)).page("refusal", status, cause=cause)
    version = error.version if isinstance(error, ConflictError) else None
    headers = error.headers if isinstance(error, HTTPException) else None
    return JSONResponse({"detail": cause, "version": version}, status, headers)


def _described(error: Exception) -> tuple[int, str]:
    if isinstance(error, InputError):
        status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 422)
        return status, str(error)
    if isinstance(error, HTTPException):
        return error.status_code, _NO_PAGE if error.status_code == 404 else error.detail
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if first["loc"][0] == "body":
            return 422, f"{str(first['loc'][-1]).capitalize()}: {first['msg']}."
    if isinstance(error, ClientDisconnect):
        return 400, "The request was cut short."
    return (507, message_of(error)) if isinstance(error, OSError) else (404, _NO_PAGE)


def _listener(asked: int | None, last: int) -> socket.socket:
    if asked is None:
        with suppress(InputError):
            return listen(_HOST, last)
    return listen(_HOST, asked or 0, "--port")


def _running_at(folder: Path) -> Address:
    """Wait for the other app's address. After a double click, it may still be starting."""
    for _ in range(10 * _WAIT_SECONDS):
        address = kept_address(folder)
        with suppress(OSError):
            if address.port:
                socket.create_connection((_HOST, address.port), timeout=1).close()
                return address
        time.sleep(0.1)
    raise InputError(f"Another workbench has {folder} open, and does not answer. Stop it first.")
