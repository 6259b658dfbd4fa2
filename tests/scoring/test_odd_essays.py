"""Essays in another language, of filler or on another task, in a class of any size."""

import string
from functools import cache
from itertools import accumulate
from random import Random

import pytest
import wordfreq

from aes_lightning.scoring.flags.flagger import (
    Flagger,
    describe_flagger,
    flag_pool,
    rebuild_flagger,
    vocabulary_of,
)
from aes_lightning.scoring.flags.other_task import Vocabulary, find_other_task
from aes_lightning.scoring.flags.words import Lexicon
from aes_lightning.text import detection
from tests.running import sample_rows

TEXTS = [row["essay"] for row in sample_rows()]
LOREM = (
    "lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor incididunt ut "
    "labore et dolore magna aliqua enim ad minim veniam quis nostrud exercitation ullamco laboris"
)
SUBJECTS = [
    "volcano lava eruption magma crater ash",
    "violin orchestra melody concert rhythm piano",
    "glacier iceberg penguin arctic frost sled",
]


def drawn(words, count, weights=None, seed=0):
    random = Random(seed)
    essays = (random.choices(words, cum_weights=weights, k=120) for _ in range(count))
    return [" ".join(essay) + "." for essay in essays]


@cache
def words_and_weights(language):
    listed = wordfreq.get_frequency_dict(language, "small")
    words = [word for word in listed if word.isalpha()]
    return words, list(accumulate(map(listed.get, words)))


def written_in(language, count, seed=0):
    """Make essays of a language's words, each as common as it is there."""
    words, weights = words_and_weights(language)
    return drawn(words, count, weights, seed)


def on_subject(subject, count, seed=0):
    random, words = Random(seed), SUBJECTS[subject].split()
    essays = written_in("en", count, f"{subject} {seed}")
    return [f"{' '.join(random.choices(words, k=8))} {essay}" for essay in essays]


def check_flagged(honest, odd, language, flag="other_language"):
    """Check all but the last odd essay in the class, and that one by the saved flags."""
    flagger, flags = flag_pool([*honest, *odd[:-1]], language)
    later = rebuild_flagger(*describe_flagger(flagger)).flags(odd[-1])
    assert [flag in found for found in [*flags, later]] == [False] * len(honest) + [True] * len(odd)


@pytest.mark.parametrize(("size", "count"), [(15, 1), (15, 6), (35, 3), (100, 25)])
@pytest.mark.parametrize("kind", ["Portuguese", "lorem ipsum"])
def test_another_language_and_filler_are_flagged_in_the_class_and_later(kind, size, count):
    odd = written_in("pt", count + 1) if kind == "Portuguese" else drawn(LOREM.split(), count + 1)
    check_flagged(TEXTS[: size - count], odd, "en")


@pytest.mark.parametrize(("language", "other"), [("pt", "es"), ("pt", "en"), ("bg", "uk")])
def test_whatever_the_language_of_the_class(language, other):
    check_flagged(written_in(language, 10), written_in(other, 6), language)


def test_in_a_language_with_no_word_list():
    cipher = str.maketrans(string.ascii_lowercase, string.ascii_lowercase[::-1])
    check_flagged([text.lower().translate(cipher) for text in TEXTS[:12]], TEXTS[20:27], "sw")


def test_a_line_written_over_and_over_by_several():
    check_flagged(TEXTS[:11], ["I do not know what to write here. " * 12] * 5, "en", "repeated")


def test_graded_essays_in_another_language_are_not_learned_either():
    *odd, later = written_in("pt", 16)
    flagger = Flagger.fit([*TEXTS[:25], *odd[:12]], [*TEXTS[25:30], *odd[12:]])
    assert flagger.language == "en"
    assert "other_language" in flagger.flags(later)


def test_neighbouring_languages_do_not_lose_the_vote_to_a_minority(monkeypatch):
    found = ["hr"] * 3 + ["bs"] * 2 + ["sr"] + ["de"] * 4
    monkeypatch.setattr(detection, "_classify", lambda passages: found)
    assert detection.detect_language(written_in("pt", 10, "vote"), "plain") == ("hr", {"de": 0.4})


@pytest.mark.parametrize(("size", "graded", "count"), [(15, 8, 3), (150, 30, 60), (100, 30, 65)])
def test_the_graded_essays_say_what_the_task_is(size, graded, count):
    # The sample has many subjects, and a few graded essays can speak only for a class on one.
    honest = TEXTS[: size - count] if graded > 12 else on_subject(1, size - count)
    texts = honest + on_subject(0, count)
    vocabulary = Vocabulary.of(list(map(Lexicon.of("en", []).read, texts)))
    assert find_other_task(vocabulary, range(graded)) == list(range(size - count, size))
    # A teacher who has graded some of each has set both.
    assert find_other_task(vocabulary, range(0, size, 2)) == []


def test_a_class_on_several_subjects_has_no_other_task():
    essays = [on_subject(subject, 10) for subject in range(len(SUBJECTS))]
    texts = [text for row in zip(*essays, strict=True) for text in row] + written_in("pt", 8)
    flagger, flags = flag_pool(texts, "en")
    assert find_other_task(vocabulary_of(texts, flags, flagger), range(9)) == []
