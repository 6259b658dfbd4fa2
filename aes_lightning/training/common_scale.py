"""One model for prompts with different scales or traits.

It learns every prompt on each trait's finest scale. Each prompt then gets its own view of that
model, which is decoded and calibrated on that prompt's dev essays alone.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from aes_lightning.core.essay import Essay, grades_of
from aes_lightning.core.rubric import Rubric
from aes_lightning.errors import InputError
from aes_lightning.heads import Head, HeadSettings, LinearHead, PromptHead
from aes_lightning.scoring.model import Network
from aes_lightning.training.learners import Learned
from aes_lightning.training.task import Task


def on_common_scales(essays: Sequence[Essay], rubric: Rubric) -> list[Essay]:
    """Move each score to the same place on its trait's finest scale, without rounding it."""
    if not rubric.by_prompt:
        return list(essays)
    moved = []
    for essay in essays:
        scores = [math.nan] * len(rubric.traits)
        pairs = zip(rubric.columns_of(essay.prompt), rubric.traits_of(essay.prompt), strict=True)
        for column, trait in pairs:
            position = trait.scale.to_unit(essay.scores[column])
            scores[column] = float(rubric.traits[column].scale.from_unit(position))
        moved.append(replace(essay, grades=grades_of(rubric.names, scores)))
    return moved


def task_of_prompt(task: Task, prompt: str) -> Task:
    """Keep one prompt's essays, with the traits that it has."""
    columns = task.rubric.columns_of(prompt)
    split = task.split.of_prompts([prompt]).changed(
        lambda essays: [replace(e, grades=tuple(e.grades[c] for c in columns)) for e in essays]
    )
    pairs = zip(task.ungraded, task.ungraded_prompts, strict=True)
    ungraded = [essay for essay, its_prompt in pairs if its_prompt == prompt]
    rubric = Rubric(task.rubric.traits_of(prompt), question=task.rubric.question)
    return replace(task, prompts=[prompt], rubric=rubric, split=split, ungraded=ungraded)


def view_of_prompt(learned: Learned, rubric: Rubric, prompt: str) -> Learned:
    """Give the model as it scores one prompt. All prompts' views have the one encoder."""
    if not isinstance(network := learned.model, Network):
        raise InputError("Prompts with different scales need a model with an encoder and a head.")
    columns, width = rubric.columns_of(prompt), network.encoder.width
    categories = [trait.scale.categories for trait in rubric.traits_of(prompt)]
    head: Head
    if type(network.head) is LinearHead:
        # It stays linear, so that its scores can be explained exactly.
        head = LinearHead(width, categories)
        head.load_state_dict({key: x[columns] for key, x in network.head.state_dict().items()})
    else:
        shared = HeadSettings.of(network.head)
        keys = PromptHead.Settings(head=shared, categories=network.head.categories, columns=columns)
        head = PromptHead(width, categories, keys)
        head.shared.load_state_dict(network.head.state_dict())
    view = Network(network.encoder, head.to(network.device)).eval()
    earlier = learned.pretrained and view_of_prompt(learned.pretrained, rubric, prompt)
    return replace(learned, model=view, pretrained=earlier)
