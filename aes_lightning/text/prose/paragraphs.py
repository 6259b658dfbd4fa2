"""Joining the lines that a page or an editor wrapped, and leaving those the writer ended."""

import re
from itertools import pairwise

from aes_lightning.text.prose.hyphens import Hyphens
from aes_lightning.text.prose.lines import Line, ends_sentence
from aes_lightning.text.prose.wording import UNSPACED

# Verse is seldom this wide, so a longer line that stops in mid-sentence was wrapped.
_WIDER_THAN_VERSE = 55
_NARROWEST, _WIDEST = 15, 200
_MOST_PASSES = 5
_LETTERS = re.compile(r"[^\W\d_]*")
_HYPHENS = "-\u2010"


def paragraphs_of(lines: list[Line]) -> list[str]:
    """The paragraphs, in a form that would be read as the same paragraphs again."""
    for _ in range(_MOST_PASSES):
        joined = [Line(paragraph) for paragraph in join_wrapped(lines, wrap_width(lines))]
        if joined == lines:
            break
        lines = joined
    return [line.text for line in lines]


def wrap_width(lines: list[Line]) -> int | None:
    """The usual length of a full line, or None if the lines do not look wrapped."""
    unfinished = [
        (line.text, following.text)
        for line, following in pairwise(lines)
        if (line.text[-1].isalnum() or _is_split(line.text)) and not following.after_blank
    ]
    running_on = [pair for pair in unfinished if not pair[1][0].isupper() or pair[1].isupper()]
    if not running_on:
        return None
    lengths = sorted(len(line) for line, _ in running_on)
    width = lengths[len(lengths) * 3 // 4]
    too_long = sum(len(line.text) > 1.25 * width for line in lines)
    if too_long * 4 > len(running_on):
        return None
    # A Chinese character is as wide as two letters.
    columns = width * (2 if UNSPACED.search(running_on[0][0]) else 1)
    if columns >= _WIDER_THAN_VERSE:
        full = sum(_length_with_next_word(*pair) > 0.8 * width for pair in running_on)
        return width if columns <= _WIDEST and full >= 0.6 * len(running_on) else None
    # Narrow lines may be verse, unless each was ended just where its next word would not fit.
    full = sum(_length_with_next_word(*pair) > lengths[-1] for pair in running_on)
    is_wrapped = full >= max(2, 0.85 * len(running_on), 0.3 * len(unfinished))
    return width if width >= _NARROWEST and is_wrapped else None


def join_wrapped(lines: list[Line], width: int | None) -> list[str]:
    """One pass over lines that were wrapped at that width, or not at all."""
    hyphens = Hyphens([line.text for line in lines])
    # Where nothing else parts paragraphs, a sentence that ends near the margin may end one.
    margin = 0.8 if any(line.after_blank for line in lines) else 0.95
    parts = [line.text for line in lines[:1]]
    for line, following in pairwise(lines):
        if _runs_on(line.text, following, width, margin):
            parts[-1:] = _joined(parts[-1], following.text, hyphens)
        else:
            parts += ["\n", following.text]
    return "".join(parts).split("\n") if parts else []


def _runs_on(line: str, following: Line, width: int | None, margin: float) -> bool:
    in_mid_sentence = following.text[0].islower() and not ends_sentence(line)
    if in_mid_sentence and (len(line) >= _WIDER_THAN_VERSE or _is_split(line)):
        return True
    if _is_split(line) and _WIDER_THAN_VERSE <= len(line) <= _WIDEST and not following.after_blank:
        return True
    if width is None or following.after_blank or len(line) > 1.4 * width:
        return False
    # Characters of one width fill a line exactly.
    share = (1 if UNSPACED.search(line) else margin) if ends_sentence(line) else 0.8
    return _length_with_next_word(line, following.text) > share * width


def _length_with_next_word(line: str, following: str) -> int:
    word = following.partition(" ")[0]
    return len(line) + 1 + (1 if UNSPACED.search(word) else len(word))


def _is_split(line: str) -> bool:
    return line[-1] in _HYPHENS and line[-2:-1].isalpha()


def _joined(line: str, following: str, hyphens: Hyphens) -> list[str]:
    """The two lines, with whatever the line break stood for."""
    if UNSPACED.search(line[-8:] + following[:8]):
        between_words = (line[-1] + following[0]).isascii() and (line[-1] + following[0]).isalpha()
        return [line, " " if between_words else "", following]
    if _is_split(line):
        if following[0] == "-":  # Portuguese repeats a real hyphen on the next line.
            return [line[:-1], following]
        left, right = _first_letters(line[-2::-1])[::-1], _first_letters(following)
        if left and right:
            return [line[:-1], hyphens.between(left, right).replace("-", line[-1]), following]
    # A line may also break after a dash or a slash that has no space on either side.
    stem = line.rstrip("-\u2010\u2013\u2014/")
    is_attached = stem != line and stem[-1:].isalnum() and following[0].isalnum()
    return [line, "" if is_attached and "://" not in line[-200:] else " ", following]


def _first_letters(text: str) -> str:
    match = _LETTERS.match(text)
    return match[0] if match else ""
