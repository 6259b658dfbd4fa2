"""The essays that count in no figure, by prompt and by group."""

from collections import Counter, defaultdict
from typing import NamedTuple

from aes_lightning.evaluation.report.ratings import Ratings
from aes_lightning.text.phrases import natural_order

EVERYONE = ("", "")


class Gap(NamedTuple):
    unscored: int = 0
    """Essays that have a human score, and none from the system."""
    ungraded: int = 0
    """Essays that have no human score."""


# By a group's column and value, or by EVERYONE.
Gaps = dict[tuple[str, str], Gap]


def gaps_by_prompt(ratings: Ratings) -> dict[str, Gaps]:
    counts: dict[str, dict[tuple[str, str], Counter[bool]]] = defaultdict(
        lambda: defaultdict(Counter)
    )
    for essay in ratings.missing:
        for group in (EVERYONE, *zip(ratings.groups, essay.groups, strict=True)):
            counts[essay.prompt][group][essay.has_human] += 1
    return {
        prompt: {group: Gap(own[True], own[False]) for group, own in counts[prompt].items()}
        for prompt in sorted(counts, key=natural_order)
    }
