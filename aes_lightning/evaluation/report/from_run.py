"""Ratings from the test essays of a run folder."""

import csv
import json
import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from aes_lightning.data import asap
from aes_lightning.data.cells import counted, is_number, natural_order
from aes_lightning.data.essays import PREDICTION_COLUMNS, StatedScale
from aes_lightning.data.scales import infer_scale
from aes_lightning.errors import InputError
from aes_lightning.evaluation.own_csv import as_number, as_text, read_columns
from aes_lightning.evaluation.report.doubts import doubted
from aes_lightning.evaluation.report.ratings import Rated, Ratings, Section, check_prompt_count
from aes_lightning.evaluation.runs import Run, read_run
from aes_lightning.scale import ScoreScale
from aes_lightning.training.folder import METRICS, PREDICTIONS, RUN_FILE

# ASAP's sets whose score is the sum of two raters' scores.
_SUMMED = ("1", "7", "8")
_NUMBERS = ("human", "raw", "score", "low", "high", "words")


def read_run_ratings(folder: Path) -> Ratings:
    run = _finished_run(folder)
    path = run.folder / PREDICTIONS
    raters, groups = _extra_columns(run, path)
    found: dict[str, dict[str, list[Rated]]] = defaultdict(lambda: defaultdict(list))
    for prompt, trait, essay in _test_rows(path, raters, groups):
        found[prompt][trait].append(essay)
    # A copy that was cut short between two rows would still give a report.
    essays = sum(len(next(iter(traits.values()))) for traits in found.values())
    if not essays or run.test_essays not in (None, essays):
        raise InputError(f"{path} has {essays:,} test essays, and its run had {run.test_essays}.")
    check_prompt_count(len(found), str(path))

    metrics = json.loads((run.folder / METRICS).read_bytes())
    sections = []
    left_out: Counter[str] = Counter()
    for prompt in sorted(found, key=natural_order):
        for place, (trait, own) in enumerate(found[prompt].items()):
            kept = [essay for essay in own if not math.isnan(essay.human + essay.raw + essay.score)]
            left_out[trait] += len(own) - len(kept)
            if place > 0:  # The raters' columns are of the main score.
                kept = [essay._replace(second=math.nan) for essay in kept]
            if kept:
                section = _section(prompt, trait, kept, metrics)
                is_resolved = place == 0 and len(raters) == 2
                sections.append(_resolved(section) if is_resolved else section)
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
        list(map(as_text, groups)),
        warnings + doubts,
        coverage=None if is_unseen else run.settings.get("coverage", 0.9),
        no_intervals="Its dev essays were of other prompts, so no coverage can be promised."
        if is_unseen
        else "Either dev had too few essays to set them, or the run is from an earlier release.",
    )


def _finished_run(folder: Path) -> Run:
    if folder.name == "scorer" and not (folder / RUN_FILE).exists():
        folder = folder.parent
    if not (folder / RUN_FILE).exists():
        raise InputError(f"{folder} is not a run folder: it has no {RUN_FILE}. Name one run.")
    run = read_run(folder)
    if not run.finished:
        raise InputError(f"The run in {folder} has not finished. Its command resumes it.")
    if not run.scores_test:
        raise InputError(f"The run in {folder} has no test scores, as it had score_test=false.")
    if run.test_essays == 0:
        raise InputError(f"The run in {folder} has no test scores: its prompt has no graded essay.")
    return run


def _extra_columns(run: Run, path: Path) -> tuple[list[str], list[str]]:
    """The raters' columns and the groups'."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        extras = [name for name in next(csv.reader(file), []) if name not in PREDICTION_COLUMNS]
    if run.dataset.startswith("asap"):
        raters = [name for name in extras if name in asap.RATERS]
        return raters if len(raters) == 2 else [], [name for name in extras if name not in raters]
    # A table's second rater comes before its groups.
    count = int(run.settings.get("dataset", {}).get("rater2") is not None)
    return extras[:count], extras[count:]


def _test_rows(
    path: Path, raters: Sequence[str], groups: Sequence[str]
) -> Iterator[tuple[str, str, Rated]]:
    columns = [*PREDICTION_COLUMNS, *raters, *groups]
    for line, cells in read_columns(path, columns):
        row = dict(zip(columns, cells, strict=True))
        if row["split"] != "test":
            continue
        numbers: dict[str, Any] = {n: as_number(row[n], n, path, line) for n in _NUMBERS}
        # ASAP's raters are copied as they stand in its file, where a missing one may be a word.
        given = [
            as_number(row[n], n, path, line) if is_number(row[n]) else math.nan for n in raters
        ]
        first, second = [numbers["human"], *(given or [math.nan])][-2:]
        essay = Rated(
            as_text(row["id"]),
            first=first,
            second=second,
            groups=tuple(as_text(row[name]) for name in groups),
            flags=tuple(row["flags"].split()),
            **numbers,
        )
        yield as_text(row["prompt"]), as_text(row["trait"]), essay


def _section(prompt: str, trait: str, essays: list[Rated], metrics: dict[str, Any]) -> Section:
    # A run whose scales differ by prompt has no one scale for a trait.
    stated = metrics.get("scales", {}).get(trait) or {}
    scale = ScoreScale(**stated) if set(stated) == set(StatedScale._fields) else None
    if scale is None or not scale.holds([essay.score for essay in essays]).all():
        scores = [score for essay in essays for score in (essay.human, essay.score)]
        scale = infer_scale(scores, StatedScale()) or ScoreScale(scores[0], scores[0] + 1)
    by_length = metrics.get("length", {}).get("test", {}).get("by_prompt", {})
    return Section(prompt, trait, scale, essays, length_qwk=by_length.get(prompt, {}).get(trait))


def _resolved(section: Section) -> Section:
    """A set of ASAP."""
    return replace(section, resolved=True, rater_weight=2 if section.prompt in _SUMMED else 1)
