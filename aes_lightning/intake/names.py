"""People's names: comparing their spellings, finding one in a file's name, and hiding one."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import permutations

from aes_lightning.core.essay import Essay
from aes_lightning.text.prose.lines import is_inflected

EXTENSION = re.compile(r"\.(docx?|txt|md|pdf|odt|rtf|html?|pages|jpe?g|png)$", re.IGNORECASE)
DASH = re.compile(" [-\u2013\u2014] ")

_MOST_WORDS = 8
_LATIN_LETTER = re.compile(
    r"LATIN SMALL (LETTER|LIGATURE) (DOTLESS |OPEN )?(?P<plain>[A-Z]{1,2})( WITH .*| BAR)?"
)
# Unicode names these after no plain letter.
_SPELT_AS = {"þ": "th", "ð": "d", "ŋ": "n"}
_AFTER_A_NAME = re.compile(r"(jr|sr|ii|iii|iv)\.?", re.IGNORECASE)

# What people add to their name or number when they name a file.
_FILLER = re.compile(r"(essay|assignment|paper|final|draft|submission|homework|task)\d*|v\d")
_TITLE_WORDS = frozenset({"and", "are", "how", "is", "of", "our", "should", "the", "what", "why"})
# What programs and students call a file, among the words that have no plural to know them by.
_ANY_FILES_WORD = re.compile(
    r"(untitled|doc(ument)?|img|scan|copy|story|my|new|english|coursework|writing|research"
    r"|persuasive|argumentative|narrative|descriptive|expository|creative|revised"
    r"|aufsatz|dokument|documento|ensayo|ensaio|redacao|redaccion|redaction|essai|opstel|作文)\d*"
)

# The ends of an essay, in characters, where its heading and its signature may name its writer.
_HEAD, _FOOT = 100, 60

HIDDEN_NAME = "[name]"
_WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f]|['\u2019](?!s\b))*")
_WITHIN_A_NAME = re.compile(r"[.,]?\s{0,3}|-")
_SIGNATURE = re.compile(r"(?:[,\n]|\s[-\u2013\u2014~])\s*(?P<name>[^,\n\d]+?)[\s.!]*\Z")


def name_words(name: str) -> list[str]:
    """Split a name into words, without case or accents, which names of files often lose."""
    plain = re.sub("[\u0300-\u036f'\u2019]", "", unicodedata.normalize("NFKD", name[:300]))
    return "".join(map(_plain_letter, plain.casefold())).split()


@lru_cache(maxsize=4096)
def _plain_letter(character: str) -> str:
    """Give `l` for `ł`, which has no accent to take off, by what Unicode calls it."""
    if latin := _LATIN_LETTER.fullmatch(unicodedata.name(character, "")):
        return latin["plain"].lower()
    is_in_a_word = unicodedata.category(character)[0] in "LMN"
    return _SPELT_AS.get(character, character) if is_in_a_word else " "


def spellings(name: str) -> set[str]:
    """List a name's spellings: `Mary Ann Smith` is `Smith, Mary Ann` and `smithmaryann` too."""
    words = name_words(name)
    return {"".join(words[n:] + words[:n]) for n in range(min(len(words), _MOST_WORDS))}


def may_be_one(name: str, other: str) -> bool:
    """Tell whether two names can be one student's.

    Every word of the shorter name must be in the longer, whole or cut short, and one whole.
    So Sam Lee may be Samuel J. Lee, and is not Ann Lee.
    """
    words, others = sorted((name_words(either)[:_MOST_WORDS] for either in (name, other)), key=len)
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
        word in others or any(_begin_alike(word, other_word) for other_word in unshared)
        for word in words
    )


def share_a_word(name: str, other: str) -> bool:
    words, others = name_words(name), name_words(other)
    if len(words) == 1 and any(part in words[0] for part in others if len(part) > 1):
        return True
    return may_be_one(name, other) or not set(words).isdisjoint(others)


def _begin_alike(word: str, other: str) -> bool:
    return word.startswith(other) or other.startswith(word)


def first_name_first(name: str) -> str:
    """Turn `Smith, Jane` into `Jane Smith`."""
    parts = [part.strip() for part in name.split(",")]
    is_reversed = len(parts) == 2 and not _AFTER_A_NAME.fullmatch(parts[1])
    return " ".join(reversed(parts)).strip() if is_reversed else name


def is_no_name(text: str) -> bool:
    words = without_filler(text).split()
    return not words or not _TITLE_WORDS.isdisjoint(words)


def without_filler(name: str) -> str:
    words = name_words(name)
    kept = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if not _FILLER.fullmatch(word)
        and not (_FILLER.fullmatch(before) and word.isdigit() and len(word) <= 2)
    ]
    return " ".join(kept)


def names_in_path(essay: Essay) -> list[str]:
    """List the parts of a document's path that may be its writer's name or id, and no title."""
    parts = [p for step in EXTENSION.sub("", essay.id).split("/") for p in DASH.split(step)]
    in_text = set(_WORD.findall(essay.text[_HEAD:-_FOOT].casefold()))
    found = []
    for part in parts:
        words = without_filler(part).split()
        # A camera or a scanner numbers its files.
        is_numbered = any(map(_ANY_FILES_WORD.fullmatch, words))
        telling = [
            word
            for word in words
            if not _ANY_FILES_WORD.fullmatch(word)
            and ((_is_an_id(word) and not is_numbered) or _is_a_name(word, in_text))
        ]
        if telling and not is_no_name(part):
            found.append(" ".join(words))
    return found


def _is_an_id(word: str) -> bool:
    return bool(re.search(r"\d{3}|[^\W\d]\d\d", word)) and not re.fullmatch(r"20[1-4]\d", word)


def _is_a_name(word: str, in_text: Collection[str]) -> bool:
    return len(word) > 1 and word.isalpha() and word not in in_text and not is_inflected(word)


def without_name(text: str, essay: Essay, known_as: str = "") -> str:
    """Hide the writer's name in an essay's text, for grading. `known_as` is a gradebook's."""
    for start, end in reversed(places_of_name(text, essay, known_as)):
        text = text[:start] + HIDDEN_NAME + text[end:]
    return text


def places_of_name(text: str, essay: Essay, known_as: str = "") -> list[tuple[int, int]]:
    """Find the writer's name in an essay's text.

    A whole name counts anywhere. A part of one may be any word, and a file's name a title, so
    those count only in a signature.
    """
    names = [name for name in (essay.name, known_as) if name]
    found = [place for name in names for place in _places_of(name, text)]
    is_document = essay.origin.row is None and not essay.origin.cells
    found += _signature(text, names + names_in_path(essay) if is_document else names)
    places: list[tuple[int, int]] = []
    for start, end in sorted(found):
        if places and start < places[-1][1]:
            start, end = places[-1][0], max(end, places.pop()[1])
        places.append((start, end))
    return places


def _signature(text: str, names: list[str]) -> list[tuple[int, int]]:
    """Find the last few words, if they stand apart and one is a part of a name."""
    signed = _SIGNATURE.search(text, max(0, len(text) - _FOOT))
    if not signed:
        return []
    written, words = signed["name"].split(), name_words(signed["name"])
    is_part = [any(_is_part_of(word, name) for name in names) for word in words]
    is_capitalised = not any(word.islower() for word in written) and len(written) <= 4
    return [signed.span("name")] if any(is_part) and (is_capitalised or all(is_part)) else []


def _is_part_of(word: str, name: str) -> bool:
    words = name_words(name)
    if len(words) == 1 and len(word) > 1:
        return words[0].startswith(word) or words[0].endswith(word)
    return word in words and len(word) > 1


def _places_of(name: str, text: str) -> Iterator[tuple[int, int]]:
    """Find the runs of two or more words that spell the name, perhaps with middle initials."""
    whole, is_joined = spellings(name), len(name_words(name)) == 1
    words = list(_WORD.finditer(text))
    keys = ["".join(name_words(word[0])) for word in words]
    fits = [len(key) == 1 or any(key in spelling for spelling in whole) for key in keys]
    first = 0
    while first < len(words):
        found = last = first
        while fits[first] and last + 1 < min(len(words), first + _MOST_WORDS) and fits[last + 1]:
            last += 1
            if not _WITHIN_A_NAME.fullmatch(text, words[last - 1].end(), words[last].start()):
                break
            run = keys[first : last + 1]
            without_initials = [run[0], *(key for key in run[1:-1] if len(key) > 1), run[-1]]
            spelt = spellings(" ".join(run)) | spellings(" ".join(without_initials))
            # Mr Goodman's essay may be about a good man.
            is_plain = is_joined and (words[first][0].islower() or words[last][0].islower())
            if spelt & whole and not is_plain:
                found = last
        if found > first:
            yield words[first].start(), words[found].end()
        first = found + 1
