"""Where a text's words start and end, in any script."""

import re

# The letters of Thai, Lao, Burmese, Khmer, Japanese and Chinese, which put no spaces between words.
_UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3\u3005-\u3007\u3041-\u309a"
    "\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\U00020000-\U000323af"
)
_RUN = re.compile(f"[{_UNSPACED}]+")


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


def count_words(text: str) -> int:
    """What stands between spaces, or in a script without them, the words of a dictionary.

    >>> count_words("A well-known park - at last"), count_words("我喜欢读书。")
    (6, 3)
    """
    if text.isascii() or not _RUN.search(text):
        return len(text.split())
    return sum(any(map(str.isalnum, piece)) for piece in with_spaces(text).split())
