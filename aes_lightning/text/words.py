"""Where a text's words and sentences start and end, and which way it runs, in any script.

Scorers for every language but English split text in this way, so it must stay as it is. English has
`english.py`.
"""

import re
import unicodedata
from itertools import pairwise

FEWEST_ESSAY_WORDS = 60
"""A text with fewer words is a short answer, which is graded on its facts."""

JOINERS = "'\u200c\u200d"
# `\w` leaves out accents and the vowel signs of Indian scripts.
MARKS = "".join(c for c in map(chr, range(0x300, 0x3100)) if unicodedata.category(c)[0] == "M")

# The letters of Thai, Lao, Burmese, Khmer, Japanese and Chinese, which put no spaces between words.
UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3\u3005-\u3007\u3041-\u309a"
    "\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\U00020000-\U000323af"
)
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
WORD = rf"[^\W\d_]++(?:[{MARKS}]++[^\W\d_]*+|[{JOINERS}][^\W\d_]++)*+"
"""Letters with their accents, vowel signs and apostrophes, in text that is `with_spaces`."""
# Not ASAP's @CAPS1 placeholders, nor codes such as B2.
WORD_ALONE = re.compile(rf"(?<![@\w]){WORD}(?!\w)")

Span = tuple[int, int]
"""A start and an end, in characters."""

_CLOSERS = r"""["')\]\u00bb\u300d\u300f]*"""
FULL_STOPS = "\u0589\u061f\u06d4\u0964\u104b\u1362\u17d4\u3002\uff01\uff1f"
"""The marks of other scripts that do nothing but end a sentence."""
# Those of Hebrew, Arabic, India, Korean and the scripts without spaces.
_WITHOUT_CAPITALS = f"[\u05d0-\u05ea\u0621-\u065f\u066e-\u06d3\u0900-\u0dff\uac00-\ud7a3{UNSPACED}]"
_THAI_OR_LAO = "[\u0e01-\u0e4e\u0e81-\u0ecd]"
_BREAK = re.compile(
    rf"(?<![.!?])(?P<mark>[.!?]++){_CLOSERS}\s+"
    rf"|[{FULL_STOPS}][{FULL_STOPS}.!?]*+{_CLOSERS}\s*"
    rf"|(?<![.!?])[.!?]++{_CLOSERS}(?={_WITHOUT_CAPITALS}{{2}})"
    # These have no full stop, and put spaces only between sentences and clauses.
    rf"|(?<={_THAI_OR_LAO})\s++(?={_THAI_OR_LAO})"
    # Learners often leave out the space.
    rf"|(?<=[a-z]{{2}}) ?[.!?]{_CLOSERS}(?=[A-Z][a-z ])"
    r"|\n\s*\n\s*"
)
_ABBREVIATION = re.compile(
    r"(?<![\w'])(Mrs?|Ms|Dra?|Sra?|Prof|Str?|Nr|Jr|vs|pp?|(?:[A-Za-z]\.)+[A-Za-z]|[A-HJ-Z])\Z"
)
_LONGEST_ABBREVIATION = 8

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# In characters. The start of a long text tells as well as the whole.
_DIRECTION_SAMPLE = 2000


def with_spaces(text: str) -> str:
    """Put a space on both sides of each word in a script that has none.

    >>> with_spaces("我喜欢读书。").split()
    ['我', '喜欢', '读书', '。']
    """
    if text.isascii():
        return text
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join(_split_run(run[0]))} ", text)


def words_of(text: str) -> list[str]:
    """Return a text's words, without numbers and punctuation.

    >>> words_of("L'été à 5 h, 我喜欢读书。")
    ["L'été", 'à', 'h', '我', '喜欢', '读书']
    """
    return WORD_ALONE.findall(with_spaces(text))


def counted_words(text: str) -> list[str]:
    """Return what a word count counts: all that stands between spaces, or a dictionary's words."""
    if text.isascii() or not _UNSPACED_RUN.search(text):
        return text.split()
    return [piece for piece in with_spaces(text).split() if any(map(str.isalnum, piece))]


def count_words(text: str) -> int:
    """Count a text's words, as files, pages and limits do.

    >>> count_words("A well-known park - at last"), count_words("我喜欢读书。")
    (6, 3)
    """
    return len(counted_words(text))


def sentence_spans(text: str) -> list[Span]:
    """Return the sentences' spans in order, leaving out only the space between them.

    >>> text = 'Dr. Lee asked "why?" and left. we stayed.Then it rained'
    >>> [text[start:end] for start, end in sentence_spans(text)]
    ['Dr. Lee asked "why?" and left.', 'we stayed.', 'Then it rained']
    """
    cuts = [found.end() for found in _BREAK.finditer(text) if _ends_a_sentence(found)]
    spans = []
    for start, end in pairwise([0, *cuts, len(text)]):
        piece = text[start:end]
        if piece.strip():
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    return spans


def direction(text: str) -> str:
    """Return the direction of most of a text's letters, for HTML's `dir`.

    >>> direction("Facebook مفيد للتواصل مع الناس"), direction("علي wrote this")
    ('rtl', 'ltr')
    """
    start = text[:_DIRECTION_SAMPLE]
    return "rtl" if 2 * len(_RIGHT_TO_LEFT.findall(start)) > sum(map(str.isalpha, start)) else "ltr"


def isolated(text: str) -> str:
    """Isolate right-to-left text, so that an English sentence's punctuation stays out of it."""
    return f"\u2067{text}\u2069" if direction(text) == "rtl" else text


def _split_run(run: str) -> list[str]:
    """Split unspaced text by ICU's dictionaries, as browsers and word processors do."""
    from icu4py.breakers import WordBreaker  # Most languages do without it.

    return list(WordBreaker(run, "und"))


def _ends_a_sentence(found: re.Match[str]) -> bool:
    text, start, mark = found.string, found.start(), found["mark"]
    if mark is None or found[0].count("\n") > 1:
        return True
    if mark == "." and _ABBREVIATION.search(text, max(start - _LONGEST_ABBREVIATION, 0), start):
        return False
    may_go_on = found[0].strip() != mark or ".." in mark or text.endswith(" etc", 0, start)
    return not (may_go_on and text[found.end() : found.end() + 1].islower())
