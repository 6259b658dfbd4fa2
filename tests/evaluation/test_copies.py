"""The verb `copies`, and its page."""

import csv
import io
import logging
import string
import textwrap
from itertools import combinations
from random import Random

import lxml.html
import pytest

from aes_lightning.errors import InputError
from aes_lightning.evaluation.copies import finding, page
from aes_lightning.evaluation.copies.finding import overlap_of_prose
from tests.tables import save, verb
from tests.web.test_browser import browser  # noqa: F401

WORDS = ["".join(Random(n).choices(string.ascii_lowercase, k=3 + n % 5)) for n in range(3000)]


def prose(seed, length=150):
    return " ".join(Random(seed).choices(WORDS, k=length))


def edited(text, seed, space=" "):
    """Replace, drop or double a tenth of the words."""
    random, words = Random(seed), text.split() if space else list(text)
    for place in sorted(random.sample(range(len(words)), len(words) // 10), reverse=True):
        words[place : place + 1] = random.choices(words, k=random.choice([0, 1, 2]))
    return space.join(words)


def a_class(**essays):
    """Make the essays up to a class of 25."""
    return essays | {f"s{n}": prose(n) for n in range(25 - len(essays))}


def saved(folder, essays):
    return save(folder / "essays.csv", [["id", "essay"], *essays.items()])


def rows_of(folder, essays, *options):
    printed = verb("copies", saved(folder, essays), "--text", "essay", "--id", "id", *options)
    header, *rows = csv.reader(io.StringIO(printed))
    assert header == ["id", "other_id", "share", "words"]
    return [(essay, other, float(share), int(words)) for essay, other, share, words in rows]


def page_of(folder, essays):
    output = folder / "finding.html"
    verb("copies", saved(folder, essays), "--text", "essay", "--id", "id", "-o", output)
    return lxml.html.fromstring(output.read_text(encoding="utf-8"))


@pytest.fixture
def said(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("aes_lightning"), "propagate", True)
    caplog.set_level(logging.INFO, "aes_lightning")
    return caplog


def test_a_row_gives_the_shorter_essays_share_and_the_largest_comes_first(tmp_path):
    passage = prose("passage", 100)
    essays = a_class(
        long=f"{prose('a', 200)} {passage} {prose('b', 100)}",
        short=f"{passage} {prose('c', 150)}",
        first=prose("d"),
        second=prose("d"),
        phrase=f"{prose('d', 20)} {prose('e')}",
    )
    assert rows_of(tmp_path, essays) == [("first", "second", 1, 150), ("short", "long", 0.4, 100)]


@pytest.mark.parametrize("length", [30, 100, 600])
def test_copies_with_a_tenth_changed_are_found_whatever_the_order(length):
    originals = [prose(n, length) for n in range(40)]
    texts = originals + [edited(text, n) for n, text in enumerate(originals)]
    found = overlap_of_prose(texts).pairs
    assert {frozenset(pair[:2]) for pair in found} == {frozenset([n, n + 40]) for n in range(40)}
    assert all(0.6 < pair.share <= 1 for pair in found)
    backwards = overlap_of_prose(texts[::-1]).pairs
    assert {frozenset([79 - p.essay, 79 - p.other]) for p in backwards} == {
        frozenset(pair[:2]) for pair in found
    }


def test_sentences_out_of_order_are_found_and_one_repeated_counts_once(tmp_path):
    sentences = [prose(f"sentence {n}", 15) + "." for n in range(10)]
    essays = a_class(
        a=" ".join(sentences), b=" ".join(sentences[::-1]), c=" ".join([sentences[0]] * 6)
    )
    assert rows_of(tmp_path, essays) == [("a", "b", 1, 150)]


def test_packaging_capitals_and_lookalike_letters_change_nothing(tmp_path):
    text = f"I think that {prose('essay', 97)}."
    heading = "Name: Jo Avery\nClass: English 10\nDate: 3 May 2024\n\n"
    essays = a_class(
        plain=text,
        wrapped=heading + textwrap.fill(text, 60),
        html=f"<p>{text.upper()}</p><p hidden>{prose('hidden')}</p>",
        lookalike=text.replace("a", "а").replace("e", "é").replace(" ", ", "),
    )
    names = ["plain", "wrapped", "html", "lookalike"]
    assert rows_of(tmp_path, essays) == [(*pair, 1, 100) for pair in combinations(names, 2)]


@pytest.mark.parametrize(("first", "letters"), [(0x4E00, 2000), (0x0E01, 46)])
def test_scripts_without_spaces(tmp_path, first, letters):
    def written(seed, length):
        return "".join(chr(first + n) for n in Random(seed).choices(range(letters), k=length))

    essays = {f"s{n}": written(n, 400) for n in range(10)}
    essays |= {"copy": edited(essays["s0"], 0, ""), "part": written("x", 101) + essays["s1"][:200]}
    copy, part = rows_of(tmp_path, essays)
    assert {*copy[:2]} == {"copy", "s0"}
    assert copy[2] > 0.9
    assert part == ("part", "s1", 0.664, 100)


def test_vowel_signs_do_not_part_a_word():
    text = " ".join(["किताब", "पढ़ना", "विद्यालय", "हमारी"] * 5)
    assert [pair.words for pair in overlap_of_prose([text, text]).pairs] == [20]


def test_a_source_does_not_count_but_what_is_shared_beside_it_does(tmp_path, said):
    reading, both = prose("reading", 300), prose("both", 50)
    quotation = " ".join(reading.split()[100:180])
    essays = a_class(
        a=f"{prose('a')} {quotation}",
        b=f"{edited(quotation, 0)} {prose('b')}",
        c=f"{prose('c', 70)} {quotation} {both}",
        d=f"{prose('d')} {quotation} {both}",
    )
    assert len(rows_of(tmp_path, essays)) == 6
    (tmp_path / "reading.txt").write_text(reading)
    (tmp_path / "prompt.txt").write_text("Say what you think of the reading.")
    sources = ["--source", tmp_path / "prompt.txt", "--source", tmp_path / "reading.txt"]
    assert rows_of(tmp_path, essays | {"lifted": reading}, *sources) == [("c", "d", 0.25, 50)]
    assert "from the sources, 1 essay: lifted." in said.text


@pytest.mark.parametrize("students", [13, 25])
def test_a_prompt_that_most_open_with_is_listed_and_pairs_nobody(tmp_path, said, students):
    prompt = prose("prompt", 80)
    essays = a_class(**{f"p{n}": f"{prompt} {prose(f'own {n}', 60)}" for n in range(students)})
    assert rows_of(tmp_path, essays) == []
    assert f"80 words is in {students} essays: p0, p1, p2, p3, p4" in said.text
    assert prompt[:20] not in said.text
    [listed] = page_of(tmp_path, essays).xpath("//*[@id='common']/figure")
    assert listed.findtext("blockquote") == prompt
    assert [name.text for name in listed.iter("bdi")] == [f"p{n}" for n in range(students)]


@pytest.mark.parametrize("order", [1, -1])
def test_a_paragraph_that_five_have_beside_the_prompt_pairs_them_alone(order):
    prompt, paragraph = prose("prompt", 200), prose("paragraph", 60)
    parts = [[prompt, paragraph, prose(n)] if n < 5 else [prompt, prose(n)] for n in range(25)]
    overlap = overlap_of_prose([" ".join(texts[::order]) for texts in parts])
    assert [(passage.words, passage.holders) for passage in overlap.common] == [(200, [*range(25)])]
    assert overlap.groups == [list(range(5))]
    assert {pair.words for pair in overlap.pairs} == {60}


@pytest.mark.parametrize(("size", "count"), [(15, 5), (15, 12), (35, 5), (150, 40), (1500, 5)])
def test_a_paragraph_is_listed_however_many_have_it_unless_it_is_a_source(size, count):
    paragraph = prose("paragraph", 60)
    texts = [prose(n, 100) for n in range(size)]
    texts[:count] = [f"{text} {paragraph} {prose(text, 20)}" for text in texts[:count]]
    assert overlap_of_prose(texts).groups == [list(range(count))]
    assert overlap_of_prose(texts, [paragraph]).pairs == []


@pytest.mark.parametrize("size", [12, 15, 35])
@pytest.mark.parametrize("length", [20, 150])
def test_twelve_identical_essays_are_all_listed(tmp_path, said, size, length):
    essays = {f"s{n}": prose(n) if n >= 12 else prose("essay", length) for n in range(size)}
    assert rows_of(tmp_path, essays) == [("s0", f"s{n}", 1, length) for n in range(1, 12)]
    assert "Linked by what they share, 12 essays: s0, s1" in said.text
    assert "12 essays are linked" in page_of(tmp_path, essays).text_content()


def test_short_identical_essays_are_listed_though_all_open_with_the_task():
    answers = [prose("answer", 17)] * 12 + [prose(n, 40) for n in range(23)]
    overlap = overlap_of_prose([f"{prose('task', 9)} {answer}" for answer in answers])
    assert overlap.groups == [list(range(12))]


def test_a_source_that_was_not_given_and_a_sentence_starter_pair_nobody():
    reading, starter = prose("reading", 120).split(), prose("starter", 20)
    spans = [(n * 7 % 60, 25 + n * 11 % 36) for n in range(30)]
    quotations = [" ".join(reading[start : start + length]) for start, length in spans]
    texts = [f"{prose(n)} {quotation} {prose(-n - 1, 9)}" for n, quotation in enumerate(quotations)]
    texts[:12] = [f"{starter} {text}" for text in texts[:12]]
    assert overlap_of_prose(texts).pairs == []


def test_a_writer_is_not_paired_with_themselves_and_still_is_with_a_large_group():
    writers = ["Jo", "Jo", *"abcdefghijk"]
    overlap = overlap_of_prose([prose(0)] * len(writers), writers=writers)
    assert overlap.groups == [list(range(len(writers)))]
    assert all(writers[pair.essay] != writers[pair.other] for pair in overlap.pairs)


@pytest.mark.parametrize("count", [5, 10])
def test_whole_copies_in_a_class_are_pairs_and_not_a_prompt(tmp_path, count):
    copies = {f"c{n}": edited(prose("essay"), n) if n > 2 else prose("essay") for n in range(count)}
    rows = rows_of(tmp_path, a_class(**copies))
    assert {frozenset(row[:2]) for row in rows} == set(map(frozenset, combinations(copies, 2)))


@pytest.mark.parametrize("count", [11, 14, 17, 25, 60])
@pytest.mark.parametrize("edit", [edited, lambda text, _: text], ids=["edited", "exact"])
def test_however_many_copies_there_are_each_is_named(count, edit):
    overlap = overlap_of_prose([edit(prose("essay"), n) for n in range(count)] + [prose("other")])
    assert overlap.groups == [list(range(count))]
    assert len(overlap.pairs) < 100


def test_essays_that_cannot_be_compared_are_named(tmp_path, said):
    folder = tmp_path / "essays"
    folder.mkdir()
    texts = {"a.txt": prose(0), "b.txt": prose(0), "blank.txt": " ", "brief.txt": "No idea."}
    for name, text in (texts | {"broken.docx": "not a document"}).items():
        (folder / name).write_text(text)
    verb("copies", folder, "-o", tmp_path / "finding.csv")
    assert (tmp_path / "finding.csv").read_text().splitlines()[1:] == ["a.txt,b.txt,1,150"]
    shown = lxml.html.parse(tmp_path / "finding.html").getroot().text_content()
    reasons = {"unreadable": "broken.docx", "empty": "blank.txt", "under 12 words": "brief.txt"}
    for reason, name in reasons.items():
        assert f"({reason}), 1 essay: {name}." in said.text
        assert f"({reason}): {name}." in shown
    assert "1 pair among 2 essays" in said.text
    assert "1 pair among 2 essays" in shown


def test_no_essay_with_any_words(tmp_path):
    assert "No pair among 0 essays" in page_of(tmp_path, {"a": "", "b": "?"}).text_content()


def test_the_page_marks_each_whole_essay_and_markup_stays_text(tmp_path):
    start, end, name = prose("start", 40), prose("end", 40), "<img src=x onerror=alert(1)>"
    markup = "I wrote that x <script>y & z."
    essays = {name: f"{start} cats {end}. {markup}", "b": f"{prose('b', 30)}, {start} dogs {end}."}
    shown = page_of(tmp_path, essays)
    assert shown.xpath("//script | //img | //link") == []
    for side, (who, text) in zip(shown.iter("article"), essays.items(), strict=True):
        assert side.find("h3").text_content() == who
        assert [mark.text for mark in side.iter("mark")] == [start, end]
        assert side.find_class("changed")[0].text in ("cats", "dogs")
        [number] = side.find_class("number")
        number.drop_tree()
        assert side.find_class("essay")[0].text_content() == text


def test_the_page_says_what_it_leaves_to_the_table(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MOST_PAIRS", 2)
    shown = page_of(tmp_path, dict.fromkeys("abc", prose(0)))
    assert len(shown.find_class("pair")) == 2
    assert all(words in shown.text_content() for words in ("3 pairs among", "shows the 2 pairs"))


def test_the_page_fits_a_phone_and_is_side_by_side_on_paper(browser, tmp_path):  # noqa: F811
    page_of(tmp_path, {"a" * 120: prose(0), "b": f"{edited(prose(0), 0)} {'long' * 60}"})
    tab = browser.new_page(viewport={"width": 390, "height": 800})
    tab.goto((tmp_path / "finding.html").as_uri())
    assert tab.evaluate("document.documentElement.scrollWidth") == 390
    tab.set_viewport_size({"width": 688, "height": 1000})
    tab.emulate_media(media="print")
    assert tab.evaluate("document.documentElement.scrollWidth") == 688
    left, right = (side.bounding_box() for side in tab.locator("article").all())
    assert left["y"] == right["y"]
    line = "mark => getComputedStyle(mark).textDecorationLine"
    assert tab.locator("article mark").first.evaluate(line) == "underline"


def test_no_input_or_other_page_is_replaced(tmp_path):
    file = saved(tmp_path, a_class())
    (tmp_path / "mine.html").write_text("<p>Mine</p>")
    (tmp_path / "blank.txt").write_text("")
    for arguments, message in [
        ([file, "-o", file], "one of the files to read"),
        ([file, "-o", tmp_path / "mine.csv"], "would replace"),
        ([file, "--source", tmp_path / "mine.html", "-o", tmp_path / "mine.html"], "files to read"),
        ([tmp_path, "-o", tmp_path / "finding.csv"], "outside that folder"),
        ([file, "-o", tmp_path / "finding.pdf"], "ends in one of"),
        ([file, "--source", tmp_path / "blank.txt"], "no text in the source"),
        ([tmp_path / "mine.html"], "two essays or more"),
    ]:
        with pytest.raises(InputError, match=message):
            verb("copies", *arguments)
    assert {path.name for path in tmp_path.iterdir()} == {"essays.csv", "mine.html", "blank.txt"}
    for _ in range(2):
        verb("copies", file, "-o", tmp_path / "finding.xlsx")


def test_thousands_of_identical_essays_and_one_word_over_and_over():
    identical = overlap_of_prose([prose(0, 100)] * 3000)
    assert identical.pairs == [(0, other, 1, 100) for other in range(1, 3000)]
    repeated = overlap_of_prose(["again " * 20_000, "again " * 19_000, "again and again " * 6000])
    assert repeated.pairs == [(1, 0, 1, 19_000)]


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"MAX_WORDS_IN_ALL": 1400}, "limit of 1,400 words"),
        ({"_ALIGNED_ANYWAY": 0, "_MOST_ALIGNED_TIMES": 8}, "too many others"),
    ],
)
def test_past_a_limit_it_refuses(tmp_path, monkeypatch, limits, message):
    for name, limit in limits.items():
        monkeypatch.setattr(finding, name, limit)
    assert len(rows_of(tmp_path, {f"s{n}": prose(0) for n in range(9)})) == 36
    with pytest.raises(InputError, match=message):
        rows_of(tmp_path, {f"s{n}": prose(0) for n in range(10)})
