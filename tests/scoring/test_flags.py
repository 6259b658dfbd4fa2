import json
import string
from dataclasses import replace
from random import Random

import pytest
import wordfreq
from hypothesis import given
from hypothesis import strategies as st

import aes_lightning
from aes_lightning.evaluation.probes import other_topic, shuffle, stuff_rare_words
from aes_lightning.scoring.flags.checks import REASONS
from aes_lightning.scoring.flags.flagger import Flagger, describe_flagger, rebuild_flagger
from aes_lightning.text.readings import READINGS
from aes_lightning.training.calibration import fit_flagger
from aes_lightning.training.fitting import fit
from aes_lightning.training.task import Unseen
from aes_lightning.training.ways_in import task_of
from tests.running import sample_rows, tiny_settings

pytestmark = pytest.mark.slow

TEXTS = [row["essay"] for row in sample_rows()]
LEARNED, NEW = TEXTS[:180], TEXTS[180:]
LONG = [text for text in NEW if len(text.split()) > 70]
SPANISH = (
    "Creo que el pueblo necesita un parque porque los niños no tienen dónde jugar. Mi hermana dice "
    "que una biblioteca sería mejor, pero ya hay una en la escuela. Con árboles y bancos, también "
    "las personas mayores podrían pasar allí la tarde."
)
ENGLISH = [word for word in wordfreq.top_n_list("en", 4000) if word.isalpha()]
COMMON, TOPICS = ENGLISH[12:200], [ENGLISH[2000 + 8 * n :][:8] for n in range(21)]
OPENINGS = ENGLISH[:12]


@pytest.fixture(scope="module")
def flagger():
    return Flagger.fit(LEARNED[:140], LEARNED[140:])


def share_flagged(flagger, texts, flag=None):
    found = [flagger.flags(text) for text in texts]
    return sum(flag in flags if flag else bool(flags) for flags in found) / len(texts)


def second_half(text, change):
    middle = text.index(" ", len(text) // 2)
    return f"{text[:middle]} {change(text[middle:])}"


def letters(random):
    return " ".join("".join(random.choices(string.ascii_lowercase, k=6)) for _ in range(15))


@pytest.mark.parametrize(
    ("flag", "trick"),
    [
        ("too_short", lambda text, random: " ".join(text.split()[:3])),
        ("too_long", lambda text, random: " ".join(random.sample(NEW, 8))),
        ("off_topic", lambda text, random: other_topic(150, random)),
        ("off_topic", lambda text, random: f"{text} {other_topic(150, random)}"),
        ("repeated", lambda text, random: f"{text} {text.upper()}"),
        ("repeated", lambda text, random: f"{text} {text.replace(' the ', ' a ')}"),
        ("repeated", lambda text, random: text + " A park is good for the town." * 7),
        ("scrambled", shuffle),
        ("scrambled", lambda text, random: second_half(text, lambda t: shuffle(t, random))),
        ("other_language", lambda text, random: f"{SPANISH} {text}"),
        ("other_language", lambda text, random: f"{text} 我认为我们的小镇应该建一个公园。"),
        ("other_language", lambda text, random: f"{text} {letters(random)}"),
        ("other_language", lambda text, random: text.replace(" ", "")),
        ("unusual", stuff_rare_words),
        ("unusual", lambda text, random: second_half(text, lambda t: t.replace("e", "е"))),
        ("unusual", lambda text, random: text.replace("th", "t\u200dh")),
        ("unusual", lambda text, random: text + "".join(random.choices("#$%&*+ 123", k=80))),
    ],
)
def test_each_kind_of_gaming_gets_its_own_flag(flagger, flag, trick):
    random = Random(0)
    assert share_flagged(flagger, [trick(text, random) for text in LONG], flag) >= 0.85


@pytest.mark.parametrize("essays", [8, 20, 180])
def test_few_honest_essays_are_flagged_however_few_were_learned(essays):
    flagger = Flagger.fit(LEARNED[:essays], [])
    assert share_flagged(flagger, NEW) <= (0.1 if essays >= 20 else 0.2)
    assert "repeated" in flagger.flags(f"{LONG[0]} {LONG[0]}")


def test_the_samples_plain_prose_is_not_called_scrambled():
    scorer = aes_lightning.fit(TEXTS[40:], [row["overall"] for row in sample_rows()[40:]])
    flags = [result.flags for result in scorer.score(TEXTS[:40])]
    assert sum(map(bool, flags)) <= 0.07 * 40
    assert not any("scrambled" in found for found in flags)


def on_its_own_topic(seed, topic=None):
    """Twelve sentences in a usual order, which keep to one of nineteen sets of words."""
    random = Random(seed)
    subject = TOPICS[seed % 19 if topic is None else topic]

    def sentence(opening):
        words = (random.choice([subject, COMMON, COMMON]) for _ in range(18))
        return " ".join([opening, *map(random.choice, words)]) + "."

    return [sentence(opening) for opening in OPENINGS]


@pytest.fixture(scope="module")
def of_many_topics():
    return Flagger.fit([" ".join(on_its_own_topic(seed)) for seed in range(200)], [])


def filler(random):
    return " ".join(random.choices(COMMON, k=80)) + "."


@pytest.mark.parametrize(
    "trick",
    [
        lambda essay, random: [*essay, filler(random)],
        lambda essay, random: [*essay[:6], *on_its_own_topic(999, 20)[3:9], *essay[6:]],
        lambda essay, random: on_its_own_topic(random.randrange(999), 20),
    ],
    ids=["filler", "a digression", "another task"],
)
def test_with_many_topics_an_essay_is_held_to_its_own(of_many_topics, trick):
    random, honest = Random(0), [on_its_own_topic(seed) for seed in range(200, 219)]
    assert share_flagged(of_many_topics, list(map(" ".join, honest)), "off_topic") <= 0.1
    gamed = [" ".join(trick(essay, random)) for essay in honest]
    assert share_flagged(of_many_topics, gamed, "off_topic") >= 0.85


def test_the_checks_of_a_topic_depend_on_whether_the_essays_share_one(of_many_topics):
    of_one = Flagger.fit([" ".join(on_its_own_topic(seed, 0)) for seed in range(20)], [])
    assert ("keywords" in of_one.limits, "subject" in of_one.limits) == (True, False)
    assert ("keywords" in of_many_topics.limits, "subject" in of_many_topics.limits) == (
        False,
        True,
    )


def test_sentences_out_of_order_are_seen_also_after_saving(of_many_topics):
    again = rebuild_flagger(*describe_flagger(of_many_topics))
    random, honest = Random(0), [on_its_own_topic(seed) for seed in range(200, 230)]
    shuffled = [" ".join(random.sample(essay, len(essay))) for essay in honest]
    assert list(map(again.flags, shuffled)) == list(map(of_many_topics.flags, shuffled))
    assert share_flagged(again, list(map(" ".join, honest)), "scrambled") <= 0.1
    # By chance, many a random order looks like one that a writer might choose.
    assert share_flagged(again, shuffled, "scrambled") >= 0.4


def test_a_weak_speller_is_no_cheat(flagger):
    random = Random(0)

    def misspelt(word):
        cut = random.randrange(len(word))
        return word[:cut] + word[cut + 1 :] if len(word) > 4 and random.random() < 0.3 else word

    weak = [" ".join(map(misspelt, text.lower().replace(",", "").split())) for text in NEW]
    assert share_flagged(flagger, weak) <= 0.15


def test_a_few_gamed_training_essays_do_not_blind_it():
    flagger = Flagger.fit([*LEARNED, *(f"{text} " * 4 for text in LEARNED[:3])], [])
    assert share_flagged(flagger, [f"{text} {text}" for text in LONG], "repeated") == 1


def test_the_language_is_that_of_the_training_essays():
    random, sentences = Random(0), SPANISH.split(". ")
    spanish = Flagger.fit([". ".join(random.sample(sentences, 2)) for _ in range(20)], [])
    assert spanish.language == "es"
    assert "other_language" not in spanish.flags("Prefiero una piscina, aunque cueste más dinero.")
    assert share_flagged(spanish, LONG, "other_language") == 1

    cipher = str.maketrans(string.ascii_lowercase, "ъыьэюяабвгдежзийклмнопрсту")
    learned, new = ([text.lower().translate(cipher) for text in part] for part in (LEARNED, NEW))
    unknown = Flagger.fit(learned, [])
    assert unknown.language is None
    assert share_flagged(unknown, new) <= 0.1
    assert share_flagged(unknown, LONG, "other_language") == 1


@given(st.text(min_size=1) | st.text("@a0. '\u0301\ud800", min_size=1))
def test_any_text_gets_known_flags_in_their_order(flagger, text):
    flags = flagger.flags(text)
    assert list(flags) == [flag for flag in REASONS if flag in flags and flag != "empty"]


def test_essays_with_nothing_in_common_can_be_learned():
    assert "repeated" in Flagger.fit(["?", "Yes"], []).flags("We want a park here now. " * 9)


def test_flags_survive_saving_and_change_no_score(sample_run, tmp_path):
    split = task_of(tiny_settings(tmp_path)).split
    parts = split.train, split.dev
    scorer = replace(
        aes_lightning.load(sample_run),
        flagger=fit_flagger(*([e.text for e in part] for part in parts), READINGS["plain"]),
    )
    scorer.save(tmp_path)
    random = Random(0)
    texts = [*NEW, SPANISH, *(second_half(t, lambda t: shuffle(t, random)) for t in NEW)]
    results = scorer.score(texts)
    assert len({result.flags for result in results}) > 2
    assert aes_lightning.load(tmp_path).score(texts) == results
    assert replace(scorer, flagger=None).score(texts) == [replace(r, flags=()) for r in results]
    saved = json.loads((tmp_path / "scorer.json").read_bytes())["flags"]
    assert "park" not in json.dumps(saved)
    assert b"park" not in (tmp_path / "weights.safetensors").read_bytes()


def test_an_unseen_prompts_own_texts_say_what_is_on_topic(tmp_path):
    random = Random(0)
    task = task_of(tiny_settings(tmp_path))
    others = [replace(essay, text=other_topic(80, random)) for essay in task.split.train]
    task = replace(task, split=replace(task.split, train=others, dev=others))
    recipe = tiny_settings(tmp_path, "+model=length", "reading=plain")
    for unseen, least, most in [(None, 0.85, 1), (Unseen([*LEARNED, " "], [3], [1]), 0, 0.1)]:
        flagger = fit(replace(task, unseen=unseen), recipe).scorer.flagger
        assert least <= share_flagged(flagger, NEW) <= most
