"""A flagger as plain values for JSON, and arrays of counts."""

from collections.abc import Mapping

import numpy as np
import wordfreq
from numpy.typing import NDArray

from aes_lightning.schema import Schema
from aes_lightning.scoring.flags.checks import CHECKS
from aes_lightning.scoring.flags.flagger import Flagger, Limit
from aes_lightning.scoring.flags.usage import Tally, Usage

_TALLIES = ("words", "pairs", "commonest", "endings")


class SavedFlagger(Schema):
    language: str | None
    shortest: float
    longest: float
    limits: dict[str, Limit]


def describe_flagger(flagger: Flagger) -> tuple[SavedFlagger, dict[str, NDArray[np.int32]]]:
    arrays = {"class_pairs": flagger.usage.class_pairs}
    for name in _TALLIES:
        keys, counts = getattr(flagger.usage, name)
        arrays[name] = np.stack([keys.view(np.int32), counts])
    values = {name: getattr(flagger, name) for name in SavedFlagger.model_fields}
    return SavedFlagger(**values), arrays


def rebuild_flagger(saved: SavedFlagger, arrays: Mapping[str, NDArray[np.int32]]) -> Flagger:
    if unknown := set(saved.limits) - set(CHECKS):
        raise ValueError(f"there is no check {min(unknown)!r}")
    if saved.language not in (None, *wordfreq.available_languages()):
        raise ValueError(f"there is no word list for {saved.language!r}")
    tallies = {name: Tally(arrays[name][0].view(np.uint32), arrays[name][1]) for name in _TALLIES}
    return Flagger(**dict(saved), usage=Usage(**tallies, class_pairs=arrays["class_pairs"]))
