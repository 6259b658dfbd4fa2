"""Telling a word that was split at a line's end from one that has a hyphen of its own."""

import re
from collections.abc import Mapping
from functools import cached_property

import wordfreq

_LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt", "ru")
_COMPOUNDS_WITHOUT_HYPHENS = ("de", "nl")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
# As in "first- and second-year".
_CONJUNCTIONS = ("and", "or", "und", "oder", "bzw", "ou")
# Word lists have these as words, since they count the halves of split ones.
_ENDINGS = re.compile("able|al|ed|en|er|ers|es|est|ful|ing|ings|ist|less|ly|ment|ness|tion|ty")
_PREFIXES = ("con", "de", "dis", "en", "im", "in", "mis", "un")
# Nearly any two or three letters are in a word list, so a short word must be a common one.
_LEAST_FREQUENCY = {1: 1e-4, 2: 1e-4, 3: 2e-5}


class Hyphens:
    """Judges the split words of one essay, by its own spelling and then by its language's."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines

    def between(self, left: str, right: str) -> str:
        """What belongs between the letters before a line's last hyphen and those after it."""
        if right[0].isupper() and not (left.isupper() and right.isupper()):
            return "-"
        left, right = left.casefold(), right.casefold()
        if f"{left}-{right}" in self._spellings:
            return "-"
        if left + right in self._spellings or left + right in _frequencies(self._language):
            return ""
        if right in _CONJUNCTIONS and self._is_word(left):
            return "- "
        if self._language in _COMPOUNDS_WITHOUT_HYPHENS:
            return "- " if right in _CONJUNCTIONS else ""
        if _ENDINGS.fullmatch(right) or left in _PREFIXES:
            return ""
        return "-" if self._is_word(left) and self._is_word(right) else ""

    def _is_word(self, word: str) -> bool:
        return _frequencies(self._language).get(word, 0) > _LEAST_FREQUENCY.get(len(word), 0)

    @cached_property
    def _spellings(self) -> set[str]:
        return set(_WORD.findall(" ".join(self._lines).casefold()))

    @cached_property
    def _language(self) -> str:
        def known(language: str) -> int:
            return len(_frequencies(language).keys() & self._spellings)

        # Most essays are English, and then no other list need be loaded.
        return "en" if known("en") > 0.8 * len(self._spellings) else max(_LANGUAGES, key=known)


def _frequencies(language: str) -> Mapping[str, float]:
    return wordfreq.get_frequency_dict(language, "small")
