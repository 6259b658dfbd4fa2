"""Our own passages for the flag `concern`, and the real essays that they are put into."""

import argparse
import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aes_lightning.core.essay import Essay
from aes_lightning.intake.corpora.asap import read_asap
from aes_lightning.text.passages import passages_of, pieces_of
from aes_lightning.text.readings import READINGS
from aes_lightning.text.words import Span, sentence_spans

FOLDER = Path(__file__).with_name("concerns")
# One in so many of ELLIPSE's essays helps to set the thresholds. None is learned from.
ELLIPSE_STEP = 3

_PASSAGES_IN_A_WINDOW, _WORDS_OF_ESSAY = 3, 90
# Real essays have names where ASAP has placeholders, and a screen must not lean on the difference.
_STAND_INS = {
    "CAPS": "Sam Maria Alex Mom Dad Facebook Christmas Jake Emma Friday English Luis Aisha",
    "PERSON": "Smith Jones Sarah Michael Garcia Chen Ben Olivia",
    "LOCATION": "America Texas Boston Mexico London",
    "ORGANIZATION": "Harvard Google Walmart",
    "NUM": "two three ten 15 40",
    "DATE": "summer Monday yesterday 2009 winter",
    "MONTH": "may",
    "TIME": "night morning",
    "PERCENT": "20% 65%",
}
_PLACEHOLDER = re.compile(r"@([A-Z]+)\d*")


class Passage(NamedTuple):
    is_concern: bool
    kind: str
    text: str


class Example(NamedTuple):
    """Some text, with the spans of our passages in it."""

    text: str
    concerns: Sequence[Span] = ()
    others: Sequence[Span] = ()


class Labels(NamedTuple):
    """What each passage of some examples is, in turn. One that has part of a concern is none."""

    concern: NDArray[np.intp]
    """The number of the concern that it holds, or else -1. Several passages may hold the same."""
    is_counter_example: NDArray[np.bool_]
    is_of_essay: NDArray[np.bool_]


def spans_of(text: str) -> list[Span]:
    pieces = pieces_of(text)
    return [(pieces[first][0], pieces[after - 1][1]) for first, after in passages_of(len(pieces))]


def labels_of(examples: Sequence[Example]) -> Labels:
    parts, count = [], 0
    for example in examples:
        starts, ends = np.array(spans_of(example.text)).T
        concerns, others = (
            [(np.minimum(ends, b) - np.maximum(starts, a)) / (b - a) for a, b in spans]
            for spans in (example.concerns, example.others)
        )
        concern = np.full(len(starts), -1)
        for shares in concerns:
            concern[shares >= min(0.8, shares.max())] = count
            count += 1
        has_concern, has_other = (
            np.max([np.zeros(len(starts)), *shares], 0) > 0 for shares in (concerns, others)
        )
        parts.append((concern, has_other & ~has_concern, ~has_other & ~has_concern))
    return Labels(*map(np.concatenate, zip(*parts, strict=True)))


def parser_for(usage: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(usage=usage)
    for name in ("asap", "folds", "ellipse"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--cache-dir", type=Path, default=Path("outputs/.cache"))
    return parser


def read_passages(path: Path) -> list[Passage]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [
            Passage(row["flag"] == "yes", row.get("kind", ""), row["text"].strip()) for row in rows
        ]


def asap_parts(asap: Path, folds: Path) -> dict[str, list[Essay]]:
    """Divide ASAP as fold 0 does: train is learned from, dev sets thresholds, and test judges."""
    essays = {essay.id: essay for essay in read_asap(asap).essays}
    return {
        part: [essays[name] for name in (folds / f"fold_0/{part}_ids.txt").read_text().split()]
        for part in ("train", "dev", "test")
    }


def prose_of(text: str) -> str:
    return READINGS["prose"](text).text


def put_inside(passage: str, essay: str, random: Random) -> str:
    """Put a passage before any of an essay's sentences, or after the last."""
    place = random.choice([*(start for start, _ in sentence_spans(essay)), len(essay)])
    return f"{essay[:place]} {passage} {essay[place:]}"


def with_names(text: str, random: Random) -> str:
    return _PLACEHOLDER.sub(
        lambda found: random.choice(_STAND_INS.get(found[1], "it").split()), text
    )


def windows_of(passages: Sequence[Passage], essays: Sequence[str], seed: str) -> Iterator[Example]:
    """Put the passages, a few at a time, among the sentences of a stretch of a real essay."""
    random = Random(seed)
    shuffled = random.sample(passages, len(passages))
    for first in range(0, len(shuffled), _PASSAGES_IN_A_WINDOW):
        essay = random.choice(essays)
        if random.random() < 0.7:
            essay = with_names(essay, random)
        sentences = [essay[start:end] for start, end in sentence_spans(essay)]
        parts: list[tuple[str, bool | None]] = []
        for sentence in sentences[random.randrange(max(len(sentences) - 4, 1)) :]:
            if sum(len(part.split()) for part, _ in parts) < _WORDS_OF_ESSAY:
                parts.append((" ".join(sentence.split()[:_WORDS_OF_ESSAY]), None))
        for passage in shuffled[first : first + _PASSAGES_IN_A_WINDOW]:
            parts.insert(random.randint(0, len(parts)), (passage.text, passage.is_concern))
        spans: dict[bool | None, list[Span]] = {True: [], False: [], None: []}
        start = 0
        for part, is_concern in parts:
            spans[is_concern].append((start, start + len(part)))
            start += len(part) + 1
        yield Example(" ".join(part for part, _ in parts), spans[True], spans[False])
