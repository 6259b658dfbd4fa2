"""A scorer on disk: `scorer.json` and `weights.safetensors`. No pickle, no code, no essays.

One that differs by prompt has a `scorer.json` that lists its members, and a folder for each.
"""

import hashlib
import json
from collections.abc import Mapping
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor

from aes_lightning.core.results import NUMBER_COLUMNS, PREDICTION_COLUMNS, Prediction, Predictions
from aes_lightning.core.rubric import Question, Trait
from aes_lightning.errors import DamageError, InputError, message_of
from aes_lightning.files import fingerprint, remove, replacing, together, write_json
from aes_lightning.heads import HeadSettings
from aes_lightning.outputs import check_not_awaiting_grades
from aes_lightning.registry import Schema
from aes_lightning.scoring.chance import HeldOutBy
from aes_lightning.scoring.decoding import Decoder, Intervals
from aes_lightning.scoring.explanations import TraitNorms
from aes_lightning.scoring.flags.flagger import SavedFlagger
from aes_lightning.scoring.outside_code import OutsideCode
from aes_lightning.text.readings import ReadingName

# A scorer is written as format 3, unless it needs one of format 4's keys.
FORMAT, NETWORK_FORMAT = 4, 3
DESCRIPTION = "scorer.json"
WEIGHTS = "weights.safetensors"
# Before the names of the tensors that are not a network's.
FLAGS, HELD_OUT, TRAINED_ON, MODEL = "flags.", "held_out.", "trained_on.", "model."

# No score comes near it, and its square is still a number.
_LARGEST = 1e100
_KEYS_OF_FORMAT_4 = {"learner", "held_out_by", "code", "encoder_of", "question"}
_TRAIT_KEYS_OF_FORMAT_4 = ("weight", "levels")


def versions() -> dict[str, str]:
    names = ("aes_lightning", "ftfy", "icu4py", "lxml", "nltk", "wordfreq")
    return {name: version(name) for name in names}


def rounding_of(model: torch.nn.Module) -> dict[str, str]:
    """Record how this computer rounds, if the model has a part in int8."""
    has_int8 = any(getattr(part, "uses_int8", False) for part in model.modules())
    if not has_int8 or not find_spec("onnxruntime"):
        return {}
    from aes_lightning.encoders.pretrained.int8 import arithmetic

    return {"onnxruntime": version("onnxruntime"), "int8": arithmetic()}


def format_for(model: torch.nn.Module) -> int:
    """Give the earliest format that holds a model. A part that is new says that it needs 4."""
    is_new = any(getattr(part, "needs_format_4", False) for part in model.modules())
    return FORMAT if is_new else NETWORK_FORMAT


class Description(Schema):
    """The content of `scorer.json`. What a later release adds is refused, not passed over."""

    format: int = NETWORK_FORMAT
    made_with: dict[str, str] = Field(default_factory=versions)
    """The versions of this package, and of those that read text, split it and rate words.

    With a model in int8, also ONNX Runtime's, and a hash of how it rounded.
    """
    prompts: list[str]
    traits: list[Trait]
    decoder: Decoder
    head: HeadSettings | None = None
    encoder: dict[str, Any] | None = None
    fitted: dict[str, Any]
    """What the encoder, or a learner's own model, is rebuilt from."""
    # From format 2 on.
    intervals: Intervals | None = None
    flags: SavedFlagger | None = None
    # From format 3 on.
    packages: dict[str, str] = Field(default_factory=dict)
    """The outside package of each encoder or head that is not ours."""
    reading: ReadingName = "plain"
    language: str | None = Field(default=None, pattern="^[a-z]{2,3}$")
    norms: list[TraitNorms] | None = None
    held_out: dict[str, list[str]] | None = None
    flagged: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    # From format 4 on.
    learner: str | None = None
    """The learner whose own model stands in place of an encoder and a head."""
    held_out_by: HeldOutBy | None = None
    """Given only where its other parts would suggest another answer."""
    code: OutsideCode | None = None
    encoder_of: int | None = Field(default=None, ge=0)
    """For a member that shares its encoder: the earlier member that has its weights."""
    question: Question | None = None


class Members(Schema):
    """The content of `scorer.json` for a scorer that differs by prompt."""

    format: int = NETWORK_FORMAT
    members: list[str] = Field(min_length=1)
    """Their checksums, so that no member can be swapped for another run's."""


def as_tensors(prefix: str, arrays: Mapping[str, NDArray]) -> dict[str, Tensor]:
    return {prefix + name: torch.tensor(array) for name, array in arrays.items()}


def take_arrays(prefix: str, tensors: dict[str, Tensor]) -> dict[str, NDArray]:
    """Remove from `tensors` what `as_tensors` put there, and give it back."""
    keys = [key for key in tensors if key.startswith(prefix)]
    return {key.removeprefix(prefix): tensors.pop(key).numpy() for key in keys}


def scorer_folder(path: Path) -> Path:
    """Find the scorer in a `scorer/` folder, or in the run folder that holds one."""
    folder = path / "scorer" if (path / "scorer").is_dir() else path
    if not (folder / DESCRIPTION).is_file():
        check_not_awaiting_grades(path)
        raise InputError(
            f"There is no scorer in {path}: it has no {DESCRIPTION}. "
            "Name the folder of a finished run, or its scorer/ folder."
        )
    return folder


def member_folder(folder: Path, number: int) -> Path:
    return folder / f"member-{number}"


def write_scorer(
    folder: Path, description: Description | Members, tensors: Mapping[str, Tensor]
) -> str:
    """Write a scorer's files, and give their checksum."""
    # Opening a run folder finds the run's own scorer, so one saved beside that would be ignored.
    if (folder / "scorer" / DESCRIPTION).exists():
        raise InputError(f"{folder} is a run folder, with a scorer of its own. Name another.")
    weights, members = b"", 0
    with together():
        if isinstance(description, Description):
            weights = safetensors.torch.save({k: x.cpu().contiguous() for k, x in tensors.items()})
            with replacing(folder / WEIGHTS) as scratch:
                scratch.write_bytes(weights)
        else:
            members = len(description.members)
            if (folder / DESCRIPTION).exists():
                remove(folder / WEIGHTS)
        # An earlier scorer may have had more members.
        while (member_folder(folder, members) / DESCRIPTION).exists():
            remove(member_folder(folder, members))
            members += 1
        content = _in_earliest_format(description.model_dump(mode="json"))
        checksum = _checksum(content, weights)
        write_json(folder / DESCRIPTION, {"checksum": checksum} | content)
    return checksum


def _in_earliest_format(content: dict[str, Any]) -> dict[str, Any]:
    """Leave out format 4's keys where none is used, so that earlier releases can open it."""
    needs_4 = content["format"] == FORMAT or len(content.get("head") or ()) > 1
    for trait in content.get("traits", ()):
        for key in _TRAIT_KEYS_OF_FORMAT_4:
            if trait[key]:
                needs_4 = True
            else:
                del trait[key]
    if needs_4 or any(content.get(key) is not None for key in _KEYS_OF_FORMAT_4):
        return content | {"format": FORMAT}
    return {key: content[key] for key in content if key not in _KEYS_OF_FORMAT_4}


def check_scorer(folder: Path, expected: str | None = None) -> None:
    """Check that a scorer's files and its members' are whole, without building it."""
    content, _ = read_scorer(folder, expected)
    for number, checksum in enumerate(content.get("members", ())):
        check_scorer(member_folder(folder, number), checksum)


def read_scorer(folder: Path, expected: str | None = None) -> tuple[dict[str, Any], bytes]:
    """Read the description and the weights. `expected` is the checksum that they must have."""
    try:
        content = json.loads((folder / DESCRIPTION).read_bytes())
        if content["format"] > FORMAT:
            raise InputError(
                f"The scorer in {folder} has format {content['format']}, and this release reads up "
                f"to {FORMAT}. Upgrade aes_lightning."
            )
        weights = b"" if "members" in content else (folder / WEIGHTS).read_bytes()
        checksum = content.pop("checksum")
        if checksum != _checksum(content, weights) or expected not in (None, checksum):
            raise ValueError("its files do not match their checksum")
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        cause = message_of(error).rstrip(".")
        raise DamageError(f"The scorer in {folder} is damaged or incomplete ({cause}).") from error
    return content, weights


def _checksum(description: dict[str, Any], weights: bytes) -> str:
    """Hash both files, since damage to a weight or a word would just give other scores."""
    return fingerprint([description, hashlib.sha256(weights).hexdigest()])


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
        is_whole = column.dtype == kind and column.shape == (arrays["raw"].size,)
        if not is_whole or (kind is float and (abs(column) > _LARGEST).any()):
            raise ValueError(f"its held-out {name} is malformed")
        columns.append(column.tolist())
    return Predictions(Prediction._make((*cells, {})) for cells in zip(*columns, strict=True))
