"""The passages that two essays share or one repeats, in spite of small edits, in linear time.

The reading `prose` finds repeated passages by this, so saved scorers depend on it as it is.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

_SHORTEST_RUN = 3
_LONGEST_EDIT = 6
# These two keep the time linear where an essay repeats itself.
_PLACES_EACH_WAY = 4
_OPEN_PASSAGES = 3

Codes = Sequence[Hashable]
"""One for each unit of a text, equal where the units are the same."""


class Run(NamedTuple):
    """Units that are the same in both essays, counted from the start of each."""

    start: int
    other_start: int
    length: int


def shared_passages(codes: Codes, other: Codes) -> list[list[Run]]:
    """Each is a list of runs that follow one another closely in both essays."""
    return _passages(_runs(codes, other, only_earlier=False))


def repeated_passages(codes: Codes) -> list[list[Run]]:
    """The passages that an essay shares with an earlier part of itself."""
    return _passages(_runs(codes, codes, only_earlier=True))


def _passages(runs: Iterable[Run]) -> list[list[Run]]:
    passages: list[list[Run]] = []
    for run in runs:
        for passage in reversed(passages[-_OPEN_PASSAGES:]):
            if _follows(run, passage[-1]):
                passage.append(run)
                break
        else:
            passages.append([run])
    return passages


def _follows(run: Run, last: Run) -> bool:
    gap = run.start - last.start - last.length
    other_gap = run.other_start - last.other_start - last.length
    return gap <= _LONGEST_EDIT and 0 <= other_gap <= _LONGEST_EDIT


def _runs(codes: Codes, other: Codes, only_earlier: bool) -> Iterator[Run]:
    """From left to right, the longest run that starts at each place not yet in one."""
    places = defaultdict(list)
    for place, opening in enumerate(_openings(other)):
        places[opening].append(place)
    reached = other_reached = 0
    for start, opening in enumerate(_openings(codes)):
        own = places.get(opening)
        if start < reached or not own or (only_earlier and own[0] == start):
            continue
        next_one = bisect_left(own, other_reached)
        near = own[next_one : next_one + _PLACES_EACH_WAY]
        near += own[max(next_one - _PLACES_EACH_WAY, 0) : next_one]
        if only_earlier:
            near = [place for place in near if place < start] + own[:1]
        runs = (Run(start, place, _length(codes, start, other, place)) for place in near)
        run = max(runs, key=lambda run: run.length)
        reached, other_reached = start + run.length, run.other_start + run.length
        yield run


def _openings(codes: Codes) -> Iterator[tuple[Hashable, ...]]:
    return zip(*(codes[offset:] for offset in range(_SHORTEST_RUN)), strict=False)


def _length(codes: Codes, start: int, other: Codes, other_start: int) -> int:
    length, most = _SHORTEST_RUN, min(len(codes) - start, len(other) - other_start)
    while length < most and codes[start + length] == other[other_start + length]:
        length += 1
    return length
