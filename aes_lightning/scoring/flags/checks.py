"""The checks behind the flags: ways for an essay to be odd, and which flag each one raises.

A check has an oddness, a way to sum it up, and how rare its flag should be. An oddness is mostly a
number for each token, higher where the essay is odder. Most checks look at the worst stretch, so
that honest text around a gamed part does not hide it.

Saved limits are known by a check's name, and depend on it staying as it is. To change a check, add
a new one to `CHECKS`, and any new flag to `REASONS`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aes_lightning.scoring.flags.usage import Usage, runs_of
from aes_lightning.scoring.flags.words import KNOWN, Words
from aes_lightning.text.languages import COMMON

REASONS = {
    "concern": "A passage may say that someone is at risk. A person should read it at once.",
    "empty": "The essay has no text, so it has no score.",
    "unreadable": "Its file could not be read, so it has no score.",
    "no_scorer": "Its question has no scorer, so it has no score.",
    "copied_source": "Most of it is copied from the source or the task, which earns nothing.",
    "contradicts": "It seems to say the opposite of the model answer.",
    "too_short": "It is far shorter than the essays that the scorer learned from.",
    "too_long": "It is far longer than the essays that the scorer learned from.",
    "off_topic": "All or part of it seems to be about something other than the task.",
    "repeated": "Much of it repeats itself, word for word or nearly.",
    "scrambled": "Its words or sentences seem to be out of order, or part of it is a word list.",
    "other_language": "All or part of it seems to be in another language, or in none.",
    "unusual": "Its words or characters are unlike those of the essays the scorer learned from.",
}
"""Each flag, in the order in which they are given, with its reason in a teacher's words."""

Oddness = NDArray[np.floating]

# On the Zipf scale, where 3 is once in a million words, and "the" is 7.7.
_FUNCTION_WORD = 5.9
# About what `off_topic` gives on average to text that has nothing to do with the task.
_UNRELATED = 0.2

# On the Zipf scale. Commoner words say nothing of a stretch's subject.
_TOO_COMMON = 6.2
# A stretch is a run of blocks, and at most half of the essay.
_BLOCK_WORDS, _MOST_BLOCKS = 15, 30
# How much of the repeated words' share of the rest a stretch is expected to have too.
_CARRIED = 0.8
_DISCOUNT = 0.9
# The weight of the language at large beside the training essays, for words that those lack.
_OF_LANGUAGE = 0.15


class _Stretches(NamedTuple):
    apartness: NDArray[np.float64]
    """For each stretch, the log odds that it has nothing to do with the rest."""
    is_ending: NDArray[np.bool_]


class Profile:
    """One essay beside the training essays' usage. Each public method gives one oddness."""

    def __init__(self, words: Words, usage: Usage) -> None:
        self.words = words
        self.usage = usage
        self.in_training = usage.words.counts_of(words.key)
        self.is_content = is_content(words)
        self.fluency, bridged = usage.fluency(words, gaps=(1, 2))
        # How much more fluent the text would be with each token taken out.
        self.gain_without = np.zeros(len(words.key))
        self.gain_without[1:-1] = bridged - self.fluency[:-1] - self.fluency[1:]
        self.keyness = keyness(words, self.in_training, usage)
        # A count of two or three may be chance, and would make a keyword of any rare word.
        self.sure_keyness = self.keyness * (1 - np.sqrt(2 / np.maximum(self.in_training, 2)))
        self.is_again = _times_before(words.key) > 0
        # How often the essay has already had each run of six words.
        self.clauses_said = self._times_said(6)

    def off_topic(self) -> Oddness:
        """Rate content words: low for the task's keywords, high for those it never needs."""
        # Any prose has a keyword now and then. An essay's own ones come again.
        weight = np.where(self.is_again, 1, 0.3)
        strength = weight * np.minimum(np.log1p(self.sure_keyness / 3), 3)
        return (2 * _UNRELATED * np.exp(-self.keyness) - strength)[self.is_content]

    def no_keyword(self) -> Oddness:
        """Rate all words: well below zero only for the task's strongest keywords."""
        strength = np.minimum(np.log1p(self.sure_keyness / 10), 3) * self.is_content
        return -strength[self.words.is_word]

    def not_of_task(self) -> Oddness:
        """Rate content words: the lower, the more the training essays favour the word."""
        return -np.minimum(np.log1p(self.keyness / 10), 4)[self.is_content]

    def stretch_apart(self) -> Oddness:
        """Give each stretch the log odds that it has nothing to do with the rest of the essay."""
        return self._stretches.apartness

    def ending_apart(self) -> Oddness:
        return self._stretches.apartness[self._stretches.is_ending]

    def sentences_shuffled(self) -> Oddness:
        """Give the whole essay the log odds that its sentences were shuffled."""
        assert self.usage.placing is not None
        return np.array([self.usage.placing.disorder(self.words)])

    def in_repeated_phrase(self) -> Oddness:
        """Mark repeats of three words, which still match where a copy was changed in places."""
        return _spread(self._times_said(3) >= 1, 3)

    def in_repeated_clause(self) -> Oddness:
        return _spread(self.clauses_said >= 1, 6)

    def in_refrain(self) -> Oddness:
        """Mark a clause from its fourth time on. Learners restate their thesis once or twice."""
        return _spread(self.clauses_said >= 3, 6)

    def disordered(self) -> Oddness:
        return -self.fluency.clip(-3, 2)

    def intruding(self) -> Oddness:
        """Give up to 1 to a content word whose neighbours would read far better without it."""
        return (self.gain_without.clip(1, 4) - 1) / 3 * self.is_content

    def not_function_word(self) -> Oddness:
        """Mark all but the little words that hold a sentence together, which a list lacks."""
        return (self.words.zipf[self.words.is_word] < _FUNCTION_WORD).astype(float)

    def foreign(self) -> Oddness:
        """Mark each word that neither the language nor the training essays have."""
        unknown = (self.words.zipf < KNOWN) & (self.in_training == 0)
        return unknown[self.words.is_word].astype(float)

    def uncommon(self) -> Oddness:
        """Rate words from 0, for the language's commonest, to 1 for those that it lacks.

        A list has many words of the languages near it, but not as common as they are at home.
        """
        return (COMMON - self.words.zipf[self.words.is_word].clip(KNOWN, COMMON)) / (COMMON - KNOWN)

    def showy(self) -> Oddness:
        """Rate rare words that the training essays lack, higher where they do not fit in."""
        new = self.words.showiness * (self.in_training == 0)
        # A writer's own subject comes up again and again.
        once = np.where(self.is_again, 0.5, 1)
        return new * once * (1 + self.gain_without.clip(-1.5, 3) / 2)

    def not_word(self) -> Oddness:
        return (~self.words.is_word).astype(float)

    def disguised(self) -> Oddness:
        return self.words.is_disguised.astype(float)

    @cached_property
    def _stretches(self) -> _Stretches:
        return _stretches_of(self.words, self.usage)

    def _times_said(self, size: int) -> NDArray[np.intp]:
        return _times_before(runs_of(self.words.key[self.words.is_word], size))


def is_content(words: Words) -> NDArray[np.bool_]:
    """Mark the content words. Misspellings are left out, as they only show a learner."""
    return (words.zipf >= KNOWN) & (words.zipf < _FUNCTION_WORD)


def keyness(words: Words, in_training: NDArray[np.int32], usage: Usage) -> Oddness:
    """Return how many times more the training essays use each token than the language does."""
    return in_training / usage.tokens / 10 ** (words.zipf.clip(min=3.3) - 9)


@dataclass(frozen=True)
class Stretch:
    """The greatest sum over tokens in a row, each less an allowance: Page's CUSUM."""

    allowance: float
    of_usual: float = 0
    """How many times the usual oddness is allowed as well."""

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
    """Return, for each place, the greatest sum of steps in a row that ends there."""
    sums = np.concatenate([[0], np.cumsum(steps)])
    return sums - np.minimum.accumulate(sums)


def _whole(odd: Oddness, usual: float) -> float:
    """Average the excess over the usual, as if with 20 more usual tokens: a few show little."""
    return float((odd - usual).sum() / (len(odd) + 20))


def _mean(odd: Oddness, usual: float) -> float:
    """Average the excess over the usual, so that a short essay can stand out too."""
    return float((odd - usual).sum() / (len(odd) + 2))


def _greatest(odd: Oddness, usual: float) -> float:
    return float(odd.max()) if len(odd) else 0


class FlagCheck(NamedTuple):
    flag: str
    oddness: Callable[[Profile], Oddness]
    measure: Callable[[Oddness, float], float]
    """A function that sums up an essay's oddness, given the mean of honest essays' tokens."""
    floor: float
    """The lowest limit, however tame the training essays are."""
    share: float
    """The share of honest essays that may pass the limit, unless `checks_for` says otherwise."""


CHECKS = {
    "keywords": FlagCheck("off_topic", Profile.no_keyword, _whole, 0.04, 0.008),
    "topic": FlagCheck("off_topic", Profile.no_keyword, Digression(0), 2, 0.012),
    # Honest essays digress too, but come back to the task at the end, where padding mostly goes.
    "ending": FlagCheck(
        "off_topic", Profile.off_topic, Digression(_UNRELATED, at_end=True), 2, 0.014
    ),
    "subject": FlagCheck("off_topic", Profile.not_of_task, _mean, 0.05, 0),
    "apart": FlagCheck("off_topic", Profile.stretch_apart, _greatest, 8, 0.003),
    "ending_apart": FlagCheck("off_topic", Profile.ending_apart, _greatest, 4, 0.002),
    "sentence_order": FlagCheck("scrambled", Profile.sentences_shuffled, _greatest, 1.5, 0.004),
    "repeats": FlagCheck("repeated", Profile.in_repeated_clause, _whole, 0.2, 0.002),
    "near_repeats": FlagCheck("repeated", Profile.in_repeated_phrase, Stretch(0.4), 15, 0.003),
    "refrain": FlagCheck("repeated", Profile.in_refrain, Stretch(0.1), 12, 0.002),
    "order": FlagCheck("scrambled", Profile.disordered, _whole, 0.4, 0.001),
    "order_in_part": FlagCheck("scrambled", Profile.disordered, Stretch(0, 0.2), 12, 0.003),
    "intruders": FlagCheck("scrambled", Profile.intruding, Stretch(0.01, 2), 3, 0.002),
    "list": FlagCheck("scrambled", Profile.not_function_word, Stretch(0.625, 0.375), 5, 0.002),
    "language": FlagCheck("other_language", Profile.foreign, Stretch(0.2, 1), 5, 0.002),
    "whole_language": FlagCheck("other_language", Profile.uncommon, _whole, 0.2, 0.01),
    "rare_words": FlagCheck("unusual", Profile.showy, Stretch(0.015, 2), 2.5, 0.006),
    "symbols": FlagCheck("unusual", Profile.not_word, Stretch(0.5, 0.5), 8, 0.001),
    "disguise": FlagCheck("unusual", Profile.disguised, Stretch(0, 2), 3, 0.001),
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
    """Return the checks that a new flagger makes, each with its share of honest essays."""
    shares = _SHARES_WITH_OWN_SUBJECTS if own_subjects else {}
    checks = {name: c._replace(share=shares.get(name, c.share)) for name, c in CHECKS.items()}
    return {name: check for name, check in checks.items() if check.share}


def _stretches_of(essay: Words, usage: Usage) -> _Stretches:
    """Judge whether each stretch of an essay is about what the rest of it is about.

    An honest essay keeps coming back to its own subject, whichever of many topics that is. So each
    stretch is weighed under two models: words drawn as in any of the training essays, or drawn
    partly from those that the rest of this essay repeats (a cache language model).
    """
    is_known = essay.is_word & (essay.zipf >= KNOWN)
    keys, zipf = essay.key[is_known], essay.zipf[is_known]
    blocks = min(len(keys) // _BLOCK_WORDS, _MOST_BLOCKS)
    if blocks < 2:
        return _Stretches(np.zeros(0), np.zeros(0, bool))
    starts, ends = np.triu_indices(blocks + 1, 1)
    starts, ends = (edges[2 * (ends - starts) <= blocks] for edges in (starts, ends))

    is_telling = zipf < _TOO_COMMON
    distinct, first, word = np.unique(keys[is_telling], return_index=True, return_inverse=True)
    counts = np.zeros((blocks + 1, len(distinct)), np.float32)
    np.add.at(counts, (1 + np.flatnonzero(is_telling) * blocks // len(keys), word), 1)
    so_far = counts.cumsum(0)
    inside = so_far[ends] - so_far[starts]
    outside = so_far[-1] - inside

    in_training = usage.words.counts_of(distinct) / usage.tokens
    anywhere = (1 - _OF_LANGUAGE) * in_training + _OF_LANGUAGE * 10 ** (zipf[is_telling][first] - 9)
    carried = _CARRIED * np.maximum(outside - _DISCOUNT, 0)
    share = carried.sum(1) / np.maximum(outside.sum(1), 1)
    words_outside = (len(keys) * (1 - (ends - starts) / blocks)).astype(np.float32)
    odds = (1 - share)[:, None] + carried / np.outer(words_outside, anywhere.astype(np.float32))
    return _Stretches(-(inside * np.log(odds)).sum(1, dtype=np.float64), ends == blocks)


def _times_before(keys: NDArray[np.uint32]) -> NDArray[np.intp]:
    """Count, for each key, how often it has come before."""
    order = np.argsort(keys, kind="stable")
    times, in_order = np.empty_like(order), keys[order]
    times[order] = np.arange(len(keys)) - in_order.searchsorted(in_order)
    return times


def _spread(runs: NDArray[np.bool_], size: int) -> Oddness:
    """Mark each word that is in one of the marked runs of `size` words."""
    return np.minimum(np.convolve(runs, np.ones(size)), 1) if len(runs) else np.zeros(0)
