"""The user's own columns, which `--keep` and `--keep-all` carry into the results."""

from collections.abc import Sequence

from aes_lightning.core.essay import Essay
from aes_lightning.errors import InputError
from aes_lightning.intake.columns import named_column
from aes_lightning.io.notes import Notes
from aes_lightning.io.rows import RowCells, Table
from aes_lightning.text.phrases import name_key


def kept_columns(essays: Sequence[Essay], names: Sequence[str] | None, notes: Notes) -> list[str]:
    """Spell the columns to keep as the inputs do. With no `names`, keep all but the essay's id."""
    if names is not None and not names:
        return []
    every = _all_columns(essays)
    if names is None:
        repeats_id = all(essay.origin.cells.get("id", essay.id) == essay.id for essay in essays)
        return [name for name in every if name and (name != "id" or not repeats_id)]
    if not every:
        raise InputError("These essays are not in a table, so they have no column to keep.")
    table = Table("The input", "row", every, [], notes)
    return list(dict.fromkeys(every[named_column(table, name)] for name in names))


def kept_cell(essay: Essay, name: str) -> str | None:
    """Find an essay's cell, though its file may spell the column otherwise, or lack it."""
    if name in essay.origin.cells:
        return essay.origin.cells[name]
    return next(
        (
            essay.origin.cells[heading]
            for heading in essay.origin.cells
            if name_key(heading) == name_key(name)
        ),
        None,
    )


def _all_columns(essays: Sequence[Essay]) -> list[str]:
    """List the first table's columns in their places, so each has its letter; then the others'."""
    first = next((essay.origin.cells for essay in essays if essay.origin.cells), {})
    places = first.columns if isinstance(first, RowCells) else {}
    name_at = {column: name for name, column in places.items()}
    every = [name_at.get(column, "") for column in range(max(name_at, default=-1) + 1)]
    for layout in dict.fromkeys(tuple(essay.origin.cells) for essay in essays):
        earlier = set(map(name_key, every))
        every += [name for name in layout if name_key(name) not in earlier]
    return every
