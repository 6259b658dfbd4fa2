"""Named features of English prose: length, vocabulary, spelling, sentences and connectives.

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
from aes_lightning.encoders.fixed.features_without import features_without
from aes_lightning.encoders.fixed.measures import MeasuringEncoder
from aes_lightning.encoders.omitting import Floats
from aes_lightning.schema import Schema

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


def _vocabulary(words: Sequence[str]) -> dict[str, float]:
    counts, total = Counter(words), max(len(words), 1)
    spelt = {word: zipf for word in counts if (zipf := english.zipf(word)) >= english.MISSPELT}
    misspelt = sum(count for word, count in counts.items() if word not in spelt)
    pairs = list(pairwise(words))
    return {
        "root_distinct_words": math.sqrt(len(spelt)),
        "variety": len(counts) / math.sqrt(total),
        "used_once": sum(count == 1 for count in counts.values()) / total,
        "distinct_pairs": len(set(pairs)) / max(len(pairs), 1),
        "word_length": sum(map(len, words)) / total,
        "long_words": sum(len(word) > 6 for word in words) / total,
        "root_distinct_long_words": math.sqrt(sum(len(word) > 6 for word in spelt)),
        "root_distinct_rare_words": math.sqrt(sum(zipf < english.RARE for zipf in spelt.values())),
        "word_frequency": sum(spelt.values()) / max(len(spelt), 1),
        "common_words": sum(counts[w] for w, zipf in spelt.items() if zipf >= english.COMMON)
        / total,
        "root_misspelt_share": math.sqrt(misspelt / total),
        "root_unknown_share": math.sqrt(sum(english.zipf(word) == 0 for word in counts) / total),
    }


def _sentences(text: str, words: Sequence[str]) -> dict[str, float]:
    sentences = [part.split() for part in english.SENTENCE_END.split(text) if part.strip()] or [
        [""]
    ]
    lengths, total = np.log([len(sentence) for sentence in sentences]), max(len(words), 1)
    openings = [sentence[0] for sentence in sentences]
    return {
        "log_sentences": math.log(len(sentences)),
        "log_sentence_length": lengths.mean(),
        "log_longest_sentence": lengths.max(),
        "sentence_length_spread": lengths.std(),
        "distinct_openings": len({word.lower() for word in openings}) / len(openings),
        "lower_case_openings": sum(word[:1].islower() for word in openings) / len(openings),
        "root_lower_case_i": math.sqrt(len(english.LOWER_CASE_I.findall(text)) / total),
        "root_commas": math.sqrt(text.count(",")),
        "root_comma_share": math.sqrt(text.count(",") / total),
        "root_quotes": math.sqrt(text.count('"')),
        "root_questions_and_exclamations": math.sqrt(len(re.findall(r"[?!]+", text))),
        "root_other_marks": math.sqrt(len(re.findall(r"[;:(]", text))),
        "root_misplaced_spaces": math.sqrt(len(english.MISPLACED_SPACE.findall(text)) / total),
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
    ) -> None:
        super().__init__(settings, measures)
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
    def reads_english(self) -> bool:
        """Whether the training essays are English, so that the features mean what they say."""
        return bool(self.mean[self.measures.index("common_words")] > english.LEAST_COMMON_SHARE)

    def measure(self, text: str) -> dict[str, float]:
        words = english.WORD.findall(text.lower())
        counted = _length(text, words) | _vocabulary(words)
        return counted | _sentences(text, words) | _connectives(words)

    def measure_without(self, pieces: Sequence[str]) -> Floats:
        values = features_without(pieces)
        return np.stack([values[name] for name in self.measures], axis=1)
