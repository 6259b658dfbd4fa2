"""The scale that some scores lie on, where it is not stated."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aes_lightning.core.rubric import TOLERANCE, ScoreScale
from aes_lightning.errors import InputError
from aes_lightning.intake.grades import StatedScale
from aes_lightning.metrics.agreement import Floats

# Not any common divisor: scores of 2, 4 and 6 are whole points of which some are unused.
_STEPS = (10, 5, 1, 0.5, 0.25, 0.1)
# So many scores show a scale well enough to doubt a value that lies just off it.
SHOW_A_SCALE = 30
# Fewer scores than this may all be whole, or all lie to one side, by chance.
_SHOW_A_STEP = 10


class UnusualStepError(InputError):
    """Scores that lie on none of the usual steps."""

    def __init__(self, score: float) -> None:
        super().__init__(score)
        self.cause = f"Scores such as {score:g} are not in whole, half, quarter or tenth points."

    def __str__(self) -> str:
        return (
            f"{self.cause} Round them to the scale that raters use, or state its step, as in "
            "--step 0.01 (under Hydra, dataset.scale.step=0.01)."
        )


def infer_scale(scores: Sequence[float], stated: StatedScale) -> ScoreScale | None:
    """Find the narrowest usual scale that holds the scores, or None if they don't vary."""
    values = np.unique([*scores, *(end for end in stated[:2] if end is not None)])
    if len(values) < 2:
        return None
    low, high = float(values[0]), float(values[-1])
    if stated.step is not None:
        return ScoreScale(low, high, stated.step)
    # Two scores such as 5 and 10 are too few to show that none lies between them.
    for step in (step for step in _STEPS if step <= 1 or len(set(scores)) > 2):
        if on_steps(values, 0, step).all():
            return ScoreScale(low, high, float(step))
    odd = values[~on_steps(values, 0, 0.25)]
    odd = max(odd, key=lambda value: not on_steps(value, 0, 0.1))
    raise UnusualStepError(float(odd))


def on_steps(scores: ArrayLike, origin: float, step: float) -> NDArray[np.bool_]:
    steps = (np.asarray(scores) - origin) / step
    return np.abs(steps - np.round(steps)) <= TOLERANCE


def scales_for_rounding(
    by_prompt: Mapping[str, tuple[Floats, Floats]], essays: Mapping[str, int], stated: StatedScale
) -> tuple[dict[str, ScoreScale], list[str]]:
    """Find the scale to round a system's scores to, from each prompt's human and system scores.

    `essays` counts each prompt's. A few may show too narrow a scale, or too wide a step, and
    flatter the system, so they may take the whole file's. The prompts whose rounded scores depend
    on that choice are given too.
    """
    everyone = np.unique(np.concatenate([human for human, _ in by_prompt.values()]))
    scales, unsure = {}, []
    for prompt, (human, system) in by_prompt.items():
        scale = _covering_scale(np.unique(human), system, stated)
        if essays[prompt] < SHOW_A_SCALE:
            joint = _covering_scale(everyone, system, stated)
            if not np.allclose(scale.nearest(system), joint.nearest(system)):
                unsure.append(prompt)
            is_wide = 3 * (scale.high - scale.low) >= joint.high - joint.low
            if (scale.step == joint.step and is_wide) or essays[prompt] < _SHOW_A_STEP:
                scale = joint
        scales[prompt] = scale
    return scales, unsure


def on_another_scale(human: Floats, system: Floats, stated: StatedScale) -> bool:
    """Tell whether a system's scores mostly lie where no human score does. NaN is a missing one."""
    human, system = human[np.isfinite(human)], system[np.isfinite(system)]
    if min(human.size, system.size) < _SHOW_A_STEP:
        return False
    # Short of the very ends, where a code may lie.
    low, high = np.quantile(human, [0.03, 0.97], method="nearest")
    low = low if stated.low is None else stated.low
    high = high if stated.high is None else stated.high
    beyond = np.maximum(low - system, system - high)
    return bool(low < high and (np.mean(beyond > 0) > 0.9 or np.median(beyond) > (high - low) / 2))


def _covering_scale(human: Floats, system: Floats, stated: StatedScale) -> ScoreScale:
    """Find a scale that spans `human`, the different human scores in order, on its steps or not."""
    step = stated.step or _usual_step(human, stated)
    origin = next((end for end in stated[:2] if end is not None), None)
    if origin is None:
        # A stated step may be counted from the lowest score, as in 1, 3, 5.
        origin = human[0] if on_steps(human, human[0], step).all() else 0.0
    places, given = (human - origin) / step, (system - origin) / step
    ends = [math.floor(places[0] + TOLERANCE), math.ceil(places[-1] - TOLERANCE)]
    # A system that gives scores on the steps may well give one that no rater here gave.
    if on_steps(system, origin, step).all() or len(human) == 1:
        ends += np.floor([given.min() + 0.5, given.max() + 0.5]).tolist()
    low = round(origin + min(ends) * step, 9) if stated.low is None else stated.low
    high = round(origin + max(ends) * step, 9) if stated.high is None else stated.high
    if low == high:
        low, high = (low, high + step) if stated.high is None else (low - step, high)
    return ScoreScale(float(low), float(high), step)


def _usual_step(human: Floats, stated: StatedScale) -> float:
    # With a neighbour, so that one score alone shows a step too.
    scores = human.tolist() if len(human) > 1 else [human[0], human[0] + 1]
    try:
        scale = infer_scale(scores, stated)
    except UnusualStepError as error:
        raise InputError(f"{error.cause} Give the step that raters use, as in --step 1.") from None
    assert scale is not None
    return scale.step
