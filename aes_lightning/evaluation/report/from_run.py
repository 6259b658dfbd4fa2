"""Ratings from the test essays of a run folder."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from aes_lightning.data.corpora.conventions import conventions_of
from aes_lightning.data.essays import StatedScale
from aes_lightning.data.predictions import NUMBER_COLUMNS, Prediction
from aes_lightning.data.scale_inference import infer_scale
from aes_lightning.errors import InputError
from aes_lightning.evaluation.report.doubts import doubted
from aes_lightning.evaluation.report.ratings import Rated, Ratings, Section, check_prompt_count
from aes_lightning.io.cells import read_score
from aes_lightning.runs.names import PREDICTIONS
from aes_lightning.runs.predictions import read_predictions
from aes_lightning.runs.run import Run, finished_run
from aes_lightning.scale import ScoreScale
from aes_lightning.text.names import natural_order
from aes_lightning.text.phrases import counted


def read_run_ratings(folder: Path) -> Ratings:
    run = _tested_run(folder)
    path = run.folder / PREDICTIONS
    rows = [row for row in read_predictions(path) if row.split == "test"]
    raters, groups = _extra_columns(run, list(rows[0].extras) if rows else [])
    found: dict[str, dict[str, list[Rated]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        found[row.prompt][row.trait].append(_rated(row, raters, groups))
    # A copy that was cut short between two rows would still give a report.
    essays = sum(len(next(iter(traits.values()))) for traits in found.values())
    if not essays or run.test_essays not in (None, essays):
        raise InputError(f"{path} has {essays:,} test essays, and its run had {run.test_essays}.")
    check_prompt_count(len(found), str(path))

    sections = []
    left_out: Counter[str] = Counter()
    for prompt in sorted(found, key=natural_order):
        for place, (trait, own) in enumerate(found[prompt].items()):
            kept = [essay for essay in own if not math.isnan(essay.human + essay.raw + essay.score)]
            left_out[trait] += len(own) - len(kept)
            if place > 0:  # The raters' columns are of the main score.
                kept = [essay._replace(second=math.nan) for essay in kept]
            if kept:
                section = _section(prompt, trait, kept, run.metrics)
                is_resolved = place == 0 and len(raters) == 2
                sections.append(_resolved(section, run) if is_resolved else section)
    if not sections:
        raise InputError(f"{path} has no test essay with both a human and a system score.")

    sections, doubts = doubted(sections)
    warnings = [
        f"Left out of {trait}: {counted(count, 'test essay')} with no human or no system score."
        for trait, count in left_out.items()
        if count
    ]
    model = f"{run.model} ({run.variant})" if run.variant else run.model
    is_unseen = run.split == "cross_prompt"
    learned = (
        ". It learned from other prompts' scores. It saw these essays' text, which also set its "
        "flags, so new essays will be flagged more often"
        if is_unseen
        else ", none of which it was trained on"
    )
    return Ratings(
        os.fsencode(run.folder.resolve().name).decode(errors="replace"),
        f"The model {model} on the {counted(essays, 'test essay')} of fold {run.fold}{learned}.",
        sections,
        groups,
        warnings + doubts,
        coverage=None if is_unseen else run.settings.get("coverage", 0.9),
        no_intervals="Its dev essays were of other prompts, so no coverage can be promised."
        if is_unseen
        else "Either dev had too few essays to set them, or the run is from an earlier release.",
    )


def _tested_run(folder: Path) -> Run:
    run = finished_run(folder)
    if not run.scores_test:
        raise InputError(f"The run in {folder} has no test scores, as it had score_test=false.")
    if run.test_essays == 0:
        raise InputError(f"The run in {folder} has no test scores: its prompt has no graded essay.")
    return run


def _extra_columns(run: Run, extras: Sequence[str]) -> tuple[list[str], list[str]]:
    """The raters' columns and the groups'."""
    if named := conventions_of(run.dataset).raters:
        raters = [name for name in extras if name in named]
        return raters if len(raters) == 2 else [], [name for name in extras if name not in raters]
    # A table's second rater comes before its groups.
    count = int(run.settings.get("dataset", {}).get("rater2") is not None)
    return list(extras[:count]), list(extras[count:])


def _rated(row: Prediction, raters: Sequence[str], groups: Sequence[str]) -> Rated:
    # A corpus's raters are copied as they stand in its file, where a missing one may be a word.
    given = [read_score(row.extras[name], f"{name} of essay {row.id}") for name in raters]
    first, second = [row.human, *(given or [None])][-2:]
    return Rated(
        row.id,
        first=math.nan if first is None else first,
        second=math.nan if second is None else second,
        groups=tuple(row.extras[name] for name in groups),
        flags=tuple(row.flags.split()),
        **{name: getattr(row, name) for name in NUMBER_COLUMNS},
    )


def _section(prompt: str, trait: str, essays: list[Rated], metrics: dict[str, Any]) -> Section:
    # A run whose scales differ by prompt has no one scale for a trait.
    stated = metrics.get("scales", {}).get(trait) or {}
    scale = ScoreScale(**stated) if set(stated) == set(StatedScale._fields) else None
    if scale is None or not scale.holds([essay.score for essay in essays]).all():
        scores = [score for essay in essays for score in (essay.human, essay.score)]
        scale = infer_scale(scores, StatedScale()) or ScoreScale(scores[0], scores[0] + 1)
    by_length = metrics.get("length", {}).get("test", {}).get("by_prompt", {})
    return Section(prompt, trait, scale, essays, length_qwk=by_length.get(prompt, {}).get(trait))


def _resolved(section: Section, run: Run) -> Section:
    """As one whose human score was made from two raters' scores."""
    is_summed = section.prompt in conventions_of(run.dataset).summed
    return replace(section, resolved=True, rater_weight=2 if is_summed else 1)
