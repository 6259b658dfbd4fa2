"""The flagger: limits that honest essays set, an essay's flags, and the flagger's saved form."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import wordfreq
from numpy.typing import NDArray

from aes_lightning.registry import Schema
from aes_lightning.scoring.flags.checks import (
    CHECKS,
    REASONS,
    FlagCheck,
    Oddness,
    Profile,
    checks_for,
)
from aes_lightning.scoring.flags.other_task import Vocabulary
from aes_lightning.scoring.flags.screening import are_on_one_topic, find_strangers, find_suspects
from aes_lightning.scoring.flags.usage import Placing, Tally, Usage
from aes_lightning.scoring.flags.words import Lexicon, Words
from aes_lightning.text.languages import language_code
from aes_lightning.text.proper_names import without_names

_FOLDS = 5
# A limit from few essays is passed more often than it aims at. With this many, the limits on length
# are twice as wide, and the others aim at half of their share.
_LENGTH_DOUBT, _SHARE_DOUBT = 8, 100
# Enough to place a limit. More would only make a large run slower.
_MOST_ESSAYS = 4000
_ENOUGH_TO_DOUBT = 100  # With this many essays, the furthest may be gamed and not just rare.
# In tokens. Shorter essays repeat too few words to show a subject of their own.
_SHORTEST_WITH_SUBJECT = 200

# The fields of `Usage` that are saved as tallies, under these names.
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
    """Both lengths are in characters other than spaces, since not every script parts its words."""
    limits: dict[str, Limit]
    usage: Usage

    @classmethod
    def fit(cls, train: Sequence[str], dev: Sequence[str], language: str | None = None) -> Self:
        """Learn from cleaned texts, but for those plainly amiss. Dev only helps set the limits."""
        train, dev = (texts[:: len(texts) // _MOST_ESSAYS + 1] for texts in (train, dev))
        lexicon = Lexicon.of(language, train)
        learned, others = (list(map(lexicon.read, texts)) for texts in (train, dev))
        is_kept = ~find_strangers(learned + others)
        others = list(compress(others, is_kept[len(learned) :]))
        train = list(compress(train, is_kept)) or train
        learned = list(compress(learned, is_kept)) or learned
        nameless = _without_names(train, lexicon)
        usage = Usage.fit(learned, nameless)
        # An essay looks very usual to counts that include it, so each meets counts that do not.
        held_out = [Profile(essay, usage) for essay in others]
        for fold in range(min(_FOLDS, len(learned))):
            rest = [number for number in range(len(learned)) if number % _FOLDS != fold] or [0]
            without = Usage.fit([learned[n] for n in rest], [nameless[n] for n in rest])
            held_out += [Profile(essay, without) for essay in learned[fold::_FOLDS]]
        return cls.of_oddness(lexicon, learned + others, list(map(_oddness_of, held_out)), usage)

    @classmethod
    def of_oddness(
        cls,
        lexicon: Lexicon,
        essays: Sequence[Words],
        oddness: Sequence[Mapping[str, Oddness]],
        usage: Usage,
    ) -> Self:
        """Set the limits from honest essays, given each one's oddness by each check."""
        checks = checks_for(own_subjects=_have_own_subjects(essays, usage))
        limits = {name: _limit(c, [odd[name] for odd in oddness]) for name, c in checks.items()}
        return cls(lexicon, *_lengths(essays), limits, usage)

    @property
    def language(self) -> str | None:
        return self.lexicon.language

    def flags(self, text: str) -> tuple[str, ...]:
        return self.flags_of(self.lexicon.read(text))

    def flags_of(self, essay: Words) -> tuple[str, ...]:
        profile = Profile(essay, self.usage)
        found = {
            "too_short": essay.characters < self.shortest,
            "too_long": essay.characters > self.longest,
        }
        for name, (usual, most) in self.limits.items():
            check = CHECKS[name]
            if not found.get(check.flag):
                found[check.flag] = check.measure(check.oddness(profile), usual) > most
        # Foreign text fails this too, and the reason would mislead.
        found["scrambled"] = found.get("scrambled", False) and not found.get("other_language")
        return tuple(flag for flag in REASONS if found.get(flag))


def flag_pool(
    texts: Sequence[str], language: str | None = None, other_task: Collection[int] = ()
) -> tuple[Flagger, list[tuple[str, ...]]]:
    """Return a flagger for new essays, and flag each of these without learning from it.

    Nobody has read the pool, and gamed essays in it would teach the flags that their tricks are
    usual. So it is first screened, and the flags are learned from the essays that are left. Those
    at the indices of `other_task` are known to be off topic.
    """
    lexicon = Lexicon.of(language, texts)
    essays = list(map(lexicon.read, texts))
    shuffled = np.random.default_rng(0).permutation(len(essays))
    sample = np.sort(shuffled[~np.isin(shuffled, list(other_task))][:_MOST_ESSAYS])
    for find in (find_strangers, find_suspects):
        sample = sample[~find([essays[index] for index in sample])]
    honest = sample.tolist()
    nameless = dict(zip(honest, _without_names([texts[n] for n in honest], lexicon), strict=True))

    def usage_of(indices: Sequence[int]) -> Usage:
        return Usage.fit([essays[n] for n in indices], [nameless[n] for n in indices])

    folds = [honest[fold::_FOLDS] for fold in range(min(_FOLDS, len(honest)))]
    others = [[index for other in folds if other is not fold for index in other] for fold in folds]
    usages = [usage_of(rest or honest) for rest in others]
    oddness = {
        index: _oddness_of(Profile(essays[index], usage))
        for fold, usage in zip(folds, usages, strict=True)
        for index in fold
    }

    def flagger_of(indices: Sequence[int], usage: Usage) -> Flagger:
        members = [essays[index] for index in indices]
        return Flagger.of_oddness(lexicon, members, [oddness[index] for index in indices], usage)

    whole = flagger_of(honest, usage_of(honest))
    without: dict[int, Flagger] = {}
    for fold, rest, usage in zip(folds, others, usages, strict=True):
        without |= dict.fromkeys(fold, flagger_of(rest or honest, usage))
    flags = [without.get(n, whole).flags_of(essay) for n, essay in enumerate(essays)]
    for index in other_task:
        flags[index] = tuple(flag for flag in REASONS if flag in (*flags[index], "off_topic"))
    return whole, flags


def vocabulary_of(
    texts: Sequence[str], flags: Sequence[tuple[str, ...]], flagger: Flagger
) -> Vocabulary:
    """Give what `find_other_task` needs of a flagged pool. Another language is no other task."""
    kept = ("" if "other_language" in found else t for t, found in zip(texts, flags, strict=True))
    return Vocabulary.of(list(map(flagger.lexicon.read, kept)))


class SavedFlagger(Schema):
    language: str | None
    shortest: float
    longest: float
    limits: dict[str, Limit]
    own_way: bool = False
    """The lexicon's `splits_by_language`. Format 2 lacks it."""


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
        own_way=flagger.lexicon.splits_by_language,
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


def _without_names(texts: Sequence[str], lexicon: Lexicon) -> list[Words]:
    """Read essays without their names, since the counts of their words are saved."""
    return list(map(lexicon.read, without_names(texts, lexicon.language, "@name")))


def _oddness_of(profile: Profile) -> dict[str, Oddness]:
    by_kind = {kind: kind(profile) for kind in {check.oddness for check in CHECKS.values()}}
    return {name: by_kind[check.oddness] for name, check in CHECKS.items()}


def _have_own_subjects(essays: Sequence[Words], usage: Usage) -> bool:
    """Say whether the essays are on many topics, and long enough for each to show its own."""
    if np.median([len(essay.key) for essay in essays]) < _SHORTEST_WITH_SUBJECT:
        return False
    return not are_on_one_topic(essays, usage)


def _limit(check: FlagCheck, essays: Sequence[Oddness]) -> Limit:
    usual = float(sum(odd.sum() for odd in essays) / max(sum(map(len, essays)), 1))
    values = np.sort([check.measure(odd, usual) for odd in essays])
    # Honest essays come nowhere near another language, however few there are.
    doubt = 0 if check.flag == "other_language" else _SHARE_DOUBT
    share = check.share * len(values) / (len(values) + doubt)
    return Limit(usual, max(_rare_value(values, share), check.floor))


def _rare_value(values: NDArray[np.float64], share: float) -> float:
    """Estimate the value that `share` of essays would pass, from values in rising order."""
    beyond = share * (len(values) + 1)
    if beyond < 1:
        # Too few essays to have shown so rare a value: go on along an exponential tail.
        upper = values[len(values) * 2 // 3 :]
        steps = -math.log(beyond)
        if len(values) < _ENOUGH_TO_DOUBT:
            # So few leave its slope in doubt too, and allowing for that makes the tail longer.
            steps = len(upper) * math.expm1(steps / len(upper))
        seen = values[-1] + steps * (upper - upper[0]).mean()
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
    # A few essays do not show how far lengths range.
    doubt = 1 + _LENGTH_DOUBT / len(essays)
    shortest, longest = min(0.5 * short, 0.25 * middle), max(1.25 * long, 1.75 * middle)
    return float(shortest / doubt), float(longest * doubt)


def _packed(tally: Tally) -> NDArray[np.int32]:
    return np.stack([tally.keys.view(np.int32), tally.counts])


def _unpacked(array: NDArray[np.int32]) -> Tally:
    return Tally(array[0].view(np.uint32), array[1])
