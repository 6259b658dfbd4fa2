"""`metrics.json`, which is written last and so says that a run is finished."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from aes_lightning.files import write_json
from aes_lightning.runs.description import read_json
from aes_lightning.runs.names import METRICS


class _Metrics(BaseModel):
    model_config = ConfigDict(extra="allow")

    essays: dict[str, int] = {}
    scales: dict[str, Any] = {}


def write_metrics(folder: Path, metrics: dict[str, Any]) -> None:
    write_json(folder / METRICS, metrics)


def read_metrics(folder: Path) -> dict[str, Any]:
    return read_json(folder / METRICS, _Metrics).model_dump(exclude_unset=True)
