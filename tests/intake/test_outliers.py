"""The rule for values that are no scores, or may be none."""

import numpy as np
import pytest

from aes_lightning.intake.grades import StatedScale
from aes_lightning.intake.outliers import Oddity, odd_scores, summary_rows

USUAL = [1, 2, 3, 3, 4, 4, 5, 6] * 10


def oddities(scores, beside=None, **stated):
    scores = np.array(scores, dtype=float)
    found = odd_scores(scores, StatedScale(**stated), beside)
    return {value: oddity for oddity, places in found.items() for value in scores[places]}


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ([98, 99, -99], Oddity.CODE),
        ([99] * 40, Oddity.CODE),
        ([35], Oddity.CODE),
        ([9, 9], Oddity.APART),
        ([0], Oddity.APART),
        ([-1], Oddity.APART),
        ([2.5, 3.5], Oddity.BETWEEN_STEPS),
    ],
)
def test_each_kind(more, expected):
    assert oddities([*USUAL, np.nan, *more]) == dict.fromkeys(more, expected)


def test_a_stated_scale_settles_every_doubt():
    assert oddities([*USUAL, 0, 2.5, 99], low=0, high=100, step=0.5) == {}
    assert oddities([*USUAL, 0, 7], low=1, high=6) == dict.fromkeys((0, 7), Oddity.OFF_STATED_SCALE)


@pytest.mark.parametrize(
    ("low", "high", "step"), [(0, 3, 1), (1, 6, 1), (1, 5, 0.5), (0, 100, 1), (0, 1000, 40)]
)
def test_no_honest_score_is_left_out(low, high, step):
    rng = np.random.default_rng(0)
    for essays in [3, 5, 10, 30, 300] * 40:
        shares = rng.beta(*rng.uniform(2, 8, 2), size=essays)
        scores = low + np.round(shares * (high - low) / step) * step
        assert all(oddity.may_be_real for oddity in oddities(scores).values()), scores


def summaries(*rows):
    return summary_rows([row[:1] for row in rows], np.array([row[1:] for row in rows], dtype=float))


def test_summary_rows():
    body = [(f"student {n}", score, score) for n, score in enumerate(USUAL)]
    ends = [("Class average:", 3.5, 3.5), ("TOTAL", 280, 280)]
    assert summaries(("Points Possible", 6, 6), *body, *ends) == [0, 81, 82]
    assert summaries(*body[:40], ("Subtotal", 140, 140), *body[40:], ("Subtotal", 140, 140)) == [
        40,
        81,
    ]
    assert summaries(*body, ("", 3.5, 3.5)) == summaries(*body, ("Yhteensä", 280, 280)) == [80]


def test_a_student_or_a_group_is_no_summary():
    body = [("Average" if n % 3 == 0 else "High", score, score) for n, score in enumerate(USUAL)]
    assert summaries(*body, ("Average", 3.5, 3)) == summaries(*body, ("Max", 6, 6)) == []
    assert summaries(("High", 1, 1), ("Average", 2, 2), ("High", 3, 3)) == []
