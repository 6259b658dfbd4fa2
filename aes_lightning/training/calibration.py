"""From a validated model to a scorer: its decoding, intervals, norms and flags.

All are fitted after the weights, on essays that did not set them.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from aes_lightning.core.essay import Essay
from aes_lightning.core.results import Prediction, Predictions, Result
from aes_lightning.core.rubric import Question, Trait
from aes_lightning.encoders.meaning import meaning_in
from aes_lightning.metrics.agreement import Floats
from aes_lightning.scoring.decoding import (
    Decoded,
    Decoder,
    Decoding,
    Intervals,
    essays_needed,
)
from aes_lightning.scoring.explanations import TraitNorms
from aes_lightning.scoring.explanations.named_columns import NamedColumns, fit_norms
from aes_lightning.scoring.flags.flagger import Flagger
from aes_lightning.scoring.model import Network
from aes_lightning.scoring.no_marks import why_no_marks
from aes_lightning.scoring.proof import held_out_by
from aes_lightning.scoring.scorer import Scorer, predictions_of, result_of
from aes_lightning.text.phrases import listed
from aes_lightning.text.readings import Reader
from aes_lightning.training.learners import Tuning
from aes_lightning.training.pool import Pool, compared
from aes_lightning.training.settings.schema import Recipe
from aes_lightning.training.task import Task
from aes_lightning.training.validation import Outputs, Validated

log = logging.getLogger(__name__)


def calibrate(
    validated: Validated, task: Task, recipe: Recipe, read: Reader
) -> tuple[Scorer, Predictions, Sequence[Result]]:
    """Make the scorer, with its results for the held-out essays and for the ungraded ones."""
    final, held_out, traits = validated.final, validated.held_out, task.traits
    scorer = Scorer(
        final.learned.model.eval(),
        task.rubric,
        task.prompts,
        _fit_decoder(recipe.decoding, final.tuning, traits),
        reading=recipe.reading,
        language=recipe.language,
        trained_on=np.unique([*validated.trained_on, *final.learned.also_trained_on]),
    )
    essays = [essay for part in held_out.parts.values() for essay in part]
    if isinstance(usual := validated.usual, Pool):
        scorer = replace(scorer, flagger=usual.flagger, flagged=usual.flagged)
        flags = usual.flags_of(essays)
    else:
        scorer = replace(scorer, flagger=fit_flagger(*usual, read, recipe.language))
        flags = [scorer.flags_of(read(essay.text)) for essay in essays]

    is_void = _earn_nothing(essays, task.rubric.question, read)
    decoded = decode(held_out, recipe.decoding, traits).lowest_where(is_void, traits)

    if count := validated.calibrating:
        errors_of = Decoded(decoded.score[:count], decoded.raw[:count])
        intervals = _fit_intervals(
            errors_of, validated.human[-count:], traits, recipe.coverage, recipe.protocol == "cv"
        )
        norms = _fit_norms(scorer, errors_of.raw, validated.human, final.named_values)
        scorer = replace(scorer, intervals=intervals, norms=norms)
    else:
        log.info("No intervals: errors on other prompts promise nothing about an unseen one.")

    if meaning := meaning_in(scorer.model):
        flagged, reads = [Result(flags=each) for each in flags], [read(e.text) for e in essays]
        flags = [result.flags for result in compared(flagged, reads, meaning, recipe)]

    if isinstance(usual, Pool) and final.ungraded is not None:
        pool_flags = usual.flags_of(task.ungraded)
        is_void = _earn_nothing(task.ungraded, task.rubric.question, read)
        scores, raws = scorer.decoder.decode(final.ungraded, traits).lowest_where(is_void, traits)
        ungraded = list(map(scorer.result, scores.tolist(), raws.tolist(), pool_flags))
        if meaning:
            ungraded = compared(ungraded, [read(e.text) for e in task.ungraded], meaning, recipe)
    else:
        prompts = [essay.prompt for essay in task.ungraded]
        ungraded = scorer.score([essay.text for essay in task.ungraded], prompts)

    predictions = _predictions(held_out._replace(flags=flags), decoded, traits, scorer.intervals)
    scorer = replace(scorer, predictions=predictions.anonymous())
    how = held_out_by(scorer, validated.groups, is_for_unseen_prompt=task.unseen is not None)
    return replace(scorer, held_out_by=how), predictions, ungraded


def plain_predictions(outputs: Outputs, decoding: Decoding, traits: Sequence[Trait]) -> Predictions:
    """Give held-out predictions with no intervals or flags, as for a baseline."""
    return _predictions(outputs, decode(outputs, decoding, traits), traits, None)


def decode(outputs: Outputs, decoding: Decoding, traits: Sequence[Trait]) -> Decoded:
    """Decode each fold's output by a decoder that was fitted without that fold's test essays."""
    shape = len(outputs.flags), len(traits)
    decoded = Decoded(np.full(shape, np.nan), np.full(shape, np.nan))
    for rows, output, tuning in outputs.folds:
        learned = traits[: output.position.shape[1]]
        score, raw = _fit_decoder(decoding, tuning, learned).decode(output, learned)
        decoded.score[rows, : len(learned)], decoded.raw[rows, : len(learned)] = score, raw
    return decoded


def fit_flagger(
    train: Sequence[str], dev: Sequence[str], read: Reader, language: str | None = None
) -> Flagger:
    """Fit the flags to essays as they were given."""
    learned, others = (
        [essay.with_repeats for essay in map(read, part) if essay.text] for part in (train, dev)
    )
    return Flagger.fit(learned, others, language)


def _earn_nothing(essays: Sequence[Essay], question: Question, read: Reader) -> list[bool]:
    """Mark the essays that get the lowest score. With no question, none need be read for it."""
    return [bool(question and why_no_marks(read(essay.text), question)) for essay in essays]


def _fit_decoder(decoding: Decoding, tuning: Tuning | None, traits: Sequence[Trait]) -> Decoder:
    if tuning is None:
        return Decoder(decoding)
    return Decoder.fit(decoding, tuning.output, traits, tuning.human)


def _fit_intervals(
    decoded: Decoded, human: Floats, traits: Sequence[Trait], coverage: float, is_cv: bool
) -> Intervals | None:
    missed = np.zeros(human.shape, dtype=bool)
    if is_cv:
        # The scale may have been inferred from just these essays. One that alone has the lowest or
        # highest score would have been off the scale without itself, as some new essays will be.
        for ends in zip(*((trait.scale.low, trait.scale.high) for trait in traits), strict=True):
            missed |= (at_end := human == ends) & (at_end.sum(0) == 1)
    intervals = Intervals.calibrate(decoded, human, coverage, missed, cross_validated=is_cv)
    pairs = zip(traits, intervals.margins, strict=True)
    if without := [trait.name for trait, margin in pairs if margin is None]:
        log.warning(
            f"No intervals for {listed(without, 10)}: {100 * coverage:g}% coverage takes at least "
            f"{essays_needed(coverage):,} held-out essays with a score."
        )
    return None if len(without) == len(traits) else intervals


def _fit_norms(
    scorer: Scorer, held_out_raw: Floats, human: Floats, named_values: Floats | None
) -> list[TraitNorms] | None:
    if named_values is None or not isinstance(scorer.model, Network):
        return None
    named = NamedColumns.of(scorer.model, scorer.decoder, scorer.traits)
    assert named is not None
    raw = np.full(human.shape, np.nan)
    raw[-len(held_out_raw) :] = held_out_raw
    return fit_norms(named, named_values, human, raw)


def _predictions(
    outputs: Outputs, decoded: Decoded, traits: Sequence[Trait], intervals: Intervals | None
) -> Predictions:
    result = partial(result_of, traits, intervals)
    results = map(result, decoded.score.tolist(), decoded.raw.tolist(), outputs.flags)
    rows: list[Prediction] = []
    for part, essays in outputs.parts.items():
        rows += predictions_of(part, essays, [next(results) for _ in essays], traits)
    return Predictions(rows)
