"""A trained model, ready to score essays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from aes_lightning.data.cells import listed, name_key
from aes_lightning.data.essays import ONLY_PROMPT
from aes_lightning.data.limits import check_essay_length
from aes_lightning.data.text import clean
from aes_lightning.errors import InputError
from aes_lightning.scale import Trait
from aes_lightning.scoring.decoding import Decoder
from aes_lightning.scoring.flags.reviewer import Reviewer
from aes_lightning.scoring.intervals import Intervals
from aes_lightning.scoring.network import Network

# Essays prepared at a time: enough to sort into even batches, few enough to bound memory.
_CHUNK = 1024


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


def checked_essays(essays: Iterable[str]) -> list[str]:
    if isinstance(essays, str):
        raise TypeError("score takes a list of essays; for one essay, use score([essay]).")
    texts = list(essays)
    for number, text in enumerate(texts, start=1):
        if not isinstance(text, str):
            raise TypeError(f"Essay {number} is {type(text).__name__}, not text.")
        check_essay_length(text, f"Essay {number}")
    return texts


@dataclass(frozen=True, eq=False, repr=False)
class Scorer:
    network: Network
    traits: Sequence[Trait]
    prompts: Sequence[str]
    decoder: Decoder
    intervals: Intervals | None = None
    reviewer: Reviewer | None = None

    def score(
        self, essays: Iterable[str], prompt: str | Sequence[str] | None = None
    ) -> list[Result]:
        """One result for each essay, in order.

        `prompt`, one for all or one for each, is checked against those that the scorer learned.
        """
        texts = checked_essays(essays)
        if prompt is not None:
            self._check_prompts(prompt, len(texts))
        chunks = (texts[start : start + _CHUNK] for start in range(0, len(texts), _CHUNK))
        return [result for chunk in chunks for result in self._score_chunk(chunk)]

    @property
    def coverage(self) -> float | None:
        """The share of human scores that `low` to `high` is to hold, if there are intervals."""
        return None if self.intervals is None else self.intervals.coverage

    @property
    def needs_prompt(self) -> bool:
        """Whether the model or the scales differ by prompt, as they do after `combine`."""
        return False

    def traits_of(self, prompt: str | None) -> Sequence[Trait]:
        """The main score and the further traits, on the scales that this prompt has."""
        return self.traits

    def _check_prompts(self, prompt: str | Sequence[str], essays: int) -> None:
        if isinstance(prompt, str | int):
            prompt = [prompt]
        elif len(prompt) != essays:
            raise InputError(f"There are {essays} essays but {len(prompt)} prompts.")
        learned = {name_key(name) for name in self.prompts}
        unseen = sorted(name for name in set(map(str, prompt)) if name_key(name) not in learned)
        if unseen and list(self.prompts) != [ONLY_PROMPT]:
            known = listed(self.prompts, 10)
            raise InputError(f"This scorer has not learned prompt {unseen[0]!r}, only: {known}.")

    def _score_chunk(self, texts: Sequence[str]) -> list[Result]:
        further = [trait.name for trait in self.traits[1:]]
        results = [
            Result(flags=("empty",), traits=dict.fromkeys(further, TraitResult())) for _ in texts
        ]
        written = {index: text for index, text in enumerate(map(clean, texts)) if text}
        if not written:
            return results
        output = self.network.predict([self.network.encoder.prepare(t) for t in written.values()])
        decoded = self.decoder.decode(output, self.traits)
        for index, scores, raws in zip(
            written, decoded.score.tolist(), decoded.raw.tolist(), strict=True
        ):
            main, *others = self._by_trait(scores, raws)
            flags = () if self.reviewer is None else self.reviewer.flags(written[index])
            traits = dict(zip(further, others, strict=True))
            results[index] = Result(**vars(main), flags=flags, traits=traits)
        return results

    def _by_trait(self, scores: Sequence[float], raws: Sequence[float]) -> list[TraitResult]:
        if self.intervals is None:
            return list(map(TraitResult, scores, raws))
        lows, highs = zip(*self.intervals.around(scores, raws, self.traits), strict=True)
        return list(map(TraitResult, scores, raws, lows, highs))
