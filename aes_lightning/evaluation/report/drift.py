"""Whether new essays' scores, errors and flags are unlike those of a scorer's held-out essays."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import stats

from aes_lightning.evaluation.report.ratings import ENOUGH, Section, Statement, label, percent
from aes_lightning.metrics.agreement import Floats
from aes_lightning.text.phrases import listed, name_key

if TYPE_CHECKING:
    import pandas as pd

FEWEST_TO_TEST = 5
# The chance of any false alarm, which is shared out among the tests.
_FALSE_ALARMS = 0.05


class Sample(NamedTuple):
    """Some essays' numbers, each `[essays]`."""

    raw: Floats
    human: Floats
    flagged: Floats


class Change(NamedTuple):
    before: float
    now: float
    has_drifted: bool


class Drift(NamedTuple):
    scores: Change
    """The mean score, though it is the whole distribution that is tested."""
    errors: Change
    """The mean distance from the human score."""
    flags: Change


def drift_statement(sections: Sequence[Section], held_out: "pd.DataFrame | None") -> Statement:
    """Test for drift on each scale, and say what was found."""
    title = "Drift"
    if held_out is None:
        return Statement(
            title, "This scorer was saved without its held-out scores, so it cannot tell."
        )
    held_out = held_out[held_out["trait"] == sections[0].trait.name].dropna(subset=["raw", "human"])
    by_scale = defaultdict(list)
    for section in sections:
        by_scale[section.scale].append(section)
    pairs, sizes = {}, {}
    for alike in by_scale.values():
        name, pair = listed(label(s.prompt) for s in alike), (_before(held_out, alike), _now(alike))
        if (size := min(len(sample.raw) for sample in pair)) >= FEWEST_TO_TEST:
            pairs[name], sizes[name] = pair, size
    if not pairs:
        return Statement(title, "There are too few essays to tell.")
    texts = []
    for name, drift in zip(pairs, drifts(list(pairs.values())), strict=True):
        text = _in_words(drift, sizes[name])
        texts.append(f"On prompt {name}: {text}" if len(by_scale) > 1 else text)
    return Statement(title, " ".join(texts))


def drifts(pairs: Sequence[tuple[Sample, Sample]]) -> list[Drift]:
    """Test each pair of held-out and new essays."""
    limit = _FALSE_ALARMS / (len(Drift._fields) * len(pairs))

    def change(before: Floats, now: Floats, p: float) -> Change:
        return Change(float(before.mean()), float(now.mean()), bool(p < limit))

    found = []
    for before, now in pairs:
        errors = [np.abs(sample.raw - sample.human) for sample in (before, now)]
        flags = [[sample.flagged.sum(), (1 - sample.flagged).sum()] for sample in (before, now)]
        of_scores = stats.ks_2samp(before.raw, now.raw, method="asymp")
        found.append(
            Drift(
                change(before.raw, now.raw, of_scores.pvalue),
                change(errors[0], errors[1], stats.mannwhitneyu(*errors).pvalue),
                change(before.flagged, now.flagged, stats.fisher_exact(flags).pvalue),
            )
        )
    return found


def _before(held_out: "pd.DataFrame", sections: Sequence[Section]) -> Sample:
    """Take the held-out essays of these prompts, if the scorer and the file both name theirs."""
    is_theirs = held_out["prompt"].map(name_key).isin({name_key(s.prompt) for s in sections})
    rows = held_out[is_theirs] if is_theirs.any() else held_out
    return Sample(*np.array([rows["raw"], rows["human"], rows["flags"] != ""], dtype=np.float64))


def _now(sections: Sequence[Section]) -> Sample:
    predictions = [row.prediction for section in sections for row in section.rows]
    return Sample(*np.array([(p.raw, p.human, bool(p.score_flags)) for p in predictions]).T)


def _in_words(drift: Drift, essays: int) -> str:
    scores, errors, flags = drift
    facts = (
        f"Its mean score is {scores.now:.2f}, against {scores.before:.2f} on its held-out essays; "
        f"its mean error is {errors.now:.2f}, against {errors.before:.2f}; and it flags "
        f"{percent(flags.now)}, against {percent(flags.before)}."
    )
    if drifted := [name for name, change in drift._asdict().items() if change.has_drifted]:
        return f"Its {' and '.join(drifted)} have drifted by more than chance explains. {facts}"
    doubt = ", though so few essays would show only a large drift" if essays < ENOUGH else ""
    return f"Nothing has drifted by more than chance explains{doubt}. {facts}"
