"""The essays of the Hewlett Foundation's Automated Student Assessment Prize (2012)."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from aes_lightning.data.corpora.asap_traits import with_traits
from aes_lightning.data.essays import Dataset, Essay
from aes_lightning.data.source import Source, UserPath
from aes_lightning.errors import InputError
from aes_lightning.io.decoding import read_text
from aes_lightning.scale import ScoreScale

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
    """Each row by column name, with its place for messages.

    A line is an essay. A CSV parser would run on from a quote that is never closed, swallow the
    next essays, and give this one a later essay's score.
    """
    lines = enumerate(re.split(r"\r\n|\r|\n", read_text(path)), start=1)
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
    return Essay(row["essay_id"], row["essay"], (score,), prompt, raters)
