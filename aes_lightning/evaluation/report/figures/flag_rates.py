"""How often essays are sent to a person: in all, by flag and by group."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from aes_lightning.evaluation.report.figures.bootstrap import Estimate
from aes_lightning.evaluation.report.figures.details import share
from aes_lightning.evaluation.report.ratings import Rated, Ratings, Section, by_group


class FlagRate(NamedTuple):
    n: int
    flagged: int
    share: Estimate
    by_flag: list[tuple[str, int]]
    """The commonest first."""


class FlagRates(NamedTuple):
    everyone: FlagRate
    groups: dict[str, dict[str, FlagRate]]
    """By column and value."""
    essays: list[tuple[Section, Rated]]
    """Those that are flagged."""


def flag_rates(ratings: Ratings) -> FlagRates:
    """Over all prompts, as a rate has no scale. An essay counts once, whatever its traits."""
    essays = [essay for section in ratings.main for essay in section.essays]
    groups = {
        name: {value: _rate(members) for value, members in by_group(essays, column).items()}
        for column, name in enumerate(ratings.groups)
    }
    flagged = [(s, essay) for s in ratings.main for essay in s.essays if essay.flags]
    return FlagRates(_rate(essays), groups, flagged)


def _rate(essays: Sequence[Rated]) -> FlagRate:
    flagged = sum(bool(essay.flags) for essay in essays)
    by_flag = Counter(flag for essay in essays for flag in essay.flags).most_common()
    return FlagRate(len(essays), flagged, share(flagged, len(essays)), by_flag)
