"""Essays in a script without spaces, one that runs right to left, and one with no word list."""

import logging
from random import Random

import numpy as np
import pytest
from lxml import html

import aes_lightning
from aes_lightning.encoders import Corpus, config_of, fit_encoder, rebuild_encoder
from aes_lightning.encoders.composite import side_by_side
from aes_lightning.evaluation.probes import shuffle
from aes_lightning.io.writing import write_table
from aes_lightning.scoring.explanations.pages import explanation_html
from aes_lightning.sklearn import EssayScorer
from aes_lightning.text.corrections.other_languages import likely_misspellings
from aes_lightning.text.detection import detect_language
from aes_lightning.text.readings import READINGS
from aes_lightning.text.words import count_words
from aes_lightning.training.embeddings import word_vectors
from aes_lightning.training.settings.schema import Embedding
from tests.in_languages import SENTENCES, graded_in
from tests.running import read_json, read_rows, sample_rows, train_tiny
from tests.tables import verb
from tests.workbench.bench import table

pytestmark = pytest.mark.slow

ENGLISH = [row["essay"] for row in sample_rows()]
LACKED = {
    "zh": {"root_misspelt_share", "lower_case_openings", "root_misplaced_spaces"},
    "ar": {"lower_case_openings"},
    "sw": {"root_misspelt_share", "word_frequency"},
}


@pytest.fixture(scope="module", params=list(SENTENCES))
def trained(request, tmp_path_factory):
    """A run of `train`, with nothing set but the model."""
    folder, (essays, grades) = tmp_path_factory.mktemp("language"), graded_in(request.param)
    rows = zip(range(len(essays)), essays, grades, strict=True)
    (folder / "graded.csv").write_bytes(table(["id", "作文", "score"], *rows))
    verb("train", folder / "graded.csv", "--model", "ridge", "-o", folder / "run")
    return request.param, folder


def test_the_language_is_detected_and_saved_and_chooses_the_features(trained):
    code, folder = trained
    scorer = aes_lightning.load(folder / "run")
    assert scorer.language == read_json(folder / "run/scorer/scorer.json")["language"] == code
    measures = set(side_by_side(scorer.model.encoder)[0].measures)
    optional = set().union(*LACKED.values())
    assert optional - measures >= LACKED[code]
    assert ("word_frequency" in measures, "root_misspelt_share" in measures) == (
        code != "sw",
        code == "ar",
    )
    assert not measures & {"root_lower_case_i", "root_distinct_connectives"}
    assert f"({code})" in verb("check", folder / "graded.csv")


def test_word_counts_and_the_length_baseline_follow_the_essays_lengths(trained):
    rows = read_rows(trained[1] / "run/predictions.csv")
    assert all(12 <= float(row["words"]) / float(row["human"]) <= 25 for row in rows)
    assert read_json(trained[1] / "run/metrics.json")["length"]["test"]["qwk"] > 0.9


def test_python_gives_the_same_scorer_and_says_what_it_lacks(trained, caplog, monkeypatch):
    code, folder = trained
    monkeypatch.setattr(logging.getLogger("aes_lightning"), "propagate", True)
    with caplog.at_level(logging.INFO, "aes_lightning"):
        scorer = aes_lightning.fit(*graded_in(code))
    assert f"({code}), going by the essays" in caplog.text
    assert ("There is no word list for Swahili" in caplog.text) == (code == "sw")
    new = graded_in(code, 30)[0][24:]
    assert scorer.score(new) == aes_lightning.load(folder / "run").score(new)


def test_gamed_essays_are_flagged_and_honest_ones_are_not(trained):
    code, folder = trained
    scorer, essay = aes_lightning.load(folder / "run"), "".join(SENTENCES[code])
    honest, twice, shuffled, foreign = scorer.score(
        [essay, essay * 2, shuffle(essay, Random(0)), f"{essay} {ENGLISH[0]}"]
    )
    assert honest.flags == ()
    assert "repeated" in twice.flags
    assert "scrambled" in shuffled.flags
    assert "other_language" in foreign.flags


def test_an_explanation_counts_the_words_and_is_laid_out_for_the_language(trained):
    code, folder = trained
    essay = "OK, " + "".join(SENTENCES[code][:3])
    [why] = aes_lightning.load(folder / "run").explain([essay])
    assert len(why.sentences) == 3
    reasons = {reason.name: reason.evidence for reason in why.reasons}
    assert not {"other", "linking words"} & set(reasons)
    assert ("capitals and spacing" in reasons) == (code == "sw")
    assert reasons["length"].startswith((f"{count_words(essay)} words", "3 sentences"))
    [shown] = html.fromstring(explanation_html(why)).find_class("essay")
    assert (shown.get("lang"), shown.get("dir")) == (code, "rtl" if code == "ar" else "ltr")


@pytest.mark.parametrize("code", SENTENCES)
def test_features_without_a_sentence_are_those_of_measuring_again(code):
    space = "" if code == "zh" else " "
    pieces = [READINGS["plain"](sentence).text + space for sentence in SENTENCES[code]]
    corpus = Corpus(["".join(pieces), pieces[0]], language=code)
    features = fit_encoder({"name": "features", "weight": 1}, corpus)
    again = [features.prepare("".join(pieces[:n] + pieces[n + 1 :])) for n in range(len(pieces))]
    exact = np.array(features.measures) != "distinct_pairs"
    at_once = features.measure_without(pieces)[1:]
    assert at_once[:, exact] == pytest.approx(np.stack(again)[:, exact], abs=1e-5)


def test_a_language_can_be_set_and_the_first_method_takes_all_for_english(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("aes_lightning"), "propagate", True)
    essays, grades = graded_in("sw")
    assert EssayScorer("length", language="no-NO").fit(essays, grades).scorer_.language == "no"
    assert "read as Norwegian, but look more like Swahili" in caplog.text
    plain = aes_lightning.fit(essays, grades, overrides=["reading=plain"])
    assert plain.language is None
    assert "root_lower_case_i" in side_by_side(plain.model.encoder)[0].measures
    assert "unless you set language" in caplog.text
    with pytest.raises(aes_lightning.InputError, match="ISO 639"):
        aes_lightning.fit(essays, grades, language="Swahili, Kenya")


def test_an_unseen_prompt_has_its_own_language_and_a_warning(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("aes_lightning"), "propagate", True)
    rows = [("old", row["essay"], min(int(row["overall"]), 4)) for row in sample_rows()[:40]]
    rows += [("new", *pair) for pair in zip(*graded_in("zh"), strict=True)]
    write_table(tmp_path / "mixed.csv", ["task", "essay", "score"], rows)
    keys = ["dataset=table", f"dataset.path={tmp_path / 'mixed.csv'}", "dataset.prompt=task"]
    keys += ["split=cross_prompt", "prompt=new", "dataset.scale={low:1,high:4,step:1}"]
    assert aes_lightning.load(train_tiny(tmp_path / "run", "+model=ridge", *keys)).language == "zh"
    assert "are in Chinese, and those that it learns from in English" in caplog.text


def test_weak_and_short_english_is_english_and_a_mixture_is_told_of():
    weak = [essay.lower().replace("th", "f").replace("ea", "ee") for essay in ENGLISH[:20]]
    short = [f"@CAPS{n} {essay[:12]} @LOCATION1" for n, essay in enumerate(ENGLISH[:20])]
    assert detect_language(weak + short, "prose") == ("en", {})
    mixed = detect_language(ENGLISH[:30] + graded_in("ar")[0][:16], "prose")
    assert (mixed.language, list(mixed.others)) == ("en", ["ar"])
    assert "in Arabic" in next(mixed.doubts("en"))


@pytest.mark.parametrize("config", [{"name": "bag"}, {"name": "tfidf", "units": 4, "most": 99}])
def test_encoders_of_words_find_them_without_spaces(config):
    essays, _ = graded_in("zh")
    embedding = Embedding.model_construct(size=4, min_count=2, trainable=True)
    corpus = Corpus(essays, lambda: word_vectors(embedding, essays, [], None, "zh"), language="zh")
    fitted = fit_encoder(config, corpus)
    encoder = rebuild_encoder(config_of(fitted), fitted.fitted)
    rows = next(iter(encoder.collate([encoder.prepare("城市需要公园")]).values()))
    assert sorted(rows.tolist()) == sorted(encoder.rows[word] for word in ("城市", "需要", "公园"))


def test_only_clear_slips_are_shown_as_misspelt_in_another_language():
    text = "Wir sind wahrshceinlich am Wochenende bei Kowalczik, im dunkelgrünlichen Haus."
    assert [text[a:b] for a, b in likely_misspellings(text, "de")] == ["wahrshceinlich"]
    assert likely_misspellings("".join(SENTENCES["sw"]), "sw") == []


@pytest.mark.parametrize(
    ("answers", "language"),
    [
        ("Mitochondria, Nucleus, ribosome, chloroplast, Vacuole, cytoplasm", "en"),
        ("Xylem, phloem, stomata", "en"),
        ("H2O, CO2, NaCl", "en"),
        ("el perro, la casa, una manzana, los libros, el agua, la escuela", "es"),
        ("der Hund, die Katze, das Haus, ein Apfel, die Schule", "de"),
    ],
)
def test_answers_that_are_only_terms(answers, language):
    assert detect_language(answers.split(", "), "prose").language == language
