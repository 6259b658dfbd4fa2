"""The flag `copied_source` on ASAP's sets 3 to 6, and what copying a source earns.

    python benchmarks/copied_source.py DATA [--dev] [--scores MODEL]

Settings are chosen with --dev, which takes fold 0's dev essays and other copies. Without it, the
figures are of all the other essays. --scores also trains on fold 0, with the source and without.
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

import docx
import numpy as np

from aes_lightning.core.results import COPIED_SOURCE
from aes_lightning.core.rubric import Question
from aes_lightning.metrics import qwk
from aes_lightning.text.readings import reader_for
from aes_lightning.text.words import sentence_spans
from aes_lightning.training.fitting import fit
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.settings.schema import Settings
from aes_lightning.training.task import Task
from aes_lightning.training.ways_in import task_of

SETS, COPIES = "3456", 250
CHANGED = (0.05, 0.1, 0.2)


def question_of(description: Path) -> Question:
    sections: dict[str, list[str]] = {}
    for paragraph in docx.Document(str(description)).paragraphs:
        if paragraph.style and paragraph.style.name.startswith("Heading"):
            lines = sections.setdefault(paragraph.text.strip(), [])
        else:
            lines.append(paragraph.text)
    return Question("\n".join(sections["Prompt"]), ("\n".join(sections["Source Essay"]),))


def copy_of(source: str, changed: float, rng: random.Random) -> str:
    """Take 30 to 200 words, in a row or from all over, and replace, drop, add or misspell some."""
    sentences = [source[start:end] for start, end in sentence_spans(source)]
    first, length = rng.randrange(len(sentences)), rng.randint(30, 200)
    order = sentences[first:] + sentences[:first]
    if rng.random() < 0.5:
        rng.shuffle(order)
    words: list[str] = []
    while len(words) < length:
        words += order.pop(0).split()
    for place in rng.sample(range(len(words)), round(changed * len(words))):
        word, other = words[place], rng.choice(["thing", "really", "big", "then", "so", "went"])
        words[place] = rng.choice([other, "", f"{other} {word}", word[1:] + word[0]])
    return " ".join(words)


def flag_rates(task: Task, question: Question, *, dev: bool) -> list[float]:
    read, rng, split = reader_for("prose", question), random.Random(dev), task.split
    essays, scale = split.dev if dev else split.train + split.test, task.rubric.main.scale
    groups = [[copy_of(question.sources[0], c, rng) for _ in range(COPIES)] for c in CHANGED]
    # The middle of a scale counts in its upper half.
    groups.append([e.text for e in essays if scale.to_unit(e.scores[0]) >= 0.5])
    groups.append([e.text for e in essays if scale.to_unit(e.scores[0]) < 0.5])
    return [100 * np.mean([COPIED_SOURCE in read(t).flags for t in texts]) for texts in groups]


def scores(task: Task, settings: Settings, question: Question, *, dev: bool) -> list[float]:
    """Give the QWK, a copy's mean score, and the mean gain from adding a copy to an essay."""
    told = replace(task, rubric=replace(task.rubric, question=question))
    essays, rng = task.split.dev if dev else task.split.test, random.Random(dev)
    copies = [copy_of(question.sources[0], CHANGED[0], rng) for _ in essays]
    texts, figures = [essay.text for essay in essays], []
    for each in (task, told):
        scorer = fit(each, settings).scorer
        plain, copied, padded = (
            np.array([result.score for result in scorer.score(some)], float)
            for some in (texts, copies, [f"{a} {b}" for a, b in zip(texts, copies, strict=True)])
        )
        agreement = qwk([essay.scores[0] for essay in essays], plain)
        figures += [agreement, copied.mean(), (padded - plain).mean()]
    return figures


def main(chosen: argparse.Namespace) -> None:
    asap, rows = chosen.data / "asap", []
    columns = [*(f"{c:.0%} changed" for c in CHANGED), "upper half", "lower half"]
    if chosen.scores:
        columns += [f"{name}{end}" for end in ("", ", told") for name in ("QWK", "copy", "gain")]
    print("set", *columns, sep=" | ")
    for name in SETS:
        data = [f"dataset.path={asap / 'training_set_rel3.tsv'}", f"dataset.folds={asap}"]
        model = f"model={chosen.scores or 'ridge'}"
        settings = compose_settings([model, "dataset=asap", *data, f"prompt={name}"])
        task, question = task_of(settings), question_of(asap / f"descriptions/set-{name}.docx")
        rows.append(flag_rates(task, question, dev=chosen.dev))
        if chosen.scores:
            rows[-1] += scores(task, settings, question, dev=chosen.dev)
        print(name, *(f"{figure:.3f}" for figure in rows[-1]), sep=" | ")
    print("mean", *(f"{figure:.3f}" for figure in np.mean(rows, 0)), sep=" | ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--scores", metavar="MODEL")
    main(parser.parse_args())
