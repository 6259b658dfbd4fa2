import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

import aes_lightning
from aes_lightning.encoders import fit_encoder
from aes_lightning.encoders.base import Corpus, no_word_vectors
from aes_lightning.training.linear.solvers import kernel_of, ridge_path
from tests.running import read_json, read_rows, sample_rows, train_tiny

pytestmark = pytest.mark.slow

TEXTS = [row["essay"] for row in sample_rows()]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train_tiny(tmp_path_factory.mktemp("ridge") / "run")


@pytest.mark.parametrize("with_kernel", [False, True])
@pytest.mark.parametrize("shape", [(30, 5000), (200, 10)])
def test_the_fit_is_scikit_learns_exact_one(shape, with_kernel):
    rng = np.random.default_rng(0)
    vectors, targets = rng.random(shape) * (rng.random(shape) < 0.3), rng.random(shape[0])
    as_sparse = sparse.csr_array(vectors)
    kernel = kernel_of(as_sparse) if with_kernel else None
    path = list(ridge_path(as_sparse, targets, [0.1, 10, 1], kernel))
    assert [penalty for penalty, _, _ in path] == [10, 1, 0.1]
    for penalty, weights, bias in path:
        exact = Ridge(penalty, solver="cholesky").fit(vectors, targets)
        assert [*weights, bias] == pytest.approx([*exact.coef_, exact.intercept_], abs=1e-4)


def test_hashed_ngrams_give_scikit_learns_tfidf_kernel(monkeypatch):
    monkeypatch.setattr("aes_lightning.encoders.ngrams.without_names", lambda texts, *_: texts)
    config = {"name": "ngrams", "sizes": [2, 3, 4, 5], "most": 10**6}
    encoder = fit_encoder(config, Corpus(TEXTS[:60], no_word_vectors))
    ours = encoder(**encoder.collate([encoder.prepare(text) for text in TEXTS[50:70]])).numpy()
    spaced = [f" {' '.join(text.split())} " for text in TEXTS]
    tfidf = TfidfVectorizer(
        analyzer="char", ngram_range=(2, 5), min_df=2, sublinear_tf=True, smooth_idf=False
    )
    theirs = tfidf.fit(spaced[:60]).transform(spaced[50:70]).toarray()
    assert ours @ ours.T == pytest.approx(theirs @ theirs.T, abs=0.01)


def test_features_count_what_they_name():
    encoder = fit_encoder({"name": "features", "weight": 1}, Corpus(TEXTS[:5], no_word_vectors))
    measured = encoder.measure("However, @CAPS1 likes the libarry.\n\nso i don't go")
    assert measured["root_words"] ** 2 == pytest.approx(8)
    assert measured["root_misspelt_share"] ** 2 == pytest.approx(1 / 8)
    assert measured["root_distinct_connectives"] ** 2 == pytest.approx(2)
    assert measured["lower_case_openings"] == 0.5
    assert np.exp(measured["log_sentences"]) == pytest.approx(2)


def test_ridge_is_the_default_and_keeps_the_best_penalty_on_dev(run):
    assert read_json(run / "run.json")["model"] == "ridge"
    best = min(read_rows(run / "curves.csv"), key=lambda row: float(row["dev/mse"]))
    metrics = read_json(run / "metrics.json")
    assert metrics["penalty"] == {"overall": float(best["penalty"])}
    assert metrics["dev"]["qwk"] > metrics["length"]["dev"]["qwk"] + 0.1


def test_rescaling_gives_dev_the_raters_spread(run, tmp_path):
    def spreads(folder):
        rows = [row for row in read_rows(folder / "predictions.csv") if row["split"] == "dev"]
        return [np.std([float(row[column]) for row in rows]) for column in ("human", "raw")]

    (human, rescaled), (_, plain) = spreads(run), spreads(train_tiny(tmp_path, "decode=expected"))
    # A little less than the raters', since raw scores stop at the ends of the scale.
    assert plain < rescaled <= human < rescaled * 1.15


def test_every_runs_baseline_is_the_length_preset(run, tmp_path):
    def scores(path):
        return [(row["id"], row["raw"], row["score"]) for row in read_rows(path)]

    length = train_tiny(tmp_path, "+model=length")
    assert scores(run / "length-predictions.csv") == scores(length / "predictions.csv")
    long, longer = aes_lightning.load(length).score(["word " * 500, "word " * 5000])
    assert long.raw == longer.raw
