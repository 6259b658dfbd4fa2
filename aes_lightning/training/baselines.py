"""The baselines that a model is shown beside: the word count, and a guess that reads nothing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from aes_lightning.core.results import Prediction
from aes_lightning.training.task import Task

Predict = Callable[[Task], list[Prediction]]


def baselines(task: Task, by_length: Predict) -> Iterator[tuple[str, list[Prediction]]]:
    together = by_length(task)
    yield "length", together
    if task.pools_prompts:
        yield "no_text", _no_text(task, together)
        yield "length_by_prompt", _length_by_prompt(task, together, by_length)


def _length_by_prompt(
    task: Task, together: Sequence[Prediction], by_length: Predict
) -> list[Prediction]:
    """A fit of each prompt's own. A prompt with too few scores keeps its rows of `together`."""
    apart = {}
    for prompt in task.prompts:
        split = task.split.of_prompts([prompt])
        labelled = np.isfinite([essay.scores for essay in split.train]).sum(0)
        if split.dev and np.all(labelled > 1):
            apart[prompt] = iter(by_length(replace(task, prompts=[prompt], split=split)))
    return [next(apart[row.prompt]) if row.prompt in apart else row for row in together]


def _no_text(task: Task, rows: Sequence[Prediction]) -> list[Prediction]:
    """For each essay, the mean training score of its prompt: what pooled QWK gives for nothing."""
    import pandas as pd  # Only a run over several prompts waits for it.

    train, scales = task.split.train, {trait.name: trait.scale for trait in task.traits}
    scores = pd.DataFrame([e.scores for e in train], [e.prompt for e in train], list(scales))
    # A prompt may have no training essay, or none with some trait.
    means = scores.groupby(level=0).mean().reindex(task.prompts).fillna(scores.mean()).to_dict()

    def guessed(row: Prediction) -> Prediction:
        mean = means[row.trait][row.prompt]
        return row._replace(raw=round(mean, 4), score=float(scales[row.trait].nearest(mean)))

    return [guessed(row) for row in rows]
