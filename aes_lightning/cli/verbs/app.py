"""The verb `app`."""

from pathlib import Path
from typing import Annotated

import typer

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
    from aes_lightning.workbench.home import usual_folder
    from aes_lightning.workbench.shortcut import write_launchers

    named = folder and expand_home(folder).absolute()
    if shortcut:
        arguments = [*[str(named)] * bool(named), *["--port", str(port)] * (port is not None)]
        print(f"To open the workbench, double-click {write_launchers(arguments)[0]}")
        return
    from aes_lightning.web.workbench.running import run

    run(named or usual_folder(), port, opens_browser=not no_browser)
