"""The verb `plot`."""

from pathlib import Path
from typing import Annotated

import typer

from aes_lightning.errors import InputError
from aes_lightning.io.writing import check_folder
from aes_lightning.text.phrases import listed


def plot(
    paths: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Folders to search.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="For the PNG and SVG files.")
    ],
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
    from aes_lightning.evaluation.plot import style
    from aes_lightning.evaluation.plot.figures import figures_of
    from aes_lightning.evaluation.table.inputs import find_inputs
    from aes_lightning.runs.run import read_run

    check_folder(output / "figure.png")
    found = sorted(map(read_run, find_inputs(paths).runs), key=lambda run: run.finished)
    runs = list({run.id: run for run in found}.values())
    named = ", ".join(map(str, paths))
    if not runs:
        raise InputError(f"There is no run in {named}. Figures need run folders, not records.")
    prompts = {name: None for run in runs for name in run.prompts}
    if prompt is not None and prompt not in prompts:
        raise InputError(f"No run has the prompt {prompt!r}. They have: {listed(prompts, 10)}.")
    if unfinished := [str(run.folder) for run in runs if not run.finished]:
        typer.echo(f"Unfinished, so only their epochs are drawn: {listed(unfinished, 3)}", err=True)

    written = 0
    with style.styled():
        for name, figure in figures_of(runs, prompt):
            for path in style.save(figure, output, name):
                typer.echo(path)
                written += 1
    if not written:
        raise InputError(f"No run in {named} has anything to draw yet.")
