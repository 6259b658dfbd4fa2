"""Each trait's scale: as the dataset or the user states it, or inferred without test scores."""

import logging
import math
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import mode

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aes_lightning.data.essays import Dataset, Essay, StatedScale
from aes_lightning.data.splits import Split
from aes_lightning.errors import InputError
from aes_lightning.scale import TOLERANCE, ScoreScale, Trait
from aes_lightning.text.phrases import counted, listed

log = logging.getLogger(__name__)

# Not any common divisor: scores of 2, 4 and 6 are whole points of which some are unused.
_STEPS = (10, 5, 1, 0.5, 0.25, 0.1)
_FEWEST_FOR_A_TRAIT = 10


class UnusualStepError(InputError):
    """Scores that lie on none of the usual steps."""

    def __init__(self, score: float) -> None:
        super().__init__(score)
        self.cause = f"Scores such as {score:g} are not in whole, half, quarter or tenth points."

    def __str__(self) -> str:
        return (
            f"{self.cause} Round them to the scale that raters use, or state its step, as in "
            "--step 0.01 (under Hydra, dataset.scale.step=0.01)."
        )


def find_traits(dataset: Dataset, prompts: Sequence[str], split: Split) -> list[Trait]:
    """`split` holds the essays of `prompts`, which must share each trait's scale."""
    traits = []
    for column, name in enumerate(dataset.traits):
        scales: Mapping[str, ScoreScale | None]
        if dataset.scales:
            scales = {prompt: dataset.scales[prompt][column] for prompt in prompts}
        else:
            scales = _inferred(dataset, column, prompts, split)
        scale = scales[prompts[0]]
        if len(set(scales.values())) > 1:
            raise _differing(dataset, column, split, scales)
        if scale is None:
            raise InputError(
                f"The scale of {name} in {dataset.source} cannot be inferred, as no prompt has two "
                "different scores among its training and dev essays. State it, as in "
                f"{_as_stated(ScoreScale(1, 5, 0.5))}."
            )
        _warn_if_sparse(split, column, name)
        traits.append(dataset.trait(column, scale))
    warn_of_test_scores(split.test, traits)
    return traits


def infer_scale(scores: Sequence[float], stated: StatedScale) -> ScoreScale | None:
    """The narrowest usual scale that holds the scores, or None if they don't vary."""
    values = np.unique([*scores, *(end for end in stated[:2] if end is not None)])
    if len(values) < 2:
        return None
    low, high = float(values[0]), float(values[-1])
    if stated.step is not None:
        return ScoreScale(low, high, stated.step)
    # Two scores such as 5 and 10 are too few to show that none lies between them.
    for step in (step for step in _STEPS if step <= 1 or len(set(scores)) > 2):
        if _on_steps(values, 0, step).all():
            return ScoreScale(low, high, float(step))
    odd = values[~_on_steps(values, 0, 0.25)]
    odd = max(odd, key=lambda value: not _on_steps(value, 0, 0.1))
    raise UnusualStepError(float(odd))


def _inferred(
    dataset: Dataset, column: int, prompts: Sequence[str], split: Split
) -> dict[str, ScoreScale | None]:
    name, stated = dataset.traits[column], dataset.stated[column]
    _check_stated(_scored(split.train + split.dev + split.test, column), column, name, stated)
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
        faults[f"off the scale's steps of {step:g}"] = ~_on_steps(scores, origin, step)
    for fault, wrong in faults.items():
        if wrong.any():
            first = int(wrong.argmax())
            more = f", as in {counted(wrong.sum() - 1, 'more row')}" if wrong.sum() > 1 else ""
            raise InputError(f"{essays[first].place}: {name} is {scores[first]:g}, {fault}{more}.")


def _differing(
    dataset: Dataset, column: int, split: Split, scales: Mapping[str, ScoreScale | None]
) -> InputError:
    prompts = list(scales)
    examples = {scales[prompt]: prompt for prompt in reversed(prompts)}
    shown = (f"{p}: {scales[p] or 'too few scores'}" for p in prompts if examples[scales[p]] == p)
    sweep = ",".join(prompts) if len(",".join(prompts)) <= 40 else "FIRST,SECOND"
    message = (
        f"One model has one scale, and these prompts differ in {dataset.traits[column]} "
        f"({listed(shown, 3)}). Give each prompt a file of its own or, under Hydra, "
        f"choose one, as in {shlex.quote(f'prompt={prompts[0]}')}, or train a model for each with "
        f"-m {shlex.quote(f'prompt={sweep}')}."
    )
    scores = [essay.scores[column] for essay in _scored(split.train + split.dev, column)]
    if not dataset.scales and (whole := infer_scale(scores, dataset.stated[column])):
        message += f" If they share one scale, state it: {_as_stated(whole)}."
    return InputError(message)


def _as_stated(scale: ScoreScale) -> str:
    parts = {"low": scale.low, "high": scale.high, "step": scale.step}.items()
    options = " ".join(f"--{name} {value:g}" for name, value in parts)
    keys = ",".join(f"{name}:{value:g}" for name, value in parts)
    return f'{options} (under Hydra, "dataset.scale={{{keys}}}")'


def _warn_if_sparse(split: Split, column: int, name: str) -> None:
    """Of a further trait, which may be missing for most essays."""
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


def warn_of_test_scores(test: Sequence[Essay], traits: Sequence[Trait]) -> None:
    for column, trait in enumerate(traits):
        _warn_if_off_scale(_scored(test, column), column, trait)


def _warn_if_off_scale(essays: Sequence[Essay], column: int, trait: Trait) -> None:
    on_scale = trait.scale.holds([essay.scores[column] for essay in essays])
    if not on_scale.all():
        essay = essays[int(on_scale.argmin())]
        log.warning(
            f"{trait.name} is off its scale, {trait.scale}, in "
            f"{counted((~on_scale).sum(), 'test essay')} ({essay.place} has "
            f"{essay.scores[column]:g}). Such a score is kept, but the model cannot give it. "
            "To widen the scale, give --low, --high or --step (under Hydra, dataset.scale)."
        )


def _scored(essays: Sequence[Essay], column: int) -> list[Essay]:
    return [essay for essay in essays if not math.isnan(essay.scores[column])]


def _on_steps(scores: ArrayLike, origin: float, step: float) -> NDArray[np.bool_]:
    steps = (np.asarray(scores) - origin) / step
    return np.abs(steps - np.round(steps)) <= TOLERANCE
