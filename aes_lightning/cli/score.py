"""The verb `score`."""

import csv
import io
from pathlib import Path
from typing import Annotated

import typer

import aes_lightning
from aes_lightning.data.output import Cell, write_table
from aes_lightning.data.text import read_text
from aes_lightning.errors import InputError


def score(
    scorer: Annotated[Path, typer.Argument(help="A run folder, or its scorer/ folder.")],
    files: Annotated[list[Path], typer.Argument(help="CSV files of essays.")],
    text: Annotated[str, typer.Option(help="The column of essays.")] = "essay",
    id_column: Annotated[str, typer.Option("--id", help="The column of ids.")] = "id",
    output: Annotated[Path | None, typer.Option("-o", "--output", help="A CSV to write.")] = None,
) -> None:
    """Score essays: one row for each, in the order given."""
    if output and output.exists() and any(f.exists() and output.samefile(f) for f in files):
        raise InputError(f"{output} is one of the files to score. Name another output.")
    essays = [essay for file in files for essay in _read(file, id_column, text)]
    loaded = aes_lightning.load(scorer)
    fields = ("score", "raw", "low", "high")
    further = [f"{trait.name}_{field}" for trait in loaded.traits[1:] for field in fields]
    rows = []
    for (essay_id, _), result in zip(essays, loaded.score(t for _, t in essays), strict=True):
        cells: list[Cell] = []
        for given in result.by_trait:
            cells += [
                given.score,
                given.raw_for_files,
                given.low,
                given.high,
            ]
        rows.append([essay_id, *cells[:4], " ".join(result.flags), *cells[4:]])
    write_table(output, ["id", *fields, "flags", *further], rows)


def _read(path: Path, id_column: str, text_column: str) -> list[tuple[str, str]]:
    reader = csv.DictReader(io.StringIO(read_text(path), newline=""), strict=True)
    for column in (id_column, text_column):
        if column not in (columns := reader.fieldnames or []):
            raise InputError(f"{path} has no column {column!r}. It has: {', '.join(columns)}.")
    essays = []
    try:
        for row in reader:
            if None in row or None in row.values():
                raise csv.Error("its fields do not match the header")
            essays.append((row[id_column], row[text_column]))
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from error
    return essays
