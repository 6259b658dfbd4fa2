"""The verb `report`."""

import logging
import math
from pathlib import Path
from typing import Annotated

import typer

from aes_lightning.cli import options
from aes_lightning.errors import InputError
from aes_lightning.io.writing import check_folder

log = logging.getLogger(__name__)


def report(
    source: Annotated[
        Path,
        typer.Argument(metavar="RUN|FILE", help="A run folder, or a table of scores."),
    ],
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="DIR", help="For report.html and summary.csv."),
    ],
    human: Annotated[str | None, options.column("The column of human scores.")] = None,
    system: Annotated[str | None, options.column("The column of the system's scores.")] = None,
    rater1: Annotated[
        str | None, options.column("The first rater, where --human was made from two raters.")
    ] = None,
    rater2: Annotated[
        str | None,
        typer.Option("--rater2", "--human2", metavar="COL", help="A second rater's scores."),
    ] = None,
    prompt: options.Prompt = None,
    group: Annotated[list[str] | None, options.column("A column of groups. Repeatable.")] = None,
    text: Annotated[str | None, options.column("The column of essays, for their length.")] = None,
    id_column: options.Id = None,
    sheet: options.Sheet = None,
    low: Annotated[float | None, typer.Option(help="The scale's lowest score.")] = None,
    high: Annotated[float | None, typer.Option(help="The scale's highest score.")] = None,
    step: Annotated[float | None, typer.Option(help="The scale's step.")] = None,
) -> None:
    """Judge a scorer against human raters, on a run's test essays or on any file of scores."""
    from aes_lightning.data.essays import StatedScale
    from aes_lightning.evaluation.report.page import PAGE, SUMMARY, write_report
    from aes_lightning.evaluation.report.sources.from_file import read_file_ratings
    from aes_lightning.evaluation.report.sources.from_run import read_run_ratings
    from aes_lightning.evaluation.report.sources.sheet import Columns, Sheet

    if not source.exists():
        raise InputError(f"There is no file or run folder {source}.")
    for path in (output / PAGE, output / SUMMARY):
        check_folder(path)
        if path.is_dir() or (path.exists() and path.samefile(source)):
            raise InputError(f"Cannot write {path}: it is the input or a folder. Give another -o.")

    if source.is_dir():
        given = (
            human,
            system,
            rater1,
            rater2,
            prompt,
            group,
            text,
            id_column,
            sheet,
            low,
            high,
            step,
        )
        if any(option not in (None, []) for option in given):
            raise InputError(
                f"{source} is a folder, and takes no option but -o. A run's groups and second "
                "rater are named in training, with dataset.groups and dataset.rater2."
            )
        ratings = read_run_ratings(source)
    elif human is None or system is None:
        raise InputError(f"Name the columns of scores in {source}, with --human and --system.")
    else:
        _check_scale(low, high, step)
        if rater1 is not None and rater2 is None:
            raise InputError("--rater1 needs --rater2: they name the two raters behind --human.")
        columns = Columns(human, system, rater1, rater2, prompt, text, id_column, group or ())
        ratings = read_file_ratings(Sheet(source, sheet, columns), StatedScale(low, high, step))

    for warning in ratings.warnings:
        log.warning(warning)
    top = write_report(ratings, output)
    typer.echo(" ".join([top.sentence, *top.remarks]))
    for doubt in top.doubts:
        typer.echo(f"! {doubt}")
    for finding in top.findings:
        typer.echo(f"- {finding.rule}: {finding.outcome.value.lower()}. {finding.text}")
    log.info(f"Wrote {output / PAGE} and {output / SUMMARY}.")


def _check_scale(low: float | None, high: float | None, step: float | None) -> None:
    if not all(math.isfinite(number) for number in (low, high, step) if number is not None):
        raise InputError("--low, --high and --step must be finite numbers.")
    if (step is not None and step <= 0) or (low is not None and high is not None and low >= high):
        raise InputError("A scale needs --low below --high, and a positive --step.")
