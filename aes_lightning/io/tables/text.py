"""Tables that are saved as text: CSV, TSV and JSON Lines."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from aes_lightning.errors import InputError, Notes
from aes_lightning.io.blocks import Grid
from aes_lightning.io.headers import SEPARATORS, TOP_ROWS, Header, find_separator, no_header
from aes_lightning.io.input_file import InputFile, read_text
from aes_lightning.io.limits import (
    MAX_CHARACTERS,
    MAX_FILE_MB,
    MAX_LINE,
    check_cell_count,
    check_essay_count,
)
from aes_lightning.io.rows import Nested, Row, Table, cell_text, gather, is_number, unescaped
from aes_lightning.text.phrases import listed, name_key

_LINE = re.compile(r"[^\r\n]*+(?:\r\n|\r|\n)|[^\r\n]+")
# Exports write ="007" to keep a spreadsheet from dropping the zeros.
_KEPT_AS_TEXT = re.compile('="([^"]*)"')
_ONE_COLUMN = "\0"

# With an array's brackets and commas, so that its objects too are read one at a time.
_BETWEEN_OBJECTS = re.compile(r"[\s\ufeff\x1a,\[\]]*")


class QuoteError(InputError):
    """A quote that does not wrap a whole cell."""


def read_delimited(file: InputFile, names: Sequence[str], notes: Notes) -> Table:
    text, name = read_text(file, notes), file.name
    if not text or text.isspace():
        raise InputError(f"There are no essays in {name}: it is empty.")
    check_cell_count(max(text.count("\n"), text.count("\r")), name)
    if (found := _layout(text, name, names)) is None:
        raise no_header(name)
    separator, header = found
    number = header.row.number
    if len(header.row.cells) == 1:
        separator = _ONE_COLUMN
    said, joined = len(notes), list[str]()
    try:
        rows = _checked_rows(text, name, separator, header.row, joined)
        table = gather(name, "line", rows, number, notes)
    except QuoteError:
        if not _is_unquoted(text, name, separator, header.row):
            raise
        table = None
    if table is None or (joined and _is_unquoted(text, name, separator, header.row)):
        del notes[said:]
        table = gather(name, "line", _unquoted_rows(text, name), number, notes)
        notes.warn(f"{name} has quotes that wrap no cell, so each line is read as one row.")
    elif joined:
        notes.warn(
            f"{name}: the quotes make one row of lines {listed(joined)}, which look like several. "
            "If they are, remove the quotes at both ends."
        )
    _check_widths(table, separator)
    return table


def read_grid(text: str, name: str) -> Grid:
    """Read every row of a short CSV file, which need have no header."""

    def cells_begun(rows: list[list[str]]) -> int:
        # A comma within a sentence is followed by a small letter, and breaks a quoted cell.
        cells = [cell for row in rows for cell in row[1:]]
        broken = sum(cell.count('"') % 2 for row in rows for cell in row)
        return sum(not cell[:1].islower() for cell in cells) - broken

    text = re.sub(r"\Asep=.\s*\n", "", text)
    readings = ([row.cells for row, _ in _rows(text, name, each)] for each in SEPARATORS)
    return Grid(max(readings, key=cells_begun))


def has_delimited_header(text: str, name: str) -> bool:
    """Say whether a text file is a table, and not an essay that begins "Dear Sir, ..."."""
    text = text[:MAX_CHARACTERS]
    if (found := _layout(text, name, [])) is None:
        return False
    separator, header = found
    # Prose has a space after its commas, and tabs before its paragraphs.
    line = next(islice(_lines(text, name), header.row.number - 1, None))
    is_prose = "\n\t" in text if separator == "\t" else f"{separator} " in line
    if header.width > 1 and header.usual > 1:
        return header.even_rows > 0 or not is_prose
    # Tabs in line after line are a spreadsheet's, under a title or with a question for a name.
    if separator == "\t" and not is_prose and header.width > 1 and header.even_rows > 1:
        return header.terse or header.row.number == 1
    enough = 5 if is_prose else 1
    return header.row.number == 1 and header.heads_columns and header.even_rows >= enough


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


def _is_unquoted(text: str, name: str, separator: str, header: Row) -> bool:
    """Say whether this is TSV with no quoting, in which a line is a row and a quote is text."""
    lines = islice(_lines(text, name), header.number - 1, None)
    tabs = (line.count("\t") for line in lines if cell_text(line))
    return separator == "\t" and all(count == len(header.cells) - 1 for count in tabs)


def _layout(text: str, name: str, names: Sequence[str]) -> tuple[str, Header] | None:
    tops = {}
    for separator in SEPARATORS:
        rows = (row for row, _ in _rows(text[: 2 * MAX_LINE], name, separator) if any(row.cells))
        # Excel's own note of the separator is no header.
        tops[separator] = [r for r in islice(rows, TOP_ROWS) if not r.cells[0].startswith("sep=")]
    return find_separator(tops, names)


def _lines(text: str, name: str) -> Iterator[str]:
    for number, match in enumerate(_LINE.finditer(text), start=1):
        if match.end() - match.start() > MAX_LINE:
            raise InputError(
                f"{name}, line {number} is past the limit of {MAX_LINE:,} characters in a line."
            )
        yield match[0]


def _rows(text: str, name: str, separator: str) -> Iterator[tuple[Row, list[str]]]:
    """Yield each row, with the lines that it was read from."""
    lines: list[str] = []

    def remembered() -> Iterator[str]:
        for line in _lines(text, name):
            lines.append(line)
            yield line

    # The csv module's own limit is below ours, which comes with a better message.
    csv.field_size_limit(MAX_FILE_MB * 1_000_000)
    reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield Row(reader.line_num - len(lines) + 1, [cell and _cell(cell) for cell in cells]), lines
        lines = []


def _checked_rows(
    text: str, name: str, separator: str, header: Row, joined: list[str]
) -> Iterator[Row]:
    """Yield well-quoted rows. The lines of a cell that may be several rows go into `joined`."""
    between = re.escape(separator)
    # Unlike the csv module's strict mode, this allows padding after a closing quote.
    cell = rf' *+(?:"(?:[^"]++|"")*+"(?:(?!{between})[ \t])*+|(?!")[^{between}]*+)'
    well_quoted = re.compile(rf"{cell}(?:{between}{cell})*+[\r\n\x1a]*")
    for row, lines in _rows(text, name, separator):
        if row.number > header.number and any('"' in line for line in lines):
            place = f"{name}, line {row.number}"
            if not well_quoted.fullmatch("".join(lines)):
                raise QuoteError(
                    f"{place}: a cell opens a quote and does not end by closing it. Wrap the whole "
                    'cell in quotes and double those inside it (""), or save the file as XLSX.'
                )
            if _are_whole_rows(lines, separator, len(header.cells)):
                joined.append(f"{row.number} to {row.number + len(lines) - 1}")
        yield row


def _are_whole_rows(lines: Sequence[str], separator: str, width: int) -> bool:
    """Say whether the lines of one quoted cell are really rows, between two stray quotes."""
    if len(lines) == 1:
        return False
    rows = [line.split(separator) for line in lines if line.strip()]
    if width == 1 or any(len(cells) != width for cells in rows):
        return False
    if separator == "\t" and all(cells[0].strip() for cells in rows):
        return True
    # Prose has commas too, but its lines don't all begin with an id or end with a score.
    shapes = ({re.sub(r"\d[\d.,]*", "0", cells[end].strip()) for cells in rows} for end in (0, -1))
    return any(len(alike) == 1 and "0" in min(alike) for alike in shapes)


def _unquoted_rows(text: str, name: str) -> Iterator[Row]:
    for number, line in enumerate(_lines(text, name), start=1):
        cells = (cell.strip() for cell in line.split("\t"))
        unwrapped = (
            c[1:-1].replace('""', '"') if re.fullmatch('"([^"]++|"")*+"', c) else c for c in cells
        )
        yield Row(number, list(map(_cell, unwrapped)))


def _cell(field: str) -> str:
    kept_as_text = _KEPT_AS_TEXT.fullmatch(field)
    return cell_text(kept_as_text[1] if kept_as_text else unescaped(field))


def _check_widths(table: Table, separator: str) -> None:
    width = len(table.columns)
    common = Counter(len(row.cells) for row in table.rows).most_common(1)
    for row in (row for row in table.rows if len(row.cells) > width):
        # Empty cells at the end are harmless where they can't have been pushed there.
        is_padded = len(row.cells) == common[0][0] or is_number(row.cells[width - 1])
        if any(row.cells[width:]) or not is_padded:
            raise InputError(
                f"{table.place(row)} has {len(row.cells)} cells, and the header has {width}. "
                f"Put quotes around a cell that holds {separator!r}, or save the file as XLSX."
            )


def _objects(text: str, name: str) -> Iterator[tuple[int, list[tuple[str, Any]]]]:
    """Yield each object's first line, and its keys and values."""
    # Pairs, since a dict would hide a repeated key; and whole numbers as typed, for long ids.
    decoder = json.JSONDecoder(object_pairs_hook=list, parse_int=str, strict=False)
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_OBJECTS.match(text, end)) and gap.end() < len(text):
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
