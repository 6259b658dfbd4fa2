"""From essays to the pairs that share passages. docs/copies.md has the method."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet

from aes_lightning.evaluation.copies.groups import MOST_PAIRED, MOSTLY, Group, find_groups
from aes_lightning.evaluation.copies.ngrams import Ngrams, Units, units_of
from aes_lightning.io.limits import LimitError
from aes_lightning.text.prose import find_prose
from aes_lightning.text.repeats import UNIT, WORD_SIZE, shared_passages

MAX_WORDS_IN_ALL = 10_000_000

# A pair has this many words the same, or else fewer that are a large part of the shorter essay.
ENOUGH_WORDS = 40
FEWEST_WORDS = 12
ENOUGH_SHARE = 0.6
# A shared passage has at least this many words.
_SHORTEST_PASSAGE = 8

# A run of COMMON_WORDS is common once MANY essays have it, unless a group passed it around.
# A few whole copies of one essay count as one of those.
COMMON_WORDS = 8
MANY = 5
_WHOLE_SHARE = 0.85
_SOURCE_WORDS = 5

# Two essays are aligned if they share this many seeds, or this part of the seeds of one of them.
_SEED_WORDS = 4
_ENOUGH_SEEDS = 10
_ENOUGH_OF_SEEDS = 0.15

# A common passage ends where the number of essays that have it changes by this factor.
_SHARP_CHANGE = 1.5

_ESSAYS_AT_ONCE = 500
# Essays that all come in tens of copies need nine times their words.
_MOST_ALIGNED_TIMES = 10
_ALIGNED_ANYWAY = 10_000_000


class Pair(NamedTuple):
    essay: int
    """The shorter of the two, by its index."""
    other: int
    share: float
    """The part of `essay`'s words that lie in shared passages."""
    words: int


class CommonPassage(NamedTuple):
    """A passage that many essays share."""

    essay: int
    """The essay that it is quoted from, whose units `start` and `end` count."""
    start: int
    end: int
    words: int
    holders: list[int]
    """The essays with half of it or more."""
    partial_holders: int
    """The number of further essays that have a phrase of it."""


class Side(NamedTuple):
    """One essay of a pair. Its arrays have an item for each of its units."""

    passages: np.ndarray
    """The number of the shared passage that the unit is in, from 1, or else 0."""
    is_same: np.ndarray
    """Whether it is in such a passage and unchanged."""
    words: float
    same_words: float


@dataclass(frozen=True)
class Overlap:
    """What some essays share. Each is given by its index."""

    texts: Sequence[str]
    """The essays' prose."""
    units: Units
    ignored: np.ndarray
    """For each unit, whether it is in a source or in a common passage."""
    pairs: list[Pair]
    """The pairs, with the largest share first.

    Where more than `MOST_PAIRED` essays share a passage, each is paired with just one of them.
    """
    common: list[CommonPassage]
    empty: list[int]
    too_short: list[int]
    mostly_common: list[int]
    mostly_source: list[int]

    @property
    def groups(self) -> list[list[int]]:
        """The sets of essays that the pairs link, with the largest first."""
        linked = DisjointSet(essay for pair in self.pairs for essay in pair[:2])
        for pair in self.pairs:
            linked.merge(pair.essay, pair.other)
        return sorted(map(sorted, linked.subsets()), key=lambda group: (-len(group), group))


def find_overlap(
    essays: Sequence[str], sources: Sequence[str] = (), writers: Sequence[Hashable] | None = None
) -> Overlap:
    """Find the pairs of `essays` that share passages, other than those of `sources`.

    Both are texts as they were saved. `writers` has a key for each essay, and two with the same
    key are never a pair. `page.copies_page` shows the result.
    """
    _check_size([*essays, *sources])
    # A source's heading may be the very prompt that students repeat.
    whole_sources = ["\n".join([*p.set_aside, p.text]) for p in map(find_prose, sources)]
    return overlap_of_prose([find_prose(essay).text for essay in essays], whole_sources, writers)


def overlap_of_prose(
    texts: Sequence[str], sources: Sequence[str] = (), writers: Sequence[Hashable] | None = None
) -> Overlap:
    units = units_of([*texts, *sources])
    quoted = _quoted(units, len(texts))
    seeds, runs = Ngrams(units, _SEED_WORDS), Ngrams(units, COMMON_WORDS)
    free_seeds, free_runs = seeds.clear_of(quoted), runs.clear_of(quoted)
    seed_holders, run_holders = seeds.holders(free_seeds), runs.holders(free_runs)
    is_rare = (seed_holders > 1) & (seed_holders <= MOST_PAIRED)

    is_common = free_runs & (run_holders > MOST_PAIRED)
    families = _families(seeds, is_rare, quoted | runs.cover(is_common))
    is_common |= free_runs & (runs.holders(free_runs, families) >= MANY)
    groups = find_groups(seeds, runs, quoted, is_common, FEWEST_WORDS, ENOUGH_WORDS)
    is_common &= runs.clear_of(groups.passed)
    common = runs.cover(is_common)
    spans, ignored = _common_spans(runs, is_common, run_holders), quoted | common
    is_rare &= seeds.clear_of(groups.in_large)

    words = units.words_in_each()[: len(texts)]
    is_long = words >= FEWEST_WORDS

    def mostly(covered: np.ndarray) -> list[int]:
        is_mostly = units.words_in_each(covered)[: len(texts)] >= MOSTLY * words
        return np.flatnonzero(is_long & is_mostly).tolist()

    return Overlap(
        texts,
        units,
        ignored,
        pairs=_pairs(seeds, is_rare, ignored, groups.large, writers or range(len(texts))),
        common=_common_passages(seeds, free_seeds & (seed_holders >= MANY), spans),
        empty=np.flatnonzero(words == 0).tolist(),
        too_short=np.flatnonzero((words > 0) & ~is_long).tolist(),
        mostly_common=mostly(common),
        mostly_source=mostly(quoted),
    )


def compare(units: Units, ignored: np.ndarray, essay: int, other: int) -> tuple[Side, Side]:
    """Align two essays.

    What is ignored in either counts in neither, though a passage may run through it.
    """
    here, there = units.of(essay), units.of(other)
    sizes, other_sizes = units.sizes[here], units.sizes[there]
    counts, other_counts = ~ignored[here], ~ignored[there]
    numbers, other_numbers = np.zeros(len(sizes), np.int32), np.zeros(len(other_sizes), np.int32)
    same, other_same = np.zeros(len(sizes), bool), np.zeros(len(other_sizes), bool)
    number = 0
    for runs in shared_passages(units.codes[here].tolist(), units.codes[there].tolist()):
        if sum(run.length for run in runs) < _SHORTEST_PASSAGE:
            continue
        places = np.concatenate([np.arange(run.length) + run.start for run in runs])
        other_places = np.concatenate([np.arange(run.length) + run.other_start for run in runs])
        both = counts[places] & other_counts[other_places]
        if sizes[places[both]].sum() < _SHORTEST_PASSAGE * WORD_SIZE:
            continue
        number += 1
        numbers[places[0] : places[-1] + 1] = number
        other_numbers[other_places[0] : other_places[-1] + 1] = number
        numbers[places[~both]] = other_numbers[other_places[~both]] = 0
        same[places[both]] = other_same[other_places[both]] = True
    return (
        _side(numbers * counts, same, sizes),
        _side(other_numbers * other_counts, other_same, other_sizes),
    )


def _check_size(texts: Sequence[str]) -> None:
    so_far = accumulate(len(UNIT.findall(text)) for text in texts)
    if sum(map(len, texts)) > MAX_WORDS_IN_ALL and any(n > MAX_WORDS_IN_ALL for n in so_far):
        raise LimitError(
            f"These essays are past the limit of {MAX_WORDS_IN_ALL:,} words in all, or characters "
            "in a script without spaces. Compare one assignment at a time."
        )


def _quoted(units: Units, essays: int) -> np.ndarray:
    """Mark the units that are in a passage of a source. The sources follow the essays."""
    if units.texts == essays:
        return np.zeros(len(units.codes), bool)
    runs = Ngrams(units, _SOURCE_WORDS)
    return runs.cover(runs.holders(runs.owners >= essays) > 0)


def _families(seeds: Ngrams, is_rare: np.ndarray, ignored: np.ndarray) -> np.ndarray:
    """Give each essay a number that it shares with its whole copies."""
    units, clear = seeds.units, seeds.clear_of(ignored)
    words = units.words_in_each(~ignored)
    families = DisjointSet(range(units.texts))
    for essay, other in _candidates(
        seeds, is_rare & clear, _ENOUGH_OF_SEEDS * _counts(seeds, clear)
    ):
        least = max(_WHOLE_SHARE * max(words[essay], words[other]), FEWEST_WORDS)
        if min(words[essay], words[other]) < least or families.connected(essay, other):
            continue
        if all(side.words >= least for side in compare(units, ignored, essay, other)):
            families.merge(essay, other)
    return np.array([families[essay] for essay in range(units.texts)], np.int32)


def _pairs(
    seeds: Ngrams,
    is_rare: np.ndarray,
    ignored: np.ndarray,
    large: Sequence[Group],
    writers: Sequence[Hashable],
) -> list[Pair]:
    units, clear = seeds.units, seeds.clear_of(ignored)
    words, counted_words = units.words_in_each(), units.words_in_each(~ignored)
    needed = np.minimum(_ENOUGH_OF_SEEDS * _counts(seeds, clear), _ENOUGH_SEEDS)
    clear &= counted_words[seeds.owners] >= FEWEST_WORDS
    candidates = {(essay, other) for essay, other in _candidates(seeds, is_rare & clear, needed)}
    for group in large:
        for link in group.links(writers):
            shorter, longer = sorted(link, key=lambda essay: (words[essay], essay))
            candidates.add((shorter, longer))
    pairs = []
    for essay, other in candidates:
        if writers[essay] == writers[other]:
            continue
        side, other_side = compare(units, ignored, essay, other)
        # The lesser, so that a sentence written ten times in one essay counts once.
        same = min(side.same_words, other_side.same_words)
        if same >= np.clip(ENOUGH_SHARE * counted_words[essay], FEWEST_WORDS, ENOUGH_WORDS):
            share = round(side.words / float(words[essay]), 3)
            pairs.append(Pair(essay, other, share, math.ceil(side.words)))
    return sorted(pairs, key=lambda pair: (-pair.share, -pair.words, pair.essay, pair.other))


def _counts(seeds: Ngrams, among: np.ndarray) -> np.ndarray:
    """Count each essay's different seeds."""
    return np.diff(seeds.table(among).indptr)


def _side(passages: np.ndarray, is_same: np.ndarray, sizes: np.ndarray) -> Side:
    is_same &= passages > 0
    words, same_words = (int(sizes[among].sum()) / WORD_SIZE for among in (passages > 0, is_same))
    return Side(passages, is_same, words, same_words)


def _candidates(seeds: Ngrams, among: np.ndarray, needed: np.ndarray) -> list[list[int]]:
    """Find pairs with as many of these seeds in common as either needs, the shorter essay first.

    Each seed must be in few essays, which keeps the product of the table with itself sparse.
    """
    words, lengths = seeds.units.words_in_each(), np.diff(seeds.units.bounds)
    room = _ALIGNED_ANYWAY + _MOST_ALIGNED_TIMES * int(lengths.sum())
    found = []
    for essays, others, shared in _shared_counts(seeds.table(among)):
        is_first = np.where(
            words[essays] == words[others], essays < others, words[essays] < words[others]
        )
        kept = is_first & (shared >= np.minimum(needed[essays], needed[others]))
        found.append(np.column_stack([essays[kept], others[kept]]))
        room -= lengths[found[-1]].sum()
        if room < 0:
            raise LimitError(
                "These essays share passages with too many others to be compared pair by pair. "
                "Give the texts that they draw on with --source, or divide the essays."
            )
    return np.concatenate(found).tolist()


def _shared_counts(table: sparse.csr_array) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    transposed = table.T.tocsr()
    for first in range(0, table.shape[0], _ESSAYS_AT_ONCE):
        product = (table[first : first + _ESSAYS_AT_ONCE] @ transposed).tocoo()
        yield product.row + first, product.col, product.data


def _common_spans(runs: Ngrams, among: np.ndarray, holders: np.ndarray) -> np.ndarray:
    """Find the ends of each stretch of these runs, cut where their holders change sharply.

    Without the cuts, a paragraph that five essays have after the prompt would pass for part of it.
    """
    starts, ends, counts = runs.starts[among], runs.ends[among], holders[among]
    opens = runs.openers(among)
    falls = ~opens & (np.roll(counts, 1) >= _SHARP_CHANGE * counts)
    rises = ~opens & (counts >= _SHARP_CHANGE * np.roll(counts, 1))
    # Runs overlap, and the words at a cut go to the side that more essays have.
    firsts = np.where(falls, np.roll(ends, 1), starts)
    lasts = np.roll(np.where(rises, starts, np.roll(ends, 1)), -1)
    opens |= falls | rises
    return np.column_stack([firsts[opens], lasts[np.roll(opens, -1)]])


def _common_passages(seeds: Ngrams, among: np.ndarray, spans: np.ndarray) -> list[CommonPassage]:
    """List the spans, longest first, without those that have half their seeds in longer ones."""
    units, table = seeds.units, seeds.table(among).tocsc()
    starts, ends, numbers = seeds.starts[among], seeds.ends[among], seeds.numbers[among]
    spans = spans[np.argsort(spans[:, 0] - spans[:, 1], kind="stable")]
    firsts, lasts = (
        np.searchsorted(starts, spans[:, 0]),
        np.searchsorted(ends, spans[:, 1], "right"),
    )
    is_listed = np.zeros(seeds.distinct, bool)
    passages = []
    for (start, end), first, last in zip(spans.tolist(), firsts, lasts, strict=True):
        inside = numbers[first:last]
        if 2 * is_listed[inside].sum() >= len(inside):
            continue
        inside = np.unique(inside)
        is_listed[inside] = True
        essays, held = np.unique(table[:, inside].indices, return_counts=True)
        holders = essays[2 * held >= len(inside)].tolist()
        essay = int(units.owners[start])
        offset, words = int(units.bounds[essay]), int(units.sizes[start:end].sum()) // WORD_SIZE
        passages.append(
            CommonPassage(
                essay, start - offset, end - offset, words, holders, len(essays) - len(holders)
            )
        )
    return sorted(passages, key=lambda passage: -passage.words)
