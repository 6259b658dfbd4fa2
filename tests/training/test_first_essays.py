import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import aes_lightning
from aes_lightning.intake.corpora import SAMPLE_FILE
from aes_lightning.training.first_essays import FIRST_ESSAYS, first_to_grade
from aes_lightning.training.linear.solvers import Ridge
from aes_lightning.training.pool import prior_ranking
from aes_lightning.training.settings.composition import compose_settings

RANKING = np.random.default_rng(0).permutation(30).tolist()
SAMPLE = pd.read_csv(SAMPLE_FILE)[:30]


def test_five_span_the_class_and_the_middling_one_comes_first():
    ranks = [RANKING[essay] for essay in first_to_grade(RANKING)]
    assert ranks[0] in (14, 15)
    assert [rank // 6 for rank in sorted(ranks)] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("size", [1, 3, 5, 6, 7, 12, 30])
@pytest.mark.parametrize("is_tied", [False, True])
def test_grading_one_that_was_offered_leaves_the_others_as_they_were(size, is_tied):
    ranking = [0] * size if is_tied else RANKING[:size]
    offered = first_to_grade(ranking)
    assert len(set(offered)) == min(size, FIRST_ESSAYS)
    for done in range(len(offered) + 1):
        assert first_to_grade(ranking, offered[:done]) == offered[done:]


def test_after_weak_essays_it_asks_for_stronger_ones():
    weakest = [RANKING.index(rank) for rank in range(3)]
    assert min(RANKING[essay] for essay in first_to_grade(RANKING, weakest)) >= 18


def test_one_that_is_passed_over_gives_way_to_its_neighbour():
    first, *others = first_to_grade(RANKING)
    instead, *rest = first_to_grade(RANKING, passed_over=[first])
    assert (abs(RANKING[instead] - RANKING[first]), rest) == (1, others)


def test_nothing_is_left_to_offer():
    assert first_to_grade([]) == []
    assert first_to_grade(RANKING, graded=range(6)) == []
    assert first_to_grade([1, 2, 3], graded=[0], passed_over=[1, 2]) == []


def test_asking_loads_no_torch():
    code = "import sys, aes_lightning.training.first_essays; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def ranked(texts, cache, *overrides):
    return prior_ranking(texts, compose_settings(["protocol=cv", f"cache_dir={cache}", *overrides]))


def test_the_prior_ranks_ungraded_essays_in_the_order_given(tmp_path):
    texts = list(SAMPLE["essay"])
    ranking = ranked(texts, tmp_path)
    assert np.corrcoef(ranking, SAMPLE["overall"])[0, 1] > 0.5
    assert ranked([*texts[::-1], texts[0]], tmp_path).tolist() == [*ranking[::-1], ranking[0]]
    assert ranking.tolist() != ranked(texts, tmp_path, "prior=none").tolist()


@pytest.mark.parametrize("texts", [[], [""], ["Yes, it does.", "", "No."]])
def test_without_a_prior_essays_are_ranked_by_length(texts, tmp_path):
    assert ranked(texts, tmp_path).tolist() == [len(text.split()) for text in texts]


def test_a_trait_with_one_score_throughout_is_given_that_score():
    random = np.random.default_rng(0)
    values, prior = random.normal(size=(30, 4)), random.normal(size=30)
    fit = Ridge(values[:5], np.arange(5), [1, 4]).fit(np.full(5, 0.75), prior[:5])
    assert set(fit.predict(values, prior)) == set(fit.left_out) == {0.75}


def test_where_no_prior_applies_drafts_start_from_length():
    texts = [" ".join(text.split()[: 10 + row]) for row, text in enumerate(SAMPLE["essay"])]
    five = first_to_grade(range(30))
    scores = [1 + row // 6 if row in five else None for row in range(30)]

    def error(prior):
        results = aes_lightning.fit(texts, scores, prior=prior).score(texts)
        return np.mean([abs(result.raw - 1 - row // 6) for row, result in enumerate(results)])

    assert error("auto") < min(0.5, error("none"))
