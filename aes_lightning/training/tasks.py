"""From a run's settings to its task: the essays of its file, split as the settings say."""

from dataclasses import replace

from aes_lightning.intake.dataset import Dataset
from aes_lightning.training.cross_prompt import cross_prompt_task
from aes_lightning.training.settings.schema import Settings
from aes_lightning.training.splits import Split
from aes_lightning.training.task import Task, make_task, warn_of_left_out, whole_task, with_ungraded


def task_of(settings: Settings) -> Task:
    if settings.split == "folds":
        return task_from(settings.dataset.read(), settings)
    which = (settings.dataset, settings.prompt, settings.fold, settings.train_fraction)
    task = cross_prompt_task(*which)
    if not settings.objective.learns_from_pseudo_labels:
        return task
    # Its model is made for the target's text, so other prompts' essays cannot judge it.
    return replace(task, split=Split(task.split.train + task.split.dev, [], task.split.test))


def task_from(dataset: Dataset, settings: Settings) -> Task:
    source, prompts, fraction = settings.dataset, settings.prompt, settings.train_fraction
    if settings.protocol == "holdout" and not settings.score_ungraded:
        warn_of_left_out(dataset.source, dataset.left_out)
        return make_task(source, dataset, prompts, settings.fold, fraction)
    if settings.protocol == "cv":
        task = with_ungraded(whole_task(source, dataset, prompts, fraction), dataset)
    else:
        task = with_ungraded(make_task(source, dataset, prompts, settings.fold, fraction), dataset)
    warn_of_left_out(dataset.source, task.left_out)
    return task
