"""That a scorer's parts fit together, so that a faulty one is refused as it is opened.

A checksum shows only that the files are as they were saved, and another program may have saved
them. Each check raises an error where scoring would later have raised one, or given a wrong number.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray

from aes_lightning.data.predictions import NUMBER_COLUMNS
from aes_lightning.scoring.explanations.norms import TraitNorms
from aes_lightning.scoring.flags.sentence_order import PLACES
from aes_lightning.scoring.flags.usage import Usage
from aes_lightning.scoring.held_out import HeldOut
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.text.readings import READINGS


def check_soundness(scorer: Scorer) -> None:
    _check_decoding(scorer)
    if scorer.predictions is not None:
        _check_held_out(scorer.predictions)
    if scorer.flagger is not None:
        _check_counts(scorer.flagger.usage)
        needs_cues = "sentence_order" in scorer.flagger.limits
        _require(not needs_cues or scorer.flagger.usage.placing is not None, "it has lost its cues")
    if scorer.norms:
        _check_norms(scorer.norms)


def _check_decoding(scorer: Scorer) -> None:
    """By a trial that leaves out the encoder and the flags, which are slow to start."""
    _require(bool(scorer.prompts), "it has no prompt")
    for own in (scorer.decoder.lines, scorer.decoder.cuts, scorer.norms or ()):
        _require(len(own) in (0, len(scorer.traits)), "its parts differ in their number of traits")
    with torch.no_grad():
        output = scorer.network.head(torch.zeros(1, scorer.network.encoder.width))
    [result] = replace(scorer, flagger=None).results([READINGS["plain"]("A trial.")], output)
    numbers = np.array([(own.raw, own.score) for own in result.by_trait], dtype=float)
    _require(np.isfinite(numbers).all(), "it gives no number")


def _check_held_out(predictions: HeldOut) -> None:
    rows = predictions.columns["raw"].size
    for name, column in predictions.columns.items():
        is_of_its_kind = column.dtype == (float if name in NUMBER_COLUMNS else object)
        _require(is_of_its_kind and column.shape == (rows,), f"its held-out {name} is malformed")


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
    rows = [row for own in norms for row in (own.means, *(level.medians for level in own.levels))]
    _require(len(set(map(len, rows))) == 1, "its norms differ in their number of columns")


def _require(holds: bool | np.bool_, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
