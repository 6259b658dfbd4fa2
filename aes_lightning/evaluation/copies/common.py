"""Listing the passages that many essays share, each once, with the essays that have it."""

from typing import NamedTuple

import numpy as np

from aes_lightning.evaluation.copies.ngrams import Ngrams
from aes_lightning.text.repeats import WORD_SIZE

_SHARP_CHANGE = 1.5


class CommonPassage(NamedTuple):
    essay: int
    """The essay that it is quoted from, whose units `start` and `end` count."""
    start: int
    end: int
    words: int
    holders: list[int]
    """The essays with half of it or more."""
    partial_holders: int
    """How many more have a phrase of it."""


def common_spans(runs: Ngrams, among: np.ndarray, holders: np.ndarray) -> np.ndarray:
    """The start and end of each stretch of these runs, cut where their holders change sharply.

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


def common_passages(seeds: Ngrams, among: np.ndarray, spans: np.ndarray) -> list[CommonPassage]:
    """The longest first. A span is left out if half of its seeds are in longer ones."""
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
        own = numbers[first:last]
        if 2 * is_listed[own].sum() >= len(own):
            continue
        own = np.unique(own)
        is_listed[own] = True
        essays, held = np.unique(table[:, own].indices, return_counts=True)
        holders = essays[2 * held >= len(own)].tolist()
        essay = int(units.owners[start])
        offset, words = int(units.bounds[essay]), int(units.sizes[start:end].sum()) // WORD_SIZE
        passages.append(
            CommonPassage(
                essay, start - offset, end - offset, words, holders, len(essays) - len(holders)
            )
        )
    return sorted(passages, key=lambda passage: -passage.words)
