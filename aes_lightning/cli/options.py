"""The options that say how a table is read, which verbs share."""

from typing import Annotated

import typer

Text = Annotated[
    str | None, typer.Option(metavar="COL", help="The column of essays, if more than one could be.")
]
Id = Annotated[
    str | None,
    typer.Option("--id", metavar="COL", help="The column of ids, if more than one could be."),
]
Prompt = Annotated[str | None, typer.Option(metavar="COL", help="The column of prompts.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of an XLSX file.")]
