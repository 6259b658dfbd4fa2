"""A table as a page shows it, for the user to pick its sheet and columns."""

from pydantic import BaseModel

from aes_lightning.errors import ChoiceError
from aes_lightning.intake.columns import guess, heading_of, id_column, prompt_column, text_column
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.rows import Table, distinct_names
from aes_lightning.io.tables import read_table

_ROWS_SHOWN, _CHARACTERS_SHOWN, _MOST_COLUMNS = 3, 90, 500


class Outline(BaseModel):
    sheets: list[str] = []
    sheet: str | None = None
    """The one that was read."""
    columns: dict[str, list[str]] = {}
    """Each one's first cells, cut short."""
    text: str | None = None
    id: str | None = None
    prompt: str | None = None
    """These three are columns, where it is plain which is meant."""


def open_table(file: InputFile, sheet: str | None) -> tuple[Outline, Table | None]:
    """Read a table and outline it. There is no table until a sheet is chosen, where one must be."""
    try:
        table = read_table(file, sheet)
    except ChoiceError as error:
        if error.choice.role != "sheet":
            raise
        return Outline(sheets=list(error.choice.among)), None
    text = guess(table, lambda: text_column(table, None, []))
    ids = guess(table, lambda: id_column(table, None, [text]))
    named = list(distinct_names(table).items())[:_MOST_COLUMNS]
    rows = table.rows[:_ROWS_SHOWN]
    outline = Outline(
        sheets=list(table.sheets),
        sheet=table.sheet,
        columns={name: [shortened(row.get(column)) for row in rows] for name, column in named},
        text=heading_of(table, text),
        id=heading_of(table, ids),
        prompt=prompt_column(distinct_names(table)),
    )
    return outline, table


def shortened(cell: str) -> str:
    text = " ".join(cell[: 4 * _CHARACTERS_SHOWN].split())
    return text if len(text) <= _CHARACTERS_SHOWN else f"{text[: _CHARACTERS_SHOWN - 1]}\u2026"
