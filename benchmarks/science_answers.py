"""Grade ten answers to each science question, and judge the scorer on the rest.

    python benchmarks/science_answers.py DATA [--dev] [--draws N] [--graded N] [--methods NAME...]
                                              [--cache-dir DIR] [-o FILE]

DATA has more/science-answers.csv. Settings were chosen on every third question by name, which --dev
takes, and figures are reported on the other 90. Each fit is the one that `train` makes, with the
ungraded answers in its pool. If the graded answers all have one score, the rest are given it too.
"""

import argparse
import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from aes_lightning.core.essay import Essay, Grade
from aes_lightning.core.results import CONTRADICTS, Result
from aes_lightning.core.rubric import MarkingPoint, Question
from aes_lightning.intake.dataset import Dataset
from aes_lightning.intake.grades import StatedScale
from aes_lightning.text.words import count_words
from aes_lightning.training.fitting import Fitted, fit
from aes_lightning.training.pool import read_answers
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.settings.schema import Settings
from aes_lightning.training.ways_in import task_from

RESULTS = Path(__file__).with_name("results") / "science-answers.csv"
# Each method's preset, and whether it is given the model answer and the task.
METHODS = {
    "model answer": ("hybrid", True, False),
    "model answer and task": ("hybrid", True, True),
    "ridge with model answer": ("ridge", True, False),
    "no model answer": ("hybrid", False, False),
}
IRRELEVANT = ["I like pizza.", "This question is too hard for me.", "asdf jkl"]
_FEW_WORDS, _LONGEST_POINT = 3, 15


def questions(data: Path, dev: bool) -> Iterator[tuple[str, pd.DataFrame]]:
    answers = pd.read_csv(data / "more/science-answers.csv", keep_default_na=False)
    for place, (name, rows) in enumerate(answers.groupby("question")):
        if (place % 3 == 0) == dev:
            yield str(name), rows.reset_index(drop=True)


def fit_to(
    graded: pd.DataFrame, texts: list[str], question: Question, settings: Settings
) -> Fitted:
    rows = zip(graded["id"], graded["answer"], graded["score"], strict=True)
    essays = [Essay(str(n), text, (Grade("score", float(score)),)) for n, text, score in rows]
    ungraded = [Essay(f"ungraded {number}", text) for number, text in enumerate(texts)]
    dataset = Dataset("the class", essays, ("score",), {}, (StatedScale(0, 1, 1),))
    dataset = replace(dataset, ungraded=ungraded, question=question)
    return fit(task_from(dataset, settings), settings)


def counts_of(rest: pd.DataFrame, results: list[Result], irrelevant: list[Result]) -> dict:
    is_full = np.array([result.score == 1 for result in results])
    is_flagged = np.array([bool(result.flags) for result in results])
    contradicts = np.array([CONTRADICTS in result.flags for result in results])
    is_correct, is_contradictory = rest["label"] == "correct", rest["label"] == "contradictory"
    is_brief = is_correct & (rest["answer"].map(count_words) <= _FEW_WORDS)
    marked = {
        "answers": [True] * len(rest),
        "right": is_full == is_correct,
        "flagged": is_flagged,
        "contradictory": is_contradictory,
        "contradictory_passed": is_contradictory & is_full & ~is_flagged,
        "contradictory_contradicts": is_contradictory & contradicts,
        "correct": is_correct,
        "correct_flagged": is_correct & is_flagged,
        "correct_contradicts": is_correct & contradicts,
        "brief": is_brief,
        "brief_right": is_brief & is_full,
        "brief_flagged": is_brief & is_flagged,
        "irrelevant": [True] * len(irrelevant),
        "irrelevant_passed": [result.score == 1 and not result.flags for result in irrelevant],
    }
    return {name: int(np.sum(marks)) for name, marks in marked.items()}


def trials(chosen: argparse.Namespace) -> Iterator[dict]:
    for method in chosen.methods:
        preset, has_answer, has_task = METHODS[method]
        overrides = [f"model={preset}", "protocol=cv", f"cache_dir={chosen.cache_dir}"]
        settings = compose_settings(overrides)
        for name, rows in questions(chosen.data, chosen.dev):
            task = rows["question_text"][0] if has_task else ""
            question = Question(task, (), (rows["model_answer"][0],) if has_answer else ())
            for draw in range(chosen.draws):
                rng = np.random.default_rng([chosen.graded, draw, *name.encode()])
                shuffled = rows.iloc[rng.permutation(len(rows))]
                graded, rest = shuffled[: chosen.graded], shuffled[chosen.graded :]
                results = [Result(graded["score"].iloc[0])] * len(rest)
                irrelevant: list[Result] = []
                if graded["score"].nunique() > 1:
                    fitted = fit_to(graded, list(rest["answer"]), question, settings)
                    results, irrelevant = list(fitted.ungraded), fitted.scorer.score(IRRELEVANT)
                which = {"method": method, "question": name, "draw": draw}
                yield which | counts_of(rest, results, irrelevant)


def point_finding(chosen: argparse.Namespace) -> pd.Series:
    """Take each brief model answer as one marking point, which just the correct answers make."""
    settings = compose_settings(["model=hybrid", f"cache_dir={chosen.cache_dir}"])
    found, made = [], []
    for _, rows in questions(chosen.data, chosen.dev):
        if len((text := rows["model_answer"][0]).split()) <= _LONGEST_POINT:
            recipe = settings.for_question(Question(points=(MarkingPoint(text),)))
            found += [bool(result.points) for result in read_answers(list(rows["answer"]), recipe)]
            made += list(rows["label"] == "correct")
    shares = {"precision": np.mean(made, where=found), "recall": np.mean(found, where=made)}
    return pd.Series(shares | {"made": np.mean(made), "answers": len(made)}).round(3)


def summary(found: pd.DataFrame) -> pd.DataFrame:
    """Give each count as a share of the answers that it is among. Errors go by question."""
    by_question = found.groupby(["method", "question"], sort=False).sum()
    sums = by_question.groupby("method", sort=False).sum()
    shares = {
        "right": sums["right"] / sums["answers"],
        "flagged": sums["flagged"] / sums["answers"],
    }
    of_questions = (by_question["right"] / by_question["answers"]).groupby("method")
    shares |= {"right, mean of questions": of_questions.mean(), "its error": of_questions.sem()}
    for column in sums.columns:
        if (among := column.rpartition("_")[0]) in sums:
            shares[column] = sums[column] / sums[among]
    shares["draws with one score"] = (found["irrelevant"] == 0).groupby(found["method"]).mean()
    return pd.DataFrame(shares).T.round(3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--graded", type=int, default=10)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--cache-dir", type=Path, default=Path("outputs/.cache"))
    parser.add_argument("-o", "--output", type=Path, default=RESULTS)
    logging.disable(logging.WARNING)  # Each fit would say that it has no intervals.
    chosen = parser.parse_args()
    found = pd.DataFrame(trials(chosen))
    found.to_csv(chosen.output, index=False)
    print(summary(found).to_string())
    print("Finding a point:", point_finding(chosen).to_dict())
