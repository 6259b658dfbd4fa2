"""`dataset=table`: people's own graded essays, in a CSV, TSV, XLSX or JSONL file."""

from typing import Literal, Self

from pydantic import PositiveFloat, model_validator

from aes_lightning.data.essays import Dataset, StatedScale
from aes_lightning.data.graded import ColumnNames, read_graded
from aes_lightning.data.source import Names, Source, UserPath
from aes_lightning.errors import InputError
from aes_lightning.io.columns import no_scores
from aes_lightning.io.entries import Entry
from aes_lightning.io.notes import Notes, logged
from aes_lightning.io.rows import Table
from aes_lightning.io.tables import read_table
from aes_lightning.scale import ScoreScale
from aes_lightning.schema import Schema


class ScaleSettings(Schema):
    """Each is one number for all traits, or a list with one for each. None is inferred."""

    low: float | list[float | None] | None = None
    high: float | list[float | None] | None = None
    step: PositiveFloat | list[PositiveFloat | None] | None = None

    def of_traits(self, traits: int) -> tuple[StatedScale, ...]:
        parts = [part if isinstance(part, list) else [part] * traits for _, part in self]
        if any(len(part) != traits for part in parts):
            raise ValueError(f"a list in scale needs one number for each score, so {traits}")
        scales = tuple(map(StatedScale, *parts))
        for low, high, step in scales:
            if low is not None and high is not None:
                ScoreScale(low, high, step or abs(high - low) or 1)  # It refuses a wrong one.
        return scales


class TableSource(Source):
    name: Literal["table"]
    path: UserPath | None = None
    sheet: str | None = None
    text: str | None = None
    score: Names | None = None
    id: str | None = None
    prompt: str | None = None
    student: str | None = None
    split: str | None = None
    rater2: str | None = None
    groups: Names | None = None
    scale: ScaleSettings = ScaleSettings()

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        if self.split is not None and self.folds is not None:
            raise ValueError("split and folds each give a split; keep one of them")
        self.scale.of_traits(len(self.score or [None]))
        return self

    def read(self) -> Dataset:
        return self.read_graded(self.read_table())

    def read_graded(self, table: Table) -> Dataset:
        if not isinstance(dataset := self.read_rows(table), Dataset):
            raise no_scores(table)
        return dataset

    def read_table(self) -> Table:
        if self.path is None:
            raise InputError("dataset=table needs dataset.path=FILE: a CSV, TSV, XLSX or JSONL.")
        names = [self.text, self.id, self.prompt, self.student, self.split, *(self.score or [])]
        with logged(Notes()) as notes:
            return read_table(self.path, self.sheet, names, notes)

    def read_rows(self, table: Table) -> Dataset | list[Entry]:
        """Only the entries, if the table has no scores."""
        names = ColumnNames(**{role: getattr(self, role) for role in ColumnNames._fields})
        with logged(table.notes):
            return read_graded(table, names, self.scale.of_traits(len(self.score or [None])))
