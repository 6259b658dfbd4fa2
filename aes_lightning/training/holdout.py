"""The protocol `holdout`: learn from the training essays, choose on dev, and judge on test."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from aes_lightning.core.essay import Essay
from aes_lightning.core.results import Prediction, Predictions
from aes_lightning.scoring.decoding import FITTED, Decoder
from aes_lightning.scoring.explanations.named_columns import NamedColumns
from aes_lightning.scoring.explanations.norms import TraitNorms, fit_norms
from aes_lightning.scoring.held_out import predictions_of
from aes_lightning.scoring.model import Network
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.text.readings import Reader
from aes_lightning.training.calibration import fit_flagger, fit_intervals, human_scores
from aes_lightning.training.encoding import Encoded, encode
from aes_lightning.training.fitted import Fitted
from aes_lightning.training.ridge import fit_ridge
from aes_lightning.training.settings.schema import Recipe, RidgeObjective
from aes_lightning.training.signs import Signs
from aes_lightning.training.task import Task

if TYPE_CHECKING:
    from pytorch_lightning import Callback

log = logging.getLogger(__name__)


def fit_holdout(
    task: Task,
    recipe: Recipe,
    read: Reader,
    callbacks: Sequence["Callback"] = (),
    *,
    pseudo_labelled: Sequence[Essay] = (),
    is_baseline: bool = False,
) -> Fitted:
    """`pseudo_labelled` stand in for an unseen prompt's scores. A baseline only gives scores."""
    # A closed-form model for an unseen prompt learns from that prompt's own text.
    on_target = task.unseen and isinstance(recipe.objective, RidgeObjective) and not is_baseline
    encoded = encode(task, recipe, read, pseudo_labelled if on_target else task.split.train)
    if isinstance(recipe.objective, RidgeObjective):
        parts = (pseudo_labelled, []) if task.unseen else (task.split.train, task.split.dev)
        signs = Signs.of(encoded.network.encoder) if recipe.keeps_signs else None
        trials, penalties = fit_ridge(
            encoded, task.traits, parts, recipe.objective.penalties, signs
        )
        networks, chosen = [encoded.network], {"penalty": penalties}
    else:
        # Lightning takes seconds to import, and only this way of fitting needs it.
        from aes_lightning.training.neural.trainer import fit_neural

        trials, (networks, chosen) = [], fit_neural(encoded, task, recipe, callbacks)

    def judged(network: Network, is_final: bool) -> tuple[Scorer, list[Prediction]]:
        return _judged(network.eval(), encoded, task, recipe, pseudo_labelled, is_final)

    if not is_baseline:
        log.info(f"Scoring {' and '.join(held_out_parts(recipe))}.")
    scorer, predictions = judged(networks[-1], not is_baseline)
    beside = {"pretrained": judged(networks[0], False)[1]} if len(networks) > 1 else {}
    return Fitted(scorer, Predictions(predictions), encoded, chosen, trials, beside)


def held_out_parts(recipe: Recipe) -> tuple[str, ...]:
    if recipe.protocol == "cv":
        return ("test",)
    return ("dev", "test") if recipe.score_test else ("dev",)


def _judged(
    network: Network,
    encoded: Encoded,
    task: Task,
    recipe: Recipe,
    pseudo_labelled: Sequence[Essay],
    is_final: bool,
) -> tuple[Scorer, list[Prediction]]:
    """A trained network's scorer and predictions. Only the final one gets intervals and flags."""
    parts = {part: own for part in held_out_parts(recipe) if (own := getattr(task.split, part))}
    outputs = {part: network.predict(encoded.prepared(own)) for part, own in parts.items()}

    decoder = Decoder(recipe.decoding)
    if recipe.decoding in FITTED:
        essays = pseudo_labelled if task.unseen else task.split.dev
        output = network.predict(encoded.prepared(essays)) if task.unseen else outputs["dev"]
        decoder = Decoder.fit(recipe.decoding, output, task.traits, human_scores(essays))
    scorer = Scorer(network, task.traits, task.prompts, decoder)

    if is_final:
        intervals = None
        if task.unseen:
            log.info("No intervals: errors on other prompts promise nothing about an unseen one.")
        else:
            decoded, human = decoder.decode(outputs["dev"], task.traits), human_scores(parts["dev"])
            intervals = fit_intervals(decoded, human, task.traits, recipe.coverage)
            scorer = replace(scorer, norms=_norms(scorer, encoded, task, decoded.raw))
        flagger = fit_flagger(task, encoded.read, recipe.language)
        scorer = replace(scorer, intervals=intervals, flagger=flagger)

    predictions: list[Prediction] = []
    for part, essays in parts.items():
        results = scorer.results([encoded.read(essay.text) for essay in essays], outputs[part])
        predictions += predictions_of(part, essays, results, task.traits)
    return scorer, predictions


def _norms(
    scorer: Scorer, encoded: Encoded, task: Task, dev_raw: np.ndarray
) -> list[TraitNorms] | None:
    if (named := NamedColumns.of(scorer.network, scorer.decoder, task.traits)) is None:
        return None
    graded = [*task.split.train, *task.split.dev]
    values = named.values(encoded.prepared(graded))
    not_held_out = np.full((len(task.split.train), len(task.traits)), np.nan)
    return fit_norms(named, values, human_scores(graded), np.vstack([not_held_out, dev_raw]))
