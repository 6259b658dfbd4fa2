"""What one run learns: the chosen prompts' essays, split, with the scale of each trait."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from aes_lightning.data.essays import Dataset
from aes_lightning.data.source import Source
from aes_lightning.data.splits import FOLD_FILES, PARTS, Split, read_fold, stratified_fold
from aes_lightning.data.text import read_text
from aes_lightning.errors import InputError
from aes_lightning.files import fingerprint
from aes_lightning.scale import Trait


@dataclass(frozen=True)
class Task:
    prompts: list[str]
    traits: list[Trait]
    split: Split
    whole_split: Split
    """The same fold over every prompt in the file, for word vectors to learn from."""
    data_hash: str
    """Of every essay in the file and any given folds. It is the same for all prompts and folds."""


def load_task(
    source: Source, prompts: Sequence[str] | None, fold: int, train_fraction: float = 1
) -> Task:
    dataset = source.read()
    prompts = _chosen_prompts(dataset, prompts)
    traits = _traits(dataset, prompts)
    content: list[Any] = [[e.id, e.prompt, e.text, e.scores, e.extras] for e in dataset.essays]
    if source.folds is not None:
        whole = read_fold(dataset.essays, source.folds, fold)
        content += [sorted(read_text(f).split()) for f in sorted(source.folds.glob(FOLD_FILES))]
    else:
        whole = stratified_fold(
            dataset.essays, fold, source.dev_fraction, source.test_fraction, source.split_seed
        )
    whole = whole.with_train_fraction(train_fraction, source.split_seed)
    split = whole.of_prompts(prompts)
    _check_enough(split, dataset.source)
    return Task(prompts, traits, split, whole, fingerprint(content))


def _chosen_prompts(dataset: Dataset, wanted: Sequence[str] | None) -> list[str]:
    present = dataset.prompts
    if not present:
        raise InputError(f"There are no essays in {dataset.source}.")
    for prompt in wanted or ():
        if prompt not in present:
            raise InputError(
                f"There is no prompt {prompt} in {dataset.source}. It has: {', '.join(present)}."
            )
    return [prompt for prompt in present if wanted is None or prompt in wanted]


def _traits(dataset: Dataset, prompts: Sequence[str]) -> list[Trait]:
    if len({dataset.scales[prompt] for prompt in prompts}) > 1:
        scales = "; ".join(f"{prompt}: {dataset.scales[prompt][0]}" for prompt in prompts)
        raise InputError(
            f"One model has one scale, and these prompts differ ({scales}). Choose one, as in "
            f"prompt={prompts[0]}, or train a model for each with -m prompt={','.join(prompts)}."
        )
    return list(map(Trait, dataset.traits, dataset.scales[prompts[0]]))


def _check_enough(split: Split, source: str) -> None:
    for part in PARTS:
        if not getattr(split, part):
            raise InputError(f"This split of {source} leaves no {part} essays.")
    for part, purpose in (("train", "learn from"), ("dev", "choose a model by")):
        scores = {(essay.prompt, essay.scores[0]) for essay in getattr(split, part)}
        if len(scores) == len({prompt for prompt, _ in scores}):
            raise InputError(
                f"In this split of {source}, a prompt's {part} essays all have one score. "
                f"At least two different scores are needed to {purpose}."
            )
