"""A task with no essays held out, and the ungraded essays that a task can bring along."""

import math
from collections.abc import Sequence
from dataclasses import replace

from aes_lightning.data.essays import Dataset
from aes_lightning.data.scale_inference import find_traits
from aes_lightning.data.source import Source
from aes_lightning.data.splits import Split
from aes_lightning.data.task import Task, chosen_prompts, count_causes, data_hash, with_traits_of
from aes_lightning.errors import InputError
from aes_lightning.files import fingerprint
from aes_lightning.text.names import name_key
from aes_lightning.text.phrases import counted

FEWEST_GRADED = 10


def whole_task(
    source: Source, dataset: Dataset, prompts: Sequence[str] | None, train_fraction: float = 1
) -> Task:
    """Every graded essay of the prompts is a training essay."""
    if not dataset.essays and dataset.ungraded:
        raise _too_few(dataset, 0)
    prompts = chosen_prompts(dataset, prompts)
    content, dataset = data_hash(source, dataset), with_traits_of(dataset, prompts)
    whole = Split(list(dataset.essays), [], [])
    split = whole.with_train_fraction(train_fraction, source.split_seed).of_prompts(prompts)
    if len(split.train) < FEWEST_GRADED:
        raise _too_few(dataset, len(split.train))
    for column, trait in enumerate(dataset.traits):
        scores = {e.scores[column] for e in split.train if not math.isnan(e.scores[column])}
        if len(scores) < 2:
            raise InputError(
                f"The graded essays of {dataset.source} {'all have one' if scores else 'have no'} "
                f"score for {trait}. A scorer learns from how they differ, so grade some weaker "
                "and stronger essays too."
            )
    traits = find_traits(dataset, prompts, whole.of_prompts(prompts))
    return Task(prompts, traits, split, split, content, dataset.left_out)


def with_ungraded(task: Task, dataset: Dataset) -> Task:
    """One that another row has graded stays left out, and so does one of a prompt not learned."""
    prompts = set(map(name_key, task.prompts))
    graded = {(essay.id, essay.text) for essay in dataset.essays}
    ungraded, causes = [], {}
    for essay in dataset.ungraded:
        if (essay.id, essay.text) in graded:
            causes[essay.place] = "its grade in another row"
        elif name_key(essay.prompt) in prompts:
            ungraded.append(essay)
        elif essay.text:
            causes[essay.place] = "no score, and a prompt that is not learned"
    scored = {essay.place for essay in ungraded}
    left_out = [
        row._replace(cause=causes.get(row.place, row.cause))
        for row in task.left_out
        if row.place not in scored
    ]
    if not ungraded:
        return replace(task, left_out=left_out)
    content = fingerprint([task.data_hash, [[e.id, e.prompt, e.text] for e in dataset.ungraded]])
    return replace(task, ungraded=ungraded, left_out=left_out, data_hash=content)


def _too_few(dataset: Dataset, graded: int) -> InputError:
    others = f" It leaves out {count_causes(dataset.left_out)}." if dataset.left_out else ""
    return InputError(
        f"{dataset.source} has {counted(graded, 'graded essay')} to learn from, and it takes at "
        f"least {FEWEST_GRADED}. About 30 give a useful scorer.{others}"
    )
