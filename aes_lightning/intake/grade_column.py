"""A gradebook's column of grades: which scale it is for, and how it writes a score."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from aes_lightning.core.rubric import Trait, label_key
from aes_lightning.errors import InputError
from aes_lightning.intake.columns import is_maximum
from aes_lightning.intake.grades import RUNGS, is_blank, read_numbered, score_in
from aes_lightning.intake.outliers import is_summary_label
from aes_lightning.io.editing import editor_of
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.platforms import matches
from aes_lightning.io.platforms.tables import MAXIMUM, SCALE_COLUMN
from aes_lightning.io.rows import Row, Table, is_number
from aes_lightning.text.phrases import listed, name_key, quoted

_PERCENT = re.compile(r"[\d.,]+ ?%")
_OUT_OF = re.compile(r"[\d.,]+ ?(%|(/|(out )?of) ?[\d.,]+)", re.IGNORECASE)

# Blackboard, Brightspace and people state the maximum in the heading.
_N = r"(\d+(?:[.,]\d+)?)"
_POINTS = r"(?:points?|marks|punkte?n?|p[uo]ntos|punti|punten)"
_STATED = re.compile(
    rf"(?:(?:pts|points|marks)(?: possible)? ?[:=] ?(?:up to )?|(?<![\d/])/ ?"
    rf"|\b(?:max(?:imum)?\.? ?(?:points|score|marks?)?[:=]?|out of|sur|sobre) ?){_N}(?![\d.,]* ?%)"
    rf"|(?<![\w.,]){_N}[ -]?(?:pts|pkt|(?:pt|p)(?!\.? ?\d))\b"
    rf"|[(\[,:-] ?{_N} ?{_POINTS}\b"
    rf"|[(\[] ?[01] ?(?:[-\u2013]|to) ?{_N} ?[)\]]"
)
# In "Essay 2 points" and "Week 10 marks", the number only says which.
_LIKELY = re.compile(
    rf"(?<!week )(?<!unit )(?<!year )(?<!grade )(?<!class )(?<![\w.,]){_N} ?{_POINTS}\b"
    rf"|[(\[]{_N}[)\]]$"
)
_LIKELY_RANGE = (5, 100)
# A maximum that is worked out from rounded grades may be off by this share.
_ROUNDING = 0.03
# "Essay (20%)" gives its weight in the course.
_PERCENT_HEADING = re.compile(
    r"(?<![\d.,])(?<!\d )%|\w \d %$|\b100 ?%|\b(?:per ?cent(?:age)?|pct|prozent)\b"
)


class GradeColumn:
    def __init__(self, file: InputFile, table: Table, column: int) -> None:
        self._editor = editor_of(file, table)
        self.name = f"{table.columns[column]!r} in {table.name}"
        cells = {row.get(column) for row in table.rows if not is_total(row)}
        self._given = {cell for cell in cells if not (is_blank(cell) or cell.startswith("="))}
        self._maxima = stated_maxima(table, column, self._editor.top_rows())
        self._shows_percent = self._editor.shows_percent(column)
        self._has_percent_signs = any(map(_PERCENT.fullmatch, self._given))
        self._implied_maximum = _implied_maximum(table, column)
        self._scale_words = _scale_words(table, column)
        # A column takes "3 - Proficient" if it has such grades, or is one of Moodle's scales.
        self._takes_labels = SCALE_COLUMN in map(name_key, table.columns) or any(
            not is_number(cell) and re.search(r"\d", cell) for cell in self._given
        )

    def misfit(self, trait: Trait) -> str | None:
        """Say why it is no column for this trait's scores, such as "has a maximum of 20"."""
        if self._scale_words:
            return self._misfit_of_words(trait)
        labels, high = set(map(label_key, trait.labels)), trait.scale.high
        others = sorted(cell for cell in self._given if label_key(cell) not in labels)
        found = [grade for cell in others if (grade := read_numbered(cell, self.name))]
        maxima = {*map(_number, self._maxima), *(grade.most for grade in found if grade.most)}
        if self._shows_percent and high != 100:
            return "is formatted as percentages"
        # Extra credit may pass a stated maximum. With none stated, it is another scale.
        highest = max((grade.score for grade in found if grade.score), default=None)
        if not _has_numbers(trait) and (maxima or highest):
            return "takes numbers"
        if wrong := maxima - {high}:
            return f"has a maximum of {max(wrong):g}"
        implied = self._implied_maximum
        if implied and not maxima and not math.isclose(implied, high, rel_tol=_ROUNDING):
            return f"has a maximum of {implied:.3g}, going by the percentages beside it"
        if high == 100 and highest and all(grade.score <= 1 and not grade.most for grade in found):
            return "has grades that may be fractions of 1"
        if highest is not None and not (maxima or trait.scale.low <= highest <= high):
            return f"has grades up to {highest:g}"
        if not trait.labels and (worded := _grades_in_words(others)):
            return f"has grades such as {quoted(worded[0])}"
        return None

    def may_be_another_scale(self, trait: Trait) -> bool:
        """Tell whether it takes numbers and states no maximum, so that a person should check."""
        is_out_of = any(map(_OUT_OF.fullmatch, self._given))
        is_stated = self._maxima or self._shows_percent or self._scale_words or is_out_of
        return _has_numbers(trait) and not (is_stated or self._implied_maximum)

    def cell_for(self, trait: Trait, score: float | None) -> str | float:
        if score is None:
            return ""
        if self._scale_words:
            return self._words_by_score(trait).get(score, score)
        if self._shows_percent:
            return score
        if self._has_percent_signs:
            return f"{score:g}%".replace(".", self.decimal_mark)
        label = trait.label_of(score) if self._takes_labels or not _has_numbers(trait) else None
        return _number(label) if label and is_number(label) else label or score

    @cached_property
    def decimal_mark(self) -> str:
        cells = (cell.rstrip(" %") for cell in (*self._given, *self._maxima))
        numbers = "".join(filter(is_number, cells))
        has_commas = "," in numbers or ("." not in numbers and self._editor.separator == ";")
        return "," if has_commas else "."

    def _words_by_score(self, trait: Trait) -> dict[float, str]:
        """Give the scale's own text for each score that exactly one of its texts means."""
        numbers = Trait(trait.name, trait.scale) if _has_numbers(trait) else trait
        scores = [score_in(numbers, words) for words in self._scale_words]
        pairs = zip(scores, self._scale_words, strict=True)
        return {s: words for s, words in pairs if s is not None and scores.count(s) == 1}

    def _misfit_of_words(self, trait: Trait) -> str | None:
        lacks_some = len(self._words_by_score(trait)) < trait.scale.categories
        highest = max(map(_number, self._scale_words))
        if lacks_some or (_has_numbers(trait) and highest > trait.scale.high):
            return f"takes only {listed(map(quoted, self._scale_words), 15)}"
        return None


def _scale_words(table: Table, column: int) -> list[str]:
    """List the only grades that a column takes, where the next one lists them, as Moodle's does."""
    if name_key(" ".join(table.columns[column + 1 : column + 2])) != SCALE_COLUMN:
        return []
    lines = next(filter(None, (row.get(column + 1) for row in table.rows)), "").splitlines()
    return [line.strip() for line in lines if line.strip()] if len(lines) > 1 else []


def _implied_maximum(table: Table, column: int) -> float | None:
    """Work the maximum out, where the platform gives the same grades as percentages too."""
    keys = list(map(name_key, table.columns))
    item = keys[column].rpartition(" (")[0]
    alike = [c for c, key in enumerate(keys) if item and key.rpartition(" (")[0] == item]
    twins = [c for c in alike if c != column and matches(table.export.in_percent, keys[c])]
    pairs = ((_number(row.get(c)), _number(row.get(column))) for c in twins for row in table.rows)
    percent, points = max(pairs, default=(0, 0))
    return 100 * points / percent if percent > 0 else None


def grade_cell(trait: Trait, score: float | None) -> str | float:
    """Write a score for a column that has no style of its own."""
    return "" if score is None else trait.label_of(score) or score


def is_total(row: Row) -> bool:
    """Tell whether a row that matches no essay is one such as `Average`."""
    return is_summary_label(next(filter(None, row.cells), ""))


def _number(cell: str) -> float:
    with suppress(InputError):
        if found := read_numbered(cell, ""):
            return found.score
    return 0


def _has_numbers(trait: Trait) -> bool:
    """Tell whether raters know its scores as numbers: so `4 / 5`, but not the 4 that is a B."""
    scores = trait.scale.from_category(range(len(trait.labels)))
    return all(
        re.search(rf"(?<![\w.]){re.escape(f'{score:g}')}(?![\w+])", label.replace(",", "."))
        for score, label in zip(scores, trait.labels, strict=True)
    )


def _grades_in_words(cells: Iterable[str]) -> list[str]:
    """List the grades such as letters. One letter alone may be a code, as A is for "absent"."""
    worded = [cell for cell in cells if label_key(cell) in RUNGS]
    return worded if len(set(map(label_key, worded))) > 1 else []


def stated_maxima(table: Table, column: int, top_rows: Iterable[Sequence[str]]) -> set[str]:
    """Find the maxima that it states. `top_rows` are the file's first rows, whoever's they are."""
    heading = name_key(table.columns[column])
    if matches(table.export.in_percent, heading):
        return {"100"}
    stated = maxima_in(heading)
    for cells in (*top_rows, *(row.cells for row in (*table.above, *table.not_students))):
        title = name_key(next(filter(None, cells), ""))
        # Max, alone, is a student.
        if title == "points" or (title != "max" and matches(MAXIMUM, title)):
            stated |= set(cells[column : column + 1])
    beside = [c for c, name in enumerate(table.columns) if matches(MAXIMUM, name_key(name))]
    following = [c for c in range(len(table.columns)) if c == column + 1 and is_maximum(table, c)]
    # Of several, each belongs to the column before it.
    for of_maximum in following or (beside if len(beside) == 1 else []):
        stated |= {row.get(of_maximum) for row in table.rows}
    return set(filter(is_number, stated)) or _likely_maxima(heading)


def maxima_in(heading: str) -> set[str]:
    """Find the maxima that a heading of grades states, as `Essay 1 (out of 6)` does."""
    return {number for found in _STATED.findall(name_key(heading)) for number in found if number}


def without_maximum(heading: str) -> str:
    """Drop the maximum or the weight from a heading: `Essay 1 (out of 6)` is about `essay 1`."""
    return re.sub(r"[(\[]\d+ ?%[)\]]", " ", _STATED.sub(" ", name_key(heading)))


def _likely_maxima(heading: str) -> set[str]:
    if _PERCENT_HEADING.search(heading):
        return {"100"}
    least, most = _LIKELY_RANGE
    numbers = {number for found in _LIKELY.findall(heading) for number in found if number}
    return {number for number in numbers if least <= float(number.replace(",", ".")) <= most}
