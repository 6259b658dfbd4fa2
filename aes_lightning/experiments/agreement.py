"""A run's agreement with its grades, as figures and in sentences."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from aes_lightning.core.results import Agreement, Prediction, Predictions
from aes_lightning.metrics import qwk
from aes_lightning.text.phrases import counted, listed

# Agreement below this is of no use, and a lead or a gain below these is not worth telling of.
_LEAST_USEFUL, _LEAST_LEAD, _LEAST_GAIN = 0.3, 0.02, 0.01


def warning_of(agreement: Agreement) -> str | None:
    """Give the warning to say first, if the scorer is little better than chance or word count."""
    if agreement.low <= 0 or agreement.qwk < _LEAST_USEFUL:
        return (
            "These essays do not show that the scorer is much better than chance. Do not use its "
            "scores yet."
        )
    if agreement.qwk - agreement.length_qwk < _LEAST_LEAD:
        return (
            "On these essays the scorer is little better than counting words, or no better, so its "
            "scores may mostly reward length."
        )
    return None


def sentences_of(agreement: Agreement) -> list[str]:
    """Say how well it agrees, and what grading more is likely to bring."""
    essays, gain = agreement.essays, agreement.gain_if_doubled
    over = f", the mean over {agreement.prompts} prompts" if agreement.prompts > 1 else ""
    sentences = [
        f"Its agreement (QWK) with the grades is {agreement.qwk:z.2f}{over}, and is likely to "
        f"lie between {agreement.low:z.2f} and {agreement.high:z.2f} (95% interval). Each of "
        f"the {agreement.judged_essays:,} graded essays behind it was scored by a model that "
        "had not seen its grade.",
        f"Counting words alone gives {agreement.length_qwk:z.2f}.",
    ]
    if agreement.pools_prompts:
        sentences.append(
            "The prompts have too few graded essays to be judged apart, so these figures also "
            "reward telling them apart."
        )
    if unjudged := agreement.unjudged_prompts:
        sentences.append(
            f"These figures say nothing of {counted(len(unjudged), 'prompt')} with too few graded "
            f"essays, or only one score: {listed(unjudged)}."
        )
    brings = f"add about {gain:.2f}" if gain >= _LEAST_GAIN else "add little"
    sentences.append(
        f"Going by its learning curve, grading {essays:,} more is likely to {brings}, and would "
        "narrow the interval by about a third."
    )
    return sentences


def figures_by_part(
    predictions: Predictions, parts: Iterable[str], *, pooled: bool = False
) -> dict[str, Any]:
    return {part: figures_of(predictions.where(split=part), pooled=pooled) for part in parts}


def figures_of(predictions: Predictions, *, pooled: bool = False) -> dict[str, Any]:
    """Give the QWKs of `metrics.json`, or None for one that is undefined.

    `qwk` is the main score's mean over prompts.
    """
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
