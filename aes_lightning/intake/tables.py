"""From a table's rows to essays, each with its grades as they were typed."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from aes_lightning.core.essay import ONLY_PROMPT, Essay, Grade, GradeSource, Origin
from aes_lightning.core.results import PREDICTION_COLUMNS
from aes_lightning.core.rubric import Rubric
from aes_lightning.errors import InputError
from aes_lightning.intake.columns import (
    Columns,
    column_if_there,
    grade_columns,
    heading_of,
    id_column,
    name_columns,
    named_column,
    score_column,
    text_column,
)
from aes_lightning.intake.grades import is_blank
from aes_lightning.intake.outliers import total_rows
from aes_lightning.intake.rubric_grades import (
    has_rubric_columns,
    rubric_columns,
    with_every_trait,
)
from aes_lightning.intake.students import key_columns
from aes_lightning.io.documents import DOCUMENT_SUFFIXES
from aes_lightning.io.limits import check_essay_length
from aes_lightning.io.platforms import matches
from aes_lightning.io.rows import Row, RowCells, Table, distinct_names
from aes_lightning.text.phrases import counted, listed, name_key, quoted

GRADED_BY = "Graded by"
"""The column in which a filled gradebook says whose each grade is."""
_SPREADSHEET_ERRORS = {"#NAME?", "#REF!", "#VALUE!", "#N/A", "#ERROR!"}
_FILE_OR_LINK = re.compile(
    rf"https?://\S+|.+({'|'.join(map(re.escape, DOCUMENT_SUFFIXES))})", re.IGNORECASE
)


class Intake(NamedTuple):
    """What was read from some files: every essay, whether or not it has text or a grade."""

    source: str
    """What messages call the files."""
    essays: list[Essay]
    """Each has a grade for each trait and then each rater, of which only `written` is known."""
    traits: tuple[str, ...] = ()
    """The headings of the columns of grades. It is empty if there are none."""
    raters: tuple[str, ...] = ()
    graded_in: str = ""
    """What messages call the files that the grades are in."""
    unmatched: Collection[int] = ()
    """The indices of the essays that have no sure match in the gradebook."""
    spare: Sequence[Essay] = ()
    """The gradebook's rows that no essay matched."""


class Layout(NamedTuple):
    """Which column of a table holds what."""

    text: int | None
    id: int | None
    details: Sequence[int | None]
    """In the order of `Columns.details`."""
    traits: Sequence[int] = ()
    raters: Sequence[int | None] = ()
    graded_by: bool | None = True
    """Whether a `Graded by` that names no column may be about these grades."""
    rubric: Rubric | None = None
    """The rubric whose traits those are. Its total may have no column."""


def find_layout(
    table: Table,
    names: Columns,
    others: Sequence[Table] = (),
    *,
    needs_text: bool = True,
    needs_ids: bool = True,
    rubric: Rubric | None = None,
) -> Layout:
    """Find the named columns, and guess the rest. `others` are the tables that are read with it."""
    details = [column_if_there(table, name, others) for name in names.details]
    # A table of new essays may come beside a graded one.
    is_graded = names.score is None or bool(
        names.score and column_if_there(table, names.score[0], others) is not None
    )
    if rubric is None:
        traits = [named_column(table, name) for name in names.score or () if is_graded]
    else:
        is_graded = is_graded and bool(names.score or has_rubric_columns(table, rubric))
        traits = rubric_columns(table, rubric, names.score, details) if is_graded else []
    raters = [column_if_there(table, name, others) for name in names.raters.values() if is_graded]
    prompt, student, *rest = details
    model_answer = column_if_there(table, names.model_answer, others)
    taken = [prompt, *rest, *raters, *traits, model_answer]
    has_text = needs_text or names.text is not None
    text = text_column(table, names.text, [*taken, student]) if has_text else None
    ids = id_column(table, names.id, [*taken, text], is_needed=needs_ids)
    if rubric and not traits:
        if any(_any_filled(table.rows, c) for c in grade_columns(table, [*taken, text, ids])):
            table.notes.warn(
                f"{table.name} has no column for any of the rubric's "
                f"{listed(rubric.names, 12)}, so its essays are ungraded."
            )
    elif names.score is None and not traits:
        main = score_column(table, [*taken, student, text, ids])
        traits = [] if main is None else [main]
    elif names.score and not is_graded:
        lacking = names.score[0]
        table.notes.warn(f"{table.name} has no column {lacking!r}, so its essays are ungraded.")
    used = [column for column in (text, *traits, *raters) if column is not None]
    if len(set(used)) < len(used):
        raise InputError(f"{table.name}: the essays and each score need a column of their own.")
    if model_answer in used:
        raise InputError(f"{table.name}: the model answers need a column of their own.")
    if not traits:
        return Layout(text, ids, details)
    return Layout(text, ids, details, traits, raters, rubric=rubric)


def read_rows(table: Table, names: Columns, layout: Layout, prefix: str = "") -> Intake:
    """Read an essay from each row. Those without an id are numbered, after `prefix`."""
    if layout.text is not None:
        _check_unbroken(table, layout.text)
    columns, naming = distinct_names(table), name_columns(table)
    id_heading, named = heading_of(table, layout.id), set(columns.values())
    first_named = min(named, default=0)
    totals = total_rows(table, layout.text, layout.traits)
    graded = [*layout.traits, *layout.raters]
    others = [layout.text, layout.id, *layout.details]
    marks = graded_by_columns(table, graded, others, only_named=not layout.graded_by)
    headings, grades = read_grade_cells(table, graded, marks)
    groups = [extra_name(name, "group") for name in names.groups or ()]
    essays = []
    for index, row in enumerate(table.rows):
        given_id = table.cell(row, layout.id)
        origin = Origin(
            table.place(row),
            row.number,
            RowCells(columns, row),
            id_heading if given_id else None,
            spills=any(row.cells[c] for c in range(first_named, len(row.cells)) if c not in named),
            is_total=index in totals,
        )
        if origin.is_total:
            table.notes.warn(f"{origin.place} is a total or an average, and is left out.")
        # The mark keeps a number that we give apart from the file's own.
        number = f"{prefix}{'' if layout.id is None else '#'}{index + 1}"
        text, name = text_in(table, row, layout.text), " ".join(map(row.get, naming)).strip()
        prompt, student, part, *cells = (table.label(row, column) for column in layout.details)
        prompt = ONLY_PROMPT if names.prompt is None else prompt
        extras = dict(zip(groups, cells, strict=True))
        essay_id = given_id or number
        essays.append(
            Essay(essay_id, text, grades[index], prompt, student, name, part, extras, origin)
        )
    if layout.text is not None:
        _warn_of_file_names(table, layout.text, essays)
    traits, raters = headings[: len(layout.traits)], headings[len(layout.traits) :]
    if rubric := layout.rubric:
        essays, traits = with_every_trait(essays, len(traits), rubric), rubric.names
    return Intake(table.name, essays, traits, raters, table.name)


def read_grade_cells(
    table: Table, columns: Sequence[int | None], marks: Mapping[int, int]
) -> tuple[tuple[str, ...], list[tuple[Grade, ...]]]:
    """Give the columns' headings, and each row's grades in them as they were typed.

    `marks` are the columns that say who gave them, as `graded_by_columns` finds them.
    """
    headings = tuple(heading_of(table, column) or "score" for column in columns)
    by_scorer = [scorers_rows(table, None if c is None else marks.get(c)) for c in columns]
    if by_scorer and by_scorer[0]:
        table.notes.tell(
            f"{table.name}: going by {GRADED_BY!r}, the scorer gave "
            f"{counted(len(by_scorer[0]), 'grade')}, and those are not taken for a person's. "
            "Where you have checked one, write teacher there."
        )
    grades = []
    for index, row in enumerate(table.rows):
        place, of_row = table.place(row), []
        for heading, column, rows in zip(headings, columns, by_scorer, strict=True):
            source: GradeSource = "scorer" if index in rows else "file"
            of_row.append(Grade(heading, None, source, table.cell(row, column), place))
        grades.append(tuple(of_row))
    return headings, grades


def graded_by_heading(grades: str) -> str:
    """Head the column that says who gave the grades in the column of this name."""
    return f"{GRADED_BY} ({' '.join(grades.split())})"


def graded_by_columns(
    table: Table,
    columns: Sequence[int | None],
    others: Collection[int | None] = (),
    *,
    only_named: bool = False,
) -> dict[int, int]:
    """Find, for each of these columns of grades that has one, the column that says who gave them.

    Its heading names the grades' column. One that names none is about the grades to its left, as
    far as the one before it, and is an error if it matters which. `others` hold no grades.
    """
    column_of = {name_key(name): column for column, name in enumerate(table.columns)}
    if not any(key.startswith(name_key(GRADED_BY)) for key in column_of):
        return {}
    keys = {c: name_key(graded_by_heading(name)) for name, c in distinct_names(table).items()}
    marks = {column: column_of[key] for column, key in keys.items() if key in column_of}
    wanted = {column for column in columns if column is not None}
    bare = [c for c, name in enumerate(table.columns) if name_key(name) == name_key(GRADED_BY)]
    for before, column in pairwise([] if only_named else [-1, *bare]):
        ours = [c for c in wanted if before < c < column and c not in marks]
        said = {name_key(row.get(column)) for row in table.rows} - {""}
        # A department's own sheet may have its teachers' names there.
        if not ours or (said and not said & {"teacher", "scorer"}):
            continue
        graded = [table.rows[index] for index in scorers_rows(table, column)]
        left = grade_columns(table, [*others, *key_columns(table, None), *wanted, *marks])
        rivals = [c for c in left if before < c < column and (not graded or _any_filled(graded, c))]
        if not rivals:
            marks |= dict.fromkeys(ours, column)
        elif any(_any_filled(graded, c) for c in ours):
            names = [heading_of(table, c) or "" for c in sorted([*ours, *rivals])]
            raise InputError(
                f"{table.name}: {GRADED_BY!r} says that the scorer gave "
                f"{counted(len(graded), 'grade')}, and may be about "
                f"{listed(map(quoted, names), 10)}. Name the column in its heading, as in "
                f"{graded_by_heading(heading_of(table, min(ours)) or '')!r}."
            )
    return {column: marks[column] for column in wanted if column in marks}


def scorers_rows(table: Table, graded_by: int | None) -> set[int]:
    """Find the rows of a filled gradebook whose grades the scorer gave, by their indices."""
    cells = [] if graded_by is None else [row.get(graded_by) for row in table.rows]
    return {index for index, cell in enumerate(cells) if name_key(cell) == "scorer"}


def _any_filled(rows: Sequence[Row], column: int) -> bool:
    return not all(is_blank(row.get(column)) for row in rows)


def without_details(essay: Essay, names: Columns) -> Essay:
    """Give an essay that is in no table an empty cell for each of `names.details`."""
    lacking = essay if names.prompt is None else replace(essay, prompt="")
    return with_details(lacking, names, [""] * len(names.details))


def with_details(essay: Essay, names: Columns, cells: Sequence[str]) -> Essay:
    """Fill in what the essay lacks, from a gradebook's cells under `names.details`."""
    if not any(names.details):
        return essay
    prompt, student, part, *groups = cells
    headings = [extra_name(name, "group") for name in names.groups or ()]
    return replace(
        essay,
        prompt=essay.prompt or prompt,
        student=essay.student or student,
        part=essay.part or part,
        extras={h: essay.extras.get(h) or cell for h, cell in zip(headings, groups, strict=True)},
    )


def extra_name(name: str, role: str) -> str:
    """Name a user's column for predictions.csv, which has a `score` and a `prompt` of its own."""
    return f"{role}_{name.strip()}" if name_key(name) in PREDICTION_COLUMNS else name.strip()


def text_in(table: Table, row: Row, column: int | None) -> str:
    text = table.cell(row, column)
    check_essay_length(text, table.place(row))
    if text in _SPREADSHEET_ERRORS:
        raise InputError(
            f"{table.place(row)}: the essay is {text}, a spreadsheet's error. Put the text back, "
            "or empty the cell."
        )
    return "" if matches(table.export.no_answer, text) else text


def _warn_of_file_names(table: Table, column: int, essays: Sequence[Essay]) -> None:
    """Warn of a form that asks for an upload, and has its name where the essay would be."""
    texts = [essay.text for essay in essays if essay.text]
    names = [text for text in texts if len(text) < 500 and _FILE_OR_LINK.fullmatch(text)]
    if len(names) > len(texts) / 2:
        table.notes.warn(
            f"{table.name}: {quoted(table.columns[column])} holds file names or links, such as "
            f"{quoted(names[0])}, and these are no essays. Give the folder of those files instead; "
            "to train, add this table as --grades (under Hydra, dataset.grades)."
        )


def _check_unbroken(table: Table, text: int) -> None:
    """Refuse an essay that is broken over lines, which looks like rows that stop short."""
    width = len(table.columns)
    for row, following in pairwise(table.rows):
        ends_in_essay = len(row.cells) == text + 1
        is_short = min(len(row.cells), len(following.cells)) < width
        is_prose = len(following.cells) <= max(text, 1) or " " in following.cells[0]
        if ends_in_essay and is_short and is_prose:
            raise InputError(
                f"{table.place(following)} may be the rest of the essay before it. Put quotes "
                f"around an essay that has line breaks, and give each row all {width} cells."
            )
