"""The Jinja environment that every page is rendered in."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from aes_lightning.text.phrases import counted, listed
from aes_lightning.text.words import direction

# Users' text stays text, and a misspelt name is an error and not a gap in the page.
_ENVIRONMENT = Environment(
    autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_ENVIRONMENT.filters |= {
    "counted": counted,
    "direction": direction,
    "listed": listed,
    "number": "{:,}".format,
}


def templates_of(package: str) -> Environment:
    """Give the environment with a package's `templates` folder to load from.

    The filters, tests and globals that the caller adds reach only that folder's templates.
    """
    templates = _ENVIRONMENT.overlay(loader=PackageLoader(package))
    templates.filters = dict(templates.filters)
    templates.tests = dict(templates.tests)
    templates.globals = dict(templates.globals)
    return templates
