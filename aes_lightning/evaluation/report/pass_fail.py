"""Who passes and who fails: by the raters, by the scores alone, and with doubtful essays read."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from aes_lightning.core.results import Prediction, Predictions
from aes_lightning.evaluation.report.figures import Estimate, share
from aes_lightning.evaluation.report.ratings import (
    PassMark,
    Ratings,
    Row,
    Section,
    Statement,
    label,
    percent,
)
from aes_lightning.metrics.agreement import Floats
from aes_lightning.scoring.decisions import PassRule, obstacle_of, passes
from aes_lightning.scoring.proof import of_prompts
from aes_lightning.text.phrases import counted, natural_order

_MOST_FOLDS = 50
# An error rate among fewer essays than this only jumps about.
_FEWEST_LEFT = 5
_CURVE_POINTS = 100


class Counts(NamedTuple):
    n: int
    passed: int
    """The essays that the raters pass."""
    false_passes: int
    """The essays that wrongly pass if every score stands."""
    false_fails: int
    review: int
    decided_false_passes: int
    """The false passes among the essays that no person reads."""
    decided_false_fails: int

    @property
    def decided(self) -> int:
        return self.n - self.review

    @property
    def decided_wrongly(self) -> int:
        return self.decided_false_passes + self.decided_false_fails

    @property
    def decided_error(self) -> Estimate:
        return share(self.decided_wrongly, self.decided) if self.decided else Estimate()


class Curve(NamedTuple):
    """The error as a person reads more: flagged essays first, and then the most doubtful."""

    read: Floats
    error: Floats


class PassFail(NamedTuple):
    mark: PassMark
    everyone: Counts
    groups: dict[str, dict[str, Counts]]
    """The counts by column and value, over all prompts. Several prompts are one more column."""
    curve: Curve | None
    obstacles: Sequence[str]


def with_decisions(
    ratings: Ratings, mark: PassMark, dev: Predictions, members: Sequence[Collection[str]]
) -> Ratings:
    """Decide a run's test essays, each by a rule that did not see it.

    `members` are the prompts of each model, which share one rule.
    """
    changed: dict[Section, Section] = {}
    obstacles = []
    for prompts in members:
        if not (sections := [section for section in ratings.main if section.prompt in prompts]):
            continue
        its_dev = [
            row
            for row in dev.where(trait=sections[0].trait.name)
            if row.prompt in prompts and not math.isnan(row.raw + row.human)
        ]
        decided = iter(_decided(sections, its_dev, mark))
        changed |= {s: replace(s, rows=list(islice(decided, len(s.rows)))) for s in sections}
        held_out = Predictions(its_dev or [row.prediction for s in sections for row in s.rows])
        passed = passes(held_out.column("human"), mark.score_in(sections[0]), sections[0].scale)
        if obstacle := obstacle_of(passed):
            obstacles.append(obstacle if len(members) == 1 else of_prompts(prompts, obstacle))
    sections = [changed.get(section, section) for section in ratings.sections]
    return replace(ratings, sections=sections, pass_mark=mark, pass_obstacles=obstacles)


def pass_fail(ratings: Ratings) -> PassFail | None:
    """Count the outcomes, if there is a pass mark."""
    sections = [section for section in ratings.main if section.is_comparable]
    if (mark := ratings.pass_mark) is None or not sections:
        return None
    by_prompt = {section.prompt: counts_of(section, mark) for section in sections}
    groups = {"By prompt": by_prompt} if len(sections) > 1 else {}
    for column in ratings.groups:
        divided = [section.divided(column) for section in sections]
        groups[column] = {
            value: _total(counts_of(parts[value], mark) for parts in divided if value in parts)
            for value in sorted({value for parts in divided for value in parts}, key=natural_order)
        }
    everyone = _total(by_prompt.values())
    return PassFail(mark, everyone, groups, _curve(sections, mark), ratings.pass_obstacles)


def counts_of(section: Section, mark: PassMark) -> Counts:
    lowest = mark.score_in(section)
    human = passes(section.scores.human, lowest, section.scale)
    system = passes(section.scores.score, lowest, section.scale)
    decisions = np.array([row.decision for row in section.rows])
    kinds = (
        human,
        system & ~human,
        human & ~system,
        decisions == "review",
        (decisions == "pass") & ~human,
        (decisions == "fail") & human,
    )
    return Counts(len(human), *(int(kind.sum()) for kind in kinds))


def pass_statement(found: PassFail) -> Statement:
    """Say what the pass mark would do."""
    mark, counts = found.mark, found.everyone
    wrong = counts.false_passes + counts.false_fails
    text = (
        f"If every score stood, {wrong:,} of {counted(counts.n, 'essay')} "
        f"({percent(wrong / counts.n)}) would get the wrong outcome: {counts.false_passes:,} would "
        f"pass that the raters fail, and {counts.false_fails:,} would fail that they pass."
    )
    if mark.max_error is not None and (counts.decided or not found.obstacles):
        text += f" {_with_review(counts, mark.max_error)}"
    text = " ".join([*found.obstacles, text])
    return Statement(f"With a pass mark of {label(mark.grade)}", text)


def _decided(sections: Sequence[Section], dev: Sequence[Prediction], mark: PassMark) -> list[Row]:
    """Decide as the scorer does, by a rule from dev if there is any, and else from the others."""
    rows = [row for section in sections for row in section.rows]
    scale, lowest = sections[0].scale, mark.score_in(sections[0])

    def rule_from(predictions: Iterable[Prediction]) -> PassRule:
        assert mark.max_error is not None
        held_out = [(row.raw, row.human, bool(row.score_flags)) for row in predictions]
        raw, human, flagged = np.array(held_out).T
        return PassRule.fit(raw, human, flagged > 0, scale, lowest, mark.max_error)

    if dev:
        rules = [rule_from(dev)]
    else:
        folds = min(len(rows), _MOST_FOLDS)
        rules = [
            rule_from(row.prediction for place, row in enumerate(rows) if place % folds != fold)
            for fold in range(folds)
        ]
    decided = []
    for row, rule in zip(rows, cycle(rules)):
        given = row.prediction
        chance, decision = rule.decide(given.raw, bool(given.flags), given.score)
        decided.append(
            row._replace(p_pass=math.nan if chance is None else chance, decision=decision)
        )
    return decided


def _total(parts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*parts, strict=True)))


def _curve(sections: Sequence[Section], mark: PassMark) -> Curve | None:
    rows = [row for section in sections for row in section.rows]
    if mark.max_error is None or len(rows) < 2 * _FEWEST_LEFT:
        return None
    passed, would_pass = np.hstack(
        [
            passes(np.stack([s.scores.human, s.scores.score]), mark.score_in(s), s.scale)
            for s in sections
        ]
    )
    chance, is_flagged = np.array([(row.p_pass, bool(row.prediction.flags)) for row in rows]).T
    if np.isnan(chance).all():
        return None
    # An essay with no chance sorts last, and so is read first.
    surest_first = np.lexsort((np.minimum(chance, 1 - chance), is_flagged))
    wrong = np.cumsum((would_pass != passed)[surest_first])
    fewest = max(_FEWEST_LEFT, len(rows) / 10)
    left = np.unique(np.linspace(fewest, len(rows), _CURVE_POINTS).astype(int))
    return Curve(1 - left / len(rows), wrong[left - 1] / left)


def _with_review(counts: Counts, max_error: float) -> str:
    error, aim = counts.decided_error, f"{100 * max_error:g}%"
    if not counts.decided:
        return f"To keep the error to {aim}, a person would have to read every essay."
    if error.value <= max_error:
        kept = "That meets the aim"
        if error.high > 2 * max_error:
            kept += ", though so few essays cannot promise it"
    elif error.low <= max_error:
        kept = "That is above the aim, which may be chance"
    else:
        kept = "That is above the aim by more than chance explains"
    return (
        f"To aim at an error of {aim}, a person reads {counts.review:,} of them "
        f"({percent(counts.review / counts.n)}). Of the other {counts.decided:,}, the outcome is "
        f"wrong for {counts.decided_wrongly:,} ({percent(error.value)}; 95% interval "
        f"{percent(error.low)} to {percent(error.high)}). {kept}."
    )
