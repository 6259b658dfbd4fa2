"""Marking a group of like answers at once."""

import json

import pytest

from aes_lightning.workbench.groups import GroupMarking, mark_group
from aes_lightning.workbench.records import ConflictError
from tests.workbench.bench import DISCLOSURE, Bench, table, text_of, work

ANSWERS = ["It melts."] * 3 + ["it melts", "It freezes.", "It freezes.", "Nothing happens at all."]


@pytest.fixture
def bench(store):
    bench = Bench(store, criteria=[{"name": "Grade", "low": 0, "high": 2}])
    answers = [*ANSWERS, DISCLOSURE, DISCLOSURE]
    bench.add(
        "a.csv", table(["id", "answer"], *([f"s{n}", text] for n, text in enumerate(answers)))
    )
    work(store, ["compare"])
    return bench


def shown(bench, path="groups"):
    """Give each line of a group's page, with what ticking it sends."""
    boxes = bench.page(path).xpath("//*[@data-versions]")
    return {text_of(box.getnext()): json.loads(box.get("data-versions")) for box in boxes}


def mark(bench, answers, grade):
    mark_group(bench.store, bench.id, GroupMarking(answers=answers, grade={"Grade": grade}))


def test_what_is_left_in_is_marked_and_one_undo_takes_it_back(bench):
    lines = shown(bench)
    assert list(lines) == ["It melts.", "it melts"]
    for _ in range(2):
        mark(bench, lines["It melts."], "2")
    assert bench.grades()[:5] == ["2", "2", "2", None, None]
    assert len(bench.history("s0")) == 1
    assert list(shown(bench)) == ["It freezes."]
    saved = bench.page(f"grade?after={bench.essay('s0').id}").find_class("saved")[0]
    assert "2 for 3 answers of a group" in text_of(saved)

    bench.mark("s1", "1", "review")
    bench.undo("s0")
    assert bench.grades()[:4] == [None, "1", None, None]
    assert "Others like these have 1 from you" in text_of(bench.page("groups"))


def test_a_grade_that_the_page_did_not_show_is_never_overwritten(bench):
    lines = shown(bench)
    bench.mark("s1", "0")
    with pytest.raises(ConflictError, match="marked or changed"):
        mark(bench, lines["It melts."], "2")
    graded = bench.essay("s1")
    with pytest.raises(ConflictError):
        mark(bench, {graded.id: graded.version}, "2")
    assert bench.grades()[:3] == [None, "0", None]


def test_an_answer_with_a_concern_is_in_no_group_even_if_that_is_found_late(bench):
    first = bench.essay("s7")
    assert first.alike
    assert DISCLOSURE not in shown(bench, f"groups/{first.alike}")
    lines = shown(bench)
    with bench.store.writing() as db:
        db.add_concerns(bench.id, {bench.essay("s0").id: ["It melts."]})
    for answers in (lines["It melts."], {first.id: first.version}):
        with pytest.raises(ConflictError):
            mark(bench, answers, "0")
    assert not any(bench.grades())
