"""The grader's routes."""

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Annotated, Any, TypeVar

from anyio import from_thread
from fastapi import Depends, FastAPI, HTTPException, Query, Request
from fastapi.responses import HTMLResponse
from starlette.requests import ClientDisconnect

from aes_lightning.core.essay import ONLY_PROMPT, Essay, Origin
from aes_lightning.core.results import Result, TraitResult
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.outline import Outline
from aes_lightning.io.limits import MAX_CHARACTERS, MAX_WORDS, check_essay_length
from aes_lightning.io.rows import cell_text
from aes_lightning.io.writing import csv_for_excel
from aes_lightning.scoring.by_prompt import AnyScorer
from aes_lightning.scoring.explanations import Explanation
from aes_lightning.scoring.marking import FIELDS, Extras, Marker, cells
from aes_lightning.text.phrases import name_key
from aes_lightning.web import limits, pages
from aes_lightning.web.assets import mount_static
from aes_lightning.web.guard import Guard
from aes_lightning.web.messages import (
    EXPLAIN,
    MAX_ERROR,
    PASS_MARK,
    Essays,
    FileScores,
    Health,
    Score,
    Scores,
)
from aes_lightning.web.refusals import DOCUMENTED, add_refusals
from aes_lightning.web.uploads import columns_with_names, outline_of, read_upload, unused_prompts

_ABOUT = (
    f"Essays are neither stored nor logged. A request may have {limits.MAX_BODY_MB} MB and "
    f"{limits.MAX_ESSAYS:,} essays, each of {MAX_WORDS:,} words and {MAX_CHARACTERS:,} characters."
)
# Essays in one turn at the scorer, and how often it is asked whether the client is still there.
_AT_ONCE, _LOOK_SECONDS = 32, 0.01
_Item = TypeVar("_Item")
_FILE = {
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
}


def create_app(scorer: AnyScorer, hosts: Collection[str] | None) -> FastAPI:
    """Make the grader. `hosts` are the names that it answers to, or None for any."""
    app = FastAPI(
        title="Essay grader",
        description=_ABOUT,
        version=version("aes_lightning"),
        docs_url=None,
        redoc_url=None,
    )
    app.add_middleware(Guard, hosts, limits.MAX_BODY_MB, "To add one, use --allow-host.")
    add_refusals(app)
    mount_static(app)
    marker, page = Marker(scorer), pages.grader_page(scorer)
    spelling = {name_key(prompt): prompt for prompt in scorer.prompts}

    # A field that has nothing to say, such as `p_pass` with no pass mark, is left out.
    scoring_route = partial(app.post, responses=DOCUMENTED, response_model_exclude_unset=True)

    # Those that score are not async, so they run in threads and the others answer meanwhile.
    @scoring_route("/score")
    def score(body: Essays, request: Request) -> Scores:
        """Score essays."""
        limits.check_essays(len(body.essays), "The request", explained=body.explain)
        essays = [
            Essay(
                sent.id,
                cell_text(sent.text),
                prompt=ONLY_PROMPT if sent.prompt is None else sent.prompt,
                origin=Origin(f"essays[{index}]"),
            )
            for index, sent in enumerate(body.essays)
        ]
        for essay in essays:
            check_essay_length(essay.text, essay.place)
        asked = marker.with_extras(Extras(pass_mark=body.pass_mark, max_error=body.max_error))
        results = _while_wanted(request, asked.results(essays, _AT_ONCE))
        explained = _while_wanted(request, asked.explanations(essays, 1)) if body.explain else []
        return Scores(scores=_scores(essays, results, explained))

    @scoring_route("/score-file", openapi_extra={"requestBody": _FILE})
    def score_file(
        request: Request,
        content: Annotated[bytes, Depends(_file_content)],
        name: Annotated[str, Query(description="The file's name, which tells its format.")],
        text: Annotated[str, Query(description="The essay column.")] = "",
        ids: Annotated[str, Query(alias="id", description="The id column.")] = "",
        prompt: Annotated[str, Query(description="The prompt column.")] = "",
        prompt_name: Annotated[str, Query(description="Or else every essay's prompt.")] = "",
        sheet: Annotated[str, Query(description="The sheet of an XLSX file.")] = "",
        pass_mark: Annotated[str, Query(description=PASS_MARK)] = "",
        max_error: Annotated[float | None, Query(description=MAX_ERROR)] = None,
        names: Annotated[bool, Query(description="Whether `csv` keeps students' names.")] = False,
        explain: Annotated[bool, Query(description=EXPLAIN)] = False,
    ) -> FileScores:
        """Score a table, a document or a ZIP of documents, whose bytes are the body."""
        choices = Columns(*(choice.strip() or None for choice in (text, ids, prompt, sheet)))
        essays, notes = read_upload(name, content, choices)
        if prompt_name and choices.prompt is None:
            essays = [replace(essay, prompt=prompt_name) for essay in essays]
        limits.check_essays(len(essays), name, explained=explain)
        kept = columns_with_names(essays) if names else []
        asked = marker.with_extras(Extras(kept, False, pass_mark.strip() or None, max_error))
        results = _while_wanted(request, asked.results(essays, _AT_ONCE))
        explained = _while_wanted(request, asked.explanations(essays, 1)) if explain else []
        rows = list(map(asked.row, essays, results))
        answer = FileScores(
            scores=_scores(essays, results, explained),
            prompts=[spelling.get(name_key(marker.prompt_of(essay) or "")) for essay in essays],
            names=[essay.name for essay in essays],
            notes=notes + (unused_prompts(essays) if choices.prompt is None else []),
            doubts=[essay.origin.doubt for essay in essays],
            csv=csv_for_excel(asked.columns, rows),
        )
        if names:
            answer.table = [[*asked.columns], *rows]
        return answer

    # These two are the page's own, and may change.
    @app.post("/outline", include_in_schema=False)
    def outline(
        content: Annotated[bytes, Depends(_file_content)], name: str, sheet: str = ""
    ) -> Outline:
        return outline_of(name, content, sheet or None)

    @app.get("/about", include_in_schema=False)
    async def about() -> dict[str, Any]:
        return pages.about_scorer(scorer)

    @app.get("/health")
    async def health() -> Health:
        """Answers once the scorer is loaded."""
        return Health(status="ok")

    @app.get("/", include_in_schema=False)
    async def grader() -> HTMLResponse:
        return HTMLResponse(page)

    @app.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        return HTMLResponse(pages.api_page(app.openapi()))

    return app


async def _file_content(request: Request) -> bytes:
    """Take the body as the file, since the parser of forms would spool a large one to disk."""
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise HTTPException(415, "Send the file's bytes as the body, and not in a form.")
    return await request.body()


def _while_wanted(request: Request, coming: Iterable[_Item]) -> list[_Item]:
    """Gather the results, and stop the work when the client has gone."""
    done, looked = [], time.monotonic()
    for item in coming:
        done.append(item)
        if time.monotonic() - looked > _LOOK_SECONDS:
            if from_thread.run(request.is_disconnected):
                raise ClientDisconnect
            looked = time.monotonic()
    return done


def _scores(
    essays: Sequence[Essay], results: Sequence[Result], explained: Sequence[Explanation]
) -> list[Score]:
    def numbers(result: TraitResult) -> Any:
        label = {"label": result.label} if result.label else {}
        return dict(zip(FIELDS, cells(result), strict=True)) | label

    def extras(result: Result) -> Any:
        decided = {"p_pass": result.p_pass, "decision": result.decision} if result.decision else {}
        return decided | ({"notes": list(result.notes)} if result.notes else {})

    scores = [
        Score(
            id=essay.id,
            flags=list(result.flags),
            traits={name: numbers(trait) for name, trait in result.traits.items()},
            **numbers(result),
            **extras(result),
        )
        for essay, result in zip(essays, results, strict=True)
    ]
    for score, explanation in zip(scores, explained, strict=False):
        score.explanation = explanation.as_json()
    return scores
