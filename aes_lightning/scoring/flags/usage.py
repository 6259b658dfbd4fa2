"""How the training essays use words and order their sentences, as counts of hashes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from aes_lightning.scoring.flags.words import Words

# The first sentence, each fifth of the essay, and the last sentence.
PLACES = 7
_MOST_CUES = 5000
# For each kind of cue (any word, the opening word, the opening two): its weight, and how firmly
# it is held to be the same at every place, in times seen.
_CUE_WEIGHTS, _CUE_PRIORS = np.array([0.4, 0.5, 0.7]), np.array([60, 10, 10])
_FEWEST_SENTENCES, _MOST_COMPARED = 6, 150
# On the Zipf scale. Commoner words link no sentences.
_TOO_COMMON = 6.5
# Honest essays' z-scores grow with the spread of their cues, and with the root of their length.
# But some long ones are only loosely ordered, so no more than a set z-score is expected.
_PLACING_BY_SPREAD, _MOST_PLACING = 0.4, 2.0
_LINKING_BY_LENGTH, _MOST_LINKING = 0.2, 1.2

_MOST_WORDS = 30_000
_MOST_PAIRS = 120_000
# The commonest words and marks are classes of their own, and the rest are classed by their ending.
_WORD_CLASSES = 120
_ENDING_CLASSES = 40
# In pairs seen: how firmly an estimate is held to the coarser one beneath it.
_CLASS_PRIOR, _PAIR_PRIOR = 1.0, 0.5


class Tally(NamedTuple):
    """Counts of hashed things. What only one essay has is left out, being that writer's own."""

    keys: NDArray[np.uint32]
    counts: NDArray[np.int32]

    @classmethod
    def fit(cls, essays: Sequence[NDArray[np.uint32]], most: int) -> Self:
        """Count the `most` commonest keys."""
        owners = np.repeat(
            np.arange(len(essays), dtype=np.uint64), [len(essay) for essay in essays]
        )
        owned = np.sort(np.concatenate(essays).astype(np.uint64) << 32 | owners)
        keys, first, counts = np.unique(owned >> 32, return_index=True, return_counts=True)
        counts *= owned[first] != owned[first + counts - 1]
        kept = np.sort(np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))])
        return cls(keys[kept].astype(np.uint32), counts[kept].astype(np.int32))

    def places(self, keys: NDArray[np.uint32]) -> NDArray[np.intp]:
        """Return where each key is. Those that are not there come after the last."""
        places = self.keys.searchsorted(keys)
        if not len(self.keys):
            return places
        return np.where(self.keys.take(places, mode="clip") == keys, places, len(self.keys))

    def counts_of(self, keys: NDArray[np.uint32]) -> NDArray[np.int32]:
        if not len(self.keys):
            return np.zeros(len(keys), np.int32)
        places = self.places(keys)
        return self.counts.take(places, mode="clip") * (places < len(self.keys))


class _Cues(NamedTuple):
    """An essay's words and sentence openings. Each array has one value for each cue."""

    key: NDArray[np.uint32]
    kind: NDArray[np.intp]
    sentence: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Placing:
    """Where in the training essays each cue comes, which shows an essay's sentences shuffled.

    Two things tell that a writer chose their order: each has words that the training essays use at
    that place, such as "In conclusion", and neighbours share more words than others do. Each is
    measured against all orders of the same sentences, so that neither the subject nor the writer's
    skill comes into it.
    """

    cues: Tally
    counts: NDArray[np.int32]
    """`[cues, places]`, with a last row for all other cues."""

    @classmethod
    def fit(cls, essays: Sequence[Words]) -> Self:
        by_essay = [_cues_of(essay) for essay in essays]
        cues = Tally.fit([found.key for found in by_essay], _MOST_CUES)
        places = np.concatenate([_places(found)[found.sentence] for found in by_essay])
        cells = cues.places(np.concatenate([found.key for found in by_essay])) * PLACES + places
        counts = np.bincount(cells, minlength=(len(cues.keys) + 1) * PLACES)
        return cls(cues, counts.reshape(-1, PLACES).astype(np.int32))

    def disorder(self, essay: Words) -> float:
        """Return the log odds that the sentences were shuffled, or 0 if there are too few."""
        cues = _cues_of(essay)
        places = _places(cues)
        if len(places) < _FEWEST_SENTENCES:
            return 0
        placed, spread = self._placed(cues, places)
        placing = min(_PLACING_BY_SPREAD * spread, _MOST_PLACING)
        linking = min(_LINKING_BY_LENGTH * len(places) ** 0.5, _MOST_LINKING)
        return _odds_of_chance(placed, placing) + _odds_of_chance(_linked(essay), linking)

    def _placed(self, cues: _Cues, places: NDArray[np.intp]) -> tuple[float, float]:
        """Return how well the sentences suit their places, as a z-score, and its spread."""
        rows = self.cues.places(cues.key)
        is_known = rows < len(self.cues.keys)
        counts, kinds = self.counts[rows[is_known]], cues.kind[is_known, None]
        priors = _CUE_PRIORS[kinds]
        odds = (counts / self._shares + priors) / (counts.sum(1, keepdims=True) + priors)
        suits = np.zeros((len(places), PLACES))
        np.add.at(suits, cues.sentence[is_known], _CUE_WEIGHTS[kinds] * np.log(odds))
        sizes = np.bincount(places, minlength=PLACES)
        suits -= suits.mean(0)
        suits -= (suits @ sizes / len(places))[:, None]
        # The variance of a sum over a random permutation, by Hoeffding's formula.
        spread = float(np.sqrt((suits**2 @ sizes).sum() / (len(places) - 1)))
        return suits[np.arange(len(places)), places].sum() / (spread + 1e-9), spread

    @cached_property
    def _shares(self) -> NDArray[np.float64]:
        at_each = self.counts.sum(0) + 1
        return at_each / at_each.sum()


@dataclass(frozen=True, eq=False)
class Usage:
    """Counts of the training essays' words, pairs of words, and pairs of classes of word."""

    words: Tally
    pairs: Tally
    commonest: Tally
    endings: Tally
    class_pairs: NDArray[np.int32]
    """`[classes, classes]`: how often one follows the other."""
    placing: Placing | None
    """None in a scorer of format 2."""

    @classmethod
    def fit(cls, essays: Sequence[Words], nameless: Sequence[Words] = ()) -> Self:
        """Count the essays. Whole words come from `nameless`, the same without names, if given."""
        nameless = nameless or essays
        keys = [essay.key for essay in nameless]
        commonest = Tally.fit(keys, _WORD_CLASSES)
        endings = Tally.fit(
            [e.ending[commonest.counts_of(e.key) == 0] for e in essays], _ENDING_CLASSES
        )
        size = len(commonest.keys) + len(endings.keys) + 1
        usage = cls(
            Tally.fit(keys, _MOST_WORDS),
            Tally.fit([runs_of(key, 2) for key in keys], _MOST_PAIRS),
            commonest,
            endings,
            np.zeros((size, size), np.int32),
            Placing.fit(nameless),
        )
        for classes in map(usage._classes, essays):
            np.add.at(usage.class_pairs, (classes[:-1], classes[1:]), 1)
        return usage

    @cached_property
    def tokens(self) -> int:
        return int(self.class_pairs.sum()) + 1

    def fluency(self, essay: Words, gaps: Sequence[int]) -> Iterator[NDArray[np.float64]]:
        """Yield, for each gap, the log odds that prose, not chance, paired tokens so far apart."""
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
        places = self.commonest.places(essay.key)
        return np.where(
            places < len(self.commonest.keys), places, places + self.endings.places(essay.ending)
        )


def runs_of(keys: NDArray[np.uint32], size: int, gap: int = 1) -> NDArray[np.uint32]:
    """Hash each `size` tokens that follow one another at steps of `gap`."""
    hashes = np.zeros(max(len(keys) - (size - 1) * gap, 0), np.uint64)
    for offset in range(0, size * gap, gap):
        hashes = (hashes ^ (hashes >> 32)) + keys[offset : offset + len(hashes)]
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return (hashes >> 32).astype(np.uint32)


def _linked(essay: Words) -> float:
    """Return how much more alike sentences one or two apart are than any two, as a z-score."""
    sentences = _sentences(essay)
    is_link = (essay.zipf[essay.is_word] < _TOO_COMMON) & (sentences < _MOST_COMPARED)
    distinct, words = np.unique(essay.key[essay.is_word][is_link], return_inverse=True)
    has = np.zeros((min(sentences[-1] + 1, _MOST_COMPARED), len(distinct)))
    has[sentences[is_link], words] = 1
    has /= np.sqrt(has.sum(0))
    has /= np.linalg.norm(has, axis=1, keepdims=True) + 1e-9
    alike = has @ has.T
    near = np.concatenate([alike.diagonal(1), alike.diagonal(2)])
    every = alike[~np.eye(len(alike), dtype=bool)]
    return float((near.mean() - every.mean()) * np.sqrt(len(near)) / (every.std() + 1e-9))


def _odds_of_chance(z: float, usual: float) -> float:
    """Return the log odds that a z-score came from around 0, and not from around `usual`."""
    return float(usual * (usual / 2 - z))


def _sentences(essay: Words) -> NDArray[np.intp]:
    """Return the number of each word's sentence."""
    marks_before = essay.ends_sentence.cumsum()[essay.is_word]
    return (np.diff(marks_before, prepend=marks_before[:1]) > 0).cumsum()


def _cues_of(essay: Words) -> _Cues:
    words, sentences = essay.key[essay.is_word], _sentences(essay)
    firsts = np.flatnonzero(np.diff(sentences, prepend=-1))
    pairs = firsts[firsts + 1 < len(words)]
    # Inverted, so that a word that opens a sentence is another cue than that word anywhere.
    keys = [words, ~words[firsts], runs_of(words, 2)[pairs]]
    return _Cues(
        np.concatenate(keys),
        np.repeat(np.arange(len(keys)), [len(of_kind) for of_kind in keys]),
        np.concatenate([sentences, sentences[firsts], sentences[pairs]]),
    )


def _places(cues: _Cues) -> NDArray[np.intp]:
    """Return each sentence's place in its essay, of the `PLACES`."""
    sentences = cues.sentence.max(initial=-1) + 1
    places = 1 + np.arange(sentences) * (PLACES - 2) // max(sentences, 1)
    places[-1:], places[:1] = PLACES - 1, 0
    return places
