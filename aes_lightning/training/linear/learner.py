"""The linear learner: a linear head on a fixed encoder, fitted by ridge regression.

With dev essays, the penalty is the one that does best on them. Under cross-validation there are
none, so exact leave-one-out errors weigh the penalties, and the fit starts from a prior.
"""

import copy
from collections.abc import Sequence
from statistics import median_low
from typing import Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat

from aes_lightning.core.essay import Essay
from aes_lightning.encoders import Encoder
from aes_lightning.encoders.composite import side_by_side
from aes_lightning.encoders.ngrams import CharacterNgrams
from aes_lightning.heads import HeadOutput, LinearHead
from aes_lightning.metrics.agreement import Floats
from aes_lightning.scoring.model import Network
from aes_lightning.training.learners import (
    Curves,
    Encoded,
    Final,
    Fold,
    FoldLearner,
    Graded,
    Learned,
    Learner,
    Tuning,
)
from aes_lightning.training.linear.solvers import (
    Coordinates,
    LinearFit,
    Ridge,
    Signs,
    kernel_of,
    ridge_path,
    ridge_with_signs,
)
from aes_lightning.training.pool import encode_pool, require_fixed
from aes_lightning.training.prior import find_prior, length_prior, standardised, with_answers
from aes_lightning.training.settings.schema import Objective, Recipe
from aes_lightning.training.splits import Rows
from aes_lightning.training.task import FEWEST_GRADED

# Up to here, forming every pair's product once is quicker than passing over the vectors each step.
_MOST_FOR_KERNEL = 2500
# Short texts may be graded on their writing, and not their facts. Their n-grams then count for as
# little as an essay's, if that brings the squared error of left-out grades down to this share.
_NGRAMS_OF_WRITING, _CLEARLY_BETTER = 0.35, 0.96


class RidgeObjective(Objective):
    takes_prior = True
    learns_from_pseudo_labels = True

    fit: Literal["closed_form"]
    penalties: list[PositiveFloat] = Field(min_length=1)
    signs: bool | None = None
    """Whether named features keep to sensible signs. By default, unless `reading=plain`."""

    def check(self, recipe: Recipe) -> None:
        if recipe.head.name != "linear":
            raise ValueError(f"objective=ridge fits head=linear, not head={recipe.head.name}")
        if recipe.trainer.devices != 1:
            raise ValueError("objective=ridge runs in one process on the CPU, not with trainer=ddp")


class LinearLearner(Learner):
    objective: RidgeObjective

    def learn(self, train: Sequence[Essay], dev: Sequence[Essay]) -> Learned:
        return self.solve(self.encode(train), train, dev)

    def learn_for_unseen(
        self, train: Sequence[Essay], dev: Sequence[Essay], pseudo_labelled: Sequence[Essay]
    ) -> Learned:
        """Learn from the unseen prompt's own text, since n-grams say little about another topic."""
        return self.learn(pseudo_labelled, [])

    def for_folds(self, graded: Graded) -> FoldLearner:
        return LeaveOneOut(self, graded)

    def signs_of(self, encoder: Encoder) -> Signs | None:
        asked = self.objective.signs
        keeps_signs = self.recipe.reading != "plain" if asked is None else asked
        return Signs.of(encoder) if keeps_signs else None

    def solve(self, encoded: Encoded, train: Sequence[Essay], dev: Sequence[Essay]) -> Learned:
        """Set the head's weights, at the penalty with the least squared error on dev."""
        network, signs = encoded.network, self.signs_of(encoded.network.encoder)
        require_fixed(network.encoder)
        # With no scores to choose a penalty by, the middle one is taken.
        penalties = self.objective.penalties if dev else [median_low(self.objective.penalties)]
        train_vectors, dev_vectors = (
            network.vectors(encoded.prepared(essays)).astype(np.float64) for essays in (train, dev)
        )
        whole_kernel = kernel_of(train_vectors) if len(train) <= _MOST_FOR_KERNEL else None
        trials, kept = [], {}
        for column, trait in enumerate(self.rubric.traits):
            targets, dev_targets = (
                trait.scale.to_unit([essay.scores[column] for essay in essays])
                for essays in (train, dev)
            )
            known = ~np.isnan(targets)
            vectors = train_vectors if known.all() else train_vectors[known]
            kernel = None if whole_kernel is None else whole_kernel[np.ix_(known, known)]
            fits = list(ridge_path(vectors, targets[known], penalties, kernel))
            squares = [(dev_vectors @ w + bias - dev_targets) ** 2 for _, w, bias in fits]
            errors = [np.nansum(each) / max(np.isfinite(each).sum(), 1) for each in squares]
            trials += [(trait.name, fit[0], e) for fit, e in zip(fits, errors, strict=True)]
            kept[trait.name], weights, bias = best = fits[np.argmin(errors)]
            if signs is not None:
                weights, bias = ridge_with_signs(vectors, targets[known], best, signs, kernel)
            _set_weights(network, column, weights, bias)
        curves = Curves(("trait", "penalty", "dev/mse"), trials if dev else [])
        return Learned(network, {"penalty": kept}, curves, encoded=encoded)


class LeaveOneOut(FoldLearner):
    """Fits any share of the graded essays in one basis, and sets none of them aside."""

    def __init__(self, learner: LinearLearner, graded: Graded, *, is_baseline: bool = False):
        """Encode the pool. A baseline has no prior, and too few columns to need a basis."""
        super().__init__(learner, graded)
        recipe, rubric, pool = learner.recipe, learner.rubric, graded.pool
        self.traits, self.penalties = rubric.traits, learner.objective.penalties
        self.encoder, self.vectors = encode_pool(pool, recipe, learner.context.read, rubric)
        self.rows = pool.rows_of(graded.essays)
        self.signs = learner.signs_of(self.encoder)
        vectors = self.vectors[self.rows]
        is_draft = len(self.rows) < FEWEST_GRADED
        if is_baseline:
            self.prior, self.values = None, [vectors.toarray().astype(np.float64)]
        else:
            self.prior = find_prior(recipe, pool, self.encoder, self.rows, rubric.names)
            if recipe.prior != "none":
                traits = len(self.traits)
                self.prior = with_answers(self.prior, pool, self.encoder, self.vectors, traits)
            if is_draft and recipe.prior == "auto":
                self.prior = self.prior or length_prior(self.encoder, len(self.traits))
            self.bases = [Coordinates(vectors, self.signs)]
            if self.prior is None and (scales := _scales_for_writing(self.encoder)) is not None:
                self.bases.append(Coordinates(vectors, self.signs, scales))
            self.values = [basis.values for basis in self.bases]
        self.trusts_prior = is_draft and self.prior is not None
        """Whether the grades are too few to do much more than put the prior on their scale."""
        if self.trusts_prior:
            self.penalties = [p for p in self.penalties if p >= median_low(self.penalties)]
        self.prior_weights = np.zeros((len(self.traits), self.encoder.width))
        if self.prior is not None:
            self.prior_weights = standardised(self.prior.weights, self.vectors)
        self.by_prior = vectors @ self.prior_weights.T
        """Each graded essay's score for each trait by the prior alone."""

    def hold_out(self, train: Rows, test: Rows) -> Fold:
        fits, tuning = self._fit(train)
        positions = [
            fit.predict(self.values[basis][test], prior)
            for (basis, fit), prior in zip(fits, self.by_prior[test].T, strict=False)
        ]
        return Fold(test, HeadOutput(torch.from_numpy(np.stack(positions, 1))), tuning)

    def learn_all(self, ungraded: Sequence[Essay]) -> Final:
        fits, tuning = self._fit(np.arange(len(self.rows)))
        head = LinearHead(self.encoder.width, [trait.scale.categories for trait in self.traits])
        network = Network(self.encoder, head)
        for column, (basis, fit) in enumerate(fits):
            weights = self.bases[basis].on_vectors(fit.weights)
            weights += fit.prior_slope * self.prior_weights[column]
            _set_weights(network, column, weights, fit.bias)
        named = dict(zip(self.learner.rubric.names, (fit for _, fit in fits), strict=True))
        shares = {name: fit.prior_weight for name, fit in named.items()}
        details = {
            "penalty": {name: fit.penalty for name, fit in named.items()},
            "prior": self.prior and {"name": self.prior.name, "weight": shares},
        }
        seen = self.prior.trained_on if self.prior else ()
        learned, values = Learned(network, details, also_trained_on=seen), None

        # From the pool's vectors, so that a fit after more grading reads no essay.
        if columns := learned.named_columns(self.learner.rubric):
            values = self.vectors[:, columns.columns][self.rows].toarray().astype(np.float64)
        weights, biases = head.linear.weight.numpy(force=True), head.linear.bias.numpy(force=True)
        positions = self.vectors @ weights.T.astype(np.float64) + biases
        output = HeadOutput(torch.from_numpy(positions[self.graded.pool.rows_of(ungraded)]))
        return Final(learned, tuning, values, output)

    def for_main_trait(self) -> Self:
        main = copy.copy(self)
        main.traits = self.traits[:1]
        return main

    def _fit(self, rows: Rows) -> tuple[list[tuple[int, LinearFit]], Tuning]:
        """Give each trait's basis and its fit. The left-out predictions tune the decoder."""
        human, groups = self.graded.human[:, : len(self.traits)], self.graded.groups
        is_trusted = self.trusts_prior or bool(self.prior and self.prior.is_trusted)
        ridges: dict[bytes, list[Ridge]] = {}
        fits, left_out = [], np.zeros((len(rows), len(self.traits)))
        for column, trait in enumerate(self.traits):
            is_known = ~np.isnan(human[rows, column])
            known = rows[is_known]
            if (key := is_known.tobytes()) not in ridges:
                each = ((values[known], groups[known], self.penalties) for values in self.values)
                ridges = {key: [Ridge(*given, trusts_prior=is_trusted) for given in each]}
            targets, prior = trait.scale.to_unit(human[known, column]), self.by_prior[known, column]
            of_prior = self.prior_weights[column, self.signs.columns] if self.signs else 0
            tried = [ridge.fit(targets, prior, self.signs, of_prior) for ridge in ridges[key]]
            errors = [np.sum((fit.left_out - targets) ** 2) for fit in tried]
            basis = int(errors[-1] < _CLEARLY_BETTER * errors[0])
            fits.append((basis, fit := tried[basis]))
            left_out[is_known, column] = fit.left_out
            if self.trusts_prior:
                # Leaving out one of so few pulls the rest away from it, which blurs their spread.
                fitted = fit.predict(self.values[basis][known], prior)
                left_out[is_known, column] = (fit.left_out + fitted) / 2
        return fits, Tuning(HeadOutput(torch.from_numpy(left_out)), human[rows])


def _scales_for_writing(encoder: Encoder) -> NDArray[np.float32] | None:
    """Give a scale for each column that turns down short answers' n-grams, if it has any."""
    blocks = []
    for part in side_by_side(encoder):
        is_of_answers = isinstance(part, CharacterNgrams) and part.by_presence
        blocks.append(np.full(part.width, _NGRAMS_OF_WRITING if is_of_answers else 1, np.float32))
    scales = np.concatenate(blocks)
    return scales if np.ptp(scales) else None


@torch.no_grad()
def _set_weights(network: Network, trait: int, weights: Floats, bias: float) -> None:
    assert isinstance(network.head, LinearHead)
    network.head.linear.weight[trait] = torch.from_numpy(weights)
    network.head.linear.bias[trait] = bias
