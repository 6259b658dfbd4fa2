import textwrap

import pytest

from aes_lightning.text.cleaning import clean
from aes_lightning.text.prose import Prose, find_prose
from tests.text.essays import ARABIC, CHINESE, ESSAY, GERMAN, PARAGRAPHS, PORTUGUESE, wrap


@pytest.mark.parametrize("between", ["\n", "\n\n"])
@pytest.mark.parametrize("text", [ESSAY, ESSAY.upper(), GERMAN, PORTUGUESE, ARABIC], ids=range(5))
def test_wrapped_lines_are_joined(text, between):
    assert find_prose(wrap(text, 72, between)) == Prose(text)


def test_double_spaced_lines_are_joined():
    assert find_prose(wrap(PARAGRAPHS[2], 60).replace("\n", "\n\n")).text == PARAGRAPHS[2]


@pytest.mark.parametrize("width", [20, 31, 40, 60])
def test_wrapped_chinese_gains_no_spaces(width):
    assert find_prose("\n".join(textwrap.wrap(CHINESE, width))).text == clean(CHINESE)


def test_chinese_paragraphs_without_a_full_stop_stay_apart():
    text = clean(f"{CHINESE}\n{CHINESE[:60]}\n{CHINESE}")
    assert find_prose(text).text == text


@pytest.mark.parametrize(
    ("text", "word", "split"),
    [
        (ESSAY, "library", "lib-\nrary"),
        (ESSAY, "library", "lib\u00ad\nrary"),
        (ESSAY, "library", "lib- \r\n\frary"),
        (ESSAY, "everybody", "every-\nbody"),
        (ESSAY, "well-known", "well-\nknown"),
        (ESSAY, "self-esteem", "self-\nesteem"),
        (ESSAY.replace("expensive", "expencive"), "expencive", "expen-\ncive"),
        (GERMAN, "Stadtbibliothek", "Stadt-\nbibliothek"),
        (GERMAN, "E-Mail", "E-\nMail"),
        (GERMAN, "Kinder- und", "Kinder-\nund"),
        (PORTUGUESE, "estudantes", "estu-\ndantes"),
        (PORTUGUESE, "segunda-feira", "segunda-\nfeira"),
        (PORTUGUESE, "Torna-se", "Torna-\n-se"),
        (PORTUGUESE, "fazê-lo", "fazê-\nlo"),
    ],
    ids=lambda value: value[:15],
)
def test_split_words_are_joined_and_real_hyphens_kept(text, word, split):
    assert find_prose(text.replace(word, split, 1)).text == text


@pytest.mark.parametrize(
    "text",
    [
        "The lamps go out along the Market Road\nAnd every window keeps its little flame\n"
        "The tired horses lay aside their load\nAnd no one in the village knows my name",
        "so much of the night\nis waiting\nfor a bus that smells of rain\nand oranges\nand home",
        "Silent Harbor\nSilent Bay\nAll the boats have gone away\nAnd the gulls that used to call\n"
        "Do not visit us at all\nSilent harbor, silent bay",
        "床前明月光\n疑是地上霜\n举头望明月\n低头思故乡",
        "1\nmitochondria\n2\nribosomes\n3\nthe nucleus",
        f"Dear Mr. Hale,\n{ESSAY}\nSincerely,\nJordan Avery",
    ],
    ids=lambda text: text[:15],
)
def test_lines_that_the_writer_ended_are_kept(text):
    assert find_prose(text) == Prose(text)
