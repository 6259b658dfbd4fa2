"""The screen that ships in the package: a linear model of a passage's words and their classes."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aes_lightning.text.languages import ENGLISH, language_for

WEIGHTS = Path(__file__).with_name("wording.safetensors")
BUCKETS = 1 << 18

# Not ASAP's @CAPS1 placeholders, which no other essay has.
_WORD = re.compile(r"(?<![@a-z])[a-z]{1,30}(?:'[a-z]{1,2}\b)?")
_ENDING = re.compile(r"(?:(?<=...)(?:ing|ed|ies|ied)|(?<=..[^su])s)$")
_LAST = re.compile(r"(?<=...)[ey]$|(?<=.([^ls]))\1$")
# On the Zipf scale. A rarer word may be a misspelling of one in a class.
_KNOWN = 3.0
# In words: how far apart two classes are when they count as near, and as related at all.
_NEAR, _FAR = 3, 14


class Word(NamedTuple):
    stem: str
    key: int
    """A hash of the stem."""
    spelling: tuple[int, ...]
    """Hashes of the word as it was written."""


class Features(NamedTuple):
    """What some pieces of text have. A feature may reach from one piece into the next."""

    first: NDArray[np.intp]
    last: NDArray[np.intp]
    """The pieces in which it starts and ends."""
    bucket: NDArray[np.intp]


def logits_of(pieces: Sequence[str]) -> NDArray[np.float32]:
    """Rate each of `passages_of(len(pieces))`. Above 0, it is a concern."""
    weights, bias = _weights()
    rows, buckets = by_passage(features_of(pieces), len(pieces))
    sums = np.bincount(rows, weights[buckets], max(2 * len(pieces) - 1, 0))
    sizes = np.bincount(rows, minlength=len(sums))
    return (sums * scale_of(sizes) + bias).astype(np.float32)


def scale_of(sizes: NDArray[np.intp]) -> NDArray[np.float64]:
    """Weigh each of a passage's features less where it has many."""
    return (sizes + 50.0) ** -0.5


def by_passage(features: Features, pieces: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """List each passage's distinct features, as its number and their buckets."""
    first, last, bucket = features
    inside = first == last
    opens = (first < pieces - 1) & (last <= first + 1)
    closes = inside & (first > 0)
    rows = np.concatenate([first[inside], pieces + first[opens], pieces + first[closes] - 1])
    buckets = np.concatenate([bucket[inside], bucket[opens], bucket[closes]])
    both = np.sort(rows * BUCKETS + buckets)
    return np.divmod(both[np.diff(both, prepend=-1) > 0], BUCKETS)


def features_of(pieces: Sequence[str]) -> Features:
    by_piece = [list(map(_word, _WORD.findall(piece.lower()))) for piece in pieces]
    words = [word for of_piece in by_piece for word in of_piece]
    piece = np.repeat(np.arange(len(pieces)), list(map(len, by_piece)))
    places, keys = np.arange(len(words)), np.array([word.key for word in words], np.uint64)
    spelt = np.repeat(places, [len(word.spelling) for word in words])
    at, kinds = _classes_in([word.stem for word in words])
    found = [
        (places, places, keys),
        (spelt, spelt, np.array([key for word in words for key in word.spelling], np.uint64)),
        (places[:-1], places[1:], _mixed(1, keys[:-1], keys[1:])),
        (at, at, _mixed(2, kinds)),
    ]
    for step in range(1, min(_FAR, len(at))):
        start, end, pair = at[:-step], at[step:], (kinds[:-step], kinds[step:])
        near, far = end - start <= _NEAR, end - start <= _FAR
        found.append((start[near], end[near], _mixed(3, *pair)[near]))
        found.append((start[far], end[far], _mixed(4, np.minimum(*pair), np.maximum(*pair))[far]))
    starts, ends, hashes = map(np.concatenate, zip(*found, strict=True))
    return Features(
        piece[starts], piece[ends], (_mixed(0, hashes) >> np.uint64(46)).astype(np.intp)
    )


def _mixed(kind: int, *parts: NDArray[np.uint64]) -> NDArray[np.uint64]:
    mixed = np.full(len(parts[0]), kind + 1, np.uint64)
    for part in parts:
        mixed = ((mixed << np.uint64(7)) ^ (mixed >> np.uint64(29)) ^ part) * np.uint64(
            0x9E3779B97F4A7C15
        )
    return mixed


def _classes_in(stems: Sequence[str]) -> tuple[NDArray[np.intp], NDArray[np.uint64]]:
    """Return where each word or phrase of a class starts, in order, and that class's number."""
    phrases = _phrases()
    found = [
        (place, kind)
        for place, stem in enumerate(stems)
        for rest, kind in phrases.get(stem, ())
        if not rest or stems[place + 1 : place + 1 + len(rest)] == rest
    ]
    places, kinds = np.array(found, np.intp).reshape(-1, 2).T
    return places, kinds.astype(np.uint64)


@lru_cache(maxsize=1 << 16)
def _word(written: str) -> Word:
    stem = _stem(written)
    if len(stem) > 3 and stem not in _phrases() and language_for(ENGLISH).zipf(written) < _KNOWN:
        meant = (_by_slip().get(slip) for slip in _slips(stem))
        stem = next(filter(None, meant), stem)
    return Word(stem, _hash(stem), (_hash("=" + written.replace("'", "")),))


def _stem(word: str) -> str:
    """Take off a regular ending, so that `hits` and `hitting` are `hit`."""
    return _LAST.sub("", _ENDING.sub("", word.replace("'", "")))


def _slips(stem: str) -> list[str]:
    """Return the stem, and what is left of it without any one letter but the first."""
    return [stem, *(stem[:n] + stem[n + 1 :] for n in range(1, len(stem)))]


def _hash(text: str) -> int:
    return zlib.crc32(text.encode())


@cache
def _phrases() -> dict[str, list[tuple[list[str], int]]]:
    """Map the first stem of each word or phrase to its other stems and its class's number."""
    lines = Path(__file__).with_name("word-classes.txt").read_text("utf-8").splitlines()
    phrases = defaultdict(list)
    for kind, line in enumerate(line for line in lines if not line.startswith("#")):
        for phrase in line.split()[1:]:
            first, *rest = map(_stem, phrase.split("_"))
            if (rest, kind) not in phrases[first]:
                phrases[first].append((rest, kind))
    return dict(phrases)


@cache
def _by_slip() -> dict[str, str]:
    return {slip: stem for stem in _phrases() if len(stem) > 4 for slip in _slips(stem)}


@cache
def _weights() -> tuple[NDArray[np.float32], float]:
    from safetensors.numpy import load_file

    tensors = load_file(WEIGHTS)
    return tensors["weights"].astype(np.float32), float(tensors["bias"][0])
