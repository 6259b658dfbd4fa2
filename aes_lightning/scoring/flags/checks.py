"""The checks behind the flags: an oddness, a way to sum it up, and how rare a flag should be.

Most look at an essay's worst stretch, so that honest text around a gamed part does not hide it.
Saved limits are known by a check's name and depend on it staying as it is: add, never change.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aes_lightning.scoring.flags.oddness import UNRELATED, Oddness, Reading


@dataclass(frozen=True)
class Stretch:
    """The greatest sum over tokens in a row, each less an allowance: Page's CUSUM."""

    allowance: float
    of_usual: float = 0
    """This many times the usual oddness is allowed as well."""

    def __call__(self, odd: Oddness, usual: float) -> float:
        return float(_rises(odd - self.allowance - self.of_usual * usual).max())


@dataclass(frozen=True)
class Digression:
    """A stretch that is nearer to unrelated text than to honest essays and the rest of this one."""

    unrelated: float
    at_end: bool = False

    def __call__(self, odd: Oddness, usual: float) -> float:
        on_topic = usual + _whole(odd, usual) / 2
        rises = _rises(odd - (self.unrelated + on_topic) / 2)
        return float(rises[-1] if self.at_end else rises.max())


def _rises(steps: Oddness) -> Oddness:
    """For each place, the greatest sum of steps in a row that ends there."""
    sums = np.concatenate([[0], np.cumsum(steps)])
    return sums - np.minimum.accumulate(sums)


def _whole(odd: Oddness, usual: float) -> float:
    """The excess over the usual, as if among 20 more usual tokens: a few show little."""
    return float((odd - usual).sum() / (len(odd) + 20))


def _mean(odd: Oddness, usual: float) -> float:
    """As `_whole`, but a short essay can stand out too."""
    return float((odd - usual).sum() / (len(odd) + 2))


def _greatest(odd: Oddness, usual: float) -> float:
    return float(odd.max()) if len(odd) else 0


class FlagCheck(NamedTuple):
    flag: str
    oddness: Callable[[Reading], Oddness]
    measure: Callable[[Oddness, float], float]
    """From an essay's oddness, and the mean of honest essays' tokens, to one number."""
    floor: float
    """The lowest limit, however tame the training essays are."""
    share: float
    """Of honest essays, how many may pass the limit, unless `checks_for` says otherwise."""


CHECKS = {
    "keywords": FlagCheck("off_topic", Reading.no_keyword, _whole, 0.04, 0.008),
    "topic": FlagCheck("off_topic", Reading.no_keyword, Digression(0), 2, 0.012),
    # Honest essays digress too, but come back to the task at the end, where padding mostly goes.
    "ending": FlagCheck(
        "off_topic", Reading.off_topic, Digression(UNRELATED, at_end=True), 2, 0.014
    ),
    "subject": FlagCheck("off_topic", Reading.not_of_task, _mean, 0.05, 0),
    "apart": FlagCheck("off_topic", Reading.stretch_apart, _greatest, 8, 0.003),
    "ending_apart": FlagCheck("off_topic", Reading.ending_apart, _greatest, 4, 0.002),
    "sentence_order": FlagCheck("scrambled", Reading.sentences_shuffled, _greatest, 1, 0.004),
    "repeats": FlagCheck("repeated", Reading.in_repeated_clause, _whole, 0.2, 0.002),
    "near_repeats": FlagCheck("repeated", Reading.in_repeated_phrase, Stretch(0.4), 15, 0.003),
    "refrain": FlagCheck("repeated", Reading.in_refrain, Stretch(0.1), 12, 0.002),
    "order": FlagCheck("scrambled", Reading.disordered, _whole, 0.4, 0.001),
    "order_in_part": FlagCheck("scrambled", Reading.disordered, Stretch(0, 0.2), 12, 0.003),
    "intruders": FlagCheck("scrambled", Reading.intruding, Stretch(0.01, 2), 3, 0.002),
    "list": FlagCheck("scrambled", Reading.not_function_word, Stretch(0.625, 0.375), 5, 0.002),
    "language": FlagCheck("other_language", Reading.foreign, Stretch(0.2, 1), 5, 0.002),
    "rare_words": FlagCheck("unusual", Reading.showy, Stretch(0.015, 2), 2.5, 0.006),
    "symbols": FlagCheck("unusual", Reading.not_word, Stretch(0.5, 0.5), 8, 0.001),
    "disguise": FlagCheck("unusual", Reading.disguised, Stretch(0, 2), 3, 0.001),
}

# With many topics the task has few keywords, so the flags go more by each essay's own subject.
_SHARES_WITH_OWN_SUBJECTS = {
    "keywords": 0,
    "topic": 0,
    "ending": 0.003,
    "subject": 0.009,
    "apart": 0.004,
    "ending_apart": 0.01,
}


def checks_for(*, own_subjects: bool) -> dict[str, FlagCheck]:
    """Those that a new flagger makes, each with its share of honest essays."""
    shares = _SHARES_WITH_OWN_SUBJECTS if own_subjects else {}
    checks = {name: c._replace(share=shares.get(name, c.share)) for name, c in CHECKS.items()}
    return {name: check for name, check in checks.items() if check.share}
