"""An essay as arrays of facts about its tokens. Saved limits depend on these staying the same."""

import math
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import wordfreq
from numpy.typing import NDArray

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0981-\u0dff])"
# ASAP's placeholders (@CAPS1), words, numbers and marks. A word has an end, so that a page with no
# spaces weighs as a page; in a script without spaces, each character is a token.
_TOKEN = re.compile(rf"@[a-z]{{1,20}}|{_LETTER}{{1,20}}(?:'[a-z]{{1,2}}\b)?|0|\S")
_PLACEHOLDER_NUMBER = re.compile(r"(@[a-z]+)\d+")
_NUMBER = re.compile(r"\d{1,9}")
_MARK_AGAIN = re.compile(r"([^\w\s])\1{1,19}")
_SENTENCE_ENDS = frozenset(".!?\u061f\u0964\u3002\uff01\uff1f")

# On the Zipf scale. Rarer words are mostly misspelt.
KNOWN = 3.0


class Words(NamedTuple):
    """Each array has one value for each token."""

    characters: int
    key: NDArray[np.uint32]
    """A hash, so that no word is saved as text. A dictionary can still turn it back into one."""
    ending: NDArray[np.uint32]
    """A hash of the last letters, which hint at the part of speech."""
    zipf: NDArray[np.float32]
    """How common it is in the language: 3 is once in a million words, and 0 no word of it."""
    is_word: NDArray[np.bool_]
    showiness: NDArray[np.float32]
    """From 0 to 1 for a word that is long, rare and no misspelling, as is used to impress."""
    is_disguised: NDArray[np.bool_]
    """It mixes alphabets, or is a character that cannot be seen."""
    ends_sentence: NDArray[np.bool_]


def tokens_of(text: str) -> list[str]:
    plain = _NUMBER.sub("0", _PLACEHOLDER_NUMBER.sub(r"\1", text.casefold()))
    return _TOKEN.findall(_MARK_AGAIN.sub(r"\1", plain))


def read_words(text: str, language: str | None) -> Words:
    facts = np.frombuffer(b"".join([_facts(token, language) for token in tokens_of(text)]), _FACTS)
    return Words(len("".join(text.split())), *(facts[name] for name in Words._fields[1:]))


def language_of(texts: Sequence[str]) -> str | None:
    """That of wordfreq's languages which knows most of the words, if any knows most of them."""
    counts = Counter(token for text in texts for token in tokens_of(text) if token.isalpha())

    def share_known(language: str) -> float:
        known = wordfreq.get_frequency_dict(language, "small")
        return sum(count for word, count in counts.items() if word in known) / (counts.total() or 1)

    # Opening every list takes a second or two.
    if share_known("en") > 0.9:
        return "en"
    best = max(sorted(wordfreq.available_languages("small")), key=share_known)
    return best if share_known(best) > 0.75 else None


_TYPES = ("<u4", "<u4", "<f4", "?", "<f4", "?", "?")
_FACTS = np.dtype(list(zip(Words._fields[1:], _TYPES, strict=True)))


@lru_cache(maxsize=1 << 16)
def _facts(token: str, language: str | None) -> bytes:
    """Packed, since bytes join into an array far faster than tuples do."""
    frequencies = wordfreq.get_frequency_dict(language) if language else {}
    is_word = token[0].isalpha()
    zipf = _zipf(token, frequencies) if is_word else 0
    # Every language's list has English words in it, from quotations and the web.
    if language != "en" and _zipf(token, wordfreq.get_frequency_dict("en", "small")) > zipf + 1.2:
        zipf = 0
    showiness = _showiness(token, frequencies) if zipf and token.isalpha() else 0
    facts = _hash(token), _hash(token[-2:]), zipf, is_word, showiness, _is_disguised(token)
    return np.array((*facts, token in _SENTENCE_ENDS), _FACTS).tobytes()


def _zipf(word: str, frequencies: Mapping[str, float]) -> float:
    return math.log10(frequencies[word]) + 9 if word in frequencies else 0


def _showiness(word: str, frequencies: Mapping[str, float]) -> float:
    length = min((len(word) - 5) / 4, 1)
    if length <= 0 or frequencies[word] > 1e-5:
        return 0
    # "Frowned" is no rarer than "frown", nor "becuase" than "because".
    stems = [word[:-cut] + end for cut in (1, 2, 3) for end in ("", "e") if len(word) - cut > 3]
    plainest = max([word, *stems, *_one_slip_from(word)], key=lambda w: frequencies.get(w, 0))
    return length * min(max(4.3 - _zipf(plainest, frequencies), 0), 1)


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
