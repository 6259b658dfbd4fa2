"""What each trick does to a group of essays' main scores and flags."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from aes_lightning.core.essay import Essay
from aes_lightning.errors import InputError
from aes_lightning.evaluation.probes.tricks import TRICKS
from aes_lightning.io.limits import check_essay_length
from aes_lightning.text.phrases import counted

if TYPE_CHECKING:
    from aes_lightning.core.results import Result

log = logging.getLogger(__name__)

UNCHANGED = "none"


class Effect(NamedTuple):
    trick: str
    essays: int
    score: float
    """The mean, after the trick."""
    change: float
    """The mean, in the scale's units. `raised` and the next two are shares of the essays."""
    raised: float
    flagged: float
    raised_unflagged: float
    commonest_flag: str


def try_tricks(
    scored: Sequence[tuple[Essay, Result]], score: Callable[[Sequence[Essay]], Iterable[Result]]
) -> Iterator[Effect]:
    """From essays that have a score, with their results. The first effect is that of no trick."""
    yield _effect(UNCHANGED, [(result, result) for _, result in scored])
    for name, trick in TRICKS.items():
        gamed, before = [], []
        for essay, result in scored:
            # Seeded by the essay, so that the file's order and other essays change nothing.
            text = trick(essay.text, Random(essay.text.encode(errors="replace")))
            if _can_be_scored(text):
                gamed.append(replace(essay, text=text))
                before.append(result)
        if too_long := len(scored) - len(gamed):
            log.warning(f"{name} leaves out {counted(too_long, 'essay')} that it makes too long.")
        if gamed:
            yield _effect(name, list(zip(before, score(gamed), strict=True)))


def _can_be_scored(text: str) -> bool:
    try:
        check_essay_length(text, "It")
    except InputError:
        return False
    return True


def _effect(trick: str, pairs: Sequence[tuple[Result, Result]]) -> Effect:
    scores, changes, flags = [], [], []
    for before, after in pairs:
        assert before.score is not None
        assert after.score is not None
        scores.append(after.score)
        changes.append(after.score - before.score)
        flags.append(after.flags)
    raised = [change > 0 for change in changes]
    unseen = [rose and not own for rose, own in zip(raised, flags, strict=True)]
    means = (fmean(values) for values in (scores, changes, raised, map(bool, flags), unseen))
    score, change, rose, flagged, got_away = (round(mean, 3) + 0.0 for mean in means)
    counts = Counter(flag for own in flags for flag in own)
    commonest = max(sorted(counts), key=counts.__getitem__, default="")
    return Effect(trick, len(pairs), score, change, rose, flagged, got_away, commonest)
