"""What one run learns: the chosen prompts' essays, split, with the scale of each trait."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from aes_lightning.core.essay import Essay
from aes_lightning.core.rubric import Rubric, Trait
from aes_lightning.errors import InputError
from aes_lightning.files import fingerprint
from aes_lightning.intake.dataset import Dataset, LeftOut, TooFewGradesError
from aes_lightning.intake.sources import Source
from aes_lightning.io.input_file import read_text
from aes_lightning.text.phrases import counted, listed, name_key
from aes_lightning.training.first_essays import FIRST_ESSAYS
from aes_lightning.training.rubrics import find_rubric, known_scores
from aes_lightning.training.splits import (
    FOLD_FILES,
    PARTS,
    Split,
    read_fold,
    split_by_column,
    stratified_fold,
    warn_if_parted,
)

if TYPE_CHECKING:
    from aes_lightning.training.settings.schema import Recipe

log = logging.getLogger(__name__)

# It takes so many grades to state an agreement. Drafts take only `FIRST_ESSAYS`.
FEWEST_GRADED = 10


@dataclass(frozen=True)
class Unseen:
    """A prompt whose scores are never seen."""

    texts: Sequence[str]
    means: Sequence[float]
    """The mean that each trait's scores are likely to have, going by the other prompts."""
    spreads: Sequence[float]


@dataclass(frozen=True, eq=False)
class Task:
    """The essays of one fit, with their split and their rubric."""

    prompts: list[str]
    rubric: Rubric
    split: Split
    whole_split: Split
    """The same fold over every prompt in the file, for word vectors to learn from."""
    data_hash: str
    """A hash of the file's essays and any given folds, the same for all prompts and folds."""
    left_out: Sequence[LeftOut] = ()
    """The file's rows that are in no part of the split, whatever their prompt."""
    unseen: Unseen | None = None
    """The target of `split=cross_prompt`, where training and dev essays are of other prompts."""
    ungraded: Sequence[Essay] = ()
    """The prompts' essays that have no score, where they are to be given one."""

    @property
    def traits(self) -> Sequence[Trait]:
        return self.rubric.traits

    @property
    def pools_prompts(self) -> bool:
        """Whether one model learns several prompts on one scale, and is tested on the same ones."""
        has_one_scale = not self.rubric.by_prompt
        return len(self.prompts) > 1 and has_one_scale and not self.unseen and bool(self.split.dev)

    @cached_property
    def ungraded_prompts(self) -> list[str]:
        """Each ungraded essay's prompt, as `prompts` spell it."""
        spelling = {name_key(prompt): prompt for prompt in self.prompts}
        return [spelling[name_key(essay.prompt)] for essay in self.ungraded]

    def held_out_parts(self, recipe: "Recipe") -> tuple[str, ...]:
        """Name the parts of the split that get predictions."""
        if recipe.protocol == "cv":
            return ("test",)
        return ("dev", *self.split.tests) if recipe.score_test else ("dev",)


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
    """Split what `source` read into training, dev and test essays."""
    # A further test set may be of prompts that are not learned.
    in_split = replace(dataset, essays=[e for e in dataset.essays if e.part in ("", *PARTS)])
    prompts = chosen_prompts(in_split if in_split.essays else dataset, prompts)
    content, dataset = data_hash(source, dataset), with_traits_of(dataset, prompts)
    whole = whole_split(source, dataset, prompts, fold)
    smaller = whole.with_train_fraction(train_fraction, source.split_seed)
    split = smaller.of_prompts(prompts)
    _check_enough(split, dataset)
    # From all the training essays, so that the scale is the same for every `train_fraction`.
    # Prompts on one scale often seem to differ, as few of their essays reach its ends.
    may_differ = bool(dataset.scales) or getattr(source, "scales", None) == "inferred"
    rubric = find_rubric(dataset, prompts, whole.of_prompts(prompts), may_differ=may_differ)
    if rubric.by_prompt:
        _check_each_prompt(split, dataset, prompts)
    if others := [prompt for prompt in dataset.prompts if prompt not in in_split.prompts]:
        _check_other_prompts(whole.of_prompts(others), dataset, rubric, prompts[0])
        split = replace(split, further=whole.of_prompts([*prompts, *others]).further)
    used = {essay.id for essays in whole.parts.values() for essay in essays}
    left_out = list(dataset.left_out) + [
        LeftOut(essay.place or dataset.source, essay.id, "no place in the folds")
        for essay in dataset.essays
        if essay.id not in used
    ]
    return Task(prompts, rubric, split, smaller, content, left_out)


def _check_each_prompt(split: Split, dataset: Dataset, prompts: Sequence[str]) -> None:
    for prompt in prompts:
        if not ((its := split.of_prompts([prompt])).train and its.dev):
            raise InputError(
                f"Prompts with scales of their own each need training and dev essays, and in "
                f"{dataset.source} prompt {prompt} has {its.sizes}."
            )


def _check_other_prompts(tests: Split, dataset: Dataset, rubric: Rubric, learned: str) -> None:
    """Refuse a further test set on a prompt that is not learned, if its scale may be another."""
    for name, essays in tests.further.items():
        for prompt in dict.fromkeys(essay.prompt for essay in essays):
            if rubric.by_prompt or dataset.scales.get(prompt) != dataset.scales.get(learned):
                raise InputError(
                    f"{name} has essays of prompt {prompt}, which has none to learn from. It must "
                    "then share one scale with all the prompts that are learned."
                )


def with_traits_of(dataset: Dataset, prompts: Sequence[str]) -> Dataset:
    """Drop the traits that none of these prompts is scored on."""
    if not dataset.scales:
        return dataset
    kept = [any(scales) for scales in zip(*(dataset.scales[p] for p in prompts), strict=True)]
    return dataset.with_traits(kept)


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
            [each and [sorted(each.names.items()), each.suffix] for each in dataset.notations]
        )
    if dataset.rubric is not None:
        content.append([asdict(trait) for trait in dataset.rubric.traits])
    if dataset.question:
        content.append(asdict(dataset.question))
    if source.folds is not None:
        content += [sorted(read_text(f).split()) for f in sorted(source.folds.glob(FOLD_FILES))]
    return fingerprint(content)


def _check_enough(split: Split, dataset: Dataset) -> None:
    source, sizes = dataset.source, split.sizes
    essays = split.train + split.dev + split.test
    if len(essays) > 1 and len({essay.scores[0] for essay in essays}) == 1:
        raise InputError(
            f"The essays of {source} all have one score, {essays[0].scores[0]:g}. "
            "At least two different scores are needed to learn from."
        )
    if len(essays) < 15:
        advice = "That takes about 15 graded essays at the least, and a useful model a few hundred."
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
        labels = set(known_scores(split.train, column))
        if len(labels) < _fewest_scores(dataset, column):
            raise InputError(
                f"The training essays of {source} have {'one score' if labels else 'no scores'} "
                f"for {trait}, and at least two different ones are needed to learn from. "
                "Add scores, or leave it out of dataset.score."
            )


def _fewest_scores(dataset: Dataset, column: int) -> int:
    """Count the different scores that a trait needs. A class may all do alike on a criterion."""
    name = dataset.traits[column]
    if column == 0 or dataset.described(name) is None:
        return 2
    return 0 if name in dataset.summed else 1


def whole_task(
    source: Source, dataset: Dataset, prompts: Sequence[str] | None, train_fraction: float = 1
) -> Task:
    """Make every graded essay of the prompts a training essay."""
    if not dataset.essays and dataset.ungraded:
        raise _too_few(dataset, [], prompts)
    wanted, prompts = prompts, chosen_prompts(dataset, prompts)
    content, dataset = data_hash(source, dataset), with_traits_of(dataset, prompts)
    whole = Split(list(dataset.essays), [], [])
    split = whole.with_train_fraction(train_fraction, source.split_seed).of_prompts(prompts)
    if len(split.train) < FIRST_ESSAYS:
        raise _too_few(dataset, split.train, wanted)
    for column, trait in enumerate(dataset.traits):
        scores = set(known_scores(split.train, column))
        if len(scores) < _fewest_scores(dataset, column):
            raise InputError(
                f"The graded essays of {dataset.source} {'all have one' if scores else 'have no'} "
                f"score for {trait}. A scorer learns from how they differ, so grade some weaker "
                "and stronger essays too."
            )
    rubric = find_rubric(dataset, prompts, whole.of_prompts(prompts), may_differ=False)
    return Task(prompts, rubric, split, split, content, dataset.left_out)


def with_ungraded(task: Task, dataset: Dataset) -> Task:
    """Add the ungraded essays, but not those graded in another row or of a prompt not learned."""
    prompts = set(map(name_key, task.prompts))
    graded = {(essay.id, essay.text) for essay in dataset.essays}
    ungraded, causes = [], {}
    for essay in dataset.ungraded:
        if (essay.id, essay.text) in graded:
            causes[essay.place] = "its grade in another row"
        elif name_key(essay.prompt) in prompts:
            ungraded.append(essay)
        elif essay.text:
            causes[essay.place] = "no score, and a prompt that is not learned"
    scored = {essay.place for essay in ungraded}
    left_out = [
        row._replace(cause=causes.get(row.place, row.cause))
        for row in task.left_out
        if row.place not in scored
    ]
    if not ungraded:
        return replace(task, left_out=left_out)
    content = fingerprint([task.data_hash, [[e.id, e.prompt, e.text] for e in dataset.ungraded]])
    return replace(task, ungraded=ungraded, left_out=left_out, data_hash=content)


def _too_few(
    dataset: Dataset, graded: Sequence[Essay], prompts: Sequence[str] | None
) -> TooFewGradesError:
    others = f" It leaves out {count_causes(dataset.left_out)}." if dataset.left_out else ""
    message = (
        f"{dataset.source} has {counted(len(graded), 'graded essay')} to learn from, and it takes "
        f"at least {FIRST_ESSAYS}. About 30 give a useful scorer.{others}"
    )
    done, keys = {(e.id, e.text) for e in dataset.essays}, set(map(name_key, prompts or ()))
    ungraded = [
        essay
        for essay in dataset.ungraded
        if (essay.id, essay.text) not in done and (not keys or name_key(essay.prompt) in keys)
    ]
    return TooFewGradesError(message, graded, ungraded, dataset.has_scale)
