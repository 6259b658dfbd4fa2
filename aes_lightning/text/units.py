"""The units in which passages are compared: words, or characters in a script without spaces.

The reading `prose` finds repeated passages by these, so saved scorers depend on them as they are.
"""

import re
import unicodedata

# Sizes are counted in half words, since two characters of a script without spaces count as a word.
WORD = 2

# Thai, Lao, Burmese, Khmer, Japanese and Chinese.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uf900-\ufaff"
JOINERS = "'\u200c\u200d"
# `\w` leaves out accents and the vowel signs of Indian scripts.
MARKS = "".join(c for c in map(chr, range(0x300, 0x3100)) if unicodedata.category(c)[0] == "M")
_LETTER = rf"[^\W_{_UNSPACED}]"
UNIT = re.compile(
    rf"{_LETTER}+(?:[{JOINERS}{MARKS}]+{_LETTER}+)*[{MARKS}]*|[^\W_][{MARKS}]*",
)
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
# Cyrillic letters that look like Latin ones are a known way to hide a copy.
_PLAIN = str.maketrans("\u0430\u0435\u043e\u0440\u0441\u0445\u0443\u0456", "aeopcxyi", JOINERS)


def size_of(unit: str) -> int:
    return 1 if _IS_UNSPACED.match(unit) else WORD


def key_of(unit: str) -> str:
    """Equal for units that differ only in capitals, accents and apostrophes."""
    if unit.isascii():
        return unit.lower().replace("'", "")
    # Letter by letter, since normalising a long run of accents at once takes quadratic time.
    parts = "".join(unicodedata.normalize("NFKD", letter) for letter in unit)
    bare = "".join(part for part in parts if not unicodedata.combining(part))
    return bare.casefold().translate(_PLAIN)
