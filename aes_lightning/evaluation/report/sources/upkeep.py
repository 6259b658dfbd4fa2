"""What is said of saved scorers beside their agreement: drift, and which of two is the better."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from aes_lightning.evaluation.report.figures.drift import Drift, Sample, drifts
from aes_lightning.evaluation.report.ratings import ENOUGH, Section, Statement
from aes_lightning.evaluation.report.wording import figure, label, percent, signed
from aes_lightning.evaluation.significance import Pair, paired_test
from aes_lightning.metrics import qwk
from aes_lightning.text.phrases import counted, listed, name_key

if TYPE_CHECKING:
    import pandas as pd

_FEWEST = 5


def of_drift(sections: Sequence[Section], held_out: "pd.DataFrame | None") -> Statement:
    title = "Drift"
    if held_out is None:
        return Statement(
            title, "This scorer was saved without its held-out scores, so it cannot tell."
        )
    held_out = held_out[held_out["trait"] == sections[0].trait].dropna(subset=["raw", "human"])
    by_scale = defaultdict(list)
    for section in sections:
        by_scale[section.scale].append(section)
    pairs = {
        listed(label(s.prompt) for s in own): (_before(held_out, own), _now(own))
        for own in by_scale.values()
    }
    pairs = {name: pair for name, pair in pairs.items() if min(len(s.raw) for s in pair) >= _FEWEST}
    if not pairs:
        return Statement(title, "There are too few essays to tell.")
    texts = [
        f"On prompt {name}: " * (len(by_scale) > 1) + _worded(drift, min(len(s.raw) for s in pair))
        for (name, pair), drift in zip(pairs.items(), drifts(list(pairs.values())), strict=True)
    ]
    return Statement(title, " ".join(texts))


def _before(held_out: "pd.DataFrame", sections: Sequence[Section]) -> Sample:
    """Of these prompts, if the scorer and the file both name theirs."""
    own = held_out["prompt"].map(name_key).isin({name_key(s.prompt) for s in sections})
    rows = held_out[own] if own.any() else held_out
    return Sample(*np.array([rows["raw"], rows["human"], rows["flags"] != ""], dtype=np.float64))


def _now(sections: Sequence[Section]) -> Sample:
    rows = [(e.raw, e.human, bool(e.flags)) for section in sections for e in section.essays]
    return Sample(*np.array(rows).T)


def _worded(drift: Drift, essays: int) -> str:
    scores, errors, flags = drift
    facts = (
        f"Its mean score is {scores.now:.2f}, against {scores.before:.2f} on its held-out essays; "
        f"its mean error is {errors.now:.2f}, against {errors.before:.2f}; and it flags "
        f"{percent(flags.now)}, against {percent(flags.before)}."
    )
    if drifted := [name for name, change in drift._asdict().items() if change.has_drifted]:
        return f"Its {' and '.join(drifted)} have drifted by more than chance explains. {facts}"
    doubt = ", though so few essays would show only a large drift" * (essays < ENOUGH)
    return f"Nothing has drifted by more than chance explains{doubt}. {facts}"


def of_difference(
    first: Sequence[Section], second: Sequence[Section], names: Sequence[str]
) -> Statement:
    """The two scorers' sections have the same essays."""
    title = f"Against {label(names[1])}"
    pairs = [
        Pair(
            0,
            0,
            np.arange(len(a.essays)).astype(str),
            a.scores.human,
            a.scores.score,
            b.scores.score,
        )
        for a, b in zip(first, second, strict=True)
        if len(a.essays) >= _FEWEST and np.ptp(a.scores.human) > 0
    ]
    if not (pairs := [pair for pair in pairs if len(pair.ids) >= ENOUGH] or pairs):
        return Statement(title, "No prompt has enough essays, with different grades, to compare.")
    found = paired_test([[pair] for pair in pairs])
    own = fmean(qwk(pair.human, pair.first) for pair in pairs)
    over = f", as the mean over {len(pairs)} prompts" * (len(pairs) > 1)
    facts = (
        f"On the same {counted(sum(len(pair.ids) for pair in pairs), 'essay')}{over}, QWK is "
        f"{figure(own)} for {label(names[0])} and {figure(own - found.value)} for "
        f"{label(names[1])}. The difference is {signed(found.value)}"
    )
    if not math.isnan(found.p):
        facts += f" (95% interval {signed(found.low)} to {signed(found.high)})"
    if found.low > 0 or found.high < 0:
        return Statement(
            title, f"{label(names[found.value < 0])} agrees better with the raters. {facts}."
        )
    return Statement(title, f"These essays do not show that either is better. {facts}.")
