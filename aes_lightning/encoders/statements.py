"""What a right answer says, as statements, and how far an answer has each one's words.

Saved scorers that have a model answer or marking points depend on all this staying as it is.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aes_lightning.core.rubric import Question
from aes_lightning.metrics.agreement import Floats
from aes_lightning.text.cleaning import clean
from aes_lightning.text.languages import Language
from aes_lightning.text.passages import pieces_of
from aes_lightning.text.repeats import UNIT, unit_key
from aes_lightning.text.words import Span, count_words, with_spaces

# A longer model answer is parted into this many statements, which bounds an answer's time.
_MOST_STATEMENTS = 6
# In words: a model answer that is one statement, and the most of an answer that is read at once.
_SHORT_STATEMENT, _PASSAGE = 40, 70
# Words that start with the same letters count as one, whatever their endings or misspellings.
_STEM = 4
# On the Zipf scale: a word that says nothing, and one beyond which rarity adds no more.
_EMPTY, _TELLING = 7.5, 4.5
# Any answer may repeat the task's words, so they count for less.
_OF_TASK = 0.25


class Answer(NamedTuple):
    """An answer in pieces, which are mostly its sentences."""

    text: str
    pieces: list[Span]
    stems: list[set[str]]
    sizes: NDArray[np.intp]
    """Each piece's number of words."""

    @classmethod
    def of(cls, text: str) -> "Answer":
        pieces = pieces_of(text)
        texts = [text[start:end] for start, end in pieces]
        sizes = np.array(list(map(count_words, texts)), dtype=np.intp)
        return cls(text, pieces, [set(map(_stem, _words_in(each))) for each in texts], sizes)

    def between(self, first: int, after: int) -> str:
        return self.text[self.pieces[first][0] : self.pieces[after - 1][1]]


class Match(NamedTuple):
    """The part of an answer that has most of a statement's words."""

    passage: str
    piece: str
    """The passage's one piece that has most of them."""
    share: float
    """The share of the statement's words that the passage has, by their weights."""


class Statement:
    def __init__(self, text: str, language: Language, task: str) -> None:
        self.text = text
        asked = set(map(_stem, _words_in(task)))
        weights: dict[str, float] = {}
        for word in _words_in(text):
            weight = _EMPTY - np.clip(language.zipf(language.key(word)), _TELLING, _EMPTY - 0.1)
            weights[_stem(word)] = weight * _OF_TASK if _stem(word) in asked else weight
        self._stems = list(weights)
        self._weights = np.array(list(weights.values())) / (sum(weights.values()) or 1)

    def match(self, answer: Answer) -> Match:
        """Find the best passage in linear time. A short answer is one passage."""
        if not answer.pieces:
            return Match("", "", 0)
        has = np.array([[stem in stems for stem in self._stems] for stems in answer.stems], bool)
        so_far = np.vstack([np.zeros(len(self._stems)), has.cumsum(0)])
        starts, words = np.arange(len(has)), np.append(0, answer.sizes.cumsum())
        ends = np.maximum(words.searchsorted(words[:-1] + _PASSAGE, "right") - 1, starts + 1)
        shares = ((so_far[ends] > so_far[starts]) * self._weights).sum(1)
        first = int(shares.argmax())
        piece = first + int((has[first : ends[first]] * self._weights).sum(1).argmax())
        passage = answer.between(first, ends[first])
        return Match(passage, answer.between(piece, piece + 1), float(shares[first]))


class Statements:
    """A question's marking points, and then the statements of each of its model answers."""

    def __init__(self, question: Question, language: Language) -> None:
        by_answer = [parts for text in question.model_answers if (parts := _parted(_tidy(text)))]
        texts = [_tidy(point.text) for point in question.points]
        edges = np.cumsum([len(texts), *map(len, by_answer)]).tolist()
        texts += [part for parts in by_answer for part in parts]
        self.all = [Statement(text, language, clean(question.task)) for text in texts]
        self.points = len(question.points)
        self._of_answers = [slice(start, end) for start, end in pairwise(edges)]
        marks = np.array([point.marks for point in question.points], dtype=np.float64)
        self._mark_shares = marks / (abs(marks).sum() or 1)

    def over_points(self, values: Floats) -> float:
        """Average the points' values, each by its marks. There is a value for every statement."""
        return float(values[: self.points] @ self._mark_shares)

    def by_model_answer(self, values: Floats) -> list[float]:
        """Average each model answer's values. There is a value for every statement."""
        return [float(values[statements].mean()) for statements in self._of_answers]


def _tidy(text: str) -> str:
    return " ".join(clean(text).split())


def _parted(text: str) -> Sequence[str]:
    """Part a model answer into a few statements of like length, between its sentences."""
    whole = Answer.of(text)
    if not whole.pieces:
        return []
    words = whole.sizes.cumsum()
    count = min(-(-int(words[-1]) // _SHORT_STATEMENT), _MOST_STATEMENTS)
    cuts = words.searchsorted(np.arange(1, count) * words[-1] / count) + 1
    edges = sorted({0, *cuts.tolist(), len(words)})
    return [whole.between(first, after) for first, after in pairwise(edges)]


def _words_in(text: str) -> list[str]:
    """Split a text into its words and numbers."""
    return [unit_key(unit) for word in with_spaces(text).split() for unit in UNIT.findall(word)]


def _stem(word: str) -> str:
    return word if word[0].isdigit() else word[:_STEM]
