"""What a right answer says, as statements, and how far an answer has each one's words.

Saved scorers that have a model answer or marking points depend on all this staying as it is.
"""

import math
import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from aes_lightning.core.rubric import Question
from aes_lightning.metrics.agreement import Floats
from aes_lightning.text.cleaning import clean
from aes_lightning.text.languages import Language
from aes_lightning.text.passages import pieces_of
from aes_lightning.text.repeats import UNIT, unit_key
from aes_lightning.text.words import Span, count_words

# In words: the longest model answer that is one statement, and the most that is read of an answer.
_LONGEST_STATEMENT, _LONGEST_PASSAGE = 40, 70
# However long a model answer is. It bounds the time that an answer takes.
_MOST_STATEMENTS = 4
# Words that start with the same letters count as one, whatever their endings or later slips.
_STEM = 4
# On the Zipf scale. A word weighs as much as it is below the first, and no more past the second.
_COMMONEST, _TELLING = 7.5, 4.5
# A commoner word does not show that two texts have the same subject.
_OF_A_SUBJECT = 6.0
# The weight that is left to a word of the task, or of several points, which any answer may repeat.
_IF_GIVEN = 0.25
# Of a passage's matching words, the share that makes one of its sentences stand for it.
_MOST_OF_PASSAGE = 0.7
_WORD = re.compile(rf"(?<!\w)-?\d+(?:[.,/]\d+)*|{UNIT.pattern}")


class Answer(NamedTuple):
    """An answer in pieces, which are mostly its sentences."""

    text: str
    pieces: list[Span]
    stems: list[set[str]]
    words_before: NDArray[np.intp]
    """How many words come before each piece, and last of all how many there are."""

    @classmethod
    def of(cls, text: str) -> Self:
        pieces = pieces_of(text)
        texts = [text[start:end] for start, end in pieces]
        words_before = np.cumsum([0, *map(count_words, texts)])
        return cls(text, pieces, list(map(_stems_in, texts)), words_before)

    def between(self, first: int, after: int) -> str:
        return self.text[self.pieces[first][0] : self.pieces[after - 1][1]]


class Match(NamedTuple):
    """The passage of an answer that has most of a statement's words."""

    passage: str
    gist: str
    """The sentence of the passage that has most of those words, or else all of it."""
    words: Floats
    """For each word of the statement: its share of their weight if the passage has it, or 0."""
    is_on_subject: bool


class Statement:
    def __init__(self, text: str, language: Language, given: Collection[str]) -> None:
        """Take in `given` the stems that say little of whether an answer makes the statement."""
        self.text = text
        zipf_of = {_stem(word): language.zipf(language.key(word)) for word in _WORD.findall(text)}
        self.stems, zipfs = list(zipf_of), np.array(list(zipf_of.values()))
        weights = _COMMONEST - zipfs.clip(_TELLING, _COMMONEST - 0.1)
        weights[[stem in given for stem in self.stems]] *= _IF_GIVEN
        self._weights = weights / weights.sum()
        self._is_of_subject = zipfs < _OF_A_SUBJECT

    def match(self, answer: Answer) -> Match:
        """Find the best passage, in linear time. A short answer is one passage."""
        if not answer.pieces:
            return Match("", "", np.zeros(len(self.stems)), is_on_subject=False)
        has = np.array([[stem in stems for stem in self.stems] for stems in answer.stems], bool)
        so_far = np.vstack([np.zeros(len(self.stems)), has.cumsum(0)])
        starts, before = np.arange(len(has)), answer.words_before
        ends = before.searchsorted(before[:-1] + _LONGEST_PASSAGE, "right") - 1
        ends = np.maximum(ends, starts + 1)
        in_passages = so_far[ends] > so_far[starts]
        first = int((in_passages * self._weights).sum(1).argmax())
        found = in_passages[first]
        words, passage = found * self._weights, answer.between(first, ends[first])

        of_pieces = (has[first : ends[first]] * self._weights).sum(1)
        best, gist = first + int(of_pieces.argmax()), passage
        if of_pieces.max() > _MOST_OF_PASSAGE * words.sum():
            gist = answer.between(best, best + 1)
        return Match(passage, gist, words, bool(self._is_of_subject[found].any()))


class Statements:
    """A question's marking points, and after them the statements of each of its model answers."""

    def __init__(self, question: Question, language: Language) -> None:
        points = [_tidied(point.text) for point in question.points]
        answers = [parts for text in question.model_answers if (parts := _parted(_tidied(text)))]
        asked = _stems_in(clean(question.task))
        uses = Counter(stem for point in points for stem in _stems_in(point))
        given = asked | {stem for stem, count in uses.items() if count > 1}
        self.all = [Statement(point, language, given) for point in points]
        self.all += [Statement(part, language, asked) for parts in answers for part in parts]
        edges = np.cumsum([len(points), *map(len, answers)]).tolist()
        self.of_points = slice(0, len(points))
        self.of_answers = [slice(start, end) for start, end in pairwise(edges)]


def _tidied(text: str) -> str:
    return " ".join(clean(text).split())


def _parted(model_answer: str) -> list[str]:
    """Part a model answer into statements of like length, between its sentences."""
    whole = Answer.of(model_answer)
    if not (words := int(whole.words_before[-1])):
        return []
    count = min(math.ceil(words / _LONGEST_STATEMENT), _MOST_STATEMENTS)
    cuts = abs(whole.words_before[:, None] - np.linspace(0, words, count + 1)).argmin(0)
    edges = sorted({0, *cuts.tolist(), len(whole.pieces)})
    return [whole.between(first, after) for first, after in pairwise(edges)]


def _stems_in(text: str) -> set[str]:
    return set(map(_stem, _WORD.findall(text)))


def _stem(word: str) -> str:
    """Give a word's first letters. A number stays whole, and so does a code such as H2SO4."""
    key = unit_key(word)
    return key[:_STEM] if key.isalpha() else key
