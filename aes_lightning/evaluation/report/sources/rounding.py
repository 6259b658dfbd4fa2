"""A file states no scale: finding each prompt's, and rounding the system's scores to it."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from aes_lightning.core.scale import TOLERANCE, ScoreScale
from aes_lightning.errors import InputError
from aes_lightning.evaluation.report.ratings import ENOUGH, Rated, Section
from aes_lightning.intake.grades import StatedScale
from aes_lightning.intake.scales import UnusualStepError, infer_scale
from aes_lightning.metrics.agreement import Floats
from aes_lightning.text.phrases import counted, listed, natural_order

# On half points, one set of so many scores in a thousand has whole ones only.
_SHOW_A_SCALE = 10


def rounded_sections(
    by_prompt: Mapping[str, Sequence[Rated]],
    trait: str,
    stated: StatedScale,
    incomparable: Collection[str],
) -> tuple[list[Section], list[str]]:
    """With warnings of the scores that are off their scale. Odd values have no say in a scale."""
    usual = {p: [e for e in essays if not e.is_odd] or essays for p, essays in by_prompt.items()}
    everyone = np.unique([essay.human for essays in usual.values() for essay in essays])
    sections, beyond, between, unsure = [], 0, 0, []
    for prompt in sorted(by_prompt, key=natural_order):
        essays = by_prompt[prompt]
        human, raw = np.array([(essay.human, essay.raw) for essay in usual[prompt]]).T
        if prompt in incomparable:
            raw = human
        scale = _scale(np.unique(human), raw, stated)
        # A few essays may show too narrow a scale, or too wide a step, and flatter the system.
        if len(essays) < ENOUGH:
            joint = _scale(everyone, raw, stated)
            if not np.allclose(scale.nearest(raw), joint.nearest(raw)):
                unsure.append(prompt)
            if _may_share(scale, joint, len(essays)):
                scale = joint
        beyond += int(np.sum(np.abs(scale.nearest(raw) - raw) > scale.step * (0.5 + TOLERANCE)))
        between += int(np.sum(~scale.holds(human)))
        rounded = _rounded(essays, scale)
        is_comparable = prompt not in incomparable
        sections.append(Section(prompt, trait, scale, rounded, is_comparable=is_comparable))

    warnings = []
    if unsure:
        warnings.append(
            f"Too few essays show the scale of prompt {listed(unsure)}, and the rounded scores "
            "depend on it. Give --low, --high and --step, in a report for each scale."
        )
    if beyond:
        advice = "" if None not in stated[:2] else " If it is wider, give --low and --high."
        warnings.append(
            f"The system's score is beyond the scale in {counted(beyond, 'essay')}, and is rounded "
            f"to the nearest end for QWK and for exact and adjacent agreement.{advice}"
        )
    if between:
        warnings.append(
            f"The human score is between the scale's steps in {counted(between, 'essay')}. It is "
            "kept as it is, so no rounded score agrees with it exactly."
        )
    return sections, warnings


def _rounded(essays: Sequence[Rated], scale: ScoreScale) -> list[Rated]:
    raw, is_odd = np.array([(essay.raw, essay.is_odd) for essay in essays]).T
    # An odd score is kept as it is, and not moved to the end of a scale that it had no say in.
    is_kept = (is_odd > 0) & (raw == np.round(raw))
    scores = np.where(is_kept, raw, scale.nearest(raw))
    return [essay._replace(score=s) for essay, s in zip(essays, scores.tolist(), strict=True)]


def _may_share(own: ScoreScale, joint: ScoreScale, essays: int) -> bool:
    """Whether so many essays on the joint scale could well show no more of it than `own`."""
    is_like = own.step == joint.step and 3 * (own.high - own.low) >= joint.high - joint.low
    return is_like or essays < _SHOW_A_SCALE


def _scale(human: Floats, raw: Floats, stated: StatedScale) -> ScoreScale:
    """`human` is the different human scores, in order."""
    step = stated.step or _step(human, stated)
    origin = next((end for end in stated[:2] if end is not None), None)
    if origin is None:
        # A stated step may be counted from the lowest score, as in 1, 3, 5.
        origin = human[0] if _are_whole((human - human[0]) / step) else 0.0
    places, given = (human - origin) / step, (raw - origin) / step
    ends = [math.floor(places[0] + TOLERANCE), math.ceil(places[-1] - TOLERANCE)]
    # A system that gives scores on the steps may well give one that no rater here gave.
    if _are_whole(given) or len(human) == 1:
        ends += np.floor([given.min() + 0.5, given.max() + 0.5]).tolist()
    low = round(origin + min(ends) * step, 9) if stated.low is None else stated.low
    high = round(origin + max(ends) * step, 9) if stated.high is None else stated.high
    if low == high:
        low, high = (low, high + step) if stated.high is None else (low - step, high)
    return ScoreScale(float(low), float(high), step)


def _step(human: Floats, stated: StatedScale) -> float:
    # With a neighbour, so that one score alone shows a step too.
    scores = human.tolist() if len(human) > 1 else [human[0], human[0] + 1]
    try:
        scale = infer_scale(scores, stated)
    except UnusualStepError as error:
        raise InputError(f"{error.cause} Give the step that raters use, as in --step 1.") from None
    assert scale is not None
    return scale.step


def _are_whole(steps: Floats) -> bool:
    return bool(np.all(np.abs(steps - np.round(steps)) <= TOLERANCE))
