"""Flags for a pool of essays that nobody has read, some of which may be gamed.

Gamed essays would teach the flags that their tricks are usual. So the pool is first screened, by
limits that a tenth of it cannot move, and the flags are learned from the essays that are left.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from aes_lightning.scoring.flags.checks import CHECKS, FlagCheck, Reading
from aes_lightning.scoring.flags.flagger import MOST_ESSAYS, Flagger, oddness_of
from aes_lightning.scoring.flags.usage import Tally, Usage
from aes_lightning.scoring.flags.words import Lexicon, Words

_FOLDS = 5
# Fewer essays have no quantiles to screen by.
_FEWEST_TO_SCREEN = 40
# In screening, a word is the task's only if more essays have it than are likely to be gamed.
_LEAST_SHARE = 0.12
# A suspect lies this many times further beyond the 80th percentile than that is beyond the median.
_REACH = 4
# A check may find this share of honest essays so far out, and without them its limit is too low.
# It is more for digressing, and for coming back to a phrase, as many learners do.
_HONEST_SHARE, _HONEST_SHARE_OF_HABITS = 0.015, 0.035
_HABITS = ("near_repeats", "refrain")


def flag_pool(
    texts: Sequence[str], language: str | None = None
) -> tuple[Flagger, list[tuple[str, ...]]]:
    """A flagger for new essays, and each of these essays' flags, found without its own share."""
    lexicon = Lexicon.of(language, texts)
    essays = list(map(lexicon.read, texts))
    sample = np.sort(np.random.default_rng(0).permutation(len(essays))[:MOST_ESSAYS])
    honest = sample[~_suspects([essays[index] for index in sample])].tolist()

    folds = [honest[fold::_FOLDS] for fold in range(min(_FOLDS, len(honest)))]
    others = [[index for other in folds if other is not fold for index in other] for fold in folds]
    usages = [Usage.fit([essays[index] for index in rest or honest]) for rest in others]
    oddness = {
        index: oddness_of(Reading(essays[index], usage))
        for fold, usage in zip(folds, usages, strict=True)
        for index in fold
    }

    def flagger_of(indices: Sequence[int], usage: Usage) -> Flagger:
        own = [essays[index] for index in indices]
        return Flagger.of_oddness(lexicon, own, [oddness[index] for index in indices], usage)

    whole = flagger_of(honest, Usage.fit([essays[index] for index in honest]))
    without: dict[int, Flagger] = {}
    for fold, rest, usage in zip(folds, others, usages, strict=True):
        without |= dict.fromkeys(fold, flagger_of(rest or honest, usage))
    return whole, [without.get(n, whole).flags_of(essay) for n, essay in enumerate(essays)]


def _suspects(essays: Sequence[Words]) -> NDArray[np.bool_]:
    suspects = np.zeros(len(essays), dtype=bool)
    if len(essays) < _FEWEST_TO_SCREEN:
        return suspects
    readings = on_topic = _read_by_halves(essays, ~suspects, _of_most_essays)
    # Text on other topics makes keywords of its own. Counts without the fifth of the essays that
    # stray furthest show more clearly which those are, so that is done twice.
    for _ in range(2):
        straying = _measured(on_topic, CHECKS["ending"])
        on_topic = _read_by_halves(essays, straying <= np.quantile(straying, 0.8), Usage.fit)
    for name, check in CHECKS.items():
        is_of_topic = check.flag == "off_topic"
        values = _measured(on_topic if is_of_topic else readings, check)
        middle, high = np.quantile(values, [0.5, 0.8])
        far, nearer = (max(high + r * (high - middle), check.floor) for r in (_REACH, _REACH / 2))
        is_habit = is_of_topic or name in _HABITS
        if np.mean(values > far) > (_HONEST_SHARE_OF_HABITS if is_habit else _HONEST_SHARE):
            # A short stretch on another topic stands out less than a long one.
            suspects |= values > (nearer if is_of_topic else far)
    return suspects if suspects.mean() < 0.5 else np.zeros_like(suspects)


def _read_by_halves(
    essays: Sequence[Words], counted: NDArray[np.bool_], count: Callable[[Sequence[Words]], Usage]
) -> list[Reading]:
    """Each essay beside the usage of the `counted` essays in the other half."""
    usages = [count(list(compress(essays[half::2], counted[half::2]))) for half in (1, 0)]
    return [Reading(essay, usages[number % 2]) for number, essay in enumerate(essays)]


def _measured(readings: Sequence[Reading], check: FlagCheck) -> NDArray[np.float64]:
    oddness = [check.oddness(reading) for reading in readings]
    usual = float(np.median([own.mean() for own in oddness if len(own)] or [0]))
    return np.array([check.measure(own, usual) for own in oddness])


def _of_most_essays(essays: Sequence[Words]) -> Usage:
    """Without the words of a passage that some essays share, which would pass for keywords."""
    usage = Usage.fit(essays)
    in_essays = Tally.fit([np.unique(essay.key) for essay in essays], len(usage.words.keys))
    common = in_essays.counts_of(usage.words.keys) > _LEAST_SHARE * len(essays)
    return replace(usage, words=Tally(usage.words.keys[common], usage.words.counts[common]))
