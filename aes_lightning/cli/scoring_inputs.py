"""What `score` and `probe` start from: a scorer, essays with their prompts, and a safe output."""

from collections.abc import Sequence
from pathlib import Path

import aes_lightning
from aes_lightning.errors import InputError
from aes_lightning.io.entries import Entry
from aes_lightning.io.essay_files import Choices, read_ungraded
from aes_lightning.io.writing import OUTPUT_SUFFIXES, check_folder
from aes_lightning.scoring.marking import Marker
from aes_lightning.text.phrases import listed


def marker_and_entries(
    scorer: Path,
    files: Sequence[Path],
    choices: Choices,
    prompt_name: str | None,
    device: str,
) -> tuple[Marker, list[Entry]]:
    if choices.prompt is not None and prompt_name is not None:
        raise InputError("--prompt names a column and --prompt-name a prompt. Give one of them.")
    entries = read_ungraded(files, choices)
    marker = Marker(aes_lightning.load(scorer, device=device))
    if prompt_name is not None:
        entries = [entry._replace(prompt=prompt_name) for entry in entries]
    elif choices.prompt is None and marker.scorer.needs_prompt:
        known = listed(marker.scorer.prompts, 10)
        raise InputError(
            "This scorer differs by prompt. Name the column of prompts with --prompt, or the "
            f"prompt of every essay with --prompt-name. It has: {known}."
        )
    return marker, entries


def check_output(output: Path, files: Sequence[Path]) -> None:
    """Before any essay is scored, so that no work is lost to a wrong name."""
    if output.exists() and any(file.exists() and output.samefile(file) for file in files):
        raise InputError(f"{output} is one of the files to score. Name another output.")
    if output.is_dir() or output.suffix.lower() not in OUTPUT_SUFFIXES:
        raise InputError(
            f"Cannot write {output}: name a file that ends in one of {', '.join(OUTPUT_SUFFIXES)}."
        )
    check_folder(output)
