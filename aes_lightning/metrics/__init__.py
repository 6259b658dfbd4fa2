"""Agreement between two sets of scores."""

from typing import TYPE_CHECKING, Any

from aes_lightning.metrics.agreement import qwk

if TYPE_CHECKING:
    from aes_lightning.metrics.kappa import QuadraticWeightedKappa

__all__ = ["QuadraticWeightedKappa", "qwk"]


def __getattr__(name: str) -> Any:
    # torchmetrics takes seconds to import, and `qwk` has no need of it.
    if name == "QuadraticWeightedKappa":
        from aes_lightning.metrics.kappa import QuadraticWeightedKappa

        return QuadraticWeightedKappa
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
