"""Telling a passage that a group passed around from a task or a source that we were not given.

Students quote a source each in their own way, so for every essay with a long stretch of it, others
have only a phrase. Those who have a passage that was passed around have all of it.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage, sparse
from scipy.cluster.hierarchy import DisjointSet

from aes_lightning.evaluation.copies.ngrams import Ngrams
from aes_lightning.text.repeats import WORD_SIZE

# Up to this many essays with one passage make every pair. Beyond it, pairs would be too many.
MOST_PAIRED = 10
# An essay is mostly made of whatever covers this share of its words.
MOSTLY = 0.8

# For each essay with a long stretch of a passage that was passed around, so few have just a phrase.
_WITH_PHRASE = 0.05
# In units. Quotations end at a sentence's ends, so phrases of a source miss the middle of some.
_NEARBY = 6
# In units: the longest edit that does not end a stretch.
_LONGEST_EDIT = 6
# The task is what half of the class opens with, after a title at most, or nearly all have anywhere.
_LONGEST_TITLE, _NEARLY_ALL = 15, 0.9


class Group(NamedTuple):
    """Essays that each share a long stretch with one of them."""

    centre: int
    others: list[int]

    def links(self, writers: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
        """Link each essay to one by another writer, where there is one."""
        writer = writers[self.centre]
        second = next((essay for essay in self.others if writers[essay] != writer), self.centre)
        for essay in self.others:
            yield essay, second if writers[essay] == writer else self.centre


class Groups(NamedTuple):
    passed: np.ndarray
    """For each unit, whether it is in a passage that was passed around."""
    in_large: np.ndarray
    """The same, for the `large` groups alone."""
    large: list[Group]
    """The groups of more than `MOST_PAIRED` essays."""


class _Spans(NamedTuple):
    """Parts of one essay, counted in its units, each with another essay that has it too."""

    holders: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    def where(self, among: np.ndarray) -> "_Spans":
        return _Spans(*(column[among] for column in self))

    def joined(self, gap: int) -> tuple["_Spans", np.ndarray]:
        """Join each holder's spans that are close, and tell which new span each went into."""
        opens = np.ones(len(self.holders), bool)
        opens[1:] = (np.diff(self.holders) != 0) | (self.starts[1:] > self.ends[:-1] + gap)
        lasts = np.roll(opens, -1)
        return _Spans(self.holders[opens], self.starts[opens], self.ends[lasts]), opens.cumsum() - 1

    def depth(self, length: int) -> np.ndarray:
        """Count the spans that each of the essay's units is in."""
        opened, closed = (np.bincount(at, minlength=length + 1) for at in (self.starts, self.ends))
        return np.cumsum(opened - closed)[:-1]


def find_groups(
    seeds: Ngrams,
    runs: Ngrams,
    quoted: np.ndarray,
    is_common: np.ndarray,
    fewest_words: int,
    enough_words: int,
) -> Groups:
    """Find which of the common runs were passed around, and among whom.

    A stretch is long with `enough_words`, or with `fewest_words` that are most of both essays.
    Each common passage is looked at from one essay that has it, so the work grows with the number
    of its holders and not of their pairs.
    """
    units = seeds.units
    given = quoted | runs.cover(_of_task(runs, is_common, units.words_in_each() >= fewest_words))
    words = units.words_in_each(~given)
    free_seeds, is_common = seeds.clear_of(given), is_common & runs.clear_of(given)
    seed_table, run_table = seeds.table(free_seeds).tocsc(), runs.table(is_common).tocsc()
    groups = Groups(np.zeros_like(given), np.zeros_like(given), [])
    is_judged, linked = np.zeros(runs.distinct, bool), DisjointSet(range(units.texts))

    for centre in _by_longest_stretch(runs, is_common):
        here, mine = units.of(centre), runs.of(centre)
        is_new = is_common[mine] & ~is_judged[runs.numbers[mine]]
        is_new &= ~groups.passed[runs.starts[mine]] & ~groups.passed[runs.ends[mine] - 1]
        if not is_new.any():
            continue
        is_judged[runs.numbers[mine]] = True
        length = here.stop - here.start
        reached = np.concatenate([[0], np.cumsum(units.sizes[here])]) / WORD_SIZE

        same, _ = _held(seeds, seed_table, centre).joined(0)
        stretches, which = same.joined(_LONGEST_EDIT)
        same_words = np.bincount(which, reached[same.ends] - reached[same.starts])
        longer = np.maximum(words[stretches.holders], words[centre])
        long = stretches.where(same_words >= np.clip(MOSTLY * longer, fewest_words, enough_words))
        phrases, _ = _held(runs, run_table, centre).joined(0)
        partial = phrases.where(~_is_within(phrases, long, length))

        spanned = np.bincount(long.holders, reached[long.ends] - reached[long.starts], units.texts)
        is_copy = spanned >= MOSTLY * np.maximum(words, words[centre])
        whole, copies = long.depth(length), long.where(is_copy[long.holders]).depth(length)
        is_passed = _is_passed(whole, copies, partial.depth(length))
        so_far = np.concatenate([[0], np.cumsum(is_passed)])
        members = np.unique(long.holders[so_far[long.ends] > so_far[long.starts]]).tolist()
        starts, ends = (at[seeds.of(centre)] - here.start for at in (seeds.starts, seeds.ends))
        passed = seeds.numbers[seeds.of(centre)][so_far[ends] - so_far[starts] == ends - starts]
        is_large = whole[is_passed].max(initial=0) > MOST_PAIRED
        for member in members:
            covered = _covered(seeds, member, passed)
            groups.passed[units.of(member)] |= covered
            if is_large:
                groups.in_large[units.of(member)] |= covered
        if is_large:
            # Edited copies are met again from each that has a part which the first one lacked.
            others = [essay for essay in members if not linked.connected(centre, essay)]
            for essay in others:
                linked.merge(centre, essay)
            groups.large.append(Group(centre, others))
    return groups


def _is_passed(whole: np.ndarray, copies: np.ndarray, partial: np.ndarray) -> np.ndarray:
    """Judge each unit by how many have it: in a long stretch, in a whole copy, or in a phrase."""
    nearby = ndimage.maximum_filter1d(partial, 2 * _NEARBY + 1)
    is_unquoted = (whole > 1) & (nearby <= np.maximum(_WITH_PHRASE * whole, 1))
    return is_unquoted | (copies > 1 + partial)


def _of_task(runs: Ngrams, is_common: np.ndarray, is_essay: np.ndarray) -> np.ndarray:
    """Mark the runs that most of the class has beside text of its own, as it has the task."""
    units = runs.units
    essays = np.count_nonzero(is_essay[np.unique(runs.owners)])
    is_wide = is_common & (runs.holders(is_common) > essays / 2)
    if not is_wide.any():
        return is_wide
    has_more = units.words_in_each(runs.cover(is_wide)) < MOSTLY * units.words_in_each()
    is_wide &= has_more[runs.owners]
    opens = runs.openers(is_wide)
    places = (runs.starts - units.bounds[runs.owners])[is_wide][opens]
    is_opening = is_wide.copy()
    is_opening[is_wide] = (places <= _LONGEST_TITLE)[opens.cumsum() - 1]
    return (runs.holders(is_opening) > essays / 2) | (runs.holders(is_wide) >= _NEARLY_ALL * essays)


def _by_longest_stretch(runs: Ngrams, among: np.ndarray) -> list[int]:
    """List the essays that have some of these runs, by the most that they have in a row."""
    opens = runs.openers(among)
    lengths = runs.ends[among][np.roll(opens, -1)] - runs.starts[among][opens]
    owners = runs.owners[among][opens][np.argsort(-lengths, kind="stable")]
    return list(dict.fromkeys(owners.tolist()))


def _held(ngrams: Ngrams, table: sparse.csc_array, essay: int) -> _Spans:
    """Find who has each of an essay's n-grams, in the order of the holders and then of the text."""
    mine, offset = ngrams.of(essay), ngrams.units.bounds[essay]
    found = table[:, ngrams.numbers[mine]].tocoo()
    order = np.lexsort((found.col, found.row))
    starts, ends = (at[mine][found.col[order]] - offset for at in (ngrams.starts, ngrams.ends))
    return _Spans(found.row[order].astype(np.int64), starts, ends)


def _is_within(spans: _Spans, others: _Spans, length: int) -> np.ndarray:
    """Mark the spans that start within one of the others that has the same holder."""
    places = spans.holders * length + spans.starts
    opened = (others.holders * length + others.starts).searchsorted(places, "right")
    return opened > (others.holders * length + others.ends).searchsorted(places, "right")


def _covered(seeds: Ngrams, essay: int, numbers: np.ndarray) -> np.ndarray:
    """Mark an essay's units that are in these seeds, or in a small edit between two."""
    mine, here = seeds.of(essay), seeds.units.of(essay)
    among = np.isin(seeds.numbers[mine], numbers)
    starts, ends = (at[mine][among] - here.start for at in (seeds.starts, seeds.ends))
    spans, _ = _Spans(np.zeros(len(starts), int), starts, ends).joined(_LONGEST_EDIT)
    return spans.depth(here.stop - here.start) > 0
