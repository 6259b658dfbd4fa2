"""Opening a saved scorer, and checking that its parts fit together."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray

from aes_lightning.core.essay import Essay
from aes_lightning.core.rubric import Rubric
from aes_lightning.devices import DeviceChoice, choose_device
from aes_lightning.encoders import rebuild_encoder
from aes_lightning.errors import InputError, NotInstalledError
from aes_lightning.heads import HEADS
from aes_lightning.registry import learner_class
from aes_lightning.scoring import saved
from aes_lightning.scoring.explanations import TraitNorms
from aes_lightning.scoring.flags.flagger import rebuild_flagger
from aes_lightning.scoring.flags.usage import PLACES, Usage
from aes_lightning.scoring.model import Model, Network
from aes_lightning.scoring.saved import unpack_predictions
from aes_lightning.scoring.scorer import AnyScorer, ByPrompt, Scorer
from aes_lightning.text.readings import READINGS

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
    if device not in get_args(DeviceChoice):
        raise InputError(f"The device is auto, cpu or gpu, and not {device!r}.")
    members = scorer.members if isinstance(scorer, ByPrompt) else [scorer]
    parts = (part for member in members for part in member.model.modules())
    frozen: list[Any] = [part for part in parts if getattr(part, "name", None) == "frozen"]
    in_floats = [part for part in frozen if part.source.precision == "fp32"]
    for part in in_floats:
        # A GPU that is missing is told of at once.
        choose_device(cast(DeviceChoice, device), key="device")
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
    saved.require_packages(dict(content.get("packages", {})))
    description = saved.Description(**content)
    state = safetensors.torch.load(weights)
    counts, columns = (saved.take_arrays(prefix, state) for prefix in (saved.FLAGS, saved.HELD_OUT))
    hashes = saved.take_arrays(saved.TRAINED_ON, state).get("hashes")
    scorer = Scorer(
        _build_model(description, state).eval(),
        Rubric(tuple(description.traits)),
        description.prompts,
        description.decoder,
        description.intervals,
        rebuild_flagger(description.flags, counts) if description.flags else None,
        unpack_predictions(description.held_out, columns) if description.held_out else None,
        description.reading,
        hashes,
        {int(key): flags for key, flags in description.flagged.items()},
        norms=description.norms,
        language=description.language,
        held_out_by=description.held_out_by,
    )
    _check_soundness(scorer)
    return scorer


def _build_model(description: saved.Description, state: dict[str, torch.Tensor]) -> Model:
    model: Model
    if description.learner is not None:
        model = learner_class(description.learner, Model)(**description.fitted)
        state = {key.removeprefix(saved.MODEL): tensor for key, tensor in state.items()}
    elif description.encoder is None or description.head is None:
        raise ValueError("it has no encoder or no head")
    else:
        encoder = rebuild_encoder(description.encoder, description.fitted)
        categories = [trait.scale.categories for trait in description.traits]
        model = Network(encoder, HEADS[description.head.name](encoder.width, categories))
    model.load_state_dict(state)
    return model


def _check_soundness(scorer: Scorer) -> None:
    """Refuse a scorer that would later raise an error, or give a wrong number.

    A checksum shows only that the files are as they were saved, perhaps by another program.
    """
    _check_decoding(scorer)
    if scorer.flagger is not None:
        _check_counts(scorer.flagger.usage)
        needs_cues = "sentence_order" in scorer.flagger.limits
        _require(not needs_cues or scorer.flagger.usage.placing is not None, "it has lost its cues")
    if scorer.norms:
        _check_norms(scorer.norms)


def _check_decoding(scorer: Scorer) -> None:
    """Score a trial essay without the flags or a network's encoder, which are slow to start."""
    _require(bool(scorer.prompts), "it has no prompt")
    for part in (scorer.decoder.lines, scorer.decoder.cuts, scorer.norms or ()):
        _require(len(part) in (0, len(scorer.traits)), "its parts differ in their number of traits")
    model, trial = scorer.model, READINGS["plain"]("A trial.")
    with torch.no_grad():
        if isinstance(model, Network):
            output = model.head(torch.zeros(1, model.encoder.width))
        else:
            output = model.predict([Essay("", trial.text, prompt=scorer.prompts[0])], scorer.rubric)
    [result] = replace(scorer, flagger=None).results([trial], output)
    numbers = np.array([(trait.raw, trait.score) for trait in result.by_trait], dtype=float)
    _require(np.isfinite(numbers).all(), "it gives no number")


def _check_counts(usage: Usage) -> None:
    classes = len(usage.commonest.keys) + len(usage.endings.keys) + 1
    tallies = [usage.words, usage.pairs, usage.commonest, usage.endings]
    shapes: list[tuple[NDArray, tuple[int, ...]]] = [(usage.class_pairs, (classes, classes))]
    if placing := usage.placing:
        tallies.append(placing.cues)
        shapes.append((placing.counts, (len(placing.cues.keys) + 1, PLACES)))
    shapes += [(array, (tally.counts.size,)) for tally in tallies for array in tally]
    _require(all(array.shape == shape for array, shape in shapes), "its flags' counts do not fit")


def _check_norms(norms: Sequence[TraitNorms]) -> None:
    widths = {len(trait.means) for trait in norms}
    widths |= {len(level.medians) for trait in norms for level in trait.levels}
    _require(len(widths) == 1, "its norms differ in their number of columns")


def _require(holds: bool | np.bool_, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
