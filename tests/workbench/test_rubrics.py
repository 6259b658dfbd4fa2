"""Grading by a rubric: its levels, its total, and drafts from the first five grades."""

import pytest

from aes_lightning import InputError
from aes_lightning.workbench.assignments import delete_assignment
from aes_lightning.workbench.rescaling import MappingNeededError
from tests.workbench.bench import ROWS, Bench, sample_class, table, text_of


def criterion(name, weight):
    levels = [{"grade": f"{n}", "descriptor": f"{name} at level {n}."} for n in (4, 3, 2, 1)]
    return {"name": name, "low": 1, "high": 4, "weight": weight, "levels": levels}


RUBRIC = [{"name": "Total"}, criterion("Ideas", 2), criterion("Conventions", 1)]


def levels_of(row):
    return {"Ideas": row["ideas"], "Conventions": row["conventions"]}


@pytest.fixture
def bench(store):
    bench = Bench(store, criteria=RUBRIC)
    bench.add("a.csv", table(["id", "essay"], *([f"s{n}", ROWS[n]["essay"]] for n in range(20))))
    return bench


def offered(bench):
    number = int(bench.client.get("grade").url.path.rpartition("/")[2])
    return next(stored for stored in bench.essays if stored.id == number).essay.id


def grade_five(bench):
    bench.learn()
    first = []
    for _ in range(5):
        assert bench.assignment.learning is None
        first.append(given_id := offered(bench))
        bench.mark(given_id, levels_of(ROWS[int(given_id[1:])]))
        bench.learn()
    return first


def adds_up(written):
    return int(written["Total"]) == 2 * int(written["Ideas"]) + int(written["Conventions"])


def test_the_total_is_worked_out_and_needs_every_criterion(bench):
    assert bench.assignment.setup.main.span == "3 to 12"
    with pytest.raises(InputError, match="Choose a grade for Conventions"):
        bench.mark("s0", {"Ideas": "3"})
    bench.mark("s0", {"Ideas": "3", "Conventions": "2", "Total": "12"})
    assert bench.essay("s0").written == {"Total": "8", "Ideas": "3", "Conventions": "2"}
    bench.mark("s0", {"Ideas": "1"})
    assert bench.essay("s0").written["Total"] == "4"


def test_five_from_all_over_the_class_give_drafts_that_add_up_and_claim_nothing(bench):
    first = grade_five(bench)
    by_quality = sorted(range(20), key=lambda n: (ROWS[n]["overall"], len(ROWS[n]["essay"])))
    places = sorted(by_quality.index(int(given_id[1:])) for given_id in first)
    assert (places[0] < 6, places[-1] > 13) == (True, True)
    drafts = [line.standing for line in bench.lines if line.standing.graded_by == "draft"]
    assert len(drafts) == 15
    assert all(adds_up(standing.written) for standing in drafts)
    assert len({standing.written["Total"] for standing in drafts}) > 2
    assert bench.assignment.learning.estimate is None
    assert "not known yet" in text_of(bench.page("review").get_element_by_id("scorer"))
    bench.finish("all")
    assert {who for who, grade in bench.standing().items() if grade} == set(first)


def test_each_draft_comes_in_turn_and_a_confirmed_one_teaches(bench):
    grade_five(bench)
    for confirmed in range(1, 4):
        page = bench.page("queue")
        given_id = text_of(page.find(".//h1"))
        [draft] = (line.standing for line in bench.lines if line.stored.essay.id == given_id)
        checked = page.xpath("//form[@id='marking']//input[@checked]/@value")
        assert checked == [draft.written["Ideas"], draft.written["Conventions"]]
        assert bench.shown_with(draft.stored.id)["scorers"] == {}
        bench.review(given_id, {"Ideas": "4", "Conventions": checked[1]})
        assert bench.learn().graded == 5 + confirmed
        [line] = (line for line in bench.lines if line.stored.essay.id == given_id)
        assert line.standing.is_settled
        assert adds_up(line.standing.written)


def test_a_files_criteria_make_the_total_and_a_wrong_total_is_refused(store):
    bench, head = Bench(store, criteria=RUBRIC), ["id", "essay", "Ideas", "Conventions"]
    wrong = table([*head, "Total"], ["s0", ROWS[0]["essay"], 3, 2, 5])
    assert "its criteria add up to 8" in bench.preview("a.csv", wrong).preview.problem
    bench.add("b.csv", table(head, ["s0", ROWS[0]["essay"], 3, 2]))
    assert bench.essay("s0").marks.blind_grades[0].written == "8"
    # A newer total by itself stands, and no criteria that say otherwise stand beside it.
    bench.add("c.csv", table(["id", "essay", "Total"], ["s0", ROWS[0]["essay"], 7]))
    assert bench.lines[0].standing.written == {"Total": "7"}


def test_criteria_from_several_files_are_summed(bench):
    def add(name, column, grade):
        bench.add(
            name,
            table(["id", "essay", column], ["s0", ROWS[0]["essay"], grade]),
            grades={"Total": ""},
        )
        return bench.essay("s0").written

    assert add("b.csv", "Ideas", 3) == {"Ideas": "3"}
    assert add("c.csv", "Conventions", 1)["Total"] == "7"
    assert add("d.csv", "Ideas", 4) == {"Total": "9", "Ideas": "4", "Conventions": "1"}


def test_a_criterion_of_the_teachers_counts_in_the_scorers_total(bench):
    first = grade_five(bench)
    rows = [[f"s{n}", ROWS[n]["essay"], 4] for n in range(20) if f"s{n}" not in first]
    bench.add("b.csv", table(["id", "essay", "Ideas"], *rows), grades={"Total": ""})
    drafts = [line.standing.written for line in bench.lines if line.standing.graded_by == "draft"]
    assert [(written["Ideas"], adds_up(written)) for written in drafts] == [("4", True)] * 15


def test_two_gradings_with_one_total_stay_apart_under_new_weights(bench):
    head = ["id", "essay", "Ideas", "Conventions"]
    bench.add("b.csv", table(head, ["s0", ROWS[0]["essay"], 3, 1]))
    bench.mark("s0", {"Ideas": "2", "Conventions": "3"})
    bench.change(RUBRIC[0], criterion("Ideas", 3), RUBRIC[2])
    bench.undo("s0")
    assert bench.essay("s0").written == {"Total": "10", "Ideas": "3", "Conventions": "1"}


def test_new_weights_move_each_total_by_its_own_criteria(bench):
    bench.mark("s0", {"Ideas": "4", "Conventions": "1"})
    bench.mark("s1", {"Ideas": "3", "Conventions": "3"})
    bench.mark("s1", {"Ideas": "1", "Conventions": "1"})
    bench.change(RUBRIC[0], criterion("Ideas", 1), criterion("Conventions", 3))
    assert [bench.essay(s).written["Total"] for s in ("s0", "s1")] == ["7", "4"]
    bench.undo("s1")
    assert bench.essay("s1").written["Total"] == "12"


def test_a_grade_without_criteria_is_asked_about_when_a_rubric_comes(store):
    bench = Bench(store)
    bench.add("a.csv", sample_class(2, 1))
    with pytest.raises(MappingNeededError):
        bench.change(*RUBRIC)


def test_new_words_for_a_level_keep_the_drafts(bench):
    grade_five(bench)
    reworded = criterion("Ideas", 2) | {"levels": [{"grade": "1", "name": "Beginning"}]}
    bench.change(RUBRIC[0], reworded, RUBRIC[2])
    assert bench.assignment.learning is not None
    with pytest.raises(InputError, match="The level '9' is not on the scale of Ideas"):
        bench.change(RUBRIC[0], reworded | {"levels": [{"grade": "9"}]}, RUBRIC[2])


def test_a_rubric_is_kept_once_and_outlives_its_assignment(bench, store):
    Bench(store, name="Another class", criteria=RUBRIC)
    Bench(store, name="With none")
    criteria = bench.assignment.setup.model_dump()["criteria"]
    delete_assignment(store, bench.id)
    assert bench.page("../../new").xpath("//*[@data-rubric]/div/bdi/text()") == ["Essays"]
    assert bench.post(f"../../rubrics/{bench.id}")["criteria"] == criteria
    bench.post(f"../../rubrics/{bench.id}/delete")
    assert not bench.page("../../new").xpath("//*[@data-rubric]")


def test_a_file_with_no_rubric_gets_a_message(bench):
    answer = bench.client.post("../../rubrics?name=essay.txt", content=ROWS[0]["essay"])
    assert answer.status_code == 422
    assert "rubric" in answer.json()["detail"]


def test_the_page_has_the_level_reached_and_the_next_ones_words(bench):
    bench.mark("s0", {"Ideas": "2", "Conventions": "4"}, comment="Well argued.")
    bench.mark("s1", {"Ideas": "2", "Conventions": "3"})
    teach = text_of(bench.page("teach"))
    assert teach.index("Ideas at level 3.") < teach.index("Conventions")
    bench.finish("none")
    rows = bench.pages()["s0"].xpath(".//table[contains(@class, 'traits')]/tbody/tr")
    assert [list(map(text_of, row)) for row in rows] == [
        ["Ideas 2 out of 4 counts twice", "Ideas at level 2.", "The next level: Ideas at level 3."],
        [
            "Conventions 4 out of 4",
            "Conventions at level 4.",
            "This is the highest level.",
        ],
    ]
    assert bench.on_pages() == {"s0": "8", "s1": "7"}

    bench.reopen()
    for part in ("next", "grade"):
        bench.post(f"parts/{part}", shown=False)
    bench.finish("none")
    assert (bench.on_pages(), "level 3" in text_of(bench.pages()["s0"])) == ({}, False)
