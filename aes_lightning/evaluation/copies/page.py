"""The page that shows each pair side by side."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from aes_lightning.core.essay import Essay
from aes_lightning.evaluation.copies import finding
from aes_lightning.evaluation.copies.finding import CommonPassage, Overlap, Pair, Side, compare
from aes_lightning.files import fingerprint
from aes_lightning.templates import templates_of
from aes_lightning.text.repeats import UNIT

MOST_PAIRS = 200
MOST_PASSAGES = 200

_TEMPLATES = templates_of(__package__)
_TEMPLATES.filters["percent"] = "{:.0%}".format


class _Piece(NamedTuple):
    text: str
    kind: str
    """One of `same`, `changed`, `ignored` and `plain`."""
    opens: int = 0
    """The number of the shared passage that starts here, if one does."""


class _Shown(NamedTuple):
    essay: int
    share: float
    pieces: list[_Piece]


def copies_page(overlap: Overlap, essays: Sequence[Essay], sources: Sequence[str] = ()) -> str:
    """Render one file of HTML, from the essays that were compared and the sources' names."""
    names = [f"{essay.name} ({essay.id})" if essay.name else essay.id for essay in essays]
    page = _TEMPLATES.get_template("copies.html").render(
        overlap=overlap,
        compared=len(essays) - len(overlap.empty) - len(overlap.too_short),
        sources=sources,
        pairs=overlap.pairs[:MOST_PAIRS],
        common=overlap.common[:MOST_PASSAGES],
        who=names.__getitem__,
        sides=partial(_sides, overlap),
        quotation=partial(_quotation, overlap),
        not_compared=not_compared(overlap, essays),
        settings=finding,
    )
    return page + _signature(page)


def not_compared(overlap: Overlap, essays: Sequence[Essay]) -> dict[str, list[int]]:
    """List the essays that could be in no pair, by the reason."""
    reasons = {
        "unreadable": [index for index in overlap.empty if essays[index].origin.is_unreadable],
        "empty": [index for index in overlap.empty if not essays[index].origin.is_unreadable],
        f"under {finding.FEWEST_WORDS} words": overlap.too_short,
    }
    return {reason: indices for reason, indices in reasons.items() if indices}


def is_our_page(path: Path) -> bool:
    """Say whether a file is such a page, as it was written."""
    text = path.read_bytes().decode(errors="replace")
    return text.endswith(_signature(text[: -len(_signature(""))]))


def _signature(page: str) -> str:
    return f"\n<!-- {fingerprint(page)} -->\n"


def _sides(overlap: Overlap, pair: Pair) -> Iterator[_Shown]:
    units, essays = overlap.units, (pair.essay, pair.other)
    for essay, side in zip(essays, compare(units, overlap.ignored, *essays), strict=True):
        share = round(side.words / units.words_in(essay), 3)
        yield _Shown(essay, share, list(_pieces(overlap, essay, side)))


def _pieces(overlap: Overlap, essay: int, side: Side) -> Iterator[_Piece]:
    """Cut the whole essay into pieces. What lies between two unlike ones is `plain`."""
    text, ignored = overlap.texts[essay], overlap.ignored[overlap.units.of(essay)]
    looks = zip(side.passages.tolist(), side.is_same.tolist(), ignored.tolist(), strict=True)
    units = zip(looks, UNIT.finditer(text), strict=True)
    reached = last_passage = 0
    for (passage, is_same, is_ignored), alike in groupby(units, lambda unit: unit[0]):
        found = [match for _, match in alike]
        start, end = found[0].start(), found[-1].end()
        kind = "same" if is_same else "changed" if passage else "ignored" if is_ignored else "plain"
        yield _Piece(text[reached:start], "plain")
        yield _Piece(text[start:end], kind, 0 if passage == last_passage else passage)
        reached, last_passage = end, passage
    yield _Piece(text[reached:], "plain")


def _quotation(overlap: Overlap, passage: CommonPassage) -> str:
    text = overlap.texts[passage.essay]
    found = list(UNIT.finditer(text))
    return text[found[passage.start].start() : found[passage.end - 1].end()]
