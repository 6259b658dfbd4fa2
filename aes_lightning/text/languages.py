"""Languages: their codes, their word lists, and what the features and flags know of each.

What is known of a language follows from its script and its word list, so only English has code of
its own. Saved scorers depend on all this staying as it is.
"""

import gzip
import math
import re
from functools import cache, lru_cache

import langcodes
import msgpack
import wordfreq
from langcodes.registry_parser import parse_registry
from wordfreq.preprocess import preprocess_text
from wordfreq.util import data_path

from aes_lightning.text import english
from aes_lightning.text.words import counted_words, sentence_spans, words_of

ENGLISH = "en"
_NO_LANGUAGE = (None, "mis", "mul", "zxx")

# The languages whose list has another code than their own.
_SHARED = {"bs": "sh", "hr": "sh", "sr": "sh", "no": "nb"}

# On the Zipf scale, where 3 is once in a million words. Most words below the first are misspelt.
MISSPELT, RARE, COMMON = 2.3, 4.0, 6.0

# Scripts, by their ISO 15924 codes.
_WITH_CAPITALS = {"Armn", "Cyrl", "Grek", "Latn"}
_WITHOUT_SPACES = {"Hans", "Hant", "Jpan", "Khmr", "Laoo", "Mymr", "Thai"}
_OF_SYLLABLES = {"Hans", "Hant", "Jpan", "Kore"}


class Language:
    """How a language's text is split, and how its words are looked up."""

    def __init__(self, code: str) -> None:
        script = langcodes.Language.get(code).maximize().script
        listed_as = _SHARED.get(code, code)
        self.code = code
        self.word_list = listed_as if listed_as in wordfreq.available_languages() else None
        """wordfreq's code for the language, if it has a list."""
        self.has_capitals = script in _WITH_CAPITALS
        self.has_spaces = script not in _WITHOUT_SPACES
        self.long_word = 3 if script in _OF_SYLLABLES else 7
        """The fewest characters that a long word has."""
        # These scripts' lists were split by other dictionaries than ours, and into smaller parts.
        self._is_listed_in_parts = script in _OF_SYLLABLES
        # Half of the lists stop at once in a million, and lack the rare words.
        has_rare_words = self.word_list in wordfreq.available_languages("large")
        self.knows_spelling = has_rare_words and not self._is_listed_in_parts
        """Whether a word that the list lacks is likely to be misspelt."""

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return language_for, (self.code,)

    @property
    def name(self) -> str:
        return language_name(self.code)

    @property
    def lacks(self) -> str | None:
        """A sentence or two on what a scorer cannot do for want of a word list, or None."""
        if self.word_list is None:
            return (
                f"There is no word list for {self.name}. So the scorer does not measure spelling "
                "or how rare words are, and cannot flag an essay as off topic."
            )
        if not self.knows_spelling:
            return f"The word list for {self.name} cannot show misspellings, so none are counted."
        return None

    def words(self, text: str) -> list[str]:
        """Split a text into words, spelt as `zipf` takes them."""
        return list(map(self.key, words_of(text)))

    def key(self, word: str) -> str:
        """Spell one word as `zipf` takes it."""
        return _key(word, self.word_list)

    def sentences(self, text: str) -> list[list[str]]:
        """Split a text into sentences, each a list of the words that a word count counts."""
        counted = (counted_words(text[start:end]) for start, end in sentence_spans(text))
        return [words for words in counted if words]

    def zipf(self, word: str) -> float:
        """Return how common a word is: 3 is once in a million words, and 0 is not in the list."""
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
    """English, which is split by the patterns of `english.py`."""

    def words(self, text: str) -> list[str]:
        return english.WORD.findall(text.lower())

    def key(self, word: str) -> str:
        return word.lower()

    def sentences(self, text: str) -> list[list[str]]:
        return [words for part in english.SENTENCE_END.split(text) if (words := part.split())]

    def zipf(self, word: str) -> float:
        return _zipf(word, ENGLISH)


@cache
def language_for(code: str) -> Language:
    return (_English if code == ENGLISH else Language)(code)


def language_code(tag: str) -> str:
    """Return the shortest code of a tag's language, whatever its script or country.

    >>> language_code("pt-BR"), language_code("deu")
    ('pt', 'de')
    """
    if langcodes.tag_is_valid(tag):
        code = langcodes.Language.get(tag).prefer_macrolanguage().language
        if code is not None and code.isalpha() and len(code) <= 3 and code not in _NO_LANGUAGE:
            return code
    raise ValueError(f"{tag!r} is not the ISO 639 code of a language, as en, de and zh are")


def language_name(code: str) -> str:
    """Return a language's name in English."""
    return _names().get(code, code)


def usual_languages() -> dict[str, str]:
    """Return the names of the languages to choose from, by code, in alphabetical order."""
    codes = {language_code(code) for code in _names() if len(code) == 2}
    return {code: language_name(code) for code in sorted(codes, key=language_name)}


def frequencies(word_list: str) -> dict[str, float]:
    """Return a list's word frequencies. Always ask here, so that wordfreq keeps one copy."""
    return wordfreq.get_frequency_dict(word_list)


@cache
def _names() -> dict[str, str]:
    return {
        entry["Subtag"]: re.sub(r"^Modern | \(.*", "", entry["Description"][0])
        for entry in parse_registry()
        if entry.get("Type") == "language"
    }


@cache
def _simplified_chinese() -> dict[int, str]:
    """Load the map to simplified characters, which `wordfreq.chinese` gives only with jieba."""
    with gzip.open(data_path("_chinese_mapping.msgpack.gz")) as file:
        return msgpack.load(file, strict_map_key=False)


@lru_cache(maxsize=1 << 16)
def _key(word: str, word_list: str | None) -> str:
    """Spell a word as the list does: in lower case, and without Arabic's vowel signs, for one."""
    if word_list is None:
        return word.casefold()
    listed = preprocess_text(word, langcodes.Language.get(word_list)) or word
    return listed.translate(_simplified_chinese()) if word_list == "zh" else listed


@lru_cache(maxsize=1 << 16)
def _zipf(word: str, word_list: str) -> float:
    frequency = frequencies(word_list).get(word)
    # To the list's own precision, so that no word falls on either side of a limit by chance.
    return round(math.log10(frequency) + 9, 2) if frequency else 0
