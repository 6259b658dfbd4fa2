"""The public essay sets that the package knows by name, and its own sample."""

from typing import NamedTuple

from aes_lightning.intake.corpora.asap import POOLED_PROMPTS, RATERS


class Conventions(NamedTuple):
    raters: tuple[str, ...] = ()
    """The columns of the two raters whose scores stand behind the essay's score."""
    together: tuple[str, ...] = ()
    """The prompts that are usually trained as one model."""


_ASAP = Conventions(RATERS)
_BY_NAME = {"asap": _ASAP, "asap_pooled": _ASAP._replace(together=POOLED_PROMPTS)}


def conventions_of(dataset: str) -> Conventions:
    """Look up a corpus by a run's label for its data, whose further words tell splits apart."""
    return _BY_NAME.get(dataset.partition(" ")[0], Conventions())
