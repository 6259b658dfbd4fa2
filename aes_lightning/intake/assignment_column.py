"""Which of a gradebook's columns is the assignment's. A doubt is a question, and never a guess."""

import re
from collections.abc import Collection

from aes_lightning.errors import Choice, ChoiceError
from aes_lightning.intake.columns import grade_columns, is_maximum, score_column
from aes_lightning.intake.grade_column import without_maximum
from aes_lightning.io.platforms import matches
from aes_lightning.io.rows import Table, distinct_names
from aes_lightning.text.phrases import listed, name_key

# These say that a column has grades, and not what for.
_GRADE_WORDS = {"grade", "grades", "score", "scores", "mark", "marks", "points"}
_GENERAL_WORDS = {"essay", "assignment", "overall", "rating", "band", "level", "result"}
_TOTAL_WORDS = {"total", "subtotal", "sum", "average", "avg", "mean", "course", "term", "semester"}


def assignment_column(
    table: Table, title: str, trait: str, taken: Collection[int | None]
) -> int | None:
    """Find the column for the main trait of the assignment with this title.

    Give None for a list of students with no column that may be for grades.
    """
    for column in (_platforms_column(table), column_titled(table, title, taken)):
        if column is not None:
            return column
    if table.export.is_imported:
        raise which_column(table, taken, title)
    named, possible = column_titled(table, trait, taken), grade_columns(table, taken)
    if named is not None:
        # Beside other grades, a column that is only called `Grade` may be the whole course's.
        is_specific = not set(_words(trait)) <= _GENERAL_WORDS | _TOTAL_WORDS
        if is_specific or set(possible) <= {named}:
            return named
    elif not possible:
        return None
    elif len(possible) == 1 and set(_words(table.columns[possible[0]])) <= _GENERAL_WORDS:
        return possible[0]
    raise which_column(table, taken, title)


def only_grade_column(table: Table, taken: Collection[int | None]) -> int:
    """Find the only column that can be meant, where no assignment is named."""
    columns = range(len(table.columns))
    others = [*taken, *(column for column in columns if is_maximum(table, column))]
    if table.export.is_imported:
        items = [c for c in columns if c not in taken and table.export.title_of(table.columns[c])]
        only = items[0] if len(items) == 1 else _platforms_column(table)
        others = [column for column in columns if column != only]
    column = score_column(table, others)
    if column is not None:
        is_total = not _TOTAL_WORDS.isdisjoint(_words(table.columns[column]))
        if not (is_total and grade_columns(table, [*others, column])):
            return column
    raise which_column(table, taken)


def column_titled(table: Table, title: str, taken: Collection[int | None]) -> int | None:
    """Find the one column that has this whole title, whatever a platform or a maximum adds."""
    export = table.export
    titles = {
        column: export.title_of(heading) if export.item else heading
        for column, heading in enumerate(table.columns)
        if column not in taken and not matches(export.own_columns, name_key(heading))
    }
    named = {column: text for column, text in titles.items() if text}
    found = [column for column, text in named.items() if name_key(text) == name_key(title)]
    if not found and (words := _words(title)):
        found = [column for column, text in named.items() if _words(text) == words]
    return found[0] if len(found) == 1 else None


def which_column(table: Table, taken: Collection[int | None], title: str = "") -> ChoiceError:
    """Ask for the assignment's column, among those that it may be."""
    export = table.export
    free = [name for name, column in distinct_names(table).items() if column not in taken]
    among = [name for name in free if export.title_of(name)] or [
        name
        for name in free
        if not (export.is_total(name) or matches(export.own_columns, name_key(name)))
    ]
    asked = f"is for {title!r}" if title else "holds the scores"
    no_new = f"{export.platform} imports only its own columns. " if export.is_imported else ""
    return ChoiceError(
        f"Which column of {table.name} {asked}? It has: {listed(map(repr, among), 40) or 'none'}. "
        f"{no_new}Name one",
        Choice("score", tuple(among)),
    )


def _platforms_column(table: Table) -> int | None:
    """Find the grades in a platform's file that is about one assignment."""
    keys = map(name_key, table.columns)
    return next((c for c, key in enumerate(keys) if matches(table.export.grade, key)), None)


def _words(title: str) -> list[str]:
    """Split a title into what tells it from others, so that `Essay #1 score /6` is `essay 1`."""
    words = re.findall(r"\d+(?:[.,]\d+)?|[^\W\d_]+", without_maximum(title[:1000]))
    return [word for word in words if word not in _GRADE_WORDS]
