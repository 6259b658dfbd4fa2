"""How well a scorer agrees with its grader, how sure that is, and what more grading would bring."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from aes_lightning.metrics.agreement import kappa
from aes_lightning.scoring.decoding import Decoded
from aes_lightning.training.cv.ridge import Floats
from aes_lightning.training.cv.validation import Learner, Rows

_FEWEST_FOR_A_PROMPT = 10
_RESAMPLES = 400
# Folds share their training essays, so their errors vary more than those of separate essays would.
_WIDENING = 1.2
_FEWEST_ON_THE_CURVE = 4
# Learning slows: doubling the essays again brings about this share of what the last doublings did.
_SLOWING = 0.6


def agreement_of(
    learner: Learner, folds: Rows, held_out: Decoded, prompts: Sequence[str]
) -> dict[str, Any]:
    """Of the main score, for `metrics.json`."""
    human, essays = learner.human[:, 0], len(folds)
    sets = judged_sets(human, prompts)
    judged = np.concatenate(sets)
    value = mean_kappa(human, held_out.score[:, 0], sets)
    low, high = _interval(value, human, held_out.score[:, 0], learner.groups, sets)

    # By the unrounded scores, whose agreement moves far less by chance.
    main = replace(
        learner, human=learner.human[:, :1], priors=learner.priors[:, :1], traits=learner.traits[:1]
    )
    shares = [share for share in (0.25, 0.5) if share * essays >= _FEWEST_ON_THE_CURVE]
    raws = [*(main.cross_validate(folds, share).raw for share in shares), held_out.raw]
    curve = [mean_kappa(human, raw[:, 0], sets) for raw in raws]
    per_doubling = (curve[-1] - curve[0]) / max(len(shares), 1)
    return {
        "essays": essays,
        "judged_essays": len(judged),
        "prompts": len(sets),
        "unjudged_prompts": sorted(set(prompts) - {prompts[row] for row in judged}),
        "pools_prompts": len(set(prompts)) > 1 and len(sets[0]) == essays,
        "qwk": value,
        "low": low,
        "high": high,
        "learning_curve": [
            {"essays": round(share * essays), "qwk_raw": own}
            for share, own in zip([*shares, 1], curve, strict=True)
        ],
        "gain_if_doubled": float(np.clip(_SLOWING * per_doubling, 0, (1 - value) / 2)),
    }


def judged_sets(human: Floats, prompts: Sequence[str]) -> list[Rows]:
    """The essays of each prompt that has enough to be judged, or else all the essays as one set."""
    names = np.array(prompts, dtype=object)
    sets = [np.flatnonzero(names == prompt) for prompt in dict.fromkeys(prompts)]
    judged = [own for own in sets if len(own) >= _FEWEST_FOR_A_PROMPT and np.ptp(human[own]) > 0]
    return judged if 2 * sum(map(len, judged)) >= len(human) else [np.arange(len(human))]


def mean_kappa(human: Floats, system: Floats, sets: Sequence[Rows]) -> float:
    return float(np.mean([kappa(human[own], system[own]) for own in sets]))


def _interval(
    value: float, human: Floats, system: Floats, groups: Rows, sets: Sequence[Rows]
) -> tuple[float, float]:
    """At 95%, on Fisher's scale, where the bootstrap's spread holds even for a few dozen essays."""
    independent = max(len(set(groups[np.concatenate(sets)])), 5)
    rng, cap = np.random.default_rng(0), 1 - 1 / independent

    def resampled(own: Rows) -> NDArray:
        picks = own[rng.integers(len(own), size=(_RESAMPLES, len(own)))]
        return np.nan_to_num(kappa(human[picks], system[picks]))

    spread = np.arctanh(np.mean([resampled(own) for own in sets], 0).clip(-cap, cap)).std()
    # A few essays may agree so well that every resample does. A correlation's error is the least.
    error = _WIDENING * max(spread, 1 / math.sqrt(independent - 3))
    reach, middle = error * stdtrit(independent - 1, 0.975), math.atanh(np.clip(value, -cap, cap))
    return min(math.tanh(middle - reach), value), max(math.tanh(middle + reach), value)
