"""Where a text's words start and end, in any script.

Scorers for every language but English read by this, so it must stay as it is. English ones keep the
first release's patterns, in `first_release.py`.
"""

import re

from aes_lightning.text.units import JOINERS, MARKS

# The letters of Thai, Lao, Burmese, Khmer, Japanese and Chinese, which put no spaces between words.
UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3\u3005-\u3007\u3041-\u309a"
    "\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\U00020000-\U000323af"
)
_RUN = re.compile(f"[{UNSPACED}]+")
WORD = rf"[^\W\d_]++(?:[{MARKS}]++[^\W\d_]*+|[{JOINERS}][^\W\d_]++)*+"
"""Letters with their accents, vowel signs and apostrophes, in text that is `with_spaces`."""
# Not ASAP's @CAPS1 placeholders, nor codes such as B2.
WORD_ALONE = re.compile(rf"(?<![@\w]){WORD}(?!\w)")


def with_spaces(text: str) -> str:
    """With a space on both sides of each word in a script that has none.

    >>> with_spaces("我喜欢读书。").split()
    ['我', '喜欢', '读书', '。']
    """
    return text if text.isascii() else _RUN.sub(lambda run: f" {' '.join(_parted(run[0]))} ", text)


def _parted(run: str) -> list[str]:
    """By the dictionaries of ICU, as browsers and word processors do it."""
    from icu4py.breakers import WordBreaker  # Most languages do without it.

    return list(WordBreaker(run, "und"))


def words_of(text: str) -> list[str]:
    """Without numbers and punctuation.

    >>> words_of("L'été à 5 h, 我喜欢读书。")
    ["L'été", 'à', 'h', '我', '喜欢', '读书']
    """
    return WORD_ALONE.findall(with_spaces(text))


def counted_words(text: str) -> list[str]:
    """What a word count counts: all that stands between spaces, or else a dictionary's words."""
    if text.isascii() or not _RUN.search(text):
        return text.split()
    return [piece for piece in with_spaces(text).split() if any(map(str.isalnum, piece))]


def count_words(text: str) -> int:
    """The length that files, pages and limits give.

    >>> count_words("A well-known park - at last"), count_words("我喜欢读书。")
    (6, 3)
    """
    return len(counted_words(text))
