"""Who passes and who fails, by the raters, by the scores alone, and with doubtful essays read."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from aes_lightning.evaluation.report.figures.bootstrap import Estimate
from aes_lightning.evaluation.report.figures.details import share
from aes_lightning.evaluation.report.ratings import PassMark, Ratings, Section
from aes_lightning.metrics.agreement import Floats
from aes_lightning.scoring.decisions import passes
from aes_lightning.text.phrases import natural_order

# An error rate among fewer essays than this only jumps about.
_FEWEST_LEFT = 5
_POINTS = 100


class Counts(NamedTuple):
    n: int
    passed: int
    """By the raters."""
    false_passes: int
    """If every score stands."""
    false_fails: int
    review: int
    decided_false_passes: int
    """Among those that no person reads."""
    decided_false_fails: int

    @property
    def decided(self) -> int:
        return self.n - self.review

    @property
    def decided_error(self) -> Estimate:
        wrong = self.decided_false_passes + self.decided_false_fails
        return share(wrong, self.decided) if self.decided else Estimate()


class Curve(NamedTuple):
    """As a person reads more, flagged essays first and then the most doubtful."""

    read: Floats
    error: Floats


class PassFail(NamedTuple):
    mark: PassMark
    everyone: Counts
    groups: dict[str, dict[str, Counts]]
    """By column and value, over all prompts. Several prompts are one more column."""
    curve: Curve | None


def counts_of(section: Section, mark: PassMark) -> Counts:
    lowest = mark.score_in(section)
    human, system = (
        passes(s, lowest, section.scale) for s in (section.scores.human, section.scores.score)
    )
    decisions = np.array([essay.decision for essay in section.essays])
    kinds = (
        human,
        system & ~human,
        human & ~system,
        decisions == "review",
        (decisions == "pass") & ~human,
        (decisions == "fail") & human,
    )
    return Counts(len(human), *(int(kind.sum()) for kind in kinds))


def pass_fail(ratings: Ratings) -> PassFail | None:
    sections = [section for section in ratings.main if section.is_comparable]
    if (mark := ratings.pass_mark) is None or not sections:
        return None
    by_prompt = {section.prompt: counts_of(section, mark) for section in sections}
    groups = {"By prompt": by_prompt} if len(sections) > 1 else {}
    for column, name in enumerate(ratings.groups):
        parts = [section.divided(column) for section in sections]
        groups[name] = {
            value: _total(counts_of(own[value], mark) for own in parts if value in own)
            for value in sorted({value for own in parts for value in own}, key=natural_order)
        }
    return PassFail(mark, _total(by_prompt.values()), groups, _curve(sections, mark))


def _total(parts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*parts, strict=True)))


def _curve(sections: Iterable[Section], mark: PassMark) -> Curve | None:
    if mark.max_error is None:
        return None
    rows = [
        (essay.p_pass, bool(essay.flags), passed)
        for s in sections
        for essay, passed in zip(
            s.essays, passes(s.scores.human, mark.score_in(s), s.scale), strict=True
        )
    ]
    if len(rows) < 2 * _FEWEST_LEFT:
        return None
    chance, is_flagged, passed = np.array(rows, dtype=np.float64).T
    surest_first = np.lexsort((np.minimum(chance, 1 - chance), is_flagged))
    wrong = np.cumsum(((chance >= 0.5) != passed)[surest_first])
    left = np.unique(np.linspace(max(_FEWEST_LEFT, len(rows) / 10), len(rows), _POINTS).astype(int))
    return Curve(1 - left / len(rows), wrong[left - 1] / left)
