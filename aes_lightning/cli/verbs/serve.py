"""The verb `serve`."""

from typing import Annotated

import typer

import aes_lightning
from aes_lightning.cli import options


def serve(
    scorer: options.Scorer,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name by which a proxy reaches it. Repeatable."),
    ] = None,
    device: options.Device = "auto",
) -> None:
    """Serve a page that scores essays, and POST /score."""
    from aes_lightning.web.server import address_of, listen

    # First, so that a port in use is told of before a large model has loaded.
    with listen(host, port) as listener:
        from aes_lightning.web.grader import run

        ready = f"The grader is at {address_of(listener)} (Ctrl+C stops it)."
        loaded = aes_lightning.load(scorer, device=device)
        run(loaded, listener, [host, *(allow_host or [])], ready)
