"""What the named features know of English. Saved weights depend on it staying as it is."""

import math
import re
from functools import cache, lru_cache

import wordfreq

# Letters only, and not ASAP's @CAPS1 placeholders, which are neither rare nor misspelt.
WORD = re.compile(r"(?<![@\w])[^\W\d_]+(?:'[^\W\d_]+)*\b")
SENTENCE_END = re.compile(r"(?<=[.!?])[\"')]?\s+|\n+")
LOWER_CASE_I = re.compile(r"\bi\b")
MISPLACED_SPACE = re.compile(r" [,.]|,[^\W\d]")
CONNECTIVES = {
    "adding": "also additionally besides furthermore moreover similarly likewise another",
    "contrasting": "although but despite however instead nevertheless though whereas while yet",
    "reasoning": "because consequently hence since therefore thus unless if so",
    "ordering": "first firstly second secondly third finally lastly next overall conclusion",
    "illustrating": "example instance such according especially specifically including",
}
KIND_OF = {word: kind for kind, words in CONNECTIVES.items() for word in words.split()}
# On the Zipf scale, where 3 is once in a million words. Most words below the first are misspelt.
MISSPELT, RARE, COMMON = 2.3, 4.0, 6.0
# The common words are over half of an English essay, and far fewer in any other language.
LEAST_COMMON_SHARE = 0.25


@lru_cache(maxsize=1 << 16)
def zipf(word: str) -> float:
    frequency = _frequencies().get(word)
    # To the list's own precision, so that no word falls on either side of a limit by chance.
    return round(math.log10(frequency) + 9, 2) if frequency else 0


@cache
def _frequencies() -> dict[str, float]:
    return wordfreq.get_frequency_dict("en", "large")
