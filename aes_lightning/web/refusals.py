"""A bad request's answer: a 4xx with the cause in one sentence."""

from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from aes_lightning.errors import ChoiceError, InputError
from aes_lightning.io.limits import LimitError
from aes_lightning.web.messages import Refusal

DOCUMENTED: dict[int | str, dict[str, Any]] = {
    413: {"model": Refusal, "description": "The request, or an essay in it, is past a limit."},
    415: {"model": Refusal, "description": "The body is of the wrong type."},
    422: {"model": Refusal, "description": "The request or its file cannot be read."},
}
_FIELDS = {"text": "Essay column", "id": "Id column", "prompt": "Prompt column", "sheet": "Sheet"}


def in_field(role: str) -> str:
    """Say where the page takes what a command takes in an option."""
    return f'in the field "{_FIELDS[role]}"'


def add_refusals(app: FastAPI) -> None:
    @app.exception_handler(ChoiceError)
    async def of_choice(request: Request, error: ChoiceError) -> JSONResponse:
        return _refusal(422, error.worded(in_field))

    @app.exception_handler(InputError)
    async def of_input(request: Request, error: InputError) -> JSONResponse:
        return _refusal(413 if isinstance(error, LimitError) else 422, str(error))

    @app.exception_handler(ClientDisconnect)
    async def of_leaving(request: Request, error: ClientDisconnect) -> JSONResponse:
        return _refusal(400, "The request was cut short.")

    @app.exception_handler(RequestValidationError)
    async def of_shape(request: Request, error: RequestValidationError) -> JSONResponse:
        """FastAPI's own answer would repeat the essays."""
        if isinstance(error.body, bytes):
            return _refusal(415, "Send JSON, with the header Content-Type: application/json.")
        first = error.errors()[0]
        part, *path = first["loc"]
        if first["type"] == "json_invalid":
            cause = f"{first['ctx']['error']}, at character {path[0]}"
            return _refusal(422, f"The body is not valid JSON: {cause}.")
        if not path:
            return _refusal(422, 'The body must be like {"essays": [{"id": "1", "text": "..."}]}.')
        place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path)
        return _refusal(422, f"{place.lstrip('.')} in the {part}: {first['msg']}.")


def _refusal(status: int, cause: str) -> JSONResponse:
    return JSONResponse({"detail": cause}, status)
