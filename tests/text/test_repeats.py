"""A repeated passage counts once."""

import string
from random import Random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import aes_lightning
from aes_lightning.intake.corpora import SAMPLE_FILE
from aes_lightning.text.readings import READINGS
from aes_lightning.text.repeats import without_repeats

WORDS = ["".join(Random(n).choices(string.ascii_lowercase, k=3 + n % 5)) for n in range(3000)]
SENTENCES = [" ".join(Random(n).choices(WORDS, k=12)).capitalize() + "." for n in range(20)]
ESSAY = " ".join(SENTENCES)
SAMPLE = pd.read_csv(SAMPLE_FILE)


@pytest.mark.parametrize(
    "added",
    [
        ESSAY,
        f"{ESSAY} {ESSAY}",
        ESSAY.upper().replace(" ", ", "),
        ESSAY.replace("e", "е"),
        " ".join(SENTENCES[::-1]),
        " ".join(SENTENCES[4:7]),
        " ".join("so" if n % 10 == 5 else word for n, word in enumerate(ESSAY.split())),
    ],
    ids=["twice", "thrice", "capitals", "look-alikes", "reordered", "part", "edited"],
)
def test_what_is_said_again_is_not_read(added):
    assert without_repeats(f"{ESSAY} {added}") == ESSAY


def test_a_restated_thesis_stays_even_if_the_essay_is_written_twice():
    essay = f"{ESSAY} In conclusion, {SENTENCES[0].lower()}"
    assert without_repeats(essay) == without_repeats(f"{essay} {essay}") == essay


def test_a_refrain_counts_no_more_than_one_restatement():
    assert without_repeats(" ".join([ESSAY, *[SENTENCES[3]] * 5])) == f"{ESSAY} {SENTENCES[3]}"
    assert (
        without_repeats(" ".join(f"{sentence} {SENTENCES[0]}" for sentence in SENTENCES)) == ESSAY
    )


@pytest.mark.parametrize(
    ("given_text", "read"),
    [
        ('"{0}" {0} (Yes.)', '"{0}" (Yes.)'),
        ("{0} As I said, {0} Good.", "{0} As I said. Good."),
        ('"{0}" "{0}"', '"{0}"'),
    ],
)
def test_the_marks_at_a_cut_still_part_the_sentences(given_text, read):
    assert without_repeats(given_text.format(ESSAY)) == read.format(ESSAY)


def test_a_script_without_spaces():
    essay = "".join(chr(0x4E00 + n) for n in Random(0).choices(range(2000), k=200)) + "。"
    assert without_repeats(essay * 2) == essay


@given(st.lists(st.sampled_from([*SENTENCES[:4], "a", "b", "a b,", '"', "?", "我"])))
def test_no_word_is_added_or_lost_outright_and_none_is_moved(parts):
    text = " ".join(parts)
    words, kept = (version.replace('"', " ").split() for version in (text, without_repeats(text)))
    words, kept = ([w for word in version if (w := word.strip(".,?"))] for version in (words, kept))
    coming = iter(words)
    assert all(word in coming for word in kept)
    assert {word for word in words if len(word) > 1} <= set(kept)


def test_one_word_over_and_over():
    assert without_repeats("again " * 30_000 + "and again.") == "again and again."


def test_plain_keeps_every_word():
    assert READINGS["plain"](f"{ESSAY} {ESSAY}").text == f"{ESSAY} {ESSAY}"


@pytest.mark.parametrize("protocol", ["cv", "holdout"])
def test_an_essay_written_twice_earns_nothing_and_is_flagged(protocol):
    essays, scores = list(SAMPLE["essay"][:100]), list(SAMPLE["overall"][:100])
    twice = [f"{essay}\n\n{essay}" for essay in essays]
    pool = [twice[0]] if protocol == "cv" else []
    scorer = aes_lightning.fit(essays + pool, scores + [None] * len(pool), protocol=protocol)
    for once, again in zip(scorer.score(essays[:20]), scorer.score(twice[:20]), strict=True):
        assert again.raw == pytest.approx(once.raw, abs=1e-5)
        assert "repeated" in again.flags
        assert "repeated" not in once.flags
        assert again.notes == ("Passages that it repeats were counted once.",)
        assert once.notes == ()
