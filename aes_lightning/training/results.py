"""A scorer's predictions on dev and test, and the QWK that they give."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from aes_lightning.data.essays import PREDICTION_COLUMNS, Essay
from aes_lightning.data.output import Cell, write_table
from aes_lightning.data.task import Task
from aes_lightning.data.text import count_words
from aes_lightning.metrics import qwk
from aes_lightning.scoring.scorer import Result, Scorer


def evaluate(scorer: Scorer, task: Task, parts: Sequence[str], path: Path) -> dict[str, Any]:
    """Score parts of the split, write the predictions to `path`, and give each part's figures."""
    return evaluate_by(lambda essays: scorer.score(e.text for e in essays), task, parts, path)


def evaluate_by(
    score: Callable[[Sequence[Essay]], list[Result]], task: Task, parts: Sequence[str], path: Path
) -> dict[str, Any]:
    essays_of: dict[str, list[Essay]] = {part: getattr(task.split, part) for part in parts}
    extras = list({name: None for part in parts for e in essays_of[part] for name in e.extras})
    traits = [trait.name for trait in task.traits]
    rows: list[list[Cell]] = []
    figures = {}
    for part, essays in essays_of.items():
        results = score(essays)
        figures[part] = figures_of(essays, results, traits)
        if pools_prompts(task):
            figures[part]["pooled_qwk"] = _pooled_qwk(essays, results)
        for essay, result in zip(essays, results, strict=True):
            about: list[Cell] = [" ".join(result.flags), count_words(essay.text)]
            for trait, human, given in zip(traits, essay.scores, result.by_trait, strict=True):
                which: list[Cell] = [
                    essay.id,
                    essay.prompt,
                    part,
                    trait,
                    None if math.isnan(human) else human,
                ]
                scores = [given.raw_for_files, given.score, given.low, given.high]
                rows.append([*which, *scores, *about, *map(essay.extras.get, extras)])
    write_table(path, [*PREDICTION_COLUMNS, *extras], rows)
    return figures


def pools_prompts(task: Task) -> bool:
    """Whether one model learns several prompts on one scale, and is tested on the same ones."""
    return len(task.prompts) > 1 and not task.unseen


def figures_of(
    essays: Sequence[Essay], results: Sequence[Result], traits: Sequence[str]
) -> dict[str, Any]:
    """`qwk` is the main score's mean over prompts. Where it is undefined, it is None."""
    pairs: dict[str, dict[str, list[tuple[float, float]]]] = defaultdict(
        lambda: {trait: [] for trait in traits}
    )
    for essay, result in zip(essays, results, strict=True):
        for trait, human, given in zip(traits, essay.scores, result.by_trait, strict=True):
            if given.score is not None and not math.isnan(human):
                pairs[essay.prompt][trait].append((human, given.score))

    main = {prompt: of_traits[traits[0]] for prompt, of_traits in pairs.items()}
    # QWK says nothing where the raters gave one score only, whatever the model does.
    varied = [prompt for prompt, both in main.items() if len({human for human, _ in both}) > 1]
    return {
        "qwk": fmean(qwk(*zip(*main[prompt], strict=True)) for prompt in varied)
        if varied
        else None,
        "prompts_with_one_score": [prompt for prompt in main if prompt not in varied],
        "by_prompt": {
            prompt: {trait: _defined_qwk(both) for trait, both in of_traits.items()}
            for prompt, of_traits in pairs.items()
        },
    }


def _pooled_qwk(essays: Sequence[Essay], results: Sequence[Result]) -> float | None:
    """Of the main score over all prompts at once, where telling the prompts apart earns QWK."""
    pairs = zip(essays, results, strict=True)
    return _defined_qwk([(e.scores[0], r.score) for e, r in pairs if r.score is not None])


def _defined_qwk(pairs: Sequence[tuple[float, float]]) -> float | None:
    kappa = qwk([human for human, _ in pairs], [given for _, given in pairs])
    return None if math.isnan(kappa) else kappa
