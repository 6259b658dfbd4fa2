"""The usual criteria of Williamson, Xi and Breyer (2012), for one prompt and trait."""

import math
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import NamedTuple

from aes_lightning.evaluation.report.figures.agreement import Agreement
from aes_lightning.evaluation.report.figures.bootstrap import Estimate
from aes_lightning.evaluation.report.figures.gaps import EVERYONE, Gap, Gaps
from aes_lightning.evaluation.report.ratings import ENOUGH

LEAST_QWK = 0.70
MOST_BELOW_RATERS = 0.10
MOST_SMD = 0.15
MOST_GROUP_SMD = 0.10
# A group may lack this share of its scores, or this many in all, by accident.
_SHARE_UNSCORED = 0.1
_FEW_UNSCORED = 9


class Outcome(Enum):
    """In the order in which one outweighs another. Unsure is where the interval spans the limit."""

    MISSED = "Not met"
    MISSED_UNSURE = "Not met, but unsure"
    MET_UNSURE = "Met, but unsure"
    MET = "Met"
    TOO_SMALL = "Too small to judge"
    OTHER_SCALE = "Not comparable"
    UNDEFINED = "Undefined"
    NO_DATA = "Not checked"

    @property
    def is_missed(self) -> bool:
        return self in (Outcome.MISSED, Outcome.MISSED_UNSURE)

    @property
    def is_judged(self) -> bool:
        return self.is_missed or self in (Outcome.MET, Outcome.MET_UNSURE)


class Judgement(NamedTuple):
    outcome: Outcome
    figure: Estimate = Estimate()


class GroupJudgement(NamedTuple):
    column: str
    value: str
    agreement: Agreement
    check: Judgement
    """Its figure is the group's SMD less everyone's."""


class Verdict(NamedTuple):
    agreement: Agreement
    checks: tuple[Judgement, Judgement, Judgement, Judgement]
    """QWK, its gap to the raters', SMD, and the groups' SMD with the largest as its figure."""
    groups: list[GroupJudgement]
    absent: Gaps
    """The groups that have no essay with both scores."""


def judge(own: Agreement, columns: Sequence[str], gaps: Gaps | None = None) -> Verdict:
    gaps = gaps or {}
    if not own.section.is_comparable:
        check = Judgement(Outcome.OTHER_SCALE)
        return Verdict(own, (check, check, check, check), [], {})
    gap = Judgement(Outcome.NO_DATA)
    if own.n_twice:
        gap = _check(own.estimate("qwk_gap"), own.n_twice, -MOST_BELOW_RATERS, math.inf)
    groups = [
        GroupJudgement(
            column, value, part, _group_check(part, own, gaps.get((column, value), Gap()))
        )
        for column, members in zip(columns, own.groups, strict=True)
        for value, part in members.items()
    ]
    present = {EVERYONE, *((group.column, group.value) for group in groups)}
    absent = {group: gap for group, gap in gaps.items() if group not in present}
    outcomes = [group.check.outcome for group in groups] + [
        Outcome.MISSED if gap.unscored > _FEW_UNSCORED else Outcome.TOO_SMALL
        for gap in absent.values()
    ]
    judged = [group.check.figure for group in groups if group.check.outcome.is_judged]
    checks = (
        _check(own.estimate("qwk"), own.n, LEAST_QWK, math.inf),
        gap,
        _check(own.estimate("smd"), own.n, -MOST_SMD, MOST_SMD),
        Judgement(
            overall(outcomes),
            max(judged, key=lambda figure: abs(figure.value), default=Estimate()),
        ),
    )
    return Verdict(own, checks, groups, absent)


def overall(outcomes: Iterable[Outcome]) -> Outcome:
    """A criterion is surely met only if no prompt or group went unjudged."""
    found = set(outcomes)
    worst = next((outcome for outcome in Outcome if outcome in found), Outcome.NO_DATA)
    return Outcome.MET_UNSURE if worst is Outcome.MET and len(found) > 1 else worst


def _group_check(part: Agreement, everyone: Agreement, gap: Gap) -> Judgement:
    if not part.is_enough:
        return Judgement(Outcome.TOO_SMALL)
    # Generosity that all groups share is another criterion's concern.
    own, shared = part.estimate("smd"), everyone.estimate("smd").value
    # The group is part of everyone, so the two stray together by as much as its share.
    reach = math.sqrt(1 - part.n / everyone.n)
    figure = Estimate(*(own.value - shared + (end - own.value) * reach for end in own))
    check = _check(figure, part.n, -MOST_GROUP_SMD, MOST_GROUP_SMD)
    if check.outcome is Outcome.MET and gap.unscored > _SHARE_UNSCORED * (part.n + gap.unscored):
        return Judgement(Outcome.MET_UNSURE, figure)
    return check


def _check(figure: Estimate, essays: int, least: float, most: float) -> Judgement:
    # Rounded so that a figure that is at the limit meets it, whatever its last bit.
    value, low, high = (round(number, 9) for number in figure)
    if math.isnan(value) and essays > 1:
        return Judgement(Outcome.UNDEFINED)
    if essays < ENOUGH:
        return Judgement(Outcome.TOO_SMALL, figure)
    if least <= value <= most:
        return Judgement(
            Outcome.MET if least <= low and high <= most else Outcome.MET_UNSURE, figure
        )
    return Judgement(
        Outcome.MISSED if high < least or low > most else Outcome.MISSED_UNSURE, figure
    )
