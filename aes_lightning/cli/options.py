"""The arguments and options that verbs share, and the checks of where they write."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aes_lightning.core.essay import Essay
from aes_lightning.errors import InputError, Notes, logged
from aes_lightning.experiments.run_folder import is_part_of_run
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.reader import read_essays
from aes_lightning.io.writing import OUTPUT_SUFFIXES
from aes_lightning.outputs import check_folder, is_among

if TYPE_CHECKING:
    from aes_lightning.intake.sources import TableSource


def column(about: str) -> Any:
    return typer.Option(metavar="COL", help=about)


def output(about: str, metavar: str | None = None) -> Any:
    return typer.Option("-o", "--output", metavar=metavar, help=about)


def _of_scale(about: str) -> Any:
    return typer.Option(metavar="N", help=f"{about} Give it once, or once for each --score.")


Files = Annotated[
    list[Path],
    typer.Argument(help="Tables of essays, documents of one essay, and folders or ZIPs of those."),
]
Scorer = Annotated[Path, typer.Argument(help="A run folder, or its scorer/ folder.")]
Text = Annotated[str | None, column("The column of essays, if more than one could be.")]
Id = Annotated[
    str | None,
    typer.Option("--id", metavar="COL", help="The column of ids, if more than one could be."),
]
Prompt = Annotated[str | None, column("The column of prompts.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of an XLSX file.")]
Device = Annotated[str, typer.Option(metavar="auto|cpu|gpu", help="Where the model runs.")]
PromptName = Annotated[str | None, typer.Option(metavar="NAME", help="The prompt of every essay.")]
PassMark = Annotated[
    str | None, typer.Option(metavar="SCORE", help="The lowest score or label that passes.")
]
MaxError = Annotated[
    float | None,
    typer.Option(
        metavar="SHARE", help="The share of passes and fails that may be wrong: 0.05 if not given."
    ),
]
Read = Annotated[
    list[str] | None,
    typer.Option(metavar="ID", help="You have read this essay: release its concern. Repeatable."),
]
Unproven = Annotated[
    bool,
    typer.Option("--unproven", help="Go on with a scorer that is not shown to beat chance."),
]

# Those of `check` and `train`, which `table_source` takes.
Score = Annotated[list[str] | None, column("A column of scores. Repeat it for further traits.")]
Grades = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A gradebook with the scores, matched by id or name."),
]
RubricFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="A rubric. Its criteria are found among the columns by name."
    ),
]
TaskFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="What the students were asked.")
]
Source = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="A text that they read, which earns nothing. Repeatable."),
]
ModelAnswer = Annotated[
    str | None, column("The column of model answers. Each prompt then gets a scorer of its own.")
]
Labels = Annotated[
    str | None, typer.Option(metavar="LIST", help="The grades, lowest first, as in F,D,C,B,A.")
]
Zeros = Annotated[
    str | None,
    typer.Option(metavar="scores|ungraded", help="What a quiz's 0 / 4 are, if it has several."),
]
Language = Annotated[
    str | None,
    typer.Option(metavar="CODE", help="The essays' language, such as de. By default, detected."),
]
Student = Annotated[str | None, column("The column of students.")]
Split = Annotated[str | None, column("A column of train, dev and test.")]
Rater1 = Annotated[
    str | None, column("The column of the first rater's scores, where --score was made from both.")
]
Rater2 = Annotated[str | None, column("The column of a second rater's scores.")]
Group = Annotated[list[str] | None, column("A column of subgroups.")]
Low = Annotated[list[float] | None, _of_scale("The scale's lowest score.")]
High = Annotated[list[float] | None, _of_scale("The scale's highest score.")]
Step = Annotated[list[float] | None, _of_scale("The step between its scores.")]


def table_source(given: Mapping[str, Any]) -> "TableSource":
    """Make the `dataset=table` that a verb's options stand for, from their values by name."""
    # Imported here so that the other verbs don't wait for it.
    from aes_lightning.intake import sources

    path, *more_paths = given["files"]
    columns = ("text", "prompt", "student", "split", "rater1", "rater2", "model_answer")
    scale = {key: list(given[key]) for key in ("low", "high", "step") if given.get(key)}
    others = ("grades", "rubric", "task", "labels", "zeros", "sheet")
    keys = {key: given.get(key) for key in (*columns, *others)} | {
        "path": path,
        "more_paths": more_paths or None,
        "sources": list(given.get("source") or ()) or None,
        "score": list(given.get("score") or ()) or None,
        "id": given.get("id_column"),
        "groups": list(given.get("group") or ()) or None,
        "scale": {key: values if len(values) > 1 else values[0] for key, values in scale.items()},
    }
    return sources.table_source(keys)


def read_files(paths: Sequence[Path], names: Columns) -> list[Essay]:
    """Read the essays to score, and show the reader's notes on the terminal."""
    with logged(Notes()) as notes:
        return read_essays(paths, names, notes)


def check_output_file(path: Path, inputs: Sequence[Path]) -> None:
    """Refuse to replace an input or a part of a run, or to start on what cannot be written."""
    if is_among(path, inputs):
        raise InputError(f"{path} is one of the files to read. Name another output.")
    if is_part_of_run(path):
        raise InputError(f"{path} is a part of a run or of its scorer. Name another output.")
    check_folder(path)


def check_is_no_source(path: Path | None, essays: Sequence[Essay]) -> None:
    """Refuse to replace a table that lies in a folder of inputs, and has given essays."""
    files = {essay.place.rpartition(", ")[0].partition(", sheet ")[0] for essay in essays}
    if path is not None and is_among(path, map(Path, files - {""})):
        raise InputError(f"{path} is one of the files to read. Name another output.")


def wrong_suffix(path: Path, suffixes: Sequence[str] = OUTPUT_SUFFIXES) -> InputError:
    return InputError(
        f"Cannot write {path}: name a file that ends in one of {', '.join(suffixes)}."
    )
