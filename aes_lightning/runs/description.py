"""What a run says about itself before it trains: `run.json` and `config.yaml`."""

import json
from pathlib import Path
from typing import Any, Literal, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from aes_lightning.errors import DamageError, InputError
from aes_lightning.files import write_json, write_text
from aes_lightning.runs.names import CONFIG, RUN_FILE

_Content = TypeVar("_Content", bound=BaseModel)


class Code(BaseModel):
    version: str = ""
    source: str
    """A hash of the package's source files."""
    commit: str


class RunDescription(BaseModel):
    """The content of `run.json`."""

    format: Literal[1] = 1
    id: str
    row: str
    """Equal for runs that differ only in prompt, fold and seed."""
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
    """The code that began the run, if other code resumed it."""


def write_description(folder: Path, run: RunDescription) -> None:
    unused = set() if run.earlier_code else {"earlier_code"}
    write_json(folder / RUN_FILE, run.model_dump(mode="json", exclude=unused))


def read_description(folder: Path) -> RunDescription:
    return read_json(folder / RUN_FILE, RunDescription)


def write_config(folder: Path, config: dict[str, Any]) -> None:
    write_text(folder / CONFIG, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))


def read_config(folder: Path) -> dict[str, Any]:
    return dict(yaml.safe_load((folder / CONFIG).read_bytes()))


def read_json(path: Path, schema: type[_Content]) -> _Content:
    try:
        return schema.model_validate({**json.loads(path.read_bytes())})
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}"
        raise InputError(f"{path} is not from a run of this release ({cause}).") from error
    except (ValueError, TypeError) as error:
        raise DamageError(f"Cannot read {path}: it is not a JSON object.") from error
