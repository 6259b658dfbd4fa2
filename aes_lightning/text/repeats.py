"""Text that comes twice: duplicate essays, passages that two share, and those that one repeats.

Passages are compared in units: words, or characters in a script without spaces. They are found in
spite of small edits, and in linear time. The reading `prose` counts a repeated passage once, so
that repeating earns nothing, and saved scorers depend on all this staying as it is.
"""

import hashlib
import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from ftfy.fixes import uncurl_quotes
from numpy.typing import NDArray

from aes_lightning.normal_forms import normalized
from aes_lightning.text.words import JOINERS, MARKS, Span

# Sizes are counted in half words, since two characters of a script without spaces count as a word.
WORD_SIZE = 2

# Thai, Lao, Burmese, Khmer, Japanese and Chinese.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uf900-\ufaff"
_LETTER = rf"[^\W_{_UNSPACED}]"
UNIT = re.compile(rf"{_LETTER}+(?:[{JOINERS}{MARKS}]+{_LETTER}+)*[{MARKS}]*|[^\W_][{MARKS}]*")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
# Cyrillic letters that look like Latin ones are a known way to hide a copy.
_LOOKALIKES = str.maketrans("\u0430\u0435\u043e\u0440\u0441\u0445\u0443\u0456", "aeopcxyi", JOINERS)

# In units: the shortest match that counts, and the longest edit that a passage may have in it.
_SHORTEST_RUN = 3
_LONGEST_EDIT = 6
# These two keep the time linear where an essay repeats itself.
_PLACES_EACH_WAY = 4
_OPEN_PASSAGES = 3

Codes = Sequence[Hashable]
"""A code for each unit of a text. Codes are equal where the units are the same."""

# In words that are the same both times. Honest writers restate a thesis, so the short passages
# stay unless together they are much of the essay.
_LONG_REPEAT, _SHORT_REPEAT = 30, 6
_MUCH_OF_ESSAY = 0.2
# Of a passage's words. With fewer the same, it is a new thought in an old pattern.
_LEAST_SAME = 2 / 3
_SENTENCE_END = re.compile("[.!?\u3002\uff01\uff1f]")


class Run(NamedTuple):
    """Units that are the same in both essays, counted from the start of each."""

    start: int
    other_start: int
    length: int


class _Repeat(NamedTuple):
    start: int
    end: int
    """The start and the end count characters."""
    same_words: float


def duplicate_sets(texts: Iterable[str]) -> list[list[int]]:
    """Group the indices of texts that are the same but for their case, spacing and quotes."""
    return [members for members in indices_by_key(map(_text_key, texts)) if len(members) > 1]


def text_hashes(texts: Iterable[str]) -> NDArray[np.int64]:
    """Hash each text so that duplicates are equal. Saved scorers hold these hashes."""
    return np.frombuffer(b"".join(_text_key(text)[:8] for text in texts), "<i8").copy()


def indices_by_key(keys: Iterable[Hashable]) -> list[list[int]]:
    """Group the indices of equal keys, in the order in which the keys first come."""
    members = defaultdict(list)
    for index, key in enumerate(keys):
        members[key].append(index)
    return list(members.values())


def shared_passages(codes: Codes, other: Codes) -> list[list[Run]]:
    """Find the passages that two essays share, each a list of runs that are close in both."""
    return IndexedText(other).passages_in(codes)


class IndexedText:
    """A text that many others are compared with, each in a time that goes by its own length."""

    def __init__(self, codes: Codes) -> None:
        self.codes = codes
        self.places: dict[Hashable, list[int]] = {}
        for place, opening in enumerate(_openings(codes)):
            self.places.setdefault(opening, []).append(place)

    def passages_in(self, codes: Codes) -> list[list[Run]]:
        return _passages(_runs(codes, self, only_earlier=False))


def without_repeats(text: str) -> str:
    """Cut the repeated passages from prose on one line, unless they are few and short.

    >>> without_repeats("We need a park in our town. We need a park in our town.")
    'We need a park in our town.'
    """
    repeats, words = _repeats(text)
    if long := [repeat for repeat in repeats if repeat.same_words >= _LONG_REPEAT]:
        # What is left is judged afresh, so that an essay written twice reads as it does once.
        text = without_spans(text, [repeat[:2] for repeat in long])
        repeats, words = _repeats(text)
    if sum(repeat.same_words for repeat in repeats) > _MUCH_OF_ESSAY * words:
        return without_spans(text, [repeat[:2] for repeat in repeats])
    return text


def unit_size(unit: str) -> int:
    """Return a unit's size, in half words."""
    return 1 if _IS_UNSPACED.match(unit) else WORD_SIZE


def unit_key(unit: str) -> str:
    """Return a key that ignores a unit's capitals, accents and apostrophes."""
    if unit.isascii():
        return unit.lower().replace("'", "")
    # Letter by letter, since normalising a long run of accents at once takes quadratic time.
    parts = "".join(unicodedata.normalize("NFKD", letter) for letter in unit)
    bare = "".join(part for part in parts if not unicodedata.combining(part))
    return bare.casefold().translate(_LOOKALIKES)


def _text_key(text: str) -> bytes:
    plain = text if text.isascii() else normalized("NFKC", uncurl_quotes(text))
    return hashlib.sha256("".join(plain.casefold().split()).encode(errors="replace")).digest()


def _passages(runs: Iterable[Run]) -> list[list[Run]]:
    """Chain runs into passages, across small edits."""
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


def _runs(codes: Codes, indexed: IndexedText, only_earlier: bool) -> Iterator[Run]:
    """Yield, from left to right, the longest run that starts at each place not yet in one."""
    other, places = indexed.codes, indexed.places
    reached = other_reached = 0
    for start, opening in enumerate(_openings(codes)):
        matches = places.get(opening)
        if start < reached or not matches or (only_earlier and matches[0] == start):
            continue
        next_one = bisect_left(matches, other_reached)
        near = matches[next_one : next_one + _PLACES_EACH_WAY]
        near += matches[max(next_one - _PLACES_EACH_WAY, 0) : next_one]
        if only_earlier:
            near = [place for place in near if place < start] + matches[:1]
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


def _repeats(text: str) -> tuple[list[_Repeat], float]:
    """Return the repeats in their order, and the number of words in the text."""
    units = list(UNIT.finditer(text))
    keys, sizes = [unit_key(unit[0]) for unit in units], [unit_size(unit[0]) for unit in units]
    repeats = []
    for runs in _passages(_runs(keys, IndexedText(keys), only_earlier=True)):
        (first, original, _), last = runs[0], runs[-1].start + runs[-1].length
        same = sum(sum(sizes[run.start : run.start + run.length]) for run in runs)
        if same >= max(_SHORT_REPEAT * WORD_SIZE, _LEAST_SAME * sum(sizes[first:last])):
            # Its first words may have gone to a chance match just before it.
            earliest = max(original - _LONG_REPEAT, 0)
            while original > earliest and keys[first - 1] == keys[original - 1]:
                first, original = first - 1, original - 1
            # With the spaces and marks on both sides, up to the words that stay.
            end = units[last].start() if last < len(units) else len(text)
            repeats.append(_Repeat(units[first - 1].end(), end, same / WORD_SIZE))
    return sorted(repeats), sum(sizes) / WORD_SIZE


def without_spans(text: str, spans: Sequence[Span]) -> str:
    """Cut sorted spans, each with the marks on both its sides, and mend the punctuation."""
    kept, reached = [], 0
    for start, end in _merged_spans(spans):
        before, *_, after = UNIT.split(text[start:end])
        kept += [text[reached:start], _between(before, after, is_at_end=end == len(text))]
        reached = end
    return "".join([*kept, text[reached:]]).strip()


def _merged_spans(spans: Sequence[Span]) -> Iterator[Span]:
    """Yield the spans to cut. Those with no word between them are cut as one."""
    start, end = spans[0]
    for next_start, next_end in spans[1:]:
        if next_start > end:
            yield start, end
            start = next_start
        end = max(end, next_end)
    yield start, end


def _between(before: str, after: str, is_at_end: bool) -> str:
    """Choose what parts the words that meet at a cut, from the marks before and after it."""
    is_last_of_sentence = _SENTENCE_END.search(after) and not _SENTENCE_END.search(before)
    closing = after if is_last_of_sentence else before
    if " " not in closing + after:
        return closing
    opening = after.rpartition(" ")[2] if " " in after and not is_at_end else ""
    return f"{closing.rsplit(' ', 1)[0]} {opening}"
