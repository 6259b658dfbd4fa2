"""Ratings from saved scorers, on a table of newly graded essays."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from aes_lightning.core.rubric import Trait
from aes_lightning.errors import InputError
from aes_lightning.evaluation.report.ratings import (
    PassMark,
    Rated,
    Ratings,
    Section,
    Statement,
    parted,
    shown_name,
)
from aes_lightning.evaluation.report.sources.doubts import column_doubts, on_another_scale
from aes_lightning.evaluation.report.sources.raters import NAME_BOTH, with_raters
from aes_lightning.evaluation.report.sources.rewards import rewards_in
from aes_lightning.evaluation.report.sources.sheet import RatingsSheet
from aes_lightning.evaluation.report.sources.sifting import Sieve
from aes_lightning.evaluation.report.sources.upkeep import of_difference, of_drift
from aes_lightning.experiments.run_folder import SCORER
from aes_lightning.intake.grades import StatedScale
from aes_lightning.scoring.by_prompt import AnyScorer
from aes_lightning.scoring.held_out import numbers_of
from aes_lightning.scoring.loading import load_scorer
from aes_lightning.scoring.saved import scorer_folder
from aes_lightning.text.phrases import counted, listed, name_key, natural_order

_Essays = Mapping[str, Sequence[Rated]]


class _Judged:
    """One scorer, as it is put to the essays of a sheet."""

    def __init__(self, folder: Path, sheet: RatingsSheet) -> None:
        self.scorer: AnyScorer = load_scorer(folder)
        self.name = shown_name(folder.parent if folder.name == SCORER else folder)
        self.sheet = sheet
        if self.scorer.needs_prompt and not sheet.has_prompts:
            raise InputError(
                f"The scorer in {folder} differs by prompt. Name the column of prompts with "
                f"--prompt. It has: {listed(self.scorer.prompts, 10)}."
            )

    def trait(self, prompt: str) -> Trait:
        """The one that the human column is named after, or else the main score."""
        traits, wanted = self.scorer.traits_of(prompt), name_key(self.sheet.names["human"])
        return next((trait for trait in traits if name_key(trait.name) == wanted), traits[0])

    def scored(self, prompt: str, essays: Sequence[Rated], mark: PassMark | None) -> list[Rated]:
        trait = self.trait(prompt)
        place = list(self.scorer.traits_of(prompt)).index(trait)
        texts = [self.sheet.texts[essay.place] for essay in essays]
        named = prompt if self.sheet.has_prompts else None
        if mark is None or mark.max_error is None:
            results = self.scorer.score(texts, named)
        elif place > 0:
            raise InputError(f"A pass mark is for the main score, and {trait.name} is another.")
        else:
            results = self.scorer.score(
                texts, named, pass_mark=mark.grade, max_error=mark.max_error
            )
        return [
            essay._replace(
                **numbers_of(result.by_trait[place]),
                flags=result.flags,
                p_pass=math.nan if result.p_pass is None else result.p_pass,
                decision=result.decision or "",
            )
            for essay, result in zip(essays, results, strict=True)
        ]

    def sections(self, by_prompt: _Essays) -> list[Section]:
        sections = []
        for prompt in sorted(by_prompt, key=natural_order):
            trait, essays = self.trait(prompt), by_prompt[prompt]
            own = Section(prompt, trait.name, trait.scale, essays, trait.labels)
            # By the scorer's scale, since essays unlike its own may all get scores at one end.
            on_it = np.clip(own.scores.human, trait.scale.low, trait.scale.high)
            is_apart = on_another_scale(own.scores.human, on_it, StatedScale())
            sections.append(replace(own, is_comparable=not is_apart))
        return sections


def read_scorer_ratings(
    sheet: RatingsSheet, folders: Sequence[Path], given: StatedScale, mark: PassMark | None
) -> Ratings:
    """The report is on the first scorer. A second is compared with it."""
    judged = [_Judged(folder, sheet) for folder in folders]
    first = judged[0]
    if len({own.name for own in judged}) < len(judged):
        for own, folder in zip(judged, folders, strict=True):
            own.name = str(folder)
    by_prompt = sheet.read(first.trait(first.scorer.prompts[0]))
    sieve = Sieve(sheet.names, sheet.scale(given))
    by_prompt = {prompt: sieve.sifted(essays) for prompt, essays in by_prompt.items()}
    unseen, of_training = _unseen(by_prompt, judged)

    results = [
        {
            prompt: own.scored(prompt, essays, mark if own is first else None)
            for prompt, essays in unseen.items()
        }
        for own in judged
    ]
    scored, missing = parted(results[0])
    ungraded = {p: [e for e in own if math.isnan(e.human)] for p, own in by_prompt.items()}
    if not scored:
        causes = " ".join([*of_training, *sheet.warnings()][:3])
        raise InputError(f"{sheet.table.name} has no new essay with text and a grade. {causes}")
    sections = first.sections(scored)
    statements = [of_drift(sections, first.scorer.held_out)]
    if len(judged) > 1:
        statements.append(_compared(judged, results))
    sections, of_raters = with_raters(sections, NAME_BOTH)
    used = f"{sum(map(len, scored.values())):,} of {counted(len(sheet.table.rows), 'row')}"
    return Ratings(
        shown_name(sheet.path),
        f"The scorer {first.name} against the column {sheet.names['human']}, in {used}.",
        sections,
        sheet.groups,
        warnings=sheet.warnings(),
        doubts=[
            *(*of_training, *sheet.doubts(), *sieve.doubts(), *_beyond(sections)),
            *(*column_doubts(sections), *of_raters),
        ],
        missing=[*missing, *parted(ungraded)[1]],
        statements=statements,
        rewards=[
            own
            for own in rewards_in(scorer_folder(folders[0]))
            if own.trait in {section.trait for section in sections}
        ],
        pass_mark=mark,
        coverage=first.scorer.coverage,
        no_intervals="It had too few held-out essays to set them, or is from an earlier release.",
    )


def _unseen(by_prompt: _Essays, judged: Sequence[_Judged]) -> tuple[_Essays, list[str]]:
    """The graded essays that shaped none of the scorers, and what must be said of the others."""
    graded = [e for essays in by_prompt.values() for e in essays if not math.isnan(e.human)]
    seen, doubts = set(), []
    for own in judged:
        answers = own.scorer.was_trained_on(own.sheet.texts[essay.place] for essay in graded)
        if answers is None:
            doubts.append(
                f"{own.name} is from an earlier release, and cannot tell whether it was trained on "
                "any of these essays. If it was, the figures flatter it."
            )
        elif places := [e.place for e, is_seen in zip(graded, answers, strict=True) if is_seen]:
            seen |= set(places)
            doubts.append(
                f"Left out, since {own.name} was trained on them: {counted(len(places), 'essay')} "
                f"({listed(places, 3)})."
            )
    wanted = {essay.place for essay in graded} - seen
    unseen = {p: [e for e in essays if e.place in wanted] for p, essays in by_prompt.items()}
    return {prompt: essays for prompt, essays in unseen.items() if essays}, doubts


def _compared(judged: Sequence[_Judged], results: Sequence[_Essays]) -> Statement:
    """On the essays that both scored."""
    unscored = {e.place for own in results for es in own.values() for e in es if math.isnan(e.raw)}
    first, second = (
        scorer.sections(
            parted({p: [e for e in es if e.place not in unscored] for p, es in own.items()})[0]
        )
        for scorer, own in zip(judged, results, strict=True)
    )
    for a, b in zip(first, second, strict=True):
        shared = [s for s in a.scale.from_category(range(a.scale.categories)) if b.scale.holds(s)]
        is_alike = not (a.labels and b.labels) or all(a.shown(s) == b.shown(s) for s in shared)
        if not is_alike or a.is_comparable != b.is_comparable:
            raise InputError(
                f"The two scorers are on different scales ({a.graded.span}, and {b.graded.span}), "
                "so one column of grades cannot judge both."
            )
    return of_difference(first, second, [own.name for own in judged])


def _beyond(sections: Sequence[Section]) -> list[str]:
    places = [
        essay.place
        for s in sections
        for essay, is_on_it in zip(s.essays, s.scale.holds(s.scores.human), strict=True)
        if s.is_comparable and not is_on_it
    ]
    return [
        f"The scorer cannot give the grade of {counted(len(places), 'essay')} "
        f"({listed(places, 3)}), which is off its scale. Such a grade is kept as it is."
    ] * bool(places)
