"""Comments and corrections in an essay's margin, the bank of comments, and the printed pages."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from aes_lightning.workbench.margins import shown_notes
from aes_lightning.workbench.marked_text import marked_paragraphs
from aes_lightning.workbench.records import MarginNote
from aes_lightning.workbench.store import Store
from tests.workbench.bench import DISCLOSURE, ROWS, Bench, table, text_of, work

TEXT = (
    "We need a park becuase the children have nowhere to play. I asked my freind about it, and "
    "she said that Jo Avery was right to ask for trees and benches."
)
MARKUP = "Why? <img id=ran src=x> & more"


@pytest.fixture
def bench(store):
    bench = Bench(store)
    bench.add("a.csv", table(["name", "essay"], ["Jo Avery", TEXT], ["Al Zane", f"{TEXT} Yes."]))
    work(store, ["correct"])
    return bench


def comment(bench, words, text, who="Jo Avery", **more):
    start = TEXT.index(words)
    path = f"essays/{bench.essay(who).id}/notes"
    bench.post(path, start=start, end=start + len(words), text=text, **more)


def margin(page):
    return [text_of(note[0]) for note in page.find_class("margin-note")]


def on_page(bench, who="Jo Avery"):
    page = bench.page(f"essays/{bench.essay(who).id}/page")
    return [text_of(note).partition(" ")[2] for note in page.find_class("note")]


def test_a_comment_stays_on_its_words_through_a_restart_and_a_resubmission(bench, store):
    for _ in range(2):
        comment(bench, " nowhere to play", MARKUP)
    first = bench.essay("Jo Avery").id
    bench.add("b.csv", table(["name", "essay"], ["Jo Avery", ROWS[3]["essay"]]))
    again = Bench(Store(store.folder), bench.id)
    old = again.page(f"essays/{first}")
    assert list(map(text_of, old.find_class("under-comment"))) == ["nowhere to play"]
    assert margin(old) == ["Spelling: because", MARKUP, "Spelling: friend"]
    assert MARKUP not in margin(again.page_of("Jo Avery"))


def test_the_hidden_name_moves_no_comment(bench):
    comment(bench, "trees", "Which kind?")
    page = bench.page_of("Jo Avery", "grade")
    assert "Avery" not in html.tostring(page, encoding="unicode")
    assert list(map(text_of, page.find_class("under-comment"))) == ["trees"]


def test_a_comment_is_found_again_or_kept_if_the_prose_is_read_otherwise(bench):
    notes = [MarginNote(0, 5, "trees", "comment", "A"), MarginNote(0, 4, "gone", "comment", "B")]
    notes.append(MarginNote(0, 4, "gone", "spelling", "C"))
    shown = shown_notes(bench.assignment, bench.essay("Jo Avery"), notes, "Tall trees.")
    assert [(note.start, note.end, note.text) for note in shown] == [(5, 10, "A"), (11, 11, "B")]


def test_a_correction_is_reworded_or_dropped_alone_or_with_its_kind(bench):
    essay = bench.essay("Jo Avery").id
    first, second = bench.page_of("Jo Avery").xpath("//@data-edit")
    bench.client.post(f"http://127.0.0.1{first}", json={"text": "since"}).raise_for_status()
    bench.client.post(f"http://127.0.0.1{second}/drop").raise_for_status()
    assert on_page(bench) == ["Spelling: since"]
    bench.post(f"essays/{essay}/notes/restore")
    assert on_page(bench) == ["Spelling: since", "Spelling: friend"]
    assert "Spelling 2 students" in text_of(bench.page("teach"))
    bench.post("parts/spelling", shown=False)
    assert on_page(bench) == on_page(bench, "Al Zane") == []
    assert "becuase" not in text_of(bench.page("teach"))


def test_an_example_for_the_class_does_not_name_its_writer(store):
    bench = Bench(store)
    text = "My name is Maya Patel and I think that becuase it is hot. So said maya to her freind."
    bench.add("a.csv", table(["name", "essay"], ["Maya Patel", text]))
    work(store, ["correct"])
    shown = text_of(bench.page("teach")).lower()
    assert ("freind" in shown, "maya" in shown, "patel" in shown) == (True, False, False)


def test_comments_are_offered_in_their_class_and_the_banks_in_every_class(bench, store):
    comment(bench, "park", "Where?")
    comment(bench, "trees", "Give an example.", is_for_bank=True)
    other = Bench(store)
    other.add("a.txt", TEXT.encode())

    def offered(bench, who):
        return bench.page_of(who).xpath("//datalist[@id='offered']/option/@value")

    assert sorted(offered(bench, "Al Zane")) == ["Give an example.", "Where?"]
    bench.post("../../comments/1", text="Add an example.")
    assert offered(other, "a.txt") == ["Add an example."]
    assert "Give an example." in on_page(bench)
    bench.post("../../comments/1/delete")
    assert offered(other, "a.txt") == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"start": 0, "end": 2, "text": " "}, "Write the comment"),
        ({"start": 2, "end": 3, "text": "A"}, "Select some"),
        ({"start": 900, "end": 950, "text": "A"}, "Select some"),
        ({"start": 0, "end": 2, "text": "A" * 1001}, "at most 1000"),
    ],
)
def test_a_faulty_comment_gets_its_cause(bench, body, cause):
    answer = bench.client.post(f"essays/{bench.essay('Jo Avery').id}/notes", json=body)
    assert cause in answer.json()["detail"]


def test_an_essay_with_a_comment_outlives_its_file_and_has_a_page(bench):
    comment(bench, "park", MARKUP)
    bench.remove(bench.uploads[0])
    bench.finish("none")
    [(who, page)] = bench.pages().items()
    assert (who, MARKUP in text_of(page), page.xpath("//img")) == ("Jo Avery", True, [])
    with pytest.raises(Exception, match="409"):
        comment(bench, "trees", "Too late")


def test_the_class_prints_as_one_file_by_name_without_a_held_page(bench):
    bench.add("b.csv", table(["name", "essay"], ["Cy Bell", f"{TEXT} {DISCLOSURE}"]))
    work(bench.store, ["correct"])
    for who in ("Jo Avery", "Al Zane", "Cy Bell"):
        bench.mark(who, "3")
    assert bench.client.get(f"essays/{bench.essay('Cy Bell').id}/page").status_code == 404
    assert margin(bench.page_of("Cy Bell")) == []
    bench.finish("none")
    printed = html.fromstring(bench.download("class"))
    assert printed.xpath("//article//h1/bdi/text()") == ["Al Zane", "Jo Avery"]


SPANS = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)).map(sorted), max_size=6)


@given(st.text("ab \n", min_size=30, max_size=30), SPANS)
def test_cutting_loses_no_word_and_no_note(text, spans):
    notes = [MarginNote(start, end, "", "comment", "") for start, end in spans]
    paragraphs = list(marked_paragraphs(text, notes=notes))
    assert ["".join(s.text for s in p) for p in paragraphs] == list(filter(None, text.split("\n")))
    numbers = [number for p in paragraphs for stretch in p for number, _ in stretch.notes]
    assert numbers == list(range(1, len(notes) + 1 if paragraphs else 0))
