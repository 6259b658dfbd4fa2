"""The highest grade that a gradebook's column takes, where the gradebook says."""

import re
from collections.abc import Iterable, Sequence

from aes_lightning.io.cells import is_number
from aes_lightning.io.rows import Table
from aes_lightning.text.names import name_key

# Moodle states it in a column, Canvas and Google Classroom in a row, and Blackboard, Brightspace
# and people in the heading.
_MAXIMUM = re.compile(r"max(imum)?\.? ?(grade|points|score|marks?)?|points possible|out of")
_N = r"(\d+(?:[.,]\d+)?)"
_POINTS = r"(?:points?|marks|punkte?n?|p[uo]ntos|punti|punten)"
_STATED = re.compile(
    rf"(?:(?:pts|points|marks)(?: possible)? ?[:=] ?(?:up to )?|(?<![\d/])/ ?"
    rf"|\b(?:max(?:imum)?\.? ?(?:points|score|marks?)?[:=]?|out of|sur|sobre) ?){_N}(?![\d.,]* ?%)"
    rf"|(?<![\w.,]){_N}[ -]?(?:pts?|pkt|p)\b|[(\[,:-] ?{_N} ?{_POINTS}\b"
    rf"|[(\[] ?[01] ?(?:[-\u2013]|to) ?{_N} ?[)\]]"
)
# In "Essay 2 points" and "Week 10 marks", the number only says which.
_LIKELY = re.compile(
    rf"(?<!week )(?<!unit )(?<!year )(?<!grade )(?<!class )(?<![\w.,]){_N} ?{_POINTS}\b"
    rf"|[(\[]{_N}[)\]]$"
)
_LIKELY_RANGE = (5, 100)
# "Essay (20%)" gives its weight in the course.
_PERCENT = re.compile(r"(?<![\d.,])(?<!\d )%|\b100 ?%|\b(?:per ?cent(?:age)?|pct|prozent)\b")


def stated_maxima(table: Table, column: int, top_rows: Iterable[Sequence[str]]) -> set[str]:
    """As they are written. `top_rows` are the file's first rows, whoever's they are."""
    heading = name_key(table.columns[column])
    stated = {number for found in _STATED.findall(heading) for number in found}
    for cells in (*top_rows, *(row.cells for row in table.not_students)):
        title = name_key(next(filter(None, cells), ""))
        # Max, alone, is a student.
        if title == "points" or (title != "max" and _MAXIMUM.fullmatch(title)):
            stated |= set(cells[column : column + 1])
    beside = [c for c, name in enumerate(table.columns) if _MAXIMUM.fullmatch(name_key(name))]
    # Of several, each belongs to the column before it.
    for own in beside if len(beside) == 1 else set(beside) & {column + 1}:
        stated |= {row.get(own) for row in table.rows}
    return set(filter(is_number, stated)) or _likely_maxima(heading)


def _likely_maxima(heading: str) -> set[str]:
    if _PERCENT.search(heading):
        return {"100"}
    least, most = _LIKELY_RANGE
    numbers = {number for found in _LIKELY.findall(heading) for number in found if number}
    return {number for number in numbers if least <= float(number.replace(",", ".")) <= most}
