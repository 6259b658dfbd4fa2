"""The verb `combine`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from aes_lightning.cli.summary import summary


def combine(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Finished run folders.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The run folder to write.")],
) -> None:
    """Make one scorer of several runs: an ensemble for each prompt, chosen by prompt."""
    from aes_lightning.evaluation.combine import combine_runs
    from aes_lightning.evaluation.runs import read_run
    from aes_lightning.training.folder import METRICS

    combine_runs(runs, output)
    metrics = json.loads((output / METRICS).read_bytes())
    for member in metrics["members"]:
        print(f"Weight {next(iter(member['weight'].values())):.2f}: {member['run']}")
    print("\n".join(summary(output, metrics, by_prompt=read_run(output).settings["by_prompt"])))
