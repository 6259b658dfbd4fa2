"""What a table is made from: finding run folders, and the results of record.

The results of record are a CSV file with one QWK to a line, and no essays.
"""

import math
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

from aes_lightning.errors import InputError
from aes_lightning.evaluation.table.rows import PLAIN_READING, ModelRow, Place, RunResult
from aes_lightning.experiments.run_folder import (
    BESIDE,
    METRICS,
    PREDICTIONS,
    Run,
    as_number,
    as_text,
    read_columns,
    read_header,
    read_run,
)
from aes_lightning.io.writing import Cell
from aes_lightning.outputs import RUN_FILE, check_not_awaiting_grades
from aes_lightning.text.phrases import listed

COLUMNS = ("dataset", "split", "model", "variant", *Place._fields, "qwk", "commit")
_UNDEFINED = "nan"


class Inputs(NamedTuple):
    runs: list[Path]
    records: list[Path]

    @property
    def files(self) -> list[Path]:
        """The files that a table may read."""
        names = (RUN_FILE, METRICS, PREDICTIONS, *BESIDE.values())
        return [*self.records, *(folder / name for folder in self.runs for name in names)]


def find_inputs(paths: Sequence[Path]) -> Inputs:
    runs: list[Path] = []
    records: list[Path] = []
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no folder or file {path}.")
        if not path.is_dir():
            records.append(path)
            continue
        files = list(_files_under(path))
        its_runs = [file.parent for file in files if file.name == RUN_FILE]
        its_records = [f for f in files if f.suffix.lower() == ".csv" and _has_record_columns(f)]
        if not its_runs and not its_records:
            check_not_awaiting_grades(path)
            raise InputError(f"{path} holds no run (no {RUN_FILE}) and no results of record.")
        runs += its_runs
        records += its_records
    return Inputs(runs, records)


def tested_runs(folders: Sequence[Path]) -> tuple[list[Run], list[str]]:
    """Read the runs that have or will have test scores, with remarks on what is missing."""
    runs, remarks = [read_run(folder) for folder in folders], []
    if dev_only := [str(run.folder) for run in runs if not run.scores_test]:
        remarks.append(f"Left out, as made with score_test=false: {listed(dev_only, 3)}")
    if ungraded := [str(run.folder) for run in runs if run.test_essays == 0]:
        remarks.append(f"Left out, as their prompt has no graded essay: {listed(ungraded, 3)}")
    if unjudged := [str(run.folder) for run in runs if run.is_unjudged]:
        remarks.append(f"Left out, with too few grades to show an agreement: {listed(unjudged, 3)}")
    runs = [r for r in runs if r.scores_test and r.test_essays != 0 and not r.is_unjudged]
    finished = {run.id for run in runs if run.finished}
    unfinished = {run.id: run.folder for run in runs if run.id not in finished}
    remarks += [f"Unfinished, and so missing: {folder}" for folder in unfinished.values()]
    return runs, remarks


def distinct_runs(folders: Sequence[Path]) -> list[Run]:
    """Read each run once. Of two copies, one that has finished is taken."""
    runs = sorted(map(read_run, folders), key=lambda run: run.finished)
    return list({run.id: run for run in runs}.values())


def record_lines(rows: Sequence[ModelRow]) -> Iterator[list[Cell]]:
    for row in rows:
        for place, result in row.all_results.items():
            names = row.dataset, row.split, row.model, row.variant
            yield [*names, *place, result.qwk, result.commit]


def record_table(rows: Sequence[ModelRow]) -> tuple[Sequence[str], list[list[Cell]]]:
    """Return the columns and the lines. The column `reading` is left out if all are plain."""
    if all(row.reading == PLAIN_READING for row in rows):
        return COLUMNS, list(record_lines(rows))
    lines = [[*line, row.reading] for row in rows for line in record_lines([row])]
    return (*COLUMNS, "reading"), lines


def read_records(paths: Sequence[Path]) -> list[ModelRow]:
    rows: dict[tuple[str, ...], ModelRow] = {}
    for path in paths:
        has_reading = "reading" in read_header(path)
        columns = [*COLUMNS, "reading"] if has_reading else [*COLUMNS]
        if not (lines := list(read_columns(path, columns))):
            raise InputError(f"{path} has a header and no results.")
        for line, cells in lines:
            dataset, split, model, variant, prompt, trait, fold, seed, kappa, commit = map(
                as_text, cells[: len(COLUMNS)]
            )
            for column, cell in (("fold", fold), ("seed", seed)):
                if not cell.isdecimal():
                    raise InputError(
                        f"{path}, line {line}: {column} is {cell[:40]!r}, not a whole number."
                    )
            names = (dataset, split, model, variant, cells[-1] if has_reading else PLAIN_READING)
            row = rows.setdefault(names, ModelRow(*names, recorded=True))
            place = Place(prompt, trait, int(fold), int(seed))
            result = RunResult(_qwk(kappa, path, line), path, commit, code=commit)
            # One file may have been written while a run was going, and another after it ended.
            earlier = row.home_of(place).get(place)
            if earlier is None or earlier.qwk is None:
                row.home_of(place)[place] = result
            elif result.qwk is not None and not earlier.agrees_with(result):
                raise InputError(
                    f"{path}, line {line}: {earlier.source} has another QWK for {row.label} on "
                    "this prompt, fold and seed. Keep one, or give one a variant."
                )
    uses = Counter((row.dataset, row.split, row.label) for row in rows.values())
    for row in rows.values():
        if uses[row.dataset, row.split, row.label] > 1 and row.reading != PLAIN_READING:
            row.variant = f"{row.variant} reading={row.reading}".strip()
    return list(rows.values())


def merge_records(of_runs: Sequence[ModelRow], recorded: Sequence[ModelRow]) -> list[ModelRow]:
    """List both kinds of row. A record has no settings to check, so it joins no row of runs."""
    by_label = {(row.dataset, row.split, row.label): row for row in of_runs}
    rows = list(of_runs)
    for row in recorded:
        if (twin := by_label.get((row.dataset, row.split, row.label))) is not None:
            its = twin.all_results
            if row.reading == twin.reading and all(
                place in its and (result.qwk is None or result.agrees_with(its[place]))
                for place, result in row.all_results.items()
            ):
                continue
            row.variant = f"{row.variant} (recorded)".strip()
        rows.append(row)
    return rows


def _files_under(top: Path) -> Iterator[Path]:
    seen = set()
    # People gather runs with links, and a link may lead back to where it is.
    for folder, inner, names in os.walk(top, onerror=_refuse, followlinks=True):
        if (real := Path(folder).resolve()) in seen:
            inner.clear()
            continue
        seen.add(real)
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names))


def _refuse(error: OSError) -> NoReturn:
    """Refuse a folder that cannot be opened, whose runs `os.walk` would pass over."""
    raise InputError(f"Cannot read {error.filename}: {error.strerror}.")


def _has_record_columns(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            header = file.readline(1000)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return set(COLUMNS) <= set(header.strip().replace('"', "").split(","))


def _qwk(cell: str, path: Path, line: int) -> float | None:
    if not cell:
        return None
    if cell.lower() == _UNDEFINED:
        return math.nan
    if abs(kappa := as_number(cell, "qwk", path, line)) > 1:
        raise InputError(f"{path}, line {line}: qwk is {cell}, and a kappa lies from -1 to 1.")
    return kappa
