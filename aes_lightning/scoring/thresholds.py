"""The bounds between scores that give the highest QWK."""

import numpy as np
from numpy.typing import NDArray

from aes_lightning.scale import ScoreScale

_MOST_ROUNDS = 20


def best_cuts(raw: NDArray, human: NDArray, scale: ScoreScale) -> list[float]:
    """For each score but the highest, the raw score from which the next one is given.

    It starts from rounding, and moves one cut at a time to its best place between its neighbours,
    so QWK never falls. A cut moves by one step at most: further, it would fit chance.
    """
    halfway = scale.from_category(np.arange(scale.categories - 1)) + scale.step / 2
    if len(set(human)) < 2:
        return halfway.tolist()
    order = np.argsort(raw)
    raw, centred = raw[order], (human[order] - human.mean()) / scale.step
    human_mean, essays = (human.mean() - scale.low) / scale.step, len(raw)
    # Of the centred human scores, from each place in the order to its end.
    sums_above = np.append(centred[::-1].cumsum()[::-1], 0)
    distinct = np.unique(raw)
    between, cuts = (distinct[1:] + distinct[:-1]) / 2, halfway.copy()

    def moments(category: int | NDArray, cut: NDArray) -> NDArray:
        """What cuts add to the sums of the given category, its square, and it times the human."""
        place = raw.searchsorted(cut)
        return np.array([essays - place, (2 * category + 1) * (essays - place), sums_above[place]])

    for _ in range(_MOST_ROUNDS):
        before = cuts.copy()
        for index in range(len(cuts)):
            low = max([halfway[index] - scale.step, *cuts[:index][-1:]])
            high = min([halfway[index] + scale.step, *cuts[index + 1 :][:1]])
            # The present place comes first, so that it wins a tie.
            places = np.append(cuts[index], between[(between > low) & (between < high)])
            tried = moments(index, places)
            others = moments(np.arange(len(cuts)), cuts).sum(1) - tried[:, 0]
            mean, square, covariance = (others[:, None] + tried) / essays
            spread = centred.var() + square - mean**2 + (mean - human_mean) ** 2
            cuts[index] = places[np.argmax(covariance / spread)]
        if (cuts == before).all():
            break
    return cuts.tolist()
