"""Ratings from any table of human and system scores."""

import math
import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from aes_lightning.data.essays import ONLY_PROMPT, PREDICTION_COLUMNS, StatedScale
from aes_lightning.errors import InputError
from aes_lightning.evaluation.report.doubts import doubted
from aes_lightning.evaluation.report.ratings import Rated, Ratings, check_prompt_count
from aes_lightning.evaluation.report.rounding import rounded_sections
from aes_lightning.io.cells import is_number, read_score
from aes_lightning.io.columns import id_column, named_column
from aes_lightning.io.notes import Notes, logged
from aes_lightning.io.rows import Row, Table
from aes_lightning.io.tables import read_table
from aes_lightning.text.cleaning import count_words
from aes_lightning.text.names import name_key
from aes_lightning.text.phrases import counted, listed, quoted

_OPENING = 200


class Columns(NamedTuple):
    human: str
    system: str
    human2: str | None = None
    prompt: str | None = None
    text: str | None = None
    id: str | None = None


def read_ratings_file(
    path: Path, names: Columns, groups: Sequence[str], sheet: str | None, stated: StatedScale
) -> Ratings:
    with logged(Notes()) as notes:
        table = read_table(path, sheet, [*names, *groups], notes)
    rows = _Rows(table, names, groups, stated)
    by_prompt: dict[str, list[Rated]] = defaultdict(list)
    for row in table.rows:
        if found := rows.read(row):
            by_prompt[found[0]].append(found[1])
    warnings = [
        f"{fault} in {counted(len(numbers), 'row')} ({table.unit} {listed(numbers)})."
        for fault, numbers in rows.faults.items()
    ]
    if not by_prompt:
        raise InputError(f"{table.name} has no row with both scores. {' '.join(warnings[:3])}")
    if len(warnings) > 10:
        warnings[10:] = [f"There are {len(warnings) - 10:,} more such causes."]
    check_prompt_count(len(by_prompt), table.name)

    human, system = table.columns[rows.human], table.columns[rows.system]
    try:
        sections, of_scales = rounded_sections(by_prompt, human, stated)
    except InputError as error:
        raise InputError(f"{table.name}, column {human}: {error}") from None
    sections, doubts = doubted(sections)
    used = sum(map(len, by_prompt.values()))
    return Ratings(
        os.fsencode(path.name).decode(errors="replace"),
        f"The column {system} against {human}, in {used:,} of {counted(len(table.rows), 'row')}.",
        sections,
        [table.columns[column] for column in rows.groups],
        [*warnings, *_mixed_predictions(table), *of_scales, *doubts],
    )


class _Rows:
    """Reads rows, and notes the numbers of those that lack something, by cause."""

    def __init__(
        self, table: Table, names: Columns, groups: Sequence[str], stated: StatedScale
    ) -> None:
        self.table, self.stated = table, stated
        self.human, self.system = (named_column(table, name) for name in names[:2])
        self.human2, self.prompt, self.text, self.ids = (
            None if name is None else named_column(table, name) for name in names[2:]
        )
        self.groups = list(dict.fromkeys(named_column(table, name) for name in groups))
        if len({self.human, self.system, self.human2}) < 3:
            raise InputError(f"{table.name}: --human, --system and --human2 each need a column.")
        if self.ids is None:
            # Ids only label the largest disagreements, for which a row's number will do.
            with suppress(InputError):
                taken = [self.human, self.system, self.human2, self.prompt, self.text]
                self.ids = id_column(table, None, taken)
        self.faults: dict[str, list[str]] = defaultdict(list)
        self._spellings: dict[tuple[int, str], str] = {}

    def read(self, row: Row) -> tuple[str, Rated] | None:
        """The row's prompt and essay, unless it is left out."""
        human = self._score(row, self.human)
        # An unrounded 3,125 may mean thousands, but not beside a human score of 3.
        raw = self._score(row, self.system, is_small=not abs(human) > 100)
        second = math.nan if self.human2 is None else self._score(row, self.human2)
        prompt = ONLY_PROMPT if self.prompt is None else self._label(row, self.prompt)
        lacks = {self.human: math.isnan(human), self.system: math.isnan(raw)}
        if self.prompt is not None and not prompt:
            lacks[self.prompt] = True
        for column in filter(lacks.get, lacks):
            self._note("Left out", row, column)
            return None
        if self._is_outside(second):
            second = math.nan  # A code such as 9 would lower the raters' agreement, and so the bar.
        if self.human2 is not None and math.isnan(second) and row.get(self.human2):
            self._note("Taken as scored once", row, self.human2)
        self._check_range(row, human)

        text = self.table.cell(row, self.text)
        return (
            prompt,
            Rated(
                self.table.cell(row, self.ids) or f"{self.table.unit} {row.number}",
                human,
                raw,
                score=raw,  # Until the scale is known.
                first=human,
                second=second,
                words=count_words(text) if text else math.nan,
                groups=tuple(self._label(row, column) for column in self.groups),
                opening=text[:_OPENING] + "…" * (len(text) > _OPENING),
            ),
        )

    def _score(self, row: Row, column: int, *, is_small: bool = False) -> float:
        cell = self.table.cell(row, column)
        if is_small and is_number(cell):
            cell = cell.replace(",", ".")
        score = read_score(cell, f"{self.table.place(row)}: {self.table.columns[column]}")
        return math.nan if score is None else score

    def _label(self, row: Row, column: int) -> str:
        """Spellings that differ in case or spacing are one, as in training."""
        cell = self.table.cell(row, column)
        return self._spellings.setdefault((column, name_key(cell)), cell)

    def _note(self, outcome: str, row: Row, column: int) -> None:
        content = quoted(row.get(column)) if row.get(column) else "empty"
        self.faults[f"{outcome}: {self.table.columns[column]} is {content}"].append(str(row.number))

    def _is_outside(self, score: float) -> bool:
        low, high, _ = self.stated
        return (low is not None and score < low) or (high is not None and score > high)

    def _check_range(self, row: Row, human: float) -> None:
        if self._is_outside(human):
            raise InputError(
                f"{self.table.place(row)}: {self.table.columns[self.human]} is {human:g}, "
                "outside the scale given by --low and --high."
            )


def _mixed_predictions(table: Table) -> list[str]:
    if not set(PREDICTION_COLUMNS) <= set(table.columns):
        return []
    split, trait = table.columns.index("split"), table.columns.index("trait")
    if len({(row.get(split), row.get(trait)) for row in table.rows}) == 1:
        return []
    return [
        "This is a run's predictions, and its splits and traits are mixed here. For a report on "
        "its test essays, trait by trait, give the run's folder."
    ]
