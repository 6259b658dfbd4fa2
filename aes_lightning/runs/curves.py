"""`curves.csv`: a row for each epoch, or for each penalty of a closed-form fit."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from aes_lightning.errors import WriteError
from aes_lightning.files import check_replaceable
from aes_lightning.io.writing import Cell, write_table
from aes_lightning.runs.names import CURVES

log = logging.getLogger(__name__)


def write_curves(
    folder: Path,
    rows: Sequence[Mapping[str, Cell]],
    first: Sequence[str] = (),
    *,
    is_final: bool = True,
) -> None:
    """The columns are `first`, and then any others that a row has.

    People watch this file in Excel, which on Windows locks it. That must not end the training.
    """
    columns = list(dict.fromkeys([*first, *(name for row in rows for name in row)]))
    try:
        check_replaceable(folder / CURVES)
        write_table(folder / CURVES, columns, ([row.get(name) for name in columns] for row in rows))
    except WriteError as error:
        if not isinstance(error.__cause__, PermissionError):
            raise
        if is_final:
            log.warning(f"{folder / CURVES} is open in another program, so it is out of date.")
