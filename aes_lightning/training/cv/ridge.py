"""Ridge regression from a prior, with its settings weighed by exact leave-one-out errors.

A few dozen essays cannot pick one penalty, or say whether the prior fits. So every pair of a
penalty and a weight for the prior is fitted, and the fits are averaged by held-out likelihood.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from aes_lightning.training.ridge import kernel_of, without_columns
from aes_lightning.training.signs import Mask, Signs, leave_out_wrong_signs

Floats = NDArray[np.float64]

# In standard deviations of the scores for one of the prior's own. A good prior correlates about .7.
_PRIOR_WEIGHTS = np.array([0, 0.35, 0.7])
# Up to here the fit is exact. Past it, time would grow with the cube of the essays.
MOST_LANDMARKS = 2000


class Coordinates:
    """Essays' vectors in an orthonormal basis of those of the landmarks: Nyström's method.

    Ridge weights lie in the span of the training vectors, so nothing is lost while every essay is a
    landmark. With more essays, all of them are learned from within that span. The columns of
    `signs` come first, as they are, so that their weights can be read and set.
    """

    def __init__(self, vectors: sparse.csr_array, signs: Signs | None = None) -> None:
        self._apart = signs.columns if signs else np.arange(0)
        as_they_are = vectors[:, self._apart].toarray()
        vectors = without_columns(vectors, self._apart)
        count = vectors.shape[0]
        chosen = np.sort(np.random.default_rng(0).permutation(count)[:MOST_LANDMARKS])
        self._landmarks = vectors[chosen]
        kernel = kernel_of(vectors, self._landmarks)
        squares, directions = _eigen(kernel[chosen])
        self._basis = directions / np.sqrt(squares)
        self.values: Floats = np.hstack([as_they_are, kernel @ self._basis])
        """`[essays, basis]`"""

    def on_vectors(self, weights: Floats) -> Floats:
        """From weights on the coordinates to the same weights on the vectors."""
        apart, in_span = np.split(weights, [len(self._apart)])
        on_vectors = self._landmarks.T @ (self._basis @ in_span)
        on_vectors[self._apart] = apart
        return on_vectors


class LinearFit(NamedTuple):
    weights: Floats
    prior_slope: float
    bias: float
    left_out: Floats
    """Each training essay's prediction, by the fit without it and the rest of its group."""
    penalty: float = 0
    prior_weight: float = 0
    """Both are means over the fits."""

    def predict(self, coordinates: Floats, prior: Floats) -> Floats:
        return coordinates @ self.weights + self.prior_slope * prior + self.bias


class Ridge:
    """Fits to one set of essays. Traits that the same essays have share its decomposition."""

    def __init__(self, coordinates: Floats, groups: NDArray[np.intp], penalties: Sequence[float]):
        self.mean = coordinates.sum(0) / max(len(coordinates), 1)
        self.centred = coordinates - self.mean
        self.groups = groups
        self.penalties = np.array(penalties, dtype=np.float64)

    def fit(
        self, targets: Floats, prior: Floats, signs: Signs | None = None, of_prior: Floats | int = 0
    ) -> LinearFit:
        """`prior` is each essay's standardised score by the prior, or zeros where there is none.

        `of_prior` has its weights on the columns of `signs`.
        """
        if len(set(self.groups)) < 2 or np.ptp(targets) == 0:
            mean = float(targets.mean()) if len(targets) else 0.5
            return LinearFit(np.zeros_like(self.mean), 0, mean, np.full(len(targets), mean))
        squares, directions = self._decomposition
        prior_weights = _PRIOR_WEIGHTS if prior.any() else _PRIOR_WEIGHTS[:1]
        slopes = prior_weights * targets.std()
        unexplained = targets[:, None] - prior[:, None] * slopes
        centred = unexplained - unexplained.mean(0)
        along = directions.T @ centred

        # These are `[penalties, essays, prior weights]`.
        residuals = centred - directions @ (self._kept[..., None] * along)
        errors = self._left_out(residuals)
        likelihood = -len(targets) / 2 * np.log((errors**2).mean(1) + 1e-12)
        shares = np.exp(likelihood - likelihood.max())
        shares /= shares.sum()

        shrunk = (shares @ along.T / (squares + self.penalties[:, None])).sum(0)
        weights = self.centred.T @ (directions @ shrunk)
        fit = LinearFit(
            weights,
            prior_slope=float(shares.sum(0) @ slopes),
            bias=float(shares.sum(0) @ unexplained.mean(0) - self.mean @ weights),
            left_out=targets - np.einsum("pw,pew->e", shares, errors),
            penalty=float(np.exp(shares.sum(1) @ np.log(self.penalties))),
            prior_weight=float(shares.sum(0) @ prior_weights),
        )
        if signs is None:
            return fit
        return self._with_signs(fit, targets, shares.sum(1), signs, fit.prior_slope * of_prior)

    def _with_signs(
        self,
        fit: LinearFit,
        targets: Floats,
        shares: Floats,
        signs: Signs,
        of_prior: Floats | float,
    ) -> LinearFit:
        """Ridge pulls each weight towards a centre. Moving that centre can make the weight zero.

        `shares` are the penalties'. The centres count as given in `left_out`, as those do.
        """
        squares, directions = self._decomposition
        count = len(signs.columns)
        features = self.centred[:, :count]
        along = directions.T @ features
        taken_back = (shares @ (1 / (squares + self.penalties[:, None])))[:, None] * along
        effects = np.eye(count) - along.T @ taken_back
        free, centres = fit.weights[:count] + of_prior, np.zeros(count)

        def fit_without(left_out: Mask) -> Floats:
            centres[left_out] = np.linalg.solve(effects[left_out][:, left_out], -free[left_out])
            return free + effects @ centres

        leave_out_wrong_signs(signs.wanted(features, targets), free, fit_without)
        change = -self.centred.T @ (directions @ (taken_back @ centres))
        change[:count] += centres
        moved = (features @ centres)[:, None]
        errors = self._left_out(
            moved - directions @ (self._kept[..., None] * (directions.T @ moved))
        )
        return fit._replace(
            weights=fit.weights + change,
            bias=float(fit.bias - self.mean @ change),
            left_out=fit.left_out + shares @ errors[..., 0],
        )

    @cached_property
    def _decomposition(self) -> tuple[Floats, Floats]:
        """The centred essays' squared singular values, and their `[essays, values]` vectors."""
        essays, width = self.centred.shape
        if essays <= width:
            return _eigen(self.centred @ self.centred.T)
        squares, right = _eigen(self.centred.T @ self.centred)
        return squares, self.centred @ (right / np.sqrt(squares))

    @cached_property
    def _kept(self) -> Floats:
        """`[penalties, values]`: the share of each direction that a penalty leaves in the fit."""
        squares, _ = self._decomposition
        return squares / (squares + self.penalties[:, None])

    def _left_out(self, residuals: Floats) -> Floats:
        """A group's errors without it are `(I - H)⁻¹ r`, for its block `H` of the hat matrix."""
        _, directions = self._decomposition
        of_bias = 1 / len(self.groups)
        errors = residuals / (1 - of_bias - self._kept @ (directions**2).T)[..., None]
        names, sizes = np.unique(self.groups, return_counts=True)
        for rows in (np.flatnonzero(self.groups == name) for name in names[sizes > 1]):
            hat = (directions[rows] * self._kept[:, None]) @ directions[rows].T + of_bias
            errors[:, rows] = np.linalg.solve(np.eye(len(rows)) - hat, residuals[:, rows])
        return errors


def _eigen(products: Floats) -> tuple[Floats, Floats]:
    """Without the directions that are only the rounding noise of float32 vectors."""
    squares, directions = np.linalg.eigh(products)
    real = squares > 1e-6 * squares.max(initial=1e-3)
    return squares[real], directions[:, real]
