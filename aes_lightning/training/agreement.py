"""How well a scorer agrees with its grader: in figures, with their interval, and in sentences.

The verbs and the workbench's server import this, so it loads no slow library.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from aes_lightning.core.results import Agreement, Prediction, Predictions
from aes_lightning.metrics import qwk
from aes_lightning.metrics.agreement import Floats
from aes_lightning.scoring.chance import beats_chance, estimate_qwk, judged_sets, mean_qwk
from aes_lightning.text.phrases import counted, listed
from aes_lightning.training.splits import Rows

# Learning slows: doubling the essays again brings about this share of what the last doublings did.
_SLOWING = 0.6

# A lead or a gain below these is not worth telling of.
_LEAST_LEAD, _LEAST_GAIN = 0.02, 0.01


def agreement_of(
    scores: Floats, raws: Mapping[float, Floats], groups: Rows, baseline: Predictions
) -> Agreement:
    """State the main score's cross-validated agreement, beside that of the word count.

    `raws` are its unrounded scores, by the share of each fold's training essays that was learned.
    """
    human, prompts, essays = baseline.column("human"), baseline.column("prompt"), len(baseline)
    sets = judged_sets(human, prompts)
    judged = np.concatenate(sets)
    value, low, high = estimate_qwk(human, scores, sets, len(set(groups[judged])))

    # By the unrounded scores, whose agreement moves far less by chance.
    kappas = {share: mean_qwk(human, raw, sets) for share, raw in raws.items()}
    per_doubling = (kappas[1] - kappas[min(kappas)]) / max(len(kappas) - 1, 1)
    return Agreement(
        essays=essays,
        judged_essays=len(judged),
        prompts=len(sets),
        unjudged_prompts=sorted(set(prompts) - set(prompts[judged])),
        pools_prompts=len(set(prompts)) > 1 and len(sets[0]) == essays,
        qwk=value,
        low=low,
        high=high,
        learning_curve=[
            {"essays": round(share * essays), "qwk_raw": kappas[share]} for share in kappas
        ],
        gain_if_doubled=float(np.clip(_SLOWING * per_doubling, 0, (1 - value) / 2)),
        length_qwk=mean_qwk(human, baseline.column("score"), sets),
    )


def is_proven(agreement: Agreement | None) -> bool:
    """Tell whether it shows that the scorer is better than chance, as `why_unproven` would."""
    if agreement is None:
        return False
    return beats_chance(agreement.judged_essays, agreement.qwk, agreement.low)


def warning_of(agreement: Agreement) -> str | None:
    """Give the warning to say first, if the scorer is little better than chance or word count."""
    if not is_proven(agreement):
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
        rows = by_prompt[row.prompt][row.trait]  # A trait with no scores is listed too.
        if not math.isnan(row.human + row.score):
            rows.append(row)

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
    value = qwk([row.human for row in rows], [row.score for row in rows])
    return None if math.isnan(value) else value
