"""A PDF's body is told from what stands around it, and nothing of the body is lost to a rule."""

import textwrap

import pytest

from aes_lightning import InputError
from tests.io.making import pdf_file, words
from tests.io.test_students_words import ESSAY, read

LINES = textwrap.wrap(ESSAY, 60)
QUESTION = "Say what the town should build, and why. Give reasons and examples for your view. " * 2
REMARK = "Give a reason for this claim"


def at(left, height, text, size=11, style=""):
    return f"q BT /Font {size} Tf {style} {left} {height} Td ({text}) Tj ET Q "


def block(lines, left=72, top=700, size=11):
    return "".join(at(left, top - 14 * n, text, size) for n, text in enumerate(lines))


def raised(height, before, mark, after=""):
    above = f"/Font 7 Tf 4 Ts ({mark}) Tj /Font 11 Tf 0 Ts"
    return f"BT /Font 11 Tf 72 {height} Td ({before}) Tj {above} ({after}) Tj ET "


def rule(left, right, height):
    return f"{left} {height} m {right} {height} l S "


def box(text, kind="/Subtype/FreeText", rect="72 300 540 600", key="Contents"):
    return f"<</Type/Annot{kind}/Rect[{rect}]/{key}({text})>>"


def field(text, rect="72 300 540 600", more=""):
    return box(text, f"/Subtype/Widget/FT/Tx{more}", rect, "V")


BODY, ASKED = block(LINES), block(textwrap.wrap(QUESTION, 80))
MARKED = raised(700, LINES[0], "1") + block(LINES[1:], top=686)


@pytest.mark.parametrize(
    ("pages", "aside"),
    [
        ([BODY + block(map(str, range(1, 7)), left=560)], "LINE_NUMBERS"),
        (
            [
                "".join(
                    at(50, 700 - 14 * n, n + 1) + at(72, 700 - 14 * n, t)
                    for n, t in enumerate(LINES)
                )
            ],
            "LINE_NUMBERS",
        ),
        ([BODY + at(50, 644, "5")], "LINE_NUMBERS"),
        ([BODY + block([REMARK, "and an example."], left=460, size=7)], "COMMENTS"),
        ([BODY + block(["Kommentiert [AB1]:", "Warum?"], left=460)], "COMMENTS"),
        ([at(150, 400, "SAMPLE", 60, "0.8 g") + BODY], "WATERMARK"),
        ([at(72, 750, "English 9") + BODY + at(300, 40, "Northgate School")], "RUNNING_HEADS"),
        ([BODY + "/Artifact BMC " + at(72, 400, "Printed in May.") + "EMC"], "RUNNING_HEADS"),
        ([MARKED + rule(72, 200, 112) + at(72, 100, "1 Ibid., 44.")], "FOOTNOTES"),
        (
            [MARKED + rule(72, 200, 82) + at(72, 70, "1 Ibid., 44.") + at(300, 30, "1")],
            "FOOTNOTES",
        ),
        (
            [MARKED, block(["1. Okafor, Parks,", "page 44,"], size=9), at(72, 700, "Leeds.", 9)],
            "FOOTNOTES",
        ),
        ([BODY + at(72, 500, "So there.") + rule(72, 118, 503)], "STRUCK_OUT"),
        ([f"q 0 1 -1 0 792 0 cm 1 0 0 1 0 -100 cm {BODY}{at(50, 644, '5')}Q"], "LINE_NUMBERS"),
    ],
)
def test_what_stands_around_the_body(pages, aside):
    assert read("a.pdf", pdf_file(*pages)) == (ESSAY, {aside})


@pytest.mark.parametrize(
    ("drawing", "text"),
    [
        pytest.param(
            BODY + "".join(rule(60, 550, 703 - 14 * n) for n in range(9)), ESSAY, id="ruled paper"
        ),
        pytest.param(BODY + rule(72, 200, 698), ESSAY, id="underlined"),
        pytest.param(
            block(LINES, size=8, left=40) + block(LINES, size=8, left=320),
            f"{ESSAY} {ESSAY}",
            id="two columns",
        ),
        pytest.param(
            at(40, 700, "Why?", 14) + block(LINES, left=200, size=10),
            f"Why? {ESSAY}",
            id="beside its question",
        ),
        pytest.param(
            at(72, 750, "Dear Mayor,") + block(LINES, top=736),
            f"Dear Mayor, {ESSAY}",
            id="narrow margins",
        ),
        pytest.param(at(72, 730, "Jumps", 30) + BODY, f"Jumps {ESSAY}", id="a large title"),
        pytest.param(
            raised(730, "It has 9 m", "2", ".") + BODY + at(72, 300, "2 of us ride."),
            f"It has 9 m2. {ESSAY} 2 of us ride.",
            id="a power",
        ),
        pytest.param(
            at(30, 700, "1914") + at(30, 686, "1918") + BODY, f"1914 1918 {ESSAY}", id="years"
        ),
        pytest.param(
            BODY + at(72, 500, "As it says [Knu84]: yes.") + at(72, 486, "if marks[i1]:"),
            f"{ESSAY} As it says [Knu84]: yes. if marks[i1]:",
            id="a citation, and code",
        ),
        pytest.param(
            BODY + at(72, 500, "Weighting: 40%") + at(72, 486, "Similarity score: 12%"),
            f"{ESSAY} Weighting: 40% Similarity score: 12%",
            id="a cover sheet's shares",
        ),
        pytest.param(
            BODY + at(460, 700, "I agree.", 8) + rule(70, 560, 715) + rule(70, 560, 600),
            f"{ESSAY} I agree.",
            id="a table's narrow column",
        ),
        pytest.param(f"/Artifact BMC {BODY} EMC", ESSAY, id="all tagged as artifacts"),
        pytest.param(
            at(50, 686, "W", 30) + at(79, 700, LINES[0][1:]) + block(LINES[1:], 79, 686),
            ESSAY,
            id="a drop cap",
        ),
    ],
)
def test_what_only_resembles_it_is_read(drawing, text):
    assert read("a.pdf", pdf_file(drawing)) == (text, set())


@pytest.mark.parametrize(
    ("drawing", "text"),
    [
        pytest.param(at(72, 500, "1. It is cheap.", 9), "1. It is cheap.", id="a list"),
        pytest.param(
            rule(72, 540, 512) + at(72, 500, "1 It was warm.") + rule(72, 540, 494),
            "1 It was warm.",
            id="a ruled table",
        ),
    ],
)
def test_a_line_with_a_notes_number_above_the_note_is_read(drawing, text):
    page = MARKED + drawing + rule(72, 200, 112) + at(72, 100, "1 Ibid., 44.", 9)
    assert read("a.pdf", pdf_file(page)) == (f"{ESSAY} {text}", {"FOOTNOTES"})


def test_a_finished_note_does_not_run_on_to_the_next_page():
    first = MARKED + rule(72, 200, 112) + at(72, 100, "1 Ibid., 44.", 9)
    pages = first, at(72, 700, "My table follows here.", 9)
    assert read("a.pdf", pdf_file(*pages)) == (f"{ESSAY} My table follows here.", {"FOOTNOTES"})


def test_heads_that_each_page_repeats():
    pages = [
        at(72, 715, f"Avery, page {n + 1}") + block(LINES[3 * n : 3 * n + 3]) for n in range(3)
    ]
    assert read("a.pdf", pdf_file(*pages)) == (ESSAY, {"RUNNING_HEADS"})


@pytest.mark.parametrize(
    ("page", "entries", "text", "asides"),
    [
        (ASKED, [box(ESSAY)], ESSAY, {"FORM"}),
        (ASKED, [field("It melts.")], "It melts.", {"FORM"}),
        (ASKED, [field("")], "", {"FORM"}),
        (ASKED, [field("Type here", more="/DV(Type here)")], "", {"FORM"}),
        (
            ASKED,
            [field(t, f"72 {500 - 20 * n} 540 {515 - 20 * n}") for n, t in enumerate(LINES)][::-1],
            ESSAY,
            {"FORM"},
        ),
        (BODY, [field("Jo Avery", "72 740 200 755")], ESSAY, {"DETAILS"}),
        (BODY, [box(REMARK, rect="450 650 600 700")], ESSAY, {"COMMENTS"}),
        (BODY, [box(REMARK, "/Subtype/Text")], ESSAY, {"COMMENTS"}),
        (BODY, [box(ESSAY, "/Subtype/FreeText/F 2")], ESSAY, set()),
    ],
)
def test_what_is_typed_onto_a_page(page, entries, text, asides):
    assert read("a.pdf", pdf_file(page, annotations=entries)) == (words(text), asides)


@pytest.mark.parametrize(
    ("pages", "entries", "cause"),
    [
        ([BODY], [box(REMARK)], "either may be the essay"),
        ([BODY + block(LINES, top=560)], [field(REMARK, "72 60 540 400")], "either may be"),
        ([ASKED, BODY], [field("")], "either may be the essay"),
        ([BODY + at(72, 500, f"Commented [MT1]: {REMARK}")], [], "saved with its comments"),
        ([BODY, block(["ORIGINALITY REPORT", "12%", "9% Internet"])], [], "similarity report"),
    ],
)
def test_where_the_essay_cannot_be_told_from_the_rest(pages, entries, cause):
    with pytest.raises(InputError, match=cause):
        read("a.pdf", pdf_file(*pages, annotations=entries))
