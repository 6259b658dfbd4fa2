import time
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aes_lightning.text.cleaning import clean, clean_in_pieces
from aes_lightning.text.prose import Prose, find_prose
from tests.text.essays import ARABIC, CHINESE, ESSAY, GERMAN, PARAGRAPHS, PORTUGUESE, wrap
from tests.text.test_setting_aside import BOOK, LISTS, MLA

WORDS = sorted({word.strip(".,") for word in ESSAY.split() if word[0].islower()})


def random_paragraph(seed):
    random = Random(seed)
    return " ".join(
        " ".join(random.choices(WORDS, k=random.randint(4, 25))).capitalize() + random.choice(".?!")
        for _ in range(random.randint(2, 6))
    )


paragraphs = st.integers().map(random_paragraph)
essays = st.lists(paragraphs, min_size=2, max_size=5).map("\n".join)
headings = st.sampled_from(["", f"{MLA}\n", "Name: Jo Avery\n", "Jo Avery\n10/14/25\n"])
references = st.sampled_from(["", *(f"\n{text}" for text in LISTS[:4])])
widths = st.integers(40, 120)
breaks = st.sampled_from(["\n", "\n\n", "\r\n"])
pieces = st.sampled_from(
    [
        *PARAGRAPHS,
        *MLA.split("\n"),
        *(GERMAN, PORTUGUESE, ARABIC, CHINESE, BOOK, wrap(ESSAY), wrap(ESSAY, 30)),
        *("References", "Dear Sir,", "1", "2", "Page 2", "lib-", "rary", "x < y", "<br>", "&amp;"),
    ]
)
jumbles = st.lists(st.tuples(pieces, st.sampled_from(["\n", "\n\n", " ", "\f"])), max_size=8).map(
    lambda parts: "".join(piece + after for piece, after in parts)
)
saved_essays = st.builds(
    lambda heading, essay, listed, width, between: wrap(heading + essay + listed, width, between),
    *(headings, essays, references, widths, breaks),
)


@settings(max_examples=150)
@given(saved_essays | jumbles | st.text())
def test_finding_the_prose_twice_changes_nothing(text):
    once = find_prose(text).text
    assert find_prose(once) == Prose(once)


@settings(max_examples=100)
@given(headings, essays, references, widths, breaks)
def test_rewrapping_changes_no_word(heading, essay, listed, width, between):
    assert find_prose(wrap(heading + essay + listed, width, between)).text.split() == essay.split()


@given(essays, widths)
def test_rewrapping_keeps_paragraphs_that_blank_lines_part(essay, width):
    assert find_prose(wrap(essay, width)).text == essay


@given(
    paragraphs | st.sampled_from([GERMAN, PORTUGUESE, ARABIC, CHINESE]), st.text("é“ \t\u00a0-1")
)
def test_an_essay_on_one_line_is_only_cleaned(paragraph, more):
    text = more + paragraph + more
    assert find_prose(text) == Prose(" ".join(clean(text).split()))


@pytest.mark.parametrize(
    "text", [CHINESE * 40, "é\u00a0" * 2000, "cafÃ© &amp; " * 300], ids=range(3)
)
def test_cleaning_in_pieces_is_cleaning(text):
    assert clean_in_pieces(text) == clean(text)


AWKWARD = [
    ("a", "\u0301\u0316"),
    ("a", "\u0301\x01\u0316"),
    ("&", "amp;"),
    ("", "a"),
    ("a", " "),
    ("", "hyphen-\n"),
    ("<p>", "<a "),
    ("<p>", "<b>x"),
    ("<div>" * 50_000, "</b>"),
    ("<p>", "<!--"),
    ("<p></p><style>", "/*{"),
    ("", '{"text":'),
    ("Essay.\nReferences\n", "a. (2020) "),
    ("Essay.\nReferences\n", "Price, M. (2021).\n"),
    ("Essay.\nReferences\n", "a." * 4000 + "\n"),
]


@pytest.mark.parametrize(("start", "repeated"), AWKWARD, ids=range(len(AWKWARD)))
def test_awkward_text_is_read_quickly(start, repeated):
    started = time.process_time()
    find_prose(start + repeated * (200_000 // len(repeated)) + "end")
    assert time.process_time() - started < 5
