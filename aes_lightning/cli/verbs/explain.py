"""The verb `explain`."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from aes_lightning.cli import options
from aes_lightning.cli.scoring_inputs import marker_and_entries
from aes_lightning.errors import InputError
from aes_lightning.io.essay_files import Choices
from aes_lightning.io.writing import check_folder
from aes_lightning.text.phrases import counted

log = logging.getLogger(__name__)

_AT_ONCE = 64


def explain(
    scorer: options.Scorer,
    files: options.Files,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="The folder for the pages.")
    ],
    text: options.Text = None,
    id_column: options.Id = None,
    prompt: options.Prompt = None,
    prompt_name: options.PromptName = None,
    sheet: options.Sheet = None,
    device: options.Device = "auto",
) -> None:
    """Say why each essay got its score, on a page for each student."""
    # Imported here so that the other verbs don't wait for it.
    from aes_lightning.scoring.explanations import folder

    index, lines = output / folder.INDEX, output / folder.LINES
    check_folder(index)
    if any(output.resolve().is_relative_to(file.resolve()) for file in files if file.is_dir()):
        raise InputError(f"In {output}, the pages would later be read as essays. Name another.")
    if index.exists() and not folder.is_our_page(index):
        raise InputError(f"{index} was not written by explain. Name another folder.")
    if lines.exists() and any(file.exists() and lines.samefile(file) for file in files):
        raise InputError(f"{lines} is one of the files to explain. Name another folder.")
    choices = Choices(text, id_column, prompt, sheet)
    marker, entries = marker_and_entries(scorer, files, choices, prompt_name, device)

    coming = zip(entries, marker.explanations(entries, _AT_ONCE), strict=True)
    console = Console(stderr=True)
    shown = track(
        coming, "Explaining", len(entries), console=console, disable=not console.is_terminal
    )
    folder.write_explanations(output, shown)
    if unscored := sum(not entry.text for entry in entries):
        log.warning(f"No score for {counted(unscored, 'essay')} with no text that could be read.")
    log.info(f"Wrote a page for each of {counted(len(entries), 'essay')}. Open {index}.")
