"""Ratings from the test essays of a fit, whether that is in memory or in a run folder."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel

from aes_lightning.core.results import Agreement, Prediction, Predictions
from aes_lightning.core.rubric import TOLERANCE, ScoreScale, Trait
from aes_lightning.errors import InputError, Notes
from aes_lightning.evaluation.report.doubts import NAME_BOTH, column_doubts, filtered, with_raters
from aes_lightning.evaluation.report.essays import with_run_essays
from aes_lightning.evaluation.report.pass_fail import with_decisions
from aes_lightning.evaluation.report.ratings import (
    PassMark,
    Ratings,
    Reward,
    Rewards,
    Row,
    Section,
    Statement,
    check_prompt_count,
    scored_once,
    shown_name,
)
from aes_lightning.experiments.run_folder import (
    PREDICTIONS,
    SCORER,
    Run,
    finished_run,
    read_json,
    read_predictions,
)
from aes_lightning.intake.columns import Columns
from aes_lightning.intake.corpora import conventions_of
from aes_lightning.intake.grades import StatedScale
from aes_lightning.intake.outliers import OutlierFilter
from aes_lightning.intake.scales import infer_scale
from aes_lightning.intake.tables import extra_name
from aes_lightning.io.rows import read_score
from aes_lightning.text.phrases import counted, natural_order
from aes_lightning.training.agreement import figures_of, sentences_of, warning_of

if TYPE_CHECKING:
    from aes_lightning.training.fitting import Fitted

_NAME_BOTH = f"{NAME_BOTH} Give those to train (under Hydra, dataset.rater1 and dataset.rater2)."
# The keys of `dataset` that name the raters, by their field in `Row`.
_RATER_KEYS = {"first": "rater1", "second": "rater2"}


class _Norms(BaseModel):
    rewards: list[Reward]


class ScorerOutline(BaseModel):
    """As much of a scorer as a report needs, which `scorer.json` gives without loading torch."""

    prompts: list[str] = []
    traits: list[Trait] = []
    norms: list[_Norms] | None = None


@dataclass(frozen=True)
class FitResults:
    """What a report needs of a fit."""

    name: str
    model: str
    predictions: Predictions
    scorers: Sequence[ScorerOutline]
    """The scorer, or the members of a combined one. A run may be kept without any."""
    length_qwk: Mapping[str, Mapping[str, float | None]]
    """The QWK of the baseline that only counts words, by prompt and trait."""
    agreement: Agreement | None
    validation: str
    """`cv`, `cross_prompt`, or any other word for essays that were held out."""
    coverage: float | None
    groups: Sequence[str]
    """The names of the predictions' `extras` that hold groups."""
    raters: Mapping[str, str] = field(default_factory=dict)
    """The names of those that hold raters' scores, by their field in `Row`."""
    fold: int = 0
    scales: Mapping[str, ScoreScale] = field(default_factory=dict)
    """The traits' scales, for where there is no scorer to give them."""


def results_of_fit(fitted: "Fitted", name: str, model: str) -> FitResults:
    """Take the results of a fit in memory, whose essays' `extras` are all groups."""
    scorer = fitted.scorer
    norms = [norms.model_dump() for norms in scorer.norms or ()]
    outline = {"prompts": scorer.prompts, "traits": scorer.traits, "norms": norms}
    by_length = Predictions(fitted.beside.get("length", ())).where(split="test")
    return FitResults(
        name,
        model,
        fitted.predictions,
        [ScorerOutline.model_validate(outline)],
        figures_of(by_length)["by_prompt"],
        fitted.agreement,
        "cv" if fitted.agreement else "holdout",
        scorer.coverage,
        list(fitted.predictions[0].extras),
    )


def run_ratings(
    folder: Path, mark: PassMark | None, files: Sequence[Path], names: Columns, notes: Notes
) -> Ratings:
    """Read a run folder, with its essays from `files`, or else from where it read them.

    Where `names` lacks a column or the sheet, the one that was named in training is taken.
    """
    run = finished_run(folder)
    run.check_judged()
    if not run.scores_test:
        raise InputError(f"The run in {folder} has no test scores, as it had score_test=false.")
    if run.test_essays == 0:
        raise InputError(f"The run in {folder} has no test scores: its prompt has no graded essay.")
    return with_run_essays(fit_ratings(_read_results(run), mark), run, files, names, notes)


def fit_ratings(results: FitResults, mark: PassMark | None) -> Ratings:
    found: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for prediction in results.predictions.where(split="test"):
        found[prediction.prompt][prediction.trait].append(_row(prediction, results.raters))
    main = {prompt: next(iter(traits.values())) for prompt, traits in found.items()}
    check_prompt_count(len(found), results.name)

    # Training has settled the human scores, and the report must give the run's own figures.
    outliers = OutlierFilter(results.raters, StatedScale())
    sections = []
    left_out: Counter[str] = Counter()
    for prompt in sorted(found, key=natural_order):
        for trait, rows in found[prompt].items():
            kept = [r for r in rows if r.has_both_scores and not math.isnan(r.prediction.score)]
            if rows is main[prompt]:
                kept = filtered(kept, outliers)
            else:
                left_out[trait] += len(rows) - len(kept)
                # The raters' columns are of the main score.
                kept = scored_once(kept)
            if kept:
                sections.append(_section(results, prompt, trait, kept))
    if not sections:
        raise InputError(f"{results.name} has no test essay with both a human and a system score.")

    sections, of_raters = with_raters(sections, _NAME_BOTH)
    is_unseen = results.validation == "cross_prompt"
    ratings = Ratings(
        results.name,
        _about(results, sum(map(len, main.values()))),
        sections,
        results.groups,
        warnings=[
            f"Left out of {trait}: {counted(count, 'test essay')} with no human or no system score."
            for trait, count in left_out.items()
            if count
        ],
        doubts=[*outliers.doubts(), *column_doubts(sections), *of_raters],
        missing=[row for rows in main.values() for row in rows if not row.has_both_scores],
        rewards=rewards_of(results.scorers),
        coverage=None if is_unseen else results.coverage,
        no_intervals="Its dev essays were of other prompts, so no coverage can be promised."
        if is_unseen
        else "Either too few essays were held out to set them, or its scorer is of format 1.",
    )
    if mark is not None:
        members = [scorer.prompts for scorer in results.scorers if scorer.prompts] or [list(found)]
        ratings = with_decisions(ratings, mark, results.predictions.where(split="dev"), members)
    return _cross_validated(ratings, results.agreement) if results.agreement else ratings


def read_outlines(folder: Path) -> list[ScorerOutline]:
    """Read a scorer's folder, which for a combined scorer has a folder for each member."""
    return [read_json(path, ScorerOutline) for path in sorted(folder.rglob("scorer.json"))]


def rewards_of(scorers: Sequence[ScorerOutline]) -> list[Rewards]:
    """List what is rewarded in each trait. Only a linear scorer can tell."""
    return [
        Rewards(trait.name, scorer.prompts if len(scorers) > 1 else [], norms.rewards)
        for scorer in scorers
        for trait, norms in zip(scorer.traits, scorer.norms or [], strict=False)
        if norms.rewards
    ]


def _read_results(run: Run) -> FitResults:
    path = run.folder / PREDICTIONS
    predictions = read_predictions(path)
    test = predictions.where(split="test")
    main_trait = {row.prompt: row.trait for row in reversed(test)}
    # A copy that was cut short between two rows would still give a report.
    essays = sum(row.trait == main_trait[row.prompt] for row in test)
    if not essays or run.test_essays not in (None, essays):
        raise InputError(f"{path} has {essays:,} test essays, and its run had {run.test_essays}.")
    variant = " ".join(word for word in run.variant.split(" ") if word != "protocol=cv")
    agreement = run.metrics.get("agreement")
    return FitResults(
        shown_name(run.folder),
        f"{run.model} ({variant})" if variant else run.model,
        predictions,
        read_outlines(run.folder / SCORER),
        run.metrics.get("length", {}).get("test", {}).get("by_prompt", {}),
        Agreement.from_json(agreement) if agreement else None,
        "cv" if run.settings.get("protocol") == "cv" else run.split,
        run.settings.get("coverage", 0.9),
        *_groups_and_raters(run, list(test[0].extras)),
        fold=run.fold,
        scales={
            trait: ScoreScale(**scale)
            for trait, scale in run.metrics.get("scales", {}).items()
            if set(scale or ()) == set(StatedScale._fields)
        },
    )


def _groups_and_raters(run: Run, extras: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    if corpus_raters := conventions_of(run.dataset).raters:
        raters = dict(zip(_RATER_KEYS, corpus_raters, strict=True))
    else:
        keys = run.settings.get("dataset", {})
        raters = {f: extra_name(keys[key], key) for f, key in _RATER_KEYS.items() if key in keys}
    groups = [name for name in extras if name not in raters.values()]
    return groups, raters if set(raters.values()) <= set(extras) else {}


def _row(prediction: Prediction, raters: Mapping[str, str]) -> Row:
    scores = {"first": prediction.human, "second": math.nan}
    for role, name in raters.items():
        # A corpus's raters are copied as they stand in its file, where a missing one may be a word.
        score = read_score(prediction.extras[name], f"{name} of essay {prediction.id}")
        scores[role] = math.nan if score is None else score
    # A concern says nothing of the scorer, and whoever graded the essay has read it.
    return Row(prediction._replace(flags=prediction.score_flags), scores["first"], scores["second"])


def _section(results: FitResults, prompt: str, name: str, rows: Sequence[Row]) -> Section:
    traits = (t for scorer in results.scorers if prompt in scorer.prompts for t in scorer.traits)
    trait = next((trait for trait in traits if trait.name == name), None)
    trait = trait or Trait(name, results.scales.get(name) or _scale_of(rows))
    return Section(prompt, trait, rows, length_qwk=results.length_qwk.get(prompt, {}).get(name))


def _scale_of(rows: Sequence[Row]) -> ScoreScale:
    scores = [score for row in rows for score in (row.prediction.human, row.prediction.score)]
    return infer_scale(scores, StatedScale()) or ScoreScale(scores[0], scores[0] + 1)


def _about(results: FitResults, essays: int) -> str:
    model = f"The model {results.model}"
    if results.validation == "cv":
        return (
            f"{model}, cross-validated on its {counted(essays, 'graded essay')}: each was scored "
            "by a model that had learned from the others. The saved scorer learned from them all."
        )
    tested = f"{model} on the {counted(essays, 'test essay')} of fold {results.fold}"
    if results.validation == "cross_prompt":
        return (
            f"{tested}. It learned from other prompts' scores. It saw these essays' text, which "
            "also set its flags, so new essays will be flagged more often."
        )
    return f"{tested}, none of which it was trained on."


def _cross_validated(ratings: Ratings, agreement: Agreement) -> Ratings:
    """State the agreement in the words that `train` printed, and with its interval."""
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
