"""Filling a copy of a gradebook: which cells are written and which stay, and where comments go."""

import csv
import html
import io
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from aes_lightning.core.essay import Essay, Grade
from aes_lightning.core.rubric import Rubric, Trait
from aes_lightning.intake.columns import find_column, grade_columns, heading_of
from aes_lightning.intake.grade_column import GradeColumn, grade_cell, is_total
from aes_lightning.intake.grades import is_blank, is_code, score_in
from aes_lightning.intake.quiz_zeros import Zeros, is_quiz_zero
from aes_lightning.intake.tables import (
    GRADED_BY,
    graded_by_columns,
    graded_by_heading,
    scorers_rows,
)
from aes_lightning.io.editing import XLSX_SUFFIXES, editor_of, gradebook_cell
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.platforms import matches
from aes_lightning.io.rows import Table, column_letter
from aes_lightning.text.phrases import counted, name_key, quoted

COMMENT = "Teacher's comment"
Overwrite = Literal["nothing", "everything"]
"""Which of a gradebook's grades are written over. With `everything`, a row gets exactly its essay's
grades, and its cell is emptied where the essay has none."""


@dataclass
class Filled:
    """A filled copy of a gradebook, and what a person must be told of it."""

    file: InputFile
    written: int = 0
    had: int = 0
    """How many main grades were written, and how many of its cells were full already."""
    blank: list[int] = field(default_factory=list)
    """The indices of the students' rows that still have no main grade."""
    formulas: list[int] = field(default_factory=list)
    """The indices of the rows whose main grade was not written, since its cell has a formula."""
    changed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """Where a cell differed from its essay's: each that was written over, and each that stays."""
    notes: list[str] = field(default_factory=list)
    """Whole sentences on what the file cannot hold, and on importing it."""


class _Rules(NamedTuple):
    """What may be written over, as `Gradebook.fill` was told."""

    overwrite: Overwrite
    excused: Collection[int]
    """The rows whose main cell keeps a code, and which get no grade for any trait."""
    overruled_codes: Collection[int]
    zeros: Zeros | None
    outdated: Collection[int]


@dataclass
class _Cell:
    """A cell of a column of grades, as the file has it."""

    text: str
    trait: Trait
    is_marked_scorers: bool
    is_formula: bool

    def __post_init__(self) -> None:
        self.is_full = not is_blank(self.text)
        self.score = score_in(self.trait, self.text) if self.is_full else None

    def giver(self, standing: Grade | None, overwrite: Overwrite) -> str:
        """Say who gave the grade of a cell that stays: the teacher, the scorer or nobody."""
        if self.score is None:
            return ""
        if overwrite == "everything" and standing and standing.value == self.score:
            return graded_by(standing)
        if self.is_marked_scorers:
            return "scorer"
        return "" if overwrite == "everything" else "teacher"


class Copy:
    """A gradebook while it is being filled.

    `essays` are by the index of their row, and `keys` are the columns that tell students apart.
    """

    def __init__(
        self,
        file: InputFile,
        table: Table,
        essays: Mapping[int, Essay],
        keys: Collection[int],
        *,
        may_add_notes: bool,
    ) -> None:
        self._file, self._table, self._essays, self._keys = file, table, essays, keys
        self._may_add_notes = may_add_notes
        self._editor = editor_of(file, table)
        self._edits: dict[int, dict[int, str | float]] = defaultdict(dict)
        self._added: dict[int, str] = {}
        self._graded: list[int] = []
        self._decimal_mark = "," if self._editor.separator == ";" else "."
        self._emptied = 0
        self._filled = Filled(file)

    def fill_grades(
        self,
        rubric: Rubric,
        columns: Mapping[str, int | None],
        overwrite: Overwrite,
        overruled_codes: Collection[int],
        zeros: Zeros | None,
        outdated: Collection[int],
    ) -> None:
        """Write each trait's grades, and then who gave them."""
        table, main = self._table, columns.get(rubric.main.name)
        marks = graded_by_columns(table, list(columns.values()), self._keys)
        excused = {
            index
            for index, essay in self._essays.items()
            if main is not None
            and is_code(rubric.traits_of(essay.prompt)[0], table.rows[index].get(main))
        }
        rules = _Rules(overwrite, excused - set(overruled_codes), overruled_codes, zeros, outdated)
        givers: dict[int, dict[int, str]] = {}
        for place, name in enumerate(rubric.names):
            if name in columns:
                column = self._add_column(name) if (given := columns[name]) is None else given
                by_scorer = scorers_rows(table, marks.get(column))
                givers[column] = self._fill_trait(rubric, place, column, by_scorer, rules)
        self._graded = list(givers)
        self._say_who_graded(givers, marks)

    def fill_comments(
        self,
        grades: int | None,
        comments: Mapping[int, str],
        earlier: Mapping[int, Collection[str]],
    ) -> None:
        """Write the comments where the platform takes them for the column `grades`."""
        table, count = self._table, sum(bool(comment.strip()) for comment in comments.values())
        column = self._column_after(grades, table.export.comments)
        is_platforms = column is not None
        if column is None and not table.export.is_imported:
            heading = self._comments_heading(comments, earlier)
            column = find_column(table, heading)
            if column is None and count and self._may_add_notes:
                column = self._add_column(heading)
        if column is None:
            if count and table.export.is_imported:
                self._filled.notes.append(
                    f"This file of {table.export.platform}'s has no place for comments, which "
                    f"leaves out {counted(count, 'comment')}."
                )
            return
        formulas = self._editor.formula_rows(column)
        format_column = self._column_after(grades, table.export.comment_format)
        for index, comment in comments.items():
            row, comment = table.rows[index], comment.strip()
            had, who = row.get(column), self._who(index)
            if _is_among(had, [comment]):
                continue
            is_ours = _is_among(had, earlier.get(index, ()))
            if had and not (comment or is_ours):
                continue
            text = self._as_shown(comment) if is_platforms else comment
            if row.number in formulas or (had and is_platforms and not is_ours):
                self._filled.kept.append(f"{who} (comment: {quoted(had) if had else 'a formula'})")
            elif cause := self._editor.why_unwritable(text):
                self._filled.notes.append(f"The comment for {who} is left out: {cause}.")
            else:
                self._write(index, column, text)
                if format_column is not None:
                    self._write(index, format_column, "HTML")
                if had:
                    now = quoted(comment) if comment else "none"
                    self._filled.changed.append(f"{who} (comment: {quoted(had)} to {now})")

    def finish(self) -> Filled:
        file, export, notes = self._file, self._table.export, self._filled.notes
        if export.is_imported and self._emptied:
            notes.append(
                f"An import may pass over an empty cell. Check in {export.platform} that no grade "
                f"is left for the {counted(self._emptied, 'cell')} emptied here."
            )
        if export.is_imported and file.suffix in XLSX_SUFFIXES:
            notes.append(f"{export.platform} imports no workbook, so save the copy as CSV.")
        content = self._editor.filled(self._edits, self._decimal_mark)
        return replace(self._filled, file=InputFile(file.name, content))

    def _fill_trait(
        self, rubric: Rubric, place: int, column: int, by_scorer: Collection[int], rules: _Rules
    ) -> dict[int, str]:
        """Write the trait at this place in the rubric, and say who gave each row's grade."""
        table, is_main, givers = self._table, place == 0, {}
        style = None if column in self._added else GradeColumn(self._file, table, column)
        if style and is_main:
            self._decimal_mark = style.decimal_mark
        formulas = self._editor.formula_rows(column)
        for index, row in enumerate(table.rows):
            essay, text = self._essays.get(index), row.get(column)
            trait = (rubric.traits_of(essay.prompt) if essay else rubric.traits)[place]
            grade = essay.grade(trait.name) if essay else None
            if is_main and rules.zeros == "ungraded" and is_quiz_zero(text, table.export):
                text = "" if essay and essay.text.strip() else text
            cell = _Cell(text, trait, index in by_scorer, row.number in formulas)
            is_open = essay is not None and (is_main or index not in rules.excused)
            is_written = is_open and self._is_written(index, cell, rules, is_main=is_main)
            if is_written:
                value = grade.value if grade else None
                written = style.cell_for(trait, value) if style else grade_cell(trait, value)
                self._write(index, column, written)
            givers[index] = graded_by(grade) if is_written else cell.giver(grade, rules.overwrite)
            if is_main and (essay or not is_total(row)):
                self._count(index, grade is not None if is_written else cell.is_full, is_written)
        return givers

    def _is_written(self, index: int, cell: _Cell, rules: _Rules, *, is_main: bool) -> bool:
        """Decide whether the essay's grade goes into this cell, and note where the two differ."""
        trait, filled = cell.trait, self._filled
        grade = self._essays[index].grade(trait.name)
        value = grade.value if grade else None
        has_code = is_code(trait, cell.text) and not cell.is_formula
        if cell.score == value and (value is not None or has_code or not cell.is_full):
            return False
        where = f"{self._who(index)} ({trait.name}: "
        if cell.is_formula:
            filled.kept.append(f"{where}a formula)")
            if is_main:
                filled.formulas.append(index)
            return False
        if not cell.is_full:
            return True
        gives_way = rules.overwrite == "everything" or index in rules.outdated
        if not (index in rules.overruled_codes if has_code else gives_way):
            filled.kept.append(f"{where}{cell.text})")
            return False
        if value is None:
            self._emptied += 1
        now = "no grade" if value is None else trait.written(value)
        filled.changed.append(f"{where}{cell.text} to {now})")
        return True

    def _say_who_graded(
        self, givers: Mapping[int, Mapping[int, str]], marks: Mapping[int, int]
    ) -> None:
        """Keep each column's `Graded by` true, and add those that are wanted.

        `givers` are by the column of grades, the main one first, and then by the row.
        """
        table, main = self._table, next(iter(givers))
        has_others = len(givers) > 1 or grade_columns(table, [*self._keys, main])
        is_taken = any(name_key(name) == name_key(GRADED_BY) for name in table.columns)
        for grades, by_row in givers.items():
            column = marks.get(grades)
            if grades != main and column is not None and column == marks.get(main):
                # One column speaks for both, which will do only while they agree.
                if by_row == givers[main]:
                    continue
                column = None
            elif column is None and grades != main and "scorer" not in by_row.values():
                continue
            if column is None and self._may_add_notes:
                heading = graded_by_heading(self._heading(grades))
                column = self._add_column(heading if has_others or is_taken else GRADED_BY)
            if column is None:
                continue
            formulas = self._editor.formula_rows(column)
            for index, giver in by_row.items():
                row = table.rows[index]
                said = name_key(row.get(column))
                # A teacher may have signed a grade with their name.
                is_true = said == giver or (giver == "teacher" and said not in ("", "scorer"))
                # Where nothing was asked for, only the marks of new grades are written.
                is_wanted = self._may_add_notes or grades in self._edits.get(row.number, ())
                if is_wanted and not is_true and row.number not in formulas:
                    self._write(index, column, giver)

    def _comments_heading(
        self, comments: Mapping[int, str], earlier: Mapping[int, Collection[str]]
    ) -> str:
        """Head the comments in a teacher's sheet, apart from any that may be on other work."""
        table, column = self._table, find_column(self._table, COMMENT)
        named = f"{COMMENT} ({' '.join(self._heading(self._graded[0]).split())})"
        if find_column(table, named) is not None:
            return named
        if column is None or not grade_columns(table, [*self._keys, *self._graded, column]):
            return COMMENT
        are_ours = all(
            _is_among(row.get(column), ["", comments.get(index, ""), *earlier.get(index, ())])
            for index, row in enumerate(table.rows)
        )
        return COMMENT if are_ours else named

    def _heading(self, column: int) -> str:
        return self._added.get(column) or heading_of(self._table, column) or ""

    def _column_after(self, grades: int | None, pattern: str) -> int | None:
        """Find the platform's column that goes with these grades, before the next assignment's."""
        table = self._table
        for column in () if grades is None else range(grades + 1, len(table.columns)):
            heading = table.columns[column]
            if matches(pattern, name_key(heading)):
                return column
            if table.export.title_of(heading) or table.export.is_total(heading):
                break
        return None

    def _as_shown(self, comment: str) -> str:
        """Write a comment so that a platform which takes it for HTML shows it as it was typed."""
        line_break = self._table.export.line_break
        if line_break is None:
            return comment
        # PHP's reader of CSV takes a backslash for an escape of the closing quote.
        text = html.escape(comment, quote=False).replace("\\", "&#92;").replace("\t", " ")
        if not self._editor.is_unicode:
            text = text.encode("ascii", "xmlcharrefreplace").decode()
        return _as_no_formula(line_break.join(text.splitlines()))

    def _count(self, index: int, is_full: bool, is_written: bool) -> None:
        if not is_full:
            self._filled.blank.append(index)
        elif is_written:
            self._filled.written += 1
        else:
            self._filled.had += 1

    def _who(self, index: int) -> str:
        essay = self._essays.get(index)
        return essay.name or essay.id if essay else self._table.place(self._table.rows[index])

    def _write(self, index: int, column: int, value: str | float) -> None:
        self._edits[self._table.rows[index].number][column] = value

    def _add_column(self, heading: str) -> int:
        table = self._table
        column = max(self._added) + 1 if self._added else self._editor.first_free_column()
        # An Excel Table with one name twice counts as damaged.
        if name_key(heading) in map(name_key, table.columns):
            heading = f"{heading} ({column_letter(column)})"
        self._added[column] = heading
        for row in (*table.rows, *table.not_students):
            self._edits[row.number][column] = ""
        self._edits[table.header_number][column] = heading
        return column


def graded_by(grade: Grade | None) -> str:
    """Word a grade's source for the column `Graded by`."""
    if grade is None:
        return ""
    return "scorer" if grade.source == "scorer" else "teacher"


def as_csv(table: Table) -> bytes:
    """Write a table whose own format cannot be edited, so that its platform can still import it."""
    export, text = table.export, io.StringIO()
    shown_as_html = {
        column
        for column, name in enumerate(table.columns)
        if export.line_break and matches(export.comments, name_key(name))
    }
    writer, width = csv.writer(text, lineterminator="\n"), range(len(table.columns))
    writer.writerow(map(gradebook_cell, table.columns))
    for row in sorted([*table.rows, *table.not_students]):
        writer.writerow(
            (_as_no_formula if column in shown_as_html else gradebook_cell)(row.get(column))
            for column in width
        )
    return text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig")


def _as_no_formula(markup: str) -> str:
    """Keep HTML from running in a spreadsheet, without the apostrophe that a student would see."""
    return markup if gradebook_cell(markup) == markup else f"<p>{markup}</p>"


def _is_among(cell: str, comments: Collection[str]) -> bool:
    return cell in comments or _gist(cell) in {_gist(html.escape(text)) for text in comments}


def _gist(markup: str) -> str:
    """Reduce a comment to what survives a trip through a platform or a spreadsheet."""
    text = html.unescape(re.sub(r"</?(p|br|div|span)\b[^<>]*>", "", markup))
    return "".join(text.removeprefix("'").split())
