"""A scorer on disk: `scorer.json` and `weights.safetensors`. No pickle, no code, no essays."""

import hashlib
import json
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from aes_lightning.encoders import rebuild_encoder
from aes_lightning.errors import InputError
from aes_lightning.files import fingerprint, replacing, write_json
from aes_lightning.heads import HEADS, HeadSettings
from aes_lightning.scale import Trait
from aes_lightning.schema import Schema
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


def save_scorer(scorer: Scorer, folder: Path) -> None:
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
    write_json(folder / DESCRIPTION, {"checksum": _checksum(description, weights)} | description)


def load_scorer(path: Path) -> Scorer:
    """Open a `scorer/` folder, or the run folder that holds one."""
    folder = path / "scorer" if (path / "scorer").is_dir() else path
    if not (folder / DESCRIPTION).is_file():
        raise InputError(
            f"There is no scorer in {path}: it has no {DESCRIPTION}. "
            "Name the folder of a finished run, or its scorer/ folder."
        )
    try:
        content = json.loads((folder / DESCRIPTION).read_bytes())
        if content["format"] > FORMAT:
            raise InputError(
                f"The scorer in {folder} has format {content['format']}, and this release reads up "
                f"to {FORMAT}. Upgrade aes_lightning."
            )
        weights = (folder / WEIGHTS).read_bytes()
        if content.pop("checksum") != _checksum(content, weights):
            raise ValueError("its files do not match their checksum")
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The scorer in {folder} is damaged or incomplete ({error}).") from error
    try:
        return _build(Description(**content), weights)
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
