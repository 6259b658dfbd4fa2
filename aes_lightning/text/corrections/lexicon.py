"""What is known of English words: which exist, their forms, and which follow which.

The dictionary and the counts of pairs are symspellpy's, and the forms are LemmInflect's. Only their
files are read: the first takes seconds to build its index, and the second imports spaCy if it can.
"""

import gzip
import math
import re
from collections import defaultdict
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from aes_lightning.text.languages import ENGLISH, language_for

zipf = language_for(ENGLISH).zipf

# The forms that the file lists after a word, for each part of speech. The first is the word itself.
_FORMS = {
    "noun": ("NOUN", "PLURAL"),
    "verb": ("BASE", "PAST", "PARTICIPLE", "ING", "THIRD"),
    "adj": ("ADJECTIVE", "COMPARATIVE", "SUPERLATIVE"),
    "adv": ("ADVERB",),
}
# Taken from a pair's log count, this gives its Zipf value. Pairs below the second are not listed.
_PAIRS_TO_ZIPF, _RAREST_PAIR = 4.15, 2.65
_COMMONER_THAN_NAMES = 4.7
_ORDINARY_ENDING = re.compile(r"(?:tions?|ble|[fnrx]ty|ity|ies|ous|ive|ment|ness|ally|teen|ever)\Z")


def _file(package: str, name: str) -> Path:
    return Path(str(distribution(package).locate_file(f"{package}/{name}")))


@cache
def _inflections() -> tuple[dict[str, dict[str, str]], dict[tuple[str, str], str]]:
    """Map each word to its forms with their lemmas, and each lemma and form to its usual word."""
    lemmas: dict[str, dict[str, str]] = defaultdict(dict)
    words: dict[tuple[str, str], str] = {}
    table = gzip.decompress(_file("lemminflect", "resources/infl_lu.csv.gz").read_bytes())
    for line in table.decode().splitlines():
        lemma, part, *rest = line.split(",")
        if part == "verb" and (not rest[1] or rest[0].split("/")[0].endswith("ed")):
            rest[1] = f"{rest[1]}/{rest[0]}".strip("/")
        for form, spellings in zip(_FORMS.get(part, ()), (lemma, *rest), strict=False):
            for word in spellings.split("/") if spellings else ():
                lemmas[word].setdefault(form, lemma)
                words.setdefault((lemma, form), word)
    return dict(lemmas), words


def forms_of(word: str) -> dict[str, str]:
    """Return the forms that a word can be, each with its lemma.

    >>> forms_of("went")
    {'PAST': 'go'}
    """
    return _inflections()[0].get(word, {})


def inflect(lemma: str, form: str) -> str | None:
    return _inflections()[1].get((lemma, form))


@cache
def dictionary() -> frozenset[str]:
    """Return the words that are spelt right, in American or British English."""
    listed = _file("symspellpy", "frequency_dictionary_en_82_765.txt").read_text("utf-8-sig")
    return frozenset(listed.split()[::2])


def is_name(word: str) -> bool:
    """Say whether a word of the dictionary, which is all in lower case, may be only a name."""
    is_ordinary = zipf(word) >= _COMMONER_THAN_NAMES or _ORDINARY_ENDING.search(word)
    return not forms_of(word) and (not is_ordinary or bool(forms_of(word.title())))


@cache
def _pairs() -> dict[str, str]:
    path = _file("symspellpy", "frequency_bigramdictionary_en_243_342.txt")
    return dict(line.rsplit(" ", 1) for line in path.read_text("utf-8-sig").splitlines())


def pair_zipf(first: str, second: str) -> float:
    """Return how common two words are in a row, on the Zipf scale, or 0 if they are not listed."""
    count = _pairs().get(f"{first} {second}")
    return math.log10(int(count)) - _PAIRS_TO_ZIPF if count else 0


def affinity(first: str, second: str) -> float:
    """Return the log of how much more often one word follows another than it would by chance."""
    if "'" in first + second or not (zipf(first) and zipf(second)):
        return 0
    by_chance = zipf(first) + zipf(second) - 9
    if listed := pair_zipf(first, second):
        return listed - by_chance
    return min(_RAREST_PAIR - 0.5 - by_chance, 0)
