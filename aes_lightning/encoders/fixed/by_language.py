"""Which of the named features a language has, and what they count in it."""

import re

from aes_lightning.encoders.fixed import english
from aes_lightning.text.languages.codes import ENGLISH
from aes_lightning.text.languages.language import MISSPELT, Language

SPELLING = ("root_misspelt_share", "root_unknown_share")
OF_FREQUENCY = ("root_distinct_rare_words", "word_frequency", "common_words")
OF_ENGLISH = ("root_lower_case_i", *english.LINKING)

_ENGLISH_MARKS = {
    "commas": re.compile(","),
    "quotes": re.compile('"'),
    "questions": re.compile(r"[?!]+"),
    "others": re.compile(r"[;:(]"),
    "misplaced_spaces": re.compile(r" [,.]|,[^\W\d]"),
    "lower_case_i": english.LOWER_CASE_I,
}
# With those of Arabic, Chinese and Japanese, and guillemets. Cleaning has narrowed wide marks.
_MARKS = _ENGLISH_MARKS | {
    "commas": re.compile("[,\u060c\u3001]"),
    "quotes": re.compile('["\u00ab\u00bb\u300c-\u300f]'),
    "questions": re.compile("[?!\u061f]+"),
    "others": re.compile("[;:(\u061b]"),
    "misplaced_spaces": re.compile(r" [,.\u060c]|[,\u060c][^\W\d]"),
}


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
