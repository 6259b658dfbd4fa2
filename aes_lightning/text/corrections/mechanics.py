"""Capital letters, and the spaces round punctuation."""

import re
from collections.abc import Iterator, Sequence

from aes_lightning.text.corrections.kinds import Correction
from aes_lightning.text.corrections.tokens import Token

# Only names that are no other word as well, as "march", "china", "turkey" and "polish" are.
_NAMES = re.compile(
    r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|january|february|april|june|july|september"
    r"|october|november|december|christmas|halloween|english|spanish|chinese|japanese|portuguese"
    r"|arabic|british|vietnamese|(?:americ|afric|mexic|europe|asi|itali|germ|kore|indi|russi"
    r"|canadi|australi|brazili|cub|egypti)ans?|america|africa|europe|asia|mexico|canada|australia"
    r"|india|russia|france|germany|italy|spain|england|korea|vietnam|cuba|egypt|london|paris"
    r"|california|florida|texas)(?:'s)?"
)
_PLAIN_WORD = re.compile("[a-z']+")
_PRONOUN_I = {"i", "i'm", "i've", "i'll", "i'd"}
# After these, "i" may be a letter or a number.
_LABELLED = {"letter", "the", "an", "part", "row", "column", "index", "item", "page", "variable"}


def lacks_capital(word: str, before: Token, after: Token) -> bool:
    """Say whether a word in lower case needs a capital between two tokens."""
    if word == "i":
        is_letter = before.word in _LABELLED or after.word in ("is", "equals")
        return after.word[:1].isalpha() and not is_letter
    if word in _PRONOUN_I or _NAMES.fullmatch(word):
        return True
    is_item = len(word) == 1 and "WORD" not in after.labels
    # A capital would not mend these where "It's" or "You're" was meant.
    is_doubtful = word == "its" or (word == "your" and not after.labels.isdisjoint({"ING", "PAST"}))
    return "START" in before.labels and not is_item and not is_doubtful


def spacing(text: str, tokens: Sequence[Token]) -> Iterator[Correction]:
    """Find a comma or a full stop between two words that has its space on the wrong side."""
    for before, mark, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if mark.word not in (",", ".") or not all(
            map(_PLAIN_WORD.fullmatch, (before.word, after.word))
        ):
            continue
        # A suggestion must not repeat a misspelling.
        if "UNKNOWN" in before.labels or "UNKNOWN" in after.labels:
            continue
        written = text[before.end : after.start]
        # Anything else may be a file's name, an abbreviation or a formula.
        has_capital = text[after.start : after.end].istitle()
        starts_sentence = "END" in mark.labels and has_capital and "NAME" not in before.labels
        is_prose = starts_sentence or (mark.word == "," and len(before.word + after.word) > 3)
        if is_prose and written in (mark.word, f" {mark.word}", f" {mark.word} "):
            mended = f"{text[before.start : before.end]}{mark.word}"
            if written.endswith(" "):
                yield Correction(before.start, mark.end, mended, "punctuation")
            else:
                mended += f" {text[after.start : after.end]}"
                yield Correction(before.start, after.end, mended, "punctuation")
