"""The grader: its routes and pages, and reading an upload from memory and into no log."""

import io
import ipaddress
import logging
import socket
import time
import zipfile
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from typing import Annotated, Any, TypeVar

from anyio import from_thread
from fastapi import Depends, FastAPI, HTTPException, Query, Request
from fastapi.responses import HTMLResponse
from starlette.requests import ClientDisconnect

from aes_lightning.core.essay import ONLY_PROMPT, Essay, Origin
from aes_lightning.core.results import Result, TraitResult, numbers_of
from aes_lightning.core.rubric import Trait
from aes_lightning.errors import Notes
from aes_lightning.intake.columns import Columns, name_columns, prompt_column
from aes_lightning.intake.outline import Outline, open_table
from aes_lightning.intake.questions import may_be_exports, read_exports
from aes_lightning.intake.quiz import Quiz, read_quiz
from aes_lightning.intake.reader import is_table, read_essays
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.limits import MAX_CHARACTERS, MAX_WORDS, LimitError, check_essay_length
from aes_lightning.io.rows import Row, Table, cell_text
from aes_lightning.io.writing import csv_for_excel
from aes_lightning.scoring.by_prompt import AnyScorer
from aes_lightning.scoring.concerns import PROMISE
from aes_lightning.scoring.explanations import Explanation
from aes_lightning.scoring.flags.checks import REASONS
from aes_lightning.scoring.marking import Extras, Marker, with_platforms_marks
from aes_lightning.text.phrases import counted, listed, name_key, quoted
from aes_lightning.web.messages import (
    DOCUMENTED,
    EXPLAIN,
    MAX_ERROR,
    PASS_MARK,
    Essays,
    FileScores,
    Health,
    Score,
    Scores,
    add_refusals,
    in_field,
)
from aes_lightning.web.server import LOOPBACK_NAMES, TEMPLATES, Guard, mount_static, server_for

# A file's limits are higher, but a request is held in memory.
MAX_BODY_MB = 10
MAX_UNPACKED_MB = 50
MAX_ESSAYS = 5_000
MAX_EXPLAINED = 200

_ABOUT = (
    f"Essays are neither stored nor logged. A request may have {MAX_BODY_MB} MB and "
    f"{MAX_ESSAYS:,} essays, each of {MAX_WORDS:,} words and {MAX_CHARACTERS:,} characters."
)
# Essays in one turn at the scorer, and how often it is asked whether the client is still there.
_AT_ONCE, _LOOK_SECONDS = 32, 0.01
_Item = TypeVar("_Item")
_FILE = {
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
}

log = logging.getLogger(__name__)


def create_app(scorer: AnyScorer, hosts: Collection[str] | None) -> FastAPI:
    """Make the grader. `hosts` are the names that it answers to, or None for any."""
    app = FastAPI(
        title="Essay grader",
        description=_ABOUT,
        version=version("aes_lightning"),
        docs_url=None,
        redoc_url=None,
    )
    app.add_middleware(Guard, hosts, MAX_BODY_MB, "To add one, use --allow-host.")
    add_refusals(app)
    mount_static(app)
    limits = {"MAX_BODY_MB": MAX_BODY_MB, "MAX_ESSAYS": MAX_ESSAYS}
    page = TEMPLATES.get_template("grader.html").render(about=about_scorer(scorer), limits=limits)
    marker = Marker(scorer)
    known = [question.name for question in marker.questions] or scorer.prompts
    spelling = {name_key(prompt): prompt for prompt in known}

    # A field that has nothing to say, such as `p_pass` with no pass mark, is left out.
    scoring_route = partial(app.post, responses=DOCUMENTED, response_model_exclude_unset=True)

    # Those that score are not async, so they run in threads and the others answer meanwhile.
    @scoring_route("/score")
    def score(body: Essays, request: Request) -> Scores:
        """Score essays."""
        _check_count(len(body.essays), "The request", explained=body.explain)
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
        answer = Scores(scores=_scores(asked, essays, results, explained))
        if obstacles := asked.obstacles(essays):
            answer.notes = obstacles
        return answer

    @scoring_route("/score-file", openapi_extra={"requestBody": _FILE})
    def score_file(
        request: Request,
        content: Annotated[bytes, Depends(_file_content)],
        name: Annotated[str, Query(description="The file's name, which tells its format.")],
        text: Annotated[str, Query(description="The essay column.")] = "",
        ids: Annotated[str, Query(alias="id", description="The id column.")] = "",
        prompt: Annotated[str, Query(description="The prompt column.")] = "",
        prompt_name: Annotated[
            str, Query(description="The prompt of the essays that have none there.")
        ] = "",
        sheet: Annotated[str, Query(description="The sheet of an XLSX file.")] = "",
        pass_mark: Annotated[str, Query(description=PASS_MARK)] = "",
        max_error: Annotated[float | None, Query(description=MAX_ERROR)] = None,
        names: Annotated[bool, Query(description="Whether `csv` keeps students' names.")] = False,
        explain: Annotated[bool, Query(description=EXPLAIN)] = False,
    ) -> FileScores:
        """Score a table, a document or a ZIP of documents, whose bytes are the body."""
        choices = Columns(*(choice.strip() or None for choice in (text, ids, prompt, sheet)))
        quiz, notes = read_quiz_upload(name, content, choices, marker)
        if quiz is None:
            essays, notes = read_upload(name, content, choices)
            essays, prompt_note = with_prompts(essays, choices.prompt, prompt_name, spelling)
        else:
            essays, prompt_note = quiz.answers, ""
        _check_count(len(essays), name, explained=explain)
        kept = columns_with_names(essays) if names else []
        has_notes = names and any(essay.origin.doubt or essay.notes for essay in essays)
        asked = marker.with_extras(Extras(kept, has_notes, pass_mark.strip() or None, max_error))
        asked = asked if quiz is None else asked.for_questions(quiz.questions)
        results = _while_wanted(request, asked.results(essays, _AT_ONCE))
        if quiz is not None:
            scored = with_platforms_marks(list(zip(essays, results, strict=True)), quiz)
            results = [result for _, result in scored]
        explained = _while_wanted(request, asked.explanations(essays, 1)) if explain else []
        columns, rows = asked.columns, list(map(asked.row, essays, results))
        if names and scorer.needs_prompt and not marker.is_for_quiz:
            columns = [*columns, "prompt"]
            for row, essay in zip(rows, essays, strict=True):
                row.append(spelling.get(name_key(essay.prompt)))
        notes += unused_prompts(essays) if choices.prompt is None and quiz is None else []
        answer = FileScores(
            scores=_scores(asked, essays, results, explained),
            prompts=[
                essay.prompt if quiz else spelling.get(name_key(marker.prompt_of(essay) or ""))
                for essay in essays
            ],
            names=[essay.name for essay in essays],
            notes=notes + asked.obstacles(essays),
            doubts=[essay.origin.doubt for essay in essays],
            csv=csv_for_excel(columns, rows),
        )
        if prompt_note:
            answer.prompt_note = prompt_note
        if names:
            answer.table = [[*columns], *rows]
        return answer

    # These two are the page's own, and may change.
    @app.post("/outline", include_in_schema=False)
    def outline(
        content: Annotated[bytes, Depends(_file_content)], name: str, sheet: str = ""
    ) -> Outline:
        """Outline a table for the page. Any other file has an empty outline."""
        _check_unpacked(name, content)
        file = InputFile(name, content)
        if not is_table(file, Columns()):
            return Outline()
        found, table = open_table(file, sheet or None)
        if (
            table
            and marker.is_for_quiz
            and marker.knows(read_quiz(table, known=marker.questions, zeros="ungraded"))
        ):
            return Outline(sheets=found.sheets, sheet=found.sheet)  # It has no column to choose.
        return found

    @app.get("/about", include_in_schema=False)
    async def about() -> dict[str, Any]:
        return about_scorer(scorer)

    @app.get("/health")
    async def health() -> Health:
        """Answers once the scorer is loaded."""
        return Health(status="ok")

    @app.get("/", include_in_schema=False)
    async def grader() -> HTMLResponse:
        return HTMLResponse(page)

    @app.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        # FastAPI's own page would load its scripts from another site.
        template = TEMPLATES.get_template("api.html")
        return HTMLResponse(template.render(api=app.openapi(), reasons=REASONS))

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
    marker: Marker,
    essays: Sequence[Essay],
    results: Sequence[Result],
    explained: Sequence[Explanation],
) -> list[Score]:
    def numbers(result: TraitResult) -> Any:
        label = {"label": result.label} if result.label else {}
        return numbers_of(result, missing=None) | label

    def extras(essay: Essay, result: Result) -> Any:
        decided = {"p_pass": result.p_pass, "decision": result.decision} if result.decision else {}
        made = [
            asdict(point) | {"words": words} for point, words in marker.points_made(essay, result)
        ]
        lists = {"notes": list(result.notes), "concerns": list(result.concerns), "points": made}
        unscreened = {} if result.screened else {"screened": False}
        return decided | {name: items for name, items in lists.items() if items} | unscreened

    scores = [
        Score(
            id=essay.id,
            flags=list(result.flags),
            traits={name: numbers(trait) for name, trait in result.traits.items()},
            **numbers(result),
            **extras(essay, result),
        )
        for essay, result in zip(essays, results, strict=True)
    ]
    for score, explanation in zip(scores, explained, strict=False):
        score.explanation = explanation.as_json()
    return scores


def about_scorer(scorer: AnyScorer) -> dict[str, Any]:
    """Describe the scorer. The page asks with each score, as the grader may be restarted."""
    prompts = scorer.prompts if scorer.needs_prompt else scorer.prompts[:1]
    questions = [question.name for question in Marker(scorer).questions]
    traits = [[p, list(map(_about_trait, scorer.traits_of(p)))] for p in questions or prompts]
    return {
        "traits": traits,
        "prompts": list(prompts) if scorer.needs_prompt else [],
        "isQuiz": bool(questions),
        "coverage": scorer.coverage,
        "language": scorer.language,
        "reasons": REASONS,
        "promise": PROMISE,
        "mostMegabytes": MAX_BODY_MB,
    }


def _about_trait(trait: Trait) -> dict[str, Any]:
    return {"name": trait.name, **asdict(trait.scale), "labels": trait.labels}


def read_upload(name: str, content: bytes, choices: Columns) -> tuple[list[Essay], list[str]]:
    """Read the essays, with notes that quote the file's cells and so are for the sender only."""
    _check_unpacked(name, content)
    notes = Notes()
    essays = read_essays([InputFile(name, content)], choices, notes, MAX_UNPACKED_MB)
    return essays, [note.worded(in_field) for note in notes]


def read_quiz_upload(
    name: str, content: bytes, choices: Columns, marker: Marker
) -> tuple[Quiz | None, list[str]]:
    """Read the upload as a quiz, if the scorer is for one and no column of essays was chosen."""
    _check_unpacked(name, content)
    files, notes = [InputFile(name, content)], Notes()
    if not (marker.is_for_quiz and may_be_exports(files, choices)):
        return None, []
    quiz = read_exports(files, choices, notes, "ungraded", known=marker.questions)
    return quiz if marker.knows(quiz) else None, [n.worded(in_field) for n in notes]


def columns_with_names(essays: Sequence[Essay]) -> list[str]:
    """List the columns that name the students, unless the names are the ids."""
    if all(essay.name in ("", essay.id) for essay in essays):
        return []
    every = list(dict.fromkeys(name for essay in essays for name in essay.origin.cells))
    rows = [Row(0, [essay.origin.cells.get(name, "") for name in every]) for essay in essays[:20]]
    return [every[column] for column in name_columns(Table("", "row", every, rows))]


def with_prompts(
    essays: list[Essay], column: str | None, chosen: str, known: Collection[str]
) -> tuple[list[Essay], str]:
    """Give the chosen prompt to each essay whose row names none of the scorer's, and say so."""
    if not chosen:
        return essays, ""
    lacking = [e for e in essays if column is None or name_key(e.prompt) not in known]
    ids = set(map(id, lacking))
    prompted = [replace(e, prompt=chosen) if id(e) in ids else e for e in essays]
    if column is None:
        return prompted, ""
    note = f"Each essay's prompt is from the column {quoted(column)}."
    if not lacking:
        return prompted, f"{note} All have one, so your choice of {quoted(chosen)} was not needed."
    return prompted, (
        f"{note} It has none of the scorer's for {counted(len(lacking), 'essay')}, scored as "
        f"{quoted(chosen)}, which you chose: {listed((e.name or e.id for e in lacking), 20)}."
    )


def unused_prompts(essays: Sequence[Essay]) -> list[str]:
    """Give a note if the file has a column of prompts that the essays were not scored by."""
    if not essays or (column := prompt_column(essays[0].origin.cells)) is None:
        return []
    prompts = dict.fromkeys(filter(None, (essay.origin.cells.get(column) for essay in essays)))
    used = [] if essays[0].prompt == ONLY_PROMPT else [essays[0].prompt]
    if len(set(map(name_key, [*used, *prompts]))) < 2:
        return []
    return [
        f"The column {quoted(column)} ({listed(map(quoted, prompts))}) was not used: all the "
        "essays were scored as answers to one prompt."
    ]


def _check_count(count: int, name: str, *, explained: bool) -> None:
    if explained and count > MAX_EXPLAINED:
        raise LimitError(
            f"{name} has {count:,} essays, past the limit of {MAX_EXPLAINED} that a request may "
            "have explained. Divide it, or use the command `explain`."
        )
    if count > MAX_ESSAYS:
        raise LimitError(
            f"{name} has {count:,} essays, past the limit of {MAX_ESSAYS:,} in a request. "
            "Divide it, or use the command `score`."
        )


def _check_unpacked(name: str, content: bytes) -> None:
    # What is no archive, or a damaged one, is left to its reader.
    with suppress(zipfile.BadZipFile, NotImplementedError, UnicodeError):
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_MB * 1_000_000:
            raise LimitError(f"{name} is past the limit of {MAX_UNPACKED_MB} MB, unpacked.")


def run(scorer: AnyScorer, listener: socket.socket, names: Sequence[str], ready: str) -> None:
    """Print `ready` once it can answer, and serve until interrupted."""
    address = listener.getsockname()[0]
    is_local = ipaddress.ip_address(address).is_loopback
    if not is_local:
        log.warning("Other machines can reach the grader, which has no login and no encryption.")
    app = create_app(scorer, [address, *LOOPBACK_NAMES, *names] if is_local else None)
    # Word lists and the like load on first use, which the first visitor should not wait for.
    scorer.score(["The first essay."], prompt=[scorer.prompts[0]])
    print(ready, flush=True)
    server_for(app).run([listener])
