"""Limits set by honest essays, the flags of an essay that passes them, and their saved form."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import wordfreq
from numpy.typing import NDArray

from aes_lightning.schema import Schema
from aes_lightning.scoring.flags import REASONS
from aes_lightning.scoring.flags.checks import (
    CHECKS,
    FlagCheck,
    Oddness,
    Reading,
    checks_for,
    is_content,
    keyness,
)
from aes_lightning.scoring.flags.usage import Placing, Tally, Usage
from aes_lightning.scoring.flags.words import Lexicon, Words
from aes_lightning.text.languages import language_code

_FOLDS = 5
# Enough to place a limit. More would only make a large run slower.
MOST_ESSAYS = 4000
_ENOUGH_TO_DOUBT = 100
# Essays are on one topic if this share of them have the same keyword: a word that they use this
# many times more than the language does.
_MOST_OF_THEM, _KEYWORD = 0.65, 10
# In tokens. Shorter essays repeat too few words to show a subject of their own.
_LONG_ENOUGH = 200

_TALLIES = ("words", "pairs", "commonest", "endings")


class Limit(NamedTuple):
    usual: float
    """The mean oddness of honest essays' tokens."""
    most: float


@dataclass(frozen=True, eq=False)
class Flagger:
    lexicon: Lexicon
    shortest: float
    longest: float
    """Both in characters other than spaces, since not every script parts its words."""
    limits: dict[str, Limit]
    usage: Usage

    @classmethod
    def fit(cls, train: Sequence[str], dev: Sequence[str], language: str | None = None) -> Self:
        """From cleaned texts, taken to be honest. Dev only helps to set the limits."""
        train, dev = (texts[:: len(texts) // MOST_ESSAYS + 1] for texts in (train, dev))
        lexicon = Lexicon.of(language, train)
        learned, others = (list(map(lexicon.read, texts)) for texts in (train, dev))
        usage = Usage.fit(learned)
        # An essay looks very usual to counts that include it, so each meets counts that do not.
        held_out = [Reading(essay, usage) for essay in others]
        for fold in range(min(_FOLDS, len(learned))):
            rest = [essay for number, essay in enumerate(learned) if number % _FOLDS != fold]
            without = Usage.fit(rest or learned)
            held_out += [Reading(essay, without) for essay in learned[fold::_FOLDS]]
        return cls.of_oddness(lexicon, learned + others, list(map(oddness_of, held_out)), usage)

    @classmethod
    def of_oddness(
        cls,
        lexicon: Lexicon,
        essays: Sequence[Words],
        oddness: Sequence[Mapping[str, Oddness]],
        usage: Usage,
    ) -> Self:
        """With the limits that honest essays set, given each one's oddness by each check."""
        checks = checks_for(own_subjects=_have_own_subjects(essays, usage))
        limits = {name: _limit(c, [own[name] for own in oddness]) for name, c in checks.items()}
        return cls(lexicon, *_lengths(essays), limits, usage)

    @property
    def language(self) -> str | None:
        return self.lexicon.language

    def flags(self, text: str) -> tuple[str, ...]:
        return self.flags_of(self.lexicon.read(text))

    def flags_of(self, essay: Words) -> tuple[str, ...]:
        reading = Reading(essay, self.usage)
        found = {
            "too_short": essay.characters < self.shortest,
            "too_long": essay.characters > self.longest,
        }
        for name, (usual, most) in self.limits.items():
            check = CHECKS[name]
            if not found.get(check.flag):
                found[check.flag] = check.measure(check.oddness(reading), usual) > most
        # Foreign text fails this too, and the reason would mislead.
        found["scrambled"] = found.get("scrambled", False) and not found.get("other_language")
        return tuple(flag for flag in REASONS if found.get(flag))


def oddness_of(reading: Reading) -> dict[str, Oddness]:
    by_kind = {kind: kind(reading) for kind in {check.oddness for check in CHECKS.values()}}
    return {name: by_kind[check.oddness] for name, check in CHECKS.items()}


def _have_own_subjects(essays: Sequence[Words], usage: Usage) -> bool:
    """Whether they are on many topics, and long enough for each to show its own."""
    if np.median([len(essay.key) for essay in essays]) < _LONG_ENOUGH:
        return False
    some = essays[:: len(essays) // 200 + 1]
    holders: Counter[int] = Counter()
    for essay in some:
        is_favoured = keyness(essay, usage.words.counts_of(essay.key), usage) > _KEYWORD
        holders.update(set(essay.key[is_favoured & is_content(essay)].tolist()))
    return max(holders.values(), default=0) < _MOST_OF_THEM * len(some)


def _limit(check: FlagCheck, essays: Sequence[Oddness]) -> Limit:
    usual = float(sum(own.sum() for own in essays) / max(sum(map(len, essays)), 1))
    values = np.sort([check.measure(own, usual) for own in essays])
    return Limit(usual, max(_rare_value(values, check.share), check.floor))


def _rare_value(values: NDArray[np.float64], share: float) -> float:
    """What `share` of essays would pass, from some essays' values in rising order."""
    beyond = share * (len(values) + 1)
    if beyond < 1:
        # Too few essays to have shown so rare a value: go on along an exponential tail.
        upper = values[len(values) * 2 // 3 :]
        seen = values[-1] - math.log(beyond) * (upper - upper[0]).mean()
    else:
        seen = values[-int(beyond)]
    if len(values) < _ENOUGH_TO_DOUBT:
        return float(seen)
    # A few gamed essays among the training ones would lift the limit over all of their kind. So it
    # goes at most three times as far as an exponential tail through the ordinary essays.
    high, higher = np.quantile(values, [0.8, 0.96])
    ordinary = higher + 3 * (higher - high) * math.log(0.04 / share, 5)
    return float(min(seen, ordinary))


def _lengths(essays: Sequence[Words]) -> tuple[float, float]:
    short, middle, long = np.quantile([essay.characters for essay in essays], [0.02, 0.5, 0.98])
    return float(min(0.5 * short, 0.25 * middle)), float(max(1.25 * long, 1.75 * middle))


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
