"""The files of a run folder, each with one reader and one writer."""

import csv
import json
import logging
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from operator import itemgetter
from pathlib import Path, PurePath
from typing import Any, Literal, NamedTuple, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from aes_lightning.core.essay import Essay, Origin
from aes_lightning.core.results import (
    CONCERN,
    NUMBER_COLUMNS,
    PREDICTION_COLUMNS,
    Prediction,
    Predictions,
)
from aes_lightning.core.rubric import ScoreScale
from aes_lightning.errors import DamageError, InputError, WriteError
from aes_lightning.files import check_replaceable, replacing, write_json, write_text
from aes_lightning.io.writing import Cell, csv_for_excel, csv_text, write_table
from aes_lightning.outputs import RUN_FILE, check_not_awaiting_grades
from aes_lightning.text.words import count_words

CONFIG = "config.yaml"
CHECKPOINT = "last.ckpt"
PREDICTIONS = "predictions.csv"
PRETRAINED = "pretrained-predictions.csv"
LENGTH = "length-predictions.csv"
# A run over several prompts has these baselines too.
NO_TEXT_PREDICTIONS = "no-text-predictions.csv"
LENGTH_BY_PROMPT = "length-by-prompt-predictions.csv"
CURVES = "curves.csv"
LEFT_OUT = "left-out.csv"
SCORES = "scores.csv"
TO_GRADE = "to-grade.csv"
CONCERNS = "concerns.csv"
PLACES = "places.csv"
SCORER = "scorer"
CACHE = ".cache"
PROJECTION = "pca.csv"
# Written last: it is what says that a run is finished.
METRICS = "metrics.json"

# The file of each model whose predictions stand beside the run's own, by its key in the metrics.
BESIDE = {
    "pretrained": PRETRAINED,
    "length": LENGTH,
    "no_text": NO_TEXT_PREDICTIONS,
    "length_by_prompt": LENGTH_BY_PROMPT,
}

RESULTS = (PREDICTIONS, *BESIDE.values(), PROJECTION, PLACES, SCORES, TO_GRADE, CONCERNS)
RUN_FILES = (CONFIG, CHECKPOINT, METRICS, CURVES, LEFT_OUT, SCORER, *RESULTS)

_PLACE_COLUMNS = ("id", "prompt", "words", "place", "student")
_FINDING_COLUMNS = ("id", "finding", "passages")
# In characters, and within what a spreadsheet takes.
_LONGEST_CELL = 30_000

_Content = TypeVar("_Content", bound=BaseModel)

log = logging.getLogger(__name__)


def is_part_of_run(path: Path) -> bool:
    """Say whether a file is, or would be, one of a run's own or of a saved scorer's."""
    path = path.resolve()
    is_of_scorer = path.name in ("scorer.json", "weights.safetensors")
    if is_of_scorer and path.with_name("scorer.json").exists():
        return True
    return path.name.lower() in (RUN_FILE, *RUN_FILES) and path.with_name(RUN_FILE).exists()


class Code(BaseModel):
    version: str = ""
    source: str
    """A hash of the package's source files."""
    commit: str


class RunDescription(BaseModel):
    """The content of `run.json`."""

    format: Literal[1] = 1
    id: str
    row: str
    """A hash that is equal for runs that differ only in prompt, fold and seed."""
    data: str
    dataset: str
    split: str
    model: str
    variant: str
    label: str | None = None
    pretrained_model: str | None
    prompts: list[str]
    fold: int
    seed: int
    settings: dict[str, Any]
    code: Code
    earlier_code: list[Code] = []
    """The code that began the run, if other code resumed it."""


def write_description(folder: Path, run: RunDescription) -> None:
    unused = {key for key in ("earlier_code", "label") if not getattr(run, key)}
    write_json(folder / RUN_FILE, run.model_dump(mode="json", exclude=unused))


def read_description(folder: Path) -> RunDescription:
    return read_json(folder / RUN_FILE, RunDescription)


def write_config(folder: Path, config: dict[str, Any]) -> None:
    write_text(folder / CONFIG, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))


def read_config(folder: Path) -> dict[str, Any]:
    return dict(yaml.safe_load((folder / CONFIG).read_bytes()))


def read_json(path: Path, schema: type[_Content]) -> _Content:
    try:
        return schema.model_validate({**json.loads(path.read_bytes())})
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}"
        raise InputError(f"{path} is not from a run of this release ({cause}).") from error
    except (ValueError, TypeError) as error:
        raise DamageError(f"Cannot read {path}: it is not a JSON object.") from error


class _Metrics(BaseModel):
    model_config = ConfigDict(extra="allow")

    essays: dict[str, int] = {}
    scales: dict[str, Any] = {}


def write_metrics(folder: Path, metrics: dict[str, Any]) -> None:
    write_json(folder / METRICS, metrics)


def read_metrics(folder: Path) -> dict[str, Any]:
    return read_json(folder / METRICS, _Metrics).model_dump(exclude_unset=True)


class Run(RunDescription):
    folder: Path
    finished: bool
    metrics: dict[str, Any]
    """The content of `metrics.json`, which is empty until it has finished."""
    test_set: str = "test"
    """Which of its test sets is meant."""

    @property
    def further_tests(self) -> list["Run"]:
        """The run once for each further test set that it has scored."""
        names = (name for name in self.metrics if name.startswith("test_"))
        return [self.model_copy(update={"test_set": name}) for name in names]

    @property
    def test_essays(self) -> int | None:
        return self.metrics.get("essays", {}).get(self.test_set)

    @property
    def scale(self) -> ScoreScale | None:
        """The main score's scale, where a finished run has one for all its prompts."""
        try:
            return ScoreScale(**next(iter(self.metrics.get("scales", {}).values())))
        except (StopIteration, TypeError):
            return None

    @property
    def sources(self) -> str:
        """The hashes of all the code that trained it: several, if other code resumed it."""
        return "+".join(code.source for code in (*self.earlier_code, self.code))

    @property
    def has_results(self) -> bool:
        """Whether it has figures. A run for a prompt with no graded essays finishes with none."""
        part = "test" if self.scores_test else "dev"
        has_essays = self.metrics.get("essays", {}).get(part) != 0
        return self.finished and has_essays and not self.is_unjudged

    @property
    def is_unjudged(self) -> bool:
        """Whether it finished with too few grades to state any agreement."""
        return "unproven" in self.metrics and not {"dev", "test"} & self.metrics.keys()

    def check_judged(self) -> None:
        if self.is_unjudged:
            raise InputError(
                f"The run in {self.folder} states no agreement. {self.metrics['unproven']} Grade "
                f"more, in the order of {self.folder / TO_GRADE}, and train into a new folder."
            )

    @property
    def scores_test(self) -> bool:
        return bool(self.settings.get("score_test", True))


def read_run(folder: Path) -> Run:
    finished = (folder / METRICS).exists()
    metrics = read_metrics(folder) if finished else {}
    return Run(**dict(read_description(folder)), folder=folder, finished=finished, metrics=metrics)


def finished_run(folder: Path) -> Run:
    """Read the run that a user named, by its folder or by its `scorer/`."""
    if folder.name == SCORER and not (folder / RUN_FILE).exists():
        folder = folder.parent
    if not (folder / RUN_FILE).is_file():
        check_not_awaiting_grades(folder)
        raise InputError(f"{folder} is not a run folder: it has no {RUN_FILE}. Name one run.")
    if not (run := read_run(folder)).finished:
        raise InputError(f"The run in {folder} has not finished. Its command resumes it.")
    return run


def write_predictions(path: Path, predictions: Predictions) -> None:
    extras = list({name: None for row in predictions for name in row.extras})

    def cells(row: Prediction) -> list[Cell]:
        fixed = [None if isinstance(x, float) and math.isnan(x) else x for x in row[:-1]]
        return [*fixed, *map(row.extras.get, extras)]

    write_result(path, csv_text([*PREDICTION_COLUMNS, *extras], map(cells, predictions)))


def read_predictions(path: Path) -> Predictions:
    extras = [name for name in read_header(path) if name not in PREDICTION_COLUMNS]
    rows = read_values(path, [*PREDICTION_COLUMNS, *extras], NUMBER_COLUMNS)
    fixed, names = len(PREDICTION_COLUMNS), list(map(as_text, extras))
    return Predictions(
        Prediction._make([*row[:fixed], dict(zip(names, row[fixed:], strict=True))]) for row in rows
    )


def write_places(folder: Path, essays: Iterable[Essay]) -> None:
    """Write where each essay was read and whose it is, so that a report can lead to it."""
    rows: Iterable[list[Cell]] = (
        [e.id, e.prompt, count_words(e.text), short_place(e), e.name or e.student] for e in essays
    )
    write_result(folder / PLACES, csv_for_excel(_PLACE_COLUMNS, list(rows)))


def read_places(folder: Path) -> list[tuple[Essay, int]]:
    """Read each essay without its text, with its word count. Not every run has them."""
    rows = read_values(folder / PLACES, _PLACE_COLUMNS, ["words"])
    with suppress(InputError, ValueError):
        return [
            (Essay(essay, "", prompt=prompt, name=name, origin=Origin(place)), int(words))
            for essay, prompt, words, place, name in rows
        ]
    return []


def short_place(essay: Essay) -> str:
    """Give an essay's file and row, without the folders."""
    return PurePath(essay.place).name


def write_result(path: Path, text: str) -> None:
    """Write a run's table. If its results are being made again, someone may have edited the old."""
    if path.exists() and path.read_bytes() != text.encode(errors="replace"):
        free = (path.with_stem(f"{path.stem}-earlier{number or ''}") for number in count())
        with replacing(kept := next(other for other in free if not other.exists())) as scratch:
            scratch.write_bytes(path.read_bytes())
        log.warning(f"{path} differs from what is written now, so it is kept as {kept.name}.")
    write_text(path, text)


class Findings(NamedTuple):
    """The content of `concerns.csv`, which a run has only if there is something to put in it."""

    concerns: list[tuple[str, Sequence[str]]]
    """The id and the marked passages of each essay that a person should read."""
    unscreened: list[str]


def write_findings(folder: Path, findings: Findings) -> None:
    rows = [[name, CONCERN, _in_one_cell(passages)] for name, passages in findings.concerns]
    rows += [[name, "not screened", ""] for name in findings.unscreened]
    if rows:
        write_result(folder / CONCERNS, csv_for_excel(_FINDING_COLUMNS, rows))


def _in_one_cell(passages: Sequence[str]) -> str:
    return " ... ".join(" ".join(passage.split()) for passage in passages)[:_LONGEST_CELL]


def read_findings(folder: Path) -> Findings:
    path = folder / CONCERNS
    rows = list(read_values(path, _FINDING_COLUMNS, ())) if path.exists() else []
    return Findings(
        [(name, [passages]) for name, finding, passages in rows if finding == CONCERN],
        [name for name, finding, _ in rows if finding != CONCERN],
    )


def write_curves(
    folder: Path,
    rows: Sequence[Mapping[str, Cell]],
    first: Sequence[str] = (),
    *,
    is_final: bool = True,
) -> None:
    """Write `curves.csv`, with the columns `first`, and then any others that a row has.

    People watch this file in Excel, which on Windows locks it. That must not end the training.
    """
    columns = list(dict.fromkeys([*first, *(name for row in rows for name in row)]))
    try:
        check_replaceable(folder / CURVES)
        write_table(folder / CURVES, columns, ([row.get(name) for name in columns] for row in rows))
    except WriteError as error:
        if not isinstance(error.__cause__, PermissionError):
            raise
        if is_final:
            log.warning(f"{folder / CURVES} is open in another program, so it is out of date.")


def read_values(path: Path, columns: Sequence[str], numbers: Sequence[str]) -> Iterator[list[Any]]:
    """Give each row's cells in the order of `columns`: as floats in `numbers`, and else as text."""
    for line, cells in read_columns(path, columns):
        yield [
            as_number(cell, column, path, line) if column in numbers else as_text(cell)
            for column, cell in zip(columns, cells, strict=True)
        ]


def read_columns(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Give each row's line number, and its cells in the order of `columns`."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(file, strict=True)
            header = next(reader, [])
            if absent := [name for name in columns if name not in header]:
                raise InputError(f"{path} has no column {absent[0]!r}.")
            wanted = itemgetter(*map(header.index, columns))
            for row in filter(any, reader):
                if len(row) != len(header):
                    raise csv.Error("its fields do not match the header")
                yield reader.line_num, wanted(row)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"Cannot read {path}: it is not UTF-8 text.") from error
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from error


def read_header(path: Path) -> list[str]:
    """Read a file's columns. It has none if it cannot be read, which `read_columns` explains."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            return next(csv.reader(file), [])
    except (OSError, csv.Error):
        return []


def as_text(cell: str) -> str:
    """Drop the apostrophe that keeps a spreadsheet from running the cell as a formula."""
    is_guarded = cell.startswith("'") and cell[1:].lstrip().startswith(("=", "+", "-", "@"))
    return cell[1:] if is_guarded else cell


def as_number(cell: str, column: str, path: Path, line: int) -> float:
    """Read a cell's number, or NaN for an empty cell."""
    if not cell:
        return math.nan
    try:
        if math.isfinite(number := float(cell)):
            return number
    except ValueError:
        pass
    raise InputError(f"{path}, line {line}: {column} is {cell[:40]!r}, not a number.")
