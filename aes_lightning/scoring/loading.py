"""Opening a saved scorer."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast, get_args

import safetensors.torch

from aes_lightning.devices import Wish, choose_device
from aes_lightning.encoders import rebuild_encoder
from aes_lightning.errors import InputError, NotInstalledError
from aes_lightning.heads import HEADS
from aes_lightning.scoring import saved
from aes_lightning.scoring.by_prompt import AnyScorer, ByPrompt
from aes_lightning.scoring.flags.saved import rebuild_flagger
from aes_lightning.scoring.held_out import HeldOut
from aes_lightning.scoring.network import Network
from aes_lightning.scoring.plugins import require_packages
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.scoring.soundness import check_soundness

log = logging.getLogger(__name__)

_NEWER = "It may have been saved by a newer release; upgrade aes_lightning."


def load_scorer(path: Path) -> AnyScorer:
    """Open a `scorer/` folder, or the run folder that holds one."""
    folder = saved.scorer_folder(path)
    content, weights = saved.read_scorer(folder)
    with _building(folder):
        if "members" not in content:
            return _build(content, weights)
        checksums = saved.Members(**content).members
    return ByPrompt([_member(saved.member_folder(folder, n), c) for n, c in enumerate(checksums)])


def read_on(scorer: AnyScorer, device: str) -> None:
    """Let its frozen models that run in floats read essays there. All else stays on the CPU."""
    if device not in get_args(Wish):
        raise InputError(f"The device is auto, cpu or gpu, and not {device!r}.")
    members = scorer.members if isinstance(scorer, ByPrompt) else [scorer]
    parts = (part for member in members for part in member.network.modules())
    frozen: list[Any] = [part for part in parts if getattr(part, "name", None) == "frozen"]
    in_floats = [part for part in frozen if part.source.precision == "fp32"]
    for part in in_floats:
        choose_device(cast(Wish, device), key="device")  # A GPU that is missing is told of at once.
        part.reads_on = device
    if device == "gpu" and not in_floats:
        cause = "was trained in int8, and" if frozen else "has no frozen model, so it"
        log.warning(f"This scorer {cause} runs on the CPU, though a GPU was asked for.")


def _member(folder: Path, checksum: str) -> Scorer:
    content, weights = saved.read_scorer(folder, checksum)
    with _building(folder):
        return _build(content, weights)


@contextmanager
def _building(folder: Path) -> Iterator[None]:
    try:
        yield
    except NotInstalledError:
        raise
    # The libraries that build the parts have no one error for a wrong value.
    except Exception as error:
        cause = " ".join(str(error).split()[:25])
        raise InputError(f"Cannot use the scorer in {folder} ({cause}). {_NEWER}") from error


def _build(content: dict, weights: bytes) -> Scorer:
    require_packages(dict(content.get("packages", {})))
    description = saved.Description(**content)
    encoder = rebuild_encoder(description.encoder, description.fitted)
    categories = [trait.scale.categories for trait in description.traits]
    network = Network(encoder, HEADS[description.head.name](encoder.width, categories)).eval()
    state = safetensors.torch.load(weights)
    counts, columns = (saved.take_arrays(prefix, state) for prefix in (saved.FLAGS, saved.HELD_OUT))
    hashes = saved.take_arrays(saved.TRAINED_ON, state).get("hashes")
    network.load_state_dict(state)
    scorer = Scorer(
        network,
        description.traits,
        description.prompts,
        description.decoder,
        description.intervals,
        rebuild_flagger(description.flags, counts) if description.flags else None,
        HeldOut.unpacked(description.held_out, columns) if description.held_out else None,
        description.reading,
        hashes,
        {int(key): flags for key, flags in description.flagged.items()},
        norms=description.norms,
        language=description.language,
    )
    check_soundness(scorer)
    return scorer
