"""`curves.csv`: a row for each epoch, or for each penalty of a closed-form fit."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from aes_lightning.io.writing import Cell, write_table
from aes_lightning.runs.names import CURVES


def write_curves(
    folder: Path, rows: Sequence[Mapping[str, Cell]], first: Sequence[str] = ()
) -> None:
    """The columns are `first`, and then any others that a row has."""
    columns = list(dict.fromkeys([*first, *(name for row in rows for name in row)]))
    write_table(folder / CURVES, columns, ([row.get(name) for name in columns] for row in rows))
