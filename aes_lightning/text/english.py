"""How the first release split text, whatever its language. Never change these.

Its scorers depend on them, and so do the papers' results and the shipped prior. So English is still
split in this way, and every other language by `words.py` and `sentences.py`.
"""

import re

WORD = re.compile(r"(?<![@\w])[^\W\d_]+(?:'[^\W\d_]+)*\b")
"""For the features: letters only, and not ASAP's @CAPS1 placeholders."""
SENTENCE_END = re.compile(r"(?<=[.!?])[\"')]?\s+|\n+")
"""For the features."""

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0981-\u0dff])"
TOKEN = re.compile(rf"@[a-z]{{1,20}}|{_LETTER}{{1,20}}(?:'[a-z]{{1,2}}\b)?|0|\S")
"""For the flags. In a script without spaces, each character is a token."""
