"""The verbs around training: `train`, `check`, `combine` and `dashboard`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from aes_lightning.cli import options
from aes_lightning.cli.summary import summary
from aes_lightning.console import say
from aes_lightning.errors import InputError
from aes_lightning.files import expand_home
from aes_lightning.outputs import check_folder


def train(
    context: typer.Context,
    files: options.Files,
    output: Annotated[Path, options.output("The folder to keep it all in.", "DIR")],
    text: options.Text = None,
    score: options.Score = None,
    id_column: options.Id = None,
    grades: options.Grades = None,
    rubric: options.RubricFile = None,
    task: options.TaskFile = None,
    source: options.Source = None,
    labels: options.Labels = None,
    zeros: options.Zeros = None,
    model: Annotated[
        str, typer.Option(metavar="NAME", help="A preset. ridge is quicker, and needs no download.")
    ] = "hybrid",
    language: options.Language = None,
    prior: Annotated[
        str,
        typer.Option(metavar="SCORER|none", help="An earlier scorer to start from, or nothing."),
    ] = "auto",
    prompt: options.Prompt = None,
    model_answer: options.ModelAnswer = None,
    student: options.Student = None,
    split: options.Split = None,
    rater1: options.Rater1 = None,
    rater2: options.Rater2 = None,
    group: options.Group = None,
    sheet: options.Sheet = None,
    low: options.Low = None,
    high: options.High = None,
    step: options.Step = None,
    cache_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the essays' vectors there, for the next training."),
    ] = None,
) -> None:
    """Learn from five or more graded essays and score the others, or say which five to grade."""
    # Imported here so that the other verbs don't wait for them.
    from aes_lightning.experiments import run
    from aes_lightning.training.settings.composition import compose_settings

    dataset = options.table_source(context.params)
    check_folder(output / "file")
    # A file's own split is a wish to be tested on just those essays.
    protocol = "protocol=cv" if split is None else "score_ungraded=true"
    chosen = [f"model={model}", f"prior={prior}", *([f"language={language}"] if language else [])]
    settings = compose_settings([*chosen, "dataset=table", protocol])
    folder, cache = expand_home(output), cache_dir and expand_home(cache_dir)
    settings = settings.model_copy(update={"dataset": dataset, "cache_dir": cache})
    say(
        *summary(*run.train(settings, folder, own_folder=False, cache_in=None if cache else folder))
    )


def check(
    context: typer.Context,
    files: options.Files,
    text: options.Text = None,
    score: options.Score = None,
    id_column: options.Id = None,
    grades: options.Grades = None,
    rubric: options.RubricFile = None,
    task: options.TaskFile = None,
    source: options.Source = None,
    labels: options.Labels = None,
    zeros: options.Zeros = None,
    prompt: options.Prompt = None,
    model_answer: options.ModelAnswer = None,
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
    """Show how files are read, and whether a model can be trained on them."""
    # Imported here so that the other verbs don't wait for it.
    from aes_lightning.cli.check_summary import findings

    for line in findings(options.table_source(context.params)):
        say(line)


def combine(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Finished run folders.")],
    output: Annotated[Path, options.output("The run folder to write.")],
) -> None:
    """Make one scorer of several runs: an ensemble for each prompt, chosen by prompt."""
    from aes_lightning.experiments.combine import combine_runs
    from aes_lightning.experiments.run_folder import read_run

    combine_runs(runs, output)
    run = read_run(output)
    for member in run.metrics["members"]:
        print(f"Weight {next(iter(member['weight'].values())):.2f}: {member['run']}")
    say(*summary(output, run.metrics))


def export(
    scorer: Annotated[Path, typer.Argument(metavar="SCORER", help="A run folder or a scorer.")],
    output: Annotated[Path, options.output("A new or empty folder.", "DIR")],
) -> None:
    """Write a scorer's fine-tuned transformer in Hugging Face's layout."""
    from aes_lightning.encoders.pretrained.exporting import export_transformer
    from aes_lightning.scoring.loading import load_scorer, models_of

    export_transformer(models_of(load_scorer(scorer)), output)
    print(f"Wrote {output}, which AutoModel and AutoTokenizer open, and encoder.model can name.")


def dashboard(
    project: Annotated[str, typer.Option(help="As in logger.project.")] = "aes_lightning",
    entity: Annotated[str | None, typer.Option(help="A team; by default your own.")] = None,
) -> None:
    """Save a W&B workspace that compares models by prompt."""
    if find_spec("wandb_workspaces") is None:
        raise InputError('This needs the extra `dashboard`: pip install ".[dashboard]" in a clone.')
    import wandb

    from aes_lightning.experiments.tracking import build_workspace, require_login

    if wandb.setup().settings.mode != "online":
        raise InputError("A workspace lives in W&B's service, and W&B is set to work offline.")
    require_login()
    try:
        print(build_workspace(entity or wandb.Api().default_entity or "", project).save().url)
    except wandb.Error as error:
        raise InputError(f"W&B did not save the workspace: {error}") from error
