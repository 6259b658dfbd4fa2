"""From text as it was typed to text as a model reads it."""

import re

import ftfy

# Pasted text has no-break spaces, zero-width ones and soft hyphens, none of which a rater sees.
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u205f]")
_UNSEEN = re.compile("[\u00ad\u200b\u2060]")


def clean(text: str) -> str:
    """Repair one essay's encoding faults, and even out its quotes, spaces and line ends."""
    return _UNSEEN.sub("", _ODD_SPACE.sub(" ", ftfy.fix_text(text))).strip()


def count_words(text: str) -> int:
    return len(text.split())
