"""The verb `table`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from aes_lightning.errors import InputError
from aes_lightning.files import write_text
from aes_lightning.io.writing import write_table
from aes_lightning.text.phrases import listed


class Format(StrEnum):
    MARKDOWN = "markdown"
    CSV = "csv"
    LATEX = "latex"
    RECORDS = "records"


_BY_EXTENSION = {".md": Format.MARKDOWN, ".csv": Format.CSV, ".tex": Format.LATEX}


def table(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="DIR...", help="Folders to search, or files of results of record."),
    ],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="A .md, .csv or .tex file to write.")
    ] = None,
    form: Annotated[
        Format | None,
        typer.Option("--format", help="Else by the extension. records: one line for each result."),
    ] = None,
    fisher: Annotated[
        bool, typer.Option("--fisher", help="Average over prompts with Kaggle's Fisher mean.")
    ] = False,
    compare: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="ROW ROW", help="Test these two rows, in place of the usual pairs."),
    ] = None,
) -> None:
    """Tabulate test QWK, models by prompts, with baselines and paired tests."""
    from aes_lightning.evaluation.table import markup, notes, page, records, sheet
    from aes_lightning.evaluation.table.averaging import build_tables
    from aes_lightning.evaluation.table.comparisons import named_comparisons, usual_comparisons
    from aes_lightning.evaluation.table.grouping import rows_of_runs
    from aes_lightning.evaluation.table.inputs import find_inputs
    from aes_lightning.runs.run import read_run

    form = form or _format_of(output)
    if form is Format.RECORDS and (fisher or compare):
        raise InputError("Records hold single results, so --fisher and --compare do not apply.")
    inputs = find_inputs(paths)
    if output and output.is_dir():
        raise InputError(f"{output} is a folder. Name a file to write.")
    if output and inputs.include(output):
        raise InputError(f"{output} is one of the files that the table reads. Name another output.")

    runs = [read_run(folder) for folder in inputs.runs]
    if dev_only := [str(run.folder) for run in runs if not run.scores_test]:
        typer.echo(f"Left out, as made with score_test=false: {listed(dev_only, 3)}", err=True)
    if ungraded := [str(run.folder) for run in runs if run.test_essays == 0]:
        typer.echo(
            f"Left out, as their prompt has no graded essay: {listed(ungraded, 3)}", err=True
        )
    runs = [run for run in runs if run.scores_test and run.test_essays != 0]
    finished = {run.id for run in runs if run.finished}
    for run in {run.id: run for run in runs if run.id not in finished}.values():
        typer.echo(f"Unfinished, and so missing: {run.folder}", err=True)
    if not finished and not inputs.records:
        raise InputError(f"No run in {', '.join(map(str, paths))} has finished and scored test.")
    rows = records.beside(rows_of_runs(runs), records.read_records(inputs.records))
    tables = build_tables(rows, fisher)
    if form is Format.RECORDS:
        # The file has no place for a note, and must not hide one.
        for remark in (remark for table in tables for remark in notes.on_rows(table)):
            typer.echo(remark, err=True)
        write_table(output, *records.record_table(rows))
        return

    tests = named_comparisons(tables, *compare) if compare else map(usual_comparisons, tables)
    sections = list(zip(tables, tests, strict=True))
    if form is Format.CSV:
        write_table(
            output, sheet.COLUMNS, [line for s in sections for line in sheet.sheet_lines(*s)]
        )
        return
    style = markup.LATEX if form is Format.LATEX else markup.MARKDOWN
    text = "\n\n".join(block for section in sections for block in page.blocks(*section, style))
    if output:
        write_text(output, text + "\n")
    else:
        typer.echo(text)


def _format_of(output: Path | None) -> Format:
    if output is None:
        return Format.MARKDOWN
    if output.suffix.lower() not in _BY_EXTENSION:
        raise InputError(f"{output} does not end in .md, .csv or .tex. Rename it, or add --format.")
    return _BY_EXTENSION[output.suffix.lower()]
