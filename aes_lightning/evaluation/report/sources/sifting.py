"""Putting the rule for odd values to one prompt's ratings, and saying what it did."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from aes_lightning.evaluation.report.ratings import Rated
from aes_lightning.intake.grades import StatedScale
from aes_lightning.intake.outliers import Mask, Oddity, odd_scores, off_first_raters
from aes_lightning.metrics.agreement import Floats
from aes_lightning.text.phrases import counted, listed

_MOST_DOUBTS = 5


class Sieve:
    """`names` has the column's name for each of `human`, `raw`, `first` and `second` to sift."""

    def __init__(self, names: Mapping[str, str], stated: StatedScale) -> None:
        self.names, self.stated = names, stated
        self._found: dict[tuple[str, Oddity], list[tuple[float, str]]] = defaultdict(list)

    def sifted(self, essays: Sequence[Rated], *, is_comparable: bool = True) -> list[Rated]:
        """What is no score becomes NaN, and an essay with a doubted value is marked."""
        columns = {
            name: np.array([getattr(essay, name) for essay in essays], dtype=np.float64)
            for name in ("human", "raw", "first", "second")
        }
        is_odd = np.zeros(len(essays), dtype=bool)
        for name in self.names:
            if name == "raw" and not is_comparable:
                continue
            for oddity, found in self._oddities(name, columns):
                self._found[name, oddity] += [
                    (columns[name][at], essays[at].place or f"essay {essays[at].id}")
                    for at in np.flatnonzero(found).tolist()
                ]
                if oddity.may_be_real:
                    is_odd |= found
                else:
                    columns[name][found] = math.nan
        if "first" not in self.names:
            columns["first"] = columns["human"]
        rows = zip(
            essays, is_odd.tolist(), *(own.tolist() for own in columns.values()), strict=True
        )
        return [
            essay._replace(is_odd=odd, human=human, raw=raw, first=first, second=second)
            for essay, odd, human, raw, first, second in rows
        ]

    def doubts(self) -> list[str]:
        doubts = [self._worded(*key, found) for key, found in self._found.items() if found]
        if len(doubts) > _MOST_DOUBTS:
            doubts[_MOST_DOUBTS:] = [f"There are {len(doubts) - _MOST_DOUBTS} more such doubts."]
        return doubts

    def _oddities(self, name: str, columns: Mapping[str, Floats]) -> Iterator[tuple[Oddity, Mask]]:
        """Each kind is taken out of `columns` before the next is looked for."""
        own, human = columns[name], columns["human"]
        if name == "human":
            yield from odd_scores(own, self.stated, columns["raw"]).items()
        elif name == "raw":
            known = own[np.isfinite(own)]
            # Unless it is mostly on the raters' steps, it has been left unrounded.
            is_unrounded = np.isin(known, human).sum() <= known.size / 2
            stepless = self.stated._replace(step=1)
            yield from odd_scores(own, stepless, human, is_unrounded=bool(is_unrounded)).items()
        else:
            # Where both raters are named, the stated scale may be that of their sum.
            stated = StatedScale() if "first" in self.names else self.stated
            odd = odd_scores(own, stated).items()
            yield from ((oddity, found) for oddity, found in odd if not oddity.may_be_real)
        if name == "second":
            yield Oddity.OFF_FIRST_RATERS, self._off_first_raters(columns)

    def _off_first_raters(self, columns: Mapping[str, Floats]) -> Mask:
        human, second = columns["human"], columns["second"]
        first = columns["first"] if "first" in self.names else human
        off, rated = off_first_raters(second, first), np.isfinite(second).sum()
        # A value that went into a summed score is a score.
        if (is_summed := human == first + second).sum() > rated / 2:
            off &= ~is_summed
        # Where most are off it, the whole column is on another scale, which is said elsewhere.
        return off & (off.sum() < rated / 2)

    def _worded(self, name: str, oddity: Oddity, found: Sequence[tuple[float, str]]) -> str:
        values = listed((f"'{value:g}'" for value in sorted({value for value, _ in found})), 4)
        fact = (
            f"{self.names[name]} is {values} in {counted(len(found), 'row')} "
            f"({listed((place for _, place in found), 3)}), {oddity.value}"
        )
        if oddity is Oddity.BETWEEN_STEPS:
            return f"Kept: {fact}. If raters may give such scores, say so with --step."
        if oddity.may_be_real:
            return (
                f"Kept: {fact}. Give the scale's --low and --high to settle whether it is a score."
            )
        return f"{'Left out' if name in ('human', 'raw') else 'Taken as scored once'}: {fact}."
