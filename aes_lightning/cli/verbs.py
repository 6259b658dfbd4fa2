"""The verbs. Each is a file of its own, and imports its slow libraries only when it runs."""

import io
import sys

import typer

from aes_lightning.cli.check import check
from aes_lightning.cli.dashboard import dashboard
from aes_lightning.cli.score import score
from aes_lightning.cli.table import table

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def about() -> None:
    """Train essay scorers, and score essays with them.

    \b
    To train, give settings in place of a command:
      aes-lightning dataset=table dataset.path=FILE dataset.text=COL dataset.score=COL
      aes-lightning +model=rl_dilated
      aes-lightning +model=rl_dilated dataset=asap dataset.path=FILE prompt=3
      aes-lightning +model=rl_dilated --cfg job    (shows every setting)
    """
    # Redirected on Windows, or in a bare locale, it would fail at the first accent in an id.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")


app.command()(check)
app.command()(score)
app.command()(table)
app.command()(dashboard)
