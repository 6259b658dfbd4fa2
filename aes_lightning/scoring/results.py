"""What a scorer gives for one essay."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class TraitResult:
    """`score` lies on the scale and `raw` is continuous. An empty essay has neither."""

    score: float | None = None
    raw: float | None = None
    low: float | None = None
    high: float | None = None
    label: str | None = field(default=None, kw_only=True)
    """The score as graders write it, where they use labels such as letters."""

    @property
    def raw_for_files(self) -> float | None:
        """Further digits are rounding noise, which differs from batch to batch."""
        return None if self.raw is None else round(self.raw, 4) + 0.0


@dataclass(frozen=True)
class Result(TraitResult):
    """An essay's main score, with each further trait's under its name in `traits`."""

    flags: tuple[str, ...] = ()
    traits: dict[str, TraitResult] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """What was set aside as no part of the essay, such as a heading."""
    p_pass: float | None = None
    """With a pass mark: the chance that a rater would give that score or more."""
    decision: str | None = None
    """With a pass mark: `pass`, `fail`, or `review` for an essay that a person must read."""

    @property
    def by_trait(self) -> list[TraitResult]:
        """The main score, then the further traits."""
        return [self, *self.traits.values()]
