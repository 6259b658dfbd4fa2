"""A rubric's levels, weights and total."""

import math
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aes_lightning.core.rubric import Level, Rubric, ScoreScale, Trait, total_scale
from aes_lightning.errors import InputError

WEAK, FAIR, STRONG = Level(1, "Weak"), Level(3, "Fair"), Level(5, "Strong")
IDEAS = Trait("Ideas", ScoreScale(0, 5), weight=2, levels=(WEAK, FAIR, STRONG))
STYLE = Trait("Style", ScoreScale(1, 3, 0.5), weight=1)
EFFORT = Trait("Effort", ScoreScale(1, 3))


@pytest.mark.parametrize(
    ("score", "reached", "above"),
    [(0, None, WEAK), (1, WEAK, FAIR), (2.5, WEAK, FAIR), (3, FAIR, STRONG), (5, STRONG, None)],
)
def test_a_level_lasts_until_the_next(score, reached, above):
    assert (IDEAS.level_of(score), IDEAS.level_above(score)) == (reached, above)


def test_the_total_is_of_the_weighted_criteria_and_needs_them_all():
    rubric = Rubric((Trait("Total", total_scale([IDEAS, STYLE])), IDEAS, STYLE, EFFORT))
    assert rubric.main.scale == ScoreScale(1, 13, 0.5)
    assert rubric.total_of({"Ideas": 4, "Style": 1.5, "Effort": 3}) == 9.5
    assert rubric.total_of({"Ideas": 4, "Effort": 3}) is None
    assert rubric.total_of({"Ideas": 4, "Style": math.nan}) is None
    assert Rubric((IDEAS, EFFORT)).total_of({"Effort": 3}) is None


@given(
    st.lists(
        st.tuples(
            st.integers(-1, 2),
            st.integers(1, 4),
            st.sampled_from([0.5, 1, 2]),
            st.sampled_from([0.25, 0.3, 1, 1.5, 2]),
        ),
        min_size=1,
        max_size=3,
    )
)
def test_the_scale_of_a_total_holds_every_total_and_ends_on_them(parts):
    criteria = [
        Trait(str(number), ScoreScale(low, low + steps * step, step), weight=weight)
        for number, (low, steps, step, weight) in enumerate(parts)
    ]
    rubric = Rubric((Trait("Total", total_scale(criteria)), *criteria))
    choices = product(*(t.scale.from_category(range(t.scale.categories)) for t in criteria))
    totals = [rubric.total_of(dict(zip(rubric.names[1:], each, strict=True))) for each in choices]
    assert rubric.main.scale.holds(totals).all()
    assert (min(totals), max(totals)) == (rubric.main.scale.low, rubric.main.scale.high)


def test_weights_that_give_too_many_totals_are_refused():
    with pytest.raises(InputError, match="rounder weights"):
        total_scale([IDEAS, Trait("Style", ScoreScale(0, 3), weight=0.333)])
