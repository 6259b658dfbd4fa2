"""Short answers are read by the n-grams that they have, and essays by how often they have them."""

import numpy as np
import pytest
import torch

import aes_lightning
from aes_lightning.encoders import Corpus, config_of, fit_encoder
from aes_lightning.training.prior import part_name
from tests.running import read_json, sample_rows

CONFIG = {"name": "ngrams", "sizes": [2, 3, 4, 5], "most": 50_000}
ESSAYS = [row["essay"] for row in sample_rows()[:80]]
SHORT = [" ".join(essay.split()[n % 20 :][: 10 + n % 15]) for n, essay in enumerate(ESSAYS)]


@pytest.fixture(scope="module")
def encoder():
    return fit_encoder(CONFIG, Corpus(SHORT))


def encode(encoder, texts):
    return encoder(**encoder.collate([encoder.prepare(text) for text in texts]))


@pytest.mark.parametrize(("words", "by_presence"), [(59, True), (60, False)])
def test_the_median_length_decides(words, by_presence):
    texts = [" ".join((essay * 5).split()[:words]) for essay in ESSAYS[:3]]
    assert fit_encoder(CONFIG, Corpus([*texts, "no", "a " * 999])).by_presence == by_presence


def test_an_essay_without_spaces_is_no_short_answer():
    assert not fit_encoder(CONFIG, Corpus(["我喜欢读书。" * 30, "我喜欢看书。" * 30])).by_presence


def test_essays_are_read_and_saved_as_without_the_setting():
    usual, without = (fit_encoder(CONFIG | {"presence": x}, Corpus(ESSAYS)) for x in (True, False))
    assert encode(usual, ESSAYS + SHORT).equal(encode(without, ESSAYS + SHORT))
    assert (config_of(usual), usual.fitted) == (CONFIG, {"width": usual.width})
    assert not usual.needs_format_4
    assert without.needs_format_4


def test_the_setting_turns_it_off_and_either_can_be_a_prior_for_the_other(encoder):
    without = fit_encoder(CONFIG | {"presence": False}, Corpus(SHORT))
    assert encode(without, SHORT).norm(dim=1).tolist() == pytest.approx([1] * len(SHORT))
    assert part_name(without, "prose") == part_name(encoder, "prose")


def test_a_word_counts_the_same_however_often_and_among_whatever_else(encoder):
    alone, twice, thrice, among = encode(
        encoder, ["books", "books books", "books books books", f"{SHORT[0]} books"]
    )
    assert twice.equal(thrice)
    assert alone.any()
    torch.testing.assert_close(among[alone > 0], alone[alone > 0])


@pytest.mark.parametrize(
    ("language", "common", "rare"),
    [("en", "with", "ions"), ("de", "nicht", "ionen"), ("zh", "我们", "渗透")],
)
def test_a_rare_word_is_worth_more_than_a_common_one(language, common, rare):
    texts = [f"{common} {n} {rare}" for n in range(6)]
    encoder = fit_encoder(CONFIG, Corpus(texts, language=language))
    of_common, of_rare = encode(encoder, [common, rare]).norm(dim=1)
    assert of_rare > 2 * of_common


@pytest.mark.parametrize("language", ["en", "tr", "th", "yo"])
def test_odd_answers_get_finite_vectors(language):
    texts = ["?", "?!", "1", "1", "İİ ıi", "x²+3", "x²+3 ", "图书馆a🙂ภาษาไทย", "\ud83d \0", ""] * 2
    assert encode(fit_encoder(CONFIG, Corpus(texts, language=language)), texts).isfinite().all()


def test_short_answers_that_share_nothing_leave_it_to_the_other_parts():
    texts = ["A", "7", "Evaporation"]
    encoder = fit_encoder(CONFIG, Corpus(texts))
    assert encode(encoder, texts).tolist() == [[0]] * 3
    assert encoder.prepare_omitting(texts, np.ones((1, 1)))[1].tolist() == [[0]] * 3
    assert encoder.typical_vector().tolist() == [0]


def test_past_twice_the_typical_length_a_vector_grows_no_more(encoder):
    typical = encode(encoder, SHORT).square().sum(1).mean().sqrt().item()
    long = encode(encoder, [" ".join(SHORT[:30]), " ".join(SHORT)]).norm(dim=1)
    assert long.tolist() == pytest.approx([2 * typical] * 2, rel=0.03)


def test_the_typical_vector_is_the_mean_but_for_names(monkeypatch):
    monkeypatch.setattr("aes_lightning.encoders.ngrams.without_names", lambda texts, *_: texts)
    encoder = fit_encoder(CONFIG, Corpus(SHORT))
    mean = encode(encoder, SHORT).mean(0).numpy()
    assert encoder.typical_vector() == pytest.approx(mean, abs=1e-5)


@pytest.mark.parametrize("presence", [True, False])
@pytest.mark.parametrize("count", [2, 30])
def test_a_piece_loses_what_the_answer_would_without_it(presence, count):
    encoder = fit_encoder(CONFIG | {"presence": presence}, Corpus(SHORT))
    # No known n-gram spans the tildes, so leaving a piece out changes none of its neighbours'.
    pieces = [f"~~ {text} ~~" for text in (*SHORT[:count], SHORT[0])]
    weights = np.random.default_rng(0).normal(size=(encoder.width, 2))
    rests = ["".join(pieces[:n] + pieces[n + 1 :]) for n in range(len(pieces))]
    whole, *without = encode(encoder, ["".join(pieces), *rests]).numpy() @ weights
    _, losses = encoder.prepare_omitting(pieces, weights)
    assert losses == pytest.approx(whole - without, abs=1e-5)


@pytest.mark.slow
def test_a_scorer_of_short_answers_has_format_4_and_keeps_its_scores(tmp_path):
    scores = [int("library" in text) + int("books" in text) for text in SHORT]
    scorer = aes_lightning.fit(SHORT[:40], scores[:40], model="ridge")
    scorer.save(tmp_path)
    assert read_json(tmp_path / "scorer.json")["format"] == 4
    assert aes_lightning.load(tmp_path).score(SHORT[40:]) == scorer.score(SHORT[40:])
