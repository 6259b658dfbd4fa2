"""Why an essay got its score: reasons that add up to it, its sentences, and a page of both.

This module has what `Scorer.explain` gives for one essay, and the norms that a scorer keeps for
that. `explainer.py` works it out.
"""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from aes_lightning.core.results import FoundPoint, TraitResult
from aes_lightning.core.rubric import MarkingPoint, Trait
from aes_lightning.registry import Schema
from aes_lightning.scoring.concerns import concern_spans
from aes_lightning.text.corrections import Correction, find_corrections
from aes_lightning.text.corrections.other_languages import likely_misspellings

# The headings of reasons that are not only a sum of named features.
LENGTH, WORDING, OTHER, SCALE_END = "length", "wording and content", "other", "end of the scale"


class Reason(NamedTuple):
    name: str
    points: float
    """What the essay gains or loses by it, on the scale of its score."""
    evidence: str


class Sentence(NamedTuple):
    start: int
    end: int
    """The start and the end count the characters of the explanation's `text`."""
    points: float
    """What it adds beyond an average stretch of the same length in its essay."""


class Shortfall(NamedTuple):
    """A measure by which the essay loses points against essays with higher grades."""

    measure: str
    points: float
    value: float
    """The essay's number."""
    target: float
    """The number that the essays with higher grades have."""
    evidence: str


@dataclass(frozen=True, kw_only=True)
class TraitExplanation(TraitResult):
    """One trait's score explained: `base` and the reasons' points add up to `raw`.

    An empty essay has none of them.
    """

    trait: Trait
    base: float | None = None
    reasons: tuple[Reason, ...] = ()
    sentences: tuple[Sentence, ...] = ()

    @property
    def helped_and_cost_most(self) -> tuple[Reason | None, Reason | None]:
        """The best and the worst of the reasons that say something about the essay."""
        named = (reason for reason in self.reasons if reason.name not in (OTHER, SCALE_END))
        ranked = sorted(named, key=lambda reason: reason.points)
        best = next((reason for reason in reversed(ranked) if reason.points > 0), None)
        return best, next((reason for reason in ranked if reason.points < 0), None)

    def as_json(self) -> dict[str, Any]:
        return {
            "score": self.score,
            "raw": self.raw_for_files,
            "base": None if self.base is None else _rounded(self.base),
            "reasons": [r._asdict() | {"points": _rounded(r.points)} for r in self.reasons],
            "sentences": [s._asdict() | {"points": _rounded(s.points)} for s in self.sentences],
        }


@dataclass(frozen=True, kw_only=True)
class Explanation(TraitExplanation):
    """An essay's main score explained, with each further trait's under its name in `traits`."""

    text: str = ""
    """The essay as the scorer read it."""
    traits: dict[str, TraitExplanation] = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    concerns: tuple[str, ...] = ()
    screened: bool = True
    points: tuple[FoundPoint, ...] = ()
    """These are as in a `Result`."""
    marking_points: tuple[MarkingPoint, ...] = ()
    """All that the scorer looked for."""

    # The rest is for the student's page.
    paragraphs: tuple[int, ...] = ()
    """Where in `text` the sentences start that opened a paragraph of the essay as it was given."""
    shortfalls: tuple[Shortfall, ...] = ()
    """The main score's shortfalls, the costliest first."""
    coverage: float | None = None
    language: str | None = None
    base_is_typical: bool = True
    """Whether `base` is a typical score. It is the scale's middle if the scorer kept none."""
    by_omission: bool = False
    """Whether the sentences' points come from scoring the essay again without each."""

    @property
    def point_by_point(self) -> list[tuple[MarkingPoint, str | None]]:
        """Each marking point, with the words that make it, or None if it was not found."""
        words = dict(self.points)
        return [(point, words.get(number)) for number, point in enumerate(self.marking_points)]

    @property
    def text_to_comment_on(self) -> str:
        """The `text` with spaces in the place of its concerns, which are never corrected."""
        characters = list(self.text)
        for start, end in concern_spans(self.concerns, self.text):
            characters[start:end] = " " * (end - start)
        return "".join(characters)

    @cached_property
    def corrections(self) -> tuple[Correction, ...]:
        """The errors that are clear enough to show the student, counted in `text`."""
        return tuple(find_corrections(self.text_to_comment_on, self.language))

    @cached_property
    def marked_errors(self) -> tuple[Correction, ...]:
        """The corrections, or in another language the likely misspellings, with no suggestion."""
        misspelt = likely_misspellings(self.text_to_comment_on, self.language)
        return (*self.corrections, *(Correction(*span, "", "spelling") for span in misspelt))

    def as_json(self) -> dict[str, Any]:
        """Return a line of `explanations.jsonl`, without its `id`."""
        main = super().as_json()
        first = {"score": main["score"], "raw": main["raw"], "text": self.text}
        if self.concerns:
            main["concerns"] = list(self.concerns)
        if self.marking_points:
            main["points"] = [asdict(point) | {"words": w} for point, w in self.point_by_point]
        traits = {name: trait.as_json() for name, trait in self.traits.items()}
        corrections = [correction._asdict() for correction in self.corrections]
        return first | main | {"traits": traits, "corrections": corrections}


def _rounded(points: float) -> float:
    return round(points, 5) + 0.0


class Level(Schema):
    """The graded essays that have this score or more."""

    score: float
    medians: list[float]


class Reward(Schema):
    heading: str
    share: float
    """The heading's share of the held-out scores' variance. Below zero, it pulls against them."""
    direction: str
    """What earns points under it."""


class TraitNorms(Schema):
    """What a scorer keeps of its graded essays, to explain one trait by."""

    base: float
    """The graded essays' mean score."""
    means: list[float]
    """The graded essays' mean in each named column."""
    levels: list[Level]
    rewards: list[Reward]

    def level_above(self, score: float) -> Level | None:
        """Return the next level up or, where there is none, the one at this very score."""
        higher = [level for level in self.levels if level.score > score]
        same = [level for level in self.levels if level.score == score]
        return next(iter(higher + same), None)
