"""Encoders that take a few measurements of an essay, such as its length."""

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

from aes_lightning.encoders.base import Corpus, Encoder, Floats
from aes_lightning.errors import InputError
from aes_lightning.schema import Schema
from aes_lightning.text.languages import COMMON, ENGLISH, MISSPELT, RARE, Language, language_for
from aes_lightning.text.words import count_words

LOWER_CASE_I = re.compile(r"\bi\b")
CONNECTIVES = {
    "adding": "also additionally besides furthermore moreover similarly likewise another",
    "contrasting": "although but despite however instead nevertheless though whereas while yet",
    "reasoning": "because consequently hence since therefore thus unless if so",
    "ordering": "first firstly second secondly third finally lastly next overall conclusion",
    "illustrating": "example instance such according especially specifically including",
}
KIND_OF = {word: kind for kind, words in CONNECTIVES.items() for word in words.split()}
LINKING = ("root_distinct_connectives", *(f"root_{kind}_share" for kind in CONNECTIVES))
# The common words are over half of an English essay, and far fewer in any other language.
LEAST_COMMON_SHARE = 0.25

SPELLING = ("root_misspelt_share", "root_unknown_share")
OF_FREQUENCY = ("root_distinct_rare_words", "word_frequency", "common_words")
OF_ENGLISH = ("root_lower_case_i", *LINKING)

_ENGLISH_MARKS = {
    "commas": re.compile(","),
    "quotes": re.compile('"'),
    "questions": re.compile(r"[?!]+"),
    "others": re.compile(r"[;:(]"),
    "misplaced_spaces": re.compile(r" [,.]|,[^\W\d]"),
    "lower_case_i": LOWER_CASE_I,
}
# With those of Arabic, Chinese and Japanese, and guillemets. Cleaning has narrowed wide marks.
_MARKS = _ENGLISH_MARKS | {
    "commas": re.compile("[,\u060c\u3001]"),
    "quotes": re.compile('["\u00ab\u00bb\u300c-\u300f]'),
    "questions": re.compile("[?!\u061f]+"),
    "others": re.compile("[;:(\u061b]"),
    "misplaced_spaces": re.compile(r" [,.\u060c]|[,\u060c][^\W\d]"),
}

log = logging.getLogger(__name__)

MISTAKES = (
    "root_misspelt_share",
    "root_unknown_share",
    "lower_case_openings",
    "root_lower_case_i",
    "root_misplaced_spaces",
)

_Item = TypeVar("_Item", bound=Hashable)
_PARAGRAPH = re.compile(r"\n\s*(?:\S|\Z)")


class MeasuringEncoder(Encoder):
    """Gives the measurements standardised, and held within the training essays' range.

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
        """A saved encoder names its measures, so later ones can be added without moving them."""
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
        """English goes unnamed, as in the shipped prior."""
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
        """The measurements that `forward` turns into these vectors."""
        return vectors / self.factor * self.spread.numpy() + self.mean.numpy()

    def prepare_omitting(self, pieces: Sequence[str], weights: Floats) -> tuple[Tensor, Floats]:
        products = self(torch.from_numpy(self.measure_without(pieces))).numpy() @ weights
        return self.prepare("".join(pieces)), products[0] - products[1:]

    def measure_without(self, pieces: Sequence[str]) -> Floats:
        """A row for the whole essay, and then one without each piece."""
        rests = ("".join([*pieces[:place], *pieces[place + 1 :]]) for place in range(len(pieces)))
        return np.stack([self.prepare(text) for text in ("".join(pieces), *rests)]).astype(float)


class Length(MeasuringEncoder):
    name = "length"

    def measure(self, text: str) -> dict[str, float]:
        # The first release took every essay for English, and counted by spaces.
        words = len(text.split()) if self.language.code == ENGLISH else count_words(text)
        return {"log_words": math.log1p(words), "root_words": math.sqrt(words)}


# Named features of prose: length, vocabulary, spelling, sentences and cohesion.
# Saved weights depend on these staying as they are.


def left_out(language: Language) -> set[str]:
    """The features that would not measure what they are named for."""
    needs = [
        (language.code == ENGLISH, OF_ENGLISH),
        (language.word_list is not None, OF_FREQUENCY),
        (language.knows_spelling, SPELLING),
        (language.has_capitals, ("lower_case_openings",)),
        (language.has_spaces, ("root_misplaced_spaces",)),
    ]
    return {name for is_met, names in needs if not is_met for name in names}


def marks_of(language: Language) -> dict[str, re.Pattern[str]]:
    return _ENGLISH_MARKS if language.code == ENGLISH else _MARKS


def zipf_of(word: str, language: Language) -> float:
    """Where the list cannot show a misspelling, a word that it lacks is only rare."""
    zipf = language.zipf(word)
    return zipf if language.knows_spelling else max(zipf, MISSPELT)


# Named features of prose: length, vocabulary, spelling, sentences and connectives.
# Saved weights depend on each feature staying as it is. To change one, add it under a new name.


def _length(text: str, words: Sequence[str]) -> dict[str, float]:
    return {
        "log_words": math.log1p(len(words)),
        "root_words": math.sqrt(len(words)),
        "root_characters": math.sqrt(sum(map(len, words))),
        "log_paragraphs": math.log1p(len(re.findall(r"\S[^\n]*", text))),
    }


def _vocabulary(words: Sequence[str], language: Language) -> dict[str, float]:
    counts, total = Counter(words), max(len(words), 1)
    zipfs, long = {word: zipf_of(word, language) for word in counts}, language.long_word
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
    used = [word for word in words if word in KIND_OF]
    kinds, total = Counter(KIND_OF[word] for word in used), max(len(words), 1)
    shares = {f"root_{kind}_share": math.sqrt(kinds[kind] / total) for kind in CONNECTIVES}
    return shares | {"root_distinct_connectives": math.sqrt(len(set(used)))}


class Features(MeasuringEncoder):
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
        """False where another language was taken for English, so that many features mislead."""
        if self.language.code != ENGLISH:
            return True
        return bool(self.mean[self.measures.index("common_words")] > LEAST_COMMON_SHARE)

    def measure(self, text: str) -> dict[str, float]:
        language = self.language
        words, unsuited = language.words(text), left_out(language)
        values = _length(text, words) | _vocabulary(words, language)
        values |= _sentences(language.sentences(text) or [[""]])
        values |= _marks(text, words, language) | _connectives(words)
        return {name: value for name, value in values.items() if name not in unsuited}

    def measure_without(self, pieces: Sequence[str]) -> Floats:
        values = features_without(pieces, self.language)
        return np.stack([values[name] for name in self.measures], axis=1)


# The named features of an essay without each of its sentences, for all sentences at once.
# Measuring the essay again for each would take twenty times as long. A test holds these to the
# formulas of `features.py`.


def features_without(pieces: Sequence[str], language: Language) -> dict[str, Floats]:
    """Each feature's value for the whole essay, and then without each piece in turn."""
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
    """The different items, and `[pieces, different]` counts of them in all the other pieces."""
    codes = {item: code for code, item in enumerate(dict.fromkeys(chain(*items)))}
    columns = np.fromiter(map(codes.__getitem__, chain(*items)), np.intp)
    rows = np.repeat(np.arange(len(items)), list(map(len, items)))
    own = np.bincount(rows * len(codes) + columns, minlength=len(items) * len(codes))
    own = own.reshape(len(items), len(codes)).astype(np.float64)
    return list(codes), own.sum(0) - own


def _of_words(words: Sequence[str], counts: Floats, language: Language) -> dict[str, Floats]:
    zipf = np.array([zipf_of(word, language) for word in words])
    letters = np.array(list(map(len, words)))
    kinds = np.array([KIND_OF.get(word, "") for word in words], dtype=str)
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
    } | {f"root_{k}_share": np.sqrt(counts @ (kinds == k) / total) for k in CONNECTIVES}


def _of_pairs(words: Sequence[Sequence[str]]) -> dict[str, Floats]:
    """A pair goes with the piece that has its first word."""
    following = islice(chain(*words), 1, None)
    _, counts = _left_without([list(zip(own, following, strict=False)) for own in words])
    return {"distinct_pairs": np.sign(counts).sum(1) / np.maximum(counts.sum(1), 1)}


def _of_sentences(sentences: Sequence[Sequence[Sequence[str]]]) -> dict[str, Floats]:
    """From the words of each sentence of each piece."""
    lengths, counts = _left_without([list(map(len, own)) for own in sentences])
    _, openings = _left_without([[words[0].lower() for words in own] for own in sentences])
    lower = np.array([sum(words[0][0].islower() for words in own) for own in sentences])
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
    own: NDArray = np.array([[len(mark.findall(p)) for p in pieces] for mark in marks.values()])
    left = dict(zip(marks, own.sum(1, keepdims=True) - own, strict=True))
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
