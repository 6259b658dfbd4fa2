"""How English is split into words, sentences and tokens. Never change these patterns.

Saved scorers, the papers' results and the shipped prior all depend on them. Other languages are
split by `words.py`. A scorer that has no language, as in formats 1 and 2, splits all as English.
"""

import re

WORD = re.compile(r"(?<![@\w])[^\W\d_]+(?:'[^\W\d_]+)*\b")
"""A word, for the features: letters only, and not ASAP's @CAPS1 placeholders."""
SENTENCE_END = re.compile(r"(?<=[.!?])[\"')]?\s+|\n+")
"""The break between two sentences, for the features."""

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0981-\u0dff])"
TOKEN = re.compile(rf"@[a-z]{{1,20}}|{_LETTER}{{1,20}}(?:'[a-z]{{1,2}}\b)?|0|\S")
"""A token, for the flags. In a script without spaces, each character is a token."""
