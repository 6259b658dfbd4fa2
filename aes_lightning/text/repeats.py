"""An essay without the passages that it has already said, so that repeating earns nothing.

This is part of the reading `prose`, so saved scorers depend on it staying as it is.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aes_lightning.text.alignment import repeated_passages
from aes_lightning.text.units import UNIT, WORD, key_of, size_of

# In words that are the same both times. Honest writers restate a thesis, so the short passages
# stay unless together they are much of the essay.
_LONG, _SHORT = 30, 6
_MUCH = 0.2
# Of a passage's words. With fewer the same, it is a new thought in an old pattern.
_LEAST_SAME = 2 / 3
_SENTENCE_END = re.compile("[.!?\u3002\uff01\uff1f]")


class _Repeat(NamedTuple):
    start: int
    end: int
    """Both count characters."""
    same_words: float


def without_repeats(text: str) -> str:
    """From prose on one line. A text that repeats little or nothing comes back as it is.

    >>> without_repeats("We need a park in our town. We need a park in our town.")
    'We need a park in our town.'
    """
    repeats, words = _repeats(text)
    if long := [repeat for repeat in repeats if repeat.same_words >= _LONG]:
        # What is left is judged afresh, so that an essay written twice reads as it does once.
        text = _without(text, long)
        repeats, words = _repeats(text)
    if sum(repeat.same_words for repeat in repeats) > _MUCH * words:
        return _without(text, repeats)
    return text


def _repeats(text: str) -> tuple[list[_Repeat], float]:
    """The repeats in their order, and the number of words in the text."""
    units = list(UNIT.finditer(text))
    keys, sizes = [key_of(unit[0]) for unit in units], [size_of(unit[0]) for unit in units]
    repeats = []
    for runs in repeated_passages(keys):
        (first, original, _), last = runs[0], runs[-1].start + runs[-1].length
        same = sum(sum(sizes[run.start : run.start + run.length]) for run in runs)
        if same >= max(_SHORT * WORD, _LEAST_SAME * sum(sizes[first:last])):
            # Its first words may have gone to a chance match just before it.
            earliest = max(original - _LONG, 0)
            while original > earliest and keys[first - 1] == keys[original - 1]:
                first, original = first - 1, original - 1
            # With the spaces and marks on both sides, up to the words that stay.
            end = units[last].start() if last < len(units) else len(text)
            repeats.append(_Repeat(units[first - 1].end(), end, same / WORD))
    return sorted(repeats), sum(sizes) / WORD


def _without(text: str, repeats: Sequence[_Repeat]) -> str:
    kept, reached = [], 0
    for start, end in _joined(repeats):
        before, *_, after = UNIT.split(text[start:end])
        kept += [text[reached:start], _between(before, after, is_at_end=end == len(text))]
        reached = end
    return "".join([*kept, text[reached:]]).strip()


def _joined(repeats: Sequence[_Repeat]) -> Iterator[tuple[int, int]]:
    """Repeats with no word between them are cut as one."""
    start, end, _ = repeats[0]
    for repeat in repeats[1:]:
        if repeat.start > end:
            yield start, end
            start = repeat.start
        end = max(end, repeat.end)
    yield start, end


def _between(before: str, after: str, is_at_end: bool) -> str:
    """What parts the words that meet at a cut, from the marks that were before and after it."""
    is_last_of_sentence = _SENTENCE_END.search(after) and not _SENTENCE_END.search(before)
    closing = after if is_last_of_sentence else before
    if " " not in closing + after:
        return closing
    opening = after.rpartition(" ")[2] if " " in after and not is_at_end else ""
    return f"{closing.rsplit(' ', 1)[0]} {opening}"
