"""How common each word of a language is, by wordfreq's lists."""

from functools import cache

import wordfreq

# The languages whose list has another code than their own.
_SHARED = {"bs": "sh", "hr": "sh", "sr": "sh", "no": "nb"}


@cache
def word_list_of(language: str) -> str | None:
    """wordfreq's code for the language, if it has a list."""
    code = _SHARED.get(language, language)
    return code if code in wordfreq.available_languages() else None
