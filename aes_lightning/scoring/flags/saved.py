"""A flagger as plain values for JSON, and arrays of counts."""

from collections.abc import Mapping

import numpy as np
import wordfreq
from numpy.typing import NDArray

from aes_lightning.schema import Schema
from aes_lightning.scoring.flags.checks import CHECKS
from aes_lightning.scoring.flags.flagger import Flagger, Limit
from aes_lightning.scoring.flags.sentence_order import Placing
from aes_lightning.scoring.flags.tally import Tally
from aes_lightning.scoring.flags.usage import Usage
from aes_lightning.scoring.flags.words import Lexicon
from aes_lightning.text.languages.codes import language_code

_TALLIES = ("words", "pairs", "commonest", "endings")


class SavedFlagger(Schema):
    language: str | None
    shortest: float
    longest: float
    limits: dict[str, Limit]
    own_way: bool = False
    """Whether words are split and looked up in the language's own way. From format 3 on."""


def describe_flagger(flagger: Flagger) -> tuple[SavedFlagger, dict[str, NDArray[np.int32]]]:
    arrays = {"class_pairs": flagger.usage.class_pairs}
    arrays |= {name: _packed(getattr(flagger.usage, name)) for name in _TALLIES}
    if placing := flagger.usage.placing:
        arrays |= {"cues": _packed(placing.cues), "cue_places": placing.counts}
    saved = SavedFlagger(
        language=flagger.language,
        shortest=flagger.shortest,
        longest=flagger.longest,
        limits=flagger.limits,
        own_way=flagger.lexicon.is_own_way,
    )
    return saved, arrays


def rebuild_flagger(saved: SavedFlagger, arrays: Mapping[str, NDArray[np.int32]]) -> Flagger:
    if unknown := set(saved.limits) - set(CHECKS):
        raise ValueError(f"there is no check {min(unknown)!r}")
    if saved.own_way:
        language_code(str(saved.language))
    elif saved.language not in (None, *wordfreq.available_languages()):
        raise ValueError(f"there is no word list for {saved.language!r}")
    tallies = {name: _unpacked(arrays[name]) for name in _TALLIES}
    placing = Placing(_unpacked(arrays["cues"]), arrays["cue_places"]) if "cues" in arrays else None
    usage = Usage(**tallies, class_pairs=arrays["class_pairs"], placing=placing)
    lexicon = Lexicon(saved.language, saved.own_way)
    return Flagger(lexicon, saved.shortest, saved.longest, saved.limits, usage)


def _packed(tally: Tally) -> NDArray[np.int32]:
    return np.stack([tally.keys.view(np.int32), tally.counts])


def _unpacked(array: NDArray[np.int32]) -> Tally:
    return Tally(array[0].view(np.uint32), array[1])
