"""A scorer's predictions for graded essays that it did not learn from."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from aes_lightning.core.essay import Essay
from aes_lightning.core.results import (
    NUMBER_COLUMNS,
    PREDICTION_COLUMNS,
    Prediction,
    Result,
    TraitResult,
)
from aes_lightning.core.rubric import Trait
from aes_lightning.text.words import count_words


def predictions_of(
    split: str, essays: Sequence[Essay], results: Sequence[Result], traits: Sequence[Trait]
) -> Iterator[Prediction]:
    """Each essay's traits in turn."""
    for essay, result in zip(essays, results, strict=True):
        flags, words = " ".join(result.flags), count_words(essay.text)
        for trait, human, given in zip(traits, essay.scores, result.by_trait, strict=True):
            which = essay.id, essay.prompt, split, trait.name
            yield Prediction(
                *which, human, **numbers_of(given), flags=flags, words=words, extras=essay.extras
            )


def numbers_of(given: TraitResult) -> dict[str, Any]:
    """A result's numbers as a `Prediction` has them."""
    numbers = {
        "raw": given.raw_for_files,
        "score": given.score,
        "low": given.low,
        "high": given.high,
    }
    return {name: math.nan if number is None else number for name, number in numbers.items()}


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Predictions as a scorer keeps them: by column, and without the raters and groups."""

    columns: dict[str, NDArray]

    @classmethod
    def of(cls, predictions: Sequence[Prediction]) -> Self:
        return cls(
            {
                name: np.array(
                    [row[place] for row in predictions], float if name in NUMBER_COLUMNS else object
                )
                for place, name in enumerate(PREDICTION_COLUMNS)
            }
        )

    @classmethod
    def nameless(cls, predictions: Sequence[Prediction]) -> Self:
        """Without the ids, which may be students' names: scorers are passed around."""
        return cls.of([row._replace(id="") for row in predictions])

    def for_calibration(
        self, trait: str, prompts: Sequence[str]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.bool_]]:
        """The raw score, the human score and whether it is flagged, for each essay with both.

        Where there are dev essays only those are given, so that test can judge what is fitted.
        """
        raw, human, split = (self.columns[name] for name in ("raw", "human", "split"))
        rows = (self.columns["trait"] == trait) & ~np.isnan(raw + human)
        rows &= np.isin(self.columns["prompt"], list(prompts))
        if (rows & (split == "dev")).any():
            rows &= split == "dev"
        return raw[rows], human[rows], self.columns["flags"][rows] != ""

    def packed(self) -> tuple[dict[str, list[str]], dict[str, NDArray]]:
        """For saving: each text column's different values, and every column as numbers."""
        values, arrays = {}, dict(self.columns)
        for name in (name for name in PREDICTION_COLUMNS if name not in NUMBER_COLUMNS):
            different, places = np.unique(self.columns[name], return_inverse=True)
            values[name], arrays[name] = different.tolist(), places.astype(np.int32)
        return values, arrays

    @classmethod
    def unpacked(cls, values: Mapping[str, list[str]], arrays: Mapping[str, NDArray]) -> Self:
        texts = {name: np.array(own, object)[arrays[name]] for name, own in values.items()}
        return cls({name: texts.get(name, arrays[name]) for name in PREDICTION_COLUMNS})
