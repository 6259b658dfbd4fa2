"""Ways for an essay to be odd. Most give numbers along the essay, higher where it is odder.

Saved limits depend on these staying as they are. To change one, add it as a new check.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from aes_lightning.scoring.flags.cohesion import Stretches, stretches_of
from aes_lightning.scoring.flags.tally import runs_of
from aes_lightning.scoring.flags.usage import Usage
from aes_lightning.scoring.flags.words import KNOWN, Words

Oddness = NDArray[np.floating]

# On the Zipf scale, where 3 is once in a million words, and "the" is 7.7.
_FUNCTION_WORD = 5.9
# About what `off_topic` gives on average to text that has nothing to do with the task.
UNRELATED = 0.2


class Reading:
    """One essay, beside the training essays' usage."""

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
        """For content words: low for the task's keywords, and high for those it never needs."""
        # Any prose has a keyword now and then. An essay's own ones come again.
        weight = np.where(self.is_again, 1, 0.3)
        strength = weight * np.minimum(np.log1p(self.sure_keyness / 3), 3)
        return (2 * UNRELATED * np.exp(-self.keyness) - strength)[self.is_content]

    def no_keyword(self) -> Oddness:
        """For all words: well below zero only for the task's strongest keywords."""
        strength = np.minimum(np.log1p(self.sure_keyness / 10), 3) * self.is_content
        return -strength[self.words.is_word]

    def not_of_task(self) -> Oddness:
        """For content words: the lower, the more the training essays favour the word."""
        return -np.minimum(np.log1p(self.keyness / 10), 4)[self.is_content]

    def stretch_apart(self) -> Oddness:
        """For each stretch, the log odds that it has nothing to do with the rest of the essay."""
        return self._stretches.apartness

    def ending_apart(self) -> Oddness:
        return self._stretches.apartness[self._stretches.is_ending]

    def sentences_shuffled(self) -> Oddness:
        """One number for the whole essay."""
        assert self.usage.placing is not None
        return np.array([self.usage.placing.disorder(self.words)])

    def in_repeated_phrase(self) -> Oddness:
        """Three words in a row still match where a copy has been changed here and there."""
        return _spread(self._times_said(3) >= 1, 3)

    def in_repeated_clause(self) -> Oddness:
        return _spread(self.clauses_said >= 1, 6)

    def in_refrain(self) -> Oddness:
        """Learners restate their thesis once or twice. This is the fourth time or later."""
        return _spread(self.clauses_said >= 3, 6)

    def disordered(self) -> Oddness:
        return -self.fluency.clip(-3, 2)

    def intruding(self) -> Oddness:
        """Up to 1 for a content word whose neighbours would read far better without it."""
        return (self.gain_without.clip(1, 4) - 1) / 3 * self.is_content

    def not_function_word(self) -> Oddness:
        """1 for all but the little words that hold a sentence together, and that a list lacks."""
        return (self.words.zipf[self.words.is_word] < _FUNCTION_WORD).astype(float)

    def foreign(self) -> Oddness:
        """1 for a word that neither the language nor the training essays have."""
        unknown = (self.words.zipf < KNOWN) & (self.in_training == 0)
        return unknown[self.words.is_word].astype(float)

    def showy(self) -> Oddness:
        """For a rare word that the training essays lack, and more where it does not fit in."""
        new = self.words.showiness * (self.in_training == 0)
        # A writer's own subject comes up again and again.
        once = np.where(self.is_again, 0.5, 1)
        return new * once * (1 + self.gain_without.clip(-1.5, 3) / 2)

    def not_word(self) -> Oddness:
        return (~self.words.is_word).astype(float)

    def disguised(self) -> Oddness:
        return self.words.is_disguised.astype(float)

    @cached_property
    def _stretches(self) -> Stretches:
        return stretches_of(self.words, self.usage)

    def _times_said(self, size: int) -> NDArray[np.intp]:
        return _times_before(runs_of(self.words.key[self.words.is_word], size))


def is_content(words: Words) -> NDArray[np.bool_]:
    """Misspellings are left out: they say that the writer is learning, and little else."""
    return (words.zipf >= KNOWN) & (words.zipf < _FUNCTION_WORD)


def keyness(words: Words, in_training: NDArray[np.int32], usage: Usage) -> Oddness:
    """How many times more the training essays use each token than the language at large does."""
    return in_training / usage.tokens / 10 ** (words.zipf.clip(min=3.3) - 9)


def _times_before(keys: NDArray[np.uint32]) -> NDArray[np.intp]:
    order = np.argsort(keys, kind="stable")
    times, in_order = np.empty_like(order), keys[order]
    times[order] = np.arange(len(keys)) - in_order.searchsorted(in_order)
    return times


def _spread(runs: NDArray[np.bool_], size: int) -> Oddness:
    """From runs of `size` words to 1 for each word that is in one."""
    return np.minimum(np.convolve(runs, np.ones(size)), 1) if len(runs) else np.zeros(0)
