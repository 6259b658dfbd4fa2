"""How well a scorer agrees with its grader, how sure that is, and what more grading would bring."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from aes_lightning.core.results import Agreement, Predictions
from aes_lightning.core.rubric import Trait
from aes_lightning.metrics.agreement import Floats, kappa
from aes_lightning.scoring.decoding import Decoding
from aes_lightning.training.calibration import decode
from aes_lightning.training.splits import Rows
from aes_lightning.training.validation import LearningCurve

_FEWEST_FOR_A_PROMPT = 10
_RESAMPLES = 400
# Folds share their training essays, so their errors vary more than those of separate essays would.
_WIDENING = 1.2
# Learning slows: doubling the essays again brings about this share of what the last doublings did.
_SLOWING = 0.6


def agreement_of(
    curve: LearningCurve, decoding: Decoding, traits: Sequence[Trait], by_length: Predictions
) -> Agreement:
    """State the main score's cross-validated agreement, beside that of the word count."""
    baseline = by_length.where(trait=traits[0].name)
    human, prompts, essays = baseline.column("human"), baseline.column("prompt"), len(baseline)
    sets = _judged_sets(human, prompts)
    judged = np.concatenate(sets)
    decoded = {share: decode(outputs, decoding, traits) for share, outputs in curve.outputs.items()}
    scores = decoded[1].score[:, 0]
    value = _mean_kappa(human, scores, sets)
    low, high = _interval(value, human, scores, curve.groups, sets)

    # By the unrounded scores, whose agreement moves far less by chance.
    kappas = {share: _mean_kappa(human, raw[:, 0], sets) for share, (_, raw) in decoded.items()}
    per_doubling = (kappas[1] - kappas[min(kappas)]) / max(len(kappas) - 1, 1)
    return Agreement(
        essays=essays,
        judged_essays=len(judged),
        prompts=len(sets),
        unjudged_prompts=sorted(set(prompts) - set(prompts[judged])),
        pools_prompts=len(set(prompts)) > 1 and len(sets[0]) == essays,
        qwk=value,
        low=low,
        high=high,
        learning_curve=[
            {"essays": round(share * essays), "qwk_raw": qwk} for share, qwk in kappas.items()
        ],
        gain_if_doubled=float(np.clip(_SLOWING * per_doubling, 0, (1 - value) / 2)),
        length_qwk=_mean_kappa(human, baseline.column("score"), sets),
    )


def _judged_sets(human: Floats, prompts: NDArray) -> list[Rows]:
    """Give the essays of each prompt that has enough to be judged, or else all as one set."""
    sets = [np.flatnonzero(prompts == prompt) for prompt in dict.fromkeys(prompts)]
    judged = [rows for rows in sets if len(rows) >= _FEWEST_FOR_A_PROMPT and np.ptp(human[rows])]
    return judged if 2 * sum(map(len, judged)) >= len(human) else [np.arange(len(human))]


def _mean_kappa(human: Floats, system: Floats, sets: Sequence[Rows]) -> float:
    return float(np.mean([kappa(human[rows], system[rows]) for rows in sets]))


def _interval(
    value: float, human: Floats, system: Floats, groups: Rows, sets: Sequence[Rows]
) -> tuple[float, float]:
    """Give a 95% interval on Fisher's scale, where the bootstrap holds even for a few dozen."""
    independent = max(len(set(groups[np.concatenate(sets)])), 5)
    rng, cap = np.random.default_rng(0), 1 - 1 / independent

    def resampled(rows: Rows) -> NDArray:
        picks = rows[rng.integers(len(rows), size=(_RESAMPLES, len(rows)))]
        return np.nan_to_num(kappa(human[picks], system[picks]))

    spread = np.arctanh(np.mean([resampled(rows) for rows in sets], 0).clip(-cap, cap)).std()
    # A few essays may agree so well that every resample does. A correlation's error is the least.
    error = _WIDENING * max(spread, 1 / math.sqrt(independent - 3))
    reach, middle = error * stdtrit(independent - 1, 0.975), math.atanh(np.clip(value, -cap, cap))
    return min(math.tanh(middle - reach), value), max(math.tanh(middle + reach), value)
