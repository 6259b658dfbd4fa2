"""Fits that have a model answer or marking points, with the stand-in for the entailment model."""

import pickle
from dataclasses import replace
from functools import cache

import pytest

import aes_lightning
from aes_lightning.core.essay import Essay, Grade
from aes_lightning.core.rubric import MarkingPoint, Question
from aes_lightning.encoders.pretrained import entailment
from aes_lightning.errors import DownloadError
from aes_lightning.intake.dataset import Dataset
from aes_lightning.intake.grades import StatedScale
from aes_lightning.scoring.explanations.pages import explanation_html
from aes_lightning.training.fitting import fit
from aes_lightning.training.pool import download_for, prior_ranking, read_answers, warm_cache
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.ways_in import task_from, task_of
from tests.running import sample_rows
from tests.tiny_hub import ENTAILMENT

POINTS = (MarkingPoint("The water evaporates.", 2), MarkingPoint("Salt crystals remain."))
QUESTION = Question(model_answers=("The water evaporates, and salt crystals remain.",))
GRADED = {
    "The water evaporates and salt crystals remain in the dish.": 3,
    "Salt crystals remain after the water evaporates.": 3,
    "In the sun the water evaporates.": 2,
    "We saw that salt crystals remain.": 1,
    "We used a filter and a funnel.": 0,
    "By shaking the jar for a while.": 0,
}
BOTH = "All the water evaporates. Then we waited. Only salt crystals remain."
DENYING = "The water does not evaporate, and salt crystals do not remain."
UNGRADED = [BOTH, DENYING, "I do not know.", "We poured it through a screen.", ""]


@cache
def settings_of(*overrides):
    return compose_settings(["model=hybrid", "protocol=cv", *overrides])


def fit_to(question, settings, graded=GRADED, ungraded=UNGRADED):
    essays = [Essay(text, text, (Grade("score", score),)) for text, score in graded.items()]
    dataset = Dataset("the quiz", essays, ("score",), {}, (StatedScale(0, 3, 1),))
    rest = [Essay(str(number), text) for number, text in enumerate(ungraded)]
    return fit(task_from(replace(dataset, ungraded=rest, question=question), settings), settings)


def findings(results):
    return [("contradicts" in result.flags, result.points) for result in results]


@pytest.mark.parametrize("question", [QUESTION, Question(points=POINTS)])
def test_a_fit_its_saved_scorer_and_no_grade_at_all_find_the_same(question, tmp_path):
    settings = settings_of()
    fitted = fit_to(question, settings)
    both, denying, unknown, other, blank = fitted.ungraded
    assert [flagged for flagged, _ in findings(fitted.ungraded)] == [0, 1, 0, 0, 0]
    assert both.score > other.score
    assert (unknown.score, blank.score) == (0, None)
    assert [found.point for found in both.points] == list(range(len(question.points)))
    assert denying.points == unknown.points == ()

    fitted.scorer.save(tmp_path)
    scorer = aes_lightning.load(tmp_path)
    alone = [scorer.score([text])[0] for text in UNGRADED]
    assert [r.raw for r in alone] == pytest.approx([r.raw for r in fitted.ungraded], abs=1e-5)
    before_grading = read_answers(UNGRADED, settings.for_question(question))
    assert findings(alone) == findings(fitted.ungraded) == findings(before_grading)


@pytest.fixture
def judged(monkeypatch):
    """Give a list that gains each pair that the entailment model is asked about."""
    pairs, real = [], entailment.Entailment.judge
    monkeypatch.setattr(
        entailment.Entailment, "judge", lambda self, new: pairs.extend(new) or real(self, new)
    )
    return pairs


def test_with_no_grade_answers_are_ranked_by_the_marks_of_their_points():
    texts = ["We used a big filter, and then a funnel, and a jar too.", *list(GRADED)[3:0:-1]]
    ranking = prior_ranking(texts, settings_of().for_question(Question(points=POINTS)))
    assert ranking.argsort().tolist() == [0, 1, 2, 3]


def test_an_explanation_adds_up_and_shows_each_point_in_the_answers_words():
    scorer = pickle.loads(pickle.dumps(fit_to(Question(points=POINTS), settings_of()).scorer))
    texts = [BOTH, "In the <i>end</i> the water evaporates & goes."]
    both, one = scorer.explain(texts)
    for why, result in zip((both, one), scorer.score(texts), strict=True):
        assert why.base + sum(r.points for r in why.reasons) == pytest.approx(result.raw, abs=1e-5)
    assert [words for _, words in both.points] == BOTH.split(" Then we waited. ")
    assert both.reasons[0].evidence == "it seems to make 2 of the 2 marking points"
    assert both.reasons[0].points > max(one.reasons[0].points, 0)
    assert min(both.sentences, key=lambda sentence: sentence.points).start == BOTH.index("Then")
    assert one.as_json()["points"][1] == {"text": POINTS[1].text, "marks": 1, "words": None}
    page = explanation_html(one)
    assert "evaporates &amp; goes.</q>" in page
    assert page.count("Not found") == 1


def test_any_one_of_several_model_answers_will_do():
    question = Question(model_answers=("Use a magnet.", "The water evaporates."))
    texts = ["With a magnet.", "The water evaporates.", "Shake the jar for a long while."]
    magnet, water, neither = prior_ranking(texts, settings_of().for_question(question))
    assert min(magnet, water) > neither


def test_under_holdout_a_long_essay_is_read_only_where_it_has_a_statements_words(judged):
    settings = compose_settings(["model=short_answers", "train_fraction=0.2"])
    task = task_of(settings)
    denying = "It is not so that zebras gallop."
    essay = replace(task.split.test[0], text=f"{task.split.test[0].text} {denying}")
    split = replace(task.split, dev=task.split.dev[:10], test=[essay, *task.split.test[1:5]])
    question = Question(points=(MarkingPoint("Zebras gallop."),))
    fitted = fit(
        replace(task, split=split, rubric=replace(task.rubric, question=question)), settings
    )
    assert {row.id for row in fitted.predictions if "contradicts" in row.flags} == {essay.id}

    judged.clear()
    long = " ".join(row["essay"] for row in sample_rows()[:20])
    [result] = fitted.scorer.score([f"{long} Zebras gallop well."])
    assert result.points == ((0, "Zebras gallop well."),)
    assert [len(passage.split()) <= 70 for passage, _ in judged] == [True]


def test_after_warming_the_cache_a_fit_asks_the_model_nothing(judged, tmp_path):
    settings = settings_of("language=en").model_copy(update={"cache_dir": tmp_path})
    texts = [*GRADED, *UNGRADED]
    assert list(warm_cache(texts, settings.for_question(QUESTION)))[-1] == len(texts)
    judged.clear()
    assert findings(fit_to(QUESTION, settings).ungraded)[1][0]
    assert judged == []
    fit_to(Question(model_answers=("Use a filter.",)), settings)
    assert judged


def test_questions_share_their_loaded_models():
    entailment.entailment_model.cache_clear()
    first, second = (fit_to(q, settings_of()).scorer for q in (QUESTION, Question(points=POINTS)))
    assert entailment.entailment_model.cache_info().misses == 1
    one, other = (scorer.model.encoder.parts["frozen"]._reader for scorer in (first, second))
    assert one is other


@pytest.mark.parametrize(
    ("overrides", "said"),
    [(("model=ridge",), "ridge has no entailment model"), (("language=nl",), "reads only English")],
)
def test_without_an_entailment_model_words_alone_count(overrides, said, judged, caplog):
    fitted = fit_to(Question(points=POINTS), settings_of(*overrides))
    assert said in caplog.text
    assert judged == []
    assert [flagged for flagged, _ in findings(fitted.ungraded)] == [False] * len(UNGRADED)
    assert [len(result.points) for result in fitted.ungraded[2:]] == [0, 0, 0]
    assert len(fitted.ungraded[0].points) == 2


def test_a_model_that_cannot_read_a_model_answer_says_so(caplog):
    fit_to(QUESTION, settings_of("model=length"))
    assert "length cannot read a model answer" in caplog.text


def test_an_answer_in_another_language_goes_to_a_person_for_that():
    text = "Het water verdampt not, zodat zoutkristallen achterblijven."
    [result] = read_answers([text], settings_of("language=en").for_question(QUESTION))
    assert result.flags == ("other_language",)


def test_a_class_may_give_only_two_different_answers():
    essays = [
        Essay(str(number), text, (Grade("score", score),))
        for number, (text, score) in enumerate([("by heat", 1), ("by hand", 0)] * 5)
    ]
    ungraded = [Essay(text, text) for text in ("by heat", "Heat it.", "by hand")]
    dataset = Dataset("the quiz", essays, ("score",), {}, (StatedScale(0, 1, 1),))
    dataset = replace(dataset, ungraded=ungraded, question=Question(model_answers=("Heat it up.",)))
    fitted = fit(task_from(dataset, settings_of()), settings_of())
    assert [result.score for result in fitted.ungraded] == [1, 1, 0]


def test_only_a_model_answer_in_english_needs_the_download(tmp_path, monkeypatch):
    def wanted(question, *overrides):
        recipe = settings_of(*overrides).for_question(question)
        return list(map(str, download_for(recipe)))

    assert wanted(QUESTION) == []
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    frozen = "distilbert/distilroberta-base (331 MB)"
    assert wanted(QUESTION) == [frozen, f"{ENTAILMENT} (369 MB)"]
    assert wanted(Question(task="Why?"), "model=short_answers") == [frozen]
    assert wanted(QUESTION, "language=nl") == ["FacebookAI/xlm-roberta-base (1,116 MB)"]
    assert wanted(QUESTION, "model=ridge") == []
    with pytest.raises(DownloadError, match=f"{ENTAILMENT} .* --model ridge"):
        read_answers([BOTH], settings_of().for_question(QUESTION))


@pytest.mark.parametrize("protocol", ["cv", "holdout"])
def test_an_answer_that_is_all_copied_gets_the_lowest_score_whatever_the_model_guesses(protocol):
    source = "The keeper rowed out to the lighthouse every week with oil and with bread."
    settings = compose_settings(["model=length", f"protocol={protocol}", "train_fraction=0.2"])
    task = task_of(settings)

    def upside_down(essays):
        return [replace(e, grades=(replace(e.grades[0], value=7 - e.scores[0]),)) for e in essays]

    split = replace(
        task.split, train=upside_down(task.split.train), dev=upside_down(task.split.dev)
    )
    copier = replace(split.train[0], text=source, grades=())
    rubric = replace(task.rubric, question=Question(sources=(source,)))
    fitted = fit(replace(task, split=split, rubric=rubric, ungraded=[copier]), settings)
    copy, brief = fitted.scorer.score([source, "No."])
    [why] = fitted.scorer.explain([source])
    assert brief.score > copy.score == fitted.ungraded[0].score == why.score == 1
    assert why.base + sum(reason.points for reason in why.reasons) == pytest.approx(1)
