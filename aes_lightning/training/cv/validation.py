"""Nested cross-validation: a fold's essays are scored by a model that was wholly made without them.

The penalty, the prior's weight and the decoding are all found again within each fold.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from aes_lightning.core.rubric import Trait
from aes_lightning.heads import HeadOutput
from aes_lightning.scoring.decoding import Decoded, Decoder, Decoding
from aes_lightning.training.cv.ridge import Floats, LinearFit, Ridge
from aes_lightning.training.signs import Signs

Rows = NDArray[np.intp]

# Many folds lose few essays each, which matters only while essays are few.
_MANY_FOLDS, _FEW_FOLDS, _MOST_FOR_MANY = 20, 5, 500


class Model(NamedTuple):
    fits: list[LinearFit]
    """One for each trait, giving positions from 0 to 1 on its scale."""
    decoder: Decoder


@dataclass(frozen=True, eq=False)
class Learner:
    """The graded essays, as arrays with a row for each, and the way to learn from some of them."""

    coordinates: Floats
    priors: Floats
    human: Floats
    """Both have a column for each trait. A missing score is NaN."""
    groups: Rows
    """Equal for duplicates, and for one student's essays."""
    traits: Sequence[Trait]
    penalties: Sequence[float]
    decoding: Decoding
    signs: Signs | None = None
    priors_on_signed: Floats | None = None
    """For each trait, the prior's weights on the columns of `signs`."""

    def learn(self, rows: Rows) -> Model:
        ridges: dict[bytes, Ridge] = {}
        fits, left_out = [], np.zeros((len(rows), len(self.traits)))
        for column, trait in enumerate(self.traits):
            is_known = ~np.isnan(self.human[rows, column])
            known = rows[is_known]
            if (key := is_known.tobytes()) not in ridges:
                ridges = {key: Ridge(self.coordinates[known], self.groups[known], self.penalties)}
            targets = trait.scale.to_unit(self.human[known, column])
            of_prior = 0 if self.priors_on_signed is None else self.priors_on_signed[column]
            fits.append(ridges[key].fit(targets, self.priors[known, column], self.signs, of_prior))
            left_out[is_known, column] = fits[-1].left_out
        output = HeadOutput(torch.from_numpy(left_out))
        return Model(fits, Decoder.fit(self.decoding, output, self.traits, self.human[rows]))

    def cross_validate(self, folds: Rows, share: float = 1, seed: int = 0) -> Decoded:
        """Each essay's scores by a model of the other folds, or of a random `share` of those."""
        rng = np.random.default_rng(seed)
        held_out = Decoded(np.empty_like(self.human), np.empty_like(self.human))
        for fold in np.unique(folds):
            others, own = np.flatnonzero(folds != fold), folds == fold
            model = self.learn(np.sort(rng.permutation(others)[: round(share * len(others))]))
            pairs = zip(model.fits, self.priors[own].T, strict=True)
            positions = np.stack([fit.predict(self.coordinates[own], p) for fit, p in pairs], 1)
            decoded = model.decoder.decode(HeadOutput(torch.from_numpy(positions)), self.traits)
            held_out.score[own], held_out.raw[own] = decoded
        return held_out


def deal_folds(groups: Rows, scores: Floats, seed: int) -> Rows:
    """A fold for each essay. Groups are dealt out in order of score, so that folds are alike."""
    sizes = np.bincount(groups)
    count = _MANY_FOLDS if len(groups) <= _MOST_FOR_MANY else _FEW_FOLDS
    ties = np.random.default_rng(seed).random(len(sizes))
    places = np.lexsort([ties, np.bincount(groups, scores) / sizes]).argsort()
    return (places % count)[groups]
