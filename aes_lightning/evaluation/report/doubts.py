"""What is odd about the scores themselves, and may mean that a column is not what it seems."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aes_lightning.evaluation.report.ratings import Section
from aes_lightning.text.phrases import listed

# Fewer double-scored essays than this may differ widely by chance.
_TO_COMPARE = 10


def doubted(sections: Sequence[Section]) -> tuple[list[Section], list[str]]:
    """The sections, without any second rater who is on another scale, and the warnings."""
    apart = [section for section in sections if _second_rater_is_apart(section)]
    kinds = {
        "The system gives one score to all essays": [
            s for s in sections if len(s.essays) > 1 and np.ptp(s.scores.score) == 0
        ],
        "The raters give one score to all essays, so QWK is undefined": [
            s for s in sections if len(s.essays) > 1 and np.ptp(s.scores.human) == 0
        ],
        "The second rater's scores seem to be on another scale than the human score, so rater "
        "against rater and PRMSE do not apply": apart,
    }
    warnings = [f"{doubt}: {listed(s.name for s in own)}." for doubt, own in kinds.items() if own]
    warnings += [warning for section in sections for warning in _far_scores(section)][:5]
    single = {
        s: replace(s, essays=[essay._replace(second=math.nan) for essay in s.essays]) for s in apart
    }
    return [single.get(section, section) for section in sections], warnings


def _second_rater_is_apart(section: Section) -> bool:
    """As where the human score is a sum of raters' scores."""
    twice = section.scores.twice
    if section.resolved or twice.first.size < _TO_COMPARE:
        return False
    spread = max(section.scores.human.std(), section.scale.step)
    return bool(abs(np.median(twice.first - twice.second)) > spread)


def _far_scores(section: Section) -> list[str]:
    """A code such as 99, or 35 typed for 3.5, would swamp every figure."""
    scores = section.scores
    lower, middle, upper = np.percentile(scores.human, [25, 50, 75])
    reach = 5 * max(upper - lower, section.scale.step)
    columns = {"human score": scores.human, "system's score": scores.raw}
    if not section.resolved:
        columns["second rater's score"] = scores.second
    return [
        f"The {name} {column[index]:g} is far from the usual scores of {section.name} (essay: "
        f"{section.essays[index].id}). It counts as a score; if it is a code or a slip, empty it."
        for name, column in columns.items()
        for index in np.flatnonzero(np.abs(column - middle) > reach)[:1]
    ]
