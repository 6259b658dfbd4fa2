"""Which way a text runs. `dir="auto"` goes by the first letter alone, which may be a name's."""

import re

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# In characters. The start of a long text tells as well as the whole.
_ENOUGH = 2000


def direction(text: str) -> str:
    """For HTML's `dir`: the way of most of its letters.

    >>> direction("Facebook مفيد للتواصل مع الناس"), direction("علي wrote this")
    ('rtl', 'ltr')
    """
    start = text[:_ENOUGH]
    return "rtl" if 2 * len(_RIGHT_TO_LEFT.findall(start)) > sum(map(str.isalpha, start)) else "ltr"


def isolated(text: str) -> str:
    """To be quoted in an English sentence, whose punctuation would otherwise mingle with it."""
    return f"\u2067{text}\u2069" if direction(text) == "rtl" else text
