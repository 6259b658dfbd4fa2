"""The word that a misspelling stands for, where there is little doubt of it.

Each word nearby is scored by how common it is, how well it fits between its neighbours, and how
easy the slip is to make. All scores are logs to base ten.
"""

import re
from collections import defaultdict
from collections.abc import Container
from functools import cache, lru_cache
from itertools import product, starmap
from string import ascii_lowercase

from rapidfuzz import process
from rapidfuzz.distance import OSA

from aes_lightning.text.corrections.lexicon import (
    affinity,
    dictionary,
    forms_of,
    inflect,
    is_name,
    pair_zipf,
    zipf,
)
from aes_lightning.text.corrections.tokens import labels_of
from aes_lightning.text.languages import MISSPELT

_LONGEST_WORD = 25
# On the Zipf scale. No rarer word is suggested, and a commoner one is taken to be spelt right.
_FAMILIAR, _ESTABLISHED = 2.9, 3.75
# However rare a word is elsewhere, it is this common in a text that has it.
_IN_USE = 6
# The word that was meant must be commoner than the misspelling by the first. It must lead the next
# best by the second for each unit of the slip's cost.
_COMMONER, _LEAD = 1.5, 0.5
_LEAST_SCORE, _MOST_CANDIDATES, _CONTEXT_WEIGHT = 0.6, 12, 0.8
# A slip no dearer than this is one of the usual ones, such as a doubled letter or a wrong vowel.
_USUAL_SLIP, _COST_PER_LETTER = 1.8, 0.62

_VOWELS = "aeiouy"
_ALIKE = {"cs", "ck", "sz", "gj", "fv", "mn", "dt", "bp", "ct", "st", "cq", "kq", "sx", "uw", "bv"}
_PREFIX = re.compile("un|non|re|pre|anti|mis|over|under|sub|super|inter|multi|micro|co|de|cyber")
_SUFFIX = re.compile(r"(?:ness|less|ish|able|like|ful|ers?|ists?|isms?|y|ly|ed|ing|s)\Z")
_JOINED_BY_MISTAKE = re.compile(
    "a|in|of|to|the|at|as|for|is|it|you|my|and|each|every|even|no|all|some|that|thank|high|more"
)
# A writer who sounds an ending meant it, however it is spelt.
_ENDINGS = {"s": ("s", "se", "ce", "x", "ze"), "ed": ("d", "de", "t"), "ing": ("ing", "in")}
# Each turns a spelling of one country into another's.
_VARIANTS = (
    ("our", "or"),
    ("is(?=e|ing|ation|abl)", "iz"),
    ("ys(?=e|ing)", "yz"),
    ("(?<=[tb])re(?=s?$)", "er"),
    ("(?<=[a-z]{3}[aeo])ll(?=ed|ing|er|or)", "l"),
    ("[ao]e(?=[a-z]{3})", "e"),
)


def respelling(
    word: str, before: str, after: str, used: Container[str], *, may_be_name: bool
) -> str | None:
    """Return the word that was meant. There is none if `word` may be right, or if two would do.

    `used` has the words of the same text, which are likelier than others.
    """
    if not _candidates(word) or (before and before + word in dictionary()):
        return None
    if len(after) > 2 and word + after in dictionary():  # It is half of a word.
        return None
    if word.endswith("s") and "NOUN" in forms_of(word[:-1]) and "NOUN" in labels_of(after):
        return None  # It may lack an apostrophe, as in "the childs life".
    scores = []
    for candidate, cost in _candidates(word):
        first, *rest = candidate.split()
        fit = affinity(before, first) + affinity(rest[0] if rest else first, after)
        commonness = pair_zipf(first, rest[0]) if rest else zipf(candidate)
        if candidate in used:
            commonness = max(commonness, _IN_USE)
        scores.append((commonness - cost + _CONTEXT_WEIGHT * fit, candidate, cost, fit))
    (score, best, cost, fit), *others = sorted(scores, reverse=True)
    if score < _LEAST_SCORE or (others and score - others[0][0] < _LEAD * max(cost, _USUAL_SLIP)):
        return None
    if " " in best:
        return None if may_be_name and pair_zipf(*best.split()) < 4.5 else best
    return best if _is_likely_slip(word, best, cost, fit, may_be_name) else None


def _is_likely_slip(word: str, meant: str, cost: float, fit: float, may_be_name: bool) -> bool:
    """Say whether a slip explains a word better than its being a name or a rare word does."""
    if zipf(meant) < _FAMILIAR or cost > _COST_PER_LETTER * len(word) or is_name(meant):
        return False
    # A slip cannot account for a spelling that many more people use than would make that slip.
    if zipf(word) and zipf(meant) + min(fit, 0) - zipf(word) < max(cost, _COMMONER):
        return False
    if cost > _USUAL_SLIP and (may_be_name or _is_well_formed(word)):
        return False
    if may_be_name or len(word) == 3:
        is_like_name = len(word) < 5 or (len(word) < 7 and zipf(word) > 2)
        return zipf(meant) >= (5.5 if len(word) == 3 else 4.3) and not (
            may_be_name and is_like_name
        )
    return True


@lru_cache(maxsize=1 << 14)
def _candidates(word: str) -> tuple[tuple[str, float], ...]:
    """Return what a word may stand for, each with the cost of the slip, or none if it is right."""
    if not (2 < len(word) <= _LONGEST_WORD and word.isascii() and word.isalpha()) or _is_word(word):
        return ()
    costs = {other: _cost(word, other) for other in _near(word)}
    for cut in range(1, len(word) - 1):
        first, second = word[:cut], word[cut:]
        if pair_zipf(first, second) > max(3.5, zipf(word) + 1):
            costs[f"{first} {second}"] = 1.5 if _JOINED_BY_MISTAKE.fullmatch(first) else 4
    return tuple((costs | dict.fromkeys(_irregular_forms(word), 1.2)).items())


def _irregular_forms(word: str) -> list[str]:
    """Return the forms of a word that was given a regular ending, as "taked" and "familys" were."""
    if word.endswith("ed"):
        tried = product((word[:-2], word[:-1]), ("PAST", "PARTICIPLE"))
    elif word.endswith("s"):
        tried = product((word[:-1],), ("PLURAL", "THIRD"))
    else:
        return []
    return list(filter(None, starmap(inflect, tried)))


def _is_word(word: str) -> bool:
    if word in dictionary() or max(zipf(word), zipf(f"{word}'t")) >= _ESTABLISHED:
        return True
    # The list of forms has some that no one would write, such as "familys".
    if word in forms_of(word).values():
        return True
    stem = word.removesuffix("s")
    if stem in dictionary() and zipf(word) > max(zipf(stem) - 1.2, 0):
        return True
    # A term that the dictionary lacks has a plural in proportion, as a misspelling seldom has.
    rarer, commoner = sorted((zipf(stem), zipf(f"{stem}s")))
    if rarer > MISSPELT and commoner - rarer < 0.5:
        return True
    variants = (re.sub(ours, theirs, word) for ours, theirs in _VARIANTS)
    return bool(zipf(word)) and any(
        other in dictionary() and zipf(other) < zipf(word) + 1.7 for other in variants
    )


def _is_well_formed(word: str) -> bool:
    """Say whether a word is made of known parts, as a new or technical one may be."""
    stems = [_SUFFIX.sub("", word)] if zipf(word) else []
    if prefix := _PREFIX.match(word):
        stems.append(word[prefix.end() :])
    if any(len(stem) > 3 and stem in dictionary() for stem in stems):
        return True
    cuts = range(4, len(word) - 3)
    return any(forms_of(word[:cut]) and forms_of(word[cut:]) for cut in cuts)


def _near(word: str) -> list[str]:
    """Return the likeliest words within a few edits. Writers seldom get the first sound wrong."""
    most = 1 if len(word) < 4 else 2 if len(word) < 8 else 3
    starts = {*word[:2], *(c for c in ascii_lowercase if _cost_of_swap(word[0], c) <= _USUAL_SLIP)}
    edits = {letter + word: 1 for letter in ascii_lowercase if letter + word in dictionary()}
    for key in product(starts, range(len(word) - most, len(word) + most + 1)):
        words = _by_start_and_length().get(key, ())
        found = process.extract(word, words, scorer=OSA.distance, score_cutoff=most, limit=None)
        edits |= {other: count for other, count, _ in found}
    return sorted(edits, key=lambda other: (2 * edits[other] - zipf(other), other))[
        :_MOST_CANDIDATES
    ]


@cache
def _by_start_and_length() -> dict[tuple[str, int], list[str]]:
    words = defaultdict(list)
    for word in dictionary():
        if word.isalpha() and zipf(word) > 2:
            words[word[0], len(word)].append(word)
    return words


def _cost(written: str, meant: str) -> float:
    """Return how unlikely it is that one word is written for another, by the cheapest edits."""
    extra = [_cost_of_letter(written, place) + 0.4 for place in range(len(written))]
    missing = [_cost_of_letter(meant, place) for place in range(len(meant))]
    rows = [[0.0]]
    for cost in missing:
        rows[0].append(rows[0][-1] + cost)
    for i, letter in enumerate(written):
        above = rows[-1]
        row = [above[0] + extra[i]]
        for j, other in enumerate(meant):
            swapped = above[j] + (0 if letter == other else _cost_of_swap(letter, other))
            best = min(swapped, above[j + 1] + extra[i], row[j] + missing[j])
            if i and j and letter == meant[j - 1] and other == written[i - 1]:
                best = min(best, rows[-2][j - 1] + 1.3)
            row.append(best)
        rows.append(row)
    loses_ending = any(written.endswith(a) and not meant.endswith(b) for a, b in _ENDINGS.items())
    return rows[-1][-1] + (0.8 if written[0] != meant[0] else 0) + (1 if loses_ending else 0)


def _cost_of_letter(word: str, place: int) -> float:
    if place and word[place] == word[place - 1]:
        return 0.8
    return 1.4 if word[place] in _VOWELS else 1.8


@cache
def _cost_of_swap(letter: str, other: str) -> float:
    if letter in _VOWELS and other in _VOWELS:
        return 1.5
    return 1.8 if letter + other in _ALIKE or other + letter in _ALIKE else 3
