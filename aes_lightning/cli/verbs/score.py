"""The verb `score`."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from aes_lightning.cli import options
from aes_lightning.cli.scoring_inputs import check_output, marker_and_entries
from aes_lightning.io.essay_files import Choices
from aes_lightning.io.writing import write_table
from aes_lightning.scoring.marking import BATCH_ESSAYS
from aes_lightning.text.phrases import counted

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
    if output is not None:
        check_output(output, files)
    choices = Choices(text, id_column, prompt, sheet)
    marker, entries = marker_and_entries(scorer, files, choices, prompt_name)

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        coming = marker.results(entries, BATCH_ESSAYS)
        results = progress.track(coming, len(entries), description="Scoring")
        rows = [marker.row(entry, result) for result, entry in zip(results, entries, strict=True)]

    write_table(output, marker.columns, rows, for_excel=True)
    if empty := sum(row[1] is None for row in rows):
        log.warning(f"No score for {counted(empty, 'empty essay')}.")
    if output is not None:
        log.info(f"Wrote {counted(len(rows), 'row')} to {output}.")
