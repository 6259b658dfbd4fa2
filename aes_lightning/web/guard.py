"""What every request passes through: the checks of its host and size, and the safety headers."""

import logging
import re
import traceback
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from aes_lightning.web.limits import MAX_BODY_MB

log = logging.getLogger(__name__)

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_MOST_BYTES = MAX_BODY_MB * 1_000_000
_TOO_LARGE = f"The request is past the limit of {MAX_BODY_MB} MB."


class Guard:
    """`hosts` are the names that it answers to, or None for any."""

    def __init__(self, app: ASGIApp, hosts: Collection[str] | None) -> None:
        self.app = app
        self.hosts = None if hosts is None else set(map(_host_name, hosts))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counting() -> Message:
            """A streamed body states no length."""
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > _MOST_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            await (self._refusal(Headers(scope=scope)) or self.app)(scope, counting, with_headers)
        except Exception as error:
            # The server would log the error's message too, which may quote an essay.
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error(f"A request failed with {type(error).__name__}, at:\n{frames}")
            failure = JSONResponse({"detail": "The grader failed. Its log says where."}, 500)
            await failure(scope, receive, with_headers)

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        # Another site can point its own name at this machine, and then read the answers.
        if self.hosts is not None and _host_name(headers.get("host", "")) not in self.hosts:
            cause = "The Host header is not a name of this grader. To add one, use --allow-host."
            return JSONResponse({"detail": cause}, 400)
        if int(headers.get("content-length", 0)) > _MOST_BYTES:
            return JSONResponse({"detail": _TOO_LARGE}, 413)
        return None


def _host_name(host: str) -> str:
    """Without its port, or the brackets of an IPv6 address."""
    parts = re.fullmatch(r"(?:\[(.*)\]|([^:]*))(?::\d*)?", host)
    return (parts[1] or parts[2] or "" if parts else host).lower()
