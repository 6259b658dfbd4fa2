"""One scorer from several on the same essays: a mean of their raw scores, weighted on dev."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import nnls

from aes_lightning.data.predictions import Prediction
from aes_lightning.encoders import config_of
from aes_lightning.encoders.base import Encoder
from aes_lightning.encoders.composite.concat import Concat
from aes_lightning.encoders.composite.member import EnsembleMember
from aes_lightning.experiments.combine.members import MemberRun
from aes_lightning.heads.base import HeadOutput
from aes_lightning.heads.linear import LinearHead
from aes_lightning.scoring.decoding import Decoded, Decoder
from aes_lightning.scoring.held_out import HeldOut, numbers_of
from aes_lightning.scoring.intervals import Intervals
from aes_lightning.scoring.network import Network
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.text.readings import ReadingName

# The pull towards equal weights, in dev essays' worth: a few dozen cannot tell like models apart.
_PRIOR_ESSAYS = 5


class Ensemble(NamedTuple):
    scorer: Scorer
    rows: list[Prediction]
    weights: NDArray[np.float64]
    """`[traits, members]`"""


def ensemble_of(members: Sequence[MemberRun]) -> Ensemble:
    """From the members' recorded predictions, so that it needs no essays."""
    # It takes one member's flags and reading. Prose can still be found in plain text.
    first = min(members, key=lambda member: member.scorer.reading != "plain")
    traits = first.scorer.traits
    if len(members) == 1:
        return Ensemble(first.scorer, first.rows, np.ones((len(traits), 1)))
    human, dev = first.column("human"), first.in_dev
    raws = np.stack([member.column("raw") for member in members], axis=-1)
    weights = np.array([dev_weights(raws[dev, t], human[dev, t]) for t in range(len(traits))])
    mean = (raws * weights).sum(-1)
    positions = torch.tensor(
        np.stack([t.scale.to_unit(mean[:, c]) for c, t in enumerate(traits)], 1)
    )
    decoder = Decoder.rescaling(HeadOutput(positions[torch.from_numpy(dev)]), traits, human[dev])
    decoded = decoder.decode(HeadOutput(positions), traits)
    coverage = first.run.settings.get("coverage", 0.9)
    intervals = Intervals.calibrate(Decoded(*(x[dev] for x in decoded)), human[dev], coverage)
    hashes: list[Any] = [member.scorer.trained_on for member in members]
    scorer = replace(
        first.scorer,
        network=_network([member.scorer for member in members], weights, first.scorer.reading),
        trained_on=None if any(h is None for h in hashes) else np.unique(np.concatenate(hashes)),
        decoder=decoder,
        norms=None,
        intervals=None if set(intervals.margins) == {None} else intervals,
    )
    results = map(scorer.result, decoded.score.tolist(), decoded.raw.tolist(), repeat(()))
    given = (own for result in results for own in result.by_trait)
    rows = [row._replace(**numbers_of(own)) for row, own in zip(first.rows, given, strict=True)]
    scorer = replace(scorer, predictions=HeldOut.nameless(rows))
    return Ensemble(scorer, rows, weights)


def dev_weights(raws: NDArray, human: NDArray) -> NDArray[np.float64]:
    """Shares for `[essays, members]` scores: non-negative least squares, summing to one."""
    known, members = ~np.isnan(human), raws.shape[1]
    equal = np.full(members, 1 / members)
    if len(set(human[known])) < 2:
        return equal
    raws, human = raws[known] - raws[known].mean(0), human[known] - human[known].mean()
    pull = human.std() * np.sqrt(_PRIOR_ESSAYS)
    weights, _ = nnls(np.vstack([raws, pull * np.eye(members)]), np.append(human, pull * equal))
    return weights / weights.sum() if weights.any() else equal


def _network(scorers: Sequence[Scorer], weights: NDArray, reading: ReadingName) -> Network:
    parts = {f"{number:03}": _as_member(scorer, reading) for number, scorer in enumerate(scorers)}
    encoder = Concat(
        Concat.Settings(parts={k: config_of(part) for k, part in parts.items()}), **parts
    )
    head = LinearHead(encoder.width, scorers[0].network.head.categories)
    with torch.no_grad():
        head.linear.weight.copy_(torch.cat([torch.tensor(w).diag() for w in weights.T], dim=1))
        head.linear.bias.zero_()
    return Network(encoder, head).eval()


def _as_member(scorer: Scorer, reading: ReadingName) -> Encoder:
    encoder, head = scorer.network.encoder, scorer.network.head
    settings = EnsembleMember.Settings.model_validate(
        {
            "encoder": config_of(encoder),
            "head": {"name": head.name},
            "reading": None if scorer.reading == reading else scorer.reading,
        }
    )
    member = EnsembleMember(settings, encoder.fitted, head.categories)
    member.encoder.load_state_dict(encoder.state_dict())
    member.head.load_state_dict(head.state_dict())
    for column, (slope, intercept) in enumerate(scorer.decoder.lines):
        scale = scorer.traits[column].scale
        member.slope[column] = slope
        member.shift[column] = float(scale.to_unit(slope * scale.low + intercept))
    return member
