"""An essay as arrays of facts about its tokens. Saved limits depend on these staying the same."""

import math
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
import wordfreq
from numpy.typing import NDArray

from aes_lightning.text import english
from aes_lightning.text.languages import ENGLISH, Language, frequencies, language_for
from aes_lightning.text.words import FULL_STOPS, UNSPACED, WORD, with_spaces

# ASAP's placeholders (@CAPS1), words, numbers and marks.
_TOKEN = re.compile(rf"@[A-Za-z]{{1,20}}|{WORD}|\S")
# A word has an end, so that a page with no spaces weighs as a page.
_LONGEST_WORD = re.compile(r"\S{40}")
_DIRECTION_MARK = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_PLACEHOLDER_NUMBER = re.compile(r"(@[a-z]+)\d+")
_NUMBER = re.compile(r"\d{1,9}")
_MARK_AGAIN = re.compile(r"([^\w\s])\1{1,19}")
_SENTENCE_ENDS = frozenset(".!?\u061f\u0964\u3002\uff01\uff1f")

# On the Zipf scale. Rarer words are mostly misspelt.
KNOWN = 3.0


class Words(NamedTuple):
    """An essay's tokens. Each array has one value for each token."""

    characters: int
    key: NDArray[np.uint32]
    """A hash, so that no word is saved as text. A dictionary can still turn it back into one."""
    ending: NDArray[np.uint32]
    """A hash of the last letters, which hint at the part of speech."""
    zipf: NDArray[np.float32]
    """How common it is in the language: 3 is once in a million words, and 0 no word of it."""
    is_word: NDArray[np.bool_]
    showiness: NDArray[np.float32]
    """Up to 1 for a word that is long, rare and no misspelling, as is used to impress."""
    is_disguised: NDArray[np.bool_]
    """Whether it mixes alphabets, or is a character that cannot be seen."""
    ends_sentence: NDArray[np.bool_]


# One token's values for the arrays of `Words`.
_TYPES = ("<u4", "<u4", "<f4", "?", "<f4", "?", "?")
_FACTS = np.dtype(list(zip(Words._fields[1:], _TYPES, strict=True)))


class Lexicon(NamedTuple):
    """How a flagger splits words and looks them up."""

    language: str | None
    splits_by_language: bool
    """If false, text is split as English and `language` only names a word list, as in format 2."""

    @classmethod
    def of(cls, language: str | None, texts: Sequence[str]) -> Self:
        """Make the lexicon of a language, or with none, take the word list that suits the texts."""
        if language is None:
            return cls(_best_word_list(texts[:: len(texts) // 200 + 1]), False)
        return cls(language, language != ENGLISH)

    def read(self, text: str) -> Words:
        if self.language is not None and self.splits_by_language:
            language = language_for(self.language)
            packed = [_facts(token, language) for token in _tokens(text)]
        else:
            packed = [_english_facts(token, self.language) for token in _english_tokens(text)]
        facts = np.frombuffer(b"".join(packed), _FACTS)
        return Words(len("".join(text.split())), *(facts[name] for name in Words._fields[1:]))


def _simplified(text: str) -> str:
    return _MARK_AGAIN.sub(r"\1", _NUMBER.sub("0", _PLACEHOLDER_NUMBER.sub(r"\1", text)))


def _tokens(text: str) -> list[str]:
    spaced = with_spaces(_simplified(_DIRECTION_MARK.sub("", text)))
    return _TOKEN.findall(_LONGEST_WORD.sub(r"\g<0> ", spaced))


def _english_tokens(text: str) -> list[str]:
    return english.TOKEN.findall(_simplified(text.casefold()))


def _best_word_list(texts: Sequence[str]) -> str | None:
    """Choose the list that knows most words of the median essay, if any knows three quarters."""
    essays = [Counter(filter(str.isalpha, _english_tokens(text))) for text in texts]

    def share_known(language: str) -> float:
        known = wordfreq.get_frequency_dict(language, "small")
        shares = [sum(e[word] for word in e if word in known) / e.total() for e in essays if e]
        return float(np.median(shares or [0]))

    # Opening every list takes a second or two.
    if share_known("en") > 0.9:
        return "en"
    best = max(sorted(wordfreq.available_languages("small")), key=share_known)
    return best if share_known(best) > 0.75 else None


@lru_cache(maxsize=1 << 16)
def _facts(written: str, language: Language) -> bytes:
    """Return a token's facts as bytes, which join into an array far faster than tuples do."""
    is_word = written[0].isalpha()
    token = language.key(written) if is_word else written.casefold()
    zipf = language.zipf(token) if is_word else 0
    zipf = 0 if _is_rather_english(token, zipf) else zipf
    listed = frequencies(language.word_list) if language.word_list else {}
    showiness = _showiness(token, listed) if zipf and token in listed else 0
    # Japanese mixes its scripts within a word.
    is_disguised = not _IS_UNSPACED.match(token) and _is_disguised(token)
    facts = _hash(token), _hash(token[-2:]), zipf, is_word, showiness, is_disguised
    return np.array((*facts, token in f".!?{FULL_STOPS}"), _FACTS).tobytes()


@lru_cache(maxsize=1 << 16)
def _english_facts(token: str, word_list: str | None) -> bytes:
    """Return the facts of a token that was split as English, whatever the word list."""
    listed, is_word = frequencies(word_list) if word_list else {}, token[0].isalpha()
    zipf = _zipf(token, listed) if is_word else 0
    if word_list != ENGLISH and _is_rather_english(token, zipf):
        zipf = 0
    showiness = _showiness(token, listed) if zipf and token.isalpha() else 0
    facts = _hash(token), _hash(token[-2:]), zipf, is_word, showiness, _is_disguised(token)
    return np.array((*facts, token in _SENTENCE_ENDS), _FACTS).tobytes()


def _is_rather_english(word: str, zipf: float) -> bool:
    """Say whether a word is far commoner in English. Every list has some, from the web."""
    return _zipf(word, wordfreq.get_frequency_dict(ENGLISH, "small")) > zipf + 1.2


def _zipf(word: str, listed: Mapping[str, float]) -> float:
    return math.log10(listed[word]) + 9 if word in listed else 0


def _showiness(word: str, listed: Mapping[str, float]) -> float:
    length = min((len(word) - 5) / 4, 1)
    if length <= 0 or listed[word] > 1e-5:
        return 0
    # "Frowned" is no rarer than "frown", nor "becuase" than "because".
    stems = [word[:-cut] + end for cut in (1, 2, 3) for end in ("", "e") if len(word) - cut > 3]
    plainest = max([word, *stems, *_one_slip_from(word)], key=lambda w: listed.get(w, 0))
    return length * min(max(4.3 - _zipf(plainest, listed), 0), 1)


def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _one_slip_from(word: str) -> list[str]:
    near = []
    for cut in range(1, len(word)):
        start, rest = word[:cut], word[cut:]
        near += [start + rest[1:], start + rest[1:2] + rest[0] + rest[2:], start + word[cut - 1 :]]
        near += [start + vowel + end for vowel in "aeiou" for end in (rest, rest[1:])]
    return near


def _is_disguised(token: str) -> bool:
    if token.isascii():
        return False
    alphabets = {unicodedata.name(letter, "?").split()[0] for letter in token if letter.isalpha()}
    return len(alphabets - {"MODIFIER"}) > 1 or unicodedata.category(token[0]) == "Cf"
