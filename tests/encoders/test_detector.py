import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.numpy import save_file

import aes_lightning
from aes_lightning.encoders import config_of, fit_encoder
from aes_lightning.encoders.base import Corpus
from aes_lightning.encoders.pretrained import detector
from aes_lightning.encoders.pretrained.frozen import detectors_in
from aes_lightning.encoders.pretrained.loading import PINNED
from aes_lightning.text.passages import passages_of, pieces_of
from aes_lightning.text.readings import READINGS
from aes_lightning.training import prior
from aes_lightning.training.pool import concerns_in, prior_ranking
from aes_lightning.training.settings.composition import compose_settings
from tests.running import read_json, sample_rows
from tests.tiny_hub import COMMIT, MODELS, watch_reading

TEXTS = [READINGS["prose"](row["essay"]).text for row in sample_rows()[:30]]
SCORES = [int(row["overall"]) for row in sample_rows()[:30]]
WITHOUT = ["encoder.parts.frozen.detector=null"]


@pytest.fixture
def ship(tmp_path, monkeypatch):
    """Ship a random detector for the tiny model, and give a function that ships another."""

    def ship(seed):
        random, path = np.random.default_rng(seed), tmp_path / f"detector-{seed}.safetensors"
        shapes = {"token_weights": (12, 8), "token_biases": 12, "output_weights": 4}
        arrays = {name: random.normal(size=size) / 2 for name, size in shapes.items()}
        save_file(arrays | {"output_bias": np.zeros(1)}, path, {"revision": COMMIT, "layers": "4"})
        monkeypatch.setattr(detector, "WEIGHTS", path)

    ship(0)
    return ship


def frozen(cache=None, language="en", **changes):
    config = {"name": "frozen", "model": MODELS[0], "layers": 4, "window": 32, "weight": 1}
    config |= {"precision": "int8", "by_length": True, "detector": 0.3} | changes
    return fit_encoder(config, Corpus(TEXTS[:8], cache=cache, language=language))


def vectors(encoder, texts):
    return encoder(**encoder.collate(encoder.prepare_many(texts, Corpus(()))))


def hybrid(scores=SCORES, **options):
    return aes_lightning.fit(TEXTS, scores, model="hybrid", **options)


def test_the_shipped_detector_is_for_hybrids_model():
    config = compose_settings(["model=hybrid"]).encoder["parts"]["frozen"]
    made_for = {"revision": PINNED[config["model"]], "layers": str(config["layers"])}
    assert safe_open(detector.WEIGHTS, "numpy").metadata() == made_for, "Run `make detector`."


def test_a_token_is_judged_with_its_neighbours_and_no_further(ship):
    network, states = frozen().detector, np.random.default_rng(0).normal(size=(9, 8))
    changed, ends = states + 3 * (np.arange(9) == 4)[:, None], np.arange(1, 10)
    differs = network.chances([states], ends) != network.chances([changed[:4], changed[4:]], ends)
    assert np.flatnonzero(differs).tolist() == [3, 4, 5]


def test_it_adds_one_column_that_stays_within_the_training_essays_range(ship):
    found, plain = vectors(frozen(), [*TEXTS, "", "a"]), frozen(detector=None)
    assert found[:, :-1].equal(vectors(plain, [*TEXTS, "", "a"]))
    trained, others = found[:8, -1], found[8:, -1]
    assert trained.std(correction=0) == pytest.approx(0.3, abs=1e-3)
    assert trained.min() <= others.min() < others.max() <= trained.max()
    assert "detector" not in config_of(plain)
    assert not plain.needs_format_4


def test_it_is_only_for_english_and_the_layer_that_it_was_fitted_on(ship):
    assert frozen(language="de").detector is None
    assert frozen(layers=3).detector is None


def test_rates_are_cached_by_the_detectors_weights(ship, tmp_path, monkeypatch):
    frozen(tmp_path, detector=None)
    read, first = watch_reading(monkeypatch), frozen(tmp_path).detector.usual_rate
    ship(1)
    assert frozen(tmp_path).detector.usual_rate != first
    ship(0)
    assert frozen(tmp_path).detector.usual_rate == first
    assert len(read) == 2 * 8


def test_a_piece_is_charged_for_its_own_errors(ship):
    encoder, pieces = frozen(), [f"{TEXTS[0][:-1]} ", "the town should build a park."]
    encoder.detector.roots = torch.tensor([0.0, 1, 0, 0.3])  # The column is then the root rate.
    _, losses = encoder.prepare_omitting(pieces, np.eye(encoder.width)[:, -1:])
    chances = encoder.detector.chances(*encoder._reader.tokens("".join(pieces)))
    expected = [chances.mean() ** 0.5 - rest.mean() ** 0.5 for rest in (chances[-7:], chances[:-7])]
    assert losses[:, 0] == pytest.approx(expected, abs=1e-5)


def test_a_scorer_keeps_its_own_detector(ship, tmp_path):
    scorer = hybrid()
    scorer.save(tmp_path / "scorer")
    assert detectors_in(scorer.model.encoder)
    assert read_json(tmp_path / "scorer/scorer.json")["format"] == 4
    ship(1)
    assert aes_lightning.load(tmp_path / "scorer").score(TEXTS[:5]) == scorer.score(TEXTS[:5])


def rates_of(texts):
    encoder = frozen(window=256)
    return np.array([encoder.prepare(text).error_rate for text in texts])


@pytest.mark.parametrize("sign", [-1, 1])
def test_errors_can_cost_points_and_never_earn_them(ship, sign):
    by_rate = (sign * rates_of(TEXTS)).argsort().argsort() // 6
    network = hybrid(by_rate.tolist(), prior="none").model
    [column] = detectors_in(network.encoder)
    weight = float(network.head.linear.weight.detach()[0, column])
    assert weight < -0.01 if sign < 0 else weight == pytest.approx(0, abs=1e-6)


def test_the_prior_goes_by_errors_only_in_a_class_that_makes_many(ship, monkeypatch):
    def ranking(*overrides):
        return prior_ranking(TEXTS, compose_settings(["model=hybrid", "protocol=cv", *overrides]))

    rates = rates_of(TEXTS)
    monkeypatch.setattr(prior, "_RATES", (rates.max(), 1))
    with_few = ranking()
    monkeypatch.setattr(prior, "_RATES", (0, rates.min()))
    assert np.corrcoef(ranking() - 0.4 * with_few, np.sqrt(rates))[0, 1] < -0.999
    lengths = np.sqrt([sum(map(str.isalpha, text)) for text in TEXTS])
    assert np.corrcoef(with_few - ranking(*WITHOUT), lengths)[0, 1] > 0.999


def test_a_scorer_without_a_detector_is_a_prior_for_one_with_it(ship, tmp_path):
    rows = sample_rows()[30:60]
    texts, scores = [row["essay"] for row in rows], [int(row["overall"]) for row in rows]
    aes_lightning.fit(texts, scores, model="hybrid", overrides=WITHOUT).save(tmp_path / "earlier")
    assert hybrid(prior=tmp_path / "earlier").was_trained_on(texts[:1]) == [True]


def test_screening_first_leaves_no_essay_to_read_again(ship, tmp_path, monkeypatch):
    class Screen:
        name = "tiny"

        def rate(self, text, windows, ends):
            return np.zeros(len(passages_of(len(pieces_of(text)))), np.float32)

    monkeypatch.setattr("aes_lightning.encoders.pretrained.frozen.screen_for", lambda *_: Screen())
    recipe = compose_settings(["model=hybrid", "protocol=cv", f"cache_dir={tmp_path}"])
    read = watch_reading(monkeypatch)
    concerns_in(TEXTS, recipe)
    prior_ranking(TEXTS, recipe)
    assert sorted(read) == sorted(set(TEXTS))


def test_five_grades_give_drafts(ship):
    five = np.argsort(SCORES, kind="stable")[3::6]
    scorer = hybrid([score if row in five else None for row, score in enumerate(SCORES)])
    assert np.corrcoef([result.raw for result in scorer.score(TEXTS)], SCORES)[0, 1] > 0.6
