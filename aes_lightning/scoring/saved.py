"""A scorer on disk: `scorer.json` and `weights.safetensors`. No pickle, no code, no essays."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch

from aes_lightning.encoders import rebuild_encoder
from aes_lightning.errors import InputError
from aes_lightning.files import fingerprint, replacing, write_json
from aes_lightning.heads import HEADS
from aes_lightning.scale import ScoreScale, Trait
from aes_lightning.scoring.decoding import Decoder
from aes_lightning.scoring.network import Network
from aes_lightning.scoring.scorer import Scorer

FORMAT = 1
DESCRIPTION = "scorer.json"
WEIGHTS = "weights.safetensors"


def save_scorer(scorer: Scorer, folder: Path) -> None:
    encoder = scorer.network.encoder
    state = {key: x.cpu().contiguous() for key, x in scorer.network.state_dict().items()}
    weights = safetensors.torch.save(state)
    description = {
        "format": FORMAT,
        "prompts": list(scorer.prompts),
        "traits": [asdict(trait) for trait in scorer.traits],
        "decoder": asdict(scorer.decoder),
        "head": {"name": scorer.network.head.name},
        "encoder": {"name": encoder.name} | encoder.settings.model_dump(mode="json"),
        "fitted": encoder.fitted,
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
        description = json.loads((folder / DESCRIPTION).read_bytes())
        if description["format"] > FORMAT:
            raise InputError(
                f"its format is {description['format']}, and this release reads up to {FORMAT}. "
                "Upgrade aes_lightning."
            )
        weights = (folder / WEIGHTS).read_bytes()
        if description.pop("checksum") != _checksum(description, weights):
            raise InputError("its files are damaged, or belong to different scorers.")
        return _build(description, weights)
    except InputError as error:
        raise InputError(f"Cannot open the scorer in {folder}: {error}") from error
    except (OSError, ValueError, KeyError, TypeError, RuntimeError) as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise InputError(f"The scorer in {folder} is damaged or incomplete ({cause}).") from error


def _checksum(description: dict[str, Any], weights: bytes) -> str:
    """Damage to a weight or to the vocabulary would otherwise just give other scores."""
    return fingerprint([description, hashlib.sha256(weights).hexdigest()])


def _build(description: dict[str, Any], weights: bytes) -> Scorer:
    traits = [Trait(t["name"], ScoreScale(**t["scale"])) for t in description["traits"]]
    encoder = rebuild_encoder(description["encoder"], description["fitted"])
    head = HEADS[description["head"]["name"]](encoder.width, [t.scale.categories for t in traits])
    network = Network(encoder, head).eval()
    network.load_state_dict(safetensors.torch.load(weights))
    return Scorer(network, traits, description["prompts"], Decoder(**description["decoder"]))
