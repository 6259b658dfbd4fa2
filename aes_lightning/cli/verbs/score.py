"""The verb `score`."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from aes_lightning.cli import options
from aes_lightning.cli.scoring_inputs import check_output, marker_and_entries
from aes_lightning.errors import InputError
from aes_lightning.io.entries import Entry
from aes_lightning.io.essay_files import Choices
from aes_lightning.io.kept_columns import kept_columns
from aes_lightning.io.notes import Notes, logged
from aes_lightning.io.writing import write_table
from aes_lightning.scoring.marking import BATCH_ESSAYS, Extras, Marker
from aes_lightning.scoring.results import Result
from aes_lightning.text.phrases import counted, listed

log = logging.getLogger(__name__)


def score(
    scorer: options.Scorer,
    files: options.Files,
    text: options.Text = None,
    id_column: options.Id = None,
    prompt: options.Prompt = None,
    prompt_name: options.PromptName = None,
    sheet: options.Sheet = None,
    keep: Annotated[
        list[str] | None, options.column("A column to keep in the results. Repeatable.")
    ] = None,
    keep_all: Annotated[bool, typer.Option("--keep-all", help="Keep every column.")] = False,
    notes: Annotated[
        bool, typer.Option("--notes", help="Add what was set aside or went wrong for each essay.")
    ] = False,
    pass_mark: Annotated[
        str | None,
        typer.Option(metavar="SCORE", help="The lowest score or label that passes."),
    ] = None,
    max_error: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="The share of passes and fails that may be wrong: 0.05 if not given.",
        ),
    ] = None,
    into: Annotated[
        Path | None,
        typer.Option(metavar="GRADEBOOK", help="Write a filled copy of this CSV or XLSX instead."),
    ] = None,
    column: Annotated[str | None, options.column("The gradebook's column to fill.")] = None,
    device: options.Device = "auto",
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="A .csv, .tsv, .xlsx or .jsonl file to write."),
    ] = None,
) -> None:
    """Score essays: one row for each, in the order given."""
    # Imported here so that the other verbs don't wait for it.
    from aes_lightning.cli import into_gradebook

    if (into is None) != (column is None):
        raise InputError("--into names a gradebook, and --column its column to fill. Give both.")
    if into is not None:
        if keep or keep_all or notes:
            raise InputError("--into adds no column, so leave out --keep, --keep-all and --notes.")
        into_gradebook.check_copy(output, into, files)
    elif output is not None:
        check_output(output, files)
    choices = Choices(text, id_column, prompt, sheet)
    marker, entries = marker_and_entries(scorer, files, choices, prompt_name, device)
    with logged(Notes()) as said:
        kept = kept_columns(entries, None if keep_all else keep or [], said)
    marker = marker.with_extras(Extras(kept, notes, pass_mark, max_error))
    coming = marker.results(entries, BATCH_ESSAYS)

    if into is not None and column is not None:
        book = into_gradebook.open_gradebook(into, column, marker, entries, files, choices)
        into_gradebook.write_copy(book, marker, _with_progress(entries, coming), output)
        return
    scored = _with_progress(entries, coming)
    write_table(output, marker.columns, [marker.row(*pair) for pair in scored], for_excel=True)
    _sum_up(scored, marker)
    if output is not None:
        log.info(f"Wrote {counted(len(scored), 'row')} to {output}.")


def _with_progress(
    entries: Sequence[Entry], coming: Iterable[Result]
) -> list[tuple[Entry, Result]]:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        results = list(progress.track(coming, len(entries), description="Scoring"))
    return list(zip(entries, results, strict=True))


def _sum_up(scored: Sequence[tuple[Entry, Result]], marker: Marker) -> None:
    results = [result for _, result in scored]
    if empty := sum("empty" in result.flags for result in results):
        log.warning(f"No score for {counted(empty, 'empty essay')}.")
    if unread := [entry.id for entry, _ in scored if entry.unreadable]:
        log.warning(
            f"No score for {counted(len(unread), 'unreadable file')}: {listed(unread, 20)}."
        )
    if not marker.extras.notes and (noted := sum(bool(result.notes) for result in results)):
        log.info(
            f"Something was set aside or not read for {counted(noted, 'essay')}. --notes says what."
        )
    if marker.extras.pass_mark is not None:
        counts = Counter(result.decision for result in results)
        log.info(
            f"{counts['pass']:,} pass, {counts['fail']:,} fail, {counts['review']:,} to review."
        )
