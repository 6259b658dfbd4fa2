"""The verb `copies`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aes_lightning.cli import options
from aes_lightning.errors import InputError
from aes_lightning.files import together, write_text
from aes_lightning.io.entries import Entry
from aes_lightning.io.essay_files import Choices, read_ungraded
from aes_lightning.io.writing import OUTPUT_SUFFIXES, Cell, check_folder, write_table
from aes_lightning.text.phrases import counted, listed

if TYPE_CHECKING:
    from aes_lightning.evaluation.copies.finding import Overlap

log = logging.getLogger(__name__)

_MOST_NAMED = 20
_MOST_PASSAGES = 10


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
        typer.Option(
            "-o",
            "--output",
            help="A .csv, .tsv, .xlsx or .jsonl file to write, with a page of the same name that "
            "shows the pairs side by side. Or an .html file, for the page alone.",
        ),
    ] = None,
) -> None:
    """Find pairs of essays that share passages, in spite of small edits."""
    # Imported here so that the other verbs don't wait for them.
    from aes_lightning.evaluation.copies.finding import find_overlap
    from aes_lightning.evaluation.copies.page import copies_page

    sources = source or []
    page = None if output is None else _checked_page(output, [*files, *sources])
    source_texts = [own for path in sources for own in _source_texts(path)]
    entries = read_ungraded(files, Choices(text, id_column, sheet=sheet))
    if len(entries) < 2:
        raise InputError(
            f"It takes two essays or more to compare, and there is only one in "
            f"{listed(map(str, files))}."
        )
    overlap = find_overlap([entry.text for entry in entries], source_texts)

    rows: list[list[Cell]] = [
        [entries[pair.essay].id, entries[pair.other].id, pair.share, pair.words]
        for pair in overlap.pairs
    ]
    with together():
        if output is None or output != page:
            write_table(output, ["id", "other_id", "share", "words"], rows, for_excel=True)
        if page is not None:
            write_text(page, copies_page(overlap, entries, [path.name for path in sources]))
    _sum_up(overlap, entries)
    if page is None:
        log.info("Add -o pairs.csv for a page, pairs.html, that shows the passages.")
    else:
        log.info(f"Wrote {page}." if output == page else f"Wrote {output} and {page}.")


def _checked_page(output: Path, inputs: Sequence[Path]) -> Path:
    """Where the page goes. The checks come first, so that no work is lost to a wrong name."""
    from aes_lightning.evaluation.copies.page import is_our_page

    suffixes = (*OUTPUT_SUFFIXES, ".html")
    if output.suffix.lower() not in suffixes:
        raise InputError(
            f"Cannot write {output}: name a file that ends in one of {', '.join(suffixes)}."
        )
    page = output if output.suffix.lower() == ".html" else output.with_suffix(".html")
    for path in (output, page):
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder. Name another output.")
        for given in filter(Path.exists, inputs):
            if path.exists() and path.samefile(given):
                raise InputError(f"{path} is one of the files to read. Name another output.")
            if path.resolve().is_relative_to(given.resolve()):
                raise InputError(
                    f"{page} would later be read as one of the texts in {given}. Name an output "
                    "outside that folder."
                )
    if page != output and page.exists() and not is_our_page(page):
        raise InputError(f"The page would replace {page}, another file. Name another output.")
    check_folder(output)
    return page


def _source_texts(path: Path) -> list[str]:
    entries = read_ungraded([path], Choices())
    if unread := [entry.id for entry in entries if entry.unreadable]:
        raise InputError(f"Cannot read all of the source {path}: {listed(unread)}.")
    if not any(entry.text.strip() for entry in entries):
        raise InputError(f"There is no text in the source {path}.")
    return [entry.text for entry in entries]


def _sum_up(overlap: "Overlap", entries: Sequence[Entry]) -> None:
    """It names essays, and quotes none."""
    from aes_lightning.evaluation.copies.finding import ENOUGH_WORDS
    from aes_lightning.evaluation.copies.page import not_compared

    def named(essays: Sequence[int]) -> str:
        ids = listed((entries[essay].id for essay in essays), _MOST_NAMED)
        return f"{counted(len(essays), 'essay')}: {ids}"

    left_out = not_compared(overlap, entries)
    for reason, essays in left_out.items():
        log.warning(f"Not compared ({reason}), {named(essays)}.")
    compared = len(entries) - sum(map(len, left_out.values()))
    log.info(
        f"Found {counted(len(overlap.pairs), 'pair')} among {counted(compared, 'essay')}. "
        "A pair shows that words are shared, not why."
    )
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
