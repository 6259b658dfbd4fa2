"""The rows of a table of ratings, and what is wrong with those that cannot be used."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aes_lightning.core.essay import ONLY_PROMPT
from aes_lightning.core.results import PREDICTION_COLUMNS
from aes_lightning.core.rubric import Trait
from aes_lightning.errors import InputError
from aes_lightning.evaluation.report.ratings import Rated, check_prompt_count, opening_of
from aes_lightning.evaluation.report.sources.grade_columns import read_alike
from aes_lightning.intake.columns import id_column, named_column, text_column
from aes_lightning.intake.grades import GradeCells, Notation, StatedScale
from aes_lightning.intake.outliers import summary_rows
from aes_lightning.io.headers import PROMPT_NAMES
from aes_lightning.io.notes import Notes, logged
from aes_lightning.io.rows import Row, is_number
from aes_lightning.io.tables import read_table
from aes_lightning.text.phrases import counted, listed, name_key, quoted
from aes_lightning.text.words import count_words

_MOST_CAUSES = 10


class RatingColumns(NamedTuple):
    """As the user named them. The scores' fields have the names of those of `Rated`."""

    human: str
    raw: str | None = None
    first: str | None = None
    second: str | None = None
    prompt: str | None = None
    text: str | None = None
    id: str | None = None
    groups: Sequence[str] = ()


class RatingsSheet:
    def __init__(
        self,
        path: Path,
        sheet: str | None,
        names: RatingColumns,
        labels: Sequence[str] | None = None,
    ) -> None:
        self.path, self._labels, self.has_prompts = path, labels, names.prompt is not None
        with logged(Notes()) as notes:
            self.table = table = read_table(path, sheet, [*names[:-1], *names.groups], notes)
        self._scores = {
            field: named_column(table, name)
            for field, name in zip(names._fields[:4], names[:4], strict=True)
            if name is not None
        }
        if self._scores.get("first") == self._scores["human"]:
            del self._scores["first"]
        if len(set(self._scores.values())) < len(self._scores):
            raise InputError(f"{table.name}: --human, --system and the raters each need a column.")
        self._prompt, self._text, self._ids = (
            None if name is None else named_column(table, name) for name in names[4:7]
        )
        if self._text is None and names.raw is None:
            with logged(table.notes):
                self._text = text_column(table, None, [*self._scores.values(), self._prompt])
        if self._ids is None:
            # Ids only label the essays that are listed, for which a row's number will do.
            with suppress(InputError):
                taken = [*self._scores.values(), self._prompt, self._text]
                self._ids = id_column(table, None, taken)
        self._groups = list(dict.fromkeys(named_column(table, name) for name in names.groups))
        self._faults: dict[str, list[str]] = defaultdict(list)
        self._spellings: dict[tuple[int, str], str] = {}
        self._summaries: list[Row] = []
        self._promptless = 0
        self.texts: dict[str, str] = {}
        """Each essay's, by its place."""
        self.notation: Notation | None = None
        self._shown = StatedScale()

    @property
    def names(self) -> dict[str, str]:
        """Of the columns of scores, by their field in `Rated`."""
        return {field: self.table.columns[column] for field, column in self._scores.items()}

    @property
    def groups(self) -> list[str]:
        return [self.table.columns[column] for column in self._groups]

    def scale(self, given: StatedScale) -> StatedScale:
        """What the user states, and else what the grades say of themselves."""
        return StatedScale(
            *(b if a is None else a for a, b in zip(given, self._shown, strict=True))
        )

    def read(self, like: Trait | None = None) -> dict[str, list[Rated]]:
        """By prompt, with NaN for a missing score. `like` has a scorer's labels."""
        rows = self._essay_rows()
        by_prompt: dict[str, list[Rated]] = defaultdict(list)
        for row, scores in zip(rows, self._grades(rows, like), strict=True):
            prompt = ONLY_PROMPT if self._prompt is None else self._label(row, self._prompt)
            if self._prompt is not None and not prompt:
                self._note("Left out", row, self._prompt)
                self._promptless += 1
            else:
                by_prompt[prompt].append(self._rated(row, scores))
        check_prompt_count(len(by_prompt), self.table.name)
        return by_prompt

    def warnings(self) -> list[str]:
        """Of the rows that lack something, by cause."""
        warnings = [
            f"{fault} in {counted(len(numbers), 'row')} ({self.table.unit} {listed(numbers)})."
            for fault, numbers in self._faults.items()
        ]
        if len(warnings) > _MOST_CAUSES:
            warnings[_MOST_CAUSES:] = [f"There are {len(warnings) - _MOST_CAUSES:,} more causes."]
        return warnings

    def doubts(self) -> list[str]:
        table, doubts = self.table, []
        if rows := [
            f"{table.unit} {row.number} ({quoted(next(filter(None, row.cells)))})"
            for row in self._summaries
        ]:
            doubts.append(f"Left out, as a summary of other rows and no essay: {listed(rows)}.")
        if self._promptless:
            doubts.append(f"Left out, for want of a prompt: {counted(self._promptless, 'row')}.")
        varied = {
            name
            for column, name in enumerate(table.columns)
            if name_key(name) in {*PROMPT_NAMES, *PREDICTION_COLUMNS}
            and column not in (self._text, self._ids)
            and len({name_key(row.get(column)) for row in table.rows} - {""}) > 1
        }
        if set(PREDICTION_COLUMNS) <= set(table.columns) and varied & {"split", "trait"}:
            doubts.append(
                "This is a run's predictions, and its splits and traits are mixed here. For a "
                "report on its test essays, trait by trait, give the run's folder."
            )
        prompts = sorted(name for name in varied if name_key(name) in PROMPT_NAMES)
        if prompts and self._prompt is None:
            doubts.append(
                f"The column {quoted(prompts[0])} seems to hold several prompts, which are judged "
                "together here. That can flatter the system. Name the column with --prompt."
            )
        return doubts

    def _essay_rows(self) -> list[Row]:
        rows, unread = self.table.rows, {*self._scores.values(), self._text}
        labels = [[c for at, c in enumerate(row.cells) if at not in unread] for row in rows]
        numbers = [[_number(row.get(column)) for column in self._scores.values()] for row in rows]
        summaries = set(summary_rows(labels, np.array(numbers)))
        self._summaries = [rows[place] for place in sorted(summaries)]
        return [row for place, row in enumerate(rows) if place not in summaries]

    def _grades(self, rows: Sequence[Row], like: Trait | None) -> list[dict[str, float]]:
        table, places = self.table, list(map(self.table.place, rows))
        cells = {f: [table.cell(row, column) for row in rows] for f, column in self._scores.items()}
        if "raw" in cells:
            # An unrounded 3,125 may mean thousands, but not beside a human score of 3.
            cells["raw"] = [
                raw.replace(",", ".") if is_number(raw) and not abs(_number(human)) > 100 else raw
                for human, raw in zip(cells["human"], cells["raw"], strict=True)
            ]
        columns = [GradeCells(table.name, self.names[f], own, places) for f, own in cells.items()]
        grades = read_alike(columns, self._labels, like)
        human = grades[0]
        self.notation = human.notation
        self._shown = StatedScale(1, len(human.ladder), 1) if human.ladder else human.stated
        by_row = zip(*(own.scores for own in grades), strict=True)
        return [dict(zip(cells, scores, strict=True)) for scores in by_row]

    def _rated(self, row: Row, scores: dict[str, float]) -> Rated:
        for field in (field for field, score in scores.items() if math.isnan(score)):
            if field in ("human", "raw"):
                self._note("Left out", row, self._scores[field])
                break
            if row.get(self._scores[field]):
                self._note("Taken as scored once", row, self._scores[field])
        place, text = f"{self.table.unit} {row.number}", self.table.cell(row, self._text)
        self.texts[place] = text
        return Rated(
            self.table.cell(row, self._ids),
            scores["human"],
            scores.get("raw", math.nan),
            score=math.nan,
            first=scores.get("first", scores["human"]),
            second=scores.get("second", math.nan),
            words=count_words(text) if text else math.nan,
            groups=tuple(self._label(row, column) for column in self._groups),
            opening=opening_of(text),
            place=place,
        )

    def _label(self, row: Row, column: int) -> str:
        """Spellings that differ in case or spacing are one, as in training."""
        cell = self.table.cell(row, column)
        return self._spellings.setdefault((column, name_key(cell)), cell)

    def _note(self, outcome: str, row: Row, column: int) -> None:
        content = quoted(row.get(column)) if row.get(column) else "empty"
        fault = f"{outcome}: {self.table.columns[column]} is {content}"
        self._faults[fault].append(str(row.number))


def _number(cell: str) -> float:
    """A first look at a cell, before the column's way of grading is known."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan
