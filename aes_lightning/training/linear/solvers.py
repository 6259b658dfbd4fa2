"""Two solvers of ridge regression, and the rule on signs that both follow.

`ridge_path` uses conjugate gradients, for a penalty that is chosen on dev. The vectors are mostly
zeros, so its time and memory grow with the amount of text, where an exact solution is cubic.

`Ridge` is exact, starts from a prior, and needs no dev. A few dozen essays cannot pick one penalty,
or say whether the prior fits. So it fits every pair of a penalty and a weight for the prior, and
averages the fits by the likelihood of their leave-one-out errors.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from aes_lightning.encoders.base import Encoder
from aes_lightning.encoders.composite import side_by_side
from aes_lightning.encoders.features import MISTAKES, Features
from aes_lightning.encoders.pretrained.frozen import detectors_in
from aes_lightning.errors import InputError
from aes_lightning.metrics.agreement import Floats

Mask = NDArray[np.bool_]

# In standard errors of a feature's correlation with the scores.
_CLEAR_TREND = 2
# In standard deviations of the scores for one of the prior's own. A good prior correlates about .7.
_PRIOR_WEIGHTS = np.array([0, 0.35, 0.7])
# The odds of each, where the grades are too few to doubt the prior.
_TRUSTING = np.array([1, 5, 14])
# Up to here the fit is exact. Past it, time would grow with the cube of the essays.
MOST_LANDMARKS = 2000
_COLUMNS_AT_ONCE = 2048


class Signs(NamedTuple):
    """The named features and any rate of errors, kept to signs that a teacher would accept.

    Among correlated features, least squares may give one a weight against its own trend. The score
    is no worse for it, but its reasons are absurd: points gained for misspelling, or lost for a
    wider vocabulary. A feature whose weight comes out so is left out, and the rest fitted again.
    """

    columns: NDArray[np.intp]
    """Their places in the encoder's vector."""
    is_mistake: Mask

    @classmethod
    def of(cls, encoder: Encoder) -> Self | None:
        start = 0
        for part in side_by_side(encoder):
            if isinstance(part, Features):
                # In essays that were wrongly taken for English, "misspelt" only means foreign.
                is_mistake = np.isin(part.measures, MISTAKES) & part.suits_its_essays
                of_errors = np.array(list(detectors_in(encoder)), dtype=np.intp)
                columns = np.concatenate([start + np.arange(part.width), of_errors])
                return cls(columns, np.pad(is_mistake, (0, len(of_errors)), constant_values=True))
            start += part.width
        return None

    def wanted(self, values: NDArray, targets: NDArray) -> NDArray:
        """Give -1 for a mistake, and else the sign of a feature's trend, or 0 if it is unclear."""
        trends = (values - values.mean(0)).T @ (targets - targets.mean())
        by_chance = (values.std(0) + 1e-6) * targets.std() * len(targets) ** 0.5
        signs = np.where(abs(trends) > _CLEAR_TREND * by_chance, np.sign(trends), 0)
        return np.where(self.is_mistake, -1, signs)


def ridge_path(
    vectors: sparse.csr_array,
    targets: NDArray,
    penalties: Sequence[float],
    kernel: NDArray | None = None,
) -> Iterator[tuple[float, NDArray, float]]:
    """Give each penalty, strongest first, with its weights and its unpenalised bias."""
    essays, mean_vector = len(targets), vectors.mean(axis=0)

    def weights_of(dual: NDArray) -> NDArray:
        return vectors.T @ (dual - dual.mean())

    def centred_kernel(dual: NDArray) -> NDArray:
        centred = dual - dual.mean()
        predictions = vectors @ weights_of(dual) if kernel is None else kernel @ centred
        return predictions - predictions.mean()

    product = LinearOperator((essays, essays), centred_kernel, dtype=np.float64)
    identity = LinearOperator((essays, essays), lambda dual: dual, dtype=np.float64)
    dual = np.zeros(essays)
    for penalty in sorted(penalties, reverse=True):
        # Each solution is a good start for the next.
        dual, unfinished = cg(
            product + penalty * identity, targets - targets.mean(), dual, rtol=1e-5
        )
        if unfinished:
            raise InputError(f"The ridge penalty {penalty:g} is too small to give a stable fit.")
        weights = weights_of(dual)
        yield penalty, weights, float(targets.mean() - mean_vector @ weights)


def ridge_with_signs(
    vectors: sparse.csr_array,
    targets: NDArray,
    free: tuple[float, NDArray, float],
    signs: Signs,
    kernel: NDArray | None = None,
) -> tuple[NDArray, float]:
    """Give the weights and bias at the penalty of `free`, which is one of `ridge_path`'s fits."""
    penalty, weights, bias = free
    features = vectors[:, signs.columns].toarray()

    def fit_without(left_out: Mask) -> NDArray:
        nonlocal weights, bias
        rest = _without_columns(vectors, signs.columns[left_out])
        gone = features[:, left_out]
        its_kernel = None if kernel is None else kernel - gone @ gone.T
        [(_, weights, bias)] = ridge_path(rest, targets, [penalty], its_kernel)
        return weights[signs.columns]

    _leave_out_wrong_signs(signs.wanted(features, targets), weights[signs.columns], fit_without)
    return weights, bias


class Coordinates:
    """Essays' vectors in an orthonormal basis of those of the landmarks: Nyström's method.

    Ridge weights lie in the span of the training vectors, so nothing is lost while every essay is a
    landmark. With more essays, all of them are learned from within that span. The columns of
    `signs` come first, as they are, so that their weights can be read and set. `scales` make some
    of the other columns count for less.
    """

    def __init__(
        self, vectors: sparse.csr_array, signs: Signs | None = None, scales: NDArray | None = None
    ) -> None:
        self._scales = 1 if scales is None else scales
        if scales is not None:
            vectors = sparse.csr_array(vectors * scales)
        self._apart = signs.columns if signs else np.arange(0)
        as_they_are = vectors[:, self._apart].toarray()
        vectors = _without_columns(vectors, self._apart)
        count = vectors.shape[0]
        chosen = np.sort(np.random.default_rng(0).permutation(count)[:MOST_LANDMARKS])
        self._landmarks = vectors[chosen]
        kernel = kernel_of(vectors, self._landmarks)
        squares, directions = _eigen(kernel[chosen])
        self._basis = directions / np.sqrt(squares)
        self.values: Floats = np.hstack([as_they_are, kernel @ self._basis])
        """The `[essays, basis]` coordinates."""

    def on_vectors(self, weights: Floats) -> Floats:
        """Turn weights on the coordinates into the same weights on the vectors."""
        apart, in_span = np.split(weights, [len(self._apart)])
        on_vectors = self._scales * (self._landmarks.T @ (self._basis @ in_span))
        on_vectors[self._apart] = apart
        return on_vectors


class LinearFit(NamedTuple):
    """One trait's weights on the coordinates, and on the prior's score."""

    weights: Floats
    prior_slope: float
    bias: float
    left_out: Floats
    """Each training essay's prediction, by the fit without it and the rest of its group."""
    penalty: float = 0
    prior_weight: float = 0
    """This and the penalty are means over the fits."""

    def predict(self, coordinates: Floats, prior: Floats) -> Floats:
        return coordinates @ self.weights + self.prior_slope * prior + self.bias


class Ridge:
    """Fits to one set of essays. Traits that the same essays have share its decomposition."""

    def __init__(
        self,
        coordinates: Floats,
        groups: NDArray[np.intp],
        penalties: Sequence[float],
        *,
        trusts_prior: bool = False,
    ) -> None:
        self.trusts_prior = trusts_prior
        self.mean = coordinates.sum(0) / max(len(coordinates), 1)
        self.centred = coordinates - self.mean
        self.groups = groups
        self.penalties = np.array(penalties, dtype=np.float64)

    def fit(
        self, targets: Floats, prior: Floats, signs: Signs | None = None, of_prior: Floats | int = 0
    ) -> LinearFit:
        """Fit one trait's targets.

        `prior` is each essay's standardised score by the prior, or zeros where there is none, and
        `of_prior` has the prior's weights on the columns of `signs`.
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
        if self.trusts_prior:
            shares *= _TRUSTING[: len(prior_weights)]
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
        """Bring each weight of a wrong sign to zero, by moving the centre that ridge pulls it to.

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

        _leave_out_wrong_signs(signs.wanted(features, targets), free, fit_without)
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
        """The `[penalties, values]` share of each direction that a penalty leaves in the fit."""
        squares, _ = self._decomposition
        return squares / (squares + self.penalties[:, None])

    def _left_out(self, residuals: Floats) -> Floats:
        """Give a group's errors without it: `(I - H)⁻¹ r`, for its block `H` of the hat matrix."""
        _, directions = self._decomposition
        of_bias = 1 / len(self.groups)
        errors = residuals / (1 - of_bias - self._kept @ (directions**2).T)[..., None]
        names, sizes = np.unique(self.groups, return_counts=True)
        for rows in (np.flatnonzero(self.groups == name) for name in names[sizes > 1]):
            hat = (directions[rows] * self._kept[:, None]) @ directions[rows].T + of_bias
            errors[:, rows] = np.linalg.solve(np.eye(len(rows)) - hat, residuals[:, rows])
        return errors


def kernel_of(vectors: sparse.csr_array, others: sparse.csr_array | None = None) -> NDArray:
    """Give the dot product of each of `vectors` with each of `others`, or of themselves."""
    ours = vectors.tocsc()
    theirs = ours if others is None else others.tocsc()
    kernel = np.zeros((ours.shape[0], theirs.shape[0]))
    for start in range(0, ours.shape[1], _COLUMNS_AT_ONCE):
        columns = slice(start, start + _COLUMNS_AT_ONCE)
        block = ours[:, columns].toarray()
        kernel += block @ (block if theirs is ours else theirs[:, columns].toarray()).T
    return kernel


def _leave_out_wrong_signs(
    wanted: NDArray, weights: NDArray, fit_without: Callable[[Mask], NDArray]
) -> None:
    """Call `fit_without`, which gives the features' new weights, until no sign is wrong."""
    left_out = np.zeros(len(wanted), dtype=bool)
    while (wrong := (weights * wanted < 0) & ~left_out).any():
        left_out |= wrong
        weights = fit_without(left_out)


def _without_columns(vectors: sparse.csr_array, columns: NDArray[np.intp]) -> sparse.csr_array:
    """Give the same vectors with zeros in those columns."""
    kept = np.ones(vectors.shape[1], dtype=bool)
    kept[columns] = False
    values = vectors.data * kept[vectors.indices]
    return sparse.csr_array((values, vectors.indices, vectors.indptr), shape=vectors.shape)


def _eigen(products: Floats) -> tuple[Floats, Floats]:
    """Decompose, without the directions that are only the rounding noise of float32 vectors."""
    squares, directions = np.linalg.eigh(products)
    real = squares > 1e-6 * squares.max(initial=1e-3)
    return squares[real], directions[:, real]
