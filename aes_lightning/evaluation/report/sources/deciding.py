"""A run's decisions on its test essays, each by a rule that did not see that essay."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from aes_lightning.core.results import Prediction
from aes_lightning.core.scale import ScoreScale
from aes_lightning.evaluation.report.ratings import PassMark, Rated, Ratings, Section
from aes_lightning.scoring.decisions import PassRule

_MOST_FOLDS = 50


def with_decisions(
    ratings: Ratings,
    mark: PassMark,
    predictions: Sequence[Prediction],
    members: Sequence[Collection[str]],
) -> Ratings:
    """`members` are the prompts of each model, which share one rule."""
    assert mark.max_error is not None
    changed: dict[Section, Section] = {}
    for prompts in members:
        if not (sections := [section for section in ratings.main if section.prompt in prompts]):
            continue
        first, essays = sections[0], [essay for section in sections for essay in section.essays]
        dev = [
            row
            for row in predictions
            if (row.split, row.trait) == ("dev", first.trait)
            and row.prompt in prompts
            and not math.isnan(row.raw + row.human)
        ]
        decided = iter(_decided(essays, dev, first.scale, mark.score_in(first), mark.max_error))
        changed |= {s: replace(s, essays=list(islice(decided, len(s.essays)))) for s in sections}
    return replace(ratings, sections=[changed.get(s, s) for s in ratings.sections], pass_mark=mark)


def _decided(
    essays: Sequence[Rated],
    dev: Sequence[Prediction],
    scale: ScoreScale,
    pass_mark: float,
    max_error: float,
) -> list[Rated]:
    """As the scorer does, by a rule from dev where there is one, and else from the test essays."""

    def rule_from(rows: Sequence[Rated | Prediction]) -> PassRule:
        raw, human, flagged = np.array([(r.raw, r.human, bool(r.flags)) for r in rows]).T
        return PassRule.fit(raw, human, flagged > 0, scale, pass_mark, max_error)

    if dev:
        rules = [rule_from(dev)]
    else:
        folds = min(len(essays), _MOST_FOLDS)
        rules = [
            rule_from([essay for place, essay in enumerate(essays) if place % folds != fold])
            for fold in range(folds)
        ]
    answers = (
        rules[place % len(rules)].decide(essay.raw, bool(essay.flags))
        for place, essay in enumerate(essays)
    )
    return [e._replace(p_pass=p, decision=d) for e, (p, d) in zip(essays, answers, strict=True)]
