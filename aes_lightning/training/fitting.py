"""The one fit: from essays in memory to a scorer and its held-out predictions.

The Hydra command, `train`, the workbench and Python all come here. It reads no file of essays,
writes nothing outside the recipe's cache, and leaves the process as it found it.
"""

import functools
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from aes_lightning.core.essay import Essay
from aes_lightning.core.results import Agreement, Prediction, Predictions, Result
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.text.detection import are_alike, detect_language
from aes_lightning.text.languages import ENGLISH, language_for, language_name
from aes_lightning.text.readings import READINGS, Reader
from aes_lightning.training.agreement import agreement_of
from aes_lightning.training.calibration import calibrate, decode, plain_predictions
from aes_lightning.training.learners import (
    Context,
    Curves,
    FoldLearner,
    Graded,
    Learned,
    Learner,
    learner_for,
)
from aes_lightning.training.linear.learner import LeaveOneOut, LinearLearner
from aes_lightning.training.settings.schema import Recipe
from aes_lightning.training.task import Task
from aes_lightning.training.validation import Holdout, KFold, Validation, validation_for

if TYPE_CHECKING:
    from pytorch_lightning import Callback

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fitted:
    """What a fit gives back."""

    scorer: Scorer
    predictions: Predictions
    """Its predictions for the graded essays that it did not learn from."""
    beside: Mapping[str, Predictions]
    """The same essays' predictions by other models: the baselines, and that before an RL phase."""
    ungraded: Sequence[Result]
    """A result for each of the task's ungraded essays."""
    agreement: Agreement | None
    """How well it agrees with the grades, if it was cross-validated."""
    details: Mapping[str, Any]
    """The record of what was chosen, for `metrics.json`."""
    curves: Curves | None
    prepare: Callable[[Sequence[Essay]], list[Any]] | None
    """For a network: gives essays as its encoder has prepared them, without doing so again."""


def fit(task: Task, recipe: Recipe, callbacks: Sequence["Callback"] = ()) -> Fitted:
    """Learn, validate and calibrate. `callbacks` join a Lightning fit, as for its checkpoints."""
    read = functools.cache(READINGS[recipe.reading])
    recipe = _with_language(recipe, task, read)
    context = context_of(task, read, callbacks)
    with torch.random.fork_rng(range(torch.cuda.device_count()) if recipe.optimizer else []):
        validation = validation_for(task, recipe, read)
        validated = validation.validate(learner_for(task.rubric, recipe, context))
        scorer, predictions, ungraded = calibrate(validated, task, recipe, read)
        beside = _baselines(validation, task, recipe, context)

    if validated.pretrained:
        pretrained = plain_predictions(validated.pretrained, recipe.decoding, task.traits)
        beside = {"pretrained": pretrained} | beside
    learned, agreement, details = validated.final.learned, None, {}
    if isinstance(validation, KFold):
        curve = {
            share: decode(outputs, recipe.decoding, task.traits)
            for share, outputs in validated.curve.items()
        }
        raws = {share: decoded.raw[:, 0] for share, decoded in curve.items()}
        by_length = beside["length"].where(trait=task.rubric.main.name)
        agreement = agreement_of(curve[1].score[:, 0], raws, validation.graded.groups, by_length)
        details = {"folds": len(validated.held_out.folds)}
    encoded = learned.encoded
    return Fitted(
        scorer,
        predictions,
        beside,
        ungraded,
        agreement,
        {**details, **learned.details},
        learned.curves,
        (lambda essays: encoded.prepared(context.to_predict(essays))) if encoded else None,
    )


def held_out_predictions(task: Task, recipe: Recipe, read: Reader | None = None) -> Predictions:
    """Judge a recipe quickly: with no scorer, intervals, flags or baselines."""
    read = read or functools.cache(READINGS[recipe.reading])
    learner = learner_for(task.rubric, recipe, context_of(task, read))
    return _predictions(validation_for(task, recipe, read), learner)


def context_of(task: Task, read: Reader, callbacks: Sequence["Callback"] = ()) -> Context:
    whole = task.whole_split
    train, held_out = ([e.text for e in part] for part in (whole.train, whole.dev + whole.test))
    return Context(read, task.prompts, train, held_out, callbacks)


def _with_language(recipe: Recipe, task: Task, read: Reader) -> Recipe:
    """Settle the essays' language, and say what follows from it. `reading=plain` detects none."""
    essays = (*task.split.train, *(task.ungraded if recipe.protocol == "cv" else ()))
    detected = detect_language((essay.text for essay in essays), recipe.reading, read)
    if task.unseen:
        others, detected = detected, detect_language(task.unseen.texts, recipe.reading, read)
        if not are_alike(others.language, detected.language):
            log.warning(
                f"The unseen prompt's essays are in {language_name(detected.language)}, and those "
                f"that it learns from in {language_name(others.language)}. Do not trust its scores."
            )
    if recipe.language is None and recipe.reading == "plain":
        for doubt in detected.doubts(ENGLISH):
            log.warning(f"{doubt} reading=plain takes all for English, unless you set language.")
        return recipe
    language = language_for(recipe.language or detected.language)
    source = "as set" if recipe.language else "going by the essays"
    log.info(f"Language: {language.name} ({language.code}), {source}.")
    for doubt in detected.doubts(language.code):
        log.warning(doubt)
    if language.lacks:
        log.log(logging.INFO if language.word_list else logging.WARNING, language.lacks)
    return recipe.model_copy(update={"language": language.code})


class _LengthLearner(LinearLearner):
    """The linear learner as a baseline, which takes nothing from any other model."""

    def learn_for_unseen(
        self, train: Sequence[Essay], dev: Sequence[Essay], pseudo_labelled: Sequence[Essay]
    ) -> Learned:
        """Count words within the other prompts' range of lengths."""
        return self.solve(self.encode(train), pseudo_labelled, [])

    def for_folds(self, graded: Graded) -> FoldLearner:
        return LeaveOneOut(self, graded, is_baseline=True)


def _baselines(
    validation: Validation, task: Task, recipe: Recipe, context: Context
) -> dict[str, Predictions]:
    """Predict the same held-out essays by each baseline, under its key in `metrics.json`."""
    learner = _LengthLearner(task.rubric, recipe.length_baseline(), context)
    length = _predictions(validation, learner)
    if not task.pools_prompts:
        return {"length": length}
    by_prompt = _length_by_prompt(task, learner, length)
    return {"length": length, "no_text": _no_text(task, length), "length_by_prompt": by_prompt}


def _predictions(validation: Validation, learner: Learner) -> Predictions:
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
