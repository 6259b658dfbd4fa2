"""The JSON that the grader takes and gives, and its refusals: a 4xx with the cause in a sentence.

The fields' descriptions go into its OpenAPI schema.
"""

from typing import Annotated, Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field, StrictFloat
from starlette.requests import ClientDisconnect

from aes_lightning.errors import ChoiceError, InputError
from aes_lightning.io.limits import LimitError

PASS_MARK = "The lowest score or label that passes."
EXPLAIN = "Whether each score comes with its `explanation`."
MAX_ERROR = "The share of passes and fails that may be wrong: 0.05 if not given."
_FIELDS = {"text": "Essay column", "id": "Id column", "prompt": "Prompt column", "sheet": "Sheet"}


class Essay(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = Field(max_length=1000, description="Given back, as text, with the essay's score.")
    text: str = Field(strict=True, description="The essay. An empty one gets the flag `empty`.")
    prompt: str | None = Field(None, description="Needed where the scorer differs by prompt.")


class Essays(BaseModel):
    # One fault is told, so a list of a million faulty items need not make a million errors.
    essays: Annotated[list[Essay], Field(fail_fast=True)]
    pass_mark: StrictFloat | str | None = Field(None, description=PASS_MARK)
    max_error: float | None = Field(None, description=MAX_ERROR)
    explain: bool = Field(False, description=EXPLAIN)


class TraitScore(BaseModel):
    score: float | None = Field(description="On the scale. An empty essay has none.")
    raw: float | None = Field(description="Unrounded, in the scale's units.")
    low: float | None = Field(description="The interval's lower end, if the scorer has intervals.")
    high: float | None = Field(description="Its upper end.")
    label: str | None = Field(None, description="The score as raters write it, if they use labels.")


class _Named(BaseModel):
    id: str


class Score(TraitScore, _Named):
    flags: list[str] = Field(description="Reasons for a person to read the essay.")
    traits: dict[str, TraitScore] = Field(description="Each further trait, by name.")
    p_pass: float | None = Field(
        None, description="With a pass mark: the chance that a rater would give that score or more."
    )
    decision: str | None = Field(None, description="With a pass mark: `pass`, `fail` or `review`.")
    notes: list[str] = Field([], description="What was set aside or went wrong, if anything.")
    concerns: list[str] = Field(
        default=[], description="The passages behind the flag `concern`, if any."
    )
    screened: bool = Field(default=True, description="False if the screen cannot read it.")
    points: list[dict[str, str | float]] = Field(
        default=[], description="The marking points that it makes: `text`, `marks` and its `words`."
    )
    explanation: dict[str, Any] | None = Field(
        None, description="If asked for: a line of `explain`'s explanations.jsonl, without its id."
    )


class Scores(BaseModel):
    scores: list[Score] = Field(description="One for each essay, in order.")
    notes: list[str] = Field(
        default=[], description="Why every decision is `review`, if that is so."
    )


class FileScores(Scores):
    prompts: list[str | None] = Field(description="Each essay's, as the scorer spells it.")
    names: list[str] = Field(
        description="Each essay's student, or empty where the file names none."
    )
    notes: list[str] = Field(description="How the file was read, and what was passed over.")
    doubts: list[str] = Field(
        description="For each essay: why what was read may not be all of it, or else nothing."
    )
    prompt_note: str = Field(
        default="", description="With both `prompt` and `prompt_name`: which essays took which."
    )
    csv: str = Field(description="The file that the command `score` would write.")
    table: list[list[str | float | None]] = Field(
        default=[], description="With `names`: that file's header and rows."
    )


class Health(BaseModel):
    status: str = Field(description="Always `ok`.")


class Refusal(BaseModel):
    detail: str = Field(description="The cause.")


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    413: {"model": Refusal, "description": "The request, or an essay in it, is past a limit."},
    415: {"model": Refusal, "description": "The body is of the wrong type."},
    422: {"model": Refusal, "description": "The request or its file cannot be read."},
}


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
