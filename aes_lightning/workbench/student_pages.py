"""The page that a student is handed: the rubric, the essay with its notes, and a last word."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from aes_lightning.errors import InputError
from aes_lightning.templates import templates_of
from aes_lightning.text.corrections import HINTS, KINDS
from aes_lightning.text.prose import find_prose
from aes_lightning.workbench.margins import shown_notes
from aes_lightning.workbench.marked_text import Stretch, marked_paragraphs
from aes_lightning.workbench.records import Assignment, MarginNote, StoredEssay
from aes_lightning.workbench.standing_grade import StandingGrade
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.store.transaction import Transaction

PARTS = {
    "grade": "The overall grade",
    "rubric": "The level reached in each criterion",
    "next": "The next level's words",
    "essay": "The essay, with its comments",
    "corrections": "Corrections",
}
"""What the teacher can leave out of the pages, besides each kind of correction."""
QUIZ_PARTS = {"grade": "The total", "rubric": "Each question's mark", "essay": "The answers"}
Margins = defaultdict[int, list[MarginNote]]

_TEMPLATES = templates_of(__package__)
_TEMPLATES.globals |= {"KINDS": KINDS, "HINTS": HINTS}


def margins_of(
    db: Transaction, assignment: Assignment, ids: Sequence[int] | None = None
) -> Margins:
    """Load the notes of these essays or of all, or of the answers in a quiz."""
    margins: Margins = defaultdict(list)
    for part in db.with_questions(assignment.id):
        margins |= db.margin_notes(part, ids)
    return margins


def student_page(
    assignment: Assignment,
    standing: StandingGrade,
    margins: Margins,
    questions: Sequence[Assignment] = (),
    answers: Sequence[StandingGrade] = (),
) -> str:
    """Render one student's part of a `document`. None of the scorer's arithmetic is on it."""
    facts = {
        "standing": standing,
        "stored": standing.stored,
        "setup": assignment.setup,
        "left_out": assignment.left_out,
    }
    if assignment.is_quiz:
        by_id = {question.id: question for question in questions}
        pairs = ((by_id[answer.stored.assignment], answer) for answer in answers)
        parts = [(q, answer, *_marked(q, answer.stored, margins)) for q, answer in pairs]
        return _TEMPLATES.get_template("quiz.html").render(**facts, parts=parts)
    paragraphs, shown = _marked(assignment, standing.stored, margins)
    return _TEMPLATES.get_template("student.html").render(
        **facts,
        language=assignment.language,
        given={grade.trait: grade for grade in standing.grades if grade.value is not None},
        paragraphs=paragraphs,
        kinds=[kind for kind in KINDS if any(note.kind == kind for note in shown)],
        has_notes=bool(shown),
    )


def _marked(
    assignment: Assignment, stored: StoredEssay, margins: Margins
) -> tuple[list[list[Stretch]], list[MarginNote]]:
    prose = find_prose(stored.essay.text).text
    shown = shown_notes(assignment, stored, margins[stored.id], prose)
    return list(marked_paragraphs(prose, notes=shown)), shown


def document(title: str, pages: Iterable[str]) -> bytes:
    """Put pages in one file that needs no other, and prints each from a new sheet."""
    html = _TEMPLATES.get_template("pages.html").render(title=title, pages=pages)
    return html.encode(errors="replace")


def leave_out(store: Store, number: int, part: str, *, is_left_out: bool) -> None:
    """Drop a part or a kind of correction from every page of an assignment, or bring it back."""
    if part not in PARTS and part not in KINDS:
        raise InputError("The pages have no such part. Reload this one.")
    with store.writing() as db:
        assignment = db.assignment(number)
        assignment.check_unfinished()
        others = assignment.left_out - {part}
        db.save_left_out(number, others | {part} if is_left_out else others)
