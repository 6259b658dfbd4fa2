"""Corrections: what is mended, what is left alone, and what holds for any text."""

import subprocess
import sys
from itertools import pairwise
from random import Random

import pytest

from aes_lightning.text.corrections import HINTS, KINDS, find_corrections

ERRORS = {
    "spelling": [
        ("We went becuase it was neccessary.", "We went because it was necessary."),
        ("Therfore, both familys came.", "Therefore, both families came."),
        ("He taked it, and it was taked back.", "He took it, and it was taken back."),
        ("We have alot, infact.", "We have a lot, in fact."),
        ("I did it my self.", "I did it myself."),
        ("It rained. becuase of that we left.", "It rained. Because of that we left."),
    ],
    "capitals": [
        ("So i went. then i’m done.", "So I went. Then I’m done."),
        ("We have english on monday.", "We have English on Monday."),
        ("It ended.\n\nthe next began.", "It ended.\n\nThe next began."),
    ],
    "punctuation": [
        ("However it is late.", "However, it is late."),
        (
            "We ran ,and we fell.Then we sat . It hurt.",
            "We ran, and we fell. Then we sat. It hurt.",
        ),
    ],
    "apostrophe": [
        ("I dont know, and you cant see.", "I don't know, and you can't see."),
        ("Its a dog with it's own bed.", "It's a dog with its own bed."),
    ],
    "agreement": [
        ("She want a dog because they is fun.", "She wants a dog because they are fun."),
        ("There is many reason for it.", "There are many reasons for it."),
        ("We think of this things.", "We think of these things."),
    ],
    "word_form": [
        ("We didn't went, but we have took it.", "We didn't go, but we have taken it."),
        ("You have to chose, and it will helps you.", "You have to choose, and it will help you."),
    ],
    "article": [("It is a apple in an box for a hour.", "It is an apple in a box for an hour.")],
    "confused_word": [
        ("It is better then that.", "It is better than that."),
        ("They could of lost there own way.", "They could have lost their own way."),
    ],
    "extra_word": [("It is more easier in the the park.", "It is easier in the park.")],
}

RIGHT = [
    "My neighbour realised that the grey programme was cancelled at the theatre centre.",
    "We analysed the paediatric data, and he apologised for the skilful manoeuvre.",
    "Saeng met Mr Okonkwu and Marcia there. Narciso said that Willian had left.",
    "We met Therfor at noon. Therfor was late.",
    "He wrote \"i dont no nothin\" and “we was realy their” and 'it dont matter' on it.",
    "We all read The Pursuit of Happyness in class.",
    "See www.becuase.org/thier or write to freind@exmaple.com, or open the file reprot.txt.",
    "It was for @CAPS1 and a @LOCATION2 school, but she didn'@CAPS3 go.",
    "The ribosomes and chloroplasts use statins, and the skatepark has two hurdlers.",
    "Bring pens, paper, etc. and meet at 5 p.m. on the dot, e.g. at St. Mary's.",
    '"Why?" he asked. "Stop!" she said. We waited... and then left.',
    "It is a university with a one-way road, an honest dean and a European air.",
    "Vitamin A is good, and plan a or plan b will do.",
    "Does he want it? Let it go. I insist that she be here, and that he leave.",
    "The number of people is rising, and each of the students has had had enough.",
    "However hard it is, we know that that will help. This means a lot.",
    "If you eat more, then you grow. We gave the prize to many people.",
    "The dog wagged its tail, as was its wont, and we go there every day.",
    "The line breaks\nhere, in the middle of a sentence.",
    "We want no one but you, and the square of i is minus one.",
]


def corrected(text):
    for start, end, suggestion, _ in reversed(find_corrections(text, None)):
        text = text[:start] + suggestion + text[end:]
    return text


@pytest.mark.parametrize(
    ("kind", "text", "meant"), [(kind, *pair) for kind in KINDS for pair in ERRORS[kind]]
)
def test_an_error_gets_its_suggestion_and_its_kind(kind, text, meant):
    assert corrected(text) == meant
    assert {correction.kind for correction in find_corrections(text, "en")} == {kind}
    assert find_corrections(meant, "en") == []
    assert HINTS[kind].endswith(".")


@pytest.mark.parametrize("text", RIGHT)
def test_what_is_right_is_left_alone(text):
    assert corrected(text) == text


def test_the_neighbours_choose_between_words():
    assert corrected("They lost ther own way.") == "They lost their own way."
    assert corrected("I know ther is a way.") == "I know there is a way."


def test_a_word_of_the_same_text_is_likelier():
    for meant in ("desert", "dessert"):
        text = f"We saw the {meant}. The dessrt was there."
        assert [correction.suggestion for correction in find_corrections(text, None)] == [meant]


def test_a_word_that_may_lack_an_apostrophe_is_not_made_plural():
    assert corrected("We saw the countrys.") == "We saw the countries."
    assert find_corrections("We saw the countrys economy.", None) == []


def test_a_verb_that_may_lack_its_past_tense_is_left_alone():
    assert corrected("It is late. She walk home.") == "It is late. She walks home."
    assert find_corrections("It was late. She walk home.", None) == []


@pytest.mark.parametrize("word", ["fuckign", "bitchh", "asshoel", "rapsit", "stupd", "bastrad"])
def test_no_offensive_word_is_suggested(word):
    assert find_corrections(f"He is a {word} and we know it. shit happens.", None) == []


def test_only_english_is_corrected():
    assert find_corrections("I dont know.", "de") == []
    assert find_corrections("ich wohne seit zwanzig Jahren in Bremen. es ist gut.", None) == []


def test_nothing_is_read_across_a_blanked_passage():
    for first, second in (
        ("We saw the", "the park."),
        ("It is a", "apple."),
        ("Go.", "and so on."),
    ):
        assert find_corrections(f"{first} {second}", None)
        assert find_corrections(f"{first}{' ' * 30}{second}", None) == []


def test_corrections_are_ordered_apart_and_real_in_any_text():
    random = Random(0)
    sentences = [text for pairs in ERRORS.values() for text, _ in pairs] + RIGHT
    words = " ".join(sentences).split()
    odd = [
        "\n",
        "\r\n",
        " " * 9,
        "😀",
        "İ",
        "ß",
        "e\u0301",
        "\ud800",
        "{0}",
        '"',
        "'",
        ".",
        ",",
        "\0",
    ]
    seen = set()
    for _ in range(300):
        start = random.randrange(len(words))
        pieces = words[start : start + random.randrange(40)]
        text = "".join(p + (random.choice(odd) if random.random() < 0.2 else " ") for p in pieces)
        found = find_corrections(text, None)
        assert all(a.end <= b.start for a, b in pairwise(found))
        for start, end, suggestion, kind in found:
            assert 0 <= start < end <= len(text)
            assert text[start:end] != suggestion
            assert text[start:end] == " ".join(text[start:end].split())
            seen.add(kind)
    assert seen == set(KINDS)


@pytest.mark.slow
def test_it_loads_no_torch():
    code = (
        "import sys; from aes_lightning.text.corrections import find_corrections; "
        "assert find_corrections('We shuld go.', None); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
