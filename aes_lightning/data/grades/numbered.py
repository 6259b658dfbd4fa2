"""A grade that holds its own number: `4`, `4 / 5`, `80%` or `3 - Proficient`."""

import re
import unicodedata
from typing import Literal, NamedTuple

from aes_lightning.errors import InputError
from aes_lightning.io.cells import read_score
from aes_lightning.text.phrases import quoted

_LONGEST = 500
_N = r"(?P<number>-?\d+(?:[.,]\d+)?)"
_NAME = r"(?P<name>[^\W\d_]\D*?)"
_FRACTION = re.compile(rf"{_N} ?(?:/|(?:out )?of) ?(?P<most>\d+(?:[.,]\d+)?)", re.IGNORECASE)
_PERCENT = re.compile(rf"{_N} ?%")
_NUMBER_FIRST = re.compile(rf"\(?{_N}(?: ?[-\u2013\u2014:=.)(] ?| ){_NAME}\)?")
_NAME_FIRST = re.compile(rf"{_NAME}(?: ?[-\u2013\u2014:=(] ?| ){_N}\)?")
# A spreadsheet turns 3/5 into 3-May or 03. Mai, and "3 plus" is not 3.
_NO_NAME = re.compile(
    r"(jan|ene|gen|janv|feb|fev|févr|mar|mär|mrz|mrt|mars|apr|abr|avr|may|mai|mag|mei|jun|giu|juin"
    r"|jul|lug|juil|aug|ago|août|sep|set|sept|oct|okt|ott|out|nov|dec|dez|dic|déc|plus|minus"
    r"|january|february|march|april|june|july|august|(septem|octo|novem|decem)ber"
    r"|[a-z] ?[+-]?|and a half)\.?",
    re.IGNORECASE,
)


class Numbered(NamedTuple):
    score: float
    form: Literal["plain", "out of", "number first", "name first"] = "plain"
    beside: str = ""
    """What stands with the number: its name, or `%` or ` / 5`."""
    most: float | None = None


def read_numbered(cell: str, place: str) -> Numbered | None:
    """None for a word or a sign. What begins like a number and is none of these is refused."""
    text = " ".join(unicodedata.normalize("NFKC", cell[:_LONGEST]).removeprefix("'").split())

    def number(match: re.Match[str], group: str = "number") -> float:
        return read_score(match[group], place) or 0.0

    # Once normalised, 3½ would pass for a fraction.
    if len(cell) < _LONGEST and "\u2044" not in text:
        if (found := _FRACTION.fullmatch(text)) and (most := number(found, "most")):
            return Numbered(number(found), "out of", f" / {most:g}", most)
        if found := _PERCENT.fullmatch(text):
            return Numbered(number(found), "out of", "%", 100)
        if (found := _NUMBER_FIRST.fullmatch(text)) and not _NO_NAME.fullmatch(found["name"]):
            return Numbered(number(found), "number first", found["name"])
        if (found := _NAME_FIRST.fullmatch(text)) and not _NO_NAME.fullmatch(found["name"]):
            return Numbered(number(found), "name first", found["name"])
    if re.fullmatch(r"\d+[^\W\d]?[+-]?(?<=\D)", text):
        raise InputError(
            f"{place} is {quoted(cell)}. Write a score as a plain number, like 3.5, or list all "
            "the grades, lowest first, with --labels (in training, dataset.labels)."
        )
    score = read_score(cell, place)
    return None if score is None else Numbered(score)
