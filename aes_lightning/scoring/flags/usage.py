"""How the training essays use words: which ones, how often, and in what order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from aes_lightning.scoring.flags.sentence_order import Placing
from aes_lightning.scoring.flags.tally import Tally, runs_of
from aes_lightning.scoring.flags.words import Words

_MOST_WORDS = 30_000
_MOST_PAIRS = 120_000
# The commonest words and marks are classes of their own, and the rest are classed by their ending.
_OWN_CLASSES = 120
_ENDINGS = 40
# In pairs seen: how firmly an estimate is held to the coarser one beneath it.
_CLASS_PRIOR, _PAIR_PRIOR = 1.0, 0.5


@dataclass(frozen=True, eq=False)
class Usage:
    words: Tally
    pairs: Tally
    commonest: Tally
    endings: Tally
    class_pairs: NDArray[np.int32]
    """`[classes, classes]`: how often one follows the other."""
    placing: Placing | None
    """None in a scorer of format 2."""

    @classmethod
    def fit(cls, essays: Sequence[Words]) -> Self:
        keys = [essay.key for essay in essays]
        commonest = Tally.fit(keys, _OWN_CLASSES)
        endings = Tally.fit([e.ending[commonest.counts_of(e.key) == 0] for e in essays], _ENDINGS)
        size = len(commonest.keys) + len(endings.keys) + 1
        usage = cls(
            Tally.fit(keys, _MOST_WORDS),
            Tally.fit([runs_of(own, 2) for own in keys], _MOST_PAIRS),
            commonest,
            endings,
            np.zeros((size, size), np.int32),
            Placing.fit(essays),
        )
        for classes in map(usage._classes, essays):
            np.add.at(usage.class_pairs, (classes[:-1], classes[1:]), 1)
        return usage

    @cached_property
    def tokens(self) -> int:
        return int(self.class_pairs.sum()) + 1

    def fluency(self, essay: Words, gaps: Sequence[int]) -> Iterator[NDArray[np.float64]]:
        """For each token and that a gap later, the log odds that prose paired them, not chance."""
        classes, counts = self._classes(essay), self.words.counts_of(essay.key).astype(float)
        for gap in gaps:
            of_classes = self._class_odds[classes[:-gap], classes[gap:]]
            expected = of_classes * counts[:-gap] * counts[gap:] / self.tokens
            seen = self.pairs.counts_of(runs_of(essay.key, 2, gap))
            yield np.log(of_classes * (seen + _PAIR_PRIOR) / (expected + _PAIR_PRIOR))

    @cached_property
    def _class_odds(self) -> NDArray[np.float64]:
        by_chance = np.outer(self.class_pairs.sum(1), self.class_pairs.sum(0)) / self.tokens
        return (self.class_pairs + _CLASS_PRIOR) / (by_chance + _CLASS_PRIOR)

    def _classes(self, essay: Words) -> NDArray[np.intp]:
        own = self.commonest.places(essay.key)
        return np.where(
            own < len(self.commonest.keys), own, own + self.endings.places(essay.ending)
        )
