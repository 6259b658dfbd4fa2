"""A very long run of combining marks costs no more than other text, and is read as before."""

import time
import unicodedata
from unittest.mock import ANY

import ftfy
import pytest
from hypothesis import given
from hypothesis import strategies as st

import aes_lightning
from aes_lightning.normal_forms import normalized
from aes_lightning.text.cleaning import clean
from aes_lightning.text.prose import find_prose
from tests.tables import INPUTS, graded, save, verb

pytestmark = pytest.mark.slow

# The library sorts marks by insertion, so two kinds in turn are its worst case.
MARKS = "\u0301\u0316"
# Marks, what turns into marks, and what parts them until a repair takes it away.
PIECES = [*MARKS, "\u0344", "\u0f73", "\uff9e", "\x01", "&#769;", "é", "a", " "]
LONG_RUNS = st.builds(
    lambda start, run: "".join(start) + "".join(run) * (2400 // len(run)),
    st.lists(st.sampled_from(PIECES), max_size=4),
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=4),
)


@given(LONG_RUNS)
def test_the_text_is_what_the_libraries_give(text):
    assert clean(text) == ftfy.fix_text(text).strip()
    for form in ("NFC", "NFKC"):
        assert normalized(form, text) == unicodedata.normalize(form, text)


def seconds_of(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


@pytest.mark.parametrize("repeated", [MARKS, "\u0301\x01\u0316", "\u0f73", "amp;"], ids=range(4))
def test_a_released_scorer_is_not_held_up(repeated):
    scorer = aes_lightning.load(INPUTS.parent / "stored/format-1/ridge")
    assert seconds_of(scorer.score, ["&" + repeated * (199_999 // len(repeated))]) < 15


def test_reading_a_table_is_not_held_up(tmp_path):
    rows = graded([1, 2, 3])
    rows[1][1] = MARKS * 100_000
    assert seconds_of(verb, "check", save(tmp_path / "essays.csv", rows)) < 15


def test_prose_passes_no_heap_of_marks_on_to_a_model():
    assert find_prose(f"One x{MARKS * 99_000} word.").text.split() == ["One", ANY, "word."]
    assert len(find_prose(f"x{MARKS * 99_000}").text) == 31
