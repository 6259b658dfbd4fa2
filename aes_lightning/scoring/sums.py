"""Scores that add up, where the main score is the weighted sum of its criteria.

Rounding each criterion and adding would pile their errors onto the total, which matters most. So
the total is decoded as any score is, and the criteria are the nearest that reach it. Under uneven
weights, only an absurd mix may reach that very total, so it can move by half a criterion's step.
"""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from aes_lightning.core.rubric import Trait, total_step
from aes_lightning.errors import InputError
from aes_lightning.metrics.agreement import Floats

# Where the total may move, its distance counts this many times as much as all the criteria's.
_OF_THE_TOTAL = 4


def adding_up(
    scores: Floats, raws: Floats, traits: Sequence[Trait], constant: Collection[int] = ()
) -> Floats:
    """Make `[essays, traits]` scores add up, with the least squared distance from the raw ones.

    The criteria in the columns `constant` keep their scores, so long as another can change.
    """
    columns = [column for column, trait in enumerate(traits) if column and trait.weight]
    if not columns:
        return scores
    criteria, main = [traits[column] for column in columns], traits[0].scale
    step = total_step(criteria)
    strides = [round(trait.weight * trait.scale.step / step) for trait in criteria]
    free = [column for column in columns if column not in constant] or columns
    # Further decimals are noise that differs by batch, and must not decide a tie.
    aims = _aims(raws.round(4), scores[:, 0], traits, free)

    costs, choices = np.zeros((len(scores), 1)), []
    for column, trait, stride in zip(columns, criteria, strides, strict=True):
        scale = trait.scale
        options = scale.from_category(range(scale.categories))
        its_costs = ((options - aims[:, [column]]) / (scale.high - scale.low)) ** 2
        if column not in free:
            its_costs[options != scores[:, [column]]] = np.inf
        costs, chosen = _with_criterion(costs, its_costs, stride)
        choices.append(chosen)

    totals = sum(t.weight * t.scale.low for t in criteria) + step * np.arange(costs.shape[1])
    is_possible = np.isfinite(costs) & main.holds(totals)
    if not is_possible.any(1).all():
        raise InputError(f"No sum of the criteria is on the scale of {traits[0].name}, {main}.")
    distances = np.where(is_possible, abs(totals - scores[:, :1]).round(6), np.inf)
    reach = np.maximum(distances.min(1, keepdims=True), round(step * max(strides) / 2, 6))
    costs += _OF_THE_TOTAL * len(columns) * (distances / (totals[-1] - totals[0])) ** 2
    places = np.where(distances <= reach, costs, np.inf).argmin(1)

    added = scores.copy()
    added[:, 0] = main.nearest(totals[places])
    for column, stride, chosen in reversed(list(zip(columns, strides, choices, strict=True))):
        categories = chosen[np.arange(len(scores)), places]
        added[:, column] = traits[column].scale.from_category(categories)
        places = places - stride * categories
    return added


def _aims(raws: Floats, totals: Floats, traits: Sequence[Trait], free: Sequence[int]) -> Floats:
    """Move the `free` criteria's raw scores as little as makes them add up to the totals.

    The nearest mix for any one total stays the same, but the criteria no longer pull at the total.
    """
    weights = np.array([0, *(trait.weight for trait in traits[1:])])
    shares = np.zeros(len(traits))
    shares[free] = [weights[c] * (traits[c].scale.high - traits[c].scale.low) ** 2 for c in free]
    return raws + np.outer(totals - (raws * weights).sum(1), shares / (shares @ weights))


def _with_criterion(
    costs: Floats, its_costs: Floats, stride: int
) -> tuple[Floats, NDArray[np.intp]]:
    """Extend the least `[essays, totals]` costs by a criterion, and give its category in each."""
    (essays, totals), categories = costs.shape, its_costs.shape[1]
    least = np.full((essays, totals + stride * (categories - 1)), np.inf)
    chosen = np.zeros(least.shape, dtype=np.intp)
    for category in range(categories):
        reached = np.s_[:, stride * category : stride * category + totals]
        tried = costs + its_costs[:, [category]]
        chosen[reached][tried < least[reached]] = category
        np.minimum(least[reached], tried, out=least[reached])
    return least, chosen
