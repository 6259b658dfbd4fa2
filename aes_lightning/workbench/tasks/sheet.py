"""The teacher's own sheet or gradebook, filled in."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import PurePath

from aes_lightning.core.essay import Essay, Grade, GradeSource
from aes_lightning.core.rubric import Rubric
from aes_lightning.intake.gradebook import Gradebook
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.rows import distinct_names
from aes_lightning.io.tables import read_table
from aes_lightning.workbench.assignments import find_assignment
from aes_lightning.workbench.background.task import Task
from aes_lightning.workbench.essays import StoredEssay, entries_of, essays_of
from aes_lightning.workbench.intake.reading import check_column
from aes_lightning.workbench.intake.uploads import find_upload
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.tasks.keeping import keep

_Notes = defaultdict[str, list[str]]


def run(store: Store, task: Task) -> None:
    with store.reading() as db:
        setup = find_assignment(db, task.assignment).setup
        upload = find_upload(db, task.assignment, task.subject)
        essays = {essay.id: essay for essay in essays_of(db, task.assignment)}
        entries = entries_of(db, task.assignment)
        query = "SELECT number, essay FROM sheet_rows WHERE upload = ?"
        essay_in = dict(map(tuple, db.execute(query, [upload.id])))
    assert upload.preview is not None
    picks = upload.preview.picks
    file = InputFile(upload.name, store.upload_path(task.assignment, upload.id).read_bytes())
    table = read_table(file, picks.sheet)
    columns, notes = distinct_names(table), defaultdict[str, list[str]](list)
    book = Gradebook(file, table, columns.get(picks.id or ""))
    places: dict[str, int | None] = {}
    for trait in setup.traits:
        if heading := picks.grades.get(trait.name):
            # The scale may have been changed since the file was added.
            check_column(book, columns[heading], trait, has_slips=True)
            places[trait.name] = columns[heading]
        elif picks.text or trait is setup.main:
            places[trait.name] = None
    if upload.preview.kind == "gradebook":
        ids, matches = list(entries), book.match([*entries.values()])
        in_row = {row: essays[ids[n]] for n, row in matches.rows.items()}
        for index, why in matches.causes.items():
            notes["Essays with no sure match in it"].append(f"{essays[ids[index]].who} ({why})")
    else:
        by_number = _own_rows(essay_in, essays, notes)
        in_row = {n: by_number[r.number] for n, r in enumerate(table.rows) if r.number in by_number}

    comments = {row: essay.comment for row, essay in in_row.items()}
    filled = book.fill(
        {row: _graded(essay, setup) for row, essay in in_row.items()},
        Rubric(tuple(setup.traits)),
        places,
        overwrite="corrected" if picks.takes_grades else "everything",
        comments=comments if picks.says_who_graded else None,
    )
    notes |= {"Changed": filled.changed, "Kept as the file has them": filled.kept}
    for row in filled.blank:
        if row in in_row:
            notes["Left blank"].append(in_row[row].who)
        else:
            notes["Rows with no essay here"].append(book.student(row))
    name, listed = PurePath(filled.file.name), {k: who for k, who in notes.items() if who}
    keep(store, task, f"{name.stem} - graded{name.suffix}", filled.file.content, listed)


def _graded(essay: StoredEssay, setup: Setup) -> Essay:
    final = essay.final
    source: GradeSource = "file" if essay.origin == "file" else "person"
    source = "scorer" if final and final.graded_by == "scorer" else source
    given = final.grade.items() if final else ()
    grades = tuple(Grade(trait, setup.scores[trait][grade], source) for trait, grade in given)
    return Essay(essay.who, "", grades)


def _own_rows(
    essay_in: Mapping[int, int], essays: Mapping[int, StoredEssay], notes: _Notes
) -> dict[int, StoredEssay]:
    """Each row's essay, or its student's submission that counts, if that has no row of its own."""
    with_row = set(essay_in.values())
    others = [own for own in essays.values() if not (own.id in with_row or own.is_superseded)]
    of_student = {own.student: own for own in others if own.student}
    in_row = {row: of_student.get(essays[n].student, essays[n]) for row, n in essay_in.items()}
    placed = {essay.id for essay in in_row.values()}
    for essay in others:
        is_placed = essay.id in placed
        notes["By another submission" if is_placed else "Essays with no row in it"].append(
            essay.who
        )
    return in_row
