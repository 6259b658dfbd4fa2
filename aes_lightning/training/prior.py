"""Weights that were learned on other essays, from which a fit on few essays starts.

The shipped ones were fitted on the Hewlett Foundation's ASAP essays (2012), by `make prior`.
"""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from scipy import sparse

from aes_lightning.encoders import Encoder
from aes_lightning.encoders.composite import side_by_side
from aes_lightning.encoders.features import Features
from aes_lightning.encoders.meaning import Meaning
from aes_lightning.encoders.pretrained.frozen import detectors_in
from aes_lightning.errors import InputError
from aes_lightning.files import expand_home, fingerprint
from aes_lightning.heads import LinearHead
from aes_lightning.scoring.flags.flagger import Flagger
from aes_lightning.scoring.loading import load_scorer
from aes_lightning.scoring.model import Network
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.text.phrases import counted
from aes_lightning.text.words import FEWEST_ESSAY_WORDS
from aes_lightning.training.settings.schema import Recipe

log = logging.getLogger(__name__)

SHIPPED = Path(__file__).with_name("prior.safetensors")
# ASAP's writers make few errors of grammar, and its graders go by other things. Where a class makes
# many, as learners of English do, they decide most of a grade. These are the detector's rates in a
# typical essay, and the share of the prior that the rate takes at each.
_RATES, _SHARES = (0.032, 0.044), (0, 0.6)
# Length carries over to a new task better than the rest. This much is added, for a spread of 1.
_MORE_LENGTH = 0.24
# Of the prior's scores with that. It is alike in all pools, since their columns are standardised.
_SPREAD = 0.87
_OF_ANSWERS = "the model answer"
# Their weights beside the prior for essays. Few good essays say just what a model one does.
_MODEL_ANSWER_IN_ESSAYS, _POINTS_IN_ESSAYS = 0.1, 0.5


class Pooled(Protocol):
    """What decides which prior suits a pool of essays."""

    @property
    def hashes(self) -> NDArray[np.int64]: ...

    @property
    def flagger(self) -> Flagger: ...

    @property
    def median_words(self) -> float: ...


class Prior(NamedTuple):
    name: str
    weights: NDArray[np.float64]
    """The `[traits, width]` weights, on the columns of the encoder that it is for."""
    trained_on: Sequence[int] = ()
    """The hashes of the user's own essays that shaped it, and so shape a fit that starts there."""
    is_trusted: bool = False
    """Whether it is the teacher's own word on what is right, which a few grades seldom overrule."""


def part_name(encoder: Encoder, reading: str) -> str:
    """Name an encoder as a prior knows it, so that its weights are never put on another."""
    return fingerprint([encoder.identity, reading])


def may_have_prior(recipe: Recipe, pool: Pooled) -> bool:
    """Say whether there is a prior to look for, which is known before any essay is encoded."""
    if recipe.prior != "auto":
        return recipe.prior != "none"
    # The shipped prior's shortest essays have a median of 87 words, and it knows nothing of facts.
    return pool.flagger.language == "en" and pool.median_words >= FEWEST_ESSAY_WORDS


def find_prior(
    recipe: Recipe, pool: Pooled, encoder: Encoder, graded: NDArray[np.intp], traits: Sequence[str]
) -> Prior | None:
    """Find the prior that the recipe asks for. `graded` are rows of the pool."""
    if not may_have_prior(recipe, pool):
        return None
    if recipe.prior != "auto":
        return _of_scorer(expand_home(recipe.prior), recipe, pool, encoder, graded, traits)
    return _shipped(pool, encoder, recipe.reading, len(traits))


def with_answers(
    prior: Prior | None, pool: Pooled, encoder: Encoder, vectors: sparse.csr_array, traits: int
) -> Prior | None:
    """Add to a prior what the model answers and marking points say, if the encoder reads any."""
    parts = side_by_side(encoder)
    if (meaning := next((part for part in parts if isinstance(part, Meaning)), None)) is None:
        return prior
    blocks = [meaning.prior_weights() if p is meaning else np.zeros(p.width) for p in parts]
    weights = standardised(np.tile(np.concatenate(blocks), (traits, 1)), vectors)
    is_short = pool.median_words < FEWEST_ESSAY_WORDS
    if prior is None and not is_short:
        prior = length_prior(encoder, traits)
    if prior is None:
        return Prior(_OF_ANSWERS, weights, is_trusted=True)
    if not is_short:
        weights *= _POINTS_IN_ESSAYS if meaning.question.points else _MODEL_ANSWER_IN_ESSAYS
    weights += standardised(prior.weights, vectors)
    return prior._replace(name=f"{prior.name}, and {_OF_ANSWERS}", weights=weights)


def standardised(weights: NDArray[np.float64], vectors: sparse.csr_array) -> NDArray[np.float64]:
    """Scale `[traits, width]` weights so that their scores have a spread of 1 over a pool."""
    spreads = (vectors @ weights.T.astype(np.float32)).std(0)
    return weights / np.where(spreads > 0, spreads, np.inf)[:, None]


def _shipped(pool: Pooled, encoder: Encoder, reading: str, traits: int) -> Prior | None:
    """Read the shipped weights: for each model a row from all sets, and one without each set."""
    with safe_open(SHIPPED, "numpy") as file:
        parts_of = json.loads(file.metadata()["parts"])
        # A 32-bit hash matches by chance once in a million essays.
        matches = np.isin(file.get_tensor("essays"), pool.hashes.astype(np.int32)).sum(1)
        sets = np.flatnonzero(matches > len(pool.hashes) / 1000) + 1
        if len(sets) > 1:
            log.info("No prior: these essays are from several of the sets that it was fitted on.")
            return None
        row = int(sets[0]) if len(sets) else 0
        for model, names in parts_of.items():
            parts = {
                name: (file.get_tensor(f"{model}.{name}.keys"), file.get_tensor(f"{model}.{name}"))
                for name in names
            }
            if (weights := _on_columns(parts, encoder, reading)) is not None:
                name = f"ASAP without set {row}" if row else "ASAP"
                return Prior(name, np.tile(_for_its_class(weights[row], encoder), (traits, 1)))
    return None


def _for_its_class(weights: NDArray[np.float64], encoder: Encoder) -> NDArray[np.float64]:
    """With a detector, lean on length in a class with few errors, and on errors where many."""
    for column, detector in detectors_in(encoder).items():
        share = np.interp(detector.usual_rate, _RATES, _SHARES)
        weights = (1 - share) * (weights + _MORE_LENGTH * _on_length(encoder))
        weights[column] = -share * _SPREAD / detector.weight
    return weights


def length_prior(encoder: Encoder, traits: int) -> Prior | None:
    """Take a longer essay for a better one, which is all that is known where no prior applies."""
    weights = _on_length(encoder)
    return Prior("length", np.tile(weights, (traits, 1))) if weights.any() else None


def _on_length(encoder: Encoder) -> NDArray[np.float64]:
    """Give weights that score by length with a spread of 1, or zeros if no feature measures it."""
    weights, start = np.zeros(encoder.width), 0
    for part in side_by_side(encoder):
        if isinstance(part, Features):
            weights[start + part.measures.index("root_characters")] = 1 / part.factor
        start += part.width
    return weights


def _of_scorer(
    path: Path,
    recipe: Recipe,
    pool: Pooled,
    encoder: Encoder,
    graded: NDArray[np.intp],
    traits: Sequence[str],
) -> Prior:
    scorer = load_scorer(path)
    weights = _weights_of(scorer, encoder, recipe) if isinstance(scorer, Scorer) else None
    if weights is None or not isinstance(scorer, Scorer) or scorer.trained_on is None:
        raise InputError(
            f"The scorer in {path} cannot be a prior for {recipe.model}: it has another model, or "
            "reads essays in another way. Train with its model, or train it again."
        )
    if seen := int(np.isin(pool.hashes[graded], scorer.trained_on).sum()):
        raise InputError(
            f"The scorer in {path} was trained on {counted(seen, 'essay')} of these, so as a prior "
            "it would flatter the figures. To add graded essays, train on all their files together."
        )
    names = scorer.rubric.names
    rows = [names.index(trait) if trait in names else 0 for trait in traits]
    return Prior("an earlier scorer", weights[rows], scorer.trained_on.tolist())


def _weights_of(scorer: Scorer, encoder: Encoder, recipe: Recipe) -> NDArray[np.float64] | None:
    network = scorer.model
    if not isinstance(network, Network) or not isinstance(head := network.head, LinearHead):
        return None
    leaves = side_by_side(network.encoder)
    blocks = head.linear.weight.detach().split([leaf.width for leaf in leaves], dim=1)
    parts = {}
    for leaf, block in zip(leaves, blocks, strict=True):
        # That was for its own question.
        if isinstance(leaf, Meaning):
            continue
        if (keys := leaf.column_keys()) is None:
            return None
        different, places, counts = keys.unique(return_inverse=True, return_counts=True)
        means = block.new_zeros(len(block), len(different)).index_add(1, places, block) / counts
        parts[part_name(leaf, scorer.reading)] = different.numpy(), means.numpy()
    return _on_columns(parts, encoder, recipe.reading)


def _on_columns(
    parts: dict[str, tuple[NDArray, NDArray]], encoder: Encoder, reading: str
) -> NDArray[np.float64] | None:
    """Lay each part's `[rows, keys]` weights on an encoder's columns. None if it lacks a part."""
    leaves = [(part_name(leaf, reading), leaf) for leaf in side_by_side(encoder)]
    if not parts.keys() <= dict(leaves).keys():
        return None
    rows, blocks = len(next(iter(parts.values()))[1]), []
    for name, leaf in leaves:
        block = np.zeros((rows, leaf.width))
        if name in parts and (columns := leaf.column_keys()) is not None:
            keys, weights = parts[name]
            known = np.isin(columns.numpy(), keys)
            block[:, known] = weights[:, keys.searchsorted(columns.numpy()[known])]
        blocks.append(block)
    return np.hstack(blocks)
