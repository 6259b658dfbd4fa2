"""Model answers and marking points, as a teacher types them in one cell or box."""

import re
from collections.abc import Iterable

from aes_lightning.core.rubric import MarkingPoint, Question

_NUMBER = r"(\d{1,2}(?:[.,]\d\d?)?|½)"
_UNIT = r"(?:marks?|points?|pts?|punkte?|p[uo]ntos?)\.?"
_IN_BRACKETS = rf"(?<!\w)[(\[] ?{_NUMBER} ?(?:{_UNIT})? ?[)\]]"
# Without brackets it takes a sign and a word, since "Water boils at 100" has no marks.
_AFTER = re.compile(rf"{_IN_BRACKETS}|[-\u2013\u2014:=] ?{_NUMBER} ?{_UNIT}(?= ?(?:;|$))", re.I)
_BEFORE = re.compile(rf"[(\[]?{_NUMBER} ?{_UNIT}(?:[)\]]:?| ?[-\u2013\u2014:=]| for\b) ?", re.I)
_BULLET = re.compile(r"(?:[-*\u2013\u2014]|\(?(?:\d\d?|[a-h])[.)]) |[•·▪●◦] ?")
_OR = re.compile(r"or:?$|OR:?( |$)|Or:?$")
_BETWEEN = " ;,.+"


def read_model_answers(typed: str | Iterable[str]) -> Question:
    """Read one cell or several, and give a question that has only model answers and points.

    Each line is a model answer. One that has marks, as in `Salt is left (2)`, is a marking point,
    and so is an item of a list, which earns one mark. A line may have several points with marks.
    """
    answers: list[str] = []
    points: list[MarkingPoint] = []
    for cell in dict.fromkeys([typed] if isinstance(typed, str) else typed):
        lines = [" ".join(line.split()) for line in cell.splitlines()]
        lines = [line for line in (_without(_OR, line) for line in lines) if _has_words(line)]
        for line in lines:
            item = _without(_BULLET, line)
            if found := _with_marks(item):
                points += found
            elif item != line and len(lines) > 1:
                points.append(MarkingPoint(item))
            # "Any two of:" only introduces the lines below it.
            elif not line.endswith(":") or len(lines) == 1:
                answers.append(line)
    return Question(
        model_answers=tuple(dict.fromkeys(answers)), points=tuple(dict.fromkeys(points))
    )


def marks_at_end(text: str) -> float | None:
    """Read the marks that end a question, as in `Why does ice float? (2 marks)`."""
    found = re.search(rf"(?:[(\[] ?{_NUMBER} ?{_UNIT} ?[)\]]| \[{_NUMBER}\])$", text[-40:], re.I)
    return _marks(found) if found else None


def _with_marks(line: str) -> list[MarkingPoint]:
    if before := _BEFORE.match(line):
        return [MarkingPoint(line[before.end() :], _marks(before))] if line[before.end() :] else []
    points, start = [], 0
    for found in _AFTER.finditer(line):
        points.append(MarkingPoint(line[start : found.start()].strip(_BETWEEN), _marks(found)))
        start = found.end()
    # In "It needs (1) light and (2) water", the numbers only count.
    are_marks = not _has_words(line[start:]) and all(p.marks and p.text for p in points)
    return points if are_marks else []


def _marks(found: re.Match[str]) -> float:
    number = next(filter(None, found.groups()))
    return 0.5 if number == "½" else float(number.replace(",", "."))


def _without(start: re.Pattern[str], line: str) -> str:
    return line[found.end() :] if (found := start.match(line)) else line


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))
