"""The passages that two essays share, in spite of small edits, in time linear in their lengths."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_SHORTEST_RUN = 3
_LONGEST_EDIT = 6
# These two keep the time linear where an essay repeats itself.
_PLACES_EACH_WAY = 4
_OPEN_PASSAGES = 3


class Run(NamedTuple):
    """Units that are the same in both essays, counted from the start of each."""

    start: int
    other_start: int
    length: int


def shared_passages(codes: Sequence[int], other: Sequence[int]) -> list[list[Run]]:
    """Each is a list of runs that follow one another closely in both essays."""
    passages: list[list[Run]] = []
    for run in _runs(codes, other):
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


def _runs(codes: Sequence[int], other: Sequence[int]) -> Iterator[Run]:
    """From left to right, the longest run that starts at each place not yet in one."""
    places = defaultdict(list)
    for place, opening in enumerate(_openings(other)):
        places[opening].append(place)
    reached = other_reached = 0
    for start, opening in enumerate(_openings(codes)):
        if start < reached or opening not in places:
            continue
        own = places[opening]
        next_one = bisect_left(own, other_reached)
        near = own[next_one : next_one + _PLACES_EACH_WAY]
        near += own[max(next_one - _PLACES_EACH_WAY, 0) : next_one]
        runs = (Run(start, place, _length(codes, start, other, place)) for place in near)
        run = max(runs, key=lambda run: run.length)
        reached, other_reached = start + run.length, run.other_start + run.length
        yield run


def _openings(codes: Sequence[int]) -> Iterator[tuple[int, ...]]:
    return zip(*(codes[offset:] for offset in range(_SHORTEST_RUN)), strict=False)


def _length(codes: Sequence[int], start: int, other: Sequence[int], other_start: int) -> int:
    length, most = _SHORTEST_RUN, min(len(codes) - start, len(other) - other_start)
    while length < most and codes[start + length] == other[other_start + length]:
        length += 1
    return length
