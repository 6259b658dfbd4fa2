"""The verbs that judge results and essays: `report`, `table`, `plot` and `copies`."""

import logging
import math
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aes_lightning.cli import options
from aes_lightning.cli.options import check_output_file, read_files, wrong_suffix
from aes_lightning.console import say
from aes_lightning.core.essay import Essay
from aes_lightning.errors import InputError, Notes, logged
from aes_lightning.files import together, write_text
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.grades import StatedScale
from aes_lightning.intake.question_files import source_texts
from aes_lightning.io.writing import OUTPUT_SUFFIXES, Cell, write_table
from aes_lightning.outputs import output_folder
from aes_lightning.text.phrases import counted, listed

if TYPE_CHECKING:
    from aes_lightning.evaluation.copies.finding import Overlap
    from aes_lightning.evaluation.report.ratings import PassMark
    from aes_lightning.evaluation.report.verdict import Headline

log = logging.getLogger(__name__)

_MOST_NAMED = 20
_MOST_PASSAGES = 10


def report(
    source: Annotated[
        Path,
        typer.Argument(metavar="RUN|FILE", help="A run folder, or a table of scores or essays."),
    ],
    output: Annotated[Path, options.output("For report.html and summary.csv.", "DIR")],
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
    pass_mark: options.PassMark = None,
    max_error: options.MaxError = None,
    essays: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A run's essays, if they are not where it read them."),
    ] = None,
) -> None:
    """Judge a scorer against human raters: on a run, on a file of scores, or on new essays."""
    from aes_lightning.evaluation.report.page import PAGE, SUMMARY, write_report
    from aes_lightning.evaluation.report.runs import run_ratings
    from aes_lightning.evaluation.report.tables import RatingsTable, table_ratings

    if not source.exists():
        raise InputError(f"There is no file or run folder {source}.")
    mark = _pass_mark(pass_mark, max_error, can_decide=system is None)
    names = Columns(text, id_column, prompt, sheet, rater1=rater1, rater2=rater2, groups=group)

    with output_folder(output, "report", [PAGE, SUMMARY], [source, *(essays or ())]) as folder:
        if source.is_dir():
            of_tables = (
                human,
                system,
                scorer,
                rater1,
                rater2,
                prompt,
                group,
                labels,
                low,
                high,
                step,
            )
            given = (*of_tables, *(() if essays else (text, id_column, sheet)))
            if any(option not in (None, []) for option in given):
                raise InputError(
                    f"{source} is a folder, and takes no option but -o, --pass-mark, --max-error "
                    "and --essays. A run's groups and raters are named in training."
                )
            with logged(Notes()) as notes:
                ratings = run_ratings(source, mark, essays or [], names, notes)
        else:
            if human is None or (system is None) == (not scorer):
                raise InputError(
                    f"Name the columns of scores in {source}, with --human and --system. To judge "
                    "a saved scorer on its essays, give --scorer in place of --system."
                )
            if essays:
                raise InputError("--essays is for a run. Name a table's essays with --text.")
            if rater1 is not None and rater2 is None:
                raise InputError("--rater1 needs --rater2: they name the raters behind --human.")
            if len(scorer or ()) > 2:
                raise InputError("Give --scorer once, or twice to compare two scorers.")
            stated = _stated_scale(low, high, step)
            given_labels = {"files": [source], "labels": labels}
            ladder = options.table_source(given_labels).labels if labels else None
            names = names._replace(score=[human] if system is None else [human, system])
            with logged(Notes()) as notes:
                table = RatingsTable(source, names, notes)
            if scorer:
                # Imported here so that the other reports don't wait for torch.
                from aes_lightning.evaluation.report.scorers import scorer_ratings

                ratings = scorer_ratings(table, scorer, ladder, stated, mark)
            else:
                ratings = table_ratings(table, ladder, stated, mark)

        for warning in ratings.warnings:
            log.warning(warning)
        headline = write_report(ratings, folder.drafts)
    _print_headline(headline)
    log.info(f"Wrote {output / PAGE} and {output / SUMMARY}.")
    if any(row.text for row in ratings.main_rows):
        log.info("The page holds the essays that it lists, so take care who sees it.")


def _pass_mark(
    grade: str | None, max_error: float | None, *, can_decide: bool
) -> "PassMark | None":
    from aes_lightning.evaluation.report.ratings import PassMark

    if max_error is not None and (grade is None or not can_decide):
        raise InputError("--max-error needs --pass-mark, and a run or --scorer to decide with.")
    if grade is None:
        return None
    if not can_decide:
        return PassMark(grade, None)
    return PassMark(grade) if max_error is None else PassMark(grade, max_error)


def _print_headline(top: "Headline") -> None:
    say(" ".join([top.sentence, *top.remarks]))
    for doubt in top.doubts:
        say(f"! {doubt}")
    for statement in top.statements:
        say(f"- {statement.title}: {statement.text}")
    for finding in top.findings:
        say(f"- {finding.rule}: {finding.outcome.value.lower()}. {finding.text}")


def _stated_scale(low: float | None, high: float | None, step: float | None) -> StatedScale:
    if not all(math.isfinite(number) for number in (low, high, step) if number is not None):
        raise InputError("--low, --high and --step must be finite numbers.")
    if (step is not None and step <= 0) or (low is not None and high is not None and low >= high):
        raise InputError("A scale needs --low below --high, and a positive --step.")
    return StatedScale(low, high, step)


class Format(StrEnum):
    MARKDOWN = "markdown"
    CSV = "csv"
    LATEX = "latex"
    RECORDS = "records"


class Spread(StrEnum):
    RUNS = "runs"
    SEEDS = "seeds"


_BY_EXTENSION = {".md": Format.MARKDOWN, ".csv": Format.CSV, ".tex": Format.LATEX}


def table(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="DIR...", help="Folders to search, or files of results of record."),
    ],
    output: Annotated[Path | None, options.output("A .md, .csv or .tex file to write.")] = None,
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
    against: Annotated[
        str | None,
        typer.Option(
            metavar="ROW", help="Mark the means that differ from this row's, not the best."
        ),
    ] = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="ROW=LABEL", help="What to call a row. Repeatable.")
    ] = None,
    spread: Annotated[
        Spread, typer.Option(help="What a cell's standard deviation is over.")
    ] = Spread.RUNS,
) -> None:
    """Tabulate test QWK, models by prompts, with baselines and paired tests."""
    from aes_lightning.evaluation.table import layout
    from aes_lightning.evaluation.table.averaging import build_tables
    from aes_lightning.evaluation.table.labels import read_label
    from aes_lightning.evaluation.table.records import find_inputs, record_table
    from aes_lightning.evaluation.table.tables import Tables, read_rows

    form = form or _format_of(output)
    if form is Format.RECORDS and (fisher or compare):
        raise InputError("Records hold single results, so --fisher and --compare do not apply.")
    if form is Format.RECORDS and (against or label or spread is Spread.SEEDS):
        raise InputError("Records keep whole names and single results, and take no other option.")
    inputs = find_inputs(paths)
    if output:
        check_output_file(output, inputs.files)

    rows, remarks = read_rows(inputs, ", ".join(map(str, paths)))
    for remark in remarks:
        say(remark, aside=True)
    if form is Format.RECORDS:
        # The file has no place for a note, and must not hide one.
        for remark in (
            x for each in build_tables(rows, fisher) for x in layout.notes_on_rows(each)
        ):
            say(remark, aside=True)
        write_table(output, *record_table(rows))
        return

    labels = dict(read_label(option, rows) for option in label or ())
    tables = Tables(rows, labels, compare, against, fisher, spread)
    if form is Format.CSV:
        write_table(output, layout.SHEET_COLUMNS, tables.sheet_lines())
        return
    text = tables.to_latex() if form is Format.LATEX else str(tables)
    if output:
        write_text(output, text + "\n")
    else:
        say(text)


def _format_of(output: Path | None) -> Format:
    if output is None:
        return Format.MARKDOWN
    if output.suffix.lower() not in _BY_EXTENSION:
        raise InputError(f"{output} does not end in .md, .csv or .tex. Rename it, or add --format.")
    return _BY_EXTENSION[output.suffix.lower()]


def plot(
    paths: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Folders to search.")],
    output: Annotated[Path, options.output("For the PNG and SVG files.", "DIR")],
    prompt: Annotated[
        str | None,
        typer.Option(
            "--prompt-name",
            metavar="NAME",
            help="The prompt whose essay vectors are drawn by score.",
        ),
    ] = None,
) -> None:
    """Draw learning curves, confusion matrices, essay vectors, and QWK against settings."""
    from aes_lightning.evaluation.plots import figures_of, file_names, save_figure, styled
    from aes_lightning.evaluation.table.records import distinct_runs, find_inputs

    runs = distinct_runs(find_inputs(paths).runs)
    named = ", ".join(map(str, paths))
    if not runs:
        raise InputError(f"There is no run in {named}. Figures need run folders, not records.")
    prompts = {name: None for run in runs for name in run.prompts}
    if prompt is not None and prompt not in prompts:
        raise InputError(f"No run has the prompt {prompt!r}. They have: {listed(prompts, 10)}.")
    if unfinished := [str(run.folder) for run in runs if not run.finished]:
        say(f"Unfinished, so only their epochs are drawn: {listed(unfinished, 3)}", aside=True)

    # Figures of other runs or another prompt stay, since each has a name of its own.
    with styled(), output_folder(output, "plot", [], clears=False) as folder:
        figures = dict(figures_of(runs, prompt))
        if not figures:
            for run in runs:
                run.check_judged()
            raise InputError(f"No run in {named} has anything to draw yet.")
        folder.check(files := [file for name in figures for file in file_names(name)])
        for name in list(figures):
            save_figure(figures.pop(name), folder.drafts, name)
    say(*(str(output / file) for file in files))


def copies(
    files: options.Files,
    text: options.Text = None,
    id_column: options.Id = None,
    sheet: options.Sheet = None,
    source: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="The prompt, or a text that may be quoted. Repeatable."),
    ] = None,
    output: Annotated[
        Path | None,
        options.output(
            "A .csv, .tsv, .xlsx or .jsonl file to write, with a page of the same name that "
            "shows the pairs side by side. Or an .html file, for the page alone."
        ),
    ] = None,
) -> None:
    """Find pairs of essays that share passages, in spite of small edits."""
    # Imported here so that the other verbs don't wait for them.
    from aes_lightning.evaluation.copies.finding import find_overlap
    from aes_lightning.evaluation.copies.page import copies_page

    sources = source or []
    page = None if output is None else _page_path(output, [*files, *sources])
    with logged(Notes()) as notes:
        quotable = [passage for path in sources for passage in source_texts(path, notes)]
    essays = read_files(files, Columns(text, id_column, sheet=sheet))
    if len(essays) < 2:
        raise InputError(
            f"It takes two essays or more to compare, and there is only one in "
            f"{listed(map(str, files))}."
        )
    overlap = find_overlap([essay.text for essay in essays], quotable)

    rows: list[list[Cell]] = [
        [essays[pair.essay].id, essays[pair.other].id, pair.share, pair.words]
        for pair in overlap.pairs
    ]
    with together():
        if output is None or output != page:
            write_table(output, ["id", "other_id", "share", "words"], rows, for_excel=True)
        if page is not None:
            write_text(page, copies_page(overlap, essays, [path.name for path in sources]))
    _print_overlap(overlap, essays)
    if page is None:
        log.info("Add -o pairs.csv for a page, pairs.html, that shows the passages.")
    else:
        log.info(f"Wrote {page}." if output == page else f"Wrote {output} and {page}.")


def _page_path(output: Path, inputs: Sequence[Path]) -> Path:
    """Find where the page goes, and check both names, so that no work is lost to a wrong one."""
    from aes_lightning.evaluation.copies.page import is_our_page

    suffixes = (*OUTPUT_SUFFIXES, ".html")
    if output.suffix.lower() not in suffixes:
        raise wrong_suffix(output, suffixes)
    page = output if output.suffix.lower() == ".html" else output.with_suffix(".html")
    for path in (output, page):
        check_output_file(path, inputs)
        for given in filter(Path.exists, inputs):
            if path.resolve().is_relative_to(given.resolve()):
                raise InputError(
                    f"{page} would later be read as one of the texts in {given}. Name an output "
                    "outside that folder."
                )
    if page != output and page.exists() and not is_our_page(page):
        raise InputError(
            f"The page would replace {page}, which is another file or has been edited. Move or "
            "delete it, or name another output."
        )
    return page


def _print_overlap(overlap: "Overlap", essays: Sequence[Essay]) -> None:
    """Say what was found, naming essays and quoting none."""
    from aes_lightning.evaluation.copies.finding import ENOUGH_WORDS
    from aes_lightning.evaluation.copies.page import not_compared

    def named(indices: Sequence[int]) -> str:
        ids = listed((essays[index].id for index in indices), _MOST_NAMED)
        return f"{counted(len(indices), 'essay')}: {ids}"

    left_out = not_compared(overlap, essays)
    for reason, indices in left_out.items():
        log.warning(f"Not compared ({reason}), {named(indices)}.")
    compared = len(essays) - sum(map(len, left_out.values()))
    log.info(
        f"Found {counted(len(overlap.pairs), 'pair')} among {counted(compared, 'essay')}. "
        "A pair shows that words are shared, not why."
    )
    for group in overlap.groups[:_MOST_PASSAGES]:
        if len(group) > 2:
            log.info(f"  Linked by what they share, {named(group)}.")
    if overlap.common:
        log.info(f"Did not count {counted(len(overlap.common), 'passage')} that many essays share.")
    for passage in overlap.common[:_MOST_PASSAGES]:
        if passage.words >= ENOUGH_WORDS:
            log.info(f"  One of {passage.words:,} words is in {named(passage.holders)}.")
    if overlap.mostly_common:
        log.warning(
            "Made mostly of those passages, so they may be alike and yet in no pair, "
            f"{named(overlap.mostly_common)}."
        )
    if overlap.mostly_source:
        log.info(f"Made mostly of passages from the sources, {named(overlap.mostly_source)}.")
