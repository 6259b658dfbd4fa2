"""From a task's graded and ungraded essays to a scorer that has learned from them all."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from aes_lightning.core.essay import Essay
from aes_lightning.core.results import Agreement, Predictions, Result
from aes_lightning.errors import InputError
from aes_lightning.heads import HeadOutput
from aes_lightning.heads.layers import LinearHead
from aes_lightning.scoring.decoding import Decoded
from aes_lightning.scoring.explanations.named_columns import NamedColumns
from aes_lightning.scoring.explanations.norms import fit_norms
from aes_lightning.scoring.held_out import predictions_of
from aes_lightning.scoring.intervals import Intervals
from aes_lightning.scoring.model import Network
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.text.phrases import counted, listed
from aes_lightning.text.readings import Reader
from aes_lightning.training.calibration import fit_intervals, human_scores
from aes_lightning.training.cv.agreement import agreement_of, judged_sets, mean_kappa
from aes_lightning.training.cv.ridge import Coordinates, Floats
from aes_lightning.training.cv.validation import Learner, Rows, deal_folds
from aes_lightning.training.fitted import Fitted
from aes_lightning.training.linear.prior import Prior, find_prior
from aes_lightning.training.pool import EncodedPool, Pool, encode_pool, read_pool
from aes_lightning.training.settings.schema import Recipe, RidgeObjective
from aes_lightning.training.signs import Signs
from aes_lightning.training.splits import related_sets
from aes_lightning.training.task import FEWEST_GRADED, Task

log = logging.getLogger(__name__)

_FEWEST_GROUPS = 5


def fit_cv(task: Task, recipe: Recipe, read: Reader) -> Fitted:
    # In one order, so that the pool is the same whichever of its essays are graded.
    texts = sorted({essay.text for essay in (*task.split.train, *task.ungraded)})
    row_of = {text: row for row, text in enumerate(texts)}
    pool = read_pool(texts, recipe, read, cached=bool(task.ungraded))
    encoded = encode_pool(pool, recipe, read)
    graded = _with_text(task.split.train, [pool.flags[row_of[e.text]] for e in task.split.train])
    rows = np.array([row_of[essay.text] for essay in graded], dtype=np.intp)
    groups = _groups(graded, pool.hashes[rows])
    folds = deal_folds(groups, human_scores(graded)[:, 0], recipe.seed)

    prior = find_prior(recipe, pool, encoded.encoder, rows, [trait.name for trait in task.traits])
    prior_weights = _standardised(prior, encoded, len(task.traits))
    signs = Signs.of(encoded.encoder) if recipe.keeps_signs else None
    coordinates = Coordinates(encoded.vectors[rows], signs)
    assert isinstance(recipe.objective, RidgeObjective)
    learner = Learner(
        coordinates.values,
        encoded.vectors[rows] @ prior_weights.T,
        human_scores(graded),
        groups,
        task.traits,
        recipe.objective.penalties,
        recipe.decoding,
        signs,
        prior_weights[:, signs.columns] if signs else None,
    )
    held_out = learner.cross_validate(folds)
    fits, decoder = learner.learn(np.arange(len(graded)))

    head = LinearHead(encoded.encoder.width, [trait.scale.categories for trait in task.traits])
    with torch.no_grad():
        for column, fit in enumerate(fits):
            weights = coordinates.on_vectors(fit.weights) + fit.prior_slope * prior_weights[column]
            head.linear.weight[column] = torch.from_numpy(weights)
            head.linear.bias[column] = fit.bias
    scorer = Scorer(
        Network(encoded.encoder, head).eval(),
        task.traits,
        task.prompts,
        decoder,
        _intervals(held_out, learner, recipe.coverage),
        pool.flagger,
        trained_on=np.unique([*pool.hashes[rows], *(prior.trained_on if prior else ())]),
        flagged=_flagged(pool),
    )
    if (columns := NamedColumns.of(scorer.network, decoder, task.traits)) is not None:
        values = encoded.vectors[:, columns.columns][rows].toarray().astype(np.float64)
        scorer = replace(scorer, norms=fit_norms(columns, values, learner.human, held_out.raw))

    by_length = _by_length(pool, rows, learner, folds, recipe, read)
    prompts, human = [essay.prompt for essay in graded], learner.human[:, 0]
    agreement = agreement_of(learner, folds, held_out, prompts)
    agreement["length_qwk"] = mean_kappa(human, by_length.score[:, 0], judged_sets(human, prompts))
    named = list(zip((trait.name for trait in task.traits), fits, strict=True))
    chosen = {
        "agreement": agreement,
        "folds": len(set(folds)),
        "penalty": {name: fit.penalty for name, fit in named},
        "prior": prior and {"name": prior.name, "weight": {n: f.prior_weight for n, f in named}},
    }

    results = _results(scorer, held_out, [pool.flags[row] for row in rows])
    baseline = _results(replace(scorer, intervals=None), by_length, [()] * len(rows))
    return Fitted(
        scorer,
        Predictions(predictions_of("test", graded, results, task.traits)),
        agreement=Agreement.from_json(agreement),
        chosen=chosen,
        beside={"length": list(predictions_of("test", graded, baseline, task.traits))},
        ungraded=_of_pool(
            scorer, head, pool, encoded, [row_of[essay.text] for essay in task.ungraded]
        ),
    )


def _with_text(graded: Sequence[Essay], flags: Sequence[tuple[str, ...]]) -> list[Essay]:
    """An essay may be nothing but markup, which only reading it shows."""
    kept = [essay for essay, own in zip(graded, flags, strict=True) if "empty" not in own]
    if empty := [essay.id for essay, own in zip(graded, flags, strict=True) if "empty" in own]:
        log.warning(f"Left out {counted(len(empty), 'essay')} with no text: {listed(empty)}.")
    if len(kept) < FEWEST_GRADED:
        raise InputError(f"It takes {FEWEST_GRADED} graded essays with text, not {len(kept)}.")
    return kept


def _groups(graded: Sequence[Essay], hashes: np.ndarray) -> Rows:
    """Duplicates are known by the text as it was read, so that other packaging hides none."""
    sets = related_sets([replace(e, text=str(h)) for e, h in zip(graded, hashes, strict=True)])
    if len(sets) < _FEWEST_GROUPS:
        raise InputError(
            f"The graded essays are duplicates, or by the same students: only {len(sets)} are "
            f"unrelated, and it takes {_FEWEST_GROUPS} to see how well a scorer does."
        )
    groups = np.empty(len(graded), dtype=np.intp)
    for number, members in enumerate(sets):
        groups[members] = number
    return groups


def _flagged(pool: Pool) -> dict[int, tuple[str, ...]]:
    pairs = zip(pool.hashes.tolist(), pool.flags, strict=True)
    return {key: flags for key, flags in pairs if flags and "empty" not in flags}


def _standardised(prior: Prior | None, encoded: EncodedPool, traits: int) -> Floats:
    """Weights whose scores have a spread of 1 over all the essays, graded or not."""
    if prior is None:
        return np.zeros((traits, encoded.encoder.width))
    spreads = (encoded.vectors @ prior.weights.T.astype(np.float32)).std(0)
    return prior.weights / np.where(spreads > 0, spreads, np.inf)[:, None]


def _intervals(held_out: Decoded, learner: Learner, coverage: float) -> Intervals | None:
    # A scale may be inferred from these essays. One that alone has its lowest or highest score
    # would then have been off the scale without itself, as some new essays will be.
    lone = np.zeros(learner.human.shape, dtype=bool)
    for ends in (
        [trait.scale.low for trait in learner.traits],
        [t.scale.high for t in learner.traits],
    ):
        lone |= (at_end := learner.human == ends) & (at_end.sum(0) == 1)
    return fit_intervals(held_out, learner.human, learner.traits, coverage, lone)


def _by_length(
    pool: Pool,
    rows: Rows,
    learner: Learner,
    folds: Rows,
    recipe: Recipe,
    read: Reader,
) -> Decoded:
    """The word-count baseline's held-out scores, on the same folds."""
    baseline = recipe.length_baseline()
    assert isinstance(baseline.objective, RidgeObjective)
    vectors = encode_pool(pool, baseline, read).vectors[rows]
    return replace(
        learner,
        coordinates=vectors.toarray().astype(np.float64),
        priors=np.zeros_like(learner.priors),
        penalties=baseline.objective.penalties,
        decoding=baseline.decoding,
        signs=None,
    ).cross_validate(folds)


def _of_pool(
    scorer: Scorer, head: LinearHead, pool: Pool, encoded: EncodedPool, rows: list[int]
) -> list[Result]:
    """The results of essays whose vectors are at hand, and whose flags were found without them."""
    weights, bias = (own.detach().numpy() for own in (head.linear.weight, head.linear.bias))
    positions = (encoded.vectors @ weights.T.astype(np.float64) + bias)[rows]
    decoded = scorer.decoder.decode(HeadOutput(torch.from_numpy(positions)), scorer.traits)
    return _results(scorer, decoded, [pool.flags[row] for row in rows])


def _results(scorer: Scorer, decoded: Decoded, flags: Sequence[tuple[str, ...]]) -> list[Result]:
    return list(map(scorer.result, decoded.score.tolist(), decoded.raw.tolist(), flags))
