"""The verb `probe`."""

import logging
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

import aes_lightning
from aes_lightning.cli import options
from aes_lightning.cli.verbs.score import _check_output
from aes_lightning.data.cells import counted, listed, name_key
from aes_lightning.data.output import Cell, write_table
from aes_lightning.data.ungraded import Choices, read_ungraded
from aes_lightning.errors import InputError
from aes_lightning.evaluation.probes.effects import Effect, try_tricks
from aes_lightning.web.marking import Marker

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
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="A file to write, as for score.")
    ] = None,
) -> None:
    """Game essays in five ways, and show how far the score moves and how many are flagged."""
    if prompt is not None and prompt_name is not None:
        raise InputError("Give --prompt for a column or --prompt-name for a prompt, and not both.")
    if output is not None:
        _check_output(output, [file])
    entries = read_ungraded([file], Choices(text, id_column, prompt, sheet))
    if prompt_name is not None:
        entries = [entry._replace(prompt=prompt_name) for entry in entries]
    marker = Marker(loaded := aes_lightning.load(scorer))
    if loaded.needs_prompt and prompt is None and prompt_name is None:
        known = listed(loaded.prompts, 10)
        raise InputError(f"This scorer needs --prompt or --prompt-name. Its prompts are: {known}.")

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
