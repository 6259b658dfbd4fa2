"""Setting aside the essays that the flags must not learn from, or they would seem usual."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from aes_lightning.scoring.flags.checks import CHECKS, FlagCheck, Profile, is_content, keyness
from aes_lightning.scoring.flags.usage import Tally, Usage
from aes_lightning.scoring.flags.words import Words

# By these checks, hardly an honest essay passes these values, in a class of any size.
_PLAINLY_AMISS = {"whole_language": 0.2, "language": 10, "repeats": 0.4, "symbols": 20}
# In a language with no word list, a stranger has under this part of the usual little words.
_LEAST_OF_LITTLE_WORDS = 0.35

# Fewer essays have no quantiles to screen by.
_FEWEST_TO_SCREEN = 40
# In screening, a word is the task's only if more essays have it than are likely to be gamed.
_LEAST_SHARE_WITH_WORD = 0.12
# A suspect lies this many times further beyond the 80th percentile than that is beyond the median.
_SUSPECT_REACH = 4
# A check may find this share of honest essays so far out, and without them its limit is too low.
# It is more for digressing, and for coming back to a phrase, as many learners do.
_HONEST_SHARE, _HONEST_SHARE_OF_HABITS = 0.015, 0.035
# Among fewer essays, chance alone gives more than those shares by one check or another.
_ENOUGH_FOR_SHARES = 250
_HABITS = ("near_repeats", "refrain")
# Essays are on one topic if this share of them have the same keyword: a word that they use this
# many times more than the language does.
_KEYWORD_SHARE, _LEAST_KEYNESS = 0.65, 10
# On several topics, the essays on a rare one lack the others' keywords, and are honest.
_BY_KEYWORDS = ("keywords", "topic", "ending", "subject")
_REACH_AMONG_TOPICS = 16


def are_on_one_topic(essays: Sequence[Words], usage: Usage) -> bool:
    some = essays[:: len(essays) // 200 + 1]
    holders: Counter[int] = Counter()
    for essay in some:
        is_favoured = keyness(essay, usage.words.counts_of(essay.key), usage) > _LEAST_KEYNESS
        holders.update(set(essay.key[is_favoured & is_content(essay)].tolist()))
    return max(holders.values(), default=0) >= _KEYWORD_SHARE * len(some)


def find_strangers(essays: Sequence[Words]) -> NDArray[np.bool_]:
    """Mark the essays that are plainly in another language, or filler, be they one or nearly half.

    Only a word that most of the essays have is taken on their authority, so the strangers cannot
    vouch for one another. The rest goes by the language's word list.
    """
    usage = _common_usage(essays, 0.5)
    profiles = [Profile(essay, usage) for essay in essays]
    has_list = any(essay.zipf.any() for essay in essays)
    strangers = np.zeros(len(essays), bool) if has_list else _lack_little_words(profiles)
    for name, most in _PLAINLY_AMISS.items():
        if has_list or CHECKS[name].flag != "other_language":
            strangers |= _measured(profiles, CHECKS[name], usual_at=0.3) > most
    return strangers if not strangers.all() else ~strangers


def _lack_little_words(profiles: Sequence[Profile]) -> NDArray[np.bool_]:
    """Mark the essays that have far fewer of the words that most essays have."""
    is_little = [(profile.in_training > 0)[profile.words.is_word] for profile in profiles]
    counts, words = np.array([(marks.sum(), len(marks)) for marks in is_little]).T
    expected = words * np.median(counts / np.maximum(words, 1))
    # Less a little, since a short answer may lack them by chance.
    return counts < _LEAST_OF_LITTLE_WORDS * expected - 1


def find_suspects(essays: Sequence[Words]) -> NDArray[np.bool_]:
    """Mark the essays that lie far out by a check, where more do than honest essays would."""
    suspects = np.zeros(len(essays), dtype=bool)
    if len(essays) < _FEWEST_TO_SCREEN:
        return suspects
    profiles = on_topic = _profile_by_halves(essays, ~suspects, _common_usage)
    # Text on other topics makes keywords of its own. Counts without the fifth of the essays that
    # stray furthest show more clearly which those are, so that is done twice.
    for _ in range(2):
        straying = _measured(on_topic, CHECKS["ending"])
        on_topic = _profile_by_halves(essays, straying <= np.quantile(straying, 0.8), Usage.fit)
    has_one_topic = are_on_one_topic(essays, Usage.fit(essays))
    for name, check in CHECKS.items():
        is_of_topic = check.flag == "off_topic"
        values = _measured(on_topic if is_of_topic else profiles, check)
        middle, high = np.quantile(values, [0.5, 0.8])
        reach = (
            _REACH_AMONG_TOPICS if name in _BY_KEYWORDS and not has_one_topic else _SUSPECT_REACH
        )
        far, nearer = (max(high + r * (high - middle), check.floor) for r in (reach, reach / 2))
        is_habit = is_of_topic or name in _HABITS
        share = _HONEST_SHARE_OF_HABITS if is_habit else _HONEST_SHARE
        if np.sum(values > far) > share * max(len(essays), _ENOUGH_FOR_SHARES):
            # A short stretch on another topic stands out less than a long one.
            suspects |= values > (nearer if is_of_topic else far)
    return suspects if suspects.mean() < 0.5 else np.zeros_like(suspects)


def _profile_by_halves(
    essays: Sequence[Words], counted: NDArray[np.bool_], count: Callable[[Sequence[Words]], Usage]
) -> list[Profile]:
    """Set each essay beside the usage of the `counted` essays in the other half."""
    usages = [count(list(compress(essays[half::2], counted[half::2]))) for half in (1, 0)]
    return [Profile(essay, usages[number % 2]) for number, essay in enumerate(essays)]


def _measured(
    profiles: Sequence[Profile], check: FlagCheck, usual_at: float = 0.5
) -> NDArray[np.float64]:
    """Measure each essay, taking as usual the oddness of the one at that quantile."""
    oddness = [check.oddness(profile) for profile in profiles]
    usual = float(np.quantile([odd.mean() for odd in oddness if len(odd)] or [0], usual_at))
    return np.array([check.measure(odd, usual) for odd in oddness])


def _common_usage(essays: Sequence[Words], share: float = _LEAST_SHARE_WITH_WORD) -> Usage:
    """Count only words that many essays have. A passage that some share would give keywords."""
    usage = Usage.fit(essays)
    in_essays = Tally.fit([np.unique(essay.key) for essay in essays], len(usage.words.keys))
    common = in_essays.counts_of(usage.words.keys) > share * len(essays)
    return replace(usage, words=Tally(usage.words.keys[common], usage.words.counts[common]))
