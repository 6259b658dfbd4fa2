"""What is known of a public corpus beyond its essays, for reports and tables of its runs."""

from typing import NamedTuple

from aes_lightning.data.corpora import asap, asap_pooled


class Conventions(NamedTuple):
    raters: tuple[str, ...] = ()
    """The columns of the two raters whose scores stand behind the essay's score."""
    together: tuple[str, ...] = ()
    """The prompts that are usually trained as one model."""


_ASAP = Conventions(asap.RATERS)
_BY_NAME = {"asap": _ASAP, "asap_pooled": _ASAP._replace(together=asap_pooled.POOLED_PROMPTS)}


def conventions_of(dataset: str) -> Conventions:
    """`dataset` is a run's label for its data, in which words after the name tell splits apart."""
    return _BY_NAME.get(dataset.partition(" ")[0], Conventions())
