"""Ratings from the test essays of a run folder."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel

from aes_lightning.core.results import NUMBER_COLUMNS, Agreement, Prediction, Predictions
from aes_lightning.core.rubric import Trait
from aes_lightning.core.scale import TOLERANCE, ScoreScale
from aes_lightning.errors import InputError
from aes_lightning.evaluation.report.ratings import (
    PassMark,
    Rated,
    Ratings,
    Reward,
    Rewards,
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
from aes_lightning.experiments.figures import figures_of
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

if TYPE_CHECKING:
    from aes_lightning.training.fitted import Fitted

_NAME_BOTH = f"{NAME_BOTH} Give those to train (under Hydra, dataset.rater1 and dataset.rater2)."
# The keys of `dataset` that name the raters, by their field in `Rated`.
_RATER_KEYS = {"first": "rater1", "second": "rater2"}


class _SavedScorer(BaseModel):
    """As much of `scorer.json` as gives the scales, so that no model has to be loaded."""

    prompts: list[str] = []
    traits: list[Trait] = []


@dataclass(frozen=True)
class FitResults:
    """What a report needs of a fit, whether that is in memory or in a run folder."""

    name: str
    model: str
    predictions: Predictions
    traits: Mapping[tuple[str, str], Trait]
    members: Sequence[Sequence[str]]
    rewards: Sequence[Rewards]
    length_qwk: Mapping[str, Mapping[str, float | None]]
    agreement: Agreement | None
    validation: str
    coverage: float | None
    fold: int = 0
    raters: Mapping[str, str] = field(default_factory=dict)
    groups: Sequence[str] = ()


def results_of_fit(fitted: "Fitted", name: str, model: str) -> FitResults:
    scorer, predictions = fitted.scorer, Predictions(fitted.predictions)
    by_length = Predictions(fitted.beside.get("length", ())).where(split="test")
    return FitResults(
        name,
        model,
        predictions,
        {(prompt, trait.name): trait for prompt in scorer.prompts for trait in scorer.traits},
        [scorer.prompts],
        [
            Rewards(trait.name, [], [Reward(**dict(reward)) for reward in norms.rewards])
            for trait, norms in zip(scorer.traits, scorer.norms or [], strict=False)
            if norms.rewards
        ],
        figures_of(by_length)["by_prompt"],
        fitted.agreement,
        "cv" if fitted.agreement else "holdout",
        scorer.coverage,
        groups=list(predictions[0].extras),
    )


def read_run_ratings(run: Run, mark: PassMark | None) -> Ratings:
    path = run.folder / PREDICTIONS
    predictions = Predictions(read_predictions(path))
    rows = predictions.where(split="test")
    main = {row.prompt: row.trait for row in reversed(rows)}
    essays = sum(row.trait == main[row.prompt] for row in rows)
    # A copy that was cut short between two rows would still give a report.
    if not essays or run.test_essays not in (None, essays):
        raise InputError(f"{path} has {essays:,} test essays, and its run had {run.test_essays}.")
    raters, groups = _extra_columns(run, list(rows[0].extras))
    scorers = _saved_scorers(run)
    traits = {(p, t.name): t for scorer in scorers for p in scorer.prompts for t in scorer.traits}
    for name, scale in run.metrics.get("scales", {}).items():
        if set(scale or ()) == set(StatedScale._fields):
            traits = {(prompt, name): Trait(name, ScoreScale(**scale)) for prompt in main} | traits
    variant = " ".join(word for word in run.variant.split(" ") if word != "protocol=cv")
    agreement = run.metrics.get("agreement")
    results = FitResults(
        shown_name(run.folder),
        f"{run.model} ({variant})" if variant else run.model,
        predictions,
        traits,
        [scorer.prompts for scorer in scorers if scorer.prompts] or [list(main)],
        rewards_in(run.folder / SCORER),
        run.metrics.get("length", {}).get("test", {}).get("by_prompt", {}),
        Agreement.from_json(agreement) if agreement else None,
        "cv" if run.settings.get("protocol") == "cv" else run.split,
        run.settings.get("coverage", 0.9),
        run.fold,
        raters,
        groups,
    )
    return ratings_of(results, mark)


def ratings_of(results: FitResults, mark: PassMark | None) -> Ratings:
    raters, groups = results.raters, results.groups
    found: dict[str, dict[str, list[Rated]]] = defaultdict(lambda: defaultdict(list))
    for row in results.predictions.where(split="test"):
        found[row.prompt][row.trait].append(_rated(row, raters, groups))
    main = {prompt: next(iter(traits.values())) for prompt, traits in found.items()}
    essays, path = sum(map(len, main.values())), results.name
    check_prompt_count(len(found), path)

    # Training has settled the human scores, and the report must give the run's own figures.
    sieve = Sieve(raters, StatedScale())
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
                sections.append(_section(results, prompt, trait, kept))
    if not sections:
        raise InputError(f"{path} has no test essay with both a human and a system score.")

    sections, of_raters = with_raters(sections, _NAME_BOTH)
    is_unseen = results.validation == "cross_prompt"
    ratings = Ratings(
        results.name,
        _about(results, essays),
        sections,
        groups,
        warnings=[
            f"Left out of {trait}: {counted(count, 'test essay')} with no human or no system score."
            for trait, count in left_out.items()
            if count
        ],
        doubts=[*sieve.doubts(), *column_doubts(sections), *of_raters],
        missing=parted(main)[1],
        rewards=results.rewards,
        coverage=None if is_unseen else results.coverage,
        no_intervals="Its dev essays were of other prompts, so no coverage can be promised."
        if is_unseen
        else "Either too few essays were held out to set them, or the run is from an earlier "
        "release.",
    )
    if mark is not None:
        ratings = with_decisions(ratings, mark, results.predictions, results.members)
    if results.agreement:
        ratings = _cross_validated(ratings, results.agreement)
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


def _about(results: FitResults, essays: int) -> str:
    model = results.model
    if results.validation == "cv":
        return (
            f"The model {model}, cross-validated on its {counted(essays, 'graded essay')}: each "
            "was scored by a model that had learned from the others. The saved scorer learned "
            "from them all."
        )
    tested = f"The model {model} on the {counted(essays, 'test essay')} of fold {results.fold}"
    if results.validation == "cross_prompt":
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


def _section(results: FitResults, prompt: str, name: str, essays: list[Rated]) -> Section:
    trait = results.traits.get((prompt, name)) or Trait(name, _scale(essays))
    length_qwk = results.length_qwk.get(prompt, {}).get(name)
    return Section(prompt, name, trait.scale, essays, trait.labels, length_qwk=length_qwk)


def _scale(essays: Sequence[Rated]) -> ScoreScale:
    scores = [score for essay in essays for score in (essay.human, essay.score)]
    return infer_scale(scores, StatedScale()) or ScoreScale(scores[0], scores[0] + 1)
