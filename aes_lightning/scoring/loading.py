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
from aes_lightning.core.rubric import NO_QUESTION, Rubric
from aes_lightning.devices import DeviceChoice, choose_device
from aes_lightning.encoders import rebuild_encoder
from aes_lightning.errors import InputError, NotInstalledError
from aes_lightning.registry import learner_class
from aes_lightning.scoring import saved
from aes_lightning.scoring.by_prompt import AnyScorer, ByPrompt
from aes_lightning.scoring.by_question import ByQuestion, Questions
from aes_lightning.scoring.explanations import TraitNorms
from aes_lightning.scoring.flags.flagger import rebuild_flagger
from aes_lightning.scoring.flags.usage import PLACES, Usage
from aes_lightning.scoring.model import Model, Network
from aes_lightning.scoring.outside_code import check_code, require_parts
from aes_lightning.scoring.saved import unpack_predictions
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.text.readings import READINGS

log = logging.getLogger(__name__)

_NEWER = "It may have been saved by a newer release; upgrade aes_lightning."


def load_scorer(path: Path) -> AnyScorer:
    """Open a `scorer/` folder, or the run folder that holds one."""
    folder = saved.scorer_folder(path)
    content, weights = saved.read_scorer(folder)
    if "members" not in content:
        return _opened(folder, content, weights, [])
    with _building(folder):
        listing = (Questions if "questions" in content else saved.Members)(**content)
    members: list[Scorer] = []
    for number, checksum in enumerate(listing.members):
        inner = saved.member_folder(folder, number)
        members.append(_opened(inner, *saved.read_scorer(inner, checksum), members))
    if isinstance(listing, Questions):
        with _building(folder):
            return ByQuestion(members, listing.questions, listing.causes)
    return ByPrompt(members)


def models_of(scorer: AnyScorer) -> list[Model]:
    return [each.model for each in (scorer.members if isinstance(scorer, ByPrompt) else [scorer])]


def read_on(scorer: AnyScorer, device: str) -> None:
    """Let its models run there. Under `auto`, one that a GPU would not speed stays on the CPU."""
    if device not in get_args(DeviceChoice):
        raise InputError(f"The device is auto, cpu or gpu, and not {device!r}.")
    choice = cast(DeviceChoice, device)
    models = models_of(scorer)
    parts = (part for model in models for part in model.modules())
    frozen: list[Any] = [part for part in parts if getattr(part, "name", None) == "frozen"]
    in_floats = [part for part in frozen if part.source.precision == "fp32"]
    networks = [model for model in models if isinstance(model, Network)]
    if choice == "auto":
        networks = [n for n in networks if any(w.requires_grad for w in n.encoder.parameters())]
    # A GPU that is missing is told of at once.
    chosen = choose_device(choice, key="device") if in_floats or networks else "cpu"
    for part in in_floats:
        part.reads_on = choice
    if chosen != "cpu":
        copies: dict[int, Any] = {}
        for network in networks:
            network.run_on(chosen, copies)
    if choice == "gpu" and len(in_floats) < len(frozen):
        log.warning("This scorer's frozen model was trained in int8, so that runs on the CPU.")
    if choice == "gpu" and len(networks) < len(models):
        log.warning("This scorer has a learner's own kind of model, which runs on the CPU.")


def _opened(folder: Path, content: dict, weights: bytes, earlier: Sequence[Scorer]) -> Scorer:
    with _building(folder):
        require_parts(
            dict(content.get("packages", {})), (content.get("code") or {}).get("hashes", ())
        )
        description = saved.Description(**content)
        scorer = _build(description, weights, earlier)
    if description.code and isinstance(scorer.model, Network):
        check_code(description.code, scorer.model, folder)
    if "int8" in description.made_with:
        _check_rounding(description.made_with, saved.rounding_of(scorer.model), folder)
    return scorer


def _check_rounding(then: dict[str, str], now: dict[str, str], folder: Path) -> None:
    if now and now["int8"] != then["int8"]:
        release = then.get("onnxruntime")
        cause = "on another kind of processor"
        if release != now["onnxruntime"]:
            cause = f"with onnxruntime {release}, and this is {now['onnxruntime']}"
        log.warning(
            f"The scorer in {folder} was made {cause}, which rounds differently. About one score "
            "in 100 may differ by a step from what it gave there. For the same scores, score as "
            "it was made, or train it again here."
        )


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


def _build(description: saved.Description, weights: bytes, earlier: Sequence[Scorer]) -> Scorer:
    shared = None if description.encoder_of is None else earlier[description.encoder_of].model
    state = safetensors.torch.load(weights)
    counts, columns = (saved.take_arrays(prefix, state) for prefix in (saved.FLAGS, saved.HELD_OUT))
    hashes = saved.take_arrays(saved.TRAINED_ON, state).get("hashes")
    scorer = Scorer(
        _build_model(description, state, shared).eval(),
        Rubric(tuple(description.traits), question=description.question or NO_QUESTION),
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


def _build_model(
    description: saved.Description, state: dict[str, torch.Tensor], shared: Model | None
) -> Model:
    model: Model
    if description.learner is not None:
        model = learner_class(description.learner, Model)(**description.fitted)
        state = {key.removeprefix(saved.MODEL): tensor for key, tensor in state.items()}
    elif description.encoder is None or description.head is None:
        raise ValueError("it has no encoder or no head")
    else:
        if isinstance(shared, Network):
            encoder = shared.encoder
            state |= encoder.state_dict(prefix="encoder.")
        else:
            encoder = rebuild_encoder(description.encoder, description.fitted)
        categories = [trait.scale.categories for trait in description.traits]
        model = Network(encoder, description.head.build(encoder.width, categories))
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
