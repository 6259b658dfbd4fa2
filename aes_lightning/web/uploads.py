"""Reading an uploaded file as `score` reads one, but from memory and into no log."""

import io
import zipfile
from collections.abc import Sequence
from contextlib import suppress

from aes_lightning.core.essay import ONLY_PROMPT, Essay
from aes_lightning.intake.columns import Columns, name_columns, prompt_column
from aes_lightning.intake.outline import Outline, open_table
from aes_lightning.intake.reader import is_table, read_essays
from aes_lightning.io.input_file import InputFile
from aes_lightning.io.limits import LimitError
from aes_lightning.io.notes import Notes
from aes_lightning.io.rows import Row, Table
from aes_lightning.text.phrases import listed, name_key, quoted
from aes_lightning.web.limits import MAX_UNPACKED_MB
from aes_lightning.web.refusals import in_field


def read_upload(name: str, content: bytes, choices: Columns) -> tuple[list[Essay], list[str]]:
    """Read the essays, with notes that quote the file's cells and so are for the sender only."""
    _check_unpacked(name, content)
    notes = Notes()
    essays = read_essays([InputFile(name, content)], choices, notes, MAX_UNPACKED_MB)
    return essays, [note.worded(in_field) for note in notes]


def outline_of(name: str, content: bytes, sheet: str | None) -> Outline:
    """Outline a table for the page. Any other file has an empty outline."""
    _check_unpacked(name, content)
    file = InputFile(name, content)
    return open_table(file, sheet).outline if is_table(file, Columns()) else Outline()


def columns_with_names(essays: Sequence[Essay]) -> list[str]:
    """List the columns that name the students, unless the names are the ids."""
    if all(essay.name in ("", essay.id) for essay in essays):
        return []
    every = list(dict.fromkeys(name for essay in essays for name in essay.origin.cells))
    rows = [Row(0, [essay.origin.cells.get(name, "") for name in every]) for essay in essays[:20]]
    return [every[column] for column in name_columns(Table("", "row", every, rows))]


def unused_prompts(essays: Sequence[Essay]) -> list[str]:
    """Give a note if the file has a column of prompts that the essays were not scored by."""
    if not essays or (column := prompt_column(essays[0].origin.cells)) is None:
        return []
    prompts = dict.fromkeys(filter(None, (essay.origin.cells.get(column) for essay in essays)))
    used = [] if essays[0].prompt == ONLY_PROMPT else [essays[0].prompt]
    if len(set(map(name_key, [*used, *prompts]))) < 2:
        return []
    return [
        f"The column {quoted(column)} ({listed(map(quoted, prompts))}) was not used: all the "
        "essays were scored as answers to one prompt."
    ]


def _check_unpacked(name: str, content: bytes) -> None:
    # What is no archive, or a damaged one, is left to its reader.
    with suppress(zipfile.BadZipFile, NotImplementedError, UnicodeError):
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_MB * 1_000_000:
            raise LimitError(f"{name} is past the limit of {MAX_UNPACKED_MB} MB, unpacked.")
