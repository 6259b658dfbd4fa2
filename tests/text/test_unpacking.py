import json

import pytest

from aes_lightning.text.cleaning import clean
from aes_lightning.text.prose import Prose, find_prose
from aes_lightning.text.prose.markup import read_html
from tests.text.essays import ESSAY, PARAGRAPHS

IN_TAGS = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)


@pytest.mark.parametrize(
    "saved",
    [
        IN_TAGS,
        IN_TAGS.replace("</p>", "").replace("<p>", "<P ALIGN=left>"),
        IN_TAGS.replace(" ", "&nbsp;"),
        IN_TAGS.replace("library", "<b>lib</b>rary").replace(", ", ",\n    "),
        IN_TAGS.replace("<", "&lt;").replace(">", "&gt;"),
        f"\ufeff<!DOCTYPE html><title>Jo</title><style>p{{margin:0}}</style><!-- <p>x -->{IN_TAGS}",
        f"<ul><li>{'<li>'.join(PARAGRAPHS)}</ul><script>let x = '<p>no</p>'</script>",
        f"<pre>{ESSAY}</pre>",
        "<div>" * 3000 + IN_TAGS,
        ESSAY.replace("\n", "<br />\n"),
        ESSAY.replace("\n", "_x000D_\n_x000D_\n"),
        ESSAY.replace("\n", "_x000d_"),
        ESSAY.replace("\n", "\v"),
        ESSAY.replace("\n", "\r\n\r\n\t"),
        json.dumps({"parts": [{"text": paragraph} for paragraph in PARAGRAPHS], "files": []}),
        json.dumps({"answer": IN_TAGS, "id": "7"}),
        json.dumps([{"text": ESSAY}]),
    ],
    ids=lambda saved: saved[:20],
)
def test_packaging_comes_off(saved):
    assert find_prose(saved) == Prose(ESSAY)


@pytest.mark.parametrize(
    "saved", ["", " \n", "<p><br></p>", "<p>&nbsp;</p>", "<br>", '{"parts": [{"text": ""}]}']
)
def test_empty_packaging_is_empty(saved):
    assert find_prose(saved) == Prose("")


@pytest.mark.parametrize(
    "text",
    [
        "We know that x < y and y > z, so a<b and c>d.",
        "<3 is how I sign my letters, and <@PERCENT1> of us do.",
        "A page has a <title> and a <script>. <br> makes a line, and <b>this</b> is bold.",
        "<p> is the tag for a paragraph.",
        "[1, 2, 3]",
        '["red", "green"]',
        '{"x": 1}',
        "{not JSON}",
        "[" * 5000,
    ],
    ids=lambda text: text[:20],
)
def test_what_only_resembles_packaging_is_kept(text):
    assert find_prose(text) == Prose(clean(text))


def test_lines_typed_above_html_stay_lines():
    assert find_prose(f"Jordan Avery\nEnglish 10\n{IN_TAGS}").text == ESSAY


def test_json_is_parsed_before_its_quotes_are_straightened():
    assert find_prose('{"text": "She said “no”."}').text == 'She said "no".'


def test_signs_inside_html_are_text():
    assert (
        read_html("<p>x < y &amp; y &gt; 2</p><p>Next<br>line</p>")[0]
        == "x < y & y > 2\n\nNext\nline"
    )


@pytest.mark.parametrize(
    "attributes",
    [
        "hidden",
        'style="DISPLAY: none !important"',
        'style="visibility:hidden"',
        'style="font-size:0px"',
        'style="opacity: 0.0"',
        'style="color: #FFF"',
        'class="a secret"',
    ],
)
def test_hidden_elements_are_noted_and_not_read(attributes):
    sheet = "<style>/* x */ .secret, #no { display: none }</style>"
    prose = find_prose(f"{sheet}<p>Seen <span {attributes}>very <b>wise</b></span> here.</p>")
    assert prose == Prose("Seen here.", ("very wise",), ("Hidden text was not read.",))


@pytest.mark.parametrize(
    "html",
    [
        '<div style="background:navy"><p style="color:white">Seen.</p></div>',
        '<div style="font-size:0"><p style="font-size:12pt">Seen.</p></div>',
        '<p style="font-size:0.9em; opacity:0.8">Seen.</p>',
        "<style>@media print { b {color:red} p {display:none} }</style><p>Seen.</p>",
    ],
)
def test_styled_text_that_can_be_seen_is_read(html):
    assert find_prose(html) == Prose("Seen.")
