"""What a scorer gives for one essay."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class TraitResult:
    """`score` lies on the scale and `raw` is continuous. An empty essay has neither."""

    score: float | None = None
    raw: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def raw_for_files(self) -> float | None:
        """Further digits are rounding noise, which differs from batch to batch."""
        return None if self.raw is None else round(self.raw, 4) + 0.0


@dataclass(frozen=True)
class Result(TraitResult):
    """An essay's main score, with each further trait's under its name in `traits`."""

    flags: tuple[str, ...] = ()
    traits: dict[str, TraitResult] = field(default_factory=dict)

    @property
    def by_trait(self) -> list[TraitResult]:
        """The main score, then the further traits."""
        return [self, *self.traits.values()]
