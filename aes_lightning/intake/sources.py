"""The options of `dataset=`: what they share, and `table`, for people's own files."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    model_validator,
)

from aes_lightning.core.essay import Entry
from aes_lightning.core.scale import ScoreScale, label_key
from aes_lightning.errors import InputError
from aes_lightning.files import expand_home
from aes_lightning.intake.columns import no_scores
from aes_lightning.intake.dataset import Dataset, graded_dataset
from aes_lightning.intake.grades import StatedScale
from aes_lightning.intake.reader import Choices, is_table, read_essays
from aes_lightning.intake.records import ColumnNames, Input, read_records
from aes_lightning.io.notes import Notes, logged
from aes_lightning.io.rows import Table
from aes_lightning.io.tables import read_table
from aes_lightning.schema import Schema
from aes_lightning.text.phrases import listed


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _without_repeats(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise ValueError("it names one thing twice")
    return names


Names = Annotated[
    list[str], Field(min_length=1), BeforeValidator(as_list), AfterValidator(_without_repeats)
]
"""One name or a list of them."""

UserPath = Annotated[
    Path,
    BeforeValidator(lambda value: str(value) if isinstance(value, int) else value),
    AfterValidator(expand_home),
]


class Source(Schema):
    """Where essays come from, and how they are divided into training, dev and test."""

    name: str
    folds: UserPath | None = None
    dev_fraction: float = Field(default=0.2, gt=0, lt=1)
    test_fraction: float = Field(default=0.2, gt=0, lt=1)
    split_seed: NonNegativeInt = 0
    """Apart from the run's seed, so that runs with different seeds share their test essays."""

    @model_validator(mode="after")
    def _leaves_training_essays(self) -> Self:
        if self.dev_fraction + self.test_fraction >= 1:
            raise ValueError("dev_fraction and test_fraction leave nothing to train on")
        return self

    @property
    def label(self) -> str:
        """What tables and records call the data."""
        return self.name

    @abstractmethod
    def read(self) -> Dataset: ...


def _split_at_commas(labels: Any) -> Any:
    return labels.split(",") if isinstance(labels, str) else labels


def _distinct(labels: list[str]) -> list[str]:
    keys = set(map(label_key, labels))
    if len(labels) < 2 or "" in keys or len(keys) < len(labels):
        raise ValueError("give two or more different grades, lowest first, as in F,D,C,B,A")
    return [label.strip() for label in labels]


Labels = Annotated[list[str], BeforeValidator(_split_at_commas), AfterValidator(_distinct)]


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
    more_paths: Annotated[list[UserPath], BeforeValidator(as_list)] | None = None
    grades: UserPath | None = None
    """A gradebook, which then gives the scores."""
    labels: Labels | None = None
    sheet: str | None = None
    text: str | None = None
    score: Names | None = None
    id: str | None = None
    prompt: str | None = None
    student: str | None = None
    split: str | None = None
    rater1: str | None = None
    rater2: str | None = None
    groups: Names | None = None
    scale: ScaleSettings = ScaleSettings()

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        if self.split is not None and self.folds is not None:
            raise ValueError("split and folds each give a split; keep one of them")
        if self.rater1 is not None and self.rater2 is None:
            raise ValueError("rater1 needs rater2: they name the two raters behind the score")
        self.scale.of_traits(len(self.score or [None]))
        return self

    @property
    def paths(self) -> list[Path]:
        if self.path is None:
            raise InputError("dataset=table needs dataset.path=FILE: a table, a folder or a ZIP.")
        return [self.path, *(self.more_paths or [])]

    def read(self) -> Dataset:
        with logged(Notes()) as notes:
            return self._graded(self._inputs(notes), notes)

    def read_graded(self, table: Table) -> Dataset:
        """From a table in memory, in place of the files."""
        with logged(table.notes):
            return self._graded([Input(table.name, table)], table.notes)

    def read_rows(self) -> tuple[list[Entry], Dataset | None]:
        """Every row and file as it was read, and the graded essays if there are scores."""
        with logged(Notes()) as notes:
            return self._rows(self._inputs(notes), notes)

    def _graded(self, inputs: Sequence[Input], notes: Notes) -> Dataset:
        if (dataset := self._rows(inputs, notes)[1]) is not None:
            return dataset
        if table := next((own.content for own in inputs if isinstance(own.content, Table)), None):
            raise no_scores(table)
        raise InputError(
            f"The essays of {listed(own.name for own in inputs)} have no scores. Give a gradebook "
            "that has them with --grades (in training, dataset.grades)."
        )

    def _rows(self, inputs: Sequence[Input], notes: Notes) -> tuple[list[Entry], Dataset | None]:
        names = ColumnNames(**{role: getattr(self, role) for role in ColumnNames._fields})
        book = None
        if self.grades is not None:
            # The sheet that was named is that of the essays, if they have one.
            has_table = any(isinstance(own.content, Table) for own in inputs)
            wanted = [self.id, *(self.score or [])]
            book = read_table(self.grades, None if has_table else self.sheet, wanted, notes)
        records = read_records(inputs, book, names, notes)
        entries = [record.entry for record in records.rows]
        if not records.traits:
            return entries, None
        stated = self.scale.of_traits(len(records.traits))
        return entries, graded_dataset(records, names, stated, self.labels, notes)

    def _inputs(self, notes: Notes) -> list[Input]:
        names = [self.text, self.id, self.prompt, self.student, self.split, *(self.score or [])]
        choices = Choices(self.text, self.id, None, self.sheet)
        # With a column of scores named, and no gradebook to have it, a lone .txt is a table.
        must_be_table = self.score and self.grades is None and len(self.paths) == 1
        return [
            Input(str(path), read_table(path, self.sheet, names, notes))
            if is_table(path, choices) or (must_be_table and path.suffix == ".txt")
            else Input(str(path), read_essays([path], choices, notes))
            for path in self.paths
        ]
