"""The one fit: from essays in memory to a scorer and its held-out predictions.

The Hydra command, `train` and Python all come here. It reads no file of essays, writes nothing
outside the recipe's cache, and leaves the process as it found it.
"""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import torch

from aes_lightning.core.results import Prediction
from aes_lightning.scoring.held_out import HeldOut
from aes_lightning.text.readings import READINGS, Reader
from aes_lightning.text.repeats import text_hashes
from aes_lightning.training.baselines import baselines
from aes_lightning.training.cv.fitting import fit_cv
from aes_lightning.training.fitted import Fitted
from aes_lightning.training.holdout import fit_holdout
from aes_lightning.training.language import with_language
from aes_lightning.training.pseudo_labels import pseudo_labelled
from aes_lightning.training.settings.schema import Recipe
from aes_lightning.training.task import Task

if TYPE_CHECKING:
    from pytorch_lightning import Callback


def fit(task: Task, recipe: Recipe, callbacks: Sequence["Callback"] = ()) -> Fitted:
    """`callbacks` join a fit by gradient descent, for its checkpoints, curves and progress."""
    read = functools.cache(lambda text: READINGS[recipe.reading](text))
    recipe = with_language(recipe, task, read)
    with torch.random.fork_rng(range(torch.cuda.device_count()) if recipe.optimizer else []):
        if recipe.protocol == "cv":
            fitted = fit_cv(task, recipe, read)
        else:
            fitted = _fit_with_baselines(task, recipe, read, callbacks)
    held_out = HeldOut.nameless(fitted.predictions)
    scorer = replace(
        fitted.scorer, predictions=held_out, reading=recipe.reading, language=recipe.language
    )
    return replace(fitted, scorer=scorer)


def _fit_with_baselines(
    task: Task, recipe: Recipe, read: Reader, callbacks: Sequence["Callback"]
) -> Fitted:
    stand_ins = pseudo_labelled(task, read, recipe.corpus_language) if task.unseen else []
    protocol = functools.partial(fit_holdout, read=read, pseudo_labelled=stand_ins)

    def by_length(own: Task) -> list[Prediction]:
        return list(protocol(own, recipe.length_baseline(), is_baseline=True).predictions)

    fitted = protocol(task, recipe, callbacks=callbacks)
    hashes = text_hashes(read(e.text).with_repeats for e in task.split.train + task.split.dev)
    scorer = replace(fitted.scorer, reading=recipe.reading, trained_on=np.unique(hashes))
    return replace(
        fitted,
        scorer=scorer,
        beside=fitted.beside | dict(baselines(task, by_length)),
        ungraded=scorer.score(essay.text for essay in task.ungraded),
    )
