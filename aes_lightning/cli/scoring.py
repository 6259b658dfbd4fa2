"""The verbs that put a scorer to essays: `score`, `explain` and `probe`."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, TypeVar

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from aes_lightning.cli import options
from aes_lightning.cli.concerns import read_already, tell_of_concerns, with_concerns
from aes_lightning.cli.options import (
    check_is_no_source,
    check_output_file,
    wrong_suffix,
)
from aes_lightning.cli.to_score import GivenMarks, marker_and_essays
from aes_lightning.core.essay import Essay
from aes_lightning.core.results import CONCERN, Result
from aes_lightning.errors import InputError, Notes, logged
from aes_lightning.evaluation.probes import Effect, try_tricks
from aes_lightning.intake.columns import Columns
from aes_lightning.io.writing import OUTPUT_SUFFIXES, Cell, write_table
from aes_lightning.outputs import output_folder
from aes_lightning.scoring.marking import (
    BATCH_ESSAYS,
    Extras,
    Marker,
    kept_columns,
    with_platforms_marks,
)
from aes_lightning.scoring.proof import NO_SCORER, why_unproven
from aes_lightning.text.phrases import counted, listed, name_key

log = logging.getLogger(__name__)

_AT_ONCE = 64
_Item = TypeVar("_Item")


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
    pass_mark: options.PassMark = None,
    max_error: options.MaxError = None,
    into: Annotated[
        Path | None,
        typer.Option(metavar="GRADEBOOK", help="Write a filled copy of this CSV or XLSX instead."),
    ] = None,
    column: Annotated[str | None, options.column("The gradebook's column to fill.")] = None,
    read: options.Read = None,
    unproven: options.Unproven = False,
    marks: Annotated[
        str | None,
        typer.Option("--score", metavar="COL", help="For a quiz's totals: your own marks' column."),
    ] = None,
    grades: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For a quiz's totals: a table of marks by question."),
    ] = None,
    zeros: options.Zeros = None,
    device: options.Device = "auto",
    output: Annotated[
        Path | None, options.output("A .csv, .tsv, .xlsx or .jsonl file to write.")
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
    elif read or unproven:
        raise InputError("--read and --unproven go with --into. Without it nothing is held back.")
    elif output is not None:
        _check_output(output, files)
    names = Columns(text, id_column, prompt, sheet)
    given = GivenMarks(
        marks, grades, zeros, (into, column) if into and column is not None else None
    )
    marker, essays, quiz = marker_and_essays(scorer, files, names, prompt_name, device, given)
    check_is_no_source(output, essays)
    with logged(Notes()) as said:
        kept = kept_columns(essays, None if keep_all else keep or [], said)
    unscored = [*quiz.earlier, *quiz.without_marks] if quiz else []
    were_read = read_already([*essays, *unscored], read or ())
    marker = marker.with_extras(Extras(kept, notes, pass_mark, max_error, were_read))
    to_read = with_concerns([answer for answer in unscored if answer not in were_read])
    coming = _with_progress("Scoring", essays, marker.results(essays, BATCH_ESSAYS))
    for obstacle in marker.obstacles(essays):
        log.warning(obstacle)

    if into is not None and column is not None and quiz is not None:
        totals = into_gradebook.open_for_totals(into, column, marker, quiz, files, names)
        _check_proven(marker, totals.ungraded, "grades", anyway=unproven)
        scored = list(coming)
        into_gradebook.write_totals(totals, scored, [answer for answer, _ in to_read], output)
    elif into is not None and column is not None:
        rubric = marker.rubric_for(essays)
        target = into_gradebook.open_gradebook(into, column, essays, rubric, files, names)
        _check_proven(marker, essays, "grades", anyway=unproven)
        scored = list(coming)
        into_gradebook.write_copy(target, scored, output)
    else:
        scored = list(coming) if quiz is None else with_platforms_marks(list(coming), quiz)
        write_table(output, marker.columns, [marker.row(*pair) for pair in scored], for_excel=True)
        _sum_up(scored, marker)
        if output is not None:
            log.info(f"Wrote {counted(len(scored), 'row')} to {output}.")
    # Last, where no long list can push it off the screen.
    scored += to_read
    tell_of_concerns([e for e, _ in scored], [r for _, r in scored], "grade" if into else "")


def _check_proven(marker: Marker, essays: Sequence[Essay], what: str, *, anyway: bool) -> None:
    """Stop before an unproven scorer's grades or pages are written."""
    if (cause := why_unproven(marker.scorer, marker.prompts_of(essays))) is None:
        return
    if not anyway:
        raise InputError(
            f"{cause} So no {what} were written. Train it on more graded essays, or add --unproven "
            "and check each one yourself."
        )
    log.warning(f"{cause} Its {what} are drafts: check each one.")


def _with_progress(
    doing: str, essays: Sequence[Essay], coming: Iterable[_Item]
) -> Iterator[tuple[Essay, _Item]]:
    """Pair each essay with what comes for it, and show a bar meanwhile."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        yield from zip(essays, progress.track(coming, len(essays), description=doing), strict=True)


def _sum_up(scored: Sequence[tuple[Essay, Result]], marker: Marker) -> None:
    results = [result for _, result in scored]
    if empty := sum("empty" in result.flags for result in results):
        log.warning(f"No score for {counted(empty, 'empty essay')}.")
    if unread := [essay.id for essay, _ in scored if essay.origin.is_unreadable]:
        log.warning(
            f"No score for {counted(len(unread), 'unreadable file')}: {listed(unread, 20)}."
        )
    causes = {essay.prompt: r.notes[-1] for essay, r in scored if NO_SCORER in r.flags}
    for question, cause in causes.items():
        log.warning(f"No scores for {question}. {cause}")
    if "notes" not in marker.columns and (noted := sum(bool(result.notes) for result in results)):
        log.info(
            f"Something was set aside or not read for {counted(noted, 'essay')}. --notes says what."
        )
    if marker.extras.pass_mark is not None:
        counts = Counter(result.decision for result in results)
        log.info(
            f"{counts['pass']:,} pass, {counts['fail']:,} fail, {counts['review']:,} to review."
        )


def explain(
    scorer: options.Scorer,
    files: options.Files,
    output: Annotated[Path, options.output("The folder for the pages.", "DIR")],
    text: options.Text = None,
    id_column: options.Id = None,
    prompt: options.Prompt = None,
    prompt_name: options.PromptName = None,
    sheet: options.Sheet = None,
    read: options.Read = None,
    unproven: options.Unproven = False,
    device: options.Device = "auto",
) -> None:
    """Say why each essay got its score, on a page for each student."""
    # Imported here so that the other verbs don't wait for it.
    from aes_lightning.scoring.explanations import pages

    if any(output.resolve().is_relative_to(file.resolve()) for file in files if file.is_dir()):
        raise InputError(f"In {output}, the pages would later be read as essays. Name another.")
    with output_folder(output, "explain", [pages.INDEX, pages.LINES], files) as folder:
        names = Columns(text, id_column, prompt, sheet)
        marker, essays, _ = marker_and_essays(scorer, files, names, prompt_name, device)
        folder.check(pages.page_name(number, e.id) for number, e in enumerate(essays, start=1))
        marker = marker.with_extras(Extras(read=read_already(essays, read or ())))
        coming = _with_progress("Explaining", essays, marker.explanations(essays, _AT_ONCE))
        _check_proven(marker, essays, "pages", anyway=unproven)
        results = pages.write_explanations(folder.drafts, coming)
    if unscored := sum(not essay.text for essay in essays):
        log.warning(f"No score for {counted(unscored, 'essay')} with no text that could be read.")
    written = sum(CONCERN not in result.flags for result in results)
    log.info(f"Wrote a page for each of {counted(written, 'essay')}. Open {output / pages.INDEX}.")
    tell_of_concerns(essays, results, "page")


def probe(
    scorer: options.Scorer,
    file: Annotated[
        Path, typer.Argument(help="Honest essays: any file or folder that score reads.")
    ],
    text: options.Text = None,
    id_column: options.Id = None,
    prompt: options.Prompt = None,
    prompt_name: options.PromptName = None,
    sheet: options.Sheet = None,
    device: options.Device = "auto",
    output: Annotated[Path | None, options.output("A file to write, as for score.")] = None,
) -> None:
    """Game essays in five ways, and show how far the score moves and how many are flagged."""
    if output is not None:
        _check_output(output, [file])
    names = Columns(text, id_column, prompt, sheet)
    marker, essays, _ = marker_and_essays(scorer, [file], names, prompt_name, device)
    check_is_no_source(output, essays)
    loaded = marker.scorer

    # Where scales differ by prompt, a mean over prompts would mean nothing.
    spelling = {name_key(name): name for name in loaded.prompts}
    groups = defaultdict(list)
    for essay, result in zip(essays, marker.results(essays), strict=True):
        if result.score is not None:
            group = spelling.get(name_key(essay.prompt)) if loaded.needs_prompt else None
            groups[group].append((essay, result))
    written = sum(map(len, groups.values()))
    if not written:
        raise InputError(f"There is no essay with any text in {file}.")
    if empty := len(essays) - written:
        log.warning(f"Left out {counted(empty, 'empty essay')}.")

    log.info(f"Gaming {counted(written, 'essay')}.")
    rows: list[list[Cell]] = [
        [*effect, str(loaded.traits_of(group)[0].scale), group]
        for group, scored in groups.items()
        for effect in try_tricks(scored, marker.results)
    ]
    write_table(output, [*Effect._fields, "scale", "prompt"], rows, for_excel=True)


def _check_output(output: Path, files: Sequence[Path]) -> None:
    """Refuse a wrong output before any essay is scored, so that no work is lost to it."""
    if output.is_dir() or output.suffix.lower() not in OUTPUT_SUFFIXES:
        raise wrong_suffix(output)
    check_output_file(output, files)
