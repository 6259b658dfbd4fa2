"""The protocol `cv`: its closed forms, its honesty, its prior and its cache."""

from random import Random

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge as TheirRidge

import aes_lightning
from aes_lightning import InputError
from aes_lightning.evaluation.probes import TRICKS
from aes_lightning.intake.corpora import SAMPLE_FILE
from aes_lightning.intake.corpora.asap import read_asap
from aes_lightning.metrics import qwk
from aes_lightning.scoring.flags.flagger import flag_pool
from aes_lightning.text.readings import READINGS
from aes_lightning.training.linear import solvers
from aes_lightning.training.pool import encode_pool, read_pool
from aes_lightning.training.prior import find_prior
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.splits import deal_folds

pytestmark = pytest.mark.slow

FRAME = pd.read_csv(SAMPLE_FILE)[:150]
ESSAYS, SCORES = FRAME["essay"], FRAME["overall"]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


def graded(count):
    return SCORES.where(SCORES.index < count)


def raws(scorer):
    return np.array([result.raw for result in scorer.score(ESSAYS[100:])])


@pytest.mark.parametrize(("essays", "width"), [(12, 40), (40, 5)])
@pytest.mark.parametrize("seed", range(3))
def test_the_closed_forms_equal_fitting_again_without_each_group(essays, width, seed):
    rng = np.random.default_rng(seed)
    vectors, targets = rng.normal(size=(essays, width)).astype(np.float32), rng.random(essays)
    groups = rng.integers(essays // 2, size=essays)
    coordinates = solvers.Coordinates(sparse.csr_array(vectors))
    fit = solvers.Ridge(coordinates.values, groups, [3]).fit(targets, np.zeros(essays))

    theirs = TheirRidge(3).fit(vectors, targets)
    assert coordinates.on_vectors(fit.weights) == pytest.approx(theirs.coef_, abs=1e-5)
    assert fit.bias == pytest.approx(theirs.intercept_, abs=1e-5)
    for rows in (groups == group for group in set(groups)):
        without = TheirRidge(3).fit(vectors[~rows], targets[~rows])
        assert fit.left_out[rows] == pytest.approx(without.predict(vectors[rows]), abs=1e-5)


def test_scaled_columns_give_the_weights_of_a_fit_on_scaled_vectors():
    rng = np.random.default_rng(0)
    vectors, targets = rng.normal(size=(12, 40)).astype(np.float32), rng.random(12)
    scales = rng.random(40, np.float32)
    coordinates = solvers.Coordinates(sparse.csr_array(vectors), scales=scales)
    fit = solvers.Ridge(coordinates.values, np.arange(12), [3]).fit(targets, np.zeros(12))
    theirs = TheirRidge(3).fit(vectors * scales, targets)
    assert coordinates.on_vectors(fit.weights) == pytest.approx(theirs.coef_ * scales, abs=1e-5)


def test_short_texts_that_are_graded_on_their_writing_go_less_by_their_ngrams(monkeypatch):
    lengths = np.random.default_rng(0).integers(10, 50, len(ESSAYS))
    texts = [" ".join(essay.split()[:n]) for essay, n in zip(ESSAYS, lengths, strict=True)]
    scores = [length // 10 if row < 20 else None for row, length in enumerate(lengths)]

    def error():
        results = aes_lightning.fit(texts, scores).score(texts[20:])
        return np.std([result.raw for result in results] - (lengths[20:] - 4.5) / 10)

    chosen = error()
    monkeypatch.setattr("aes_lightning.training.linear.learner._CLEARLY_BETTER", 0)
    assert chosen < error()


def test_a_prior_counts_where_it_fits_and_less_as_essays_are_added():
    rng = np.random.default_rng(0)
    vectors, truth = rng.normal(size=(400, 60)) / 8, rng.normal(size=60)
    targets = vectors @ truth + rng.normal(size=400) / 2

    def fit(count, weights):
        prior = (vectors @ weights)[:count] / (vectors @ weights).std()
        learner = solvers.Ridge(vectors[:count], np.arange(count), [0.5, 2])
        pulled, alone = (learner.fit(targets[:count], p) for p in (prior, 0 * prior))
        pull = pulled.predict(vectors, vectors @ weights / (vectors @ weights).std())
        return pulled.prior_weight, np.std(pull - alone.predict(vectors, 0))

    assert fit(30, truth)[0] > 0.6
    assert fit(30, -truth)[0] < 0.05
    assert fit(30, truth)[1] > 2 * fit(400, truth)[1]


def test_past_the_landmarks_every_essay_is_still_learned_from(monkeypatch, cache):
    exact = aes_lightning.fit(ESSAYS, graded(100), cache_dir=cache)
    monkeypatch.setattr(solvers, "MOST_LANDMARKS", 50)
    approximate = aes_lightning.fit(ESSAYS, graded(100), cache_dir=cache)
    assert len(approximate.held_out) == 100
    assert 0.98 < np.corrcoef(raws(exact), raws(approximate))[0, 1] < 1 - 1e-6


def test_folds_keep_groups_together():
    groups = np.random.default_rng(0).permutation(np.arange(90) // 3)
    folds = deal_folds(groups, np.arange(90.0), seed=0, count=20)
    assert len(set(zip(groups, folds, strict=True))) == 30
    assert len(set(folds)) == 20


def test_a_held_out_score_owes_nothing_to_its_students_grades(cache):
    students = np.arange(150) // 3
    stated = ["dataset.scale={low:1,high:6,step:1}"]

    def held_out(scores):
        options = {"students": students, "cache_dir": cache, "overrides": stated}
        return aes_lightning.fit(ESSAYS, scores, **options).held_out["raw"]

    changed = graded(45).mask(students == 4, 7 - SCORES)
    before, after = held_out(graded(45)), held_out(changed)
    assert after[12:15].tolist() == before[12:15].tolist()
    assert (after != before).mean() > 0.5


def test_copies_of_essays_with_random_grades_earn_nothing():
    scores = np.tile(np.random.default_rng(0).integers(1, 7, 40), 2)
    essays = [*ESSAYS[:40], *(f"<p>{essay}</p>" for essay in ESSAYS[:40])]
    rows = aes_lightning.fit(essays, scores).held_out
    assert qwk(rows["human"], rows["score"]) < 0.3


def test_thirty_graded_essays_give_a_scorer_for_the_rest(cache):
    scorer = aes_lightning.fit(ESSAYS, graded(30), cache_dir=cache)
    results = scorer.score(ESSAYS[30:])
    by_length = aes_lightning.fit(ESSAYS, graded(30), model="length").score(ESSAYS[30:])
    ours, baseline = (qwk(SCORES[30:], [r.score for r in given]) for given in (results, by_length))
    assert ours > max(baseline, 0.7)
    held = [r.low <= human <= r.high for r, human in zip(results, SCORES[30:], strict=True)]
    assert np.mean(held) > 0.8
    assert scorer.was_trained_on([f"<p>{ESSAYS[29]}</p>", ESSAYS[30]]) == [True, False]


def test_grading_more_reads_no_essay_again_and_a_damaged_cache_is_made_again(tmp_path, monkeypatch):
    expected = aes_lightning.fit(ESSAYS, graded(40)).score(ESSAYS[:9])
    aes_lightning.fit(ESSAYS, graded(30), cache_dir=tmp_path)
    with monkeypatch.context() as patched:
        patched.setitem(READINGS, "prose", lambda text: pytest.fail("An essay was read again."))
        again = aes_lightning.fit(ESSAYS, graded(40), cache_dir=tmp_path)
    assert again.score(ESSAYS[:9]) == expected

    for path in tmp_path.glob("pool-*"):
        content, third = path.read_bytes(), path.stat().st_size // 3
        path.write_bytes(content[:third] + bytes(third) + content[2 * third :])
    assert aes_lightning.fit(ESSAYS, graded(40), cache_dir=tmp_path).score(ESSAYS[:9]) == expected


def prior_for(texts, *overrides):
    recipe = compose_settings(["protocol=cv", *overrides])
    pool = read_pool(texts, recipe, READINGS["plain"], cached=False)
    encoder, _ = encode_pool(pool, recipe, READINGS["plain"])
    return find_prior(recipe, pool, encoder, np.arange(0), ["score"])


def test_the_shipped_prior_is_only_for_english_essays_and_its_own_encoder():
    texts = list(ESSAYS[:20])
    prior = prior_for(texts)
    assert prior.name == "ASAP"
    assert 30 <= np.count_nonzero(prior.weights) <= 35
    # The tests' pretrained model is another, so only the features have weights.
    assert np.count_nonzero(prior_for(texts, "model=hybrid").weights) <= 35
    for other in ("reading=plain", "encoder.parts.features.weight=1", "model=length", "prior=none"):
        assert prior_for(texts, other) is None
    assert prior_for([" ".join(text.split()[:40]) for text in texts]) is None
    assert (
        prior_for(
            [
                " ".join(f"Die Stadt braucht {n}{m} Häuser für uns." for m in range(20))
                for n in range(9)
            ]
        )
        is None
    )


def test_on_asap_the_prior_is_one_fitted_without_that_set(shared):
    essays = read_asap(shared / "data/asap/training_set_rel3.tsv").essays
    of_set = {
        n: [READINGS["prose"](e.text).text for e in essays if e.prompt == n][:30] for n in "34"
    }
    assert prior_for(of_set["3"]).name == "ASAP without set 3"
    assert prior_for(of_set["3"] + of_set["4"]) is None


def test_an_earlier_scorer_is_a_prior_unless_it_would_flatter(tmp_path, cache):
    aes_lightning.fit(ESSAYS[10:100], SCORES[10:100]).save(tmp_path / "earlier, é")
    earlier = {"prior": tmp_path / "earlier, é", "cache_dir": cache}
    errors = [
        np.std(raws(aes_lightning.fit(ESSAYS, graded(10), **options)) - SCORES[100:])
        for options in (earlier, earlier | {"prior": "none"})
    ]
    assert errors[0] < errors[1]
    later = aes_lightning.fit(ESSAYS, graded(10), **earlier)
    assert later.was_trained_on(ESSAYS[[0, 50, 100]]) == [True, True, False]
    with pytest.raises(InputError, match="trained on 5 essays of these"):
        aes_lightning.fit(ESSAYS, graded(15), **earlier)
    with pytest.raises(InputError, match="cannot be a prior for length"):
        aes_lightning.fit(ESSAYS, graded(10), model="length", **earlier)


def test_a_trait_with_hardly_any_scores_does_not_stop_the_others():
    traits = FRAME[["overall", "ideas"]][:30].astype(float)
    traits["ideas"] = [1, 4, *[None] * 28]
    [result] = aes_lightning.fit(ESSAYS[:30], traits, model="length").score(ESSAYS[:1])
    assert result.low is not None
    assert result.traits["ideas"].low is None


@pytest.mark.parametrize("trick", ["repeat", "swap_topic"])
def test_gamed_essays_in_the_pool_do_not_teach_the_flags_their_trick(trick):
    # Two at a time, since a few lines on another topic are hard to tell even from an honest pool.
    essays = list(pd.read_csv(SAMPLE_FILE)["essay"])
    pairs = zip(essays, essays[1:] + essays[:1], strict=True)
    # With one subject, since among many a group on another is no different from an honest one.
    task = "My plan for the vacant lot."
    random, texts = Random(0), [" ".join(" ".join([task, *pair]).split()) for pair in pairs]
    gamed = [" ".join(TRICKS[trick](text, random).split()) for text in texts[:24]]
    flagged = np.array([bool(flags) for flags in flag_pool(gamed + texts[24:])[1]])
    assert flagged[:24].mean() > 0.8
    assert flagged[24:].mean() < 0.12
