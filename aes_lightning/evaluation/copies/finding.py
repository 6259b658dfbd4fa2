"""From essays to the pairs that share passages. docs/copies.md has the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from aes_lightning.evaluation.copies.common import CommonPassage, common_passages, common_spans
from aes_lightning.evaluation.copies.ngrams import Ngrams
from aes_lightning.evaluation.copies.pairs import candidates, compare
from aes_lightning.evaluation.copies.words import Units, units_of
from aes_lightning.io.limits import LimitError
from aes_lightning.text.prose import find_prose
from aes_lightning.text.repeats import UNIT

MAX_WORDS_IN_ALL = 10_000_000

# A pair has this many words the same, or else fewer that are a large part of the shorter essay.
ENOUGH_WORDS = 40
FEWEST_WORDS = 12
ENOUGH_SHARE = 0.6

# A run of COMMON_WORDS is common once MANY essays have it. Whole copies of one essay count as one
# of those, unless there are more than MOST_COPIES.
COMMON_WORDS = 8
MANY = 5
MOST_COPIES = 10
_WHOLE_SHARE = 0.85
_SOURCE_WORDS = 5

# Two essays are aligned if they share this many seeds, or this part of the seeds of one of them.
_SEED_WORDS = 4
_ENOUGH_SEEDS = 10
_ENOUGH_OF_SEEDS = 0.15

_MOSTLY = 0.8


class Pair(NamedTuple):
    essay: int
    """The shorter of the two, by its index."""
    other: int
    share: float
    """The part of `essay`'s words that lie in shared passages."""
    words: int


@dataclass(frozen=True)
class Overlap:
    """Essays are given by their indexes."""

    texts: Sequence[str]
    """The essays' prose."""
    units: Units
    ignored: np.ndarray
    """For each unit, whether it is in a source or in a common passage."""
    pairs: list[Pair]
    """The largest share first."""
    common: list[CommonPassage]
    empty: list[int]
    too_short: list[int]
    mostly_common: list[int]
    mostly_source: list[int]


def find_overlap(essays: Sequence[str], sources: Sequence[str] = ()) -> Overlap:
    """The pairs of `essays` that share passages, other than those of `sources`.

    Both are texts as they were saved. `page.copies_page` shows the result.
    """
    _check_size([*essays, *sources])
    # A source's heading may be the very prompt that students repeat.
    whole_sources = ["\n".join([*own.set_aside, own.text]) for own in map(find_prose, sources)]
    return overlap_of_prose([find_prose(essay).text for essay in essays], whole_sources)


def overlap_of_prose(texts: Sequence[str], sources: Sequence[str] = ()) -> Overlap:
    units = units_of([*texts, *sources])
    quoted = _quoted(units, len(texts))
    seeds, runs = Ngrams(units, _SEED_WORDS), Ngrams(units, COMMON_WORDS)
    own_seeds, own_runs = seeds.clear_of(quoted), runs.clear_of(quoted)
    seed_holders = seeds.holders(own_seeds)
    is_rare = (seed_holders > 1) & (seed_holders <= MOST_COPIES)

    run_holders = runs.holders(own_runs)
    is_common = own_runs & (run_holders > MOST_COPIES)
    families = _families(seeds, is_rare, quoted | runs.cover(is_common))
    is_common |= own_runs & (runs.holders(own_runs, families) >= MANY)
    common, spans = runs.cover(is_common), common_spans(runs, is_common, run_holders)
    ignored = quoted | common

    words = units.words_in_each()[: len(texts)]
    is_long = words >= FEWEST_WORDS

    def mostly(covered: np.ndarray) -> list[int]:
        is_mostly = units.words_in_each(covered)[: len(texts)] >= _MOSTLY * words
        return np.flatnonzero(is_long & is_mostly).tolist()

    return Overlap(
        texts,
        units,
        ignored,
        pairs=_pairs(seeds, is_rare, ignored),
        common=common_passages(seeds, own_seeds & (seed_holders >= MANY), spans),
        empty=np.flatnonzero(words == 0).tolist(),
        too_short=np.flatnonzero((words > 0) & ~is_long).tolist(),
        mostly_common=mostly(common),
        mostly_source=mostly(quoted),
    )


def _check_size(texts: Sequence[str]) -> None:
    so_far = accumulate(len(UNIT.findall(text)) for text in texts)
    if sum(map(len, texts)) > MAX_WORDS_IN_ALL and any(n > MAX_WORDS_IN_ALL for n in so_far):
        raise LimitError(
            f"These essays are past the limit of {MAX_WORDS_IN_ALL:,} words in all, or characters "
            "in a script without spaces. Compare one assignment at a time."
        )


def _quoted(units: Units, essays: int) -> np.ndarray:
    """For each unit, whether it is in a passage of a source. The sources follow the essays."""
    if units.texts == essays:
        return np.zeros(len(units.codes), bool)
    runs = Ngrams(units, _SOURCE_WORDS)
    return runs.cover(runs.holders(runs.owners >= essays) > 0)


def _families(seeds: Ngrams, is_rare: np.ndarray, ignored: np.ndarray) -> np.ndarray:
    """For each essay, a number that it shares with its whole copies."""
    units, clear = seeds.units, seeds.clear_of(ignored)
    words = units.words_in_each(~ignored)
    families = DisjointSet(range(units.texts))
    for essay, other in candidates(
        seeds, is_rare & clear, _ENOUGH_OF_SEEDS * _counts(seeds, clear)
    ):
        least = max(_WHOLE_SHARE * max(words[essay], words[other]), FEWEST_WORDS)
        if min(words[essay], words[other]) < least or families.connected(essay, other):
            continue
        if all(side.words >= least for side in compare(units, ignored, essay, other)):
            families.merge(essay, other)
    return np.array([families[essay] for essay in range(units.texts)], np.int32)


def _pairs(seeds: Ngrams, is_rare: np.ndarray, ignored: np.ndarray) -> list[Pair]:
    units, clear = seeds.units, seeds.clear_of(ignored)
    words, own_words = units.words_in_each(), units.words_in_each(~ignored)
    needed = np.minimum(_ENOUGH_OF_SEEDS * _counts(seeds, clear), _ENOUGH_SEEDS)
    clear &= own_words[seeds.owners] >= FEWEST_WORDS
    pairs = []
    for essay, other in candidates(seeds, is_rare & clear, needed):
        side, other_side = compare(units, ignored, essay, other)
        # The lesser, so that a sentence written ten times in one essay counts once.
        same = min(side.same_words, other_side.same_words)
        if same >= np.clip(ENOUGH_SHARE * own_words[essay], FEWEST_WORDS, ENOUGH_WORDS):
            share = round(side.words / float(words[essay]), 3)
            pairs.append(Pair(essay, other, share, math.ceil(side.words)))
    return sorted(pairs, key=lambda pair: (-pair.share, -pair.words, pair.essay, pair.other))


def _counts(seeds: Ngrams, among: np.ndarray) -> np.ndarray:
    """How many different seeds each essay has."""
    return np.diff(seeds.table(among).indptr)
