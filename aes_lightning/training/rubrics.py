"""A task's rubric: each trait's scale, as it is stated or as the training and dev scores show."""

import logging
import math
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import mode

import numpy as np

from aes_lightning.core.essay import Essay
from aes_lightning.core.rubric import TOLERANCE, Rubric, ScoreScale, Trait
from aes_lightning.errors import InputError
from aes_lightning.intake.dataset import Dataset
from aes_lightning.intake.grades import StatedScale
from aes_lightning.intake.scales import infer_scale, on_steps
from aes_lightning.text.phrases import counted, listed
from aes_lightning.training.splits import Split

log = logging.getLogger(__name__)

_FEWEST_FOR_A_TRAIT = 10
# Fewer rows may add up by chance.
_FEWEST_FOR_A_SUM = 4


def find_rubric(
    dataset: Dataset, prompts: Sequence[str], split: Split, *, may_differ: bool
) -> Rubric:
    """Find each trait's scale for each of `prompts`, whose essays `split` holds.

    Where they differ, the rubric's own trait has the finest of their scales.
    """
    traits: list[Trait] = []
    by_prompt: dict[str, list[Trait]] = {prompt: [] for prompt in prompts}
    for column, name in enumerate(dataset.traits):
        scales: Mapping[str, ScoreScale | None]
        if dataset.scales:
            scales = {prompt: dataset.scales[prompt][column] for prompt in prompts}
        else:
            scales = _inferred(dataset, column, prompts, split)
        if len(set(scales.values())) > 1:
            if not may_differ or (column == 0 and None in scales.values()):
                raise _differing(dataset, column, split, scales)
            log.info(f"Each prompt keeps its own scale for {name} ({_examples(scales)}).")
        known = {prompt: scale for prompt, scale in scales.items() if scale}
        if not known:
            raise InputError(
                f"The scale of {name} in {dataset.source} cannot be inferred, as no prompt has two "
                "different scores among its training and dev essays. State it, as in "
                f"{_as_stated(ScoreScale(1, 5, 0.5))}."
            )
        _warn_if_sparse(split, column, name)
        traits.append(dataset.trait(column, max(known.values(), key=lambda s: s.categories)))
        for prompt, scale in known.items():
            by_prompt[prompt].append(dataset.trait(column, scale))
    differ = any(of_prompt != traits for of_prompt in by_prompt.values())
    if differ:
        summed = {p: _with_sum(by_prompt[p], split.of_prompts([p]), dataset) for p in prompts}
        rubric = Rubric(tuple(traits), summed)
    else:
        rubric = Rubric(_with_sum(traits, split, dataset))
    warn_of_test_scores([essay for essays in split.tests.values() for essay in essays], rubric)
    return replace(rubric, question=dataset.question)


def _with_sum(traits: Sequence[Trait], split: Split, dataset: Dataset) -> tuple[Trait, ...]:
    """Weigh each further trait once, if they add up to the main score wherever all are graded."""
    main, *criteria = traits
    if len(criteria) < 2 or dataset.summed:
        return tuple(traits)
    columns = [dataset.traits.index(trait.name) for trait in traits]
    rows = np.array([essay.scores for essay in split.train + split.dev])[:, columns]
    rows = rows[~np.isnan(rows).any(1)]
    # A row with only one criterion above zero would add up for a maximum too.
    if np.sum(np.count_nonzero(rows[:, 1:], axis=1) > 1) < _FEWEST_FOR_A_SUM:
        return tuple(traits)
    if (abs(rows[:, 1:].sum(1) - rows[:, 0]) > TOLERANCE * main.scale.step).any():
        return tuple(traits)
    log.info(f"{main.name} is the sum of the other traits in the grades, and so in every score.")
    return (main, *(replace(trait, weight=1) for trait in criteria))


def _inferred(
    dataset: Dataset, column: int, prompts: Sequence[str], split: Split
) -> dict[str, ScoreScale | None]:
    name, stated = dataset.traits[column], dataset.stated[column]
    _check_stated(
        _scored([e for part in split.parts.values() for e in part], column), column, name, stated
    )
    seen = _scored(split.train + split.dev, column)
    try:
        if stated.low is not None and stated.high is not None:
            # The prompts are said to share a scale, so all their scores show its step.
            return dict.fromkeys(prompts, infer_scale([e.scores[column] for e in seen], stated))
        scores = defaultdict(list)
        for essay in seen:
            scores[essay.prompt].append(essay.scores[column])
        return {prompt: infer_scale(scores[prompt], stated) for prompt in prompts}
    except InputError as error:
        raise InputError(f"{dataset.source}, column {name}: {error}") from None


def _check_stated(essays: Sequence[Essay], column: int, name: str, stated: StatedScale) -> None:
    scores = np.array([essay.scores[column] for essay in essays])
    low, high, step = stated
    faults = {}
    if low is not None:
        faults[f"below the scale's low of {low:g}"] = scores < low
    if high is not None:
        faults[f"above the scale's high of {high:g}"] = scores > high
    if step is not None and essays:
        origin = next(score for score in (low, high, mode(scores)) if score is not None)
        faults[f"off the scale's steps of {step:g}"] = ~on_steps(scores, origin, step)
    for fault, wrong in faults.items():
        if wrong.any():
            first = int(wrong.argmax())
            more = f", as in {counted(wrong.sum() - 1, 'more row')}" if wrong.sum() > 1 else ""
            raise InputError(f"{essays[first].place}: {name} is {scores[first]:g}, {fault}{more}.")


def _differing(
    dataset: Dataset, column: int, split: Split, scales: Mapping[str, ScoreScale | None]
) -> InputError:
    prompts = list(scales)
    sweep = ",".join(prompts) if len(",".join(prompts)) <= 40 else "FIRST,SECOND"
    message = (
        f"This model has one scale, and these prompts differ in {dataset.traits[column]} "
        f"({_examples(scales)}). Give each prompt a file of its own or, under Hydra, "
        f"choose one, as in {shlex.quote(f'prompt={prompts[0]}')}, or train a model for each with "
        f"-m {shlex.quote(f'prompt={sweep}')}"
    )
    if None not in scales.values():
        inferring = "" if dataset.scales else " dataset.scales=inferred"
        message += f", or one for all with protocol=holdout{inferring}"
    scores = known_scores(split.train + split.dev, column)
    if not dataset.scales and (whole := infer_scale(scores, dataset.stated[column])):
        message += f". If they share one scale, state it: {_as_stated(whole)}"
    return InputError(f"{message}.")


def _examples(scales: Mapping[str, ScoreScale | None]) -> str:
    first_with = {scales[prompt]: prompt for prompt in reversed(list(scales))}
    shown = (p for p in scales if first_with[scales[p]] == p)
    return listed((f"{prompt}: {scales[prompt] or 'too few scores'}" for prompt in shown), 3)


def _as_stated(scale: ScoreScale) -> str:
    parts = {"low": scale.low, "high": scale.high, "step": scale.step}.items()
    options = " ".join(f"--{name} {value:g}" for name, value in parts)
    keys = ",".join(f"{name}:{value:g}" for name, value in parts)
    return f'{options} (under Hydra, "dataset.scale={{{keys}}}")'


def _warn_if_sparse(split: Split, column: int, name: str) -> None:
    """Warn of a further trait, which may be missing for most essays."""
    train, dev = (len(_scored(essays, column)) for essays in (split.train, split.dev))
    if train < min(_FEWEST_FOR_A_TRAIT, len(split.train)):
        log.warning(
            f"Only {train} of the {len(split.train):,} training essays have a score for {name}, so "
            "it may get one score for all. Grade more essays on it, or leave it out."
        )
    if split.dev and not dev:
        log.warning(
            f"No dev essay has a score for {name}, so its fit is neither tuned nor checked. Grade "
            "more essays on it, or leave it out."
        )


def warn_of_test_scores(test: Sequence[Essay], rubric: Rubric) -> None:
    off_scale: dict[tuple[int, Trait], list[Essay]] = defaultdict(list)
    for essay in test:
        pairs = zip(rubric.columns_of(essay.prompt), rubric.traits_of(essay.prompt), strict=True)
        for column, trait in pairs:
            if not math.isnan(score := essay.scores[column]) and not trait.scale.holds(score):
                off_scale[column, trait].append(essay)
    for (column, trait), (essay, *others) in off_scale.items():
        log.warning(
            f"{trait.name} is off its scale, {trait.scale}, in "
            f"{counted(1 + len(others), 'test essay')} ({essay.place} has "
            f"{essay.scores[column]:g}). Such a score is kept, but the model cannot give it. "
            "To widen the scale, give --low, --high or --step (under Hydra, dataset.scale)."
        )


def known_scores(essays: Sequence[Essay], column: int) -> list[float]:
    """List one trait's scores, without the missing ones."""
    return [essay.scores[column] for essay in _scored(essays, column)]


def _scored(essays: Sequence[Essay], column: int) -> list[Essay]:
    return [essay for essay in essays if not math.isnan(essay.scores[column])]
