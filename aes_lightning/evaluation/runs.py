"""What a run folder says about itself."""

import json
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from aes_lightning.errors import InputError
from aes_lightning.scale import ScoreScale
from aes_lightning.training.folder import (
    METRICS,
    RUN_FILE,
)

_Content = TypeVar("_Content", bound=BaseModel)


class Code(BaseModel):
    source: str
    commit: str


class _Metrics(BaseModel):
    essays: dict[str, int] = {}
    scales: dict[str, Any] = {}


class Run(BaseModel):
    """`run.json`, and what the rest of the folder adds to it."""

    format: Literal[1] = 1
    id: str
    row: str
    data: str
    dataset: str
    split: str
    model: str
    variant: str
    pretrained_model: str | None
    prompts: list[str]
    fold: int
    seed: int
    settings: dict[str, Any]
    code: Code
    earlier_code: list[Code] = []

    folder: Path
    finished: bool
    test_essays: int | None
    dev_essays: int | None = None
    scales: dict[str, Any] = {}

    @property
    def scale(self) -> ScoreScale | None:
        """The main score's, where a finished run has one for all its prompts."""
        try:
            return ScoreScale(**next(iter(self.scales.values())))
        except (StopIteration, TypeError):
            return None

    @property
    def sources(self) -> str:
        """Of all the code that trained it, which is more than one if it was resumed by other."""
        return "+".join(code.source for code in (*self.earlier_code, self.code))

    @property
    def has_results(self) -> bool:
        """A run for a prompt with no graded essays finishes with none."""
        return self.finished and (self.test_essays if self.scores_test else self.dev_essays) != 0

    @property
    def scores_test(self) -> bool:
        return bool(self.settings.get("score_test", True))


def read_run(folder: Path) -> Run:
    finished = (folder / METRICS).exists()
    metrics = _read_json(folder / METRICS, _Metrics) if finished else _Metrics()
    more = {f"{part}_essays": metrics.essays.get(part) for part in ("dev", "test")}
    return _read_json(
        folder / RUN_FILE, Run, folder=folder, finished=finished, scales=metrics.scales, **more
    )


def _read_json(path: Path, schema: type[_Content], **more: Any) -> _Content:
    try:
        return schema.model_validate(json.loads(path.read_bytes()) | more)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}"
        raise InputError(f"{path} is not from a run of this release ({cause}).") from error
    except (ValueError, TypeError) as error:
        raise InputError(f"Cannot read {path}: it is not a JSON object.") from error
