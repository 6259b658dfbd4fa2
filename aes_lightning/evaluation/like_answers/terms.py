"""An answer as a row of terms, each with the part that it plays in comparing answers."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import chain, pairwise
from typing import NamedTuple

from aes_lightning.core.rubric import Question
from aes_lightning.evaluation.like_answers import english
from aes_lightning.text.cleaning import clean_in_pieces
from aes_lightning.text.corrections.lexicon import forms_of
from aes_lightning.text.words import FULL_STOPS, JOINERS, MARKS, sentence_spans

_PAUSE = ","
_LETTER = r"[^\W\d_]"
_TWO_LETTERS = f"{_LETTER}{{2}}"
_TOKEN = re.compile(
    r"(?P<number>(?:(?<![\w.])\.)?\d++(?:[.,:]\d++)*+[!'\"]*+)"
    rf"|(?P<word>(?:[Ii]n-)?{_LETTER}(?:[\w{MARKS}]|[{JOINERS}](?={_LETTER}))*+)"
    rf"|(?P<pause>[.,;:?\u060c\u2022\u2026\u3001{FULL_STOPS}]|!(?!=)"
    rf"|(?:^|(?<={_TWO_LETTERS})\s)[-*\u2013\u2014]+\s(?={_TWO_LETTERS}))"
    # Hyphens and quotation marks are dropped, but not a minus or the prime of f'(x).
    rf"|(?<={_TWO_LETTERS})-(?={_TWO_LETTERS})|(?<!\b{_LETTER})'|[\"\u00a1\u00ab\u00bb\u00bf]"
    r"|(?P<sign>\S)"
)
_APOSTROPHES = str.maketrans("`\u00b4", "''")
_FORMULA = re.compile(r"[\d=+*/^<>]")
_IS_THE = {(verb, "the") for verb in ("is", "are", "was", "were")}
_BETWEEN_TERMS = english.LINKS | {_PAUSE}
_BRACKETS = frozenset("()[]")
# Genotypes, symbols and units, whose capitals matter: Bb, RRYY, CO, mA.
_CASED = re.compile(r"(?i:(?:([a-z])\1)+)|[A-Z]{2}|[A-Z]*[a-z]+[A-Z][A-Za-z]*")
# In characters. No two students word a longer answer alike, unless one is a copy.
_LONGEST = 1000
# An answer is read as English if this share of its words are, and of all the answers' words too.
_PLAINLY_ENGLISH = 0.75


class Part(IntEnum):
    """What a term does when two answers are compared."""

    FIXED = 0
    """Like answers have the same of these in the same order: numbers, labels and negations."""
    KEY = 1
    """Like answers both have it or both lack it, as with a word of the model answer."""
    PLAIN = 2
    """Any other word. Like answers may differ by a few."""
    FREE = 3
    """A word that only repeats what was asked, or says little. Adding it counts for nothing."""


class Term(NamedTuple):
    word: str
    part: Part


Terms = tuple[Term, ...]
_DONT_KNOW = (Term("I don't know", Part.KEY),)
AND = Term("and", Part.FREE)
"""It stands between the items of a list."""
_REPLY_NO = Term("no,", Part.FIXED)


def read_terms(texts: Sequence[str], question: Question) -> list[Terms]:
    """Read the answers to one question. An answer that is not in English is one fixed term."""
    tokens = {text: _tokens(text) for text in set(texts) if len(text.strip()) <= _LONGEST}
    reader = _EnglishReader(question, tokens.values())
    is_english = reader.is_english(chain.from_iterable(tokens.values()))
    is_about_form = english.ABOUT_FORM.search(question.task)

    def read(text: str) -> Terms:
        row = tokens.get(text)
        if row == []:
            return _DONT_KNOW if "?" in text else ()
        if row and _says_dont_know(row):
            return _DONT_KNOW
        if not row or is_about_form:
            return (Term(" ".join(text.split()), Part.FIXED),)
        if is_english and reader.is_english(row) and (terms := reader.terms(row)):
            return terms
        return _as_written(row)

    terms = {text: read(text) for text in set(texts)}
    return [terms[text] for text in texts]


def _tokens(text: str) -> list[str]:
    """Split a text into words, numbers, signs and pauses, with no pause at either end."""
    if not text.isascii():
        text = clean_in_pieces(text)
    is_formula = _FORMULA.search(text)
    tokens: list[str] = []
    for found in _TOKEN.finditer(text.translate(_APOSTROPHES)):
        if found.lastgroup == "pause" or (found[0] in _BRACKETS and not is_formula):
            if tokens and tokens[-1] != _PAUSE:
                tokens.append(_PAUSE)
        elif found.lastgroup:
            tokens.append(sys.intern(found[0]))
    if tokens[-1:] == [_PAUSE]:
        tokens.pop()
    is_shouted = text.isupper() and any(_is_word(t) and not _CASED.fullmatch(t) for t in tokens)
    return [token.lower() for token in tokens] if is_shouted and not is_formula else tokens


def _says_dont_know(tokens: list[str]) -> bool:
    words = (english.plain_form(token) for token in tokens if token != _PAUSE)
    return bool(english.DONT_KNOW.fullmatch(" ".join(words)))


def _as_written(tokens: list[str]) -> Terms:
    """Keep all but the capitals and spacing. A comma matters, as in "No, es metal"."""
    pairs = zip(["", *tokens], tokens, strict=False)
    words = (token if _keeps_case(token, before) else token.lower() for before, token in pairs)
    return (Term(" ".join(words), Part.FIXED),)


def _keeps_case(token: str, before: str) -> bool:
    is_unit = before[-1:].isdigit() and len(token) <= 2
    return is_unit or (token != "NO" and bool(_CASED.fullmatch(token)))


def _is_word(token: str) -> bool:
    return len(token) > 1 and token.replace("'", "").isalpha()


def _is_label(token: str) -> bool:
    return len(token) == 1 and token.isalpha()


class _EnglishReader:
    """Reads English answers, in the light of their question and of the words that they use."""

    def __init__(self, question: Question, answers: Iterable[list[str]]) -> None:
        task = _tokens(question.task)
        points = (point.text for point in question.points)
        right = _tokens(" . ".join([*question.model_answers, *points]))
        self._given = {english.plain_form(token) for token in task + right if _is_word(token)}
        # A question that has both B and b, as one on alleles does, means two things by them.
        labels = {token for token in task if _is_label(token)} - {"a", "I"}
        self._cased_labels = {label for label in labels if label.swapcase() in labels}

        used = set(chain.from_iterable(answers))
        words = {token: english.plain_form(token) for token in used if _is_word(token)}
        meant = english.respellings(words.values(), self._given)
        self._spelt = {token: meant.get(word, word) for token, word in words.items()}

        asked = _tokens(_what_is_asked(question.task))
        self._asked = [_stem(token) for token in asked]
        self._parts = (
            dict.fromkeys(_stems(right) - _stems(task), Part.KEY)
            | dict.fromkeys(_stems(asked) - _stems(_listed(asked, "and")), Part.FREE)
            | dict.fromkeys(_stems(_listed(asked, "or")), Part.KEY)
            | dict.fromkeys(english.LIGHT, Part.FREE)
        )
        named = english.PRONOUNS & self._given
        self._filler = english.FILLER | named if len(named) == 1 else english.FILLER
        self._terms: dict[str, Term] = {}

    def is_english(self, tokens: Iterable[str]) -> bool:
        known = [self._is_known(self._spelt[token]) for token in tokens if token in self._spelt]
        return sum(known) >= _PLAINLY_ENGLISH * len(known)

    def terms(self, tokens: list[str]) -> Terms:
        """Return an answer's terms, or none if it has only filler and light words."""
        tokens = self._subject_first(tokens)
        terms: list[Term] = []
        skipped: list[str] = []
        is_unit = False
        for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], _PAUSE], strict=False):
            word = self._spelt.get(token) or token.lower()
            if word == "because" and terms:
                terms = self._without_restating(terms)
            has_stated = bool(terms) and not _is_verdict(terms[-1])
            if word in _BETWEEN_TERMS or self._is_filler(word, before, token, after, has_stated):
                skipped.append(word)
                continue
            term = self._term(word, before, token, after)
            # What is denied, and what a number counts, are fixed too.
            is_denied = terms and terms[-1].word in english.NEGATIONS and _PAUSE not in skipped
            is_unit = is_unit and not skipped
            if is_denied or is_unit:
                term = Term(term.word, Part.FIXED)
            is_unit = is_unit or english.is_number(term.word)
            if english.is_passive(self._spelt.get(before, ""), word):
                term = Term(f"{term.word} (passive)", term.part)
            is_item = "and" in skipped or (before == _PAUSE and after in ("and", _PAUSE))
            if is_item and has_stated:
                terms.append(AND)
            links = (link for link in skipped if link in english.LINKS and (terms or link != "by"))
            terms += [*(Term(link, Part.FIXED) for link in links), term]
            skipped = []
        if all(term.word in english.LIGHT for term in terms):
            return ()
        return _without_repeated_choice(terms)

    def _subject_first(self, tokens: list[str]) -> list[str]:
        """Read "Lima is the capital" as "the capital is Lima", if the capital was asked for."""
        for place, pair in enumerate(pairwise(tokens)):
            if pair in _IS_THE:
                rest = tokens[place + 1 :]
                words = (_stem(token) for token in rest if token not in english.FILLER)
                is_asked = self._restates(words)
                return [*rest, tokens[place], *tokens[:place]] if is_asked else tokens
        return tokens

    def _without_restating(self, terms: list[Term]) -> list[Term]:
        """Drop what comes before a "because", if it only says the question again."""
        start = 1 if _is_verdict(terms[0]) else 0
        is_free = all(term.part == Part.FREE for term in terms[start:])
        words = (term.word for term in terms[start:] if term.word not in english.LIGHT)
        return terms[:start] if is_free and self._restates(words) else terms

    def _restates(self, words: Iterable[str]) -> bool:
        """Say whether all these words were in what was asked, and in this order."""
        asked = iter(self._asked)
        return all(word in asked for word in words)

    def _is_known(self, word: str) -> bool:
        return word in self._given or english.is_known(word)

    def _is_filler(self, word: str, before: str, token: str, after: str, has_stated: bool) -> bool:
        """Say whether a word is filler here, and not a label or a unit that is spelt like it."""
        if word in english.CAUSES:
            return not has_stated
        if word in ("one", "know"):
            return before.lower() in (("i",) if word == "know" else ("the", "this", "which"))
        if word not in self._filler or _CASED.fullmatch(token):
            return False
        following = self._spelt.get(after)
        if word == "a":
            if not following or (token == "A" and before not in ("", _PAUSE)):
                return after[0].isdigit() and token == "a"
            is_verb = "THIRD" in forms_of(following)
            return not is_verb and following not in english.FILLER | english.LINKS | {"not"}
        if word == "i" and len(token) == 1:
            return bool(following) and following not in ("is", "and", "or")
        is_after_number = before[-1:].isdigit() or before.lower() in english.DIGITS
        is_before_number = after[0].isdigit() or after.lower() in english.DIGITS
        is_between = (is_after_number and is_before_number) or (
            _is_label(before) and _is_label(after)
        )
        return word == "and" or not (is_between or (is_after_number and word in ("in", "am")))

    def _term(self, word: str, before: str, token: str, after: str) -> Term:
        if word == "no" and (after == _PAUSE or after.lower() in english.FILLER | english.LIGHT):
            return _REPLY_NO
        if _keeps_case(token, before) or token in self._cased_labels:
            return Term(token, Part.FIXED)
        if word not in self._terms:
            stem = english.stem(english.DIGITS.get(word, word))
            self._terms[word] = Term(stem, self._part(word, stem))
        return self._terms[word]

    def _part(self, word: str, stem: str) -> Part:
        # A word that we do not know may be a negation, misspelt or in another language.
        is_plain_word = _is_word(stem) and self._is_known(word)
        if not is_plain_word or word in english.NEGATIONS or english.is_number(stem):
            return Part.FIXED
        return Part.KEY if english.is_turning(stem) else self._parts.get(stem, Part.PLAIN)


def _is_verdict(term: Term) -> bool:
    return term == _REPLY_NO or term.word == "yes" or _is_label(term.word)


def _without_repeated_choice(terms: list[Term]) -> Terms:
    """Read "B, because B is heavier" as "B is heavier"."""
    first, *rest = terms
    if not _is_label(first.word) or all(term.part == Part.FIXED for term in rest):
        return tuple(terms)
    others = (n for n, term in enumerate(rest) if term.part == Part.FIXED and term != first)
    end = next(others, len(rest))
    return (first, *(term for term in rest[:end] if term != first), *rest[end:])


def _stem(token: str) -> str:
    return english.stem(english.plain_form(token))


def _stems(tokens: Iterable[str]) -> set[str]:
    return {_stem(token) for token in tokens if _is_word(token)}


def _what_is_asked(task: str) -> str:
    """Return a task's questions, or else its last sentence. The rest is their setting."""
    sentences = [task[start:end] for start, end in sentence_spans(task)]
    return " ".join([sentence for sentence in sentences if "?" in sentence] or sentences[-1:])


def _listed(asked: list[str], conjunction: str) -> Iterator[str]:
    """Yield the items of "solid, liquid or gas". To name one is to choose it, and not to repeat."""
    tokens = [t for t in asked if t.lower() == conjunction or t.lower() not in english.FILLER]
    # In "Which is harder, talc or quartz?", the word before the first comma is no item.
    has_lead_in = bool(asked) and asked[0].lower() in ("which", "what", "who")
    for place, token in enumerate(tokens):
        if token.lower() == conjunction and place:
            last = first = place - 2 if tokens[place - 1] == _PAUSE else place - 1
            while first > 1 and tokens[first - 1] == _PAUSE:
                first -= 2
            yield from tokens[first + 2 if has_lead_in and first < last else first : place + 2]
