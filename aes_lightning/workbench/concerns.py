"""Screening the essays for passages that say someone is at risk, and the teacher's reading them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from aes_lightning.scoring.concerns import concern_spans, find_concerns, unscreened
from aes_lightning.text.words import Span
from aes_lightning.workbench.ledger import Entry
from aes_lightning.workbench.records import Task, concern_key
from aes_lightning.workbench.store import Store

# Few enough that a file to be read never waits long.
_ESSAYS_AT_ONCE = 100


class Stretch(NamedTuple):
    """A part of a paragraph, as the essay's page marks it."""

    text: str
    is_concern: bool
    points: float
    """What its sentence did for the score, if that is among those that did most. Or 0."""


def screen(store: Store, task: Task) -> None:
    """Screen some of the essays that wait. It needs no grade and no model."""
    with store.reading() as db:
        assignment = db.assignment(task.assignment)
        texts = db.texts_to_screen(assignment.id, _ESSAYS_AT_ONCE)
    found = find_concerns(list(texts.values()))
    is_unscreened = unscreened(list(texts.values()), assignment.setup.language or None)
    with store.writing() as db:
        db.add_concerns(assignment.id, dict(zip(texts, found, strict=True)))
        db.save_screened({essay: not no for essay, no in zip(texts, is_unscreened, strict=True)})


def mark_read(store: Store, number: int, essay: int, seen: Sequence[str]) -> None:
    """Record that the teacher has read the marked passages that the page showed."""
    with store.writing() as db:
        assignment = db.assignment(number)
        unread = map(concern_key, db.essay(assignment, essay).unread_concerns)
        if keys := tuple(key for key in unread if key in seen):
            db.add_entries(assignment, [(essay, Entry("read", seen=keys))])
            # Its student's page is no longer held back.
            db.forget_downloads(number)


def marked_paragraphs(
    text: str, concerns: Sequence[str], sentences: Sequence[tuple[int, int, float]] = ()
) -> Iterator[list[Stretch]]:
    """Cut each paragraph into stretches. A sentence that touches a concern gets no points."""
    spans = concern_spans(concerns, text)
    scored = [sentence for sentence in sentences if not _touches(sentence[:2], spans)]
    edges = {edge for span in (*spans, *((a, b) for a, b, _ in scored)) for edge in span}
    for first, last in (paragraph.span() for paragraph in re.finditer(".+", text)):
        cuts = sorted({first, last, *(edge for edge in edges if first < edge < last)})
        yield [
            Stretch(
                text[start:end],
                _touches((start, end), spans),
                next((points for a, b, points in scored if a <= start < b), 0),
            )
            for start, end in pairwise(cuts)
        ]


def _touches(span: Span, others: Sequence[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)
