"""The files that a finished assignment offers, each made by a background task.

Those that need the scorer import it when they run, since it loads torch.
"""

import io
import re
import time
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

from aes_lightning.errors import InputError
from aes_lightning.files import replacing
from aes_lightning.intake.filling import COMMENT, graded_by
from aes_lightning.intake.grade_column import grade_cell
from aes_lightning.intake.gradebook import Gradebook
from aes_lightning.intake.tables import GRADED_BY, graded_by_heading
from aes_lightning.io.rows import distinct_names
from aes_lightning.io.tables import read_table
from aes_lightning.io.writing import Cell, write_table
from aes_lightning.text.phrases import natural_order
from aes_lightning.workbench.previews import check_column
from aes_lightning.workbench.quizzes import responses_with_text
from aes_lightning.workbench.records import (
    STEP_SECONDS,
    Assignment,
    Download,
    Picks,
    Progress,
    Task,
)
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.standing_grade import StandingGrade, standing_grades
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.store.transaction import Transaction
from aes_lightning.workbench.student_pages import document, margins_of, student_page
from aes_lightning.workbench.students import students_to_match

_Notes = defaultdict[str, list[str]]
_HELD = "Held until you have read the marked passage"
_REPRINTED = "Take care who sees these pages, which have a passage that was marked"


def downloads_of(db: Transaction, assignment: Assignment) -> list[Task]:
    """List the files that an assignment offers, each as the task that makes it."""
    if not assignment.finished or assignment.quiz:
        return []
    kinds = [
        ("sheet", upload.id)
        for upload in db.uploads(assignment.id)
        if upload.state == "added" and upload.preview
        if upload.preview.kind in ("sheet", "gradebook")
    ]
    kinds += [("class", 0), ("pages", 0), ("grades", 0)]
    if assignment.learning and assignment.is_up_to_date:
        if assignment.learning.estimate:
            kinds.append(("report", 0))
        kinds.append(("scorer", 0))
    return [Task(kind, assignment.id, upload, assignment.edition) for kind, upload in kinds]


def fill_sheet(store: Store, task: Task) -> None:
    """Fill in the teacher's sheet or gradebook."""
    assignment, class_grades = _class_of(store, task)
    with store.reading() as db:
        upload, essay_in = db.upload(assignment.id, task.subject), db.essays_by_row(task.subject)
        named, ledger = db.named_students(assignment.id), db.ledger(assignment)
    assert upload.preview is not None
    picks, notes = upload.preview.picks, _Notes(list)
    file = store.read_upload(assignment.id, upload)
    table = read_table(file, picks.sheet)
    book = Gradebook(file, table, distinct_names(table).get(picks.id or ""))
    columns = _columns_to_fill(book, picks, assignment.setup, notes)
    if upload.preview.kind == "gradebook":
        in_row = _rows_of_gradebook(book, class_grades, named, notes)
    else:
        by_number = _rows_of_sheet(essay_in, class_grades, notes)
        in_row = {n: by_number[r.number] for n, r in enumerate(table.rows) if r.number in by_number}
    essays = {
        row: replace(standing.stored.essay, id=standing.stored.who, name="", grades=standing.grades)
        for row, standing in in_row.items()
    }
    comments = {row: standing.stored.marks.comment for row, standing in in_row.items()}
    earlier_comments = {
        row: {entry.comment for s in standing.submissions for entry in ledger.get(s.id, ())}
        for row, standing in in_row.items()
    }
    # Where the ledger has a code, there is a grade only if a person has overruled that.
    overruled = {
        row
        for row, standing in in_row.items()
        if standing.main
        if any(e.action == "code" for s in standing.submissions for e in ledger.get(s.id, ()))
    }
    # The ledger has weighed the file's own grades, so each cell gets the standing one.
    filled = book.fill(
        essays,
        assignment.setup.rubric,
        columns,
        overwrite="everything",
        overruled_codes=overruled,
        zeros=picks.zeros,
        comments=comments,
        earlier_comments=earlier_comments,
        says_who_graded=picks.says_who_graded,
    )
    notes |= {"Changed": filled.changed, "Kept as the file has them": filled.kept}
    notes |= {"Before you import it": filled.notes, _HELD: _held_grades(in_row.values())}
    for row in filled.blank:
        if row in essays:
            notes["Left blank"].append(essays[row].id)
        else:
            notes["Rows with no essay here"].append(book.student(row))
    name = PurePath(filled.file.name)
    _keep(store, task, f"{name.stem} - graded{name.suffix}", filled.file.content, notes)


def write_grades(store: Store, task: Task) -> None:
    """Write a workbook of every essay's grade, and of who gave it."""
    assignment, class_grades = _class_of(store, task)
    questions, answers = _answers_of(store, assignment)
    setup = assignment.setup
    names = [*setup.rubric.names, *(question.setup.name for question in questions)]
    givers = map(graded_by_heading, names) if len(names) > 1 else [GRADED_BY]
    columns = ["Id", "Name", *names, *givers, COMMENT, "Not read, though", "Notes"]
    rows = [_row_of_grades(s, setup, questions, answers[s.stored.id]) for s in class_grades]
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "table.xlsx")
        write_table(path, columns, rows)
        content = path.read_bytes()
    _keep(store, task, f"{setup.name} - grades.xlsx", content, {_HELD: _held_grades(class_grades)})


def write_pages(store: Store, task: Task) -> Iterator[Progress]:
    """Write a page for each student: as a file each, or for the kind `class` in one to print."""
    (assignment, class_grades), last = _class_of(store, task), time.monotonic()
    questions, answers = _answers_of(store, assignment)
    with store.reading() as db:
        margins = margins_of(db, assignment)
    with_page, notes = [], _Notes(list)
    for standing in (standing for standing in class_grades if standing.counts):
        parts = [standing, *answers[standing.stored.id]]
        if standing.is_held:
            notes[_HELD].append(standing.stored.who)
        elif any(s.grades or s.stored.marks.comment or s.stored.has_comments for s in parts):
            with_page.append(standing)
            if any(part.stored.concerns for part in parts):
                notes[_REPRINTED].append(standing.stored.who)
        else:
            notes["No page, having no grade and no comment"].append(standing.stored.who)
    pages = []
    for standing in with_page:
        page = student_page(assignment, standing, margins, questions, answers[standing.stored.id])
        pages.append((standing.stored.who, page))
        if time.monotonic() - last > STEP_SECONDS:
            yield Progress(len(pages), len(with_page))
            last = time.monotonic()
    name = assignment.setup.name
    if task.kind == "class":
        in_order = (page for _, page in sorted(pages, key=lambda pair: natural_order(pair[0])))
        _keep(store, task, f"{name} - pages to print.html", document(name, in_order), notes)
    else:
        _keep(store, task, f"{name} - students' pages.zip", _zip_pages(pages), notes)


def _zip_pages(pages: Sequence[tuple[str, str]]) -> bytes:
    from aes_lightning.scoring.explanations.pages import page_name

    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, (who, page) in enumerate(pages, start=1):
            archive.writestr(page_name(number, who), document(who, [page]))
    return content.getvalue()


def write_report(store: Store, task: Task) -> None:
    """Write the report on how well the scorer agrees with the teacher."""
    from aes_lightning.workbench.learning import blind_report

    with store.reading() as db:
        name = db.assignment(task.assignment).setup.name
    _keep(store, task, f"{name} - report.html", blind_report(store, task.assignment).encode())


def zip_scorer(store: Store, task: Task) -> None:
    """Pack the scorer as a ZIP, for `score`, `serve` and `--prior`."""
    from aes_lightning.workbench.learning import kept_scorer

    with store.reading() as db:
        assignment = db.assignment(task.assignment)
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        kept_scorer(folder := store.scorer_path(assignment.id, assignment.learned))
        for path in sorted(folder.iterdir()):
            archive.write(path, f"scorer/{path.name}")
    _keep(store, task, f"{assignment.setup.name} - scorer.zip", content.getvalue())


# The function that makes each kind of download.
MAKERS: dict[str, Callable[[Store, Task], Any]] = {
    "sheet": fill_sheet,
    "grades": write_grades,
    "class": write_pages,
    "pages": write_pages,
    "report": write_report,
    "scorer": zip_scorer,
}


def _class_of(store: Store, task: Task) -> tuple[Assignment, list[StandingGrade]]:
    with store.reading() as db:
        assignment = db.assignment(task.assignment)
        essays, concerned = db.essays(assignment), db.concerned(assignment)
    return assignment, standing_grades(assignment, essays, concerned)


def _answers_of(
    store: Store, assignment: Assignment
) -> tuple[list[Assignment], defaultdict[int, list[StandingGrade]]]:
    """Give a quiz's questions, and the answers in each response. Other assignments have none."""
    answers: defaultdict[int, list[StandingGrade]] = defaultdict(list)
    with store.reading() as db:
        for line in responses_with_text(db, assignment) if assignment.is_quiz else ():
            answers[line.stored.id] = [answer.standing for answer in line.answers]
        return db.questions(assignment.id), answers


def _keep(
    store: Store,
    task: Task,
    name: str,
    content: bytes,
    notes: Mapping[str, list[str]] | None = None,
) -> None:
    """Keep a download, unless the assignment has been reopened since the task began."""
    # Every system allows such a name.
    name = " ".join(re.sub(r'[\x00-\x1f<>:"/\\|?*]', " ", name).split())[-150:]
    listed = {heading: students for heading, students in (notes or {}).items() if students}
    with store.writing() as db:
        assignment = db.assignment(task.assignment)
        if assignment.finished and assignment.edition == task.stamp:
            with replacing(store.download_path(task.assignment, task.kind, task.subject)) as path:
                path.write_bytes(content)
            db.save_download(task, Download(name, listed))


def _columns_to_fill(
    book: Gradebook, picks: Picks, setup: Setup, notes: _Notes
) -> dict[str, int | None]:
    """Give each trait's column, or None for a new one. A gradebook gains only the main grade's."""
    headings = distinct_names(book.table)
    columns: dict[str, int | None] = {}
    for trait in setup.rubric.traits:
        if heading := picks.grades.get(trait.name):
            try:
                check_column(book, headings[heading], trait, has_slips=True)
                columns[trait.name] = headings[heading]
            except InputError:
                # The scale has been changed since the file was added.
                if book.table.export.is_imported:
                    raise
                columns[trait.name] = None
                notes["On the old scale, so a new column has the grades"].append(heading)
        elif picks.text or trait is setup.main:
            columns[trait.name] = None
    return columns


def _rows_of_gradebook(
    book: Gradebook,
    class_grades: Sequence[StandingGrade],
    named: Mapping[int, tuple[str, str]],
    notes: _Notes,
) -> dict[int, StandingGrade]:
    """Match the students to a gradebook, and give their grades by the index of their row."""
    counting = [standing for standing in class_grades if standing.counts]
    matches = book.match(list(students_to_match(counting, named).values()), needs_one=False)
    for index, cause in matches.causes.items():
        notes["Essays with no sure match in it"].append(f"{counting[index].stored.who} ({cause})")
    return {row: counting[index] for index, row in matches.rows.items()}


def _rows_of_sheet(
    essay_in: Mapping[int, int], class_grades: Sequence[StandingGrade], notes: _Notes
) -> dict[int, StandingGrade]:
    """Give each row its essay's grade, or that of its student's later one which has no row."""
    by_id, with_row = {grade.stored.id: grade for grade in class_grades}, set(essay_in.values())
    rowless = {
        standing.stored.student: standing
        for standing in class_grades
        if standing.counts and standing.stored.id not in with_row
    }
    in_row = {row: rowless.get(by_id[n].stored.student, by_id[n]) for row, n in essay_in.items()}
    placed = {standing.stored.id for standing in in_row.values()}
    for stored in (standing.stored for standing in rowless.values()):
        heading = "By another submission" if stored.id in placed else "Essays with no row in it"
        notes[heading].append(stored.who)
    return in_row


def _row_of_grades(
    standing: StandingGrade,
    setup: Setup,
    questions: Sequence[Assignment],
    answers: Sequence[StandingGrade],
) -> list[Cell]:
    essay, marks = standing.stored.essay, standing.stored.marks
    given = {grade.trait: grade for grade in standing.grades}
    grades = [(trait, given.get(trait.name)) for trait in setup.rubric.traits]
    marked = {answer.stored.assignment: answer.main for answer in answers}
    grades += [(question.setup.main, marked.get(question.id)) for question in questions]
    cells = [grade_cell(trait, grade.value if grade else None) for trait, grade in grades]
    cells += [graded_by(grade) for _, grade in grades]
    unread = marks.issued.unread if marks.issued else ()
    notes = list(essay.notes)
    if marks.code and not standing.grades:
        notes.insert(0, f"Its file has \u201c{marks.code}\u201d for a grade.")
    if not standing.counts:
        notes.insert(0, "Another submission of this student's counts.")
    names = {question.id: question.setup.name for question in questions}
    commented = (answer.stored for answer in answers if answer.stored.marks.comment)
    on_answers = "\n".join(f"{names[s.assignment]}: {s.marks.comment}" for s in commented)
    said = [marks.comment or on_answers, ", ".join(unread), " ".join(notes)]
    return [essay.id, standing.stored.known_as or essay.name, *cells, *said]


def _held_grades(class_grades: Iterable[StandingGrade]) -> list[str]:
    return [s.stored.who for s in class_grades if s.counts and s.is_held and s.main is None]
