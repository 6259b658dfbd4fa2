import math

import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from aes_lightning import InputError
from aes_lightning.metrics import QuadraticWeightedKappa, qwk
from tests.running import read_json


def by_class(a, b, *scale, batch=3):
    metric = QuadraticWeightedKappa(*scale)
    for start in range(0, len(a), batch):
        metric.update(
            torch.tensor(a[start : start + batch]), torch.tensor(b[start : start + batch])
        )
    return float(metric.compute())


def test_other_projects_cases(shared):
    reference = read_json(shared / "reference/kappa.json")
    assert len(reference["cases"]) == 18
    for case in reference["cases"]:
        expected = pytest.approx(case["qwk"], abs=reference["tolerance"])
        for a, b in ((case["a"], case["b"]), (case["b"], case["a"])):
            assert qwk(a, b) == expected
            assert by_class(a, b, min(a + b), max(a + b)) == expected


@given(
    pairs=st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8)), min_size=1, max_size=40),
    low=st.integers(-5, 5),
    step=st.sampled_from([1, 0.5, 0.1, 10]),
)
def test_equals_scikit_learn_on_any_scale(pairs, low, step):
    a, b = zip(*pairs, strict=True)
    assume(len({*a, *b}) > 1)
    expected = cohen_kappa_score(a, b, labels=list(range(9)), weights="quadratic")
    a, b = ([low + category * step for category in rater] for rater in (a, b))
    assert qwk(a, b) == pytest.approx(expected, abs=1e-9)
    assert by_class(a, b, low, low + 8 * step, step) == pytest.approx(expected, abs=1e-6)


def test_a_category_that_nobody_used_still_counts():
    assert qwk([-2, -1, 0, 2, 2, -2], [-1, -1, 0, 2, 0, -2]) == pytest.approx(0.810127, abs=1e-6)


@pytest.mark.parametrize("scores", [[], [3], [3, 3, 3], [0.1] * 7])
def test_undefined_is_nan(scores):
    assert math.isnan(qwk(scores, scores))
    assert math.isnan(by_class(scores, scores, 0, 4, 0.1))


def test_one_score_for_all_is_exactly_zero():
    assert qwk([0.1, 0.2, 0.7], [0.3, 0.3, 0.3]) == 0


def test_the_class_rounds_predictions_to_the_scale():
    assert by_class([0.2, 1.74, 2.3, 9.0], [1, 1.5, 2.5, 3], 1, 3, 0.5) == 1


def test_the_class_sums_counts_across_processes():
    mine, theirs = QuadraticWeightedKappa(1, 3), QuadraticWeightedKappa(1, 3)
    mine.update(torch.tensor([1, 1]), torch.tensor([1, 1]))
    theirs.update(torch.tensor([2]), torch.tensor([1]))
    theirs.update(torch.tensor([3]), torch.tensor([3]))
    mine.merge_state(theirs)
    assert float(mine.compute()) == pytest.approx(qwk([1, 1, 2, 3], [1, 1, 1, 3]))


@pytest.mark.parametrize(("a", "b"), [([1, 2], [1]), ([1, math.nan], [1, 2]), ([[1, 2]], [[1]])])
def test_scores_that_do_not_pair_up_are_refused(a, b):
    with pytest.raises(InputError):
        qwk(a, b)
    with pytest.raises(InputError):
        by_class(a, b, 1, 3)


@pytest.mark.parametrize("target", [1.5, 4, math.nan])
def test_a_target_off_the_scale_is_refused(target):
    with pytest.raises(InputError, match="not on the scale 1 to 3"):
        by_class([1], [target], 1, 3)
