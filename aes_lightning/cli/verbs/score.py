"""The verb `score`."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

import aes_lightning
from aes_lightning.cli import options
from aes_lightning.data.cells import counted
from aes_lightning.data.entries import Entry
from aes_lightning.data.output import OUTPUT_SUFFIXES, Cell, write_table
from aes_lightning.data.ungraded import Choices, read_ungraded
from aes_lightning.errors import InputError

if TYPE_CHECKING:
    from aes_lightning.scoring.scorer import Result, Scorer

log = logging.getLogger(__name__)

_FIELDS = ("score", "raw", "low", "high")
# What is scored at a time: some 500 usual essays, and fewer of the longest.
_BATCH_ESSAYS = 512
_BATCH_CHARACTERS = 1_000_000


def score(
    scorer: Annotated[Path, typer.Argument(help="A run folder, or its scorer/ folder.")],
    files: Annotated[
        list[Path],
        typer.Argument(help="CSV, TSV, XLSX or JSONL tables; .txt or .docx essays; or folders."),
    ],
    text: options.Text = None,
    id_column: options.Id = None,
    prompt: options.Prompt = None,
    sheet: options.Sheet = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="A .csv, .tsv, .xlsx or .jsonl file to write."),
    ] = None,
) -> None:
    """Score essays: one row for each, in the order given."""
    if output is not None:
        _check_output(output, files)
    entries = read_ungraded(files, Choices(text, id_column, prompt, sheet))
    loaded = aes_lightning.load(scorer)
    _check_prompts(loaded, entries)

    rows: list[list[Cell]] = []
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        bar = progress.add_task("Scoring", total=len(entries))
        for batch in _batches(entries):
            results = loaded.score(entry.text for entry in batch)
            rows += [_row(entry, result) for entry, result in zip(batch, results, strict=True)]
            progress.advance(bar, len(batch))

    further = [f"{trait.name}_{field}" for trait in loaded.traits[1:] for field in _FIELDS]
    write_table(output, ["id", *_FIELDS, "flags", *further], rows, for_excel=True)
    if empty := sum(row[1] is None for row in rows):
        log.warning(f"No score for {counted(empty, 'empty essay')}.")
    if output is not None:
        log.info(f"Wrote {counted(len(rows), 'row')} to {output}.")


def _check_output(output: Path, files: Sequence[Path]) -> None:
    """Before any essay is scored, so that no work is lost to a wrong name."""
    if output.exists() and any(file.exists() and output.samefile(file) for file in files):
        raise InputError(f"{output} is one of the files to score. Name another output.")
    if output.is_dir() or output.suffix.lower() not in OUTPUT_SUFFIXES:
        raise InputError(
            f"Cannot write {output}: name a file that ends in one of {', '.join(OUTPUT_SUFFIXES)}."
        )
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"Cannot write {output}: {folder} is not a folder that you can write in.")


def _check_prompts(scorer: Scorer, entries: Sequence[Entry]) -> None:
    # An empty essay gets no score, so its prompt may be anything.
    first_places = {entry.prompt: entry.place for entry in reversed(entries) if entry.text}
    for prompt, place in reversed(first_places.items()):
        try:
            scorer.score([], prompt=prompt)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None


def _batches(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    characters = 0
    for entry in entries:
        if len(batch) == _BATCH_ESSAYS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
        batch.append(entry)
        characters += len(entry.text)
    yield batch


def _row(entry: Entry, result: Result) -> list[Cell]:
    main, *further = ([t.score, t.raw_for_files, t.low, t.high] for t in result.by_trait)
    return [entry.id, *main, " ".join(result.flags), *(cell for own in further for cell in own)]
