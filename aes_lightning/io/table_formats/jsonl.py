"""JSON Lines: an object for each essay. One array of such objects is read too."""

import json
import re
from collections.abc import Iterator
from typing import Any

from aes_lightning.errors import InputError
from aes_lightning.io.cells import cell_text, unescaped
from aes_lightning.io.decoding import read_text
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.limits import check_cell_count, check_essay_count
from aes_lightning.io.notes import Notes
from aes_lightning.io.rows import Nested, Row, Table
from aes_lightning.text.names import name_key

# With an array's brackets and commas, so that its objects too are read one at a time.
_BETWEEN = re.compile(r"[\s\ufeff\x1a,\[\]]*")


def read_jsonl(file: InputFile, notes: Notes) -> Table:
    name = file.name
    columns: list[str] = []
    column_of: dict[str, int] = {}
    rows: list[Row] = []
    for line, pairs in _objects(read_text(file), name):
        cells: dict[int, str] = {}
        for key, value in pairs:
            column = column_of.setdefault(name_key(cell_text(key)), len(columns))
            if column == len(columns):
                columns.append(cell_text(key))
            if column in cells:
                raise InputError(f"{name}, line {line} has the key {key!r} twice.")
            value = unescaped(value) if isinstance(value, str) else value
            cells[column] = Nested("...") if isinstance(value, list) else cell_text(value)
        check_essay_count(len(rows) + 1, name)
        check_cell_count((len(rows) + 1) * len(columns), name)
        rows.append(Row(line, [cells.get(column, "") for column in range(len(columns))]))
    for row in rows:
        row.cells.extend([""] * (len(columns) - len(row.cells)))
    return Table(name, "line", columns, rows, notes)


def _objects(text: str, name: str) -> Iterator[tuple[int, list[tuple[str, Any]]]]:
    """Each object's first line, and its keys and values."""
    # Pairs, since a dict would hide a repeated key; and whole numbers as typed, for long ids.
    decoder = json.JSONDecoder(object_pairs_hook=list, parse_int=str, strict=False)
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        if text[start] != "{":
            raise InputError(f'{name}, line {line} is not an object, like {{"essay": "..."}}.')
        try:
            pairs, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(f"{name}, line {line} is not valid JSON: {error}.") from None
        except RecursionError:
            raise InputError(f"{name}, line {line} is nested too deeply.") from None
        yield line, pairs
    if text[:100].lstrip().startswith("[") and "]" not in text[end:]:
        raise InputError(f"{name} is cut short: its array is not closed.")
