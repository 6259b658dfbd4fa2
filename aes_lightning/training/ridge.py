"""Ridge regression on a fixed encoder's vectors, with its penalty chosen on dev.

The vectors are mostly zeros, and the normal equations are solved by conjugate gradients over them.
Time and memory then grow with the amount of text, where an exact solution is cubic in essays.
"""

from collections.abc import Iterator, Sequence
from statistics import median_low
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from aes_lightning.core.essay import Essay
from aes_lightning.core.rubric import Trait
from aes_lightning.errors import InputError
from aes_lightning.heads.layers import LinearHead
from aes_lightning.training.encoding import Encoded
from aes_lightning.training.pool import require_fixed
from aes_lightning.training.signs import Mask, Signs, leave_out_wrong_signs

# Up to here, forming every pair's product once is quicker than passing over the vectors each step.
_MOST_FOR_KERNEL = 2500
_COLUMNS_AT_ONCE = 2048


class Trial(NamedTuple):
    trait: str
    penalty: float
    dev_mse: float
    """On scores scaled to [0, 1]."""


def fit_ridge(
    encoded: Encoded,
    traits: Sequence[Trait],
    parts: tuple[Sequence[Essay], Sequence[Essay]],
    penalties: Sequence[float],
    signs: Signs | None = None,
) -> tuple[list[Trial], dict[str, float]]:
    """Set the head's weights from `parts`, which are the training essays and the dev essays.

    Gives every penalty's error on dev, and the penalty that was kept for each trait.
    """
    head = encoded.network.head
    assert isinstance(head, LinearHead)
    require_fixed(encoded.network.encoder)
    if not parts[1]:
        # With no scores to choose a penalty by, the middle one is taken.
        penalties = [median_low(penalties)]
    train, dev = (
        encoded.network.vectors(encoded.prepared(essays)).astype(np.float64) for essays in parts
    )
    kernel = kernel_of(train) if len(parts[0]) <= _MOST_FOR_KERNEL else None
    trials, chosen = [], {}
    for column, trait in enumerate(traits):
        train_targets, dev_targets = (
            trait.scale.to_unit([essay.scores[column] for essay in essays]) for essays in parts
        )
        known = ~np.isnan(train_targets)
        vectors = train if known.all() else train[known]
        its_kernel = None if kernel is None else kernel[np.ix_(known, known)]
        fits = list(ridge_path(vectors, train_targets[known], penalties, its_kernel))
        errors = [(dev @ weights + bias - dev_targets) ** 2 for _, weights, bias in fits]
        errors = [np.nansum(error) / max(np.isfinite(error).sum(), 1) for error in errors]
        trials += [Trial(trait.name, fit[0], e) for fit, e in zip(fits, errors, strict=True)]
        chosen[trait.name], weights, bias = fits[np.argmin(errors)]
        if signs is not None:
            weights, bias = ridge_with_signs(
                vectors, train_targets[known], fits[np.argmin(errors)], signs, its_kernel
            )
        with torch.no_grad():
            head.linear.weight[column], head.linear.bias[column] = torch.from_numpy(weights), bias
    return trials if parts[1] else [], chosen


def ridge_with_signs(
    vectors: sparse.csr_array,
    targets: NDArray,
    free: tuple[float, NDArray, float],
    signs: Signs,
    kernel: NDArray | None = None,
) -> tuple[NDArray, float]:
    """The weights and bias at the penalty of `free`, which is one of `ridge_path`'s fits."""
    penalty, weights, bias = free
    features = vectors[:, signs.columns].toarray()

    def fit_without(left_out: Mask) -> NDArray:
        nonlocal weights, bias
        rest = without_columns(vectors, signs.columns[left_out])
        gone = features[:, left_out]
        its_kernel = None if kernel is None else kernel - gone @ gone.T
        [(_, weights, bias)] = ridge_path(rest, targets, [penalty], its_kernel)
        return weights[signs.columns]

    leave_out_wrong_signs(signs.wanted(features, targets), weights[signs.columns], fit_without)
    return weights, bias


def without_columns(vectors: sparse.csr_array, columns: NDArray[np.intp]) -> sparse.csr_array:
    """The same, with zeros in those columns."""
    kept = np.ones(vectors.shape[1], dtype=bool)
    kept[columns] = False
    values = vectors.data * kept[vectors.indices]
    return sparse.csr_array((values, vectors.indices, vectors.indptr), shape=vectors.shape)


def kernel_of(vectors: sparse.csr_array, others: sparse.csr_array | None = None) -> NDArray:
    """The dot product of each of `vectors` with each of `others`, or with each of themselves."""
    ours = vectors.tocsc()
    theirs = ours if others is None else others.tocsc()
    kernel = np.zeros((ours.shape[0], theirs.shape[0]))
    for start in range(0, ours.shape[1], _COLUMNS_AT_ONCE):
        columns = slice(start, start + _COLUMNS_AT_ONCE)
        block = ours[:, columns].toarray()
        kernel += block @ (block if theirs is ours else theirs[:, columns].toarray()).T
    return kernel


def ridge_path(
    vectors: sparse.csr_array,
    targets: NDArray,
    penalties: Sequence[float],
    kernel: NDArray | None = None,
) -> Iterator[tuple[float, NDArray, float]]:
    """Each penalty, strongest first, with its weights and its unpenalised bias."""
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
