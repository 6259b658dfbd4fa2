"""`score --into`: a copy of a gradebook, with scores in the empty cells of one column."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from aes_lightning.core.essay import Entry
from aes_lightning.core.scale import Trait, label_key
from aes_lightning.errors import InputError
from aes_lightning.intake.columns import find_column, named_column
from aes_lightning.intake.grades import NOT_YET_GRADED, RUNGS, read_numbered
from aes_lightning.intake.outliers import is_summary_label
from aes_lightning.intake.students import match_students, student_of
from aes_lightning.io.editing import editor_of
from aes_lightning.io.input_file import InputFile, load_file
from aes_lightning.io.notes import Notes
from aes_lightning.io.rows import Row, Table, is_number
from aes_lightning.io.tables import read_table
from aes_lightning.text.phrases import listed, name_key, quoted

_PERCENT = re.compile(r"[\d.,]+ ?%")
_OUT_OF = re.compile(r"[\d.,]+ ?(%|(/|(out )?of) ?[\d.,]+)", re.IGNORECASE)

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
_PERCENT_HEADING = re.compile(
    r"(?<![\d.,])(?<!\d )%|\b100 ?%|\b(?:per ?cent(?:age)?|pct|prozent)\b"
)


class Filled(NamedTuple):
    content: bytes
    written: int
    kept: int
    """How many grades were there already."""
    blank: list[str]
    """Each student who still has no grade, and why."""


class GradeColumn:
    """A table's column of grades: which scale it is for, and how it writes a score."""

    def __init__(self, file: InputFile, table: Table, column: int) -> None:
        self.table, self._column = table, column
        self._editor = editor_of(file, table)
        self.name = f"{table.columns[column]!r} in {table.name}"
        cells = {row.get(column) for row in table.rows if not _is_summary(row)}
        self._given = {cell for cell in cells if _is_grade(cell) and not cell.startswith("=")}
        self._maxima = stated_maxima(table, column, self._editor.top_rows())
        self._shows_percent = self._editor.shows_percent(column)
        # A column takes "3 - Proficient" if it has such grades, or is one of Moodle's scales.
        self._takes_labels = "scale" in map(name_key, table.columns) or any(
            not is_number(cell) and re.search(r"\d", cell) for cell in self._given
        )

    def misfit(self, trait: Trait) -> str | None:
        """Why it is no column for this trait's scores, such as "has a maximum of 20"."""
        labels, high = set(map(label_key, trait.labels)), trait.scale.high
        others = sorted(cell for cell in self._given if label_key(cell) not in labels)
        found = [own for cell in others if (own := read_numbered(cell, self.name))]
        maxima = {*map(_number, self._maxima), *(own.most for own in found if own.most)}
        if self._shows_percent and high != 100:
            return "is formatted as percentages"
        # Extra credit may pass a stated maximum. With none stated, it is another scale.
        highest = max((own.score for own in found if own.score), default=None)
        if not _has_numbers(trait) and (maxima or highest):
            return "takes numbers"
        if wrong := maxima - {high}:
            return f"has a maximum of {max(wrong):g}"
        if high == 100 and highest and all(own.score <= 1 and not own.most for own in found):
            return "has grades that may be fractions of 1"
        if highest is not None and not (maxima or trait.scale.low <= highest <= high):
            return f"has grades up to {highest:g}"
        if not trait.labels and (worded := _grades_in_words(others)):
            return f"has grades such as {quoted(worded[0])}"
        return None

    @property
    def states_maximum(self) -> bool:
        return bool(self._maxima or self._shows_percent or any(map(_OUT_OF.fullmatch, self._given)))

    def cell_for(self, trait: Trait, score: float) -> str | float:
        if self._shows_percent:
            return score
        if any(map(_PERCENT.fullmatch, self._given)):
            return f"{score:g}%".replace(".", self.decimal_mark())
        label = trait.label_of(score) if self._takes_labels or not _has_numbers(trait) else None
        return _number(label) if label and is_number(label) else label or score

    def decimal_mark(self) -> str:
        cells = (cell.rstrip(" %") for cell in (*self._given, *self._maxima))
        numbers = "".join(filter(is_number, cells))
        has_commas = "," in numbers or ("." not in numbers and self._editor.separator == ";")
        return "," if has_commas else "."


class Gradebook(GradeColumn):
    """It refuses what it can before any essay is scored."""

    def __init__(
        self,
        path: Path,
        column: str,
        entries: Sequence[Entry],
        sheet: str | None,
        ids: str | None,
        notes: Notes,
    ) -> None:
        file = load_file(path)
        table = read_table(file, sheet, [column, ids], notes)
        super().__init__(file, table, named_column(table, column))
        self._ids = find_column(table, ids)
        self._matches = match_students(entries, table, self._ids)
        self._guessed = {index for index, entry in enumerate(entries) if entry.is_guess}
        self.unmatched = [f"{entries[n].id} ({why})" for n, why in self._matches.causes.items()]
        """Each essay that has no row, and why."""
        if not self._matches.rows:
            raise InputError(
                f"No essay has a sure match in {table.name}: {listed(self.unmatched, 3)}. Each "
                "needs its student's id or name, as the gradebook has it."
            )

    def check_scale(self, traits: Iterable[Trait]) -> None:
        """That the column is one for scores of these traits: the main one of each prompt."""
        for trait in traits:
            if fault := self.misfit(trait):
                raise InputError(
                    f"The column {self.name} {fault}, and this scorer gives {trait.span}. Train it "
                    "on the gradebook's scale; --low and --high state ends that no essay reached."
                )
            if _has_numbers(trait) and not self.states_maximum:
                self.table.notes.warn(
                    f"The column {self.name} states no maximum, and this scorer gives "
                    f"{trait.span}. Check that the column is out of {trait.scale.high:g}."
                )

    def filled(self, scores: Mapping[int, tuple[Trait, float]], held: Mapping[int, str]) -> Filled:
        """By their place among the entries: the essays' scores, and why the others give none."""
        essay_of = {row: essay for essay, row in self._matches.rows.items()}
        cells: dict[int, str | float] = {}
        kept, blank = 0, []
        for index, row in enumerate(self.table.rows):
            essay = essay_of.get(index, -1)
            if essay < 0 and _is_summary(row):
                continue
            if _is_grade(row.get(self._column)):
                kept += 1
            elif essay in scores and essay not in self._guessed:
                cells[row.number] = self.cell_for(*scores[essay])
            else:
                why = held.get(essay, "no sure match among the essays")
                if essay in self._guessed:
                    why = "sent several files, and any may be the essay"
                blank.append(f"{student_of(self.table, index, self._ids)} ({why})")
        content = self._editor.filled(self._column, cells, self.decimal_mark())
        return Filled(content, len(cells), kept, blank)


def _is_grade(cell: str) -> bool:
    return name_key(cell) not in ("", *NOT_YET_GRADED)


def _is_summary(row: Row) -> bool:
    return is_summary_label(next(filter(None, row.cells), ""))


def _number(cell: str) -> float:
    found = read_numbered(cell, "The maximum")
    return found.score if found else 0


def _has_numbers(trait: Trait) -> bool:
    """Whether raters know its scores as numbers: so `4 / 5`, but not the 4 that stands for B."""
    scores = trait.scale.from_category(range(len(trait.labels)))
    return all(
        re.search(rf"(?<![\w.]){re.escape(f'{score:g}')}(?![\w+])", label.replace(",", "."))
        for score, label in zip(scores, trait.labels, strict=True)
    )


def _grades_in_words(cells: Iterable[str]) -> list[str]:
    """One letter alone may be a code, as A is for "absent"."""
    worded = [cell for cell in cells if label_key(cell) in RUNGS]
    return worded if len(set(map(label_key, worded))) > 1 else []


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
    if _PERCENT_HEADING.search(heading):
        return {"100"}
    least, most = _LIKELY_RANGE
    numbers = {number for found in _LIKELY.findall(heading) for number in found if number}
    return {number for number in numbers if least <= float(number.replace(",", ".")) <= most}
