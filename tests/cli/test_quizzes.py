"""Quizzes, model answers and sources, from the verbs, the Hydra command and Python."""

import csv
import json
import logging
import random

import pytest
from fastapi.testclient import TestClient

import aes_lightning
from aes_lightning import InputError
from aes_lightning.errors import DownloadError
from aes_lightning.experiments import run as runs
from aes_lightning.experiments import tracking
from aes_lightning.experiments.resuming import describe_run
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.ways_in import task_of
from aes_lightning.web.grader import create_app
from tests.tables import INPUTS, read, save, verb
from tests.workbench.bench import DISCLOSURE, canvas_gradebook

pytestmark = pytest.mark.slow

TASKS = [
    "How did you get the salt out of the water?",
    "Which gas do plants take in?",
    "Why does the spoon feel cold?",
    "What do roots do for a plant?",
]
KEY = "The water evaporates (1)\nSalt crystals remain (1)"
SOURCE = (
    "Along the coast, workers let the sea into wide and shallow pans, and wait through the long "
    "summer until a white crust can be raked from the bottom and carried off in baskets."
)
SALT = ["we shook the jar", "the water evaporates", "the water evaporates and salt crystals remain"]
SPOON = ["it has cold inside", "metal conducts the heat away"]
ENDS = [
    f"{a} {b}" for a in ("in", "after", "within", "over") for b in ("a day", "an hour", "a week")
]
ENDS += [f"{end} or so" for end in ENDS]
STUDENTS, GRADED = len(ENDS), 15
BLANK, UNSURE, DENYING, COPYING, ABSENT, UNMARKED = range(GRADED, GRADED + 6)


def salt(n):
    odd = {
        BLANK: "",
        UNSURE: "I don't know",
        DENYING: "The water does not evaporate and salt crystals do not remain",
        COPYING: SOURCE,
    }
    return odd.get(n, f"{SALT[n % 3]} {ENDS[n]}")


def export(last=STUDENTS):
    """Make a Google Forms quiz. Q2 is multiple choice, and all got Q4 right."""
    header = ["Timestamp", "Username", "Total score"]
    header += [name for task in TASKS for name in (task, f"{task} [Score]", f"{task} [Feedback]")]
    rows = [header, ["Model answer", "", "", KEY]]
    for n in range(last):
        answers = [
            (salt(n), n % 3 if n < GRADED else "--", 2),
            (["Oxygen", "Carbon dioxide"][n % 2], n % 2, 1),
            (f"{SPOON[n % 2]} {ENDS[n]}", 3 * (n % 2) if n < GRADED else "--", 3),
            (f"they take up water {ENDS[n]}", "--" if n == UNMARKED else 1, 1),
        ]
        cells = [c for text, mark, most in answers for c in (text, f"{mark} / {most}", "")]
        row = ["2025/10/16 9:10:00 AM", f"pupil{n}@example.org", "0.00 / 7"]
        rows.append(row + ([""] * 12 if n == ABSENT else cells))
    return rows


def long_table():
    """Make answers to five questions, of which only `salt` and `spoon` can be learned."""
    rows = [["name", "question", "question_text", "model_answer", "answer", "score"]]
    for n, end in enumerate(ENDS):
        marks = [n % 3, 5 + n % 2, 1, n % 2, n % 2]
        marks = [m if n < most else "" for m, most in zip(marks, [20, 20, 20, 3, 7], strict=True)]
        answers = [
            ("salt", TASKS[0], KEY if n == 0 else "", f"{SALT[n % 3]} {end}"),
            ("spoon", TASKS[2], "", f"{SPOON[n % 2]} {end}"),
            ("roots", TASKS[3], "They take up water.", f"they take up water {end}"),
            ("few", "Why is the sky blue?", "Light scatters.", f"{SPOON[n % 2]} {end}"),
            ("drafts", "Why is ice cold?", "It takes heat.", f"{SPOON[n % 2]} {end}"),
        ]
        rows += [[f"Pupil {chr(65 + n)}x", *a, m] for a, m in zip(answers, marks, strict=True)]
    return rows


def rows_in(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def by_answer(path):
    rows = rows_in(path)
    return {(int(r["id"].partition("@")[0].removeprefix("pupil")), r["prompt"]): r for r in rows}


@pytest.fixture(scope="module")
def quiz(tmp_path_factory):
    """A folder with the export, the `run` that `train` made of it, and what that printed."""
    folder = tmp_path_factory.mktemp("quiz")
    (source := folder / "source.txt").write_text(SOURCE)
    path = save(folder / "quiz.csv", export())
    (folder / "printed").write_text(verb("train", path, "--source", source, "-o", folder / "run"))
    return folder


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    """The same for a table with model answers, by `ridge`."""
    folder = tmp_path_factory.mktemp("short")
    path = save(folder / "answers.csv", long_table())
    options = ["--prompt", "question", "--model-answer", "model_answer", "--model", "ridge"]
    (folder / "printed").write_text(verb("train", path, *options, "-o", folder / "run"))
    return folder


def gradebook(folder, most=7):
    rows = [[f"pupil{n}@example.org", 6 if n == 1 else ""] for n in range(STUDENTS)]
    return save(folder / "book.csv", [["Email", f"Quiz (out of {most})"], *rows])


def totals(quiz, folder, path, most=7):
    into = ["--into", gradebook(folder, most), "--column", "Quiz", "-o", folder / "filled.csv"]
    verb("score", quiz / "run", path, *into)
    return [row[f"Quiz (out of {most})"] for row in rows_in(folder / "filled.csv")]


def test_train_scores_each_question_of_an_export_on_its_own_scale(quiz):
    scorer = aes_lightning.load(quiz / "run")
    assert [scorer.traits_of(name)[0].span for name in scorer.prompts] == ["0 to 2", "0 to 3"]
    assert scorer.members[0].rubric.question.task == TASKS[0]
    rows = by_answer(quiz / "run/scores.csv")
    assert {n for n, name in rows if name in ("Q1", "Q3")} == set(range(GRADED, STUDENTS))
    assert [rows[n, "Q1"]["score"] for n in (21, 22, 23, UNSURE, BLANK)] == [*"0120", ""]
    assert "contradicts" in rows[DENYING, "Q1"]["flags"]
    assert "copied_source" in rows[COPYING, "Q1"]["flags"]
    assert rows[22, "Q1"]["points"].startswith('The water evaporates (1): "the water evaporates')
    unscored = rows[UNMARKED, "Q4"]
    assert (unscored["score"], unscored["flags"]) == ("", "no_scorer")
    assert "all have 1" in unscored["notes"]
    assert "Q2: no scorer. The platform marks" in (quiz / "printed").read_text()


def test_the_report_finds_the_answers_in_the_export(quiz, tmp_path, caplog):
    with caplog.at_level(logging.INFO):
        verb("report", quiz / "run", "-o", tmp_path)
    assert "no longer in" not in caplog.text
    assert "no one match" not in (tmp_path / "report.html").read_text()


def test_score_gives_the_same_rows_and_keeps_the_platforms_marks(quiz, tmp_path):
    verb("score", quiz / "run", quiz / "quiz.csv", "-o", tmp_path / "scores.csv")
    rows, trained = by_answer(tmp_path / "scores.csv"), by_answer(quiz / "run/scores.csv")
    assert len(rows) == 4 * STUDENTS
    for column in ("score", "flags", "points"):
        assert [rows[key][column] for key in trained] == [row[column] for row in trained.values()]
    assert [rows[n, "Q2"]["score"] for n in range(2)] == ["0", "1"]


def test_a_total_goes_out_only_when_every_mark_may(quiz, tmp_path, caplog):
    rows = export()
    rows[2][4] = "1.5 / 2"  # Nothing is checked against the teacher's own mark.
    rows[5][4] = "22 / 2"
    rows.append(["2025/10/15 9:10:00 AM", *rows[6][1:3], DISCLOSURE, *rows[6][4:]])
    with caplog.at_level(logging.WARNING):
        filled = totals(quiz, tmp_path, save(tmp_path / "quiz.csv", rows))
    assert filled[:5] == ["2.5", "6", "3", "", ""]
    for cause in ("Q1 has 22 out of 2", "Q1 flagged: concern", DISCLOSURE):
        assert cause in caplog.text
    assert (filled[BLANK], filled[23]) == ("5", "7")
    assert [filled[n] for n in (DENYING, COPYING, ABSENT, UNMARKED)] == [""] * 4
    for cause in ("contradicts", "copied_source", "no answer to any", "Q4 flagged: no_scorer"):
        assert cause in caplog.text


def test_one_written_question_among_choices_gives_totals_in_place_of_unfinished_ones(
    tmp_path, caplog
):
    header, _, *rows = (row[:9] for row in export(GRADED + 1))
    rows[-1][3] = f"{SALT[2]} in a day"
    for row in rows:
        row[3] = f"we left the dish on the sill by the window and {row[3]}"
    path = save(tmp_path / "quiz.csv", [header, *rows])
    verb("train", path, "--zeros", "scores", "--model", "ridge", "-o", tmp_path / "run")

    def filled(book):
        into = ["--into", book, "--column", "Quiz", "-o", tmp_path / "filled.csv", "--unproven"]
        verb("score", tmp_path / "run", path, *into)
        return [list(row.values())[-1] for row in rows_in(tmp_path / "filled.csv")]

    assert filled(gradebook(tmp_path, most=2))[GRADED] == "2"
    cells = {f"pupil{n}@example.org": cell for n, cell in [(3, "0.5"), (5, "1"), (GRADED, "1")]}
    (book := tmp_path / "canvas.csv").write_bytes(canvas_gradebook(cells, "Quiz (44)", most=3))
    assert filled(book)[1:] == ["0.5", "3", "3"]
    assert "1 other total kept" in caplog.text
    with pytest.raises(InputError, match="one question of a quiz"):
        filled(save(tmp_path / "book.csv", [["Email", "Quiz"], ["pupil1@example.org", ""]]))


def test_totals_need_the_whole_quiz_and_its_scale(quiz, tmp_path):
    with pytest.raises(InputError, match=r"maximum of 10, and this scorer gives 0 to 7.*Q3: 3"):
        totals(quiz, tmp_path, quiz / "quiz.csv", most=10)
    with pytest.raises(InputError, match="no answers to Q4"):
        totals(quiz, tmp_path, save(tmp_path / "part.csv", [row[:-3] for row in export()]))


def test_a_later_export_is_matched_by_its_questions_texts(quiz, tmp_path):
    header, _, *rows = export(last=2)
    header[12:] = [name.replace("roots", "leaves") for name in header[12:]]
    moved = [row[:3] + row[9:] + row[3:9] for row in (header, *rows)]
    verb("score", quiz / "run", save(tmp_path / "late.csv", moved), "-o", tmp_path / "scores.csv")
    scored = by_answer(tmp_path / "scores.csv")
    assert [scored[1, name]["score"] for name in ("Q1", "Q2", "Q3", "Q5")] == ["1", "1", "3", ""]
    assert "not trained on this question" in scored[1, "Q5"]["notes"]


def test_explain_and_the_grader_take_an_export(quiz, tmp_path):
    path = save(tmp_path / "late.csv", export(last=3))
    verb("explain", quiz / "run", path, "-o", tmp_path / "pages")
    lines = (tmp_path / "pages/explanations.jsonl").read_text().splitlines()
    assert [json.loads(line)["score"] for line in lines[:3]] == [0, 1, 2]
    assert len(list((tmp_path / "pages").glob("0*.html"))) == 12

    client = TestClient(create_app(aes_lightning.load(quiz / "run"), None))
    assert client.post("/outline?name=late.csv", content=path.read_bytes()).json()["columns"] == {}
    answer = client.post("/score-file?name=late.csv&names=true", content=path.read_bytes()).json()
    assert answer["prompts"][::3] == ["Q1", "Q2", "Q3", "Q4"]
    assert [score["score"] for score in answer["scores"][2::3]] == [2, 0, 0, None]
    assert [point["text"] for point in answer["scores"][1]["points"]] == ["The water evaporates"]


def test_one_question_that_cannot_be_learned_stops_no_other(short, tmp_path):
    path = short / "answers.csv"
    verb("score", short / "run", path, "--prompt", "question", "-o", tmp_path / "all.csv")
    for scores, count in (
        (short / "run/scores.csv", 4 + 4 + 4 + 21 + 17),
        (tmp_path / "all.csv", 120),
    ):
        rows = rows_in(scores)
        assert len(rows) == count
        given = {
            name: {r["score"] for r in rows if r["prompt"] == name} for name in ("salt", "spoon")
        }
        assert given == {"salt": {"0", "1", "2"}, "spoon": {"5", "6"}}
        for name, cause in (("roots", "all have 1"), ("few", "3 graded answers")):
            [(score, note)] = {(r["score"], r["notes"]) for r in rows if r["prompt"] == name}
            assert not score
            assert cause in note
    assert "drafts: 0 to 1, 7 graded. Not yet shown" in (short / "printed").read_text()
    salt, spoon, _ = (
        member.rubric.question for member in aes_lightning.load(short / "run").members
    )
    assert (len(salt.points), salt.task, spoon.has_answer) == (2, TASKS[0], False)


def test_a_long_table_gives_totals_and_an_unproven_question_stops_them(short, tmp_path):
    rows = long_table()
    book = save(tmp_path / "book.csv", [["Name", "Quiz"], ["Pupil Bx", ""], ["Pupil Xx", ""]])
    options = ["--prompt", "question", "--into", book, "--column", "Quiz"]
    with pytest.raises(InputError, match="For prompt drafts: This scorer was tested on only 7"):
        verb("score", short / "run", short / "answers.csv", *options)
    for row in rows[-3:]:
        row[-1] = 1
    verb("score", short / "run", save(tmp_path / "a.csv", rows), *options, "-o", tmp_path / "b.csv")
    assert [row["Quiz"] for row in rows_in(tmp_path / "b.csv")] == ["10", "11"]


def test_table_and_report_leave_out_the_questions_with_no_agreement(short, tmp_path):
    assert "| salt | spoon | Mean" in " ".join(str(aes_lightning.table(short / "run")).split())
    verb("report", short / "run", "-o", tmp_path / "report")
    page = (tmp_path / "report/report.html").read_text(encoding="utf-8")
    assert "the mean over 2 prompts" in page


def hydra_settings(path, *overrides):
    keys = ["dataset.prompt=question", "dataset.model_answer=model_answer", *overrides]
    return compose_settings(["model=ridge", "dataset=table", f"dataset.path={path}", *keys])


def test_holdout_under_hydra_tells_wandb_no_text(short, tmp_path, monkeypatch):
    wandb, sent = pytest.importorskip("wandb"), []

    def init(**keys):
        sent.append(keys)
        raise RuntimeError("Not now.")

    monkeypatch.setattr(wandb, "init", init)
    monkeypatch.setattr(tracking, "_set_up", lambda: None)
    (source := tmp_path / "source.txt").write_text(SOURCE)
    keys = [f"dataset.sources={source}", "dataset.prompt=question_text"]
    settings = hydra_settings(short / "answers.csv", *keys, "logger=wandb", "logger.offline=true")
    folder, metrics = runs.train(settings, tmp_path, own_folder=True)
    assert list(metrics["test"]["by_prompt"])[:2] == [TASKS[0], TASKS[2]]
    assert sent
    assert not any(word in repr(sent) for word in ("salt", "evaporates", "coast"))
    assert TASKS[2] in str(aes_lightning.table(folder))
    verb("report", folder, "-o", tmp_path / "report")


def test_a_runs_id_has_the_content_of_its_task_and_sources(short, tmp_path):
    def run_id(name, text):
        (path := tmp_path / name).write_text(text)
        settings = hydra_settings(
            short / "answers.csv", f"dataset.task={path}", f"dataset.sources=[{path}]"
        )
        return describe_run(settings, task_of(settings)).id

    assert run_id("a.txt", SOURCE) == run_id("b.txt", SOURCE) != run_id("a.txt", "Another text.")


def test_a_question_whose_model_cannot_be_fetched_is_tried_again(short, tmp_path, monkeypatch):
    def offline(task, recipe):
        if task.rubric.question.has_answer:
            raise DownloadError("There is no network.")
        return fit(task, recipe)

    fit = runs.fit
    settings = hydra_settings(short / "answers.csv", "protocol=cv", "prompt=[salt,spoon]")
    with monkeypatch.context() as patch:
        patch.setattr(runs, "fit", offline)
        runs.train(settings, tmp_path, own_folder=False)
    first, second, *_ = rows_in(tmp_path / "scores.csv")
    assert (first["score"], first["notes"], second["score"]) == ("", "There is no network.", "5")
    runs.train(settings, tmp_path, own_folder=False)
    assert rows_in(tmp_path / "scores.csv")[0]["score"] == "2"


def test_a_model_that_cannot_be_fetched_for_scoring_costs_only_its_question(short, monkeypatch):
    def offline(self, *arguments, **keys):
        if self.rubric.question.points:
            raise DownloadError("There is no network.")
        return score(self, *arguments, **keys)

    scorer, score = aes_lightning.load(short / "run"), Scorer.score
    monkeypatch.setattr(Scorer, "score", offline)
    salt, spoon = scorer.score([SALT[2], SPOON[1]], ["salt", "spoon"])
    assert (salt.score, salt.notes, spoon.score) == (None, ("There is no network.",), 6)


def test_with_no_marks_yet_train_says_what_to_grade(tmp_path):
    rows = [[row[0], row[1], row[3], row[9]] for row in export() if len(row) > 9]
    rows[-1][2] = "I want to kill myself."
    printed = verb(
        "train", save(tmp_path / "a.csv", rows), "--model", "ridge", "-o", tmp_path / "run"
    )
    assert "Q1, Q2: It has 0 graded answers" in printed
    assert "Read 1 essay at once" in printed
    assert len(rows_in(tmp_path / "run/to-grade.csv")) == 2 * STUDENTS - 3


def test_check_shows_each_question_with_marks_from_another_table():
    responses, grades = (INPUTS / f"quizzes/moodle-{name}.csv" for name in ("responses", "grades"))
    printed = verb("check", responses, "--grades", grades)
    assert "Q1: 4 graded, 0 ungraded" in printed
    assert "  Model answer: 'Carbon dioxide'\n  Scores: 0 (1), 1 (3)\n  Out of: 1\n" in printed


@pytest.mark.parametrize(
    "header", [None, ["name", "frage", "aufgabe", "muster", "antwort", "score"]]
)
def test_the_question_and_its_model_answer_are_never_taken_for_the_essays(tmp_path, header):
    usual, *rows = long_table()
    rows = [[*row[:3], SOURCE, "it is so", row[5]] for row in rows]
    path = save(tmp_path / "a.csv", [header or usual, *rows])
    if header is None:
        assert {essay.text for essay in read(path, prompt="question").essays} == {"it is so"}
    else:
        with pytest.raises(InputError, match=r"Which column .* holds the essays"):
            read(path)


def test_model_answers_with_no_prompt_must_be_to_one_question(short, tmp_path):
    with pytest.raises(InputError, match="name the column of questions with --prompt"):
        read(short / "answers.csv", model_answer="model_answer")
    rows = [row for row in long_table() if row[1] in ("question", "salt")]
    rows[2][3] = "It dries out."
    question = read(save(tmp_path / "a.csv", rows), model_answer="model_answer").question
    assert (question.model_answers, len(question.points)) == (("It dries out.",), 2)


def test_fit_takes_model_answers_a_task_and_sources_in_any_language(tmp_path):
    words = ["wir haben das Glas lange geschüttelt", "das Wasser verdunstet und das Salz bleibt"]
    more = [
        "heute",
        "morgen",
        "gestern",
        "danach",
        "später",
        "sofort",
        "langsam",
        "schnell",
        "dort",
        "hier",
    ]
    chance = random.Random(0)
    texts = [f"{words[n % 2]} {' '.join(chance.sample(more, 3))}" for n in range(24)]
    prompts, scores = ["a"] * 12 + ["b"] * 12, [0, 1] * 6 + [1] * 12
    (source := tmp_path / "source.txt").write_text(SOURCE)
    asked = {"task": {"a": "Wie bekommt man das Salz?"}, "sources": [source, "Ein zweiter Text."]}
    scorer = aes_lightning.fit(
        texts, scores, prompts=prompts, model_answers={"a": words[1:]}, **asked
    )
    [member] = scorer.members
    assert member.language == "de"
    assert member.rubric.question.sources == (SOURCE, "Ein zweiter Text.")
    assert member.rubric.question.task == "Wie bekommt man das Salz?"
    assert [result.score for result in scorer.score([*words, words[1]], ["a", "a", "b"])] == [
        0,
        1,
        None,
    ]
    one = aes_lightning.fit(texts[:12], scores[:12], model_answers=words[1], task="Wie geht das?")
    assert one.rubric.question.model_answers == (words[1],)
    with pytest.raises(InputError, match=r"missing\.docx"):
        aes_lightning.fit(texts, scores, sources="missing.docx")
