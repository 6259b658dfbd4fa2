"""How long the workbench takes to read a quiz with model answers, and its peak memory.

    python benchmarks/workbench_quiz.py DATA [--students 100 1000]

The quiz is a Forms export of the five science questions that have the most different answers.
Those are too few for the larger class, so an answer that would repeat is joined to half of
another: no two are the same, and nothing is read from the cache. The time runs from dropping the
file in until every answer is screened, grouped and compared with its model answer, under the
default model. Then ten answers to each question are graded, and the drafts are timed. Memory is
the sum over the app's processes. The models must be on the disk. It needs Linux.
"""

import argparse
import csv
import io
import os
import random
import tempfile
import time
from itertools import count
from pathlib import Path

import pandas as pd
from workbench_app import App

QUESTIONS, GRADED, PATIENCE = 5, 10, 7200


def answers_to(rows: pd.DataFrame, students: int) -> dict[str, int]:
    """Give so many different answers, each with its score. Made-up ones are of the usual length."""
    chance = random.Random(0)
    real = list(dict(zip(rows["answer"], rows["score"], strict=True)).items())
    chance.shuffle(real)
    answers = dict(real[:students])
    while len(answers) < students:
        (one, score), (other, _) = chance.sample(real, 2)
        first, second = one.split(), other.split()
        answers.setdefault(" ".join(first[: len(first) // 2] + second[len(second) // 2 :]), score)
    return answers


def forms_export(tasks: list[str], answers: list[dict[str, int]]) -> bytes:
    writer = csv.writer(text := io.StringIO())
    asked = (heading for task in tasks for heading in (task, f"{task} [Score]"))
    writer.writerow(["Timestamp", "Username", "Total score", *asked])
    for student, *row in zip(count(), *answers):
        cells = (cell for answer in row for cell in (answer, "-- / 1"))
        writer.writerow(["2025/10/16 9:10:00 AM GMT+1", f"pupil{student}@example.org", "", *cells])
    return text.getvalue().encode()


def processes_of(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return [pid, *(each for child in children for each in processes_of(child))]


def peak_bytes(pid: int) -> int:
    """Add up each process's own peak, which is no less than their peak together."""
    statuses = (Path(f"/proc/{each}/status").read_text() for each in processes_of(pid))
    return sum(1024 * int(status.partition("VmHWM:")[2].split()[0]) for status in statuses)


def cpu_seconds(pid: int) -> float:
    stats = (Path(f"/proc/{each}/stat").read_text() for each in processes_of(pid))
    ticks = sum(int(n) for stat in stats for n in stat.rpartition(")")[2].split()[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def measure(app: App, questions: list[pd.DataFrame], students: int) -> float:
    answers = [answers_to(rows, students) for rows in questions]
    export = forms_export([rows["question_text"].iloc[0] for rows in questions], answers)
    setup = {"name": "Science", "criteria": [{"name": "Total"}]}
    quiz = int(app.post("new", {"setup": setup, "is_quiz": True})["go"].split("/")[-2])
    started = time.perf_counter()
    upload = app.once_read(quiz, app.send(quiz, "responses.csv", export))
    assert upload.preview is not None
    columns = [
        {"name": column.name, "model_answer": rows["model_answer"].iloc[0]}
        for column, rows in zip(upload.preview.questions, questions, strict=True)
    ]
    app.post(f"a/{quiz}/uploads/{upload.id}/add", {"version": upload.version, "columns": columns})
    app.catch_up(quiz, PATIENCE)
    seconds, cpu = time.perf_counter() - started, cpu_seconds(app.process.pid)
    print(f"{students:,} students: read in {seconds:.1f} s ({cpu:.1f} s of CPU)")

    with app.store.reading() as db:
        parts = db.questions(quiz)
    assert all(part.without_answer is None and part.model == "hybrid" for part in parts)
    for part, scores in zip(parts, answers, strict=True):
        for stored in app.essays(part.id)[:GRADED]:
            grade = {"Mark": str(scores[stored.essay.text])}
            body = {"version": stored.version, "place": "blind", "grade": grade}
            app.post(f"a/{part.id}/essays/{stored.id}/mark", body)
    started = time.perf_counter()
    app.catch_up(quiz, PATIENCE)
    print(f"  From the last grade to all the drafts: {time.perf_counter() - started:.1f} s")
    for path in ("questions", "review", "finish"):
        started = time.perf_counter()
        app.client.get(f"a/{quiz}/{path}").raise_for_status()
        print(f"  The page {path}: {1000 * (time.perf_counter() - started):.0f} ms")
    print(f"  Peak memory: {peak_bytes(app.process.pid) / 1e9:.2f} GB")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--students", type=int, nargs="+", default=[100, 1000])
    options = parser.parse_args()
    science = pd.read_csv(options.data / "more/science-answers.csv", keep_default_na=False)
    largest = science.groupby("question")["answer"].nunique().nlargest(QUESTIONS).index
    questions = [science[science["question"] == name] for name in largest]
    times = []
    for students in options.students:
        with tempfile.TemporaryDirectory() as scratch, App(Path(scratch, "quiz")) as app:
            times.append(measure(app, questions, students))
    if len(times) > 1:
        print(f"The last took {times[-1] / times[0]:.1f} times as long as the first.")


if __name__ == "__main__":
    main()
