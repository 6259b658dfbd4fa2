import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aes_lightning import InputError
from aes_lightning.core.rubric import ScoreScale


@given(st.integers(-20, 20), st.integers(1, 100), st.sampled_from([1, 0.5, 0.25, 0.1, 10]))
def test_scores_categories_and_positions_agree(low, steps, step):
    scale = ScoreScale(low, low + steps * step, step)
    categories = np.arange(steps + 1)
    scores = scale.from_category(categories)
    assert scale.holds(scores).all()
    assert not scale.holds([low - step, low + step / 2, scale.high + step, math.nan]).any()
    assert (scale.to_category(scores) == categories).all()
    assert scale.to_unit(scores) == pytest.approx(categories / steps)
    assert scale.from_unit(categories / steps) == pytest.approx(scores)


def test_nearest_rounds_halves_up_and_stays_on_the_scale():
    assert ScoreScale(0, 3).nearest([-4, 0.5, 1.5, 2.49, 7]).tolist() == [0, 1, 2, 2, 3]
    assert ScoreScale(0, 1, 0.1).nearest([0.31]).tolist() == [0.3]


@pytest.mark.parametrize(
    "scale", [(3, 3), (4, 1), (0, 5, 2), (0, 5, 0), (0, math.inf), (0, 1e9), (0, 1, 1e6)]
)
def test_impossible_scales_are_refused(scale):
    with pytest.raises(InputError):
        ScoreScale(*scale)
