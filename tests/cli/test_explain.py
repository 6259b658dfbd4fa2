"""The verb `explain`: its files, and what a student's page says."""

import json
from contextlib import closing
from dataclasses import replace

import pandas as pd
import pypdfium2
import pytest
from lxml import html

import aes_lightning
from aes_lightning import InputError
from aes_lightning.intake.corpora import SAMPLE_FILE
from aes_lightning.scoring.explanations import Sentence, Shortfall
from aes_lightning.scoring.explanations.advice import advice_for
from aes_lightning.scoring.explanations.pages import explanation_html
from aes_lightning.text.corrections import HINTS
from tests.evaluation.test_report_in_browser import CUT_OFF
from tests.running import read_rows
from tests.tables import verb
from tests.web.test_browser import browser  # noqa: F401

FRAME = pd.read_csv(SAMPLE_FILE)
MARKUP = '<img src=x onerror="alert(1)">'
ESSAYS = {
    "weak": "i think we shuld get a libbary. its fun and i like books. thats why i want it",
    "../../out": f"{FRAME['essay'][200]}\n\n{FRAME['essay'][201]}",
    MARKUP: f"If a < b & c > d, write &lt;/p&gt; or {{{{ 7 * 7 }}}}. {FRAME['essay'][202]}",
    "index": "",
    "C:\\con": FRAME["essay"][203],
}


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    place = tmp_path_factory.mktemp("explain")
    graded = FRAME[:70].assign(overall=FRAME["overall"].map(dict(enumerate("FEDCBA", 1))))
    graded.to_csv(place / "graded.csv", index=False)
    traits = ["--score", "overall", "--score", "ideas"]
    verb("train", place / "graded.csv", *traits, "--model", "ridge", "-o", place / "run")
    pd.DataFrame({"id": ESSAYS.keys(), "essay": ESSAYS.values()}).to_csv(
        place / "new.csv", index=False
    )
    verb("explain", place / "run", place / "new.csv", "-o", place / "a/b/pages")
    return place


def pages(place):
    index = html.parse(place / "a/b/pages/index.html")
    return {a.text_content(): place / "a/b/pages" / a.get("href") for a in index.iter("a")}


def text_of(path, part="article"):
    [element] = html.parse(path).xpath(f"//{part}")
    return " ".join(element.text_content().split())


def test_the_lines_have_the_scores_of_score_and_add_up(place):
    verb("score", place / "run", place / "new.csv", "-o", place / "scores.csv")
    lines = (place / "a/b/pages/explanations.jsonl").read_text(encoding="utf-8").splitlines()
    lines = list(map(json.loads, lines))
    assert [line["id"] for line in lines] == list(ESSAYS)
    for line, row in zip(lines, read_rows(place / "scores.csv"), strict=True):
        assert " ".join(line) == "id score raw text base reasons sentences traits corrections"
        for trait, raw in ((line, row["raw"]), (line["traits"]["ideas"], row["ideas_raw"])):
            if not raw:
                assert (trait["raw"], trait["reasons"], trait["sentences"]) == (None, [], [])
                continue
            total = trait["base"] + sum(reason["points"] for reason in trait["reasons"])
            assert [trait["raw"], total] == pytest.approx([float(raw)] * 2, abs=1e-3)
    first = lines[0]["sentences"][0]
    assert lines[0]["text"][first["start"] : first["end"]] == "i think we shuld get a libbary."


def test_an_id_names_no_path_and_markup_stays_text(place):
    assert list(pages(place)) == list(ESSAYS)
    written = {path for path in (place / "a").rglob("*.html") if path.name != "index.html"}
    assert written == set(pages(place).values())
    assert {path.parent for path in written} == {place / "a/b/pages"}
    page = pages(place)[MARKUP]
    assert not html.parse(page).xpath("//img | //script | //a")
    assert text_of(page, "h1") == MARKUP
    assert "If a < b & c > d" in text_of(page)
    assert "{{ 7 * 7 }}" in text_of(page)
    assert not [other for other in ("weak", "../../out") if other in text_of(page)]


def test_a_page_has_the_grade_the_advice_and_the_whole_essay(place):
    weak, long, empty = (pages(place)[name] for name in ("weak", "../../out", "index"))
    assert text_of(weak, "p[@class='score']") == "Fon a scale of F to A"
    assert "Write more" in text_of(weak, "ol")
    assert "This essay has 18 words, where essays graded E or higher have" in text_of(weak, "ol")
    assert "shuld [should]" in text_of(weak, "div[@class='essay']")
    assert "Spelling (2): shuld → should libbary → library" in text_of(weak, "ul")
    assert f"Apostrophes (2): its → It's thats → That's {HINTS['apostrophe']}" in text_of(
        weak, "ul"
    )
    assert "A machine made this page" in text_of(weak)
    assert "no text, so it has no score" in text_of(empty)

    paragraphs = html.parse(long).xpath("//div[@class='essay']/p")
    assert len(html.parse(long).xpath("//div[@class='essay']//b")) == 6
    for paragraph, written in zip(paragraphs, ESSAYS["../../out"].split("\n\n"), strict=True):
        assert (
            "".join(paragraph.xpath(".//text()[not(parent::b or parent::ins)]")).strip() == written
        )


def test_a_page_fits_a_phone_and_prints_on_a_sheet_or_two(place, browser):  # noqa: F811
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(pages(place)["../../out"].as_uri())
    assert page.evaluate(CUT_OFF) == []
    with closing(pypdfium2.PdfDocument(page.pdf(format="A4"))) as printed:
        assert len(printed) <= 2


def test_a_second_class_replaces_the_first_and_other_files_stay(place, tmp_path):
    (tmp_path / "mine.html").write_text("<p>Notes</p>")
    (one := tmp_path / "one.txt").write_text(ESSAYS["weak"])
    for file in (place / "new.csv", one):
        verb("explain", place / "run", file, "-o", tmp_path)
    assert len(list(tmp_path.glob("0*.html"))) == 1
    assert (tmp_path / "mine.html").exists()

    with pytest.raises(InputError, match="would later be read as essays"):
        verb("explain", place / "run", tmp_path, "-o", tmp_path / "pages")
    (tmp_path / "index.html").write_text("<p>My site</p>")
    with pytest.raises(InputError, match="has been edited"):
        verb("explain", place / "run", one, "-o", tmp_path)


def test_the_report_says_what_the_scorer_rewards(place):
    verb("report", place / "run", "-o", place / "report")
    table = html.parse(place / "report/report.html").xpath("//section[@id='rewards']//table")[0]
    rows = {row[0].text: [cell.text_content() for cell in row[1:]] for row in table.find("tbody")}
    assert rows["Length"][-1] == "more words"
    assert sum(float(row[0].strip("%")) for row in rows.values()) == pytest.approx(100, abs=4)


@pytest.mark.parametrize(
    ("measure", "true_of", "false_of"),
    [
        ("small openings", "It is. we go.", 'See e.g. the park. "Why?" he asked. iPads help.'),
        ("small i", "So i went.", "A park, i.e. grass, is (i) cheap."),
        ("spaces", "Well ,it is.", "It is .5 or 1,000 ... or so."),
        ("misspellings", "It is a playgrownd for us.", "It is for the Zhangs and Okonkwo."),
        ("longest sentence", "we go on " * 20, "We go on and on.Then we go " * 10),
    ],
)
def test_advice_is_given_only_where_the_text_bears_it_out(place, measure, true_of, false_of):
    scorer = aes_lightning.load(place / "run")

    def steps(text):
        [why] = scorer.explain([FRAME["essay"][203]])
        fields = {"text": text, "shortfalls": (Shortfall(measure, 1, 45, 0, ""),)}
        return advice_for(type(why)(**vars(why) | fields), [])

    assert (len(steps(true_of)), len(steps(false_of))) == (1, 0)


def test_each_line_has_the_corrections_of_its_text(place):
    lines = map(
        json.loads, (place / "a/b/pages/explanations.jsonl").read_text("utf-8").splitlines()
    )
    by_id = {line["id"]: line for line in lines}
    text, corrections = by_id["weak"]["text"], by_id["weak"]["corrections"]
    start = text.index("shuld")
    assert {
        "start": start,
        "end": start + 5,
        "suggestion": "should",
        "kind": "spelling",
    } in corrections
    assert by_id["index"]["corrections"] == []


def test_a_concerns_passage_is_not_corrected(place):
    passage = "i dont want to live becuase of him."
    [why] = aes_lightning.load(place / "run").explain([f"We shuld go out. {passage} It is late."])
    assert len(replace(why, concerns=()).corrections) == 4
    assert [c.suggestion for c in replace(why, concerns=(passage,)).corrections] == ["should"]


def test_a_correction_across_two_sentences_is_shown_once(place):
    text = "We went to the park.Then it rained all day."
    [why] = aes_lightning.load(place / "run").explain([FRAME["essay"][203]])
    why = replace(why, text=text, sentences=(Sentence(0, 20, 1), Sentence(20, len(text), -1)))
    essay = html.fromstring(explanation_html(why)).find(".//div[@class='essay']/p")
    assert "".join(essay.xpath(".//text()[not(parent::b or parent::ins)]")) == text
    assert essay.xpath(".//ins/text()") == [" [park. Then]"]


def test_a_scorer_that_cannot_split_its_score_says_so(sample_run):
    [why] = aes_lightning.load(sample_run).explain([FRAME["essay"][200]])
    assert "cannot split its score under headings" in explanation_html(why)
    assert "need not add up" in explanation_html(why)
