"""A text's lines: what their words suggest, and joining wrapped ones into paragraphs."""

import re
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import wordfreq

_SENTENCE_END = re.compile("[.!?\u3002\u061f\u2026][\"')\\]\u300d\u300f]{0,3}$")

# Chinese, Japanese, Thai and Lao, which put no space between words.
UNSPACED = re.compile("[\u0e00-\u0eff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff]")
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")

_LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt", "ru")
_COMPOUNDS_WITHOUT_HYPHENS = ("de", "nl")
_HYPHENATED_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
# As in "first- and second-year".
_CONJUNCTIONS = ("and", "or", "und", "oder", "bzw", "ou")
# Word lists have these as words, since they count the halves of split ones.
_SPLIT_ENDINGS = re.compile(
    "able|al|ed|en|er|ers|es|est|ful|ing|ings|ist|less|ly|ment|ness|tion|ty"
)
_PREFIXES = ("con", "de", "dis", "en", "im", "in", "mis", "un")
# Nearly any two or three letters are in a word list, so a short word must be a common one.
_LEAST_FREQUENCY = {1: 1e-4, 2: 1e-4, 3: 2e-5}

# In characters.
_SHORTEST_ESSAY = 100
# Verse is seldom this wide, so a longer line that stops in mid-sentence was wrapped.
_WIDER_THAN_VERSE = 55
_NARROWEST, _WIDEST = 15, 200
_MOST_PASSES = 5
_LETTERS = re.compile(r"[^\W\d_]*")
_HYPHENS = "-\u2010"


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# What stays in lower case in a name or a title.
_PARTICLES = _set_of(
    "a an and as at by for from in into of on or the to vs with about al bin da das de del den der "
    "di do dos du e el em et la le und van von y"
)
_FIRST_PERSON = _set_of("i i'm i'll i've i'd me my myself ich mich mir eu")
_PERSONAL = _FIRST_PERSON | _set_of("you your you're")
_VERBS_AND_PRONOUNS = _set_of(
    "am is are was were be been has have had does did don't can't can could should would it's "
    "we they she it him them this that not because ist sind nicht wir não é"
)
_INFLECTIONS = ("s", "es", "ed", "d", "ing", "ly", "al", "ful")


class Line(NamedTuple):
    """A line that is not blank, with single spaces."""

    text: str
    after_blank: bool = False
    starts_page: bool = False


def lines_of(text: str) -> list[Line]:
    """Split cleaned text into lines. A form feed starts a page."""
    lines = []
    for page in text.split("\f"):
        after_blank, starts_page = False, True
        for line in page.split("\n"):
            if words := line.split():
                lines.append(Line(" ".join(words), after_blank, starts_page))
                starts_page = False
            after_blank = not words
    return lines


def is_essay_length(lines: list[Line]) -> bool:
    """Say whether there is so much text that a date, a name or a count beside it is no answer."""
    # No line is empty, so further lines need not be counted.
    return sum(len(line.text) for line in lines[:_SHORTEST_ESSAY]) >= _SHORTEST_ESSAY


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-4:]))


def words_of(text: str) -> list[str]:
    """Return the words made of letters. In a script without spaces, two characters are a word."""
    return [
        part
        for word in _WORD.findall(text)
        for part in (re.findall("..?", word) if UNSPACED.search(word) else [word])
    ]


def uncapitalised(text: str) -> list[str]:
    """Return the words that a title or a name would have begun with a capital."""
    return [word for word in words_of(text) if not word[0].isupper() and word not in _PARTICLES]


def is_title_case(text: str) -> bool:
    return not text[:1].islower() and len(uncapitalised(text)) * 4 <= len(words_of(text))


def is_personal(text: str) -> bool:
    """Say whether the writer speaks of themself or to the reader. The initial `I.` does not."""
    return not _PERSONAL.isdisjoint(words_of(re.sub(r"\bI\.", "", text).casefold()))


def speaks_of_self(text: str) -> bool:
    return not _FIRST_PERSON.isdisjoint(words_of(text.casefold()))


def has_sentence_words(text: str) -> bool:
    """Say whether it has words that sentences need, and names and publishers do without."""
    return is_personal(text) or not _VERBS_AND_PRONOUNS.isdisjoint(words_of(text.casefold()))


def could_be_name(text: str, essay: str) -> bool:
    """Say whether this is two to four capitalised words, and not ordinary ones from the essay."""
    words = {word.casefold() for word in words_of(text) if len(word) > 1}
    has_form_of_name = (
        2 <= len(text.split()) <= 4
        and all(letter.isalpha() or letter in " .,'-" for letter in text)
        and text[0].isupper()
        and text[-1].isalpha()
        and not uncapitalised(text)
        and not has_sentence_words(text)
        and words.isdisjoint({"the", "of", "and", "in", "for", "to", "on", "or"})
    )
    if not has_form_of_name:
        return False
    stems = {word.removesuffix("s") for word in words_of(essay)}
    new_words = {word for word in words if word.removesuffix("s") not in stems}
    return new_words == words or not all(map(is_inflected, new_words))


def is_inflected(word: str) -> bool:
    """Say whether a word has a form nearly as common as itself (`attitudes`). A name has none."""
    frequencies = _frequencies("en")
    forms = [word + ending for ending in _INFLECTIONS]
    forms += [
        word.removesuffix(end) + e for end in _INFLECTIONS if word.endswith(end) for e in ("", "e")
    ]
    return (
        len(word) > 3
        and word in frequencies
        and any(frequencies.get(form, 0) * 15 > frequencies[word] for form in forms if form != word)
    )


def paragraphs_of(lines: list[Line]) -> list[str]:
    """Join lines into paragraphs, in a form that would be read as the same paragraphs again."""
    for _ in range(_MOST_PASSES):
        joined = [Line(paragraph) for paragraph in join_wrapped(lines, wrap_width(lines))]
        if joined == lines:
            break
        lines = joined
    return [line.text for line in lines]


def wrap_width(lines: list[Line]) -> int | None:
    """Return the usual length of a full line, or None if the lines do not look wrapped."""
    unfinished = [
        (line.text, following.text)
        for line, following in pairwise(lines)
        if (line.text[-1].isalnum() or _is_split(line.text)) and not following.after_blank
    ]
    running_on = [pair for pair in unfinished if not pair[1][0].isupper() or pair[1].isupper()]
    if not running_on:
        return None
    lengths = sorted(len(line) for line, _ in running_on)
    width = lengths[len(lengths) * 3 // 4]
    too_long = sum(len(line.text) > 1.25 * width for line in lines)
    if too_long * 4 > len(running_on):
        return None
    # A Chinese character is as wide as two letters.
    columns = width * (2 if UNSPACED.search(running_on[0][0]) else 1)
    if columns >= _WIDER_THAN_VERSE:
        full = sum(_length_with_next_word(*pair) > 0.8 * width for pair in running_on)
        return width if columns <= _WIDEST and full >= 0.6 * len(running_on) else None
    # Narrow lines may be verse, unless each was ended just where its next word would not fit.
    full = sum(_length_with_next_word(*pair) > lengths[-1] for pair in running_on)
    is_wrapped = full >= max(2, 0.85 * len(running_on), 0.3 * len(unfinished))
    return width if width >= _NARROWEST and is_wrapped else None


def join_wrapped(lines: list[Line], width: int | None) -> list[str]:
    """Join, in one pass, the lines that were wrapped at `width`, or plainly run on."""
    hyphens = _Hyphens([line.text for line in lines])
    # Where nothing else parts paragraphs, a sentence that ends near the margin may end one.
    margin = 0.8 if any(line.after_blank for line in lines) else 0.95
    parts = [line.text for line in lines[:1]]
    for line, following in pairwise(lines):
        if _runs_on(line.text, following, width, margin):
            parts[-1:] = _join_pair(parts[-1], following.text, hyphens)
        else:
            parts += ["\n", following.text]
    return "".join(parts).split("\n") if parts else []


class _Hyphens:
    """A judge of one essay's split words, by its own spelling and then by its language's."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines

    def between(self, left: str, right: str) -> str:
        """Return what belongs between the letters before a line's last hyphen and those after."""
        if right[0].isupper() and not (left.isupper() and right.isupper()):
            return "-"
        left, right = left.casefold(), right.casefold()
        if f"{left}-{right}" in self._spellings:
            return "-"
        if left + right in self._spellings or left + right in _frequencies(self._language):
            return ""
        if right in _CONJUNCTIONS and self._is_word(left):
            return "- "
        if self._language in _COMPOUNDS_WITHOUT_HYPHENS:
            return "- " if right in _CONJUNCTIONS else ""
        if _SPLIT_ENDINGS.fullmatch(right) or left in _PREFIXES:
            return ""
        return "-" if self._is_word(left) and self._is_word(right) else ""

    def _is_word(self, word: str) -> bool:
        return _frequencies(self._language).get(word, 0) > _LEAST_FREQUENCY.get(len(word), 0)

    @cached_property
    def _spellings(self) -> set[str]:
        return set(_HYPHENATED_WORD.findall(" ".join(self._lines).casefold()))

    @cached_property
    def _language(self) -> str:
        def known(language: str) -> int:
            return len(_frequencies(language).keys() & self._spellings)

        # Most essays are English, and then no other list need be loaded.
        return "en" if known("en") > 0.8 * len(self._spellings) else max(_LANGUAGES, key=known)


def _frequencies(language: str) -> Mapping[str, float]:
    return wordfreq.get_frequency_dict(language, "small")


def _runs_on(line: str, following: Line, width: int | None, margin: float) -> bool:
    in_mid_sentence = following.text[0].islower() and not ends_sentence(line)
    if in_mid_sentence and (len(line) >= _WIDER_THAN_VERSE or _is_split(line)):
        return True
    if _is_split(line) and _WIDER_THAN_VERSE <= len(line) <= _WIDEST and not following.after_blank:
        return True
    if width is None or following.after_blank or len(line) > 1.4 * width:
        return False
    # Characters of one width fill a line exactly.
    share = (1 if UNSPACED.search(line) else margin) if ends_sentence(line) else 0.8
    return _length_with_next_word(line, following.text) > share * width


def _length_with_next_word(line: str, following: str) -> int:
    word = following.partition(" ")[0]
    return len(line) + 1 + (1 if UNSPACED.search(word) else len(word))


def _is_split(line: str) -> bool:
    return line[-1] in _HYPHENS and line[-2:-1].isalpha()


def _join_pair(line: str, following: str, hyphens: _Hyphens) -> list[str]:
    """Return the two lines, with whatever the line break stood for between them."""
    if UNSPACED.search(line[-8:] + following[:8]):
        between_words = (line[-1] + following[0]).isascii() and (line[-1] + following[0]).isalpha()
        return [line, " " if between_words else "", following]
    if _is_split(line):
        if following[0] == "-":  # Portuguese repeats a real hyphen on the next line.
            return [line[:-1], following]
        left, right = _first_letters(line[-2::-1])[::-1], _first_letters(following)
        if left and right:
            return [line[:-1], hyphens.between(left, right).replace("-", line[-1]), following]
    # A line may also break after a dash or a slash that has no space on either side.
    stem = line.rstrip("-\u2010\u2013\u2014/")
    is_attached = stem != line and stem[-1:].isalnum() and following[0].isalnum()
    return [line, "" if is_attached and "://" not in line[-200:] else " ", following]


def _first_letters(text: str) -> str:
    match = _LETTERS.match(text)
    return match[0] if match else ""
