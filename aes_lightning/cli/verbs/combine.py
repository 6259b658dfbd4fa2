"""The verb `combine`."""

from pathlib import Path
from typing import Annotated

import typer

from aes_lightning.cli.summary import summary


def combine(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Finished run folders.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The run folder to write.")],
) -> None:
    """Make one scorer of several runs: an ensemble for each prompt, chosen by prompt."""
    from aes_lightning.experiments.combine.run import combine_runs
    from aes_lightning.runs.run import read_run

    combine_runs(runs, output)
    run = read_run(output)
    for member in run.metrics["members"]:
        print(f"Weight {next(iter(member['weight'].values())):.2f}: {member['run']}")
    print("\n".join(summary(output, run.metrics, by_prompt=run.settings["by_prompt"])))
