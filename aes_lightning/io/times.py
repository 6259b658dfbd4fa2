"""Reading the dates and times that platforms write. A time's zone is passed over."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache

_LONGEST = 80
_MONTH_LANGUAGES = ("en", "da", "de", "es", "fr", "it", "nb", "nl", "pt", "sv")
_MONTH_NAME = r"(?P<month>[^\W\d_]{3,})\.?"
_DATES = (
    r"^(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)(?=\d{6})",
    r"\b(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"\b(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4}|\d\d)\b",
    r"\b(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/](?P<year>\d{4}|\d\d)\b",
    rf"\b(?P<day>\d\d?)\.?( de)?[ -]{_MONTH_NAME},?( de)?[ -](?P<year>\d{{4}})",
    rf"\b{_MONTH_NAME} (?P<day>\d\d?),? (?P<year>\d{{4}})",
)
# A file's name can have no colon, so 9:14 may be 914.
_CLOCK = (
    r"(\D{0,6}(?P<hour>\d\d?)[-:._h ]?(?P<minute>\d\d)([-:.]?(?P<seconds>\d\d))?(\.\d+)?"
    r" ?((?P<half>[ap])\.? ?m\b)?)?"
)
_TIMES = tuple(re.compile(date + _CLOCK) for date in _DATES)


def read_times(cells: Sequence[str]) -> list[datetime | None]:
    """Read a column of times, with None for each that is unknown.

    Whether `3/4/2025` is in March is decided by the whole column, and may stay unknown.
    """
    found = {cell: _parts(cell) for cell in set(cells)}
    unsure = [parts for parts in found.values() if "first" in parts]
    days = [at for at in ("first", "second") if any(int(parts[at]) > 12 for parts in unsure)]
    for parts in unsure:
        if days == ["first"] or int(parts["first"]) == int(parts["second"]):
            parts.update(day=parts["first"], month=parts["second"])
        elif days == ["second"]:
            parts.update(day=parts["second"], month=parts["first"])
    times = {cell: _time(parts) for cell, parts in found.items()}
    return [times[cell] for cell in cells]


def _parts(cell: str) -> dict[str, str]:
    text = " ".join(cell[:_LONGEST].casefold().split())
    found = next(filter(None, (time.search(text) for time in _TIMES)), None)
    return {name: part for name, part in found.groupdict().items() if part} if found else {}


def _time(parts: dict[str, str]) -> datetime | None:
    if "month" not in parts:
        return None
    written = parts["month"]
    month = int(written) if written.isdecimal() else _month_names().get(written, 0)
    year, day, hour, minute, seconds = (
        int(parts.get(name, 0)) for name in ("year", "day", "hour", "minute", "seconds")
    )
    if "half" in parts:
        hour = hour % 12 + (12 if parts["half"] == "p" else 0)
    try:
        return datetime(year + 2000 if year < 100 else year, month, day, hour, minute, seconds)
    except ValueError:
        return None


@cache
def _month_names() -> dict[str, int]:
    from icu4py.messageformat import MessageFormat  # Dates in digits do without it.

    names: dict[str, int] = {}
    for language in _MONTH_LANGUAGES:
        spelling = MessageFormat("{day,date,MMMM} {day,date,MMM}", language)
        for month in range(1, 13):
            spelt = spelling.format({"day": datetime(2025, month, 15)})
            names |= dict.fromkeys(spelt.casefold().replace(".", "").split(), month)
    return names
