"""What `score --into` checks before it scores, and what it writes and says afterwards."""

import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from aes_lightning.core.essay import Entry
from aes_lightning.core.results import Result
from aes_lightning.core.scale import Trait
from aes_lightning.errors import InputError
from aes_lightning.files import replacing
from aes_lightning.intake.gradebook import Gradebook
from aes_lightning.intake.reader import Choices, is_table
from aes_lightning.io.notes import Notes, logged
from aes_lightning.io.writing import check_folder
from aes_lightning.scoring.marking import Marker
from aes_lightning.text.phrases import counted

log = logging.getLogger(__name__)


def check_copy(output: Path | None, gradebook: Path, files: Sequence[Path]) -> None:
    suffix = gradebook.suffix.lower()
    if output is None:
        if suffix in (".xlsx", ".xlsm"):
            raise InputError(f"Name the filled copy of {gradebook} with -o, as in -o out{suffix}.")
        return
    if output.exists() and any(
        own.exists() and output.samefile(own) for own in (gradebook, *files)
    ):
        raise InputError(f"{output} is one of the inputs. Name another file for the filled copy.")
    if output.is_dir() or output.suffix.lower() != suffix:
        raise InputError(
            f"Cannot write {output}: the copy of {gradebook} must end in {suffix} too."
        )
    check_folder(output)


def open_gradebook(
    path: Path,
    column: str,
    marker: Marker,
    entries: Sequence[Entry],
    files: Sequence[Path],
    choices: Choices,
) -> Gradebook:
    # The sheet that was named is that of the essays, if they came from another table.
    has_table = any(file != path and is_table(file, choices) for file in files)
    with logged(Notes()) as notes:
        book = Gradebook(
            path, column, entries, None if has_table else choices.sheet, choices.id, notes
        )
        book.check_scale({_main_trait(marker, entry) for entry in entries if entry.text})
    return book


def write_copy(
    book: Gradebook,
    marker: Marker,
    scored: Sequence[tuple[Entry, Result]],
    output: Path | None,
) -> None:
    scores, held = {}, {}
    for index, (entry, result) in enumerate(scored):
        if result.flags or result.score is None:
            held[index] = f"flagged: {', '.join(result.flags)}"
        elif result.decision == "review":
            held[index] = "too near the pass mark to decide"
        else:
            scores[index] = (_main_trait(marker, entry), result.score)
    filled = book.filled(scores, held)
    if output is None:
        sys.stdout.buffer.write(filled.content)
    else:
        with replacing(output) as scratch:
            scratch.write_bytes(filled.content)
    _list(f"{counted(len(filled.blank), 'row')} left blank", filled.blank)
    _list(f"{counted(len(book.unmatched), 'essay')} with no sure match", book.unmatched)
    kept = f", and kept {filled.kept:,} that it had" if filled.kept else ""
    log.info(f"Wrote {counted(filled.written, 'grade')} to {output or 'the copy'}{kept}.")


def _main_trait(marker: Marker, entry: Entry) -> Trait:
    return marker.scorer.traits_of(marker.prompt_of(entry))[0]


def _list(heading: str, items: Sequence[str]) -> None:
    """Every one, since a person must see to each."""
    if items:
        log.warning("\n  ".join([f"{heading}:", *items]))
