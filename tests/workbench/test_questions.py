"""A question's task, source and model answer, and what the scorer makes of short answers."""

import pytest

from aes_lightning.encoders.pretrained import loading
from aes_lightning.encoders.pretrained.hub import Download
from aes_lightning.training.pool import download_for
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.workbench import learning
from aes_lightning.workbench.agreement import scorer_notes
from aes_lightning.workbench.records import ConflictError, Progress, Task
from aes_lightning.workbench.scheduler import Activity, start_task
from aes_lightning.workbench.store import Store
from tests.io.making import word_file
from tests.tiny_hub import ENTAILMENT
from tests.workbench.bench import ROWS, Bench, table, text_of, work
from tests.workbench.quiz_class import GAS, PUDDLE, SHADOW, Asked, address, forms_export
from tests.workbench.test_groups import mark as mark_at_once
from tests.workbench.test_quizzes import change

pytestmark = pytest.mark.slow

SCALE = [{"name": "Grade", "low": 0, "high": 2}]
SOURCE = (
    "In the salt pans by the sea, workers let the tide run into shallow beds of clay, close the "
    "gates behind it, and wait through the dry months until they can rake up the harvest."
)
DENYING, COPIER, BOTH = "s6", "s10", "s7"


def salt_class(store, **setup):
    setup = {"task": PUDDLE.task, "model_answer": PUDDLE.model_answer, "source": SOURCE} | setup
    bench = Bench(store, **{"model": "hybrid", "criteria": SCALE} | setup)
    rows = [[f"s{n}", text, ""] for n, text in enumerate([*PUDDLE.marks, SOURCE])]
    bench.add("a.csv", table(["id", "answer", "Grade"], *rows))
    return bench


def grade_six(bench):
    for n, mark in enumerate(list(PUDDLE.marks.values())[:6]):
        bench.mark(f"s{n}", str(mark))


def points_on(page):
    return [text_of(item) for item in page.xpath("//ul[@class='points']/li")]


def test_flags_and_points_come_before_any_grade_and_follow_the_question(store):
    bench = salt_class(store)
    assert bench.learn() is None
    assert (bench.reasons()[DENYING], bench.reasons()[COPIER]) == (
        ["Contradicts"],
        ["Copied source"],
    )
    assert points_on(bench.page_of("s5")) == [
        "The water evaporates (1) Not found",
        "Salt crystals remain (1)In We saw that salt crystals remain. Found",
    ]
    # What the scorer found would sway a grade that is to test it.
    blind = points_on(bench.page_of(BOTH, "grade"))
    assert blind == ["The water evaporates (1)", "Salt crystals remain (1)"]

    grade_six(bench)
    assert bench.learn().graded == 6
    grades = bench.grades()
    change(bench, model_answer="A filter is needed (2)", source="")
    assert points_on(bench.page_of(BOTH)) == ["A filter is needed (2)"]
    assert bench.learn().graded == 6
    assert points_on(bench.page_of(BOTH)) == ["A filter is needed (2) Not found"]
    assert "Copied source" not in bench.reasons().get(COPIER, [])
    assert bench.grades() == grades


def test_the_questions_texts_and_short_right_answers_are_not_copying(store):
    right = (
        "The heat of the sun makes all the water evaporate, so that just the salt is left there."
    )
    model_answer, passed_on = ROWS[1]["essay"], ROWS[0]["essay"]
    texts = [right, f"{SOURCE} {SOURCE[::-1]}", model_answer, passed_on]
    bench = Bench(store, source=texts[1], model_answer=model_answer)
    rows = ([f"s{n}", text] for n, text in enumerate(texts * 2))
    bench.add("a.csv", table(["id", "answer"], *rows))
    work(store, ["compare"])
    assert bench.reasons() == {"s3": ["Shared passages"], "s7": ["Shared passages"]}


def test_a_source_comes_from_a_document(bench):
    answer = bench.client.post("../../sources?name=salt.docx", content=word_file(SOURCE))
    assert answer.json() == {"text": SOURCE}
    refusal = bench.client.post("../../sources?name=empty.txt", content=b" ")
    assert (refusal.status_code, "empty.txt" in refusal.json()["detail"]) == (422, True)


def test_the_download_has_its_size_beforehand_and_its_progress(store, monkeypatch):
    bench = salt_class(store)
    with monkeypatch.context() as patched:
        patched.setattr(loading, "cached_folder", lambda *_: None)
        recipe = compose_settings(["model=hybrid"]).for_question(bench.assignment.setup.question)
        sizes = [f"{round(each.size / 1e6, -1):.0f} MB" for each in download_for(recipe)]
    assert len(sizes) == 2
    assert all(size in text_of(bench.page("settings")) for size in sizes)

    monkeypatch.setattr(learning, "fetch_models", lambda _: [Download("it", 369_000_000, 10**8)])
    task = Task("prepare", bench.id, stamp=bench.assignment.essays_revision)
    progress = next(start_task(store, task))
    assert progress == Progress(100, 369, is_download=True)
    scheduler = bench.client.app.state.scheduler
    monkeypatch.setattr(scheduler, "activities", lambda _: [Activity(task, progress, None)])
    assert "100 of 369 MB" in text_of(bench.page("review"))


@pytest.mark.parametrize(("missing", "model"), [(ENTAILMENT, "hybrid"), ("", "ridge")])
def test_with_no_network_the_work_goes_on_and_says_so(store, monkeypatch, missing, model):
    def unreachable(*_):
        raise OSError("no route")

    real = loading.cached_folder
    bench = salt_class(store)
    grade_six(bench)
    with monkeypatch.context() as offline:
        offline.setattr(loading, "cached_folder", lambda n, r: None if missing in n else real(n, r))
        offline.setattr(loading, "download", unreachable)
        assert bench.learn().graded == 6
    assert bench.assignment.model == model
    assert bench.standing()[BOTH]
    said = " ".join(scorer_notes(bench.assignment))
    assert "could not be downloaded" in said
    assert "flags no contradictions" in said
    assert "their words alone" in text_of(bench.page_of(BOTH).get_element_by_id("model"))

    change(bench)
    bench.learn()
    assert "Contradicts" in bench.reasons()[DENYING]
    assert "downloaded" not in " ".join(scorer_notes(bench.assignment))


def test_grades_by_group_teach_the_scorer_and_leave_its_test(store):
    bench = Bench(store, criteria=SCALE)
    marks = {f"{text} Case {word}.": mark for text, mark in PUDDLE.marks.items() for word in "12"}
    texts = [*["It melts away."] * 6, *marks]
    rows = [[f"s{n}", text, marks.get(text, 0 if n < 2 else "")] for n, text in enumerate(texts)]
    bench.add("a.csv", table(["id", "answer", "Grade"], *rows))
    before = bench.learn()
    mark_at_once(bench, {stored.id: stored.version for stored in bench.essays[2:6]}, "0")
    after = bench.learn()
    assert (before.graded, before.estimate.agreement.essays) == (22, 22)
    assert (after.graded, after.estimate.agreement.essays) == (26, 20)


def test_a_proven_scorers_marks_are_in_the_total_unless_flagged_and_then_stand(store):
    quiz, texts = Bench(store, source=SOURCE), [text for text in PUDDLE.marks if text]
    marks = {f"{text} Case {n}.": PUDDLE.marks[text] for n in range(4) for text in texts}
    salt = PUDDLE._replace(marks=marks)
    quiz.add(
        "quiz.csv",
        forms_export(
            (salt, GAS, salt._replace(task="And why is that so?")), range(36), {(35, 0): SOURCE}
        ),
        [{"name": "Q3", "is_question": False}],
    )
    question = quiz.questions[0]
    for student in range(27):
        question.mark(address(student), str(marks[salt.answer(student)]))
    with pytest.raises(ConflictError, match="not caught up"):
        quiz.finish("safe")
    quiz.learn()
    assert question.assignment.is_proven
    unread = {who for who, why in quiz.reasons().items() if why}
    assert unread & {address(27), address(35)} == {address(35)}
    quiz.finish("safe")
    issued = quiz.standing()
    assert {who for who, total in issued.items() if not total} == unread
    assert quiz.workbook()[27][2:8] == (2, 2, 0, "scorer", "scorer", "teacher")
    assert "A program that learned" in text_of(quiz.pages()[address(27)])

    quiz.reopen()
    for student in (0, 9, 18):
        question.mark(address(student), "0")
    quiz.learn()
    assert quiz.standing()[address(27)] == issued[address(27)]


ALL_RIGHT = Asked(
    "What do plants need light for?",
    1,
    "For photosynthesis.",
    {f"They need it for photosynthesis, in {n} leaves.": 1 for n in range(10)},
)
GERMAN = Asked(
    "Warum schwimmt Eis auf dem Wasser?",
    1,
    "Eis hat eine geringere Dichte als Wasser.",
    {
        "Weil Eis eine geringere Dichte hat als das Wasser.": 1,
        "Weil es so kalt ist und deshalb nach oben steigt.": 0,
        "Die Dichte von Eis ist geringer als die von Wasser.": 1,
        "Das liegt daran, dass die Sonne darauf scheint.": 0,
        "Eis hat eine geringere Dichte, also schwimmt es.": 1,
        "Das haben wir in der Schule noch nicht gelernt.": 0,
        "Es hat eine geringere Dichte als flüssiges Wasser.": 1,
    },
)
UNANSWERED = Asked("What else would you like to say about it?", 1, "Anything.", {"": 0})
AWKWARD = (ALL_RIGHT, UNANSWERED, GERMAN, SHADOW, GAS, PUDDLE)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """A quiz of ten students, of whom six have been marked, with its scorers learned."""
    with Store(tmp_path_factory.mktemp("workbench")).opened() as store:
        quiz = Bench(store, model="hybrid")
        said = [{"name": f"Q{n}", "model_answer": q.model_answer} for n, q in enumerate(AWKWARD, 1)]
        quiz.add("quiz.csv", forms_export(AWKWARD, range(10)), said)
        for question, asked in zip(quiz.questions, AWKWARD, strict=True):
            for student in range(0 if asked.is_choice or asked is UNANSWERED else 6):
                question.mark(address(student), str(asked.marks[asked.answer(student)]))
        quiz.learn()
        yield quiz


def question_of(quiz, asked):
    return quiz.questions[AWKWARD.index(asked)]


def test_a_blank_answer_earns_the_lowest_mark_and_need_not_be_read(awkward):
    assert set(question_of(awkward, UNANSWERED).standing().values()) == {"0"}
    assert question_of(awkward, PUDDLE).standing()[address(9)] == "0"
    assert address(9) not in question_of(awkward, PUDDLE).reasons()


def test_i_dont_know_is_drafted_the_lowest_mark(awkward):
    assert question_of(awkward, PUDDLE).standing()[address(8)] == "0"


def test_a_question_that_all_got_right_says_why_it_has_no_drafts(awkward):
    assert list(question_of(awkward, ALL_RIGHT).standing().values()) == ["1"] * 6 + [""] * 4
    assert "all have one score" in text_of(awkward.page("questions").find_class("card")[0])


def test_a_question_with_no_model_answer_learns_from_the_grades(awkward):
    right, _, wrong, _ = question_of(awkward, SHADOW).lines[6:]
    assert (right.standing.graded_by, wrong.standing.graded_by) == ("draft", "draft")
    assert right.stored.result.raw > wrong.stored.result.raw
    assert "Add a model answer for Q4" in text_of(awkward.page("questions"))


def test_another_language_is_scored_by_its_words_and_says_so(awkward):
    question = question_of(awkward, GERMAN)
    assert (question.assignment.language, question.standing()[address(6)]) == ("de", "1")
    assert "Other language" not in str(question.reasons())
    assert "reads only English" in text_of(awkward.page("questions"))


def test_no_awkward_question_stops_the_others_and_no_draft_goes_out(awkward):
    assert question_of(awkward, GAS).assignment.learning is None
    assert all(question.assignment.is_up_to_date for question in awkward.questions)
    assert "Contradicts" in awkward.reasons()[address(6)]
    awkward.finish("all")
    rows = awkward.workbook()
    awkward.reopen()
    assert [row[2] for row in rows] == [7, 2, 4, 5, 4, 2, None, None, None, None]
    assert [row[7] for row in rows] == [1, 0] * 5
