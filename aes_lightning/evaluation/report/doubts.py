"""Whether the columns are what they seem: odd values, odd columns, and what the raters gave."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.stats import binomtest

from aes_lightning.evaluation.report.ratings import Row, ScoreColumns, Section, scored_once
from aes_lightning.intake.outliers import OutlierFilter
from aes_lightning.intake.scales import on_steps
from aes_lightning.text.phrases import listed

NAME_BOTH = "If it was made from two raters' scores, name both, with --rater1 and --rater2."
# Fewer double-scored essays than this may differ widely by chance.
_TO_COMPARE = 10
# Fewer essays than this may all have one score.
_TO_VARY = 5


def filtered(
    rows: Sequence[Row], outliers: OutlierFilter, *, is_comparable: bool = True
) -> list[Row]:
    """Make NaN of what is no score in one prompt's rows, and mark those with a doubted value."""
    scores = ScoreColumns.of(rows)
    places = [row.place or f"essay {row.prediction.id}" for row in rows]
    is_odd = outliers.apply(scores._asdict(), places, is_comparable=is_comparable)
    columns = (scores.human, scores.raw, scores.first, scores.second, is_odd)
    return [
        row.predicting(human=human, raw=raw)._replace(first=first, second=second, is_odd=odd)
        for row, human, raw, first, second, odd in zip(
            rows, *(column.tolist() for column in columns), strict=True
        )
    ]


def column_doubts(sections: Sequence[Section]) -> list[str]:
    """Say where a column does not vary, or the system seems to use another scale."""
    several = [section for section in sections if len(section.rows) >= _TO_VARY]
    doubts = []
    if found := [s for s in several if s.is_comparable and np.ptp(s.scores.score) == 0]:
        doubts.append(f"The system gives one score to all essays: {_names(found)}.")
    if found := [s for s in several if np.ptp(s.scores.human) == 0]:
        doubts.append(
            f"The raters give one score to all essays, so QWK is undefined: {_names(found)}."
        )
    if found := [s for s in sections if not s.is_comparable]:
        human, raw = found[0].scores.human, found[0].scores.raw
        doubts.append(
            f"The system seems to use another scale than the raters: {_names(found)}. "
            f"Its scores run from {raw.min():.3g} to {raw.max():.3g}, and theirs from "
            f"{human.min():g} to {human.max():g}. Put both on one scale or, if they are, "
            "state it with --low and --high."
        )
    return doubts


def with_raters(
    sections: Sequence[Section], advice: str = NAME_BOTH
) -> tuple[list[Section], list[str]]:
    """Find how the two raters' scores stand to each section's human score.

    Doubts about that are given too, each of which ends with `advice`.
    """
    related = list(map(_related, sections))
    apart = [section for section in related if _raters_are_apart(section)]
    ready = [
        replace(s, rows=scored_once(s.rows), rater_weight=1, rater_step=None) if s in apart else s
        for s in related
    ]
    doubts = []
    if apart:
        doubts.append(
            "The second rater's scores seem to be on another scale than the human score, and are "
            f"not used: {_names(apart)}. {advice}"
        )
    if resolved := list(filter(_looks_resolved, ready)):
        doubts.append(
            "The human score seems to have been made from the second rater's, which would "
            f"overstate the raters' agreement: {_names(resolved)}. {advice}"
        )
    return ready, doubts


def _related(section: Section) -> Section:
    """Find whether the human score is the first rater's, the two's sum, or lies between them."""
    twice, step = section.scores.twice, section.scale.step
    if np.array_equal(twice.human, twice.first):
        return section
    total = twice.first + twice.second
    if np.abs(twice.human - total).mean() < np.abs(twice.human - total / 2).mean():
        return replace(section, rater_weight=2, rater_step=step)
    # A mean of two whole scores is in half points, which neither rater could give.
    is_halved = on_steps(np.append(twice.first, twice.second), 0, 2 * step).all()
    return replace(section, rater_step=2 * step if is_halved else step)


def _raters_are_apart(section: Section) -> bool:
    twice = section.scores.twice
    if twice.first.size < _TO_COMPARE:
        return False
    spread = max(section.scores.human.std(), section.scale.step)
    offsets = twice.human - section.rater_weight * np.stack([twice.first, twice.second])
    return bool(np.abs(np.median(offsets, axis=1)).max() > spread)


def _looks_resolved(section: Section) -> bool:
    """Tell whether the human score looks like the mean or the higher of two raters' scores.

    Their mean has finer steps than either, and the higher is never below the second's.
    """
    twice = section.scores.twice
    differences = (twice.human - twice.second)[twice.human != twice.second]
    if section.is_resolved or differences.size < _TO_COMPARE:
        return False
    coarser = 2 * section.scale.step
    if on_steps(twice.second, 0, coarser).all() and on_steps(twice.human, 0, coarser).mean() < 0.9:
        return True
    above = int(np.sum(differences > 0))
    return above >= 0.8 * differences.size and binomtest(above, differences.size).pvalue < 0.001


def _names(sections: Sequence[Section]) -> str:
    return listed(section.name for section in sections)
