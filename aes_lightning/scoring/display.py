"""How scorers and their results show themselves in a notebook."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from aes_lightning.core.results import Predictions, Result, TraitResult, numbers_of
from aes_lightning.core.rubric import Trait
from aes_lightning.metrics.agreement import qwk
from aes_lightning.scoring.chance import FEWEST_JUDGED
from aes_lightning.text.phrases import counted

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 40


class Results(list[Result]):
    """A list of results, which a notebook shows as a table."""

    def to_frame(self) -> "pd.DataFrame":
        """Give a row for each essay, with the columns that any of them has a value for."""
        import pandas as pd  # Scoring does without it.

        frame = pd.DataFrame(list(map(_cells, self)), columns=None if self else ["score"])
        return frame.loc[:, frame.notna().any() | (frame.columns == "score")]

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(max_rows=_MOST_ROWS, na_rep="", float_format="{:g}".format)


def _cells(result: Result) -> dict[str, Any]:
    def of_trait(trait: TraitResult, prefix: str) -> dict[str, Any]:
        cells = numbers_of(trait) | {"label": trait.label or math.nan}
        return {prefix + name: value for name, value in cells.items()}

    cells = of_trait(result, "") | {"flags": " ".join(result.flags)}
    cells |= {"p_pass": result.p_pass, "decision": result.decision}
    cells["concerns"] = " ... ".join(result.concerns) or math.nan
    made = (f'{point + 1}: "{words}"' for point, words in result.points)
    cells["points"] = " | ".join(made) or math.nan
    for name, trait in result.traits.items():
        cells |= of_trait(trait, f"{name}_")
    return cells


def scorer_rows(
    prompts: Sequence[str], traits: Sequence[Trait], predictions: Predictions | None
) -> list[list[str]]:
    """Give each prompt's traits, with their scales and their QWK on held-out essays."""
    held_out = Predictions(predictions or ())
    part = "test" if held_out.where(split="test") else "dev"
    rows = []
    for prompt in prompts:
        of_prompt = held_out.where(split=part, prompt=prompt)
        for trait in traits:
            known = [
                r for r in of_prompt.where(trait=trait.name) if not math.isnan(r.human + r.score)
            ]
            kappa = qwk([row.human for row in known], [row.score for row in known])
            is_judged = len(known) >= FEWEST_JUDGED and not math.isnan(kappa)
            judged = f"{kappa:.3f} on {counted(len(known), f'{part} essay')}"
            rows.append([prompt, trait.name, trait.span, judged if is_judged else ""])
    return rows


def scorer_html(title: str, rows: Iterable[Sequence[str]]) -> str:
    import pandas as pd  # Scoring does without it.

    frame = pd.DataFrame(list(rows), columns=["prompt", "trait", "scale", "QWK"])
    return f"<p><b>{escape(title)}</b></p>{frame.to_html(index=False, max_rows=_MOST_ROWS)}"
