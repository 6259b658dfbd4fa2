"""Which essays of a class to grade first. It loads no model, so the workbench's server can ask."""

from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np

# From the weakest essay, at 0, to the strongest. A middling one comes first, to set the standard.
_PLACES = (0.5, 0.9, 0.1, 0.7, 0.3)
FIRST_ESSAYS = len(_PLACES)


def first_to_grade(
    ranking: Sequence[float], graded: Collection[int] = (), passed_over: Collection[int] = ()
) -> list[int]:
    """Give the essays still to grade, in order, so that five graded ones span the class.

    `ranking` has each essay's likely quality, and the rest are indices into it.

    >>> first_to_grade(range(11)), first_to_grade(range(11), graded=[0, 5], passed_over=[9])
    ([5, 9, 1, 7, 3], [8, 7, 3])
    """
    graded = set(graded)
    if len(graded) >= FIRST_ESSAYS:
        return []
    order = np.argsort(np.asarray(ranking, dtype=np.float64), kind="stable").tolist()
    wanted = [int(place * len(order)) for place in _PLACES]
    done = [rank for rank, essay in enumerate(order) if essay in graded]
    filled = min(
        combinations(sorted(range(FIRST_ESSAYS), key=_PLACES.__getitem__), len(done)),
        key=lambda slots: sum((wanted[s] - rank) ** 2 for s, rank in zip(slots, done, strict=True)),
    )
    taken = graded.union(passed_over)
    free = [rank for rank, essay in enumerate(order) if essay not in taken]
    chosen = []
    for slot, place in enumerate(wanted):
        if free and slot not in filled:
            chosen.append(order[free.pop(int(abs(np.array(free) - place).argmin()))])
    return chosen
