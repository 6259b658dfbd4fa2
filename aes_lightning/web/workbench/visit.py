"""What every route is given, and the kinds of answer that it makes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, Depends, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from aes_lightning.io.limits import MAX_FILE_MB
from aes_lightning.web.server import TEMPLATES
from aes_lightning.workbench.agreement import scorer_notes, verdict_of
from aes_lightning.workbench.groups import marked_with
from aes_lightning.workbench.records import GoneError
from aes_lightning.workbench.scheduler import Scheduler
from aes_lightning.workbench.setup import MAX_ESSAYS
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.store.transaction import Transaction

# A standalone page has its styles and pictures inside it, and may run nothing.
_STANDALONE_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'"
)

Number = Annotated[int, Body(embed=True)]
UPLOAD_LIMITS = {"megabytes": MAX_FILE_MB, "essays": MAX_ESSAYS}


@dataclass(frozen=True)
class _Visit:
    store: Store
    scheduler: Scheduler
    root: str
    change_token: str
    """The token from before anything was read, so that a page never passes for newer than it is."""

    def frame(self, db: Transaction, number: int, after: int | None = None) -> dict[str, Any]:
        """Gather what all of an assignment's pages show: its steps, its scorer and the work.

        `after` is the essay that was saved last, which the page confirms from the store.
        """
        assignment, counts = db.assignment(number), db.counts(number)
        saved = next(iter(db.essays(assignment, [after], brief=True)), None) if after else None
        batch = saved and saved.marks.last_marking and saved.marks.last_marking.batch
        return {
            "assignment": assignment,
            "whole": db.assignment(assignment.whole),
            "questions": db.questions(assignment.whole),
            "piece": assignment.piece,
            "concerned": db.concerned(assignment),
            "setup": assignment.setup,
            "here": f"{self.root}/a/{number}",
            "counts": counts,
            "verdict": verdict_of(assignment, counts),
            "scorer_notes": scorer_notes(assignment),
            "activities": self.scheduler.activities(db.with_questions(number)),
            "saved": saved,
            "saved_at_once": len(marked_with(db, assignment, batch)) if batch else 0,
        }

    def parts_of(self, number: int) -> list[int]:
        """List the assignments whose work goes with this one's: itself, or all of its quiz."""
        with self.store.reading() as db:
            quiz = next((each.quiz for each in db.assignments() if each.id == number), None)
            return db.with_questions(quiz or number)

    def page(self, name: str, status: int = 200, /, **facts: Any) -> HTMLResponse:
        template = TEMPLATES.get_template(f"workbench/{name}.html")
        html = template.render(root=self.root, change_token=self.change_token, **facts)
        return HTMLResponse(html, status)

    def redirect(self, path: str, after: int | None = None) -> RedirectResponse:
        query = f"?after={after}" if after else ""
        return RedirectResponse(f"{self.root}{path}{query}", 303)

    def go(self, path: str) -> dict[str, str]:
        """Answer an action with the page to open next."""
        return {"go": f"{self.root}{path}"}


async def visit_of(request: Request) -> _Visit:
    store, scheduler = request.app.state.store, request.app.state.scheduler
    return _Visit(store, scheduler, request.scope["root_path"], scheduler.change_token)


Visit = Annotated[_Visit, Depends(visit_of)]


def standalone(path: Path) -> HTMLResponse:
    """Show a page that was made to be a file by itself, such as the report."""
    try:
        return standalone_html(path.read_bytes())
    except FileNotFoundError:
        raise GoneError("That page has not been made yet, or is being made again.") from None


def standalone_html(page: bytes) -> HTMLResponse:
    return HTMLResponse(page, headers={"Content-Security-Policy": _STANDALONE_POLICY})
