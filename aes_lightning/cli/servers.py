"""The verbs that start a server: `app` and `serve`."""

from pathlib import Path
from typing import Annotated

import typer

import aes_lightning
from aes_lightning.cli import options
from aes_lightning.files import expand_home


def app(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="FOLDER", help="For its work. By default, in your data folder."),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default the last, or a free one.")
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print its address.")
    ] = False,
    shortcut: Annotated[
        bool, typer.Option("--shortcut", help="Leave a launcher to double-click, and stop.")
    ] = False,
) -> None:
    """Open the workbench: from a class's essays to a filled gradebook, in the browser."""
    from aes_lightning.workbench.home import usual_folder, write_launchers

    named = folder and expand_home(folder).absolute()
    if shortcut:
        arguments = [str(named)] if named else []
        if port is not None:
            arguments += ["--port", str(port)]
        print(f"To open the workbench, double-click {write_launchers(arguments)[0]}")
        return
    from aes_lightning.web.workbench.app import run

    run(named or usual_folder(), port, opens_browser=not no_browser)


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
