"""The page that shows each pair side by side."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from aes_lightning.core.essay import Essay
from aes_lightning.evaluation.copies import finding
from aes_lightning.evaluation.copies.common import CommonPassage
from aes_lightning.evaluation.copies.finding import Overlap, Pair
from aes_lightning.evaluation.copies.pairs import Side, compare
from aes_lightning.templates import templates_of
from aes_lightning.text.repeats import UNIT

MOST_PAIRS = 200
MOST_PASSAGES = 200
_SIGNATURE = '<meta name="generator" content="aes-lightning copies">'

_TEMPLATES = templates_of(__package__)
_TEMPLATES.filters["percent"] = "{:.0%}".format


class Piece(NamedTuple):
    text: str
    kind: str
    """`same`, `changed`, `ignored` or `own`."""
    opens: int = 0
    """The number of the shared passage that starts here, if one does."""


class Shown(NamedTuple):
    essay: int
    share: float
    pieces: list[Piece]


def copies_page(overlap: Overlap, entries: Sequence[Essay], sources: Sequence[str] = ()) -> str:
    """One file of HTML. `entries` are the essays that were compared, and `sources` are names."""
    return _TEMPLATES.get_template("copies.html").render(
        overlap=overlap,
        entries=entries,
        sources=sources,
        pairs=overlap.pairs[:MOST_PAIRS],
        common=overlap.common[:MOST_PASSAGES],
        who=[
            f"{entry.name} ({entry.id})" if entry.name else entry.id for entry in entries
        ].__getitem__,
        sides=partial(_sides, overlap),
        quotation=partial(_quotation, overlap),
        not_compared=not_compared(overlap, entries),
        settings=finding,
        signature=_SIGNATURE,
    )


def not_compared(overlap: Overlap, entries: Sequence[Essay]) -> dict[str, list[int]]:
    """The essays that could be in no pair, by the reason."""
    reasons = {
        "unreadable": [essay for essay in overlap.empty if entries[essay].origin.is_unreadable],
        "empty": [essay for essay in overlap.empty if not entries[essay].origin.is_unreadable],
        f"under {finding.FEWEST_WORDS} words": overlap.too_short,
    }
    return {reason: essays for reason, essays in reasons.items() if essays}


def is_our_page(path: Path) -> bool:
    with path.open("rb") as file:
        return _SIGNATURE.encode() in file.read(1000)


def _sides(overlap: Overlap, pair: Pair) -> Iterator[Shown]:
    units, essays = overlap.units, (pair.essay, pair.other)
    for essay, side in zip(essays, compare(units, overlap.ignored, *essays), strict=True):
        share = round(side.words / units.words_in(essay), 3)
        yield Shown(essay, share, list(_pieces(overlap, essay, side)))


def _pieces(overlap: Overlap, essay: int, side: Side) -> Iterator[Piece]:
    """The whole essay, in order. What lies between two unlike pieces is `own`."""
    text, ignored = overlap.texts[essay], overlap.ignored[overlap.units.of(essay)]
    looks = zip(side.passages.tolist(), side.is_same.tolist(), ignored.tolist(), strict=True)
    units = zip(looks, UNIT.finditer(text), strict=True)
    reached = last_passage = 0
    for (passage, is_same, is_ignored), alike in groupby(units, lambda unit: unit[0]):
        found = [match for _, match in alike]
        start, end = found[0].start(), found[-1].end()
        kind = "same" if is_same else "changed" if passage else "ignored" if is_ignored else "own"
        yield Piece(text[reached:start], "own")
        yield Piece(text[start:end], kind, 0 if passage == last_passage else passage)
        reached, last_passage = end, passage
    yield Piece(text[reached:], "own")


def _quotation(overlap: Overlap, passage: CommonPassage) -> str:
    text = overlap.texts[passage.essay]
    found = list(UNIT.finditer(text))
    return text[found[passage.start].start() : found[passage.end - 1].end()]
