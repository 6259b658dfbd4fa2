"""The verb `report`."""

import logging
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aes_lightning.cli import options
from aes_lightning.errors import InputError
from aes_lightning.io.writing import check_folder

if TYPE_CHECKING:
    from aes_lightning.evaluation.report.ratings import PassMark, Ratings
    from aes_lightning.evaluation.report.verdict.headline import Headline

log = logging.getLogger(__name__)


def report(
    source: Annotated[
        Path,
        typer.Argument(metavar="RUN|FILE", help="A run folder, or a table of scores or essays."),
    ],
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="DIR", help="For report.html and summary.csv."),
    ],
    human: Annotated[str | None, options.column("The column of human scores.")] = None,
    system: Annotated[str | None, options.column("The column of the system's scores.")] = None,
    scorer: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="A saved scorer to judge. Repeat it to compare two."),
    ] = None,
    rater1: Annotated[
        str | None, options.column("The first rater, where --human was made from two raters.")
    ] = None,
    rater2: Annotated[
        str | None,
        typer.Option("--rater2", "--human2", metavar="COL", help="A second rater's scores."),
    ] = None,
    prompt: options.Prompt = None,
    group: Annotated[list[str] | None, options.column("A column of groups. Repeatable.")] = None,
    text: Annotated[str | None, options.column("The column of essays.")] = None,
    id_column: options.Id = None,
    sheet: options.Sheet = None,
    labels: options.Labels = None,
    low: Annotated[float | None, typer.Option(help="The scale's lowest score.")] = None,
    high: Annotated[float | None, typer.Option(help="The scale's highest score.")] = None,
    step: Annotated[float | None, typer.Option(help="The scale's step.")] = None,
    pass_mark: Annotated[
        str | None, typer.Option(metavar="SCORE", help="The lowest score or label that passes.")
    ] = None,
    max_error: Annotated[
        float | None,
        typer.Option(help="The share of passes and fails that may be wrong. By default, 0.05."),
    ] = None,
    essays: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A run's essays, to quote them and give their rows."),
    ] = None,
) -> None:
    """Judge a scorer against human raters: on a run, on a file of scores, or on new essays."""
    from aes_lightning.data.essays import StatedScale
    from aes_lightning.evaluation.report.page import PAGE, SUMMARY, write_report
    from aes_lightning.evaluation.report.sources.from_file import read_file_ratings
    from aes_lightning.evaluation.report.sources.sheet import Columns, RatingsSheet

    if not source.exists():
        raise InputError(f"There is no file or run folder {source}.")
    for path in (output / PAGE, output / SUMMARY):
        check_folder(path)
        inputs = (own for own in (source, *(essays or ())) if own.exists())
        if path.is_dir() or (path.exists() and any(map(path.samefile, inputs))):
            raise InputError(f"Cannot write {path}: it is the input or a folder. Give another -o.")
    mark = _pass_mark(pass_mark, max_error, can_decide=system is None)

    if source.is_dir():
        of_tables = (human, system, scorer, rater1, rater2, prompt, group, labels, low, high, step)
        given = (*of_tables, *(() if essays else (text, id_column, sheet)))
        if any(option not in (None, []) for option in given):
            raise InputError(
                f"{source} is a folder, and takes no option but -o, --pass-mark, --max-error and "
                "--essays. A run's groups and raters are named in training."
            )
        ratings = _of_run(
            source, mark, essays or [], {"text": text, "id": id_column, "sheet": sheet}
        )
    else:
        if human is None or (system is None) == (not scorer):
            raise InputError(
                f"Name the columns of scores in {source}, with --human and --system. To judge a "
                "saved scorer on its essays, give --scorer in place of --system."
            )
        if essays:
            raise InputError("--essays is for a run. Name a table's column of essays with --text.")
        if rater1 is not None and rater2 is None:
            raise InputError("--rater1 needs --rater2: they name the two raters behind --human.")
        if len(scorer or ()) > 2:
            raise InputError("Give --scorer once, or twice to compare two scorers.")
        _check_scale(low, high, step)
        stated = StatedScale(low, high, step)
        ladder = options.table_source([source], labels=labels).labels if labels else None
        columns = Columns(human, system, rater1, rater2, prompt, text, id_column, group or ())
        table = RatingsSheet(source, sheet, columns, ladder)
        if scorer:
            # Imported here so that the other reports don't wait for torch.
            from aes_lightning.evaluation.report.sources.from_scorers import read_scorer_ratings

            ratings = read_scorer_ratings(table, scorer, stated, mark)
        else:
            ratings = read_file_ratings(table, stated, mark)

    for warning in ratings.warnings:
        log.warning(warning)
    _print(write_report(ratings, output))
    log.info(f"Wrote {output / PAGE} and {output / SUMMARY}.")


def _pass_mark(
    grade: str | None, max_error: float | None, *, can_decide: bool
) -> "PassMark | None":
    from aes_lightning.evaluation.report.ratings import PassMark
    from aes_lightning.scoring.decisions import DEFAULT_MAX_ERROR

    if max_error is not None and (grade is None or not can_decide):
        raise InputError("--max-error needs --pass-mark, and a run or --scorer to decide with.")
    if grade is None:
        return None
    return PassMark(
        grade, (DEFAULT_MAX_ERROR if max_error is None else max_error) if can_decide else None
    )


def _of_run(
    folder: Path, mark: "PassMark | None", essays: list[Path], named: dict[str, str | None]
) -> "Ratings":
    from aes_lightning.evaluation.report.sources.essay_texts import with_texts
    from aes_lightning.evaluation.report.sources.from_run import read_run_ratings, tested_run
    from aes_lightning.io.essay_files import Choices, read_ungraded

    run = tested_run(folder)
    ratings = read_run_ratings(run, mark)
    if not essays:
        return ratings
    in_training = run.settings.get("dataset", {})
    choices = Choices(**{role: name or in_training.get(role) for role, name in named.items()})
    return with_texts(ratings, read_ungraded(essays, choices))


def _print(top: "Headline") -> None:
    typer.echo(" ".join([top.sentence, *top.remarks]))
    for doubt in top.doubts:
        typer.echo(f"! {doubt}")
    for statement in top.statements:
        typer.echo(f"- {statement.title}: {statement.text}")
    for finding in top.findings:
        typer.echo(f"- {finding.rule}: {finding.outcome.value.lower()}. {finding.text}")


def _check_scale(low: float | None, high: float | None, step: float | None) -> None:
    if not all(math.isfinite(number) for number in (low, high, step) if number is not None):
        raise InputError("--low, --high and --step must be finite numbers.")
    if (step is not None and step <= 0) or (low is not None and high is not None and low >= high):
        raise InputError("A scale needs --low below --high, and a positive --step.")
