"""From a run's settings to its task: the essays of its file, split as the settings say."""

from dataclasses import replace

from aes_lightning.data.cross_prompt import cross_prompt_task
from aes_lightning.data.splits import Split
from aes_lightning.data.task import Task, load_task
from aes_lightning.settings.schema import GradientObjective, Settings


def task_of(settings: Settings) -> Task:
    which = (settings.dataset, settings.prompt, settings.fold, settings.train_fraction)
    if settings.split == "folds":
        return load_task(*which)
    task = cross_prompt_task(*which)
    if isinstance(settings.objective, GradientObjective):
        return task
    # A closed-form fit is made for the target's text, so other prompts' essays cannot judge it.
    return replace(task, split=Split(task.split.train + task.split.dev, [], task.split.test))
