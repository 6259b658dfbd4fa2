"""The screen that ships in the package: a linear model of a passage's words and their classes."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aes_lightning.text.languages import ENGLISH, language_for
from aes_lightning.text.passages import passages_of

WEIGHTS = Path(__file__).with_name("wording.safetensors")
_BITS = 19
BUCKETS = 1 << _BITS
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)

# Not ASAP's @CAPS1 placeholders, which no other essay has.
_WORD = re.compile(r"(?<![@a-z])[a-z]{1,30}(?:'[a-z]{1,2}\b)?")
_ENDING = re.compile(r"(?:(?<=...)(?:ing|ed|ies|ied)|(?<=..[^su])s)$")
_LAST = re.compile(r"(?<=...)[ey]$|(?<=.([^ls]))\1$")
# On the Zipf scale. A rarer word may be a misspelling of one in a class.
_KNOWN = 3.0
# In words: how far apart two classes are when they count as near, and as related at all.
_NEAR, _FAR = 3, 14
_USUAL_WORDS, _HANDICAP = 15, 0.8


Places = NDArray[np.intp]
Hashes = NDArray[np.uint64]
# Features of one kind: the first and the last word of each, and its hash.
_Found = tuple[Places, Places, Hashes]


class Word(NamedTuple):
    stem: str
    key: int
    """A hash of the stem."""
    spelling: int
    """A hash of the word as it was written."""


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
    return (sums * scale_of(sizes) + bias - handicaps_of(pieces)).astype(np.float32)


def handicaps_of(pieces: Sequence[str]) -> NDArray[np.float64]:
    """Give what each passage loses for its length, as harmless words add up in a long one."""
    words = [len(piece.split()) for piece in pieces]
    lengths = [sum(words[first:after]) for first, after in passages_of(len(pieces))]
    return _HANDICAP * np.log(np.maximum(np.array(lengths) / _USUAL_WORDS, 1))


def scale_of(sizes: NDArray[np.intp]) -> NDArray[np.float64]:
    """Weigh each of a passage's features less where it has many."""
    return (sizes + 100.0) ** -0.5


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
    keys, spellings = np.array([word[1:] for word in words], np.uint64).reshape(-1, 2).T
    places, (at, kinds) = np.arange(len(words)), _classes_in([word.stem for word in words])
    found = [
        (places, places, _mixed("spelling", spellings)),
        *_of_stems(places, keys),
        *_of_classes(at, kinds),
    ]
    for step in (-2, -1, 1, 2):
        beside = at + step
        inside = (beside >= 0) & (beside < len(words))
        hashes = _mixed(f"class and stem {step > 0}", kinds[inside], keys[beside[inside]])
        found.append((np.minimum(at, beside)[inside], np.maximum(at, beside)[inside], hashes))
    starts, ends, hashes = map(np.concatenate, zip(*found, strict=True))
    return Features(piece[starts], piece[ends], (hashes >> (64 - _BITS)).astype(np.intp))


def _of_stems(places: Places, keys: Hashes) -> Iterator[_Found]:
    """Yield the stems, their runs of two and three, and their pairs across a word or two."""
    yield places, places, _mixed("stem", keys)
    yield places[:-1], places[1:], _mixed("run", keys[:-1], keys[1:])
    yield places[:-2], places[2:], _mixed("run", keys[:-2], keys[1:-1], keys[2:])
    for step in (2, 3):
        yield places[:-step], places[step:], _mixed("across", keys[:-step], keys[step:])


def _of_classes(at: Places, kinds: Hashes) -> Iterator[_Found]:
    """Yield the classes, their near pairs and threes in order, and their far pairs in any."""
    yield at, at, _mixed("class", kinds)
    for step in range(1, min(_FAR, len(at))):
        start, end, one, other = at[:-step], at[step:], kinds[:-step], kinds[step:]
        near, far = end - start <= _NEAR, end - start <= _FAR
        yield start[near], end[near], _mixed("near", one, other)[near]
        yield (
            start[far],
            end[far],
            _mixed("far", np.minimum(one, other), np.maximum(one, other))[far],
        )
        for middle in range(1, step) if step <= _NEAR else ():
            close = end - start <= 2 * _NEAR + 1
            hashes = _mixed("three", one, kinds[middle : middle + len(one)], other)
            yield start[close], end[close], hashes[close]


def _mixed(name: str, *parts: Hashes) -> Hashes:
    """Hash a kind of feature with its parts. The highest bits are the best mixed."""
    mixed = np.full(len(parts[0]), _hash(name), np.uint64)
    for part in parts:
        mixed = (mixed ^ (mixed >> 29) ^ (part << 7)) * _GOLDEN
    return mixed


def _classes_in(stems: Sequence[str]) -> tuple[Places, Hashes]:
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
    return Word(stem, _hash(stem), _hash(written.replace("'", "")))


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
    phrases: dict[str, list[tuple[list[str], int]]] = defaultdict(list)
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
