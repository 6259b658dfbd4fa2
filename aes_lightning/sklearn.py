"""The scorer as a scikit-learn estimator."""

import logging
import math
from collections.abc import Sequence
from contextlib import suppress
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

import aes_lightning
from aes_lightning.core.rubric import Trait
from aes_lightning.errors import InputError
from aes_lightning.intake.memory import score_columns
from aes_lightning.metrics import qwk
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.text.phrases import counted

__all__ = ["EssayScorer"]

log = logging.getLogger(__name__)


class EssayScorer(RegressorMixin, BaseEstimator):
    """An essay scorer for `cross_val_predict`, `GridSearchCV` and pipelines.

    Parameters
    ----------
    model, labels, protocol, prior, language, seed, cache_dir, overrides
        As in `aes_lightning.fit`.
    task, sources, model_answers
        The same, for one question.

    Attributes
    ----------
    scorer_
        What `aes_lightning.fit` gave, with intervals, flags and `save`.

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> kappas = cross_val_score(EssayScorer("length"), frame["essay"], frame["overall"], cv=3)
    >>> bool(kappas.mean() > 0.5)
    True
    """

    def __init__(
        self,
        model: str = "ridge",
        *,
        labels: Sequence[str] | None = None,
        task: Any = None,
        sources: Any = None,
        model_answers: str | None = None,
        protocol: str = "cv",
        prior: str | PathLike[str] | None = "auto",
        language: str | None = None,
        seed: int = 0,
        cache_dir: str | PathLike[str] | None = None,
        overrides: Sequence[str] = (),
    ) -> None:
        self.model = model
        self.labels = labels
        self.task = task
        self.sources = sources
        self.model_answers = model_answers
        self.protocol = protocol
        self.prior = prior
        self.language = language
        self.seed = seed
        self.cache_dir = cache_dir
        self.overrides = overrides

    def fit(self, X: Any, y: Any, prompts: Any = None, students: Any = None) -> Self:
        """Learn from the essays `X` and their scores `y`, as `aes_lightning.fit` does."""
        scorer = aes_lightning.fit(X, y, prompts=prompts, students=students, **self.get_params())
        if not isinstance(scorer, Scorer):
            raise InputError(
                "predict is told no prompt, so the prompts must share a scale, and have no model "
                "answers."
            )
        self.scorer_ = scorer
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Give scores on the scale: `[essays]`, or `[essays, traits]`. An empty essay's are NaN.

        Where all the `labels` are numbers, these are those numbers, as in `y`.
        """
        scores = self._scores(X)
        for column, trait in zip(scores.T, self.scorer_.traits, strict=True):
            with suppress(ValueError):  # A label is no number.
                if numbers := [float(label) for label in trait.labels]:
                    known = ~np.isnan(column)
                    column[known] = np.take(numbers, trait.scale.to_category(column[known]))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the main score's QWK, over the essays that have both text and a score in `y`."""
        system = self._scores(X)[:, 0]
        main, grades = self.scorer_.traits[0], next(iter(score_columns(y).values()))
        human = np.array([_score_of(grade, main) for grade in grades])
        if len(human) != len(system):
            raise InputError(f"There are {len(system):,} essays but {len(human):,} scores.")
        both = ~np.isnan(human + system)
        if not both.all():
            left_out = counted(np.sum(~both), "essay")
            log.warning(f"QWK leaves out {left_out} with no text, or no score on the scale.")
        counts = None if sample_weight is None else np.asarray(sample_weight)[both]
        return qwk(human[both], system[both], counts=counts)

    def _scores(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        rows = [[trait.score for trait in result.by_trait] for result in self.scorer_.score(X)]
        return np.array(rows, dtype=np.float64).reshape(-1, len(self.scorer_.traits))


def _score_of(grade: float | str | None, trait: Trait) -> float:
    """Read a grade. A number counts even beyond the scale, of which a fold may show only part."""
    if grade is None:
        return math.nan
    with suppress(InputError):
        return trait.score_of(grade)
    with suppress(ValueError):
        return math.nan if trait.labels else float(grade)
    return math.nan
