"""From essays to their explanations: the points under each heading, and of each sentence."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from aes_lightning.core.results import Result, TraitResult
from aes_lightning.core.rubric import Rubric, Trait
from aes_lightning.encoders.base import Omitting
from aes_lightning.encoders.composite import side_by_side
from aes_lightning.encoders.meaning import meaning_in
from aes_lightning.errors import InputError
from aes_lightning.heads import HeadOutput, LinearHead
from aes_lightning.metrics.agreement import Floats
from aes_lightning.scoring.concerns import concern_spans
from aes_lightning.scoring.decoding import Decoder
from aes_lightning.scoring.explanations import (
    OTHER,
    SCALE_END,
    WORDING,
    Explanation,
    Reason,
    Sentence,
    Shortfall,
    TraitExplanation,
    TraitNorms,
)
from aes_lightning.scoring.explanations.answers import AnswerColumns
from aes_lightning.scoring.explanations.named_columns import NamedColumns, points_per_unit
from aes_lightning.scoring.model import Network
from aes_lightning.scoring.no_marks import why_no_marks
from aes_lightning.text.readings import Read
from aes_lightning.text.words import UNSPACED, Span, sentence_spans

# Three words, or three characters of a script without spaces.
_OPENING = re.compile(rf"\W*([{UNSPACED}]|\w+)" + rf"\W*([{UNSPACED}]|\w*)" * 2)
# Lines that are wrapped to fit a page are never this long.
_LONGEST_WRAPPED_LINE = 150

_TYPICAL = "a typical graded essay has"
_UNNAMED = "what the scorer weighs that cannot be put under a heading"
_NOT_SPLIT = "this kind of scorer cannot split its score under headings"

# Past these, neighbouring sentences are judged together, which bounds an essay's time and memory.
_MOST_SPANS = 200
_MOST_CHARACTERS_READ_AGAIN = 1_000_000


class Explainer:
    def __init__(
        self,
        network: Network,
        decoder: Decoder,
        rubric: Rubric,
        norms: Sequence[TraitNorms] | None,
        mean_scores: Sequence[float] | None,
        language: str | None,
    ) -> None:
        """Take what the scorer kept: `norms`, only its essays' `mean_scores`, or neither."""
        traits, self.question, self.language = rubric.traits, rubric.question, language
        self.network, self.decoder, self.traits = network, decoder, traits
        self.marking_points = self.question.points if meaning_in(network) else ()
        self.judge = SentenceJudge(network, decoder, traits)
        self.named = NamedColumns.of(network, decoder, traits)
        self.answers = AnswerColumns.of(network, points_per_unit(network, decoder, traits))
        self.is_typical = bool(norms or mean_scores or self.named)
        of_norms = [of_trait.base for of_trait in norms or ()]
        self.bases = of_norms or mean_scores or self._estimated_bases()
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
        results_of: Callable[[HeadOutput, Sequence[Any]], list[Result]],
        coverage: float | None,
    ) -> Iterator[Explanation]:
        """Explain `essays`, which are as they were given. `results_of` is the scorer's scoring."""
        prepared, spans, points = zip(*(self.judge.read(essay.text) for essay in read), strict=True)
        output = self.network.predict_prepared(prepared)
        unclipped = self.decoder.unclipped(output.position.numpy(), self.traits)
        values = self.named.values(prepared) if self.named else unclipped
        headed = [
            reasoner.points(values, unclipped[:, reasoner.column]) for reasoner in self.reasoners
        ]
        for row, result in enumerate(results_of(output, prepared)):
            about: dict[str, Any] = {
                "flags": result.flags,
                "notes": read[row].notes,
                "concerns": result.concerns,
                "screened": result.screened,
                "points": result.points,
                "marking_points": self.marking_points,
            }
            if result.score is None:
                further = {t.name: TraitExplanation(trait=t) for t in self.traits[1:]}
                yield Explanation(trait=self.traits[0], traits=further, **about)
                continue
            measured = self.named.measured(prepared[row]).tolist() if self.named else []
            essay = values[row].tolist(), measured
            judged = _outside(spans[row], concern_spans(result.concerns, read[row].text))
            sentences = [spans[row][n] for n in judged], points[row][judged]
            by_trait = []
            for column, scored in enumerate(result.by_trait):
                assert scored.score is not None
                assert scored.raw is not None
                total = unclipped[row, column].item()
                if self.reasoners:
                    reasoner = self.reasoners[column]
                    reasons = list(reasoner.reasons(headed[column][row], *essay, scored.score))
                else:
                    reasons = [Reason(OTHER, total - self.bases[column], _NOT_SPLIT)]
                if self.answers:
                    reasons = _taken_out(
                        self.answers.reason(prepared[row], result, column), reasons
                    )
                reasons += _clip_reason(scored.raw, total, self.traits[column])
                if cause := why_no_marks(read[row], self.question):
                    reasons = [Reason("no answer", scored.raw - self.bases[column], cause)]
                by_trait.append(self._fields(column, scored, reasons, *sentences))
            shortfalls = self.reasoners[0].shortfalls(*essay, result.score) if self.named else ()
            yield Explanation(
                **by_trait[0],
                **about,
                text=read[row].text,
                traits={each["trait"].name: TraitExplanation(**each) for each in by_trait[1:]},
                paragraphs=_paragraphs(essays[row], read[row].text, spans[row]),
                shortfalls=tuple(shortfalls),
                coverage=coverage,
                language=self.language,
                base_is_typical=self.is_typical,
                by_omission=self.judge.by_omission,
            )

    def _fields(
        self,
        column: int,
        scored: TraitResult,
        reasons: Sequence[Reason],
        spans: Sequence[Span],
        points: Floats,
    ) -> dict[str, Any]:
        """Return the fields of one trait's `TraitExplanation`."""
        pairs = zip(spans, points[:, column].tolist(), strict=True)
        return {name: getattr(scored, name) for name in TraitResult.__dataclass_fields__} | {
            "trait": self.traits[column],
            "base": self.bases[column],
            "reasons": tuple(reasons),
            "sentences": tuple(Sentence(*span, gain) for span, gain in pairs),
        }

    def _estimated_bases(self) -> list[float]:
        """Estimate each trait's typical score: from the features, or else the scale's middle."""
        if self.named is None:
            return [(trait.scale.low + trait.scale.high) / 2 for trait in self.traits]
        assert isinstance(self.network.head, LinearHead)
        bias = self.network.head.linear.bias.numpy(force=True)[None]
        [bases] = self.decoder.unclipped(bias, self.traits) + self.named.average_points
        return list(bases.tolist())


class Reasoner:
    """The reasons and shortfalls of one trait.

    In its methods, `values` are an essay's named columns, and `measured` are its features as they
    were counted.
    """

    def __init__(self, named: NamedColumns, column: int, trait: Trait, norms: TraitNorms) -> None:
        self.named, self.column, self.trait, self.norms = named, column, trait, norms
        self._slopes = named.slopes(column)
        self._first = {name: named.measures[name][0] for name in self._slopes}
        self._under = defaultdict(list)
        for name in self._slopes:
            self._under[self.named.wordings[name].heading].append(name)
        self._usual = self._counted(norms.means)
        self._of_level = {level.score: self._counted(level.medians) for level in norms.levels}

    def points(self, values: Floats, unclipped: Floats) -> list[dict[str, float]]:
        """Sum each essay's points by heading. The unnamed columns give exactly the rest."""
        points = self.named.points(values - self.norms.means, self.column)
        # With no other columns, the rest is a constant that the features' headings have in common.
        rest = self.named.rest or next(iter(points))
        points[rest] = points.get(rest, 0) + unclipped - self.norms.base - sum(points.values())
        names = sorted(points, key=lambda name: name == OTHER)
        rows = np.stack([points[name] for name in names], axis=1).tolist()
        return [dict(zip(names, row, strict=True)) for row in rows]

    def reasons(
        self, points: dict[str, float], values: list[float], measured: list[float], score: float
    ) -> Iterator[Reason]:
        for heading, gain in points.items():
            if heading in self._under:
                evidence = self._evidence(heading, gain, values, measured, score)
            else:
                evidence = _of_wording(gain) if heading == WORDING else _UNNAMED
            yield Reason(heading, gain, evidence)

    def shortfalls(
        self, values: list[float], measured: list[float], score: float
    ) -> list[Shortfall]:
        level = self.norms.level_above(score)
        if level is None and score > self.norms.base:
            level = next(reversed(self.norms.levels), None)
        aims = level.medians if level else self.norms.means
        theirs = self._of_level[level.score] if level else self._usual
        others = self._graded(level.score) if level else _TYPICAL
        found = []
        for name, column in self._first.items():
            measure, pair = self.named.wordings[name], (measured[column], theirs[column])
            if (gain := self._slopes[name] * (aims[column] - values[column])) > 0:
                value, target = map(measure.number, pair)
                found.append(Shortfall(name, gain, value, target, measure.compared(*pair, others)))
        return sorted(found, key=lambda shortfall: -shortfall.points)

    def _evidence(
        self, heading: str, points: float, values: list[float], measured: list[float], score: float
    ) -> str:
        """Describe the measure that did most to move the heading's points as they went."""

        def pull(name: str) -> float:
            column = self._first[name]
            return points * self._slopes[name] * (values[column] - self.norms.means[column])

        def shows(name: str) -> bool:
            column = self._first[name]
            return self.named.wordings[name].tells_apart(measured[column], self._usual[column])

        agreeing = [name for name in self._under[heading] if pull(name) >= 0]
        if not agreeing:
            return "several small differences together, of which none stands out"
        agreeing.sort(key=pull, reverse=True)
        name = next(filter(shows, (name for name in agreeing if pull(name) > 0)), agreeing[0])
        column, level = self._first[name], self.norms.level_above(score)
        if level and points < 0 < self._slopes[name] * (level.medians[column] - values[column]):
            theirs, others = self._of_level[level.score], self._graded(level.score)
        else:
            theirs, others = self._usual, _TYPICAL
        return self.named.wordings[name].compared(measured[column], theirs[column], others)

    def _graded(self, score: float) -> str:
        grade = self.trait.label_of(score) or f"{score:g}"
        or_higher = " or higher" if score < self.trait.scale.high else ""
        return f"essays graded {grade}{or_higher} have"

    def _counted(self, values: list[float]) -> list[float]:
        features = self.named.features
        return list(features.measures_of(np.array(values[: features.width])).tolist())


class SentenceJudge:
    """The points that each sentence adds to its essay."""

    def __init__(self, network: Network, decoder: Decoder, traits: Sequence[Trait]) -> None:
        self.network, self.decoder, self.traits = network, decoder, traits
        in_one_reading = all(isinstance(part, Omitting) for part in side_by_side(network.encoder))
        self._weights = points_per_unit(network, decoder, traits) if in_one_reading else None

    @property
    def by_omission(self) -> bool:
        """Whether an essay must be scored again without each sentence."""
        return self._weights is None

    def read(self, text: str) -> tuple[Any, list[Span], Floats]:
        """Return the prepared essay, its sentences, and their `[sentences, traits]` points."""
        encoder, spans = self.network.encoder, self._spans(text)
        if len(spans) < 2:
            return encoder.prepare(text), spans, np.zeros((len(spans), len(self.traits)))
        cuts = [0, *(start for start, _ in spans[1:]), len(text)]
        if self._weights is None:
            prepared = encoder.prepare(text)
            rests = [encoder.prepare((text[:a] + text[b:]).strip()) for a, b in pairwise(cuts)]
            positions = self.network.predict_prepared([prepared, *rests]).position.numpy()
            raws = self.decoder.unclipped(positions, self.traits)
            losses = raws[0] - raws[1:]
        else:
            pieces = [text[start:end] for start, end in pairwise(cuts)]
            prepared, losses = encoder.prepare_omitting(pieces, self._weights)  # type: ignore[operator]
        # Any sentence makes its essay longer, and that is not what sets it apart.
        return prepared, spans, losses - np.outer(np.diff(cuts) / len(text), losses.sum(0))

    def _spans(self, text: str) -> list[Span]:
        spans, most = sentence_spans(text), _MOST_SPANS
        if self.by_omission:
            most = min(most, max(_MOST_CHARACTERS_READ_AGAIN // (len(text) + 1), 2))
        step = max(math.ceil(len(spans) / most), 1)
        groups = (spans[first : first + step] for first in range(0, len(spans), step))
        return [(group[0][0], group[-1][1]) for group in groups]


def _outside(sentences: Sequence[Span], concerns: Sequence[Span]) -> list[int]:
    """Number the sentences that have no part in a concern, which is never praised or blamed."""
    return [
        number
        for number, (start, end) in enumerate(sentences)
        if not any(start < last and first < end for first, last in concerns)
    ]


def _paragraphs(essay: str, text: str, spans: Sequence[Span]) -> tuple[int, ...]:
    """Find where paragraphs start by their first words, as a reading may put all on one line."""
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


def _taken_out(reason: Reason, reasons: Sequence[Reason]) -> list[Reason]:
    """Put a reason first, and take its points out of the one that stood for all unnamed columns."""
    rest = next((each for each in reasons if each.name == WORDING), reasons[-1])
    left = rest.points - reason.points
    smaller = Reason(rest.name, left, _of_wording(left) if rest.name == WORDING else rest.evidence)
    return [reason, *(smaller if each is rest else each for each in reasons)]


def _of_wording(points: float) -> str:
    higher = "higher" if points > 0 else "lower"
    return f"its words and phrases are more like those of essays with {higher} grades"


def _clip_reason(raw: float, unclipped: float, trait: Trait) -> list[Reason]:
    """Give the reason that makes up the difference, where the scale's end cut a score short."""
    if raw == unclipped:
        return []
    end = trait.label_of(raw) or f"{raw:g}"
    side = "above" if unclipped > raw else "below"
    return [Reason(SCALE_END, raw - unclipped, f"no score can be {side} {end}")]
