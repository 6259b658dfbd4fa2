"""Graded essays, as every reader gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from aes_lightning.scale import ScoreScale

# The prompt of essays whose file names none.
ONLY_PROMPT = "all"


@dataclass(frozen=True)
class Essay:
    id: str
    text: str
    scores: tuple[float, ...]
    """One for each trait, the main score first. A further trait's may be missing, as NaN."""
    prompt: str = ONLY_PROMPT
    extras: Mapping[str, str] = field(default_factory=dict)
    """The raters' and groups' columns, which are passed on to the predictions."""


@dataclass(frozen=True)
class Dataset:
    source: str
    """What messages call it: the file's name, as a rule."""
    essays: Sequence[Essay]
    traits: tuple[str, ...]
    scales: Mapping[str, tuple[ScoreScale, ...]]
    """For each prompt, each trait's scale."""

    @property
    def prompts(self) -> list[str]:
        return list(dict.fromkeys(essay.prompt for essay in self.essays))
