"""Showing a page that was made to be a file of its own, such as the report."""

from pathlib import Path

from fastapi.responses import HTMLResponse

from aes_lightning.workbench.errors import GoneError

# Its styles and pictures are inside it, and it may run nothing.
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'"
)


def standalone(path: Path) -> HTMLResponse:
    try:
        return HTMLResponse(path.read_bytes(), headers={"Content-Security-Policy": _POLICY})
    except FileNotFoundError:
        raise GoneError("That page has not been made yet, or is being made again.") from None
