"""Only the workbench's own pages get in: every address begins with its secret.

A cookie would not do, since a browser sends it to every other server on this computer too.
"""

from secrets import compare_digest

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from aes_lightning.workbench.background.crew import Crew
from aes_lightning.workbench.home import redeem
from aes_lightning.workbench.store import Store

_NO_SECRET = (
    "This is not the workbench's whole address. Start the workbench again, with its launcher or "
    "with `aes-lightning app`, and it opens the right one."
)


class Gate:
    def __init__(self, app: ASGIApp, store: Store, crew: Crew, secret: str) -> None:
        self.app, self.store, self.crew, self.secret = app, store, crew, secret

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (refusal := self._refusal(scope)) is not None:
            await refusal(scope, receive, send)
            return
        try:
            await self.app({**scope, "root_path": f"/{self.secret}"}, receive, send)
        finally:
            if scope["method"] != "GET":
                self.crew.notice_change()

    def _refusal(self, scope: Scope) -> Response | None:
        headers, path = Headers(scope=scope), scope["path"]
        own = f"http://{headers.get('host')}"
        # A link may lead here, as from a terminal in a browser. It cannot read what it opens.
        is_link = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
        is_foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if headers.get("origin", own) != own or (is_foreign and not is_link):
            return PlainTextResponse("Other sites' pages cannot use the workbench.", 403)
        if redeem(self.store, path):
            return RedirectResponse(f"/{self.secret}/", 303)
        first = path[1:].partition("/")[0]
        if not compare_digest(first.encode(errors="replace"), self.secret.encode()):
            return PlainTextResponse(_NO_SECRET, 403)
        return None
