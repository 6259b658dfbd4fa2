"""The verb `score`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

import aes_lightning
from aes_lightning.cli import options
from aes_lightning.data.cells import counted, listed
from aes_lightning.data.output import OUTPUT_SUFFIXES, check_folder, write_table
from aes_lightning.data.ungraded import Choices, read_ungraded
from aes_lightning.errors import InputError
from aes_lightning.web.marking import BATCH_ESSAYS as _BATCH_ESSAYS
from aes_lightning.web.marking import Marker

log = logging.getLogger(__name__)


def score(
    scorer: options.Scorer,
    files: Annotated[
        list[Path],
        typer.Argument(help="CSV, TSV, XLSX or JSONL tables; .txt or .docx essays; or folders."),
    ],
    text: options.Text = None,
    id_column: options.Id = None,
    prompt: options.Prompt = None,
    prompt_name: options.PromptName = None,
    sheet: options.Sheet = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="A .csv, .tsv, .xlsx or .jsonl file to write."),
    ] = None,
) -> None:
    """Score essays: one row for each, in the order given."""
    if prompt is not None and prompt_name is not None:
        raise InputError("--prompt names a column and --prompt-name a prompt. Give one of them.")
    if output is not None:
        _check_output(output, files)
    entries = read_ungraded(files, Choices(text, id_column, prompt, sheet))
    marker = Marker(aes_lightning.load(scorer))
    if prompt_name is not None:
        entries = [entry._replace(prompt=prompt_name) for entry in entries]
    elif prompt is None and marker.scorer.needs_prompt:
        known = listed(marker.scorer.prompts, 10)
        raise InputError(
            "This scorer differs by prompt. Name the column of prompts with --prompt, or the "
            f"prompt of every essay with --prompt-name. It has: {known}."
        )

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        coming = marker.results(entries, _BATCH_ESSAYS)
        results = progress.track(coming, len(entries), description="Scoring")
        rows = [marker.row(entry, result) for result, entry in zip(results, entries, strict=True)]

    write_table(output, marker.columns, rows, for_excel=True)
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
    check_folder(output)
