"""Which grades go out, and that an issued grade moves only when a person moves it."""

import shutil

import pytest

from aes_lightning.workbench.grading import choose_submission
from aes_lightning.workbench.store import Store
from tests.workbench.bench import ROWS, Bench, canvas_gradebook, sample_class, table, text_of
from tests.workbench.test_store import run_sql

pytestmark = pytest.mark.slow

GRADED, ESSAYS = 20, 32
TRAITS = [{"name": "Grade"}, {"name": "Ideas"}]


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    """A workbench whose class has a proven scorer, for each test to copy."""
    with Store(tmp_path_factory.mktemp("learned")).opened() as store:
        bench = Bench(store, criteria=TRAITS)
        rows = [
            [f"s{n}", row["essay"], *[row["overall"] if n < GRADED else ""] * 2]
            for n, row in enumerate(ROWS[:ESSAYS])
        ]
        rows[0][3], rows[GRADED][3] = "", "1"
        bench.add("class.csv", table(["id", "essay", "Grade", "Ideas"], *rows))
        bench.learn()
        assert bench.assignment.is_proven
    return store.folder


@pytest.fixture
def bench(learned, tmp_path):
    with Store(shutil.copytree(learned, tmp_path / "copy")).opened() as store:
        yield Bench(store, 1)


def everywhere(bench):
    """Give the students' main grades, having seen that each download has the same."""
    grades = bench.standing()
    given = {student: grade for student, grade in grades.items() if grade}
    assert {row[0]: str(row[2]) for row in bench.workbook() if row[2] and not row[-1]} == given
    assert bench.on_pages() == given
    for upload in (upload for upload in bench.uploads if upload.preview.kind != "documents"):
        header, *rows = bench.filled(upload)
        ids, column = (0, header.index("Grade")) if header[0] == "id" else (1, 3)
        filled = {row[ids]: row[column] for row in rows if row[ids]}
        assert {s: cell for s, cell in filled.items() if cell != "EX"}.items() <= grades.items()
    return grades


def tally(bench, filling):
    [part, *_] = bench.page("finish").xpath(f"//*[@data-filling='{filling}']")
    return list(map(int, part.xpath(".//dd/text()")))


def changes(bench, filling="safe"):
    within = "" if bench.assignment.finished else f"//*[@data-filling='{filling}']"
    rows = bench.page("finish").xpath(f"{within}//table[@class='changes']/tbody/tr")
    return [list(map(text_of, row)) for row in rows]


def mislead(bench):
    """Turn the teacher's grades about, so that the next fit differs widely."""
    for n in range(1, GRADED, 2):
        bench.mark(f"s{n}", str(7 - int(ROWS[n]["overall"])), "review")


@pytest.mark.parametrize("filling", ["safe", "all"])
def test_an_unproven_scorers_drafts_go_out_only_where_a_person_keeps_them(store, filling):
    bench = Bench(store)
    rows = ([f"s{n}", row["essay"], n % 5 + 1 if n < 12 else ""] for n, row in enumerate(ROWS[:16]))
    bench.add("class.csv", table(["id", "essay", "Grade"], *rows))
    bench.learn()
    assert "Do not use its scores yet" in text_of(bench.page("review"))
    assert [line.standing.graded_by for line in bench.lines[12:]] == ["draft"] * 4
    draft = bench.standing()["s12"]
    assert f"The scorer's draft is {draft}." in text_of(bench.page_of("s12"))
    bench.review("s12", action="accept")
    assert tally(bench, filling) == [12, 1, 3]
    assert "3 drafts will not go out" in text_of(bench.page("finish"))
    assert bench.learn().graded == 13
    bench.finish(filling)
    assert list(everywhere(bench).values())[12:] == [draft, "", "", ""]


def test_an_appeal_changes_one_grade_and_is_listed(bench):
    bench.finish()
    issued = bench.standing()
    assert all(issued.values())
    bench.reopen()
    appeal = "1" if issued["s25"] != "1" else "2"
    bench.review("s25", appeal)
    bench.learn()
    ideas = bench.lines[25].standing.written["Ideas"]
    listed = [["s25", f"Grade {issued['s25']}, Ideas {ideas}", f"Grade {appeal}, Ideas {ideas}"]]
    assert changes(bench) == changes(bench, "none") == listed
    bench.finish("safe")
    assert changes(bench) == listed
    assert everywhere(bench) == issued | {"s25": appeal}
    history = bench.page_of("s25").xpath("//ol[@class='history']/li/span[2]/text()")
    assert history == [
        f"Issued: Grade {issued['s25']}, Ideas {ideas}, from the scorer.",
        f"You gave Grade {appeal}, and kept the scorer's Ideas {ideas}.",
        f"Issued: Grade {appeal}, from you; Ideas {ideas}, from the scorer.",
    ]


def test_issued_grades_outlast_a_new_fit_and_a_late_copy_until_one_is_cleared(bench):
    bench.finish()
    issued = list(bench.standing().items())[GRADED:]
    bench.reopen()
    mislead(bench)
    bench.add("Late Comer.txt", ROWS[25]["essay"].encode())
    bench.learn()
    moved = [s for s, grade in issued if bench.essay(s).result.score != float(grade)]
    assert (len(moved) > 2, bench.reasons()["s25"]) == (True, ["Shared passages"])
    bench.finish("safe")
    assert list(everywhere(bench).items())[GRADED:ESSAYS] == issued
    bench.reopen()
    bench.review(moved[0], action="clear")
    assert float(bench.standing()[moved[0]]) == bench.essay(moved[0]).result.score


def test_a_new_export_of_the_first_grades_gets_the_standing_ones(bench):
    bench.finish()
    first = bench.standing()
    bench.reopen()
    now = first | {"s25": str(int(first["s25"]) % 6 + 1), "s26": "", "s3": "1"}
    bench.review("s25", now["s25"])
    bench.review("s26", action="no_grade")
    bench.add("corrected.csv", table(["id", "Grade"], ["s3", "1"]))
    assert first["s3"] != "1"
    bench.learn()
    bench.finish()
    export = bench.add("export.csv", canvas_gradebook(first))
    assert "are not taken as yours" in export.preview.outcome
    [warning] = export.preview.warnings
    assert "For s3, s25, s26 it has a grade that was issued earlier" in warning
    assert warning in export.preview.outcome
    assert bench.assignment.finished
    assert everywhere(bench) == now
    assert [line.standing.graded_by for line in bench.lines[27:]] == ["scorer"] * 5
    assert bench.learn().graded == GRADED + 1


def test_a_gradebook_with_another_grade_reopens_the_assignment_and_says_so(bench):
    bench.finish()
    issued = bench.standing()
    other = str(int(issued["s30"]) % 6 + 1)
    content = canvas_gradebook(issued | {"s30": other, "s31": "EX"})
    preview = bench.preview("export.csv", content)
    assert "for 2 essays. Adding it reopens" in " ".join(preview.preview.notes)
    bench.remove(preview)
    bench.add("export.csv", content)
    bench.learn()
    assert [(row[0], row[2][:7]) for row in changes(bench)] == [
        ("s30", f"Grade {other}"),
        ("s31", "EX"),
    ]


@pytest.mark.parametrize("action", ["no_grade", "clear"])
def test_every_download_follows_when_a_workbooks_grade_is_set_aside(bench, action):
    unlike = next(s for s in bench.essays[1:GRADED] if s.result.score != s.essay.scores[0])
    bench.review(unlike.essay.id, action=action)
    bench.learn()
    bench.finish()
    scorers = f"{bench.essay(unlike.essay.id).result.score:g}"
    assert everywhere(bench)[unlike.essay.id] == (scorers if action == "clear" else "")
    row = next(row for row in bench.filled(bench.uploads[0]) if row[0] == unlike.essay.id)
    assert row[4] == ("scorer" if action == "clear" else "")


def test_each_trait_is_the_teachers_where_they_gave_it_and_else_the_scorers(bench):
    drafted = bench.lines[25].standing.written["Ideas"]
    bench.review("s25", {"Grade": "2", "Ideas": ""})
    bench.learn()
    bench.finish()
    sources = {
        n: [grade.source for grade in bench.lines[n].standing.grades] for n in (0, GRADED, 25)
    }
    assert sources == {0: ["file", "scorer"], GRADED: ["scorer", "file"], 25: ["person", "scorer"]}
    rows = bench.filled(bench.uploads[0])[1:]
    assert (all(row[2] and row[3] for row in rows), rows[GRADED][3], rows[25][3]) == (
        True,
        "1",
        drafted,
    )
    assert bench.essay(f"s{GRADED}").result.traits["Ideas"].score != 1
    traits = bench.pages()[f"s{GRADED}"].xpath(".//table[@class='traits']/tbody/tr")
    assert [list(map(text_of, row)) for row in traits] == [["Ideas 1 out of 6"]]


def test_an_excused_student_gets_no_grade_unless_a_person_gives_one_knowingly(bench):
    bench.mark("s26", "4")
    book = bench.add(
        "book.csv", canvas_gradebook(dict.fromkeys(["s25", "s26", "s27", "s90"], "EX"))
    )
    bench.add("late.csv", table(["id", "essay"], ["s90", ROWS[90]["essay"]]))
    bench.learn()
    assert [bench.reasons()[s] for s in ("s25", "s26", "s90")] == [["No grade"]] * 3
    to_read = bench.page("review?show=queue").xpath("//tbody/tr/th/a/bdi/text()")
    assert {"s25", "s26", "s27", "s90"}.intersection(to_read) == {"s26"}
    assert bench.essay("s25").result is None
    assert "Its file has EX in place of a grade" in text_of(bench.page_of("s27", "grade"))
    bench.review("s27", "5")
    bench.learn()
    bench.finish()
    assert [everywhere(bench)[s] for s in ("s25", "s26", "s27", "s90")] == ["", "", "5", ""]
    assert [row[3] for row in bench.filled(book)[2:]] == ["EX", "EX", "5", "EX"]
    assert bench.workbook()[25][-2:] == (None, "Its file has \u201cEX\u201d for a grade.")


def test_a_flag_that_held_an_essay_back_outlasts_a_fit_that_lacks_it(bench):
    run_sql(bench.store, "UPDATE results SET flags = ? WHERE submission = 26", '["off_topic"]')
    bench.finish("safe")
    for late in (90, 91):
        bench.reopen()
        bench.add("late.csv", sample_class(1, 0, first=late))
        bench.learn()
        assert (bench.essay("s25").result.flags, bench.reasons()["s25"]) == ((), ["Off topic"])
        bench.finish("safe")
        assert bench.standing()["s25"] == ""
    bench.reopen()
    bench.review("s25", action="accept")
    assert "s25" not in bench.reasons()


def test_finish_has_the_counts_of_each_choice(bench):
    for student in ("s25", "s26"):
        bench.mark(student, action="no_grade")
    counts = {filling: tally(bench, filling) for filling in ("safe", "all", "none")}
    assert (counts["all"], counts["none"]) == ([20, 12, 0], [20, 0, 12])
    assert counts["safe"][2] >= 2
    bench.finish("safe")
    assert list(map(int, bench.page("finish").xpath("//dd/text()"))) == counts["safe"]
    assert "It names students" in text_of(bench.page("finish"))


def test_a_resubmission_leaves_the_issued_grade_until_a_person_has_seen_it(bench):
    bench.finish()
    issued = bench.standing()
    assert "Reopen to add late work" in text_of(bench.page("essays"))
    bench.reopen()
    bench.add("again.csv", table(["id", "essay"], ["s25", ROWS[90]["essay"]]))
    bench.learn()
    assert "Second submission" in bench.reasons()["s25"]
    bench.finish("all")
    assert (bench.counting()[25], bench.counting()[-1], changes(bench)) == (True, False, [])
    assert bench.on_pages() == issued
    bench.reopen()
    better = str(int(issued["s25"]) % 6 + 1)
    bench.review("s25", better)
    bench.learn()
    bench.finish()
    assert bench.on_pages() == issued | {"s25": better}
    bench.reopen()
    choose_submission(bench.store, bench.id, bench.essays[25].id)
    assert bench.standing() == issued


def test_a_late_copy_lists_again_an_essay_that_was_read(store):
    bench = Bench(store)
    bench.add("class.csv", sample_class(4, 0))
    for number, copier in enumerate(("Ann Lee", "Bo Ray")):
        bench.add(f"{copier}.txt", ROWS[0]["essay"].encode())
        bench.learn()
        assert len(bench.reasons()) == 2 + number
        for essay in bench.reasons():
            bench.review(essay, "3")
        assert bench.reasons() == {}


def test_twelve_copies_are_all_listed(store):
    bench = Bench(store)
    rows = ([f"s{n}", ROWS[0 if n < 12 else n]["essay"]] for n in range(16))
    bench.add("class.csv", table(["id", "essay"], *rows))
    bench.learn()
    assert bench.reasons() == {f"s{n}": ["Shared passages"] for n in range(12)}


def test_the_list_to_read_gets_shorter_by_one_with_each_essay_read(store):
    bench = Bench(store, pass_mark="4")
    bench.add("class.csv", sample_class(60, 24))
    bench.learn()
    to_read = list(bench.reasons())
    assert len(to_read) > 8
    for done, essay in enumerate(to_read[:8], start=1):
        bench.review(essay, ROWS[int(essay[1:])]["overall"])
        bench.learn()
        assert list(bench.reasons()) == to_read[done:]
    assert "not learned from your last 8 changes" in text_of(bench.page("review"))
    bench.post("learn")
    assert (bench.learn().graded, bench.assignment.unlearned) == (32, 0)
    bench.finish("safe")
    sent = [line.stored for line in bench.lines if line.standing.graded_by == "scorer"]
    assert {stored.result.decision for stored in sent} == {"pass", "fail"}


def test_with_no_graded_essay_at_the_pass_mark_a_person_decides_each(store):
    bench = Bench(store, pass_mark="5")
    rows = (
        [f"s{n}", r["essay"], r["overall"] if r["overall"] < "5" else ""]
        for n, r in enumerate(ROWS[:30])
    )
    bench.add("class.csv", table(["id", "essay", "Grade"], *rows))
    bench.learn()
    for step in ("review", "finish"):
        assert "cannot tell a pass from a fail" in text_of(bench.page(step))
    assert tally(bench, "safe")[1] == 0
