"""The verb `train`."""

from pathlib import Path
from typing import Annotated

import typer

from aes_lightning.cli import options
from aes_lightning.cli.summary import summary
from aes_lightning.files import expand_home
from aes_lightning.io.writing import check_folder


def train(
    files: options.Files,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to keep it all in.")
    ],
    text: options.Text = None,
    score: options.Score = None,
    id_column: options.Id = None,
    grades: options.Grades = None,
    labels: options.Labels = None,
    model: Annotated[
        str, typer.Option(metavar="NAME", help="A preset. ridge is quicker, and needs no download.")
    ] = "hybrid",
    language: options.Language = None,
    prior: Annotated[
        str,
        typer.Option(metavar="SCORER|none", help="An earlier scorer to start from, or nothing."),
    ] = "auto",
    prompt: options.Prompt = None,
    student: options.Student = None,
    split: options.Split = None,
    rater1: options.Rater1 = None,
    rater2: options.Rater2 = None,
    group: options.Group = None,
    sheet: options.Sheet = None,
    low: options.Low = None,
    high: options.High = None,
    step: options.Step = None,
) -> None:
    """Learn from the graded essays, ten or more, and score the others."""
    # Imported here so that the other verbs don't wait for them.
    from aes_lightning.experiments import run
    from aes_lightning.settings.composition import compose_settings

    source = options.table_source(
        files,
        text=text,
        score=score,
        id_column=id_column,
        grades=grades,
        labels=labels,
        prompt=prompt,
        student=student,
        split=split,
        rater1=rater1,
        rater2=rater2,
        group=group,
        sheet=sheet,
        low=low,
        high=high,
        step=step,
    )
    check_folder(output / "file")
    # A file's own split is a wish to be tested on just those essays.
    protocol = "protocol=cv" if split is None else "score_ungraded=true"
    chosen = [f"model={model}", f"prior={prior}", *([f"language={language}"] if language else [])]
    settings = compose_settings([*chosen, "dataset=table", protocol])
    settings = settings.model_copy(update={"dataset": source})
    print("\n".join(summary(*run.train(settings, expand_home(output), own_folder=False))))
