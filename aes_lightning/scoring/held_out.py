"""A scorer's predictions for graded essays that it did not learn from."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aes_lightning.core.essay import Essay
from aes_lightning.core.results import (
    NUMBER_COLUMNS,
    PREDICTION_COLUMNS,
    Prediction,
    Predictions,
    Result,
    TraitResult,
)
from aes_lightning.core.rubric import Trait
from aes_lightning.text.words import count_words


def predictions_of(
    split: str, essays: Sequence[Essay], results: Sequence[Result], traits: Sequence[Trait]
) -> Iterator[Prediction]:
    """Give a row for each trait of each essay in turn."""
    for essay, result in zip(essays, results, strict=True):
        flags, words = " ".join(result.flags), count_words(essay.text)
        for trait, human, given in zip(traits, essay.scores, result.by_trait, strict=True):
            which = essay.id, essay.prompt, split, trait.name
            yield Prediction(
                *which, human, **numbers_of(given), flags=flags, words=words, extras=essay.extras
            )


def numbers_of(given: TraitResult) -> dict[str, Any]:
    """Give a result's numbers as a `Prediction` has them."""
    numbers = {
        "raw": given.raw_for_files,
        "score": given.score,
        "low": given.low,
        "high": given.high,
    }
    return {name: math.nan if number is None else number for name, number in numbers.items()}


def for_calibration(
    predictions: Predictions, trait: str, prompts: Sequence[str]
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.bool_]]:
    """Give the raw score, the human score and whether it is flagged, for each essay with both.

    Where there are dev essays only those are given, so that test can judge what is fitted.
    """
    wanted = set(prompts)
    rows = Predictions(
        row
        for row in predictions
        if row.trait == trait and row.prompt in wanted and not math.isnan(row.raw + row.human)
    )
    rows = rows.where(split="dev") or rows
    return rows.column("raw"), rows.column("human"), rows.column("flags") != ""


def pack_predictions(predictions: Predictions) -> tuple[dict[str, list[str]], dict[str, NDArray]]:
    """Give their stored form: each text column's different values, and all columns as numbers."""
    values, arrays = {}, {name: predictions.column(name) for name in PREDICTION_COLUMNS}
    for name in (name for name in PREDICTION_COLUMNS if name not in NUMBER_COLUMNS):
        different, places = np.unique(arrays[name], return_inverse=True)
        values[name], arrays[name] = different.tolist(), places.astype(np.int32)
    return values, arrays


def unpack_predictions(
    values: Mapping[str, list[str]], arrays: Mapping[str, NDArray]
) -> Predictions:
    columns = []
    for name in PREDICTION_COLUMNS:
        column = np.array(values[name], object)[arrays[name]] if name in values else arrays[name]
        kind = float if name in NUMBER_COLUMNS else object
        if column.dtype != kind or column.shape != (arrays["raw"].size,):
            raise ValueError(f"its held-out {name} is malformed")
        columns.append(column.tolist())
    return Predictions(Prediction._make((*cells, {})) for cells in zip(*columns, strict=True))
