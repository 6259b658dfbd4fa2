"""Named features of prose: length, vocabulary, spelling, sentences and connectives.

Saved weights depend on each feature staying as it is. To change one, add it under a new name.
"""

import logging
import math
import re
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from itertools import pairwise
from typing import Any

import numpy as np
from pydantic import PositiveFloat

from aes_lightning.encoders.fixed import english
from aes_lightning.encoders.fixed.by_language import left_out, marks_of, zipf_of
from aes_lightning.encoders.fixed.features_without import features_without
from aes_lightning.encoders.fixed.measures import MeasuringEncoder
from aes_lightning.encoders.omitting import Floats
from aes_lightning.schema import Schema
from aes_lightning.text.languages.codes import ENGLISH
from aes_lightning.text.languages.language import COMMON, MISSPELT, RARE, Language

log = logging.getLogger(__name__)

MISTAKES = (
    "root_misspelt_share",
    "root_unknown_share",
    "lower_case_openings",
    "root_lower_case_i",
    "root_misplaced_spaces",
)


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
    used = [word for word in words if word in english.KIND_OF]
    kinds, total = Counter(english.KIND_OF[word] for word in used), max(len(words), 1)
    shares = {f"root_{kind}_share": math.sqrt(kinds[kind] / total) for kind in english.CONNECTIVES}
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
        return bool(self.mean[self.measures.index("common_words")] > english.LEAST_COMMON_SHARE)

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
