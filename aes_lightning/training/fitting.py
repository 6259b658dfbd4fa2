"""The one fit: from essays in memory to a scorer and its held-out predictions.

The Hydra command, `train`, the workbench and Python all come here. It reads no file of essays,
writes nothing outside the recipe's cache, and leaves the process as it found it.
"""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from aes_lightning.core.essay import Essay
from aes_lightning.core.results import Agreement, Prediction, Predictions, Result
from aes_lightning.core.rubric import Rubric
from aes_lightning.encoders import settings_named
from aes_lightning.scoring.by_prompt import AnyScorer, ByPrompt
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.text.detection import are_alike, detect_language
from aes_lightning.text.languages import ENGLISH, language_for, language_name
from aes_lightning.text.readings import Reader
from aes_lightning.training.agreement import agreement_of
from aes_lightning.training.calibration import calibrate, decode, plain_predictions
from aes_lightning.training.common_scale import on_common_scales, task_of_prompt, view_of_prompt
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
from aes_lightning.training.task import Task, Unseen
from aes_lightning.training.validation import Holdout, KFold, Validation, validation_for

if TYPE_CHECKING:
    from pytorch_lightning import Callback

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fitted:
    """What a fit gives back."""

    scorers: Sequence[Scorer]
    """The scorer, or one for each prompt where their scales differ."""
    predictions: Predictions
    """Its predictions for the graded essays that it did not learn from."""
    beside: Mapping[str, Predictions]
    """The same essays' predictions by other models: the baselines, and that before an RL phase."""
    ungraded: Sequence[Result]
    """A result for each of the task's ungraded essays."""
    agreement: Agreement | None
    """How well it agrees with the grades, if it was cross-validated on ten or more."""
    details: Mapping[str, Any]
    """The record of what was chosen, for `metrics.json`."""
    curves: Curves | None
    prepare: Callable[[Sequence[Essay]], list[Any]] | None
    """For a network: gives essays as its encoder has prepared them, without doing so again."""

    @property
    def scorer(self) -> Scorer:
        """The scorer of a task that has one scale, as every cross-validated task does."""
        [scorer] = self.scorers
        return scorer

    @property
    def any_scorer(self) -> AnyScorer:
        return self.scorer if len(self.scorers) == 1 else ByPrompt(self.scorers)


def fit(task: Task, recipe: Recipe, callbacks: Sequence["Callback"] = ()) -> Fitted:
    """Learn, validate and calibrate. `callbacks` join a Lightning fit, as for its checkpoints."""
    return Fit(task, recipe, callbacks).run()


class Fit:
    """A fit that is ready to run, with the essays' language settled."""

    def __init__(self, task: Task, recipe: Recipe, callbacks: Sequence["Callback"] = ()) -> None:
        recipe = recipe.for_question(task.rubric.question)
        read = recipe.reader()
        essays = (*task.split.train, *(task.ungraded if recipe.protocol == "cv" else ()))
        self.task, self.recipe = task, with_language(recipe, essays, read, task.unseen)
        self.context = context_of(task, read, callbacks)
        if task.rubric.question.has_answer and (lack := _lack_of(self.recipe)):
            log.warning(lack)

    @property
    def train_and_dev(self) -> tuple[list[Essay], list[Essay]]:
        return self.as_learned(self.task.split.train), self.as_learned(self.task.split.dev)

    def as_learned(self, essays: Sequence[Essay]) -> list[Essay]:
        """Give graded essays the text and the scales that a learner takes."""
        return self.context.cleaned(on_common_scales(essays, self.task.rubric))

    def run(self, learned: Learned | None = None) -> Fitted:
        """Learn, unless the user's own Trainer has done so, and then validate and calibrate."""
        task, recipe, context = self.task, self.recipe, self.context
        with own_random_numbers(recipe):
            learner = learner_for(task.rubric, recipe, context)
            if learned is not None:
                learner = _Finished(task.rubric, recipe, context, learned)
            if not task.rubric.by_prompt:
                return _fit_on_one_scale(task, learner)
            learned, fits = learner.learn(*self.train_and_dev), []
            for prompt in task.prompts:
                its = task_of_prompt(task, prompt)
                view = view_of_prompt(learned, task.rubric, prompt)
                fits.append(_fit_on_one_scale(its, _Finished(its.rubric, recipe, context, view)))
        return _joined(fits, task)


def _lack_of(recipe: Recipe) -> str | None:
    """Say what a recipe cannot do with a model answer or marking points, if anything."""
    meaning = next(settings_named("meaning", recipe.encoder), None)
    if meaning is None:
        return (
            f"{recipe.model} cannot read a model answer or marking points, so it learns from the "
            "grades alone. hybrid and short_answers can."
        )
    if meaning.entailment_in(recipe.corpus_language):
        return None
    cause = f"{recipe.model} has no entailment model, as hybrid has"
    if source := meaning.entailment:
        cause = f"The entailment model reads only {language_name(source.language)}"
    return (
        f"{cause}. So answers are compared with the model answer or the marking points by their "
        "words alone, and none is flagged for saying the opposite."
    )


def own_random_numbers(recipe: Recipe) -> AbstractContextManager[None]:
    """Leave torch's random state as it was found."""
    return torch.random.fork_rng(range(torch.cuda.device_count()) if recipe.optimizer else [])


class _Finished(Learner):
    """Stands for a learner whose model has been made already."""

    def __init__(self, rubric: Rubric, recipe: Recipe, context: Context, learned: Learned) -> None:
        super().__init__(rubric, recipe, context)
        self.learned = learned

    def learn(self, train: Sequence[Essay], dev: Sequence[Essay]) -> Learned:
        return self.learned


def _joined(fits: Sequence[Fitted], task: Task) -> Fitted:
    """Join the fits of each prompt, which are all of one model."""
    first, pairs = fits[0], zip(task.prompts, fits, strict=True)
    results = {prompt: iter(fitted.ungraded) for prompt, fitted in pairs}
    return replace(
        first,
        scorers=[fitted.scorer for fitted in fits],
        predictions=Predictions(row for fitted in fits for row in fitted.predictions),
        beside={
            name: Predictions(row for fitted in fits for row in fitted.beside[name])
            for name in first.beside
        },
        ungraded=[next(results[prompt]) for prompt in task.ungraded_prompts],
    )


def _fit_on_one_scale(task: Task, learner: Learner) -> Fitted:
    recipe, context = learner.recipe, learner.context
    validation = validation_for(task, recipe, context.read)
    validated = validation.validate(learner)
    scorer, predictions, ungraded = calibrate(validated, task, recipe, context.read)
    can_judge = not isinstance(validation, KFold) or validation.can_judge
    beside = _baselines(validation, task, recipe, context) if can_judge else {}

    if validated.pretrained:
        pretrained = plain_predictions(validated.pretrained, recipe.decoding, task.traits)
        beside = {"pretrained": pretrained} | beside
    learned, agreement, details = validated.final.learned, None, {}
    if isinstance(validation, KFold) and can_judge:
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
        [scorer],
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
    recipe = recipe.for_question(task.rubric.question)
    read = read or recipe.reader()
    learner = learner_for(task.rubric, recipe, context_of(task, read))
    return _predictions(validation_for(task, recipe, read), learner)


def context_of(task: Task, read: Reader, callbacks: Sequence["Callback"] = ()) -> Context:
    whole = task.whole_split
    train, held_out = ([e.text for e in part] for part in (whole.train, whole.dev + whole.test))
    return Context(read, task.prompts, train, held_out, callbacks)


def with_language(
    recipe: Recipe, essays: Sequence[Essay], read: Reader, unseen: Unseen | None = None
) -> Recipe:
    """Settle the essays' language, and say what follows from it. `reading=plain` detects none."""
    detected = detect_language((essay.text for essay in essays), recipe.reading, read)
    if unseen:
        others, detected = detected, detect_language(unseen.texts, recipe.reading, read)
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
    prompts = list(dict.fromkeys(row.prompt for row in rows))
    means = scores.groupby(level=0).mean().reindex(prompts).fillna(scores.mean()).to_dict()

    def guessed(row: Prediction) -> Prediction:
        mean = means[row.trait][row.prompt]
        return row._replace(raw=round(mean, 4), score=float(scales[row.trait].nearest(mean)))

    return Predictions(map(guessed, rows))
