"""What an answer copies from its source or its task earns nothing, and a quotation is fine."""

import pickle
import random
from dataclasses import replace

import pytest

from aes_lightning import load
from aes_lightning.core.rubric import MarkingPoint, Question
from aes_lightning.text.readings import reader_for
from aes_lightning.training.fitting import fit
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.ways_in import task_of

SENTENCES = [
    "The lighthouse on Gull Rock was built after three ships had sunk there in a single winter.",
    "Its first keeper rowed out every Monday with oil, bread and a crate of newspapers.",
    "Storms often kept him on the rock for weeks, and he learned to live on fish and rainwater.",
    "When the lamp was changed to electricity, nobody was needed to trim the wick at night.",
    "The keeper's cottage now holds a small museum, which opens whenever the tide allows.",
    "Visitors can still read his diary, in which he counted every vessel that passed by safely.",
]
SOURCE = " ".join(SENTENCES)
TASK = "Explain why the life of the first keeper was harder than that of people on land."
OWN = "He was lonely and often hungry, since bad weather cut him off from all other people."
QUESTION = Question(TASK, (SOURCE,))
FLAGGED = ("copied_source",)


def read(text, question=QUESTION, reading="prose"):
    return reader_for(reading, question)(text)


@pytest.mark.parametrize("reading", ["plain", "prose"])
@pytest.mark.parametrize("text", [SOURCE, SOURCE.upper(), f'"{SENTENCES[2]}"', TASK])
def test_a_copy_leaves_nothing_to_score(text, reading):
    found = read(text, reading=reading)
    assert (found.text, found.flags, found.with_repeats) == ("", FLAGGED, text)


@pytest.mark.parametrize("seed", range(20))
def test_a_copy_is_flagged_in_any_order_and_with_a_few_words_changed(seed):
    rng = random.Random(seed)
    words = " ".join(rng.sample(SENTENCES, 4)).split()
    for place in range(rng.randrange(12), len(words), 12):
        words[place] = rng.choice(["", "thing", f"really {words[place]}"])
    assert read(" ".join(words)).flags == FLAGGED


@pytest.mark.parametrize(
    "text",
    [
        OWN,
        f'{OWN} The text says "{SENTENCES[2]}" Nobody on land had to do that.',
        'Because of storms, as it says: "he learned to live on fish and rainwater".',
        "The life of the first keeper was harder than that of people on land: storms.",
        "Fish and rainwater.",
        "",
    ],
)
def test_quoting_and_restating_the_task_change_nothing(text):
    assert read(text) == (text, text, (), ())


def test_a_long_copy_is_cut_from_an_answer_that_has_words_of_its_own():
    more = "People in town could simply walk to a shop, or visit friends whenever they liked."
    found = read(f"{OWN} {' '.join(SENTENCES[:4])} {more}")
    assert (found.text, found.flags) == (f"{OWN} {more}", ())
    assert "earned nothing" in found.notes[0]


@pytest.mark.parametrize(
    "given", [{"model_answers": (SENTENCES[2],)}, {"points": (MarkingPoint(SENTENCES[2]),)}]
)
def test_what_the_model_answer_takes_from_the_source_is_no_copy(given):
    question = replace(QUESTION, **given)
    assert read(SENTENCES[2], question).flags == ()
    assert read(SENTENCES[3], question).flags == FLAGGED


def test_a_script_without_spaces():
    source = "灯塔建在海边的岩石上因为那年冬天有三艘船在那里沉没了第一位看守人每周划船送油和面包"
    assert read(source[3:35], Question(sources=(source,))).flags == FLAGGED
    assert (
        read(
            "他很孤独也常常挨饿因为天气不好的时候没有人能来看他", Question(sources=(source,))
        ).flags
        == ()
    )


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["cv", "holdout"])
def test_a_scorer_keeps_its_source_and_gives_a_copy_the_lowest_score(protocol, tmp_path):
    settings = compose_settings(["model=length", f"protocol={protocol}"])
    task = task_of(settings)
    copier = replace(task.split.train[0], id="copier", text=SOURCE, grades=())
    task = replace(task, rubric=replace(task.rubric, question=QUESTION), ungraded=[copier])
    fitted = fit(task, settings)
    fitted.scorer.save(tmp_path)
    essay = task.split.train[0].text
    copy, honest, padded = load(tmp_path).score([SOURCE, essay, f"{essay} {SOURCE}"])
    for result in (copy, *fitted.ungraded):
        assert (result.score, result.flags[0]) == (task.rubric.main.scale.low, "copied_source")
    assert padded.raw == pytest.approx(honest.raw)
    [why] = pickle.loads(pickle.dumps(fitted.scorer)).explain([SOURCE])
    assert (why.score, why.flags) == (copy.score, copy.flags)


def test_a_short_answer_is_compared_whole_with_a_model_answer():
    text = (
        "Sand is too big to go through the holes, but water is not too big to go through the holes."
    )
    assert read(text, Question()).text != text
    assert read(text, Question(model_answers=("Water passes.",))) == (text, text, (), ())
