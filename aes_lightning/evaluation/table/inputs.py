"""Searching folders for runs and for results of record."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from aes_lightning.errors import InputError
from aes_lightning.evaluation.table.records import has_record_columns
from aes_lightning.experiments.run_folder import BESIDE, METRICS, PREDICTIONS, RUN_FILE


@dataclass(frozen=True)
class Inputs:
    runs: list[Path]
    records: list[Path]

    def include(self, path: Path) -> bool:
        names = (RUN_FILE, METRICS, PREDICTIONS, *BESIDE.values())
        files = [*self.records, *(folder / name for folder in self.runs for name in names)]
        return path.exists() and any(file.exists() and file.samefile(path) for file in files)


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
        its_records = [f for f in files if f.suffix.lower() == ".csv" and has_record_columns(f)]
        if not its_runs and not its_records:
            raise InputError(f"{path} holds no run (no {RUN_FILE}) and no results of record.")
        runs += its_runs
        records += its_records
    return Inputs(runs, records)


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
    """Left to itself, `os.walk` would pass over the runs in a folder that it cannot open."""
    raise InputError(f"Cannot read {error.filename}: {error.strerror}.")
