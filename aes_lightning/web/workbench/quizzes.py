"""The pages that only a quiz has: its questions, and one student's response to them all."""

from typing import NamedTuple

from fastapi import APIRouter
from fastapi.responses import Response

from aes_lightning.web.workbench.review import other_students
from aes_lightning.web.workbench.visit import Visit
from aes_lightning.workbench.agreement import Verdict, verdict_of
from aes_lightning.workbench.quizzes import responses_with_text
from aes_lightning.workbench.records import Assignment, Counts, GoneError
from aes_lightning.workbench.review import lines_of
from aes_lightning.workbench.store.transaction import Transaction

router = APIRouter()


class _Progress(NamedTuple):
    """How far the marking of one question has come."""

    question: Assignment
    counts: Counts
    verdict: Verdict
    settled: int
    scored: int
    drafts: int
    unread: int
    is_open: bool
    """Whether any answer still needs the teacher."""


@router.get("/a/{number}/questions")
def questions(visit: Visit, number: int) -> Response:
    with visit.store.reading() as db:
        frame = visit.frame(db, number)
        if not frame["assignment"].is_quiz:
            raise GoneError("This assignment is no quiz.")
        listed = [_progress_of(db, question) for question in frame["questions"]]
    return visit.page("questions", **frame, listed=listed)


@router.get("/a/{number}/responses/{response}")
def one_response(visit: Visit, number: int, response: int) -> Response:
    with visit.store.reading() as db:
        frame = visit.frame(db, number)
        quiz = frame["assignment"]
        stored = db.essay(quiz, response)
        if not quiz.is_quiz:
            raise GoneError("This assignment is no quiz.")
        [line] = responses_with_text(db, quiz, response)
        others = other_students(lines_of(db, quiz), stored)
    return visit.page(
        "response", **frame, line=line, stored=stored, standing=line.standing, other_students=others
    )


def _progress_of(db: Transaction, question: Assignment) -> _Progress:
    lines, counts = lines_of(db, question), db.counts(question.id)
    marked = [line.standing for line in lines if line.standing.main]
    settled = sum(standing.is_settled for standing in marked)
    drafts = sum(standing.is_draft for standing in marked)
    return _Progress(
        question,
        counts,
        verdict_of(question, counts),
        settled,
        len(marked) - settled - drafts,
        drafts,
        sum(line.must_be_read for line in lines),
        not question.finished
        and any(line.must_be_read or line.is_unmarked or line.standing.is_draft for line in lines),
    )
