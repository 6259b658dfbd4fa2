"""What `score --into` checks before it scores, and what it writes and says afterwards."""

import logging
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from aes_lightning.cli.options import check_output_file
from aes_lightning.console import say
from aes_lightning.core.essay import Essay, Grade
from aes_lightning.core.results import CONCERN, Result
from aes_lightning.core.rubric import Rubric, ScoreScale, Trait
from aes_lightning.errors import InputError, Notes, logged
from aes_lightning.files import replacing
from aes_lightning.intake.columns import Columns, named_column
from aes_lightning.intake.gradebook import Gradebook
from aes_lightning.intake.grades import plain_number
from aes_lightning.intake.quiz import Quiz
from aes_lightning.intake.reader import is_table
from aes_lightning.intake.students import Matches
from aes_lightning.intake.tables import graded_by_columns
from aes_lightning.io.editing import XLSX_SUFFIXES, is_editable
from aes_lightning.io.input_file import load_file, read_text
from aes_lightning.io.rows import is_number
from aes_lightning.scoring.marking import Marker
from aes_lightning.scoring.totals import TOTAL, given_mark, scales_of, total_of, total_trait
from aes_lightning.text.phrases import counted, listed
from aes_lightning.text.repeats import indices_by_key

log = logging.getLogger(__name__)


def check_copy(output: Path | None, gradebook: Path, files: Sequence[Path]) -> None:
    suffix = gradebook.suffix.lower()
    if output is None:
        if suffix in XLSX_SUFFIXES:
            raise InputError(f"Name the filled copy of {gradebook} with -o, as in -o out{suffix}.")
        return
    suffix = suffix if is_editable(load_file(gradebook)) else ".csv"
    if output.is_dir() or output.suffix.lower() != suffix:
        raise InputError(f"Cannot write {output}: the copy of {gradebook} must end in {suffix}.")
    check_output_file(output, [gradebook, *files])


class Target(NamedTuple):
    """The column to fill, and each essay's row."""

    book: Gradebook
    column: int
    matches: Matches
    rubric: Rubric


def open_gradebook(
    path: Path,
    column: str,
    essays: Sequence[Essay],
    rubric: Rubric,
    files: Sequence[Path],
    names: Columns,
) -> Target:
    """Refuse what can be refused before any essay is scored."""
    traits = {rubric.traits_of(essay.prompt)[0] for essay in essays if essay.text}
    advice = "Train it on the gradebook's scale; --low and --high state ends that no essay reached."
    with logged(Notes()) as notes:
        book, place = _open(path, column, files, names, notes)
        matches = book.match(essays)
        _check_column(book, place, traits, advice)
    return Target(book, place, matches, rubric)


def takes_one_questions_marks(
    path: Path, column: str, trait: Trait, files: Sequence[Path], names: Columns
) -> bool:
    """Tell by its maximum whether a column is for one question of a quiz, or for the total."""
    book, place = _open(path, column, files, names, Notes())
    grades = book.column(place)
    if grades.misfit(trait):
        return False
    if grades.may_be_another_scale(trait):
        raise InputError(
            f"The scorer is for one question of a quiz, and the column {grades.name} states no "
            "maximum. For the quiz's totals, end that heading with theirs, as in (out of 10). For "
            "the one question's marks, name its column with --text."
        )
    return True


class Totals(NamedTuple):
    """The column to fill with a quiz's totals, and each row's answers by their places."""

    target: Target
    quiz: Quiz
    answers: dict[int, list[int]]
    scales: dict[str, ScoreScale]
    ungraded: list[Essay]
    """The answers whose marks must come from the scorer."""


def open_for_totals(
    path: Path, column: str, marker: Marker, quiz: Quiz, files: Sequence[Path], names: Columns
) -> Totals:
    """Refuse what can be refused before any answer is scored."""
    if marker.extras.pass_mark is not None:
        raise InputError("A pass mark is for one score, and --into gives a quiz's totals.")
    scales = scales_of(quiz, marker.scorer)
    rows: dict[int, int] = {}
    causes: dict[int, str] = {}
    answers = defaultdict(list)
    with logged(Notes()) as notes:
        book, place = _open(path, column, files, names, notes)
        groups = indices_by_key(answer.prompt for answer in quiz.answers)
        for indices in (each for each in groups if quiz.answers[each[0]].prompt):
            found = book.match([quiz.answers[index] for index in indices], needs_one=False)
            rows |= {indices[at]: row for at, row in found.rows.items()}
            causes |= {indices[at]: cause for at, cause in found.causes.items()}
        if not rows:
            book.match([quiz.answers[index] for index in indices])  # It says why none matches.
        for index, row in rows.items():
            answers[row].append(index)
        # Where questions are drawn, each student's add up to the same.
        drawn = [quiz.answers[index].prompt for index in max(answers.values(), key=len)]
        is_drawn = quiz.per_student < len(scales)
        total = total_trait([scales[name] for name in (drawn if is_drawn else scales)])
        out_of = listed((f"{name}: {scale.high:g}" for name, scale in scales.items()), 20)
        advice = (
            f"That is the sum of the questions' marks ({out_of}). Where one is wrong, state it in "
            "the quiz's table, in a row or a column headed Out of."
        )
        _check_column(book, place, [total], advice)
    ungraded = [quiz.answers[i] for i in rows if given_mark(quiz.answers[i]) is None]
    target = Target(book, place, Matches(rows, causes, []), Rubric((total,)))
    return Totals(target, quiz, answers, scales, ungraded)


def _open(
    path: Path, column: str, files: Sequence[Path], names: Columns, notes: Notes
) -> tuple[Gradebook, int]:
    has_table = any(file != path and is_table(file, names) for file in files)
    book = Gradebook.open(path, names._replace(score=[column]), notes, essays_have_table=has_table)
    return book, named_column(book.table, column)


def _check_column(book: Gradebook, place: int, traits: Iterable[Trait], advice: str) -> None:
    grades = book.column(place)
    graded_by_columns(book.table, [place])  # It refuses one that may be about another column.
    for trait in traits:
        if fault := grades.misfit(trait):
            raise InputError(
                f"The column {grades.name} {fault}, and this scorer gives {trait.span}. {advice}"
            )
        if grades.may_be_another_scale(trait):
            book.table.notes.warn(
                f"The column {grades.name} states no maximum, and this scorer gives "
                f"{trait.span}. Check that the column is out of {trait.scale.high:g}."
            )


def write_totals(
    totals: Totals,
    scored: Sequence[tuple[Essay, Result]],
    to_read: Sequence[Essay],
    output: Path | None,
) -> None:
    """Fill in the totals. `to_read` are answers that earn nothing, but have an unread concern."""
    graded, held, outdated = {}, {}, []
    concerned = {answer.student: answer.prompt for answer in to_read}
    for row, indices in totals.answers.items():
        total = total_of([scored[i] for i in indices], totals.scales, totals.quiz.per_student)
        graded[row] = replace(scored[indices[0]][0], grades=())
        if prompt := concerned.get(graded[row].student):
            total = f"{prompt} flagged: {CONCERN}"
        if _has_running_total(totals, row):
            outdated.append(row)
        if isinstance(total, str):
            held[row] = total
        else:
            graded[row] = replace(graded[row], grades=(total,))
    unmatched = totals.target.matches.unmatched(totals.quiz.answers)
    _write(totals.target, graded, held, list(dict.fromkeys(unmatched)), output, outdated)


def _has_running_total(totals: Totals, row: int) -> bool:
    """Tell whether a cell has only what Canvas has added up while answers wait for their marks."""
    table, quiz = totals.target.book.table, totals.quiz
    cell = table.rows[row].get(totals.target.column)
    if table.export.platform != "Canvas" or not is_number(cell):
        return False
    marked = {question.name for question in quiz.questions if question.is_marked}
    answers = [quiz.answers[index] for index in totals.answers[row]]
    marks = [(a.prompt, mark.value or 0) for a in answers if (mark := given_mark(a))]
    sums = sum(mark for _, mark in marks), sum(mark for prompt, mark in marks if prompt in marked)
    return round(plain_number(cell), 2) in (round(each, 2) for each in sums)


def write_copy(target: Target, scored: Sequence[tuple[Essay, Result]], output: Path | None) -> None:
    matches, rubric = target.matches, target.rubric
    graded, held = {}, {}
    for index, row in matches.rows.items():
        essay, result = scored[index]
        if cause := _why_held(essay, result):
            held[row], graded[row] = cause, essay
        else:
            grade = Grade(rubric.traits_of(essay.prompt)[0].name, result.score, "scorer")
            graded[row] = replace(essay, grades=(grade,))
    _write(target, graded, held, matches.unmatched([essay for essay, _ in scored]), output)


def _write(
    target: Target,
    graded: Mapping[int, Essay],
    held: dict[int, str],
    unmatched: Sequence[str],
    output: Path | None,
    outdated: Sequence[int] = (),
) -> None:
    """Write the copy, and list what it lacks. The mappings are by the index of a row."""
    book, column, _, rubric = target
    filled = book.fill(graded, rubric, {rubric.main.name: column}, outdated=outdated)
    if output is None and sys.stdout.isatty():
        say(read_text(filled.file).replace("\r\n", "\n"))
    elif output is None:
        sys.stdout.buffer.write(filled.file.content)
    else:
        with replacing(output) as scratch:
            scratch.write_bytes(filled.file.content)
    held |= dict.fromkeys(filled.formulas, "its cell has a formula")
    blank = [
        f"{book.student(row)} ({held.get(row, 'no sure match among the essays')})"
        for row in filled.blank
    ]
    _list(f"{counted(len(blank), 'row')} left blank", blank)
    _list(f"{counted(len(filled.changed), 'unfinished total')} replaced", filled.changed)
    if rubric.main.name == TOTAL:
        _list(f"{counted(len(filled.kept), 'other total')} kept", filled.kept)
    _list(f"{counted(len(unmatched), 'essay')} with no sure match", unmatched)
    for note in filled.notes:
        log.warning(note)
    kept = f", and kept {filled.had:,} that it had" if filled.had else ""
    log.info(f"Wrote {counted(filled.written, 'grade')} to {output or 'the copy'}{kept}.")


def _why_held(essay: Essay, result: Result) -> str | None:
    if essay.origin.is_guess:
        return "sent several files, and any may be the essay"
    if result.flags or result.score is None:
        return f"flagged: {', '.join(result.flags)}"
    return "too near the pass mark to decide" if result.decision == "review" else None


def _list(heading: str, items: Sequence[str]) -> None:
    """List every item, since a person must see to each."""
    if items:
        log.warning("\n  ".join([f"{heading}:", *items]))
