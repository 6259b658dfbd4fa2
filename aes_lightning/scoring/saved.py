"""A scorer on disk: `scorer.json` and `weights.safetensors`. No pickle, no code, no essays.

One that differs by prompt has a `scorer.json` that lists its members, and a folder for each.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from pydantic import Field

from aes_lightning.encoders import rebuild_encoder
from aes_lightning.errors import InputError, NotInstalledError
from aes_lightning.files import fingerprint, replacing, write_json
from aes_lightning.heads import HEADS, HeadSettings
from aes_lightning.scale import Trait
from aes_lightning.schema import Schema
from aes_lightning.scoring.by_prompt import AnyScorer, ByPrompt
from aes_lightning.scoring.decoding import Decoder
from aes_lightning.scoring.flags.saved import SavedReviewer, describe_reviewer, rebuild_reviewer
from aes_lightning.scoring.intervals import Intervals
from aes_lightning.scoring.network import Network
from aes_lightning.scoring.scorer import Scorer

FORMAT = 2
DESCRIPTION = "scorer.json"
WEIGHTS = "weights.safetensors"
# Before the names of the tensors that belong to the flags, and not to the network.
_FLAGS = "flags."
_NEWER = "It may have been saved by a newer release; upgrade aes_lightning."


class Description(Schema):
    """Strict, so that what a later release adds is refused here and not passed over."""

    format: int
    made_with: dict[str, str]
    """The versions of this package, and of those that turn text into tokens and rate words."""
    prompts: list[str]
    traits: list[Trait]
    decoder: Decoder
    head: HeadSettings
    encoder: dict[str, Any]
    fitted: dict[str, Any]
    # From format 2 on.
    intervals: Intervals | None = None
    flags: SavedReviewer | None = None


class Members(Schema):
    format: int
    members: list[str] = Field(min_length=1)
    """Their checksums, so that no member can be swapped for another run's."""


def save_scorer(scorer: AnyScorer, folder: Path) -> None:
    if isinstance(scorer, Scorer):
        _save_one(scorer, folder)
    else:
        members = [_save_one(m, _member_folder(folder, n)) for n, m in enumerate(scorer.members)]
        _write_description({"format": FORMAT, "members": members}, b"", folder)


def _member_folder(folder: Path, number: int) -> Path:
    return folder / f"member-{number}"


def _save_one(scorer: Scorer, folder: Path) -> str:
    encoder = scorer.network.encoder
    state = {key: x.cpu().contiguous() for key, x in scorer.network.state_dict().items()}
    flags, counts = describe_reviewer(scorer.reviewer) if scorer.reviewer else (None, {})
    state |= {_FLAGS + key: torch.tensor(array) for key, array in counts.items()}
    weights = safetensors.torch.save(state)
    description = {
        "format": FORMAT,
        "made_with": {
            name: version(name) for name in ("aes_lightning", "ftfy", "nltk", "wordfreq")
        },
        "prompts": list(scorer.prompts),
        "traits": [asdict(trait) for trait in scorer.traits],
        "decoder": asdict(scorer.decoder),
        "head": {"name": scorer.network.head.name},
        "encoder": {"name": encoder.name} | encoder.settings.model_dump(mode="json"),
        "fitted": encoder.fitted,
        "intervals": scorer.intervals and asdict(scorer.intervals),
        "flags": flags and flags.model_dump(mode="json"),
    }
    with replacing(folder / WEIGHTS) as scratch:
        scratch.write_bytes(weights)
    return _write_description(description, weights, folder)


def _write_description(description: dict[str, Any], weights: bytes, folder: Path) -> str:
    checksum = _checksum(description, weights)
    write_json(folder / DESCRIPTION, {"checksum": checksum} | description)
    return checksum


def load_scorer(path: Path) -> AnyScorer:
    """Open a `scorer/` folder, or the run folder that holds one."""
    folder = path / "scorer" if (path / "scorer").is_dir() else path
    if not (folder / DESCRIPTION).is_file():
        raise InputError(
            f"There is no scorer in {path}: it has no {DESCRIPTION}. "
            "Name the folder of a finished run, or its scorer/ folder."
        )
    content, weights = _read(folder)
    with _building(folder):
        if "members" not in content:
            return _build(Description(**content), weights)
        checksums = Members(**content).members
    return ByPrompt([_load_member(_member_folder(folder, n), c) for n, c in enumerate(checksums)])


def _load_member(folder: Path, checksum: str) -> Scorer:
    content, weights = _read(folder, checksum)
    with _building(folder):
        return _build(Description(**content), weights)


def _read(folder: Path, expected: str | None = None) -> tuple[dict[str, Any], bytes]:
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
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The scorer in {folder} is damaged or incomplete ({error}).") from error
    return content, weights


@contextmanager
def _building(folder: Path) -> Iterator[None]:
    try:
        yield
    except NotInstalledError:
        raise
    except (ValueError, TypeError, KeyError, RuntimeError, safetensors.SafetensorError) as error:
        cause = " ".join(str(error).split()[:25])
        raise InputError(f"Cannot use the scorer in {folder} ({cause}). {_NEWER}") from error


def _checksum(description: dict[str, Any], weights: bytes) -> str:
    """Damage to a weight or to the vocabulary would otherwise just give other scores."""
    return fingerprint([description, hashlib.sha256(weights).hexdigest()])


def _build(description: Description, weights: bytes) -> Scorer:
    encoder = rebuild_encoder(description.encoder, description.fitted)
    categories = [trait.scale.categories for trait in description.traits]
    network = Network(encoder, HEADS[description.head.name](encoder.width, categories)).eval()
    state = safetensors.torch.load(weights)
    of_flags = [key for key in state if key.startswith(_FLAGS)]
    counts = {key.removeprefix(_FLAGS): state.pop(key).numpy() for key in of_flags}
    network.load_state_dict(state)
    reviewer = rebuild_reviewer(description.flags, counts) if description.flags else None
    return Scorer(
        network,
        description.traits,
        description.prompts,
        description.decoder,
        description.intervals,
        reviewer,
    )
