"""Ratings from the test essays of a run folder."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from aes_lightning.core.results import NUMBER_COLUMNS, Agreement, Prediction
from aes_lightning.core.rubric import Trait
from aes_lightning.core.scale import TOLERANCE, ScoreScale
from aes_lightning.errors import InputError
from aes_lightning.evaluation.report.ratings import (
    PassMark,
    Rated,
    Ratings,
    Section,
    Statement,
    check_prompt_count,
    parted,
    shown_name,
)
from aes_lightning.evaluation.report.sources.deciding import with_decisions
from aes_lightning.evaluation.report.sources.doubts import column_doubts
from aes_lightning.evaluation.report.sources.raters import NAME_BOTH, with_raters
from aes_lightning.evaluation.report.sources.rewards import rewards_in
from aes_lightning.evaluation.report.sources.sifting import Sieve
from aes_lightning.experiments.agreement import sentences_of, warning_of
from aes_lightning.experiments.run_folder import (
    PREDICTIONS,
    SCORER,
    Run,
    finished_run,
    read_json,
    read_predictions,
)
from aes_lightning.intake.corpora import conventions_of
from aes_lightning.intake.dataset import extra_name
from aes_lightning.intake.grades import StatedScale
from aes_lightning.intake.scales import infer_scale
from aes_lightning.io.rows import read_score
from aes_lightning.text.phrases import counted, natural_order

_NAME_BOTH = f"{NAME_BOTH} Give those to train (under Hydra, dataset.rater1 and dataset.rater2)."
# The keys of `dataset` that name the raters, by their field in `Rated`.
_RATER_KEYS = {"first": "rater1", "second": "rater2"}


class _SavedScorer(BaseModel):
    """As much of `scorer.json` as gives the scales, so that no model has to be loaded."""

    prompts: list[str] = []
    traits: list[Trait] = []


def read_run_ratings(run: Run, mark: PassMark | None) -> Ratings:
    path = run.folder / PREDICTIONS
    predictions = read_predictions(path)
    rows = [row for row in predictions if row.split == "test"]
    raters, groups = _extra_columns(run, list(rows[0].extras) if rows else [])
    found: dict[str, dict[str, list[Rated]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        found[row.prompt][row.trait].append(_rated(row, raters, groups))
    main = {prompt: next(iter(traits.values())) for prompt, traits in found.items()}
    # A copy that was cut short between two rows would still give a report.
    essays = sum(map(len, main.values()))
    if not essays or run.test_essays not in (None, essays):
        raise InputError(f"{path} has {essays:,} test essays, and its run had {run.test_essays}.")
    check_prompt_count(len(found), str(path))

    # Training has settled the human scores, and the report must give the run's own figures.
    sieve, scorers = Sieve(raters, StatedScale()), _saved_scorers(run)
    saved = {(p, t.name): t for own in scorers for p in own.prompts for t in own.traits}
    sections = []
    left_out: Counter[str] = Counter()
    for prompt in sorted(found, key=natural_order):
        for trait, own in found[prompt].items():
            kept = [essay for essay in own if not math.isnan(essay.human + essay.raw + essay.score)]
            if own is main[prompt]:
                kept = sieve.sifted(kept)
            else:
                left_out[trait] += len(own) - len(kept)
                # The raters' columns are of the main score.
                kept = [essay._replace(second=math.nan) for essay in kept]
            if kept:
                sections.append(_section(run, prompt, saved.get((prompt, trait), trait), kept))
    if not sections:
        raise InputError(f"{path} has no test essay with both a human and a system score.")

    sections, of_raters = with_raters(sections, _NAME_BOTH)
    is_unseen = run.split == "cross_prompt"
    ratings = Ratings(
        shown_name(run.folder),
        _about(run, essays),
        sections,
        groups,
        warnings=[
            f"Left out of {trait}: {counted(count, 'test essay')} with no human or no system score."
            for trait, count in left_out.items()
            if count
        ],
        doubts=[*sieve.doubts(), *column_doubts(sections), *of_raters],
        missing=parted(main)[1],
        rewards=rewards_in(run.folder / SCORER),
        coverage=None if is_unseen else run.settings.get("coverage", 0.9),
        no_intervals="Its dev essays were of other prompts, so no coverage can be promised."
        if is_unseen
        else "Either too few essays were held out to set them, or the run is from an earlier "
        "release.",
    )
    if mark is not None:
        members = [own.prompts for own in scorers if own.prompts] or [list(found)]
        ratings = with_decisions(ratings, mark, predictions, members)
    if agreement := run.metrics.get("agreement"):
        ratings = _cross_validated(ratings, Agreement.from_json(agreement))
    return ratings


def _cross_validated(ratings: Ratings, agreement: Agreement) -> Ratings:
    """In the words that `train` printed, and with its interval."""
    stated = agreement.qwk, agreement.low, agreement.high
    main = set(ratings.main)
    steps = np.concatenate([abs(s.scores.score - s.scores.human) / s.scale.step for s in main])
    same, near = (int(np.sum(steps <= most + TOLERANCE)) for most in (0, 1))
    matches = f"It gives {same:,} of them their grade, and is within one step on {near:,}."
    first, *others = sentences_of(agreement)
    return replace(
        ratings,
        sections=[replace(s, stated_qwk=stated) if s in main else s for s in ratings.sections],
        intervals_saw_essays=True,
        alert=warning_of(agreement) or "",
        statements=[Statement("How well it agrees", " ".join([first, matches, *others]))],
    )


def _about(run: Run, essays: int) -> str:
    variant = " ".join(word for word in run.variant.split(" ") if word != "protocol=cv")
    model = f"{run.model} ({variant})" if variant else run.model
    if run.settings.get("protocol") == "cv":
        return (
            f"The model {model}, cross-validated on its {counted(essays, 'graded essay')}: each "
            "was scored by a model that had learned from the others. The saved scorer learned "
            "from them all."
        )
    tested = f"The model {model} on the {counted(essays, 'test essay')} of fold {run.fold}"
    if run.split == "cross_prompt":
        return (
            f"{tested}. It learned from other prompts' scores. It saw these essays' text, which "
            "also set its flags, so new essays will be flagged more often."
        )
    return f"{tested}, none of which it was trained on."


def tested_run(folder: Path) -> Run:
    run = finished_run(folder)
    if not run.scores_test:
        raise InputError(f"The run in {folder} has no test scores, as it had score_test=false.")
    if run.test_essays == 0:
        raise InputError(f"The run in {folder} has no test scores: its prompt has no graded essay.")
    return run


def _extra_columns(run: Run, extras: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The raters' columns, by their field in `Rated`, and the groups'."""
    if named := conventions_of(run.dataset).raters:
        has_both = set(named) <= set(extras)
        raters = dict(zip(_RATER_KEYS, named, strict=True)) if has_both else {}
    else:
        keys = run.settings.get("dataset", {})
        given = {f: extra_name(keys[key], key) for f, key in _RATER_KEYS.items() if key in keys}
        named = tuple(given.values())
        raters = given if set(named) <= set(extras) else {}
    return raters, [name for name in extras if name not in named]


def _rated(row: Prediction, raters: Mapping[str, str], groups: Sequence[str]) -> Rated:
    # A corpus's raters are copied as they stand in its file, where a missing one may be a word.
    given = {f: read_score(row.extras[n], f"{n} of essay {row.id}") for f, n in raters.items()}
    first, second = given.get("first", row.human), given.get("second")
    return Rated(
        row.id,
        first=math.nan if first is None else first,
        second=math.nan if second is None else second,
        groups=tuple(row.extras[name] for name in groups),
        flags=tuple(row.flags.split()),
        **{name: getattr(row, name) for name in NUMBER_COLUMNS},
    )


def _saved_scorers(run: Run) -> list[_SavedScorer]:
    """A combined scorer has a folder for each of its members."""
    return [read_json(path, _SavedScorer) for path in (run.folder / SCORER).rglob("scorer.json")]


def _section(run: Run, prompt: str, trait: Trait | str, essays: list[Rated]) -> Section:
    """`trait` is only a name where the run has been kept without its scorer."""
    if isinstance(trait, str):
        trait = Trait(trait, _scale(run.metrics.get("scales", {}).get(trait) or {}, essays))
    by_length = run.metrics.get("length", {}).get("test", {}).get("by_prompt", {})
    length_qwk = by_length.get(prompt, {}).get(trait.name)
    return Section(prompt, trait.name, trait.scale, essays, trait.labels, length_qwk=length_qwk)


def _scale(stated: Mapping[str, float], essays: Sequence[Rated]) -> ScoreScale:
    if set(stated) == set(StatedScale._fields):
        return ScoreScale(**stated)
    scores = [score for essay in essays for score in (essay.human, essay.score)]
    return infer_scale(scores, StatedScale()) or ScoreScale(scores[0], scores[0] + 1)
