"""How many answers fall in groups of like answers, and how well one mark would fit each group.

    python benchmarks/like_answers.py SCIENCE_ANSWERS_FILE [--choosing] [--speed]

The file is SciEntsBank as `science-answers.csv`. Settings were chosen on every third question in
the order of their names, which `--choosing` measures; the default is the others. `grouped` is the
share of answers in groups of two or more. `label` and `score` are the shares of those that have
their group's commonest three-way label and 0/1 score. `--speed` times large made-up classes.
"""

import argparse
import resource
import time
from collections.abc import Callable
from pathlib import Path
from random import Random

import pandas as pd

from aes_lightning.core.rubric import Question
from aes_lightning.evaluation.like_answers import like_answers
from aes_lightning.text.repeats import duplicate_sets

Method = Callable[[list[str], Question], list[list[int]]]
METHODS: dict[str, Method] = {
    "exact duplicates": lambda texts, _: duplicate_sets(texts),
    "like answers, texts alone": lambda texts, _: like_answers(texts),
    "with the task": lambda texts, question: like_answers(texts, Question(question.task)),
    "with the task and the model answer": like_answers,
}


def question_of(rows: pd.DataFrame) -> Question:
    return Question(rows["question_text"].iloc[0], model_answers=(rows["model_answer"].iloc[0],))


def measure(answers: pd.DataFrame, method: Method) -> dict[str, float]:
    groups = [
        rows.iloc[group]
        for _, rows in answers.groupby("question")
        for group in method(list(rows["answer"]), question_of(rows))
    ]
    grouped = sum(map(len, groups))
    agreeing = {
        column: sum(group[column].value_counts().max() for group in groups) / grouped
        for column in ("label", "score")
    }
    return {"groups": len(groups), "grouped": grouped / len(answers), **agreeing}


def large_classes(answers: pd.DataFrame, size: int) -> dict[str, list[str]]:
    random, texts = Random(0), list(answers["answer"])
    few_words = ["salt", "water", "ice", "sand", "rock", "glass", "steam", "wood", "paper", "oil"]

    def mistyped(text: str) -> str:
        place = random.randrange(len(text))
        return text[:place] + random.choice("aeiourst") + text[place + 1 :]

    def joined(count: int) -> list[str]:
        return [" ".join(random.choices(texts, k=count)) for _ in range(size)]

    return {
        "real answers, each with a slip": list(map(mistyped, random.choices(texts, k=size))),
        "six of the same ten words": [" ".join(random.sample(few_words, 6)) for _ in range(size)],
        "paragraphs of about 120 words": joined(10),
        "essays of about 600 words": joined(50),
    }


def time_large_classes(answers: pd.DataFrame) -> None:
    question = question_of(answers)
    like_answers(["The word lists load once."], question)
    for size in (1000, 10_000):
        for name, texts in large_classes(answers, size).items():
            start = time.process_time()
            like_answers(texts, question)
            print(f"{size:>6,} {name}: {time.process_time() - start:.1f} s of CPU")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def main(chosen: argparse.Namespace) -> None:
    answers = pd.read_csv(chosen.path, keep_default_na=False)
    is_for_choosing = answers["question"].isin(sorted(set(answers["question"]))[::3])
    answers = answers[is_for_choosing if chosen.choosing else ~is_for_choosing]
    if chosen.speed:
        time_large_classes(answers)
        return
    print(f"{len(answers):,} answers to {answers['question'].nunique()} questions")
    rows = {name: measure(answers, method) for name, method in METHODS.items()}
    print(pd.DataFrame.from_dict(rows, orient="index").round(3).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--choosing", action="store_true")
    parser.add_argument("--speed", action="store_true")
    main(parser.parse_args())
