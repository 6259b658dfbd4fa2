"""A reviewer as plain values for JSON, and arrays of counts."""

from collections.abc import Mapping

import numpy as np
import wordfreq
from numpy.typing import NDArray

from aes_lightning.schema import Schema
from aes_lightning.scoring.flags.checks import CHECKS
from aes_lightning.scoring.flags.reviewer import Limit, Reviewer
from aes_lightning.scoring.flags.usage import Tally, Usage

_TALLIES = ("words", "pairs", "commonest", "endings")


class SavedReviewer(Schema):
    language: str | None
    shortest: float
    longest: float
    limits: dict[str, Limit]


def describe_reviewer(reviewer: Reviewer) -> tuple[SavedReviewer, dict[str, NDArray[np.int32]]]:
    arrays = {"class_pairs": reviewer.usage.class_pairs}
    for name in _TALLIES:
        keys, counts = getattr(reviewer.usage, name)
        arrays[name] = np.stack([keys.view(np.int32), counts])
    values = {name: getattr(reviewer, name) for name in SavedReviewer.model_fields}
    return SavedReviewer(**values), arrays


def rebuild_reviewer(saved: SavedReviewer, arrays: Mapping[str, NDArray[np.int32]]) -> Reviewer:
    if unknown := set(saved.limits) - set(CHECKS):
        raise ValueError(f"there is no check {min(unknown)!r}")
    if saved.language not in (None, *wordfreq.available_languages()):
        raise ValueError(f"there is no word list for {saved.language!r}")
    tallies = {name: Tally(arrays[name][0].view(np.uint32), arrays[name][1]) for name in _TALLIES}
    return Reviewer(**dict(saved), usage=Usage(**tallies, class_pairs=arrays["class_pairs"]))
