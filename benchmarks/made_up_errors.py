"""Errors of the kinds that learners make, put into clean text for the detector to learn from."""

import re
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from aes_lightning.text.languages import ENGLISH, language_for

KINDS = ("grammar", "spelling", "punctuation")
_PIECE = re.compile(r"\s*(?:@?\w+(?:['-]\w+)*|\S)")
_zipf = language_for(ENGLISH).zipf


def _groups(text: str) -> dict[str, list[str]]:
    """Give each word the others in its groups, which commas part."""
    others: dict[str, list[str]] = {}
    for group in map(str.split, text.split(",")):
        for word in group:
            others.setdefault(word, []).extend(other for other in group if other != word)
    return others


_ARTICLES = ("the", "the", "a", "an")
_PREPOSITIONS = ("in", "on", "at", "to", "for", "of", "with", "about", "from", "by")
_HELPERS = ("is", "are", "was", "were", "be", "have", "has", "do", "does", "will", "would", "can")
_SUBJECTS = ("it", "i", "they", "you", "he", "she", "we", "there", "that", "who")
_SMALL = {*_ARTICLES, *_PREPOSITIONS, *_HELPERS, *_SUBJECTS}
_FORMS = _groups(
    """is are be, is are, was were, am is are, been be being, has have having, has have, had have,
    do does doing, did do done, don't doesn't not no, didn't don't, isn't aren't, wasn't weren't,
    go goes went going gone, get gets got getting, make makes made making, take takes took taken,
    give gives gave given, see sees saw seen, say says said, think thinks thought, know knew known,
    come comes came, feel feels felt, find found, tell told, keep kept, leave left, buy bought,
    become became, begin began, bring brought, choose chose choice, eat ate, grow grew, build built,
    teach taught, spend spent, write wrote written, run ran, lose lost, meet met, pay paid,
    this these, that those, a an, much many, less few, other others another, every all, good well,
    better best good, more most, person people peoples, child children childrens, life lives live,
    man men, woman women, i me my, he him his, she her, they them their, we us our, you your,
    it they, its their, who which what, that what, myself me, themselves theirself themself,
    can could, will would, some any, very too, there it, because why, as like, make do, say tell"""
)
_CONFUSED = _groups(
    """their there they're, your you're, its it's, to too, then than, were where, know now no,
    lose loose, affect effect, accept except, whether weather, write right, here hear, of off,
    think thing, things thinks, want went, with whit, they the, though thought through, an and,
    from form, quite quiet, our are, which witch, new knew, been being, leave live, feel fill,
    this these, by buy, would will, one on, believe belief, advice advise, whole hole,
    sense since"""
)
_ENDINGS = [
    ("", "s", "ed", "ing"),
    ("e", "es", "ed", "ing"),
    ("y", "ies", "ied", "ying"),
    ("", "es"),
    ("", "ly", "ness", "ful", "ment", "er", "al", "ion"),
    ("t", "ce"),
    ("e", "ion", "ive"),
    ("y", "ily", "iness"),
    ("le", "ility", "ly"),
]
_SOUNDS = _groups("a e, e i, i y, o u, c s, c k, s z, ie ei, ea ee, ou o, ph f, m n, t d, th t")


class Error(NamedTuple):
    start: int
    end: int
    kind: str


Change = Callable[[str, str, Random], list[str] | None]
"""From a word in lower case and the next, to what stands in its place. None if it does not suit."""


def _other_form(word: str, _: str, random: Random) -> list[str] | None:
    return [random.choice(_FORMS[word])] if word in _FORMS else None


def _other_ending(word: str, _: str, random: Random) -> list[str] | None:
    if word in _SMALL or word in _FORMS or not word.isalpha():
        return None
    forms = [
        stem + other
        for endings in _ENDINGS
        for ending in endings
        if word.endswith(ending) and len(stem := word.removesuffix(ending)) > 2
        for other in endings
        if other != ending and _zipf(stem + other) > max(2.8, _zipf(word) - 1.6)
    ]
    # Learners leave an ending off more often than they add one.
    weights = [3 if len(form) < len(word) else 1 for form in forms]
    return random.choices(forms, weights) if forms else None


def _other_preposition(word: str, _: str, random: Random) -> list[str] | None:
    others = [other for other in _PREPOSITIONS if other != word]
    return [random.choice(others)] if word in _PREPOSITIONS else None


def _left_out(word: str, following: str, _: Random) -> list[str] | None:
    return [] if word in _SMALL and following.isalpha() else None


def _put_in(word: str, following: str, random: Random) -> list[str] | None:
    extra = random.choice(
        random.choice([_ARTICLES, _PREPOSITIONS, _HELPERS[:6], _SUBJECTS, ["to"]])
    )
    return [word, extra] if word.isalpha() and following.isalpha() else None


def _confused(word: str, _: str, random: Random) -> list[str] | None:
    return [random.choice(_CONFUSED[word])] if word in _CONFUSED else None


def _misspelt(word: str, _: str, random: Random) -> list[str] | None:
    if "'" in word:
        return [word.replace("'", "")]
    if len(word) < 4 or not word.isalpha():
        return None
    at = random.randrange(1, len(word) - 1)
    head, tail = word[:at], word[at:]
    slips = [head + tail[1:], head + tail[0] + tail, head + tail[1] + tail[0] + tail[2:]]
    for sound, others in _SOUNDS.items():
        if tail.startswith(sound):
            slips += [head + random.choice(others) + tail.removeprefix(sound)] * 2
    slip = random.choice(slips)
    return None if slip == word else [slip]


def _other_mark(word: str, following: str, random: Random) -> list[str] | None:
    if not following.isalpha():
        return None
    return {",": random.choice([[], [], ["."]]), ".": random.choice([[], [], [","]])}.get(word)


def _stray_mark(word: str, following: str, random: Random) -> list[str] | None:
    return [word, random.choice(",,.")] if word.isalpha() and following.isalpha() else None


# Each change's kind, and its odds on a word that it suits.
_CHANGES: list[tuple[Change, str, float]] = [
    (_other_form, "grammar", 1.2),
    (_other_ending, "grammar", 1.6),
    (_other_preposition, "grammar", 1.0),
    (_left_out, "grammar", 0.9),
    (_put_in, "grammar", 0.2),
    (_confused, "spelling", 0.4),
    (_misspelt, "spelling", 0.3),
    (_other_mark, "punctuation", 2.0),
    (_stray_mark, "punctuation", 0.06),
]
_SWAP, _OTHER_CASE = 0.1, 0.05


def with_errors(text: str, rate: float, random: Random) -> tuple[str, list[Error]]:
    """Change about `rate` of the words. What is left out is marked on the word that follows it."""
    pieces, result, errors = _PIECE.findall(text), "", []
    owed = None
    for place in range(len(pieces)):
        piece, kind = pieces[place], None
        word, following = piece.strip(), "".join(pieces[place + 1 : place + 2]).strip()
        start, written = len(result), piece
        if owed is None and not word.startswith("@"):
            if changed := _changed(word, following, rate, random):
                words, kind = changed
                written = _spaced(words, piece)
                if words[:1] == [word]:
                    start += len(piece)
            elif word.islower() and following.islower() and random.random() < rate * _SWAP:
                written, kind = pieces[place + 1], "grammar"
                pieces[place + 1] = piece
            elif word.isalpha() and random.random() < rate * (1 if word.istitle() else _OTHER_CASE):
                written, kind = piece.lower() if word.istitle() else piece.title(), "punctuation"
        elif owed == "punctuation" and word != "I" and word.istitle() and random.random() < 0.85:
            written = piece.lower()
        result += written
        if written and (found := kind or owed):
            errors.append(Error(start, len(result), found))
        owed = None if written else kind
    return result, errors


def _changed(
    word: str, following: str, rate: float, random: Random
) -> tuple[list[str], str] | None:
    for change, kind, odds in _CHANGES:
        if random.random() < rate * odds:
            words = change(word.lower(), following.lower(), random)
            if words is not None:
                return [_in_case_of(word, new) for new in words[:1]] + words[1:], kind
    return None


def _in_case_of(word: str, new: str) -> str:
    if new == word.lower():
        return word
    return new.capitalize() if new == "i" or (word[0].isupper() and word != "I") else new


def _spaced(words: Sequence[str], piece: str) -> str:
    written = "".join(word if word in ",." else f" {word}" for word in words)
    return written if piece[0].isspace() else written.lstrip()
