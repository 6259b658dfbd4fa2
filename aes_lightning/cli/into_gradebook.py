"""What `score --into` checks before it scores, and what it writes and says afterwards."""

import logging
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from aes_lightning.cli.options import check_output_file
from aes_lightning.console import say
from aes_lightning.core.essay import Essay, Grade
from aes_lightning.core.results import Result
from aes_lightning.core.rubric import Rubric
from aes_lightning.errors import InputError, Notes, logged
from aes_lightning.files import replacing
from aes_lightning.intake.columns import Columns, named_column
from aes_lightning.intake.gradebook import Gradebook
from aes_lightning.intake.reader import is_table
from aes_lightning.intake.students import Matches
from aes_lightning.intake.tables import graded_by_columns
from aes_lightning.io.editing import XLSX_SUFFIXES, is_editable
from aes_lightning.io.input_file import load_file, read_text
from aes_lightning.text.phrases import counted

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
    has_table = any(file != path and is_table(file, names) for file in files)
    with logged(Notes()) as notes:
        book = Gradebook.open(
            path, names._replace(score=[column]), notes, essays_have_table=has_table
        )
        place = named_column(book.table, column)
        matches, grades = book.match(essays), book.column(place)
        graded_by_columns(book.table, [place])  # It refuses one that may be about another column.
        for trait in {rubric.traits_of(essay.prompt)[0] for essay in essays if essay.text}:
            if fault := grades.misfit(trait):
                raise InputError(
                    f"The column {grades.name} {fault}, and this scorer gives {trait.span}. Train "
                    "it on the gradebook's scale; --low and --high state ends that no essay "
                    "reached."
                )
            if grades.may_be_another_scale(trait):
                notes.warn(
                    f"The column {grades.name} states no maximum, and this scorer gives "
                    f"{trait.span}. Check that the column is out of {trait.scale.high:g}."
                )
    return Target(book, place, matches, rubric)


def write_copy(target: Target, scored: Sequence[tuple[Essay, Result]], output: Path | None) -> None:
    book, column, matches, rubric = target
    graded, held = {}, {}
    for index, row in matches.rows.items():
        essay, result = scored[index]
        if cause := _why_held(essay, result):
            held[row], graded[row] = cause, essay
        else:
            grade = Grade(rubric.traits_of(essay.prompt)[0].name, result.score, "scorer")
            graded[row] = replace(essay, grades=(grade,))
    filled = book.fill(graded, rubric, {rubric.main.name: column})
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
    unmatched = matches.unmatched([essay for essay, _ in scored])
    _list(f"{counted(len(blank), 'row')} left blank", blank)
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
