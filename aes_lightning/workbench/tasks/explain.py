"""Why the scorer gave an essay its score, and which graded essays are most like it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from aes_lightning.scoring.by_prompt import AnyScorer
from aes_lightning.scoring.explanations import Explanation
from aes_lightning.scoring.explanations.pages import marked_sentences
from aes_lightning.scoring.loading import load_scorer
from aes_lightning.text.prose import find_prose
from aes_lightning.training.pool import pool_vectors
from aes_lightning.workbench.records import Task
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.tasks.snapshot import Snapshot, snapshot_of
from aes_lightning.workbench.tasks.training import settings_of

_NEAREST = 3


def run(store: Store, task: Task) -> dict[str, Any]:
    """Plain values, so that the server need not import the scorer's libraries."""
    snapshot = snapshot_of(store, task.assignment)
    text = next((stored.essay.text for stored in snapshot.pool if stored.id == task.subject), None)
    if text is None:
        return {}
    scorer = _scorer(store.scorer_path(task.assignment, task.stamp))
    [why] = scorer.explain([text])
    scale = why.trait.scale
    return {
        "base": why.base,
        "raw": why.raw,
        "decimals": 2 if scale.high - scale.low <= 20 else 1,
        "reasons": [reason._asdict() for reason in why.reasons],
        "paragraphs": list(_paragraphs(find_prose(text).text, why)),
        "nearest": _nearest(snapshot, task.subject, text),
    }


@lru_cache(maxsize=1)
def _scorer(path: Path) -> AnyScorer:
    return load_scorer(path)


def _paragraphs(prose: str, why: Explanation) -> Iterator[list[tuple[str, float]]]:
    """Each as stretches of text, with the points of the sentences that are marked, or else 0.

    The scorer reads a repeated passage once, but the teacher must see all that was written.
    """
    line, reached = prose.replace("\n", " "), 0
    points, edges = np.zeros(len(line)), {0, len(line)}
    for sentence in marked_sentences(why):
        if (start := line.find(why.text[sentence.start : sentence.end], reached)) >= 0:
            reached = start + sentence.end - sentence.start
            points[start:reached] = sentence.points
            edges |= {start, reached}
    for first, last in (paragraph.span() for paragraph in re.finditer(".+", prose)):
        cuts = sorted({first, last, *(edge for edge in edges if first < edge < last)})
        yield [(line[start:end], float(points[start])) for start, end in pairwise(cuts)]


def _nearest(snapshot: Snapshot, essay: int, text: str) -> list[int]:
    """By the distance between the vectors that the scorer reads."""
    assignment, row_of = snapshot.assignment, {t: n for n, t in enumerate(snapshot.pool_texts)}
    graded = [stored for stored in snapshot.pool if stored.essay.grades and stored.id != essay]
    if assignment.prepared != assignment.essays_revision:
        return []
    vectors = pool_vectors(snapshot.pool_texts, settings_of(snapshot))
    others = vectors[[row_of[stored.essay.text] for stored in graded]]
    vector = vectors[[row_of[text]]].toarray()[0]
    distances = others.power(2).sum(1) - 2 * others @ vector
    return [graded[index].id for index in np.argsort(distances, kind="stable")[:_NEAREST]]
