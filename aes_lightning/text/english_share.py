"""How much of a text is English, for the parts of a scorer that read no other language."""

import re
from collections.abc import Container

from aes_lightning.text.languages import ENGLISH, language_for

MAY_BE_ENGLISH, PLAINLY_ENGLISH = 0.45, 0.7

_LETTERS = re.compile(r"(?<![@\w])[^\W\d_]+(?:'[a-z]+)?")
# On the Zipf scale. Below the first, the English list has other languages' short, common words.
_EVERYDAY, _KNOWN = 4.0, 2.5
_LONG_WORD = 7


def english_share(text: str, terms: Container[str] = ()) -> float:
    """Give the share of a text's letters that are in English words, which all `terms` are."""
    zipf, words = language_for(ENGLISH).zipf, _LETTERS.findall(text.lower())
    english = (
        word
        for word in words
        if word in terms or zipf(word) >= (_EVERYDAY if len(word) < _LONG_WORD else _KNOWN)
    )
    return sum(map(len, english)) / sum(map(len, words)) if words else 1
