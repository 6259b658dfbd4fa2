"""`predictions.csv`, and the baselines' files of the same form."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aes_lightning.data.essays import PREDICTION_COLUMNS
from aes_lightning.data.predictions import NUMBER_COLUMNS, Prediction
from aes_lightning.io.writing import Cell, write_table
from aes_lightning.runs.own_csv import as_number, as_text, read_columns, read_header


def write_predictions(path: Path, predictions: Sequence[Prediction]) -> None:
    extras = list({name: None for row in predictions for name in row.extras})

    def cells(row: Prediction) -> list[Cell]:
        own = [None if isinstance(x, float) and math.isnan(x) else x for x in row[:-1]]
        return [*own, *map(row.extras.get, extras)]

    write_table(path, [*PREDICTION_COLUMNS, *extras], map(cells, predictions))


def read_predictions(path: Path) -> list[Prediction]:
    extras = [name for name in read_header(path) if name not in PREDICTION_COLUMNS]
    names, predictions = [*PREDICTION_COLUMNS, *map(as_text, extras)], []
    for line, cells in read_columns(path, [*PREDICTION_COLUMNS, *extras]):
        row: dict[str, Any] = {
            name: as_number(cell, name, path, line) if name in NUMBER_COLUMNS else as_text(cell)
            for name, cell in zip(names, cells, strict=True)
        }
        own = [row.pop(name) for name in PREDICTION_COLUMNS]
        predictions.append(Prediction._make([*own, row]))
    return predictions
