"""The baselines that a model is shown beside: the word count, and a guess that reads nothing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aes_lightning.core.essay import Essay
from aes_lightning.core.results import Prediction, Predictions
from aes_lightning.training.calibration import plain_predictions
from aes_lightning.training.learners import Context, FoldLearner, Graded, Learned
from aes_lightning.training.linear.learner import LeaveOneOut, LinearLearner
from aes_lightning.training.settings.schema import Recipe
from aes_lightning.training.task import Task
from aes_lightning.training.validation import Holdout, Validation


class _LengthLearner(LinearLearner):
    """The linear learner as a baseline, which takes nothing from any other model."""

    def learn_for_unseen(
        self, train: Sequence[Essay], dev: Sequence[Essay], pseudo_labelled: Sequence[Essay]
    ) -> Learned:
        """Count words within the other prompts' range of lengths."""
        return self.solve(self.encode(train), pseudo_labelled, [])

    def for_folds(self, graded: Graded) -> FoldLearner:
        return LeaveOneOut(self, graded, is_baseline=True)


def baselines(
    validation: Validation, task: Task, recipe: Recipe, context: Context
) -> dict[str, Predictions]:
    """Predict the same held-out essays by each baseline, under its key in `metrics.json`."""
    learner = _LengthLearner(task.rubric, recipe.length_baseline(), context)
    length = _predictions(validation, learner)
    if not task.pools_prompts:
        return {"length": length}
    by_prompt = _length_by_prompt(task, learner, length)
    return {"length": length, "no_text": _no_text(task, length), "length_by_prompt": by_prompt}


def _predictions(validation: Validation, learner: _LengthLearner) -> Predictions:
    outputs = validation.held_out(learner)
    return plain_predictions(outputs, learner.recipe.decoding, learner.rubric.traits)


def _length_by_prompt(task: Task, learner: _LengthLearner, together: Predictions) -> Predictions:
    """Fit each prompt apart. One with too few scores keeps its rows of `together`."""
    apart = {}
    for prompt in task.prompts:
        split = task.split.of_prompts([prompt])
        labelled = np.isfinite([essay.scores for essay in split.train]).sum(0)
        if split.dev and np.all(labelled > 1):
            holdout = Holdout(replace(task, split=split), learner.recipe, learner.context.read)
            apart[prompt] = iter(_predictions(holdout, learner))
    return Predictions(next(apart[row.prompt]) if row.prompt in apart else row for row in together)


def _no_text(task: Task, rows: Predictions) -> Predictions:
    """Guess each prompt's mean training score, which shows what pooled QWK gives for nothing."""
    import pandas as pd  # Only a run over several prompts waits for it.

    train, scales = task.split.train, {trait.name: trait.scale for trait in task.traits}
    scores = pd.DataFrame([e.scores for e in train], [e.prompt for e in train], list(scales))
    # A prompt may have no training essay, or none with some trait.
    means = scores.groupby(level=0).mean().reindex(task.prompts).fillna(scores.mean()).to_dict()

    def guessed(row: Prediction) -> Prediction:
        mean = means[row.trait][row.prompt]
        return row._replace(raw=round(mean, 4), score=float(scales[row.trait].nearest(mean)))

    return Predictions(map(guessed, rows))
