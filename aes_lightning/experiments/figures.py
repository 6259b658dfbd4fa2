"""The QWK figures of `metrics.json`, from predictions."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from aes_lightning.core.results import Prediction
from aes_lightning.metrics import qwk


def figures_by_part(
    predictions: Sequence[Prediction], parts: Iterable[str], *, pooled: bool = False
) -> dict[str, Any]:
    return {
        part: figures_of([row for row in predictions if row.split == part], pooled=pooled)
        for part in parts
    }


def figures_of(predictions: Sequence[Prediction], *, pooled: bool = False) -> dict[str, Any]:
    """`qwk` is the main score's mean over prompts. Where a figure is undefined, it is None."""
    by_prompt: dict[str, dict[str, list[Prediction]]] = defaultdict(lambda: defaultdict(list))
    for row in predictions:
        by_prompt[row.prompt][row.trait] += [] if math.isnan(row.human + row.score) else [row]

    main = {prompt: next(iter(traits.values())) for prompt, traits in by_prompt.items()}
    # QWK says nothing where the raters gave one score only, whatever the model does.
    varied = [prompt for prompt, rows in main.items() if len({row.human for row in rows}) > 1]
    figures = {
        "qwk": fmean(_qwk(main[prompt]) or 0 for prompt in varied) if varied else None,
        "prompts_with_one_score": [prompt for prompt in main if prompt not in varied],
        "by_prompt": {
            prompt: {trait: _qwk(rows) for trait, rows in traits.items()}
            for prompt, traits in by_prompt.items()
        },
    }
    if pooled:
        # Over all prompts at once, where telling the prompts apart earns QWK.
        figures["pooled_qwk"] = _qwk([row for rows in main.values() for row in rows])
    return figures


def _qwk(rows: Sequence[Prediction]) -> float | None:
    kappa = qwk([row.human for row in rows], [row.score for row in rows])
    return None if math.isnan(kappa) else kappa
