"""Automated essay scoring on PyTorch Lightning and Hydra."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from aes_lightning.errors import InputError

if TYPE_CHECKING:
    from aes_lightning.scoring.by_prompt import AnyScorer

__all__ = ["InputError", "load"]


def load(path: str | PathLike[str]) -> AnyScorer:
    """Open the scorer in a run folder, or a `scorer/` folder itself."""
    # Imported here so that the metrics and the command line's help start without torch.
    from aes_lightning.scoring.saved import load_scorer

    return load_scorer(Path(path))
