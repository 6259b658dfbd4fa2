"""The headings under which the named features' points are summed, and the evidence for each."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aes_lightning.encoders.features import LINKING, OF_ENGLISH, OF_FREQUENCY, SPELLING
from aes_lightning.scoring.explanations import LENGTH
from aes_lightning.text.languages import ENGLISH, Language

HEADINGS = {
    LENGTH: ("root_words", "log_words", "root_characters", "log_sentences", "log_paragraphs"),
    "vocabulary": (
        *("root_distinct_words", "variety", "used_once", "distinct_pairs", "word_length"),
        *("long_words", "root_distinct_long_words", "root_distinct_rare_words"),
        *("word_frequency", "common_words"),
    ),
    "spelling": SPELLING,
    "sentences": (
        *("log_sentence_length", "log_longest_sentence", "sentence_length_spread"),
        "distinct_openings",
    ),
    "linking words": LINKING,
    "punctuation": (
        *("root_commas", "root_comma_share", "root_quotes", "root_questions_and_exclamations"),
        "root_other_marks",
    ),
    "capitals and spacing": ("lower_case_openings", "root_lower_case_i", "root_misplaced_spaces"),
}
HEADING_OF = {feature: heading for heading, features in HEADINGS.items() for feature in features}
ONLY_IN_ENGLISH = {
    *("root_distinct_words", "root_distinct_long_words"),
    *(*OF_FREQUENCY, *SPELLING, *OF_ENGLISH),
}
"""The features that mislead where another language was taken for English."""


class Measure(NamedTuple):
    """A number that a teacher could count, read from the first of some like features."""

    features: tuple[str, ...]
    number: Callable[[float], float]
    wording: str
    """A template in which `{n}` is the number, and `{s}` a plural's ending."""
    more: str
    less: str
    """The words for the first feature being higher, and being lower."""
    unit: str = ""
    under: str = ""
    """Its heading, where that is not its features' usual one."""

    @property
    def heading(self) -> str:
        return self.under or HEADING_OF[self.features[0]]

    def tells_apart(self, value: float, other: float) -> bool:
        """Say whether two values of the first feature still differ once they are rounded."""
        return self._shown(self.number(value)) != self._shown(self.number(other))

    def compared(self, value: float, other: float, others: str) -> str:
        """Word a comparison of two values. `others` is such as "a typical graded essay has"."""
        ours, usual = (self._shown(self.number(each)) for each in (value, other))
        said = self.wording.format(n=ours + self.unit, s="" if ours == "1" else "s")
        if ours == usual:
            return f"{said}, and {others} about the same"
        if usual == "0":
            who, verb = others.rsplit(" ", 1)
            return f"{said}, where {who} usually {verb} none"
        return f"{said}, where {others} about {usual}{self.unit}"

    def _shown(self, number: float) -> str:
        is_small_rate = "in 100" in self.wording and number < 9.95
        return f"{number:.1f}".removesuffix(".0") if is_small_rate else f"{number:,.0f}"


def _squared(root: float) -> float:
    return root * root


def _in_100(root: float) -> float:
    return 100 * root * root


def _percent(share: float) -> float:
    return 100 * share


def _counted(wording: str, *features: str) -> Measure:
    things = wording.format(s="s")
    return Measure(features, _squared, f"{{n}} {wording}", f"more {things}", f"fewer {things}")


MEASURES = {
    "words": _counted("word{s}", "root_words", "log_words", "root_characters"),
    "characters": _counted("character{s}", "root_characters", "root_words", "log_words"),
    "sentences": _counted("sentence{s}", "log_sentences")._replace(number=np.exp),
    "different words": _counted("different word{s}", "root_distinct_words", "variety"),
    "long words": _counted(
        "different word{s} of seven letters or more",
        *("root_distinct_long_words", "long_words", "word_length"),
    ),
    "rare words": _counted("different uncommon word{s}", "root_distinct_rare_words"),
    "words used once": Measure(
        ("used_once", "distinct_pairs"),
        _percent,
        "{n} word{s} in 100 used only once",
        "less repetition of words",
        "more repetition of words",
    ),
    "common words": Measure(
        ("common_words", "word_frequency"),
        _percent,
        '{n} word{s} in 100 as common as "the" or "have"',
        "commoner words",
        "less common words",
    ),
    "misspellings": Measure(
        ("root_misspelt_share",),
        _in_100,
        "{n} very rare spelling{s} in 100 words",
        "more misspellings",
        "fewer misspellings",
    ),
    "unknown words": Measure(
        ("root_unknown_share",),
        _in_100,
        "{n} unknown spelling{s} in 100 words",
        "more unknown spellings",
        "fewer unknown spellings",
    ),
    "sentence length": Measure(
        ("log_sentence_length",),
        np.exp,
        "{n} word{s} in a usual sentence",
        "longer sentences",
        "shorter sentences",
    ),
    "longest sentence": Measure(
        ("log_longest_sentence", "sentence_length_spread"),
        np.exp,
        "{n} word{s} in the longest sentence",
        "some very long sentences",
        "no very long sentences",
    ),
    "openings": Measure(
        ("distinct_openings",),
        _percent,
        "{n} of sentences opening with a new word",
        "more varied openings",
        "less varied openings",
        "%",
    ),
    "linking words": _counted("different linking word{s}", "root_distinct_connectives"),
    **{
        kind: Measure(
            (f"root_{kind}_share",),
            _in_100,
            f"{{n}} word{{s}} in 100 for {kind}, such as {examples}",
            f"more words for {kind}",
            f"fewer words for {kind}",
        )
        for kind, examples in {
            "adding": '"also"',
            "contrasting": '"but" or "however"',
            "reasoning": '"because", "so" or "if"',
            "ordering": '"first" or "finally"',
            "illustrating": '"example" or "such"',
        }.items()
    },
    "commas": Measure(
        ("root_comma_share", "root_commas"),
        _in_100,
        "{n} comma{s} in 100 words",
        "more commas",
        "fewer commas",
    ),
    "quotes": _counted("quotation mark{s}", "root_quotes"),
    "questions": _counted("question or exclamation mark{s}", "root_questions_and_exclamations"),
    "other marks": _counted("colon{s}, semicolon{s} or bracket{s}", "root_other_marks"),
    "small openings": Measure(
        ("lower_case_openings",),
        _percent,
        "{n} of sentences opening with a small letter",
        "more sentences without a capital",
        "fewer sentences without a capital",
        "%",
    ),
    "small i": Measure(
        ("root_lower_case_i",),
        _in_100,
        '{n} use{s} of a small "i" in 100 words',
        'a small "i" more often',
        'a small "i" less often',
    ),
    "spaces": Measure(
        ("root_misplaced_spaces",),
        _in_100,
        "{n} wrong space{s} at punctuation in 100 words",
        "more misplaced spaces",
        "fewer misplaced spaces",
    ),
}


def measures_in(language: Language) -> dict[str, Measure]:
    """Return the measures, in words that are true of a language."""
    if language.code == ENGLISH:
        return MEASURES
    long, common = MEASURES["long words"], MEASURES["common words"]
    return MEASURES | {
        "spaces": MEASURES["spaces"]._replace(under="" if language.has_capitals else "punctuation"),
        "long words": _counted(
            f"different word{{s}} of {language.long_word} characters or more", *long.features
        ),
        "common words": common._replace(
            wording=f"{{n}} word{{s}} in 100 among the commonest in {language.name}"
        ),
    }
