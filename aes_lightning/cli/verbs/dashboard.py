"""The verb `dashboard`."""

from importlib.util import find_spec
from typing import Annotated

import typer

from aes_lightning.errors import InputError


def dashboard(
    project: Annotated[str, typer.Option(help="As in logger.project.")] = "aes_lightning",
    entity: Annotated[str | None, typer.Option(help="A team; by default your own.")] = None,
) -> None:
    """Save a W&B workspace that compares models by prompt."""
    if find_spec("wandb_workspaces") is None:
        raise InputError('This needs the extra `dashboard`: pip install ".[dashboard]" in a clone.')
    import wandb

    from aes_lightning.experiments.dashboard import build_workspace
    from aes_lightning.experiments.tracking import require_login

    if wandb.setup().settings.mode != "online":
        raise InputError("A workspace lives in W&B's service, and W&B is set to work offline.")
    require_login()
    try:
        print(build_workspace(entity or wandb.Api().default_entity or "", project).save().url)
    except wandb.Error as error:
        raise InputError(f"W&B did not save the workspace: {error}") from error
