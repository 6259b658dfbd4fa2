"""What the grader and the workbench share: the socket, the checks of requests, and the assets."""

import asyncio
import logging
import mimetypes
import re
import socket
import traceback
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from aes_lightning.errors import InputError
from aes_lightning.files import fingerprint
from aes_lightning.templates import templates_of
from aes_lightning.text.languages import usual_languages

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
# How long a header may take or a body pause, and how long a stopping server waits for its requests.
STALL_SECONDS = 20
STOPPING_SECONDS = 3

log = logging.getLogger(__name__)

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}

_STATIC = Path(__file__).with_name("static")
# Here a browser may keep them, so that the next essay waits for none. It changes when they do.
_KEPT = "/static-" + fingerprint(
    [file.read_bytes().hex() for file in sorted(_STATIC.rglob("[!.]*.*"))]
)
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

TEMPLATES = templates_of(__package__)
TEMPLATES.globals |= {"KEPT": _KEPT, "usual_languages": usual_languages}


def listen(host: str, port: int, options: str = "--port or --host") -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"Cannot listen: {cause}. Give another {options}.") from error
    # Or each answer on a kept connection waits 40 ms between its header and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


class _Protocol(H11Protocol):
    """HTTP that waits only so long for a request's header. Uvicorn's own would wait for ever."""

    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_request()

    def on_response_complete(self) -> None:
        self._expect_request()
        super().on_response_complete()

    def _expect_request(self) -> None:
        if self._deadline is not None:
            self._deadline.cancel()
        self._deadline = self.loop.call_later(STALL_SECONDS, self._close_unless_asked, self.cycle)

    def _close_unless_asked(self, last_request: object) -> None:
        if self.cycle is last_request:
            self.transport.close()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._deadline is not None:
            self._deadline.cancel()
        super().connection_lost(exc)


def server_for(app: ASGIApp) -> uvicorn.Server:
    # No access log, since a file's name may be a student's.
    config = uvicorn.Config(
        app,
        http=_Protocol,
        lifespan="off",
        ws="none",
        access_log=False,
        log_level="warning",
        timeout_graceful_shutdown=STOPPING_SECONDS,
    )
    return uvicorn.Server(config)


class Guard:
    """`hosts` are the names that it answers to, or None for any. `advice` is for other hosts."""

    def __init__(
        self, app: ASGIApp, hosts: Collection[str] | None, most_mb: int, advice: str
    ) -> None:
        self.app, self.advice = app, advice
        self.hosts = None if hosts is None else set(map(_host_name, hosts))
        self.most_bytes = most_mb * 1_000_000
        self.too_large = f"The request is past the limit of {most_mb} MB."

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received, is_whole = 0, False

        async def counting() -> Message:
            """Count the bytes as they come: a streamed body states no length, and may never end."""
            nonlocal received, is_whole
            try:
                async with asyncio.timeout(None if is_whole else STALL_SECONDS):
                    message = await receive()
            except TimeoutError:
                cause = f"Nothing more of the request came for {STALL_SECONDS} seconds."
                raise HTTPException(408, cause, {"Connection": "close"}) from None
            received += len(message.get("body", b""))
            is_whole = not message.get("more_body")
            if received > self.most_bytes:
                raise HTTPException(413, self.too_large)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        try:
            await (self._refusal(Headers(scope=scope)) or self.app)(scope, counting, with_headers)
        except asyncio.CancelledError:
            # The server is stopping, and would log this as an error.
            stopping = JSONResponse({"detail": "The server is stopping."}, 503)
            with suppress(RuntimeError):
                await stopping(scope, receive, with_headers)
        except Exception as error:
            # The server would log the error's message too, which may quote an essay.
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error(f"A request failed with {type(error).__name__}, at:\n{frames}")
            failure = JSONResponse({"detail": "The server failed. Its log says where."}, 500)
            await failure(scope, receive, with_headers)

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        # Another site can point its own name at this machine, and then read the answers.
        if self.hosts is not None and _host_name(headers.get("host", "")) not in self.hosts:
            cause = f"The Host header is not a name of this server. {self.advice}"
            return JSONResponse({"detail": cause}, 400)
        if int(headers.get("content-length", 0)) > self.most_bytes:
            return JSONResponse({"detail": self.too_large}, 413)
        return None


def _host_name(host: str) -> str:
    """Drop a host's port, and the brackets of an IPv6 address."""
    parts = re.fullmatch(r"(?:\[(.*)\]|([^:]*))(?::\d*)?", host)
    return (parts[1] or parts[2] or "" if parts else host).lower()


class _Kept(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "private, max-age=31536000, immutable"
        return response


def mount_static(app: FastAPI) -> None:
    # Python takes these from Windows' registry, where editors often make .js plain text.
    for suffix, kind in _STATIC_TYPES.items():
        mimetypes.add_type(kind, suffix)
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.mount(_KEPT, _Kept(directory=_STATIC))
