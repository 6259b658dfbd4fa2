"""An essay's text, cut into the stretches that its pages mark in different ways."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from aes_lightning.intake.names import HIDDEN_NAME
from aes_lightning.scoring.concerns import concern_spans
from aes_lightning.text.words import Span
from aes_lightning.workbench.records import COMMENT, MarginNote


class Stretch(NamedTuple):
    """A part of a paragraph that is marked in one way."""

    text: str
    is_concern: bool
    points: float
    """What its sentence did for the score, if that is among those that did most. Or 0."""
    span: Span
    """Where it is in the essay's prose."""
    under: list[str]
    """Which of a `comment` and a `correction` are about it."""
    notes: list[tuple[int, MarginNote]]
    """The notes that end with it, each with its number."""


def marked_paragraphs(
    text: str,
    concerns: Sequence[str] = (),
    sentences: Sequence[tuple[int, int, float]] = (),
    notes: Sequence[MarginNote] = (),
    names: Sequence[Span] = (),
) -> Iterator[list[Stretch]]:
    """Cut each paragraph into stretches, and hide the `names`.

    A sentence that touches a concern gets no points, and a hidden name no correction.
    """
    spans = concern_spans(concerns, text)
    scored = [sentence for sentence in sentences if not _touches(sentence[:2], spans)]
    notes = [note for note in notes if note.kind == COMMENT or not _touches(note[:2], names)]
    commented = [note[:2] for note in notes if note.kind == COMMENT]
    corrected = [note[:2] for note in notes if note.kind != COMMENT]
    marked = (*spans, *(sentence[:2] for sentence in scored), *commented, *corrected, *names)
    edges = sorted({e for span in marked for e in span if not any(a < e < b for a, b in names)})
    paragraphs = [
        list(pairwise([first, *edges[bisect_right(edges, first) : bisect_left(edges, last)], last]))
        for first, last in (paragraph.span() for paragraph in re.finditer(".+", text))
    ]
    ends, ending = [end for cuts in paragraphs for _, end in cuts], defaultdict(list)
    for number, note in enumerate(sorted(notes, key=lambda note: note.end) if ends else (), 1):
        ending[ends[min(bisect_left(ends, note.end), len(ends) - 1)]].append((number, note))

    def stretch(span: Span) -> Stretch:
        start, end = span
        kinds = ((COMMENT, commented), ("correction", corrected))
        return Stretch(
            HIDDEN_NAME if _touches(span, names) else text[start:end],
            _touches(span, spans),
            next((points for a, b, points in scored if a <= start < b), 0),
            span,
            [kind for kind, places in kinds if _touches(span, places)],
            ending.get(end, []),
        )

    return (list(map(stretch, cuts)) for cuts in paragraphs)


def _touches(span: Span, others: Sequence[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)
