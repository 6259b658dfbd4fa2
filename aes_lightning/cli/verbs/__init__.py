"""The verbs. Each is a function in the file of its name, and imports slow libraries as it runs."""

import importlib
import io
import pkgutil
import sys

import typer

# First, since importing the verb `app` gives this package an attribute of that name.
_VERBS = [
    getattr(importlib.import_module(f"{__name__}.{module.name}"), module.name)
    for module in pkgutil.iter_modules(__path__)
]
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
    To train on your own essays, use train. For experiments, give settings
    in place of a command:
      aes-lightning +model=rl_dilated
      aes-lightning +model=rl_dilated dataset=asap dataset.path=FILE prompt=3
      aes-lightning +model=rl_dilated --cfg job    (shows every setting)
    """
    # Redirected on Windows, or in a bare locale, it would fail at the first accent in an id.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")


for verb in _VERBS:
    app.command()(verb)
