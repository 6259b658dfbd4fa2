"""The verb `check`."""

from pathlib import Path
from typing import Annotated

import typer

from aes_lightning.cli import options
from aes_lightning.errors import InputError
from aes_lightning.io.essay_files import Choices, is_table, read_ungraded


def _column(*names: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(*names, metavar="COL", help=help)


def _scale(help: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="N", help=f"{help} Give it once, or once for each --score.")


def check(
    file: Annotated[Path, typer.Argument(help="A table of essays, one essay, or a folder.")],
    text: options.Text = None,
    score: Annotated[
        list[str] | None, _column(help="A column of scores. Repeat it for further traits.")
    ] = None,
    id_column: options.Id = None,
    prompt: options.Prompt = None,
    student: Annotated[str | None, _column(help="The column of students.")] = None,
    split: Annotated[str | None, _column(help="A column of train, dev and test.")] = None,
    rater2: Annotated[str | None, _column(help="The column of a second rater's scores.")] = None,
    group: Annotated[list[str] | None, _column(help="A column of subgroups.")] = None,
    sheet: options.Sheet = None,
    low: Annotated[list[float] | None, _scale("The scale's lowest score.")] = None,
    high: Annotated[list[float] | None, _scale("The scale's highest score.")] = None,
    step: Annotated[list[float] | None, _scale("The step between its scores.")] = None,
) -> None:
    """Show how a file is read, and whether a model can be trained on it."""
    # Imported here so that the other verbs don't wait for them.
    from pydantic import ValidationError

    from aes_lightning.cli.check_summary import table_findings, ungraded_findings
    from aes_lightning.data.table_source import TableSource

    choices = Choices(text, id_column, prompt, sheet)
    if not score and not is_table(file, choices):
        print("\n".join(ungraded_findings(read_ungraded([file], choices))))
        return
    given = {"low": low, "high": high, "step": step}
    keys = choices._asdict() | {
        "name": "table",
        "path": file,
        "score": score or None,
        "student": student,
        "split": split,
        "rater2": rater2,
        "groups": group or None,
        "scale": {key: own if len(own) > 1 else own[0] for key, own in given.items() if own},
    }
    try:
        source = TableSource.model_validate(keys)
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"{name}: " for name in fault["loc"][:2])
        raise InputError(
            f"{where}{fault['msg'].removeprefix('Value error, ').rstrip('.')}."
        ) from None
    for line in table_findings(source):
        print(line, flush=True)
