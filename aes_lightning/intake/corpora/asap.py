"""The essays of the Hewlett Foundation's Automated Student Assessment Prize (2012).

The trait scores are those of ASAP++ (Mathias and Bhattacharyya, 2018) and ASAP's own.
"""

import logging
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import ftfy.bad_codecs  # noqa: F401
from pydantic import Field

from aes_lightning.core.essay import Essay, Grade, grades_of
from aes_lightning.core.rubric import ScoreScale
from aes_lightning.errors import InputError, Notes, logged
from aes_lightning.intake.columns import named_column
from aes_lightning.intake.dataset import Dataset
from aes_lightning.intake.sources import Source, UserPath
from aes_lightning.io.input_file import read_text
from aes_lightning.io.rows import NO_SCORE, Table, read_score
from aes_lightning.io.tables import read_table
from aes_lightning.text.phrases import counted, name_key

# Kaggle's file is Windows-1252, with a few bytes that only ftfy's version of it has.
_ENCODING = "sloppy-windows-1252"

SCALES = {
    "1": ScoreScale(2, 12),
    "2": ScoreScale(1, 6),
    "3": ScoreScale(0, 3),
    "4": ScoreScale(0, 3),
    "5": ScoreScale(0, 4),
    "6": ScoreScale(0, 4),
    "7": ScoreScale(0, 30),
    "8": ScoreScale(0, 60),
}
SCORE = "domain1_score"
RATERS = ("rater1_domain1", "rater2_domain1")
_REQUIRED = ("essay_id", "essay_set", "essay", SCORE)
_WHERE = "ASAP's training_set_rel3.tsv is at https://www.kaggle.com/c/asap-aes/data."

POOLED_PROMPTS = tuple("123456")
_POOLED_SCALES = dict.fromkeys(POOLED_PROMPTS, (ScoreScale(0, 12),))

log = logging.getLogger(__name__)

_OF_ARGUMENTS = ("content", "organization", "word_choice", "sentence_fluency", "conventions")
_OF_RESPONSES = ("content", "prompt_adherence", "language", "narrativity")
# Sets 7 and 8 have the sum of two raters' scores.
TRAIT_SCALES = {
    **dict.fromkeys("12", dict.fromkeys(_OF_ARGUMENTS, ScoreScale(1, 6))),
    **dict.fromkeys("34", dict.fromkeys(_OF_RESPONSES, ScoreScale(0, 3))),
    **dict.fromkeys("56", dict.fromkeys(_OF_RESPONSES, ScoreScale(0, 4))),
    "7": dict.fromkeys(("content", "organization", "conventions", "style"), ScoreScale(0, 6)),
    "8": dict.fromkeys((*_OF_ARGUMENTS, "voice"), ScoreScale(2, 12)),
}
TRAITS = tuple({trait: None for scales in TRAIT_SCALES.values() for trait in scales})


class AsapSource(Source):
    name: Literal["asap"]
    path: UserPath | None = None
    traits: UserPath | None = None

    @property
    def label(self) -> str:
        return self.name if self.traits is None else f"{self.name} traits"

    def read(self) -> Dataset:
        if self.path is None:
            raise InputError(f"dataset=asap needs dataset.path=FILE. {_WHERE}")
        dataset = read_asap(self.path)
        return dataset if self.traits is None else with_traits(dataset, self.traits)


def read_asap(path: Path) -> Dataset:
    if not path.is_file():
        raise InputError(f"There is no file {path}. {_WHERE}")
    essays: dict[str, Essay] = {}
    for place, row in _rows(path):
        essay = _essay(row, place)
        if essays.setdefault(essay.id, essay) is not essay:
            raise InputError(f"{place}: essay_id {essay.id} is there twice.")
    scales = {prompt: (scale,) for prompt, scale in SCALES.items()}
    return Dataset(str(path), list(essays.values()), (SCORE,), scales)


def _rows(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Give each row by column name, with its place for messages.

    A line is an essay. A CSV parser would run on from a quote that is never closed, swallow the
    next essays, and give this one a later essay's score.
    """
    lines = enumerate(re.split(r"\r\n|\r|\n", read_text(path, legacy=_ENCODING)), start=1)
    rows = ((number, _fields(line)) for number, line in lines if line.strip())
    for _, fields in rows:
        header = [name.lower() for name in fields]
        if set(_REQUIRED) <= set(header):
            break
    else:
        raise InputError(
            f"{path} has no header with the tab-separated columns {', '.join(_REQUIRED)}. {_WHERE}"
        )
    needed = 1 + max(header.index(name) for name in _REQUIRED)
    for number, fields in rows:
        place = f"{path}, line {number}"
        if len(fields) < needed or any(fields[len(header) :]):
            raise InputError(f"{place} has {len(fields)} fields, and the header {len(header)}.")
        yield place, dict(zip(header, fields, strict=False))


def _fields(line: str) -> list[str]:
    fields = (field.strip() for field in line.split("\t"))
    return [
        field[1:-1].replace('""', '"').strip() if re.fullmatch('".*"', field) else field
        for field in fields
    ]


def _essay(row: dict[str, str], place: str) -> Essay:
    for column in _REQUIRED:
        if not row[column]:
            raise InputError(f"{place}: {column} is empty.")
    prompt = row["essay_set"]
    if prompt not in SCALES:
        raise InputError(f"{place}: essay_set is {prompt[:40]!r}, and ASAP's sets are 1 to 8.")
    try:
        score = float(row[SCORE])
    except ValueError:
        raise InputError(f"{place}: {SCORE} is {row[SCORE][:40]!r}, not a number.") from None
    if not SCALES[prompt].holds(score):
        raise InputError(f"{place}: {SCORE} is {score:g}; set {prompt} is scored {SCALES[prompt]}.")
    raters = {column: row[column] for column in RATERS if column in row}
    return Essay(row["essay_id"], row["essay"], (Grade(SCORE, score),), prompt, extras=raters)


class PooledAsapSource(Source):
    name: Literal["asap_pooled"]
    path: UserPath | None = None
    dev_fraction: float = Field(default=0.18, gt=0, lt=1)
    test_fraction: float = Field(default=0.1, gt=0, lt=1)

    def read(self) -> Dataset:
        if self.path is None:
            raise InputError(
                "dataset=asap_pooled needs dataset.path=FILE, which is ASAP's "
                "training_set_rel3.tsv."
            )
        whole = read_asap(self.path)
        essays = [essay for essay in whole.essays if essay.prompt in _POOLED_SCALES]
        return replace(
            whole, source=f"sets 1 to 6 of {self.path}", essays=essays, scales=_POOLED_SCALES
        )


def with_traits(dataset: Dataset, path: Path) -> Dataset:
    """Add the traits of a table with `essay_id` and a column for each. Empty cells are missing."""
    with logged(Notes()) as notes:
        table = read_table(path, names=["essay_id", *TRAITS], notes=notes)
    present = set(map(name_key, table.columns))
    columns = {trait: named_column(table, trait) for trait in TRAITS if name_key(trait) in present}
    if not columns:
        raise InputError(f"{table.name} has none of the columns {', '.join(TRAITS)}.")
    scores = _scores_by_id(table, columns, dataset.essays)
    if without := [essay.id for essay in dataset.essays if essay.id not in scores]:
        log.warning(
            f"{table.name} has no row for {counted(len(without), 'essay')}, such as {without[0]}. "
            "They count for the main score only."
        )
    missing = [math.nan] * len(columns)
    return replace(
        dataset,
        essays=[
            replace(e, grades=(*e.grades, *grades_of(columns, scores.get(e.id, missing))))
            for e in dataset.essays
        ],
        traits=(*dataset.traits, *columns),
        scales={
            p: (*main, *map(TRAIT_SCALES[p].get, columns)) for p, main in dataset.scales.items()
        },
    )


def _scores_by_id(
    table: Table, columns: Mapping[str, int], essays: Sequence[Essay]
) -> dict[str, list[float]]:
    ids, prompt_of = named_column(table, "essay_id"), {essay.id: essay.prompt for essay in essays}
    scores: dict[str, list[float]] = {}
    for row in table.rows:
        if (essay_id := table.cell(row, ids)) in scores:
            raise InputError(f"{table.place(row)}: essay_id {essay_id} is there twice.")
        if essay_id in prompt_of:
            scores[essay_id] = [
                _score(table.cell(row, column), trait, prompt_of[essay_id], table.place(row))
                for trait, column in columns.items()
            ]
    if unknown := [row for row in table.rows if row.get(ids) not in prompt_of]:
        log.warning(
            f"Passed over {counted(len(unknown), 'row')} whose essay_id is not among the essays, "
            f"first at {table.place(unknown[0])}."
        )
    return scores


def _score(cell: str, trait: str, prompt: str, place: str) -> float:
    if name_key(cell) in NO_SCORE:
        return math.nan
    score, scale = read_score(cell, f"{place}: {trait}"), TRAIT_SCALES[prompt].get(trait)
    if scale is None:
        raise InputError(f"{place} has a score for {trait}, which set {prompt} is not scored on.")
    if score is None or not scale.holds(score):
        raise InputError(f"{place}: {trait} is {cell[:40]}; in set {prompt} it is scored {scale}.")
    return score
