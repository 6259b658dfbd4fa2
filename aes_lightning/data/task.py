"""What one run learns: the chosen prompts' essays, split, with the scale of each trait."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

from aes_lightning.data.essays import Dataset, Essay, LeftOut
from aes_lightning.data.scale_inference import find_traits
from aes_lightning.data.source import Source
from aes_lightning.data.splits import (
    FOLD_FILES,
    PARTS,
    Split,
    read_fold,
    split_by_column,
    stratified_fold,
    warn_if_parted,
)
from aes_lightning.errors import InputError
from aes_lightning.files import fingerprint
from aes_lightning.io.decoding import read_text
from aes_lightning.scale import Trait
from aes_lightning.text.names import name_key
from aes_lightning.text.phrases import counted, listed

log = logging.getLogger(__name__)

_NEEDED = "That takes about 15 graded essays at the least, and a useful model a few hundred."


@dataclass(frozen=True)
class Unseen:
    """A prompt whose scores are never seen."""

    texts: Sequence[str]
    means: Sequence[float]
    """For each trait, the mean that its scores are likely to have, going by the other prompts."""
    spreads: Sequence[float]


@dataclass(frozen=True, eq=False)
class Task:
    prompts: list[str]
    traits: list[Trait]
    split: Split
    whole_split: Split
    """The same fold over every prompt in the file, for word vectors to learn from."""
    data_hash: str
    """Of every essay in the file and any given folds. It is the same for all prompts and folds."""
    left_out: Sequence[LeftOut] = ()
    """The file's rows that are in no part of the split, whatever their prompt."""
    unseen: Unseen | None = None
    """Under `split=cross_prompt`, where training and dev essays are of other prompts."""
    ungraded: Sequence[Essay] = ()
    """The prompts' essays that have no score, where they are to be given one."""

    @property
    def pools_prompts(self) -> bool:
        """Whether one model learns several prompts on one scale, and is tested on the same ones."""
        return len(self.prompts) > 1 and not self.unseen and bool(self.split.dev)


def load_task(
    source: Source, prompts: Sequence[str] | None, fold: int, train_fraction: float = 1
) -> Task:
    dataset = source.read()
    warn_of_left_out(dataset.source, dataset.left_out)
    return make_task(source, dataset, prompts, fold, train_fraction)


def warn_of_left_out(source: str, left_out: Sequence[LeftOut]) -> None:
    if left_out:
        log.warning(f"Left out of {source}: {count_causes(left_out)}.")


def make_task(
    source: Source,
    dataset: Dataset,
    prompts: Sequence[str] | None,
    fold: int,
    train_fraction: float = 1,
) -> Task:
    """`dataset` is what `source` read."""
    prompts = chosen_prompts(dataset, prompts)
    content, dataset = data_hash(source, dataset), with_traits_of(dataset, prompts)
    whole = whole_split(source, dataset, prompts, fold)
    smaller = whole.with_train_fraction(train_fraction, source.split_seed)
    split = smaller.of_prompts(prompts)
    _check_enough(split, dataset)
    # From all the training essays, so that the scale is the same for every `train_fraction`.
    traits = find_traits(dataset, prompts, whole.of_prompts(prompts))
    used = {essay.id for part in PARTS for essay in getattr(whole, part)}
    left_out = list(dataset.left_out) + [
        LeftOut(essay.place or dataset.source, essay.id, "no place in the folds")
        for essay in dataset.essays
        if essay.id not in used
    ]
    return Task(prompts, traits, split, smaller, content, left_out)


def with_traits_of(dataset: Dataset, prompts: Sequence[str]) -> Dataset:
    """Without the traits that none of these prompts is scored on."""
    if not dataset.scales:
        return dataset
    kept = [any(scales) for scales in zip(*(dataset.scales[p] for p in prompts), strict=True)]
    return replace(
        dataset,
        essays=[replace(e, scores=tuple(compress(e.scores, kept))) for e in dataset.essays],
        traits=tuple(compress(dataset.traits, kept)),
        scales={prompt: tuple(compress(own, kept)) for prompt, own in dataset.scales.items()},
    )


def count_causes(left_out: Sequence[LeftOut]) -> str:
    causes = Counter(row.cause for row in left_out).most_common()
    by_cause = listed((f"{count:,} with {cause}" for cause, count in causes), 8)
    return f"{counted(len(left_out), 'row')} ({by_cause})"


def chosen_prompts(dataset: Dataset, wanted: Sequence[str] | None) -> list[str]:
    present = dataset.prompts
    if not present:
        raise InputError(
            f"There are no essays in {dataset.source}"
            + (" with both text and a score that is a number." if dataset.left_out else ".")
        )
    if wanted is None:
        return present
    for prompt in wanted:
        if name_key(prompt) not in map(name_key, present):
            raise InputError(
                f"There is no prompt {prompt} in {dataset.source}. It has: {listed(present, 10)}."
            )
    return [prompt for prompt in present if name_key(prompt) in map(name_key, wanted)]


def whole_split(source: Source, dataset: Dataset, prompts: list[str], fold: int) -> Split:
    shares = (source.dev_fraction, source.test_fraction, source.split_seed)
    if source.folds is not None:
        split = read_fold(dataset.essays, source.folds, fold)
        warn_if_parted(split.of_prompts(prompts), f"Fold {fold} of {source.folds}")
    elif dataset.essays[0].part:
        if fold:
            raise InputError(
                f"There is no fold {fold}: the split column of {dataset.source} gives one split, "
                "which is fold 0. For several folds, leave out dataset.split."
            )
        if not any(essay.part == "train" for essay in dataset.essays):
            raise InputError(f"The split column of {dataset.source} marks no essay as train.")
        split = split_by_column(dataset.essays, *shares)
        warn_if_parted(split.of_prompts(prompts), f"The split column of {dataset.source}")
    else:
        split = stratified_fold(dataset.essays, fold, *shares)
    return split


def data_hash(source: Source, dataset: Dataset) -> str:
    content: list[Any] = [[e.id, e.prompt, e.text, e.scores, e.extras] for e in dataset.essays]
    if any(essay.student or essay.part for essay in dataset.essays):
        content.append([[essay.student, essay.part] for essay in dataset.essays])
    if any(dataset.notations):
        content.append(
            [own and [sorted(own.names.items()), own.suffix] for own in dataset.notations]
        )
    if source.folds is not None:
        content += [sorted(read_text(f).split()) for f in sorted(source.folds.glob(FOLD_FILES))]
    return fingerprint(content)


def _check_enough(split: Split, dataset: Dataset) -> None:
    source = dataset.source
    essays = split.train + split.dev + split.test
    if len(essays) > 1 and len({essay.scores[0] for essay in essays}) == 1:
        raise InputError(
            f"The essays of {source} all have one score, {essays[0].scores[0]:g}. "
            "At least two different scores are needed to learn from."
        )
    sizes = ", ".join(f"{len(getattr(split, part)):,} {part}" for part in PARTS)
    if len(essays) < 15:
        advice = _NEEDED
    else:
        advice = "Add essays, from more students and with other scores, or change the split."
    for part in PARTS:
        if not getattr(split, part):
            raise InputError(
                f"This split of {source} leaves no {part} essays ({sizes}), and each part needs "
                f"some. {advice}"
            )
    for part, purpose in (("train", "learn from"), ("dev", "choose a model by")):
        scores = {(essay.prompt, essay.scores[0]) for essay in getattr(split, part)}
        if len(scores) == len({prompt for prompt, _ in scores}):
            raise InputError(
                f"In this split of {source} ({sizes}), a prompt's {part} essays all have one "
                f"score. At least two different scores are needed to {purpose}. {advice}"
            )
    for column, trait in enumerate(dataset.traits):
        labels = {e.scores[column] for e in split.train if not math.isnan(e.scores[column])}
        if len(labels) < 2:
            raise InputError(
                f"The training essays of {source} have {'one score' if labels else 'no scores'} "
                f"for {trait}, and at least two different ones are needed to learn from. "
                "Add scores, or leave it out of dataset.score."
            )
