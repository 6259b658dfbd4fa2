"""The grades and codes of a file: which are taken into the ledger, and their leaving with it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from aes_lightning.core.essay import Essay, Grade
from aes_lightning.intake.grades import is_code, is_ungraded
from aes_lightning.workbench.ledger import Entry, Grades, as_written, in_force, replay
from aes_lightning.workbench.records import Assignment, StoredEssay, Upload
from aes_lightning.workbench.setup import Setup
from aes_lightning.workbench.store.transaction import Transaction

_LONGEST_CODE = 40


class Taking(NamedTuple):
    """What a file adds to the ledger."""

    entries: list[tuple[int, Entry]]
    returned: int = 0
    """How many students have in it a grade that was issued from here, which is not taken."""
    outdated: Sequence[str] = ()
    """Those of them whose essay does not have that grade now. The teacher may mean it anew."""
    overruled: int = 0
    """How many of its grades give way to what the teacher decided here, or to a newer file's."""


def grades_to_take(
    db: Transaction,
    assignment: Assignment,
    upload: Upload,
    rows: Mapping[int, Essay],
    *,
    only_late: bool = False,
) -> Taking:
    """Make the entries for a file's rows, which are by the ids of their submissions.

    `only_late` is for a gradebook that was added before: only students new to it get its grades.
    """
    setup, traits, ledger = assignment.setup, assignment.setup.rubric.names, db.ledger(assignment)
    essays = {stored.id: stored for stored in db.essays(assignment, brief=True)}
    by_student, named = defaultdict(list), db.named_students(assignment.id)
    for stored in essays.values():
        by_student[stored.student].append(stored)
    entries, returned, outdated, overruled = [], 0, [], 0
    for stored in (essays[essay] for essay in rows if essay in essays):
        theirs, entry = by_student[stored.student], Entry("grade", "file", file=upload.id)
        entry = entry._replace(file_name=upload.name, saw_scorer=stored.marks.saw_scorer)
        histories = [ledger.get(other.id, []) for other in theirs]
        # Version 1 has no times. What it took from its files, or passed over, stays as it is
        # until the teacher says that the essay is another student's.
        is_old = any(e.made_at is None and e.source != "person" for h in histories for e in h)
        if only_late and is_old and not (stored.is_joined or stored.student in named):
            continue
        if code := _code_in(rows[stored.id], stored, setup):
            # It excuses the student, whichever essay they send.
            others = [other for other in theirs if other is stored or other.id not in rows]
            coded = [other for other in others if upload.id not in other.marks.files]
            entries += [(s.id, entry._replace(action="code", grades=(code,))) for s in coded]
        elif not (only_late and any(upload.id in other.marks.files for other in theirs)):
            given, history = _grades_in(rows[stored.id], setup), ledger.get(stored.id, [])
            ours = _issued_from_here(stored, history, histories)
            grades = tuple(grade for grade in given if (grade.trait, grade.written) not in ours)
            if grades:
                entries.append((stored.id, entry := entry._replace(grades=grades)))
                if not _are_among(grades, replay([*history, entry], setup.rubric).grades):
                    overruled += 1
            if passed_over := [grade for grade in given if grade not in grades]:
                returned += 1
                if not _are_among(passed_over, stored.marks.settled(traits)):
                    outdated.append(stored.who)
    return Taking(entries, returned, outdated, overruled)


def is_on_old_scale(db: Transaction, assignment: Assignment, rows: Mapping[int, Essay]) -> bool:
    """Tell whether most rows repeat an earlier file's grades as they were before being mapped."""
    ledger, repeats = db.ledger(assignment, list(rows)), []
    mapped = [essay for essay in ledger if any(entry.mapping for entry in ledger[essay])]
    for stored in db.essays(assignment, mapped, brief=True):
        now = as_written(grade for grade in stored.marks.grades if grade.source == "file")
        before = {
            (new.trait, old)
            for entry in ledger[stored.id]
            for _, old, new in entry.mapping
            if new and new.trait in now and old not in (new.written, now[new.trait])
        }
        if before and (given := as_written(_grades_in(rows[stored.id], assignment.setup))):
            repeats.append(not before.isdisjoint(given.items()))
    return sum(repeats) > len(repeats) / 2


def inherited_codes(
    db: Transaction, assignment: Assignment, new: Collection[int]
) -> Iterator[tuple[int, Entry]]:
    """Give these submissions the codes that their students' other essays have."""
    essays = db.essays(assignment, brief=True)
    coded = {
        stored.student: stored for stored in essays if stored.marks.code and stored.id not in new
    }
    ledger = db.ledger(assignment, [stored.id for stored in coded.values()])
    for stored in (stored for stored in essays if stored.id in new and stored.student in coded):
        other = coded[stored.student]
        for entry in ledger[other.id]:
            if entry.action == "code" and entry.file in other.marks.files:
                yield stored.id, entry


def withdrawals(
    essays: Iterable[StoredEssay], uploads: Sequence[Upload]
) -> Iterator[tuple[int, Entry]]:
    """Make the entries that take these files' grades and codes away from these essays."""
    for stored in essays:
        for upload in uploads:
            if upload.id in stored.marks.files:
                yield stored.id, Entry("withdraw", "file", file=upload.id, file_name=upload.name)


def count_moved(
    db: Transaction, assignment: Assignment, entries: Sequence[tuple[int, Entry]]
) -> int:
    """Count the essays whose grade, other than the scorer's of the moment, these would change."""
    traits, ledger = assignment.setup.rubric.names, db.ledger(assignment, [e for e, _ in entries])

    def settled(history: Sequence[Entry]) -> dict[str, str]:
        marks = replay(history, assignment.setup.rubric)
        # A quiz's total is in its ledger only as it was issued.
        if assignment.is_quiz and marks.issued and not marks.code:
            return as_written(marks.issued.grades)
        return as_written(marks.settled(traits))

    histories = ((ledger.get(essay, []), entry) for essay, entry in entries)
    return sum(settled(history) != settled([*history, entry]) for history, entry in histories)


def _are_among(grades: Iterable[Grade], others: Grades) -> bool:
    return as_written(grades).items() <= as_written(others).items()


def _grades_in(row: Essay, setup: Setup) -> Grades:
    """Give a row's grades as their scales spell them."""
    return tuple(
        replace(grade, written=trait.written(grade.value))
        for trait in setup.rubric.traits
        for grade in row.grades
        if grade.trait == trait.name and grade.value is not None
    )


def _code_in(row: Essay, stored: StoredEssay, setup: Setup) -> Grade | None:
    """Find a word such as `ABS` in place of the main grade. A slip counts where there is none."""
    main = next((grade for grade in row.grades if grade.trait == setup.main.name), None)
    if main is None or main.value is not None or is_ungraded(main):
        return None
    if (stored.is_graded or stored.marks.kept) and not is_code(setup.main, main.written):
        return None
    return replace(main, written=main.written[:_LONGEST_CODE])


def _issued_from_here(
    stored: StoredEssay, history: Sequence[Entry], histories: Sequence[Sequence[Entry]]
) -> set[tuple[str, str]]:
    """List the traits and grades that a platform's export may only be giving back for a student.

    A grade that came from a file, and that nothing has replaced, is the teacher's in any file.
    `history` is this submission's ledger, and `histories` are those of all the student's.
    """
    issues = [e for h in histories for e in (*h, *in_force(h)) if e.action == "issue"]
    issued = {(grade.trait, grade.written) for entry in issues for grade in entry.grades}
    its_issues = [entry for entry in in_force(history) if entry.action == "issue"]
    last = its_issues[-1].grades if its_issues else ()
    from_files = as_written(grade for grade in last if grade.source == "file")
    from_files |= as_written(grade for grade in stored.marks.grades if grade.source == "file")
    return issued - from_files.items()
