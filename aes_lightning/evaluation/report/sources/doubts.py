"""What is odd about whole columns of scores, and may mean that one is not what it seems."""

from collections.abc import Sequence

import numpy as np

from aes_lightning.evaluation.report.ratings import Section
from aes_lightning.intake.grades import StatedScale
from aes_lightning.metrics.agreement import Floats
from aes_lightning.text.phrases import listed

# Fewer essays than this may all lie to one side by chance.
_TO_COMPARE = 10
# And fewer than this may all have one score.
_TO_VARY = 5


def on_another_scale(human: Floats, system: Floats, stated: StatedScale) -> bool:
    """Whether the system's scores mostly lie where no human score does. NaN is a missing one."""
    human, system = human[np.isfinite(human)], system[np.isfinite(system)]
    if min(human.size, system.size) < _TO_COMPARE:
        return False
    # Short of the very ends, where a code may lie.
    low, high = np.quantile(human, [0.03, 0.97], method="nearest")
    low = low if stated.low is None else stated.low
    high = high if stated.high is None else stated.high
    beyond = np.maximum(low - system, system - high)
    return bool(low < high and (np.mean(beyond > 0) > 0.9 or np.median(beyond) > (high - low) / 2))


def column_doubts(sections: Sequence[Section]) -> list[str]:
    several = [section for section in sections if len(section.essays) >= _TO_VARY]
    kinds = {
        "The system gives one score to all essays": [
            s for s in several if s.is_comparable and np.ptp(s.scores.score) == 0
        ],
        "The raters give one score to all essays, so QWK is undefined": [
            s for s in several if np.ptp(s.scores.human) == 0
        ],
    }
    doubts = [f"{doubt}: {listed(s.name for s in own)}." for doubt, own in kinds.items() if own]
    if apart := [section for section in sections if not section.is_comparable]:
        human, raw = apart[0].scores.human, apart[0].scores.raw
        doubts.append(
            "The system seems to use another scale than the raters: "
            f"{listed(s.name for s in apart)}. "
            f"Its scores run from {raw.min():.3g} to {raw.max():.3g}, and theirs from "
            f"{human.min():g} to {human.max():g}. Put both on one scale or, if they are, "
            "state it with --low and --high."
        )
    return doubts
