"""What the features and flags know of a language. Saved scorers depend on it staying as it is.

It follows from the language's script and word list, so nothing here is written for one language.
"""

import math
from functools import cache, lru_cache

import langcodes

from aes_lightning.text import first_release
from aes_lightning.text.languages.codes import ENGLISH, language_name
from aes_lightning.text.languages.word_lists import (
    as_listed,
    frequencies,
    has_rare_words,
    word_list_of,
)
from aes_lightning.text.sentences import sentence_spans
from aes_lightning.text.words import counted_words, words_of

# On the Zipf scale, where 3 is once in a million words. Most words below the first are misspelt.
MISSPELT, RARE, COMMON = 2.3, 4.0, 6.0

# Scripts, by their ISO 15924 codes.
_WITH_CAPITALS = {"Armn", "Cyrl", "Grek", "Latn"}
_WITHOUT_SPACES = {"Hans", "Hant", "Jpan", "Khmr", "Laoo", "Mymr", "Thai"}
_OF_SYLLABLES = {"Hans", "Hant", "Jpan", "Kore"}


class Language:
    def __init__(self, code: str) -> None:
        script = langcodes.Language.get(code).maximize().script
        self.code, self.word_list = code, word_list_of(code)
        self.has_capitals = script in _WITH_CAPITALS
        self.has_spaces = script not in _WITHOUT_SPACES
        self.long_word = 3 if script in _OF_SYLLABLES else 7
        """The fewest characters that a long word has."""
        # These scripts' lists were split by other dictionaries than ours, and into smaller parts.
        self._is_listed_in_parts = script in _OF_SYLLABLES
        self.knows_spelling = (
            self.word_list is not None
            and has_rare_words(self.word_list)
            and not self._is_listed_in_parts
        )
        """Whether a word that the list lacks is likely to be misspelt."""

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return language_for, (self.code,)

    @property
    def name(self) -> str:
        return language_name(self.code)

    @property
    def lacks(self) -> str | None:
        """What a scorer cannot do for want of a word list, in a sentence or two."""
        if self.word_list is None:
            return (
                f"There is no word list for {self.name}. So the scorer does not measure spelling "
                "or how rare words are, and cannot flag an essay as off topic."
            )
        if not self.knows_spelling:
            return f"The word list for {self.name} cannot show misspellings, so none are counted."
        return None

    def words(self, text: str) -> list[str]:
        """As `zipf` takes them."""
        return list(map(self.key, words_of(text)))

    def key(self, word: str) -> str:
        """One word as `zipf` takes it."""
        return _key(word, self.word_list)

    def sentences(self, text: str) -> list[list[str]]:
        """Each as the words that a word count counts."""
        counted = (counted_words(text[start:end]) for start, end in sentence_spans(text))
        return [words for words in counted if words]

    def zipf(self, word: str) -> float:
        """How common a word is: 3 is once in a million words, and 0 not in the list."""
        if self.word_list is None:
            return 0
        if zipf := _zipf(word, self.word_list):
            return zipf
        if self._is_listed_in_parts and not word.isascii():
            stems = (word[:end] for end in range(min(len(word), 9) - 1, 0, -1))
            return next(filter(None, (_zipf(stem, self.word_list) for stem in stems)), 0)
        # The lists have "l" and "été", and not "l'été".
        return min(_zipf(part, self.word_list) for part in word.split("'"))


class _English(Language):
    """It is split and looked up as in the first release."""

    def words(self, text: str) -> list[str]:
        return first_release.WORD.findall(text.lower())

    def key(self, word: str) -> str:
        return word.lower()

    def sentences(self, text: str) -> list[list[str]]:
        return [words for part in first_release.SENTENCE_END.split(text) if (words := part.split())]

    def zipf(self, word: str) -> float:
        return _zipf(word, ENGLISH)


@cache
def language_for(code: str) -> Language:
    return (_English if code == ENGLISH else Language)(code)


@lru_cache(maxsize=1 << 16)
def _key(word: str, word_list: str | None) -> str:
    return as_listed(word, word_list) if word_list else word.casefold()


@lru_cache(maxsize=1 << 16)
def _zipf(word: str, word_list: str) -> float:
    frequency = frequencies(word_list).get(word)
    # To the list's own precision, so that no word falls on either side of a limit by chance.
    return round(math.log10(frequency) + 9, 2) if frequency else 0
