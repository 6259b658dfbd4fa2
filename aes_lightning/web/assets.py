"""The templates, scripts and styles of the grader and the workbench."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from starlette.responses import Response
from starlette.types import Scope

from aes_lightning.files import fingerprint
from aes_lightning.templates import templates_of
from aes_lightning.text.languages import usual_languages

_STATIC = Path(__file__).with_name("static")
# Here a browser may keep them, so that the next essay waits for none. It changes when they do.
_KEPT = "/static-" + fingerprint(
    [own.read_bytes().hex() for own in sorted(_STATIC.rglob("[!.]*.*"))]
)
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

TEMPLATES = templates_of(__package__)
TEMPLATES.globals |= {"KEPT": _KEPT, "usual_languages": usual_languages}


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
