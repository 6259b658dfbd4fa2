"""No named feature keeps a weight of an absurd sign, under either protocol."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge as TheirRidge

import aes_lightning
from aes_lightning.intake.corpora import SAMPLE_FILE
from aes_lightning.training.linear.solvers import (
    Coordinates,
    Ridge,
    Signs,
    kernel_of,
    ridge_path,
    ridge_with_signs,
)

# The second is a mistake that helps. The third rises with the scores, but only as the first does.
SIGNS = Signs(np.array([2, 3, 4]), np.array([False, True, False]))


def essays(width):
    rng = np.random.default_rng(width)
    vectors = rng.normal(size=(60, width)) / width**0.5
    vectors[:, 2:5] = rng.normal(size=(60, 3))
    vectors[:, 4] = vectors[:, 2] + vectors[:, 4] / 2
    targets = vectors[:, 2:5] @ [3, 1, -1] + rng.normal(size=60) / 4
    without = vectors.copy()
    without[:, 3:5] = 0
    return sparse.csr_array(vectors), targets, without


@pytest.mark.parametrize("width", [8, 200])
@pytest.mark.parametrize("with_kernel", [False, True])
def test_holdout_gives_the_exact_fit_without_the_wrong_features(width, with_kernel):
    vectors, targets, without = essays(width)
    kernel = kernel_of(vectors) if with_kernel else None
    [free] = ridge_path(vectors, targets, [2], kernel)
    assert free[1][3] > 0 > free[1][4]
    weights, bias = ridge_with_signs(vectors, targets, free, SIGNS, kernel)
    theirs = TheirRidge(2).fit(without, targets)
    assert [*weights, bias] == pytest.approx([*theirs.coef_, theirs.intercept_], abs=1e-3)


@pytest.mark.parametrize("width", [8, 200])
def test_cv_gives_the_exact_fit_without_the_wrong_features(width):
    vectors, targets, without = essays(width)
    coordinates = Coordinates(vectors, SIGNS)
    fit = Ridge(coordinates.values, np.arange(60) // 2, [2]).fit(targets, np.zeros(60), SIGNS)
    theirs = TheirRidge(2).fit(without, targets)
    assert coordinates.on_vectors(fit.weights) == pytest.approx(theirs.coef_, abs=1e-5)
    assert fit.bias == pytest.approx(theirs.intercept_, abs=1e-5)
    rest = TheirRidge(2).fit(without[2:], targets[2:])
    assert fit.left_out[:2] == pytest.approx(rest.predict(without[:2]), abs=0.1)


@pytest.mark.parametrize("protocol", ["cv", "holdout"])
def test_mistakes_earn_nothing_even_where_the_grades_reward_them(protocol):
    frame = pd.read_csv(SAMPLE_FILE)[:60]

    def weights_of_mistakes(*overrides):
        scorer = aes_lightning.fit(
            frame["essay"], 7 - frame["overall"], protocol=protocol, overrides=overrides
        )
        signs = Signs.of(scorer.model.encoder)
        return scorer.model.head.linear.weight[0, signs.columns[signs.is_mistake]].detach()

    assert weights_of_mistakes().max() < 1e-7
    assert weights_of_mistakes("objective.signs=false").max() > 0.01
