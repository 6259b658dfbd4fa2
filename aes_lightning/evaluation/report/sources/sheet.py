"""The rows of a table of ratings, and what is wrong with those that cannot be used."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aes_lightning.data.essays import ONLY_PROMPT, PREDICTION_COLUMNS
from aes_lightning.data.odd_values import summary_rows
from aes_lightning.errors import InputError
from aes_lightning.evaluation.report.ratings import Rated, check_prompt_count, opening_of
from aes_lightning.io.cells import is_number, read_score
from aes_lightning.io.columns import id_column, named_column
from aes_lightning.io.notes import Notes, logged
from aes_lightning.io.rows import Row
from aes_lightning.io.tables import read_table
from aes_lightning.text.cleaning import count_words
from aes_lightning.text.names import name_key
from aes_lightning.text.phrases import counted, listed, quoted

_MOST_CAUSES = 10
_PROMPT_NAMES = {"prompt", "prompt id", "prompt name", "essay set", "task", "question", "topic"}


class Columns(NamedTuple):
    """As the user named them. The scores' fields have the names of those of `Rated`."""

    human: str
    raw: str | None = None
    first: str | None = None
    second: str | None = None
    prompt: str | None = None
    text: str | None = None
    id: str | None = None
    groups: Sequence[str] = ()


class Sheet:
    def __init__(self, path: Path, sheet: str | None, names: Columns) -> None:
        self.path = path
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

    @property
    def names(self) -> dict[str, str]:
        """Of the columns of scores, by their field in `Rated`."""
        return {field: self.table.columns[column] for field, column in self._scores.items()}

    @property
    def groups(self) -> list[str]:
        return [self.table.columns[column] for column in self._groups]

    def read(self) -> dict[str, list[Rated]]:
        """By prompt. A score that is missing is NaN."""
        rows = self.table.rows
        scores = [self._row_scores(row) for row in rows]
        unread = {*self._scores.values(), self._text}
        labels = [[c for at, c in enumerate(row.cells) if at not in unread] for row in rows]
        numbers = np.array([list(own.values()) for own in scores])
        summaries = set(summary_rows(labels, numbers))
        by_prompt: dict[str, list[Rated]] = defaultdict(list)
        for place, (row, own) in enumerate(zip(rows, scores, strict=True)):
            prompt = ONLY_PROMPT if self._prompt is None else self._label(row, self._prompt)
            if place in summaries:
                self._summaries.append(row)
            elif self._prompt is not None and not prompt:
                self._note("Left out", row, self._prompt)
                self._promptless += 1
            else:
                by_prompt[prompt].append(self._rated(row, own))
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
            if name_key(name) in {*_PROMPT_NAMES, *PREDICTION_COLUMNS}
            and column not in (self._text, self._ids)
            and len({name_key(row.get(column)) for row in table.rows} - {""}) > 1
        }
        if set(PREDICTION_COLUMNS) <= set(table.columns) and varied & {"split", "trait"}:
            doubts.append(
                "This is a run's predictions, and its splits and traits are mixed here. For a "
                "report on its test essays, trait by trait, give the run's folder."
            )
        prompts = sorted(name for name in varied if name_key(name) in _PROMPT_NAMES)
        if prompts and self._prompt is None:
            doubts.append(
                f"The column {quoted(prompts[0])} seems to hold several prompts, which are judged "
                "together here. That flatters the system. Name the column with --prompt."
            )
        return doubts

    def _row_scores(self, row: Row) -> dict[str, float]:
        scores: dict[str, float] = {}
        for field, column in self._scores.items():
            cell = self.table.cell(row, column)
            # An unrounded 3,125 may mean thousands, but not beside a human score of 3.
            if field == "raw" and is_number(cell) and not abs(scores["human"]) > 100:
                cell = cell.replace(",", ".")
            score = read_score(cell, f"{self.table.place(row)}: {self.table.columns[column]}")
            scores[field] = math.nan if score is None else score
        return scores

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
