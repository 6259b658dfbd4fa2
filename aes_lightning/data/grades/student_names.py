"""Whether two ways of writing a name can be one student's."""

import re
import unicodedata
from itertools import permutations

_MOST_WORDS = 8


def name_words(name: str) -> list[str]:
    """Without case or accents, which names of files often lose."""
    plain = re.sub("[\u0300-\u036f'\u2019]", "", unicodedata.normalize("NFKD", name[:300]))
    return "".join(
        c if unicodedata.category(c)[0] in "LMN" else " " for c in plain.casefold()
    ).split()


def spellings(name: str) -> set[str]:
    """`Mary Ann Smith` is also `Smith, Mary Ann`, and in a file's name `smithmaryann`."""
    words = name_words(name)
    return {"".join(words[n:] + words[:n]) for n in range(min(len(words), _MOST_WORDS))}


def may_be_one(name: str, other: str) -> bool:
    """Every word of the shorter name is in the longer, whole or cut short, and one is whole.

    So Sam Lee may be Samuel J. Lee, and is not Ann Lee.
    """
    words, others = sorted((name_words(own)[:_MOST_WORDS] for own in (name, other)), key=len)
    if not words:
        return True
    if len(words) == 1:  # Canvas runs a name's words together.
        (joined,) = words
        return joined in others or any(
            joined.startswith(one) and _begin_alike(joined.removeprefix(one), two)
            for one, two in permutations(others, 2)
        )
    unshared = [word for word in others if word not in words]
    return len(unshared) < len(others) and all(
        word in others or any(_begin_alike(word, own) for own in unshared) for word in words
    )


def share_a_word(name: str, other: str) -> bool:
    words, others = name_words(name), name_words(other)
    if len(words) == 1 and any(own in words[0] for own in others if len(own) > 1):
        return True
    return may_be_one(name, other) or not set(words).isdisjoint(others)


def _begin_alike(word: str, other: str) -> bool:
    return word.startswith(other) or other.startswith(word)
