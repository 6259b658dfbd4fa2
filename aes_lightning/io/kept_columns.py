"""The user's own columns, which `--keep` and `--keep-all` carry into the results."""

from collections.abc import Mapping, Sequence

from aes_lightning.errors import InputError
from aes_lightning.io.columns import named_column
from aes_lightning.io.entries import Entry
from aes_lightning.io.rows import Table
from aes_lightning.text.names import name_key


def _own_cells(entry: Entry) -> Mapping[str, str]:
    """A document has no columns, but a platform's download may give its student's name."""
    return entry.cells or ({"name": entry.name} if entry.name else {})


def kept_cell(entry: Entry, name: str) -> str | None:
    """Its file may spell the column in another way than the first file does, or lack it."""
    cells = _own_cells(entry)
    if name in cells:
        return cells[name]
    return next((cells[own] for own in cells if name_key(own) == name_key(name)), None)


def kept_columns(entries: Sequence[Entry], names: Sequence[str] | None) -> list[str]:
    """As the inputs spell them. With no `names`, all of them but an `id` that is the essay's id."""
    layouts = list(dict.fromkeys(tuple(_own_cells(entry)) for entry in entries))
    every: list[str] = []
    for layout in layouts:
        earlier = set(map(name_key, every))
        every += [name for name in layout if name_key(name) not in earlier]
    if names is None:
        repeats_id = all(_own_cells(entry).get("id", entry.id) == entry.id for entry in entries)
        return [name for name in every if name != "id" or not repeats_id]
    if names and not every:
        raise InputError("These essays are not in a table, so they have no column to keep.")
    table = Table("The input", "row", every, [])
    return list(dict.fromkeys(every[named_column(table, name)] for name in names))
