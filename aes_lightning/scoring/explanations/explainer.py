"""From essays as they were read to their explanations."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from aes_lightning.encoders.omitting import Floats
from aes_lightning.errors import InputError
from aes_lightning.heads import HeadOutput
from aes_lightning.heads.linear import LinearHead
from aes_lightning.scale import Trait
from aes_lightning.scoring.decoding import Decoder
from aes_lightning.scoring.explanations.headings import OTHER
from aes_lightning.scoring.explanations.named_columns import NamedColumns
from aes_lightning.scoring.explanations.norms import TraitNorms
from aes_lightning.scoring.explanations.reasons import NOT_SPLIT, Reasoner, clip_reason
from aes_lightning.scoring.explanations.results import (
    Explanation,
    Reason,
    Sentence,
    TraitExplanation,
)
from aes_lightning.scoring.explanations.sentence_points import SentenceJudge
from aes_lightning.scoring.network import Network
from aes_lightning.scoring.results import Result, TraitResult
from aes_lightning.text.readings import Read
from aes_lightning.text.sentences import Span
from aes_lightning.text.words import UNSPACED

# Three words, or three characters of a script without spaces.
_OPENING = re.compile(rf"\W*([{UNSPACED}]|\w+)" + rf"\W*([{UNSPACED}]|\w*)" * 2)
# Lines that are wrapped to fit a page are never this long.
_LONGEST_WRAPPED_LINE = 150


class Explainer:
    def __init__(
        self,
        network: Network,
        decoder: Decoder,
        traits: Sequence[Trait],
        norms: Sequence[TraitNorms] | None,
        mean_scores: Sequence[float] | None,
        language: str | None,
    ) -> None:
        """A scorer may have kept `norms`, or only its graded essays' `mean_scores`, or neither."""
        self.network, self.decoder, self.traits = network, decoder, traits
        self.language = language
        self.judge = SentenceJudge(network, decoder, traits)
        self.named = NamedColumns.of(network, decoder, traits)
        self.is_typical = bool(norms or mean_scores or self.named)
        self.bases = (
            [own.base for own in norms] if norms else mean_scores or self._estimated_bases()
        )
        self.reasoners = []
        if (named := self.named) is not None:
            means = named.of_average_essay.tolist()
            if not np.isfinite([*self.bases, *means]).all():
                raise InputError("This scorer's weights give no typical score. Train it again.")
            norms = norms or [
                TraitNorms(base=base, means=means, levels=[], rewards=[]) for base in self.bases
            ]
            self.reasoners = [
                Reasoner(named, column, trait, norms[column]) for column, trait in enumerate(traits)
            ]

    def explain(
        self,
        essays: Sequence[str],
        read: Sequence[Read],
        results_of: Callable[[Sequence[Read], HeadOutput], list[Result]],
        coverage: float | None,
    ) -> Iterator[Explanation]:
        """`essays` are as they were given, and `results_of` is the scorer's own scoring."""
        prepared, spans, points = zip(*(self.judge.read(own.text) for own in read), strict=True)
        output = self.network.predict(prepared)
        unclipped = self.decoder.unclipped(output.position.numpy(), self.traits)
        values = self.named.values(prepared) if self.named else unclipped
        headed = [own.points(values, unclipped[:, own.column]) for own in self.reasoners]
        for row, result in enumerate(results_of(read, output)):
            about: dict[str, Any] = {"flags": result.flags, "notes": read[row].notes}
            if result.score is None:
                further = {t.name: TraitExplanation(trait=t) for t in self.traits[1:]}
                yield Explanation(trait=self.traits[0], traits=further, **about)
                continue
            essay = values[row].tolist(), self._measured(prepared[row])
            own = []
            for column, scored in enumerate(result.by_trait):
                assert scored.score is not None
                if self.reasoners:
                    reasoner = self.reasoners[column]
                    reasons = list(reasoner.reasons(headed[column][row], *essay, scored.score))
                else:
                    rest = float(unclipped[row, column] - self.bases[column])
                    reasons = [Reason(OTHER, rest, NOT_SPLIT)]
                assert scored.raw is not None
                reasons += clip_reason(
                    scored.raw, unclipped[row, column].item(), self.traits[column]
                )
                own.append(self._fields(column, scored, reasons, spans[row], points[row]))
            shortfalls = self.reasoners[0].shortfalls(*essay, result.score) if self.named else ()
            yield Explanation(
                **own[0],
                **about,
                text=read[row].text,
                traits={each["trait"].name: TraitExplanation(**each) for each in own[1:]},
                paragraphs=_paragraphs(essays[row], read[row].text, spans[row]),
                shortfalls=tuple(shortfalls),
                coverage=coverage,
                language=self.language,
                base_is_typical=self.is_typical,
                by_omission=self.judge.by_omission,
            )

    def _measured(self, prepared: Any) -> list[float]:
        return self.named.measured(prepared).tolist() if self.named else []

    def _fields(
        self,
        column: int,
        scored: TraitResult,
        reasons: Sequence[Reason],
        spans: Sequence[Span],
        points: Floats,
    ) -> dict[str, Any]:
        """Those of a `TraitExplanation`."""
        pairs = zip(spans, points[:, column].tolist(), strict=True)
        return {name: getattr(scored, name) for name in TraitResult.__dataclass_fields__} | {
            "trait": self.traits[column],
            "base": self.bases[column],
            "reasons": tuple(reasons),
            "sentences": tuple(Sentence(*span, own) for span, own in pairs),
        }

    def _estimated_bases(self) -> list[float]:
        """Without features to go by, the middle of each scale."""
        if self.named is None:
            return [(trait.scale.low + trait.scale.high) / 2 for trait in self.traits]
        assert isinstance(self.network.head, LinearHead)
        bias = self.network.head.linear.bias.numpy(force=True)[None]
        [bases] = self.decoder.unclipped(bias, self.traits) + self.named.average_points
        return list(bases.tolist())


def _paragraphs(essay: str, text: str, spans: Sequence[Span]) -> tuple[int, ...]:
    """A reading may put an essay on one line. Its paragraphs are known by their first words."""
    lines = essay.splitlines()
    if max(map(len, lines)) <= _LONGEST_WRAPPED_LINE:
        lines = re.split(r"\n\s*\n", essay)
    coming = [found.groups() for line in lines if (found := _OPENING.match(line))]
    starts = []
    for start, end in spans:
        if (found := _OPENING.match(text, start, end)) and found.groups() in coming[:3]:
            del coming[: coming.index(found.groups()) + 1]
            starts.append(start)
    return tuple(starts)
