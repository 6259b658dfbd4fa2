"""The passages of an essay that are screened one at a time, and finding one again in its source."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aes_lightning.text.words import Span, sentence_spans

# In words. Text without stops is read in pieces, and any two neighbours are also read together.
_LONGEST_SENTENCE, _PIECE = 40, 16
_WORD = re.compile(r"\S+")

# Tags, entities and escapes, whose letters are not the student's.
_MARKUP = re.compile(
    r"</?[a-z][\w:]*+(?:\s[^<>=]*+=[^<>]*+|\s*+/?)>"
    r"|&#?\w{1,10};|\\u[0-9a-f]{4}|\\[nrt]|_x00[0-9a-f]{2}_",
    re.IGNORECASE,
)
_OPENERS = tuple("\"'(\u2018\u201c")
_CLOSERS = re.compile(r"""\d*[.!?\u2026]*["')\u2019\u201d]*""")
# In letters: enough of a passage's start or end to know it by.
_ANCHOR = 12


class Rated(NamedTuple):
    """The text that a model read, and what it adds to the log odds of each of its passages."""

    text: str
    logits: NDArray[np.float32]


def pieces_of(text: str) -> list[Span]:
    """Return a text's sentences in order, with a very long one in pieces of like length."""
    pieces = []
    for start, end in sentence_spans(text):
        words = [] if end - start < 2 * _LONGEST_SENTENCE else text[start:end].split()
        if len(words) <= _LONGEST_SENTENCE:
            pieces.append((start, end))
            continue
        spans = [word.span() for word in _WORD.finditer(text, start, end)]
        cuts = np.linspace(0, len(spans), round(len(spans) / _PIECE) + 1).astype(int).tolist()
        pieces += [(spans[first][0], spans[after - 1][1]) for first, after in pairwise(cuts)]
    return pieces


def passages_of(pieces: int) -> list[Span]:
    """Return each piece, and then each two neighbours, as the first piece and the one after."""
    return [(n, n + size) for size in (1, 2) for n in range(pieces - size + 1)]


def merged(spans: Iterable[Span], text: str) -> list[Span]:
    """Join the spans that overlap, or that only space parts."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and not text[joined[-1][1] : start].strip():
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined


def locate(passages: Iterable[str], text: str) -> list[Span | None]:
    """Find passages that are in order, though either side was cleaned, unwrapped or unpacked.

    >>> locate(["It's late.", "Not here."], "<p>Well. It&#39;s\\n<b>late</b>.</p>")
    [(9, 25), None]
    """
    if not (passages := list(passages)):
        return []
    letters, places = _letters(text)
    spans: list[Span | None] = []
    reached = 0
    for passage in passages:
        wanted, in_passage = _letters(passage)
        found = _among(letters, wanted, reached) or _among(letters, wanted, 0)
        if found is None:
            spans.append(None)
            continue
        reached = found[1]
        start, end = int(places[found[0]]), int(places[reached - 1]) + 1
        # The letters leave out any number or mark at either end.
        opening = max(start - int(in_passage[0]), 0)
        if text.startswith(passage, opening):
            spans.append((opening, opening + len(passage)))
        else:
            if text.endswith(_OPENERS, 0, start):
                start -= 1
            closing = _CLOSERS.match(text, end)
            spans.append((start, closing.end() if closing else end))
    return spans


def _among(letters: bytes, wanted: bytes, start: int) -> Span | None:
    """Find a run of letters, or else a stretch of about its length that starts or ends like it."""
    if not wanted:
        return None
    if (first := letters.find(wanted, start)) >= 0:
        return first, first + len(wanted)
    if (first := letters.find(wanted[: 2 * _ANCHOR], start)) >= 0:
        last = letters.find(wanted[-_ANCHOR:], first, first + 2 * len(wanted))
        return first, last + _ANCHOR if last >= 0 else min(first + len(wanted), len(letters))
    if (last := letters.find(wanted[-2 * _ANCHOR :], start)) >= 0:
        return max(last + 2 * _ANCHOR - len(wanted), 0), last + 2 * _ANCHOR
    return None


def _letters(text: str) -> tuple[bytes, NDArray[np.intp]]:
    """Return a text's letters from a to z in lower case, which cleaning keeps, and their places."""
    bare = _MARKUP.sub(lambda markup: " " * len(markup[0]), text)
    codes = np.frombuffer(bare.encode("ascii", "replace").lower(), np.uint8)
    places = np.flatnonzero((codes >= ord("a")) & (codes <= ord("z")))
    return codes[places].tobytes(), places
