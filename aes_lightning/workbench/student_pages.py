"""The page that a student is handed: the rubric, the essay with its notes, and a last word."""

from collections.abc import Iterable, Sequence

from aes_lightning.errors import InputError
from aes_lightning.templates import templates_of
from aes_lightning.text.corrections import HINTS, KINDS
from aes_lightning.text.prose import find_prose
from aes_lightning.workbench.margins import shown_notes
from aes_lightning.workbench.marked_text import marked_paragraphs
from aes_lightning.workbench.records import Assignment, MarginNote
from aes_lightning.workbench.standing_grade import StandingGrade
from aes_lightning.workbench.store import Store

PARTS = {
    "grade": "The overall grade",
    "rubric": "The level reached in each criterion",
    "next": "The next level's words",
    "essay": "The essay, with its comments",
    "corrections": "Corrections",
}
"""What the teacher can leave out of the pages, besides each kind of correction."""

_TEMPLATES = templates_of(__package__)
_TEMPLATES.globals |= {"KINDS": KINDS, "HINTS": HINTS}


def student_page(
    assignment: Assignment, standing: StandingGrade, notes: Sequence[MarginNote]
) -> str:
    """Render one student's part of a `document`. None of the scorer's arithmetic is on it."""
    stored, prose = standing.stored, find_prose(standing.stored.essay.text).text
    shown = shown_notes(assignment, stored, notes, prose)
    return _TEMPLATES.get_template("student.html").render(
        standing=standing,
        stored=stored,
        setup=assignment.setup,
        left_out=assignment.left_out,
        language=assignment.language,
        given={grade.trait: grade for grade in standing.grades if grade.value is not None},
        paragraphs=list(marked_paragraphs(prose, notes=shown)),
        kinds=[kind for kind in KINDS if any(note.kind == kind for note in shown)],
        has_notes=bool(shown),
    )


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
