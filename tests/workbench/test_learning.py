"""The teacher's grades, and what the scorer makes of them."""

import pytest

from aes_lightning.encoders.pretrained import loading
from aes_lightning.workbench.agreement import scorer_notes, verdict_of
from aes_lightning.workbench.assignments import add_sample, change_setup, delete_assignment
from aes_lightning.workbench.finishing import digest_of, finish
from aes_lightning.workbench.grading import undo_marking
from aes_lightning.workbench.marked_text import marked_paragraphs
from aes_lightning.workbench.records import ConflictError, Task
from aes_lightning.workbench.scheduler import start_task
from tests.in_languages import graded_in
from tests.tiny_hub import watch_reading
from tests.workbench.bench import ROWS, Bench, sample_class, table

pytestmark = pytest.mark.slow


def verdict(bench):
    with bench.store.reading() as db:
        return verdict_of(bench.assignment, db.counts(bench.id))


def delete(bench):
    delete_assignment(bench.store, bench.id)
    bench.store.erase_deleted()


def test_grades_given_in_review_teach_but_are_no_part_of_the_agreement(bench):
    bench.add("a.csv", sample_class(24, 14))
    before, raw = bench.learn().estimate, bench.essay("s23").result.raw
    bench.mark("s20", "6", "review")
    bench.mark("s0", "6", "review")
    bench.mark("s0", "1")  # Its score has been seen, so this is no longer blind.
    assert bench.learn().estimate == before
    assert bench.essay("s23").result.raw != raw
    assert [(line.standing.written, line.standing.graded_by) for line in bench.lines[:21:20]] == [
        ({"Grade": "1"}, "teacher"),
        ({"Grade": "6"}, "teacher"),
    ]
    bench.mark("s21", "3")
    learning = bench.learn()
    assert (learning.graded, learning.estimate.agreement.essays) == (16, 15)
    assert "1 grade given in Review" in scorer_notes(bench.assignment)[0]


def test_scores_go_when_the_grades_become_too_few(bench):
    bench.add("a.csv", sample_class(12, 4))
    assert verdict(bench).headline == "Grade 1 more for drafts of the rest"
    version = bench.mark("s9", "4")
    assert bench.mark("s9", "4", version=version - 1) == version
    assert bench.learn()
    for _ in range(2):
        undo_marking(bench.store, bench.id, bench.essay("s9").id, version)
    assert bench.learn() is None
    assert [line.standing.graded_by for line in bench.lines[3:7]] == ["teacher", "", "", ""]


def test_grades_that_teach_nothing_are_explained(bench):
    bench.add("a.csv", table(["essay", "Grade"], *([row["essay"], 3] for row in ROWS[:11])))
    assert bench.learn() is None
    assert "all have one score" in verdict(bench).details[0]


def test_the_sample_shows_what_a_review_finds(store):
    bench = Bench(store, add_sample(store))
    assert bench.learn().estimate.agreement.essays == 40
    titles = [title for titles in bench.reasons().values() for title in titles]
    assert {"Too short", "Repeated", "Shared passages"} <= set(titles)
    assert len(bench.reasons()) < 10

    padded = bench.essay(next(who for who, why in bench.reasons().items() if "Repeated" in why))
    shown = start_task(store, Task("explain", bench.id, padded.id, bench.assignment.learned))
    [paragraph] = marked_paragraphs(padded.essay.text, (), shown["sentences"])
    assert "".join(stretch.text for stretch in paragraph) == padded.essay.text
    assert any(stretch.points for stretch in paragraph)

    copier = next(who for who, why in bench.reasons().items() if "Shared passages" in why)
    bench.mark(copier, "3")
    assert bench.reasons()[copier] == ["Shared passages"]
    bench.review(copier, "3")
    assert copier not in bench.reasons()


def test_finishing_fixes_what_was_shown_and_a_blank_may_be_filled_later(store):
    bench = Bench(store, pass_mark="3")
    bench.add("a.csv", sample_class(34, 20))
    seen = digest_of(bench.lines)
    with pytest.raises(ConflictError, match="not caught up"):
        bench.finish()
    bench.learn()
    with pytest.raises(ConflictError, match="just changed"):
        finish(store, bench.id, "safe", seen)
    unread = bench.reasons()
    assert ["Near the pass mark"] in unread.values()
    bench.finish("safe")
    assert {line.stored.essay.id for line in bench.lines if not line.standing.grades} == set(unread)
    for change in (lambda: bench.mark("s0", "1"), lambda: bench.add("b.txt", b"Late work.")):
        with pytest.raises(ConflictError, match="Reopen"):
            change()
    bench.reopen()
    assert all(line.standing.grades for line in bench.lines)


def test_each_essay_is_encoded_once_and_deleting_leaves_nothing(store, monkeypatch):
    read = watch_reading(monkeypatch)
    kept, bench = Bench(store), Bench(store, model="hybrid", name="To be forgotten")
    kept.add("a.txt", ROWS[100]["essay"].encode())
    bench.add("a.csv", sample_class(12, 10))
    bench.learn()
    bench.mark("s10", "2", comment="A private remark")
    bench.add("late.txt", ROWS[50]["essay"].encode())
    assert bench.learn().graded == 11
    assert len(read) == len(set(read)) == 13

    delete(bench)
    assert not store.files_of(bench.id).exists()
    left = b"".join(path.read_bytes() for path in store.folder.rglob("*") if path.is_file())
    gone = ["To be forgotten", "A private remark", *(row["essay"][:30] for row in ROWS[:12])]
    assert [words for words in gone if words.encode() in left] == []
    assert ROWS[100]["essay"][:30].encode() in left


def test_without_the_pretrained_model_it_is_ridge_and_says_so(store, monkeypatch):
    def unreachable(*_):
        raise OSError("no route")

    monkeypatch.setattr(loading, "hub_folder", unreachable)
    bench, quick = Bench(store, model="hybrid"), Bench(store)
    for each in (bench, quick):
        each.add("a.csv", sample_class(12, 10))
    assert bench.learn().estimate == quick.learn().estimate
    assert "This is the quick scorer (ridge)" in scorer_notes(bench.assignment)[0]


def test_an_earlier_scorer_is_the_start_unless_it_has_seen_these_essays(bench):
    bench.add("a.csv", sample_class(20, 19))
    bench.learn()
    later, again = (Bench(bench.store, start_from=bench.id) for _ in range(2))
    delete(bench)
    later.add("a.csv", sample_class(12, 10, first=30))
    again.add("a.csv", sample_class(12, 10))
    assert (later.learn().from_earlier, again.learn().from_earlier) == (True, False)
    assert "could not start from the scorer of Essays" in scorer_notes(again.assignment)[0]


def test_the_language_is_detected_and_can_be_set(store):
    bench, (essays, grades) = Bench(store), graded_in("sw")
    bench.add("class.csv", table(["essay", "Grade"], *zip(essays, grades, strict=True)))
    bench.learn()
    assert "There is no word list for Swahili" in " ".join(scorer_notes(bench.assignment))

    setup = bench.assignment.setup.model_copy(update={"language": "fi"})
    change_setup(store, bench.id, setup, bench.assignment.setup_version)
    assert bench.learn().language == "fi"
    assert "look more like Swahili" in " ".join(scorer_notes(bench.assignment))
