"""What a table's cell says, whichever kind of file it came from."""

import math
import re

from ftfy.fixes import fix_surrogates

from aes_lightning.errors import InputError
from aes_lightning.text.phrases import quoted

# Unseen marks that pasting and joining files leave: zero-width spaces, a BOM, DOS's end of file.
_PADDING = "\u200b\u200e\u200f\u2060\ufeff\x1a"
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,2})?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_ESCAPED_RETURN = re.compile(r"_x000[dD]_(\r?\n|_x000[aA]_)?|_x000[aA]_")
_PLAIN_SIGNS = str.maketrans("\u2212\u2013\uff0e", "--.")
# As `name_key` gives them: what people and programs write for a score that was never given.
NO_SCORE = ("", "na", "n/a", "nan")


def cell_text(value: object) -> str:
    """The same text for a value in CSV, XLSX and JSON, with no padding and with LF line ends."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    text = str(value).replace("\r\n", "\n").replace("\r", "\n")
    return (text if text.isascii() else fix_surrogates(text)).strip().strip(_PADDING).strip()


def unescaped(cell: str) -> str:
    """A workbook writes a carriage return as `_x000D_`, and exporters let that into other files."""
    return _ESCAPED_RETURN.sub("\n", cell)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(_plain(cell)) is not None


def read_score(cell: str, place: str) -> float | None:
    """None for an empty cell, or for a code such as `OT`. `80%` is 80."""
    if cell.endswith("%") and is_number(cell[:-1].rstrip()):
        cell = cell[:-1].rstrip()
    plain = _plain(cell)
    if _THOUSANDS_OR_DECIMALS.fullmatch(plain):
        raise InputError(
            f"{place} is {cell}, which may mean {plain.replace(',', '.')} or "
            f"{plain.replace(',', '')}. Write it in one of those ways."
        )
    if is_number(cell) and math.isfinite(score := float(plain.replace(",", "."))):
        # A spreadsheet's sums are off in the sixteenth digit, and its CSV files are not.
        return round(score, 9) + 0.0
    # 4/5, 3+, or a date that was once 3.5: leaving these out would lose real scores.
    if re.match(r"[+\-.,(]?\s*[\d¼½¾]|=", plain):
        raise InputError(f"{place} is {quoted(cell)}. Write a score as a plain number, like 3.5.")
    return None


def _plain(cell: str) -> str:
    # The apostrophe is how a spreadsheet is told to keep a number as text.
    return cell.removeprefix("'").translate(_PLAIN_SIGNS) if len(cell) < 40 else cell[:40] + "…"
