"""An English text as tokens, each with the labels that the rules ask about."""

import re
from functools import lru_cache
from typing import NamedTuple

from aes_lightning.text.corrections.lexicon import dictionary, forms_of, inflect, pair_zipf, zipf
from aes_lightning.text.words import MARKS

_QUOTATION = (
    r'"(?<![\w.,!?]")(?:"?[^\s"][^"\n]{0,1000})""?'
    r'|[\u201c\u201e\u00ab][^\u201c\u201d\u00bb"\n]{1,1000}[\u201c\u201d\u00bb"]'
    r"|(?<![\w.,!?])['\u2018]\w(?:[^'\u2018\u2019\n]|(?<=\w)['\u2019](?=\w)){1,300}+['\u2019]"
)
_LETTERS = rf"[^\W\d_](?:[^\W\d_]|[{MARKS}])*+"
_JOINED = r"[-/\\_@=+*`\u00ad\u00b4\u200b-\u200d\u2010\u2011\ufffd]"
_TOKEN = re.compile(
    rf"(?P<quotation>{_QUOTATION})"
    r"|(?P<code>(?:https?:|www\.)\S++|[\w.-]{1,60}(?:@|\.(?:com|org|net|edu|gov|co|io)\b)\S*+)"
    r"|(?P<initials>(?:[A-Za-z]\.){2,}+|[A-Za-z](?:\.[A-Za-z])++\b)"
    rf"|(?P<word>{_LETTERS}(?:['\u2019]{_LETTERS})*+(?!\w|{_JOINED}\w|\.[a-z]|-\n|['\u2019]@))"
    rf"|(?P<compound>[@#]?\w++(?:(?:{_JOINED}|['\u2019{MARKS}]|-\n|\.(?=[a-z]))\w++)*+)"
    r"|(?P<gap>\s{3,}+|\s?\n\s?)"
    r"|\.{2,}|[!?]++|\S"
)

# The lists call many of these nouns or verbs too, which they hardly ever are.
_CLOSED = {
    "DETERMINER": "a an the my your his her its our their this these those every each another",
    "PREPOSITION": "of in on at for with from by about into to through without between among over "
    "under during against around towards toward upon within like near behind",
    "SUBJECT": "i you he she it we they",
    "OBJECT": "me him us them myself yourself himself herself itself ourselves themselves",
    "MODAL": "can cannot could will would shall should may might must "
    "can't couldn't won't wouldn't shouldn't",
    "DO": "do does did don't doesn't didn't",
    "BE": "am is are was were be been being isn't aren't wasn't weren't",
    "HAVE": "have has had haven't hasn't hadn't",
    "CONJUNCTION": "and or but nor so that because if when while although though unless whether "
    "since as than until where which who whom whose what why how then",
    "OTHER": "not no there here all some any many much more most less few both other such own one "
    "two three up down out off very too also just even still only well now yes today",
}
_CLASS_OF = {word: label for label, words in _CLOSED.items() for word in words.split()}
_OPENS_CLAUSE = {"because", "if", "when", "although", "unless", "whenever", "while", "but"}
_ABBREVIATIONS = re.compile(
    r"[^\W\d]{1,2}|[ivx]+|mrs|prof|etc|ect|approx|dept|vol|fig|inc|ltd|corp|ave|blvd|est|min|max|sec|hrs?"
    r"|lbs?|yrs?|mph|gov|govt|gen|sen|rep|rev|esp|ref|par|para|pgs|viz|misc|jan|feb|aug|sept?|oct"
    r"|nov|dec|mon|tues?|wed|thurs?|fri|bros|univ|temp|chap|incl|resp|cont|ibid|tsp|tbsp"
)
# These are listed as nouns in their own right too.
_ONLY_PLURAL = {"things", "games", "minutes", "movies", "feelings", "letters", "courses"}
_SHORT_WORDS = {"it", "me", "us", "do", "go", "be", "up", "on", "to", "is", "so", "of"}
# So many spaces in a row may stand for a passage that was blanked out.
_BLANKED = 8
_OPEN_ENDED = frozenset({"UNKNOWN"})


class Token(NamedTuple):
    start: int
    end: int
    word: str
    """A word in lower case with a plain apostrophe, a mark, or nothing for any other token."""
    labels: frozenset[str]
    """The `word` and, in capitals, what it can be.

    `START` is the last token before a sentence, and `CLAUSE` the last before a subject. `NAME` is a
    word with a capital inside a sentence. `UNKNOWN` is whatever no rule may draw conclusions from.
    """


def tokenise(text: str) -> list[Token]:
    """Split a text, with an empty token at each end. A quotation or an address is one token."""
    opening = frozenset({"START", "CLAUSE"})
    tokens = [Token(0, 0, "", opening)]
    for found in _TOKEN.finditer(text):
        written, before = found[0], tokens[-1]
        word = written.lower().replace("\u2019", "'")
        if found.lastgroup == "word":
            opens = "START" in before.labels and written[1:] == written[1:].lower()
            if written.islower() or opens or word.split("'")[0] == "i":
                labels = labels_of(word)
            else:
                labels = _OPEN_ENDED | {"NAME"}
        elif found.lastgroup == "gap":
            # A line may break within a sentence, so only a mark starts a new one.
            goes_on = "START" in before.labels and " " * _BLANKED not in written
            word, labels = "", opening if goes_on else _OPEN_ENDED
        elif found.lastgroup:
            word, labels = "", _OPEN_ENDED
        elif _ends_sentence(before, found):
            labels = opening | {word, "MARK", "END"}
        else:
            labels = frozenset({word, "MARK"})
        tokens.append(Token(*found.span(), word, labels))
    return [*tokens, Token(len(text), len(text), "", frozenset({"MARK", "END"}))]


def _ends_sentence(before: Token, found: re.Match[str]) -> bool:
    if found[0][0] not in ".!?" or found[0].startswith("..") or not before.word[:1].isalpha():
        return False
    if found.string[found.end() : found.end() + 1].islower():
        return False
    is_short = _ABBREVIATIONS.fullmatch(before.word) and before.word not in _SHORT_WORDS
    return not is_short if found[0] == "." else "NAME" not in before.labels


@lru_cache(maxsize=1 << 16)
def labels_of(word: str) -> frozenset[str]:
    """Return a word, with its closed class or else the forms that it can be."""
    labels = {word, "WORD"}
    if word in _CLASS_OF:
        labels |= {_CLASS_OF[word], "CLAUSE"} if word in _OPENS_CLAUSE else {_CLASS_OF[word]}
        return frozenset(labels)
    labels |= set(forms := forms_of(word))
    if not forms and word not in dictionary():
        labels.add("UNKNOWN")
    if forms.get("PLURAL") == word:  # Nearly every noun is listed as its own plural too.
        labels.remove("PLURAL")
    elif word in _ONLY_PLURAL:
        labels.remove("NOUN")
    as_verb = max(pair_zipf("to", word), pair_zipf("they", word) + 1)
    if "BASE" in forms and as_verb > max(pair_zipf("the", word) + 0.3, 1):
        labels.add("VERB")
    plural = inflect(word, "PLURAL")
    if plural and plural != word and zipf(plural) > max(zipf(word) - 0.9, 3.3):
        labels.add("COUNTABLE")
    return frozenset(labels)
