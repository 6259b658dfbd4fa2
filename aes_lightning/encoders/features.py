"""Encoders that measure an essay: its length, or named features of its vocabulary and sentences.

Saved weights depend on each feature staying as it is. To change one, add it under a new name. Each
is written twice: for the whole essay, and for the essay without each of its sentences at once,
which is twenty times as fast as measuring it again. A test holds the two to the same values.
"""

import logging
import math
import re
import zlib
from abc import abstractmethod
from collections import Counter
from collections.abc import Hashable, Sequence
from importlib.metadata import version
from itertools import chain, islice, pairwise
from typing import Any, Self, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import PositiveFloat
from torch import Tensor

from aes_lightning.encoders.base import Corpus, Encoder
from aes_lightning.errors import InputError
from aes_lightning.metrics.agreement import Floats
from aes_lightning.registry import Schema
from aes_lightning.text.languages import COMMON, ENGLISH, MISSPELT, RARE, Language, language_for
from aes_lightning.text.words import count_words

log = logging.getLogger(__name__)

_CONNECTIVES = {
    "adding": "also additionally besides furthermore moreover similarly likewise another",
    "contrasting": "although but despite however instead nevertheless though whereas while yet",
    "reasoning": "because consequently hence since therefore thus unless if so",
    "ordering": "first firstly second secondly third finally lastly next overall conclusion",
    "illustrating": "example instance such according especially specifically including",
}
_KIND_OF_CONNECTIVE = {word: kind for kind, words in _CONNECTIVES.items() for word in words.split()}
LINKING = ("root_distinct_connectives", *(f"root_{kind}_share" for kind in _CONNECTIVES))
# The common words are over half of an English essay, and far fewer in any other language.
LEAST_COMMON_SHARE = 0.25

SPELLING = ("root_misspelt_share", "root_unknown_share")
OF_FREQUENCY = ("root_distinct_rare_words", "word_frequency", "common_words")
OF_ENGLISH = ("root_lower_case_i", *LINKING)
MISTAKES = (*SPELLING, "lower_case_openings", "root_lower_case_i", "root_misplaced_spaces")

_ENGLISH_MARKS = {
    "commas": re.compile(","),
    "quotes": re.compile('"'),
    "questions": re.compile(r"[?!]+"),
    "others": re.compile(r"[;:(]"),
    "misplaced_spaces": re.compile(r" [,.]|,[^\W\d]"),
    "lower_case_i": re.compile(r"\bi\b"),
}
# With those of Arabic, Chinese and Japanese, and guillemets. Cleaning has narrowed wide marks.
_MARKS = _ENGLISH_MARKS | {
    "commas": re.compile("[,\u060c\u3001]"),
    "quotes": re.compile('["\u00ab\u00bb\u300c-\u300f]'),
    "questions": re.compile("[?!\u061f]+"),
    "others": re.compile("[;:(\u061b]"),
    "misplaced_spaces": re.compile(r" [,.\u060c]|[,\u060c][^\W\d]"),
}

_Item = TypeVar("_Item", bound=Hashable)
_PARAGRAPH = re.compile(r"\n\s*(?:\S|\Z)")


class MeasuringEncoder(Encoder):
    """An encoder of measurements, standardised and held within the training essays' range.

    Beyond that range a linear model knows nothing, and would reward any length at all.
    """

    lowest: Tensor
    highest: Tensor
    mean: Tensor
    spread: Tensor
    factor = 1.0

    def __init__(
        self, settings: Schema, measures: Sequence[str] | None = None, language: str = ENGLISH
    ) -> None:
        """Take a saved encoder's `measures`, so that more can be added without moving them."""
        super().__init__(settings)
        self.language = language_for(language)
        self.measures = list(measures or self.measure(""))
        if unknown := set(self.measures) - set(self.measure("")):
            raise InputError(f"There is no measure {min(unknown)!r}.")
        self.width = len(self.measures)
        for name in ("lowest", "highest", "mean", "spread"):
            self.register_buffer(name, torch.zeros(self.width))

    @abstractmethod
    def measure(self, text: str) -> dict[str, float]: ...

    @classmethod
    def fit(cls, settings: Schema, corpus: Corpus) -> Self:
        encoder = cls(settings, language=corpus.language)
        values = torch.stack([corpus.prepare(encoder, text) for text in corpus.texts])
        encoder.lowest, encoder.highest = values.aminmax(dim=0)
        encoder.mean = values.mean(0)
        varies = encoder.lowest < encoder.highest
        encoder.spread = torch.where(varies, values.std(0, correction=0), 1)
        return encoder

    @property
    def fitted(self) -> dict[str, Any]:
        return {"measures": self.measures, "language": self.language.code}

    @property
    def identity(self) -> dict[str, Any]:
        """The identity with the language. English goes unnamed, as it does in the shipped prior."""
        code = self.language.code
        return super().identity | ({} if code == ENGLISH else {"language": code})

    def column_keys(self) -> Tensor:
        return torch.tensor([zlib.crc32(name.encode()) for name in self.measures])

    def prepare(self, text: str) -> Tensor:
        values = self.measure(text)
        return torch.tensor([values[name] for name in self.measures], dtype=torch.float32)

    def collate(self, prepared: Sequence[Tensor]) -> dict[str, Tensor]:
        return {"values": torch.stack(list(prepared))}

    def forward(self, values: Tensor) -> Tensor:
        return (values.clamp(self.lowest, self.highest) - self.mean) / self.spread * self.factor

    def measures_of(self, vectors: Floats) -> Floats:
        """Return the measurements that `forward` turns into these vectors."""
        return vectors / self.factor * self.spread.numpy() + self.mean.numpy()

    def prepare_omitting(self, pieces: Sequence[str], weights: Floats) -> tuple[Tensor, Floats]:
        products = self(torch.from_numpy(self.measure_without(pieces))).numpy() @ weights
        return self.prepare("".join(pieces)), products[0] - products[1:]

    def measure_without(self, pieces: Sequence[str]) -> Floats:
        """Measure the whole essay in the first row, and then the essay without each piece."""
        rests = ("".join([*pieces[:place], *pieces[place + 1 :]]) for place in range(len(pieces)))
        return np.stack([self.prepare(text) for text in ("".join(pieces), *rests)]).astype(float)


class Length(MeasuringEncoder):
    """The number of words alone, which is the baseline for every other model."""

    name = "length"

    def measure(self, text: str) -> dict[str, float]:
        # Only by spaces in English, since a scorer of format 1 or 2 takes any essay for English.
        words = len(text.split()) if self.language.code == ENGLISH else count_words(text)
        return {"log_words": math.log1p(words), "root_words": math.sqrt(words)}


class Features(MeasuringEncoder):
    """Named features of length, vocabulary, spelling, sentences, punctuation and linking."""

    name = "features"

    class Settings(Schema):
        weight: PositiveFloat
        """The length of a typical essay's vector. An n-gram vector's is 1."""

    def __init__(
        self,
        settings: Settings,
        measures: Sequence[str] | None = None,
        wordfreq_version: str | None = None,
        language: str = ENGLISH,
    ) -> None:
        super().__init__(settings, measures, language)
        self.factor = settings.weight / math.sqrt(self.width)
        self.wordfreq_version = wordfreq_version or version("wordfreq")
        if self.wordfreq_version != version("wordfreq"):
            log.warning(
                f"This scorer was trained with wordfreq {wordfreq_version}, and this machine has "
                f"{version('wordfreq')}. Install that version to be sure of the same scores."
            )

    @property
    def fitted(self) -> dict[str, Any]:
        return super().fitted | {"wordfreq_version": self.wordfreq_version}

    @property
    def suits_its_essays(self) -> bool:
        """Whether the features can be trusted. Many mislead if a language was taken for English."""
        if self.language.code != ENGLISH:
            return True
        return bool(self.mean[self.measures.index("common_words")] > LEAST_COMMON_SHARE)

    def measure(self, text: str) -> dict[str, float]:
        language = self.language
        words, unsuited = language.words(text), _unsuited_features(language)
        values = _length(text, words) | _vocabulary(words, language)
        values |= _sentences(language.sentences(text) or [[""]])
        values |= _marks(text, words, language) | _connectives(words)
        return {name: value for name, value in values.items() if name not in unsuited}

    def measure_without(self, pieces: Sequence[str]) -> Floats:
        values = features_without(pieces, self.language)
        return np.stack([values[name] for name in self.measures], axis=1)


def marks_of(language: Language) -> dict[str, re.Pattern[str]]:
    return _ENGLISH_MARKS if language.code == ENGLISH else _MARKS


def _unsuited_features(language: Language) -> set[str]:
    """Return the features that would not measure what they are named for, in a language."""
    needs = [
        (language.code == ENGLISH, OF_ENGLISH),
        (language.word_list is not None, OF_FREQUENCY),
        (language.knows_spelling, SPELLING),
        (language.has_capitals, ("lower_case_openings",)),
        (language.has_spaces, ("root_misplaced_spaces",)),
    ]
    return {name for is_met, names in needs if not is_met for name in names}


def _zipf_of(word: str, language: Language) -> float:
    """Look up a word. Where the list cannot show a misspelling, one that it lacks is only rare."""
    zipf = language.zipf(word)
    return zipf if language.knows_spelling else max(zipf, MISSPELT)


def _length(text: str, words: Sequence[str]) -> dict[str, float]:
    return {
        "log_words": math.log1p(len(words)),
        "root_words": math.sqrt(len(words)),
        "root_characters": math.sqrt(sum(map(len, words))),
        "log_paragraphs": math.log1p(len(re.findall(r"\S[^\n]*", text))),
    }


def _vocabulary(words: Sequence[str], language: Language) -> dict[str, float]:
    counts, total = Counter(words), max(len(words), 1)
    zipfs, long = {word: _zipf_of(word, language) for word in counts}, language.long_word
    spelt = {word: zipf for word, zipf in zipfs.items() if zipf >= MISSPELT}
    misspelt = sum(count for word, count in counts.items() if word not in spelt)
    pairs = list(pairwise(words))
    return {
        "root_distinct_words": math.sqrt(len(spelt)),
        "variety": len(counts) / math.sqrt(total),
        "used_once": sum(count == 1 for count in counts.values()) / total,
        "distinct_pairs": len(set(pairs)) / max(len(pairs), 1),
        "word_length": sum(map(len, words)) / total,
        "long_words": sum(len(word) >= long for word in words) / total,
        "root_distinct_long_words": math.sqrt(sum(len(word) >= long for word in spelt)),
        "root_distinct_rare_words": math.sqrt(sum(zipf < RARE for zipf in spelt.values())),
        "word_frequency": sum(spelt.values()) / max(len(spelt), 1),
        "common_words": sum(counts[w] for w, zipf in spelt.items() if zipf >= COMMON) / total,
        "root_misspelt_share": math.sqrt(misspelt / total),
        "root_unknown_share": math.sqrt(sum(zipf == 0 for zipf in zipfs.values()) / total),
    }


def _sentences(sentences: Sequence[Sequence[str]]) -> dict[str, float]:
    lengths = np.log([len(sentence) for sentence in sentences])
    openings = [sentence[0] for sentence in sentences]
    return {
        "log_sentences": math.log(len(sentences)),
        "log_sentence_length": lengths.mean(),
        "log_longest_sentence": lengths.max(),
        "sentence_length_spread": lengths.std(),
        "distinct_openings": len({word.lower() for word in openings}) / len(openings),
        "lower_case_openings": sum(word[:1].islower() for word in openings) / len(openings),
    }


def _marks(text: str, words: Sequence[str], language: Language) -> dict[str, float]:
    counts = {name: len(mark.findall(text)) for name, mark in marks_of(language).items()}
    total = max(len(words), 1)
    return {
        "root_lower_case_i": math.sqrt(counts["lower_case_i"] / total),
        "root_commas": math.sqrt(counts["commas"]),
        "root_comma_share": math.sqrt(counts["commas"] / total),
        "root_quotes": math.sqrt(counts["quotes"]),
        "root_questions_and_exclamations": math.sqrt(counts["questions"]),
        "root_other_marks": math.sqrt(counts["others"]),
        "root_misplaced_spaces": math.sqrt(counts["misplaced_spaces"] / total),
    }


def _connectives(words: Sequence[str]) -> dict[str, float]:
    used = [word for word in words if word in _KIND_OF_CONNECTIVE]
    kinds, total = Counter(_KIND_OF_CONNECTIVE[word] for word in used), max(len(words), 1)
    shares = {f"root_{kind}_share": math.sqrt(kinds[kind] / total) for kind in _CONNECTIVES}
    return shares | {"root_distinct_connectives": math.sqrt(len(set(used)))}


def features_without(pieces: Sequence[str], language: Language) -> dict[str, Floats]:
    """Compute each feature for the whole essay, and then without each piece in turn."""
    pieces = ["", *pieces]
    words = list(map(language.words, pieces))
    different, counts = _left_without(words)
    total = np.maximum(counts.sum(1), 1)
    return (
        _of_words(different, counts, language)
        | _of_pairs(words)
        | _of_sentences(list(map(language.sentences, pieces)))
        | _of_marks(pieces, total, language)
    )


def _left_without(items: Sequence[Sequence[_Item]]) -> tuple[list[_Item], Floats]:
    """Return the different items, and their `[pieces, different]` counts in all other pieces."""
    codes = {item: code for code, item in enumerate(dict.fromkeys(chain(*items)))}
    columns = np.fromiter(map(codes.__getitem__, chain(*items)), np.intp)
    rows = np.repeat(np.arange(len(items)), list(map(len, items)))
    in_piece = np.bincount(rows * len(codes) + columns, minlength=len(items) * len(codes))
    in_piece = in_piece.reshape(len(items), len(codes)).astype(np.float64)
    return list(codes), in_piece.sum(0) - in_piece


def _of_words(words: Sequence[str], counts: Floats, language: Language) -> dict[str, Floats]:
    zipf = np.array([_zipf_of(word, language) for word in words])
    letters = np.array(list(map(len, words)))
    kinds = np.array([_KIND_OF_CONNECTIVE.get(word, "") for word in words], dtype=str)
    is_spelt, is_long, has = zipf >= MISSPELT, letters >= language.long_word, np.sign(counts)
    count, total, spelt = counts.sum(1), np.maximum(counts.sum(1), 1), has @ is_spelt
    return {
        "log_words": np.log1p(count),
        "root_words": np.sqrt(count),
        "root_characters": np.sqrt(counts @ letters),
        "root_distinct_words": np.sqrt(spelt),
        "variety": has.sum(1) / np.sqrt(total),
        "used_once": (counts == 1).sum(1) / total,
        "word_length": counts @ letters / total,
        "long_words": counts @ is_long / total,
        "root_distinct_long_words": np.sqrt(has @ (is_spelt & is_long)),
        "root_distinct_rare_words": np.sqrt(has @ (is_spelt & (zipf < RARE))),
        "word_frequency": has @ (zipf * is_spelt) / np.maximum(spelt, 1),
        "common_words": counts @ (zipf >= COMMON) / total,
        "root_misspelt_share": np.sqrt(counts @ ~is_spelt / total),
        "root_unknown_share": np.sqrt(has @ (zipf == 0) / total),
        "root_distinct_connectives": np.sqrt(has @ (kinds != "")),
    } | {f"root_{k}_share": np.sqrt(counts @ (kinds == k) / total) for k in _CONNECTIVES}


def _of_pairs(words: Sequence[Sequence[str]]) -> dict[str, Floats]:
    """Count the pairs of words. A pair goes with the piece that has its first word."""
    following = islice(chain(*words), 1, None)
    _, counts = _left_without([list(zip(piece, following, strict=False)) for piece in words])
    return {"distinct_pairs": np.sign(counts).sum(1) / np.maximum(counts.sum(1), 1)}


def _of_sentences(sentences: Sequence[Sequence[Sequence[str]]]) -> dict[str, Floats]:
    """Measure the sentences, from the words of each sentence of each piece."""
    lengths, counts = _left_without([list(map(len, piece)) for piece in sentences])
    _, openings = _left_without([[words[0].lower() for words in piece] for piece in sentences])
    lower = np.array([sum(words[0][0].islower() for words in piece) for piece in sentences])
    logs, count = np.log(lengths), np.maximum(counts.sum(1), 1)
    mean = counts @ logs / count
    return {
        "log_sentences": np.log(count),
        "log_sentence_length": mean,
        "log_longest_sentence": (np.sign(counts) * logs).max(1, initial=0),
        "sentence_length_spread": np.sqrt(np.maximum(counts @ logs**2 / count - mean**2, 0)),
        "distinct_openings": np.maximum(np.sign(openings).sum(1), 1) / count,
        "lower_case_openings": (lower.sum() - lower) / count,
    }


def _of_marks(pieces: Sequence[str], total: Floats, language: Language) -> dict[str, Floats]:
    marks = marks_of(language) | {"paragraphs": _PARAGRAPH}
    found: NDArray = np.array([[len(mark.findall(p)) for p in pieces] for mark in marks.values()])
    left = dict(zip(marks, found.sum(1, keepdims=True) - found, strict=True))
    return {
        # A piece that ends a paragraph seldom is one, so the paragraphs are taken to stay.
        "log_paragraphs": np.full(len(pieces), np.log1p(1 + left["paragraphs"][0])),
        "root_lower_case_i": np.sqrt(left["lower_case_i"] / total),
        "root_commas": np.sqrt(left["commas"]),
        "root_comma_share": np.sqrt(left["commas"] / total),
        "root_quotes": np.sqrt(left["quotes"]),
        "root_questions_and_exclamations": np.sqrt(left["questions"]),
        "root_other_marks": np.sqrt(left["others"]),
        "root_misplaced_spaces": np.sqrt(left["misplaced_spaces"] / total),
    }
