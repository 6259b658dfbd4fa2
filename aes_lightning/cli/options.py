"""The arguments and options that verbs share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def column(about: str) -> Any:
    return typer.Option(metavar="COL", help=about)


Scorer = Annotated[Path, typer.Argument(help="A run folder, or its scorer/ folder.")]
Text = Annotated[str | None, column("The column of essays, if more than one could be.")]
Id = Annotated[
    str | None,
    typer.Option("--id", metavar="COL", help="The column of ids, if more than one could be."),
]
Prompt = Annotated[str | None, column("The column of prompts.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of an XLSX file.")]
PromptName = Annotated[str | None, typer.Option(metavar="NAME", help="The prompt of every essay.")]
