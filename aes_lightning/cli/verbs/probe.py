"""The verb `probe`."""

import logging
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from aes_lightning.cli import options
from aes_lightning.cli.scoring_inputs import check_output, marker_and_entries
from aes_lightning.errors import InputError
from aes_lightning.evaluation.probes.effects import Effect, try_tricks
from aes_lightning.io.essay_files import Choices
from aes_lightning.io.writing import Cell, write_table
from aes_lightning.text.names import name_key
from aes_lightning.text.phrases import counted

log = logging.getLogger(__name__)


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
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="A file to write, as for score.")
    ] = None,
) -> None:
    """Game essays in five ways, and show how far the score moves and how many are flagged."""
    if output is not None:
        check_output(output, [file])
    choices = Choices(text, id_column, prompt, sheet)
    marker, entries = marker_and_entries(scorer, [file], choices, prompt_name, device)
    loaded = marker.scorer

    # Where scales differ by prompt, a mean over prompts would mean nothing.
    names = {name_key(name): name for name in loaded.prompts}
    groups = defaultdict(list)
    for entry, result in zip(entries, marker.results(entries), strict=True):
        if result.score is not None:
            own = names.get(name_key(entry.prompt or "")) if loaded.needs_prompt else None
            groups[own].append((entry, result))
    written = sum(map(len, groups.values()))
    if not written:
        raise InputError(f"There is no essay with any text in {file}.")
    if empty := len(entries) - written:
        log.warning(f"Left out {counted(empty, 'empty essay')}.")

    log.info(f"Gaming {counted(written, 'essay')}.")
    rows: list[list[Cell]] = [
        [*effect, str(loaded.traits_of(own)[0].scale), own]
        for own, scored in groups.items()
        for effect in try_tricks(scored, marker.results)
    ]
    write_table(output, [*Effect._fields, "scale", "prompt"], rows, for_excel=True)
