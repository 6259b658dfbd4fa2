"""How common each word of a language is, by wordfreq's lists."""

import gzip
from functools import cache

import langcodes
import msgpack
import wordfreq
from wordfreq.preprocess import preprocess_text
from wordfreq.util import data_path

# The languages whose list has another code than their own.
_SHARED = {"bs": "sh", "hr": "sh", "sr": "sh", "no": "nb"}


@cache
def word_list_of(language: str) -> str | None:
    """wordfreq's code for the language, if it has a list."""
    code = _SHARED.get(language, language)
    return code if code in wordfreq.available_languages() else None


@cache
def has_rare_words(word_list: str) -> bool:
    """Half of the lists stop at words that come once in a million."""
    return word_list in wordfreq.available_languages("large")


def frequencies(word_list: str) -> dict[str, float]:
    """Always asked for in the same way, so that wordfreq keeps one copy."""
    return wordfreq.get_frequency_dict(word_list)


def as_listed(word: str, word_list: str) -> str:
    """In small letters, and as the list spells it: without Arabic's vowel signs, for one."""
    listed = preprocess_text(word, langcodes.Language.get(word_list)) or word
    return listed.translate(_simplified_chinese()) if word_list == "zh" else listed


@cache
def _simplified_chinese() -> dict[int, str]:
    """`wordfreq.chinese` has this too, but cannot be imported without jieba."""
    with gzip.open(data_path("_chinese_mapping.msgpack.gz")) as file:
        return msgpack.load(file, strict_map_key=False)
