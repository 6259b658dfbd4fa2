"""What `metrics["agreement"]` says of a cross-validated run, in sentences."""

from aes_lightning.core.results import Agreement
from aes_lightning.text.phrases import counted, listed

# Agreement below this is of no use, and a lead or a gain below these is not worth telling of.
_LEAST_USEFUL, _LEAST_LEAD, _LEAST_GAIN = 0.3, 0.02, 0.01


def warning_of(agreement: Agreement) -> str | None:
    """What must be said first, if the scorer is little better than chance or than word count."""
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
    """How well it agrees, and what grading more is likely to bring."""
    essays, gain = agreement.essays, agreement.gain_if_doubled
    over = f", the mean over {agreement.prompts} prompts" * (agreement.prompts > 1)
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
