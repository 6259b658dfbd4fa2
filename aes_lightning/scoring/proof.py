"""Why a scorer's scores are only drafts, or why it can decide nothing about a pass mark."""

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from aes_lightning.core.results import Predictions
from aes_lightning.scoring.chance import (
    FEWEST_JUDGED,
    HeldOutBy,
    beats_chance,
    estimate_qwk,
    judged_sets,
)
from aes_lightning.text.phrases import counted, listed, name_key

if TYPE_CHECKING:
    from aes_lightning.scoring.by_prompt import AnyScorer
    from aes_lightning.scoring.scorer import Scorer

NO_SCORER = "no_scorer"
"""The flag of an answer to a question that could not be learned."""
# From so many essays on, a scorer has intervals, unless it is for an unseen prompt.
_FEWEST_WITH_INTERVALS = 20


def why_unproven(scorer: "AnyScorer", prompts: Iterable[str | None] | None = None) -> str | None:
    """Say why its scores for these prompts, or for any, are only drafts. None if they are proven.

    A model that learned several prompts is judged on them together, as `train` judges it.
    """
    return " ".join(_causes(scorer, prompts, _why_unproven)) or None


def why_undecided(
    scorer: "AnyScorer", pass_mark: float | str, prompts: Iterable[str | None] | None = None
) -> list[str]:
    """Say why every decision is `review`, once for each member of which that is so."""
    return _causes(scorer, prompts, lambda member: member.pass_rule(pass_mark).obstacle)


def of_prompts(prompts: Iterable[str], sentences: str) -> str:
    return f"For prompt {listed(prompts)}: {sentences}"


def members_for(scorer: "AnyScorer", prompts: Iterable[str | None] | None) -> list["Scorer"]:
    """List the scorers that would score these prompts, or any."""
    from aes_lightning.scoring.by_prompt import ByPrompt  # It loads torch.

    if not isinstance(scorer, ByPrompt):
        return [scorer]
    if prompts is None:
        return list(scorer.members)
    wanted = {name_key(prompt) for prompt in prompts if prompt is not None}
    return [member for member in scorer.members if wanted & set(map(name_key, member.prompts))]


def held_out_by(
    scorer: "Scorer", groups: NDArray[np.intp] | None, *, is_for_unseen_prompt: bool
) -> HeldOutBy | None:
    """Give what a new scorer must record for the test, or None if its other parts show it all.

    `groups` number the sets of related essays, if they were cross-validated.
    """
    unrelated = None
    if groups is not None:
        rows = _of_main_trait(scorer)
        judged = groups[np.concatenate(judged_sets(rows.column("human"), rows.column("prompt")))]
        if (count := len(set(judged))) < len(judged):
            unrelated = count
    found = HeldOutBy(is_for_unseen_prompt, unrelated)
    return None if found == _inferred_held_out_by(scorer) else found


def _causes(
    scorer: "AnyScorer",
    prompts: Iterable[str | None] | None,
    cause_of: Callable[["Scorer"], str | None],
) -> list[str]:
    return [
        of_prompts(member.prompts, cause) if scorer.needs_prompt else cause
        for member in members_for(scorer, prompts)
        if (cause := cause_of(member))
    ]


def _why_unproven(scorer: "Scorer") -> str | None:
    if scorer.predictions is None:
        return None  # Formats 1 and 2 kept nothing to judge by.
    how = scorer.held_out_by or _inferred_held_out_by(scorer)
    if how.is_for_unseen_prompt:
        return "This scorer learned from other prompts' grades, and from none for its own prompt."
    rows = Predictions(
        row for row in _of_main_trait(scorer) if not math.isnan(row.human + row.score)
    )
    if len(rows) < FEWEST_JUDGED:
        return (
            f"This scorer was tested on only {counted(len(rows), 'graded essay')}, and it takes "
            f"{FEWEST_JUDGED} to show that it is better than chance."
        )
    human = rows.column("human")
    if not np.ptp(human):
        return "The essays that this scorer was tested on all have one grade, which shows nothing."
    sets = judged_sets(human, rows.column("prompt"))
    judged = sum(map(len, sets))
    qwk, low, high = estimate_qwk(human, rows.column("score"), sets, how.unrelated or judged)
    if beats_chance(judged, qwk, low):
        return None
    return (
        f"This scorer has not shown that it is much better than chance: on {judged:,} held-out "
        f"essays its agreement (QWK) is {qwk:z.2f}, and likely between {low:z.2f} and {high:z.2f}."
    )


def _of_main_trait(scorer: "Scorer") -> Predictions:
    return Predictions(scorer.predictions or ()).where(trait=scorer.traits[0].name)


def _inferred_held_out_by(scorer: "Scorer") -> HeldOutBy:
    # Only grades for its own prompt give a scorer dev essays of that prompt, intervals or norms.
    has_dev = any(row.prompt in scorer.prompts for row in _of_main_trait(scorer).where(split="dev"))
    learned = 0 if scorer.trained_on is None else len(scorer.trained_on)
    is_seen = has_dev or scorer.intervals or scorer.norms or learned < _FEWEST_WITH_INTERVALS
    return HeldOutBy(is_for_unseen_prompt=not is_seen)
