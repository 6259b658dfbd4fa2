"""The baselines that a run is shown beside: the word count, and a guess that reads nothing."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from aes_lightning.data.essays import Essay
from aes_lightning.data.task import Task
from aes_lightning.scoring.scorer import Result, Scorer, TraitResult
from aes_lightning.training.closed_form import fit_ridge
from aes_lightning.training.parts import build_network, build_scorer

PENALTIES = (0.5, 1, 2, 4, 8, 16, 32)


def length_scorer(task: Task) -> Scorer:
    """The preset `length`."""
    network = build_network({"name": "length"}, "linear", task)
    fit_ridge(network, task, PENALTIES)
    return build_scorer(network, "rescale", task)


def length_by_prompt(task: Task, together: Scorer) -> Callable[[Sequence[Essay]], list[Result]]:
    """Scoring by a fit of each prompt's own, or by `together` where it has too few scores."""
    scorers = {}
    for prompt in task.prompts:
        split = task.split.of_prompts([prompt])
        labelled = np.isfinite([essay.scores for essay in split.train]).sum(0)
        can_fit = split.dev and np.all(labelled > 1)
        scorers[prompt] = (
            length_scorer(replace(task, prompts=[prompt], split=split)) if can_fit else together
        )

    def score(essays: Sequence[Essay]) -> list[Result]:
        results = {
            prompt: iter(scorer.score(essay.text for essay in essays if essay.prompt == prompt))
            for prompt, scorer in scorers.items()
        }
        return [next(results[essay.prompt]) for essay in essays]

    return score


def no_text_scores(task: Task, essays: Sequence[Essay]) -> list[Result]:
    """For each essay, the mean training score of its prompt: what pooled QWK gives for nothing."""
    import pandas as pd  # Only a run over several prompts waits for it.

    train = task.split.train
    scores = pd.DataFrame([e.scores for e in train], index=[e.prompt for e in train])
    prompts = list({essay.prompt for essay in essays})
    # A prompt may have no training essay, or none with some trait.
    means = scores.groupby(level=0).mean().reindex(prompts).fillna(scores.mean())

    def guess(prompt: str) -> Result:
        given = {
            trait.name: TraitResult(float(trait.scale.nearest(mean)), mean)
            for trait, mean in zip(task.traits, means.loc[[prompt]].to_numpy()[0], strict=True)
        }
        main = given.pop(task.traits[0].name)
        return Result(main.score, main.raw, traits=given)

    guesses = {prompt: guess(prompt) for prompt in prompts}
    return [guesses[essay.prompt] for essay in essays]
