"""Pseudo-labels for an unseen prompt's essays, from what ranks essays within other prompts.

A hundred words are long for one prompt and short for another, and n-grams or a pretrained model's
vectors say more of the topic than of the writing. So only the named features cross over, each
standardised within its prompt. A closed-form model then learns these labels from the target's own
text, where it finds what the features miss.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from aes_lightning.core.essay import Essay, grades_of
from aes_lightning.encoders.features import Features
from aes_lightning.text.readings import Reader
from aes_lightning.training.task import Task

# On correlations. A tenth and five times as much give the same QWK.
_PENALTY = 0.1
# In standard deviations, so that one odd essay does not set a weight or get a wild score.
_FURTHEST = 3.5


def pseudo_labelled(task: Task, read: Reader, language: str) -> list[Essay]:
    """The unseen prompt's essays, each with the scores that the other prompts suggest."""
    assert task.unseen is not None
    by_prompt = defaultdict(list)
    for essay in task.split.train:
        by_prompt[essay.prompt].append(essay)
    prompts = [essays for essays in by_prompt.values() if len(essays) > 1] or [task.split.train]
    encoder = Features(Features.Settings(weight=1), language=language)
    features = np.vstack([_features(encoder, [read(e.text).text for e in own]) for own in prompts])
    scores = np.vstack([_standard(np.array([e.scores for e in essays])) for essays in prompts])
    target = _features(encoder, [read(text).text for text in task.unseen.texts])
    columns = []
    for column in scores.T:
        known, given = features[~np.isnan(column)], column[~np.isnan(column)]
        penalty = _PENALTY * max(len(given), 1) * np.eye(known.shape[1])
        columns.append(target @ np.linalg.solve(known.T @ known + penalty, known.T @ given))
    labels = _standard(np.array(columns).T) * task.unseen.spreads + task.unseen.means
    return [
        Essay("", text, grades_of((t.name for t in task.traits), scores), task.prompts[0])
        for text, scores in zip(task.unseen.texts, labels.tolist(), strict=True)
    ]


def _features(encoder: Features, texts: Sequence[str]) -> NDArray:
    values = torch.stack([encoder.prepare(text) for text in texts])
    return _standard(values.double().numpy()).clip(-_FURTHEST, _FURTHEST)


def _standard(values: NDArray) -> NDArray:
    """Each column at mean 0 and spread 1. NaN stays NaN."""
    known = np.ma.masked_invalid(values)
    return ((known - known.mean(0)) / (known.std(0) + 1e-9)).filled(np.nan)
