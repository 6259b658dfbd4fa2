"""Reasons add up and make sense, and sentences get the points that leaving them out costs."""

from copy import deepcopy
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import aes_lightning
from aes_lightning.encoders.composite import side_by_side
from aes_lightning.encoders.features import MISTAKES, Features, features_without
from aes_lightning.encoders.pretrained import frozen
from aes_lightning.encoders.pretrained.loading import read_weights
from aes_lightning.intake.corpora import SAMPLE_FILE
from aes_lightning.scoring.explanations.headings import HEADING_OF, MEASURES
from aes_lightning.text.words import sentence_spans
from tests.running import read_json

FRAME = pd.read_csv(SAMPLE_FILE)
GRADED, NEW = FRAME[:70], list(FRAME["essay"][200:])
STORED = Path(__file__).parents[1] / "stored"
SENTENCES = [essay[a:b] for essay in NEW[:10] for a, b in sentence_spans(essay)]
ESSAYS = st.lists(st.sampled_from(SENTENCES) | st.text(max_size=30), max_size=25).map(" ".join)
FEATURES = Features(Features.Settings(weight=1))


@pytest.fixture(scope="module")
def ridge():
    return aes_lightning.fit(GRADED["essay"], GRADED[["overall", "conventions"]])


@pytest.fixture(scope="module")
def hybrid():
    """Fit on a wide scale, where rounding would show."""
    grades, windows = GRADED["overall"] * 160, ["encoder.parts.frozen.window=64"]
    return aes_lightning.fit(
        GRADED["essay"], grades, model="hybrid", protocol="holdout", overrides=windows
    )


def points_by_name(explanation):
    return {reason.name: reason.points for reason in explanation.reasons}


def assert_adds_up(explanation, result):
    assert explanation.flags == result.flags
    for explained, scored in zip(
        [explanation, *explanation.traits.values()], result.by_trait, strict=True
    ):
        assert (explained.score, explained.low, explained.high) == (
            scored.score,
            scored.low,
            scored.high,
        )
        if scored.raw is not None:
            written = explained.as_json()
            total = written["base"] + sum(reason["points"] for reason in written["reasons"])
            assert total == pytest.approx(scored.raw, abs=1e-3)
            assert sum(sentence.points for sentence in explained.sentences) == pytest.approx(
                0, abs=1e-3
            )
    in_sentences = "".join(explanation.text[start:end] for start, end, _ in explanation.sentences)
    assert "".join(in_sentences.split()) == "".join(explanation.text.split())


@pytest.mark.parametrize("model", ["ridge", "hybrid"])
def test_reasons_add_up_to_the_raw_score(model, request):
    scorer = request.getfixturevalue(model)

    @settings(max_examples=30)
    @given(ESSAYS)
    def check(essay):
        assert_adds_up(*scorer.explain([essay]), *scorer.score([essay]))

    check()


@pytest.mark.parametrize("model", ["ridge", "hybrid"])
def test_wording_is_what_the_unnamed_columns_give(model, request):
    """It is found as the rest, so adding up does not show that it is right."""
    scorer = request.getfixturevalue(model)
    explanations, network = scorer.explain(NEW[:8]), scorer.model
    vectors = network.vectors([network.encoder.prepare(why.text) for why in explanations]).toarray()
    vectors[:, : FEATURES.width] = 0
    if model == "hybrid":
        width = side_by_side(network.encoder)[1].width
        vectors[:, FEATURES.width - 1 + np.arange(1, 6) * (width // 5)] = 0
    scale, (slope, _) = scorer.traits[0].scale, scorer.decoder.lines[0]
    expected = vectors @ network.head.linear.weight[0].detach().numpy() * slope
    said = [points_by_name(why)["wording and content"] for why in explanations]
    assert np.ptp(expected) > 0.01
    assert np.diff(said) / (scale.high - scale.low) == pytest.approx(np.diff(expected), abs=1e-5)


def test_the_graded_essays_are_typical_under_every_heading(ridge):
    explanations = ridge.explain(GRADED["essay"])
    assert explanations[0].base == pytest.approx(GRADED["overall"].mean())
    means = pd.DataFrame(map(points_by_name, explanations)).mean().drop("end of the scale")
    assert means.abs().max() < 0.03


def test_evidence_counts_the_essay_and_names_a_higher_grade(ridge):
    [why] = ridge.explain(["We want a park. It is good."])
    higher = GRADED["essay"][GRADED["overall"] >= 2]
    usual = np.median([FEATURES.measure(essay)["root_words"] for essay in higher]) ** 2
    assert why.reasons[0].evidence == (
        f"7 words, where essays graded 2 or higher have about {usual:.0f}"
    )
    assert (why.reasons[-1].name, why.raw) == ("end of the scale", 1)


def test_every_feature_has_a_heading_and_every_measure_lies_under_one():
    assert set(HEADING_OF) == set(FEATURES.measures)
    assert all({HEADING_OF[name] for name in m.features} == {m.heading} for m in MEASURES.values())


@settings(max_examples=20)
@given(st.sampled_from(NEW), st.randoms(use_true_random=False))
def test_misspelling_never_raises_the_reason_for_spelling(ridge, essay, random):
    words, worse = essay.split(), [essay]
    for place in random.sample([n for n, word in enumerate(words) if word.isalpha()], 3):
        words[place] += "qz"
        worse.append(" ".join(words))
    explanations = ridge.explain(worse)
    for trait in (explanations, [why.traits["conventions"] for why in explanations]):
        assert np.diff([points_by_name(why)["spelling"] for why in trait]).max() < 1e-9


def test_misspelling_a_clean_essay_costs_points_for_spelling(ridge):
    essay = "The town should build a park, because the children have nowhere to play."
    clean, misspelt = ridge.explain([essay, essay.replace("children", "chilldrin")])
    assert points_by_name(misspelt)["spelling"] < 0 < points_by_name(clean)["spelling"]


def test_a_reward_for_mistakes_is_never_given_as_a_reason():
    scorer = aes_lightning.fit(
        GRADED["essay"][:30], 7 - GRADED["overall"][:30], overrides=["objective.signs=false"]
    )
    weights = scorer.model.head.linear.weight[0, : FEATURES.width].tolist()
    assert max(weights[FEATURES.measures.index(name)] for name in MISTAKES[:2]) > 0
    clean, misspelt = map(points_by_name, scorer.explain([NEW[0], NEW[0].replace("the", "thqe")]))
    assert misspelt.get("spelling", 0) <= clean.get("spelling", 0)
    assert misspelt["other"] > clean["other"]


def test_another_language_that_is_read_as_english_gets_no_reason_that_needs_english():
    shifted = str.maketrans("aeiouth", "eiouakz")
    essays = [essay.translate(shifted) for essay in GRADED["essay"][:30]]
    scorer = aes_lightning.fit(essays, GRADED["overall"][:30], language="en")
    [why] = scorer.explain([NEW[0].translate(shifted)])
    assert {"length", "other"} <= set(points_by_name(why))
    assert not {"spelling", "linking words"} & set(points_by_name(why))


@given(st.lists(st.sampled_from(SENTENCES), min_size=2, max_size=8))
def test_features_without_a_sentence_are_those_of_measuring_again(sentences):
    pieces = [f"{sentence.rstrip('.!?')}. " for sentence in sentences]
    at_once = features_without(pieces, FEATURES.language)
    for row in range(len(pieces) + 1):
        again = FEATURES.measure("".join(p for place, p in enumerate(pieces, 1) if place != row))
        # The pair of words that meet at the cut is not counted.
        assert at_once["distinct_pairs"][row] == pytest.approx(again.pop("distinct_pairs"), abs=0.2)
        assert {name: at_once[name][row] for name in again} == pytest.approx(again, abs=1e-6)


@pytest.mark.parametrize("model", ["ridge", "hybrid"])
def test_sentences_get_the_points_of_scoring_again_without_each(model, request, monkeypatch):
    scorer = request.getfixturevalue(model)
    quick = replace(scorer, model=deepcopy(scorer.model))
    if model == "hybrid":
        # So that a token's state depends on no other, and the two ways must agree.
        def without_context(folder):
            mixing = ("position", "attention.output.dense")
            tensors = read_weights(folder).items()
            return {
                name: 0 * tensor if any(part in name for part in mixing) else tensor
                for name, tensor in tensors
            }

        monkeypatch.setattr(
            "aes_lightning.encoders.pretrained.states.read_weights", without_context
        )
        monkeypatch.setattr(frozen, "_IN_USE", {})
    slow = replace(quick)
    slow._explainer.judge._weights = None
    ours, theirs = (
        [sentence.points for why in scorer.explain(NEW[:5]) for sentence in why.sentences]
        for scorer in (quick, slow)
    )
    assert np.std(np.subtract(ours, theirs)) < 0.2 * np.std(theirs)


def test_a_model_that_is_not_linear_is_scored_again_without_each_sentence(sample_run):
    scorer = aes_lightning.load(sample_run)
    [why] = scorer.explain(NEW[:1])
    assert why.by_omission
    assert [reason.name for reason in why.reasons] == ["other"]
    cuts = [*(sentence.start for sentence in why.sentences), len(why.text)]
    without = scorer.score(why.text[:start] + why.text[end:] for start, end in pairwise(cuts))
    losses = why.raw - np.array([result.raw for result in without])
    expected = losses - losses.sum() * np.diff(cuts) / len(why.text)
    assert [sentence.points for sentence in why.sentences] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "folder", sorted(STORED.glob("format-*/*/")), ids=lambda path: str(path.relative_to(STORED))
)
def test_every_stored_scorer_explains_the_scores_that_it_gives(folder):
    scorer, essays = aes_lightning.load(folder), read_json(folder.parent / "essays.json")[:5]
    essays, prompts = [*essays, ""], [*scorer.prompts[:1] * 3, *scorer.prompts[-1:] * 3]
    for pair in zip(scorer.explain(essays, prompts), scorer.score(essays, prompts), strict=True):
        assert_adds_up(*pair)


def test_a_scorer_that_kept_no_grades_estimates_its_base(ridge):
    [why] = replace(ridge, norms=None, predictions=None).explain(NEW[:1])
    assert why.base == pytest.approx(GRADED["overall"].mean(), abs=0.1)


def test_a_saved_scorer_explains_alike_whatever_else_is_in_the_batch(ridge, tmp_path):
    ridge.save(tmp_path)
    [alone], among = aes_lightning.load(tmp_path).explain(NEW[3:4]), ridge.explain(NEW[:6])[3]
    assert [reason.evidence for reason in alone.reasons] == [r.evidence for r in among.reasons]
    assert points_by_name(alone) == pytest.approx(points_by_name(among), abs=1e-5)
    assert alone.sentences == among.sentences


def test_thousands_of_sentences_are_judged_in_runs(ridge):
    essay = " ".join(f"Go {number}." for number in range(3000))
    [why] = ridge.explain([essay])
    assert len(why.sentences) <= 200
    assert_adds_up(why, *ridge.score([essay]))
