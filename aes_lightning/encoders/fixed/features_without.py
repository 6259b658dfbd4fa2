"""The named features of an essay without each of its sentences, for all sentences at once.

Measuring the essay again for each would take twenty times as long. A test holds these to the
formulas of `features.py`.
"""

import re
from collections.abc import Hashable, Sequence
from itertools import chain, islice
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from aes_lightning.encoders.fixed import english
from aes_lightning.encoders.fixed.by_language import marks_of, zipf_of
from aes_lightning.encoders.omitting import Floats
from aes_lightning.text.languages.language import COMMON, MISSPELT, RARE, Language

_Item = TypeVar("_Item", bound=Hashable)
_PARAGRAPH = re.compile(r"\n\s*(?:\S|\Z)")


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
    kinds = np.array([english.KIND_OF.get(word, "") for word in words], dtype=str)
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
    } | {f"root_{k}_share": np.sqrt(counts @ (kinds == k) / total) for k in english.CONNECTIVES}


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
