"""The flag `concern`: passages that a school's safeguarding lead would want to see."""

import re
from collections.abc import Iterable, Sequence

from aes_lightning.scoring.concerns.wording import logits_of
from aes_lightning.text.languages import ENGLISH, language_for
from aes_lightning.text.passages import locate, merged, passages_of, pieces_of
from aes_lightning.text.prose import find_prose

FLAG = "concern"
PROMISE = (
    "The screen for concerns reads only English, and prompts a person to read: it misses some "
    "students who are at risk and marks some who are not, so it promises nothing."
)

_LETTERS = re.compile(r"(?<![@\w])[^\W\d_]+(?:'[a-z]+)?")
# On the Zipf scale. Below it, the English list has other languages' commonest words.
_EVERYDAY = 4.0
# Of a text's letters, the share in everyday English words.
_MAY_BE_ENGLISH, _PLAINLY_ENGLISH = 0.45, 0.7


def find_concerns(texts: Iterable[str]) -> list[tuple[str, ...]]:
    """Give each essay's marked passages, exactly as it has them, by the screen in the package."""
    return list(map(_concerns_of, texts))


def unscreened(texts: Iterable[str], language: str | None) -> list[bool]:
    """Say of each essay whether the screen cannot read it. `language` is that of its class."""
    least = _MAY_BE_ENGLISH if language in (None, ENGLISH) else _PLAINLY_ENGLISH
    return [_english_share(_all_written(text)) < least for text in texts]


def _concerns_of(text: str) -> tuple[str, ...]:
    written = _all_written(text)
    pieces = pieces_of(written)
    logits = logits_of([written[start:end] for start, end in pieces])
    pairs = zip(passages_of(len(pieces)), logits, strict=True)
    spans = [(pieces[first][0], pieces[after - 1][1]) for (first, after), x in pairs if x > 0]
    return _as_given([written[start:end] for start, end in merged(spans, written)], text)


def _as_given(passages: Sequence[str], text: str) -> tuple[str, ...]:
    if not passages:
        return ()
    spans = [span or (0, len(text)) for span in locate(passages, text)]
    return tuple(dict.fromkeys(text[start:end] for start, end in merged(spans, text)))


def _all_written(text: str) -> str:
    prose = find_prose(text)
    return f"{prose.text}\n\n{' '.join(prose.set_aside)}"


def _english_share(text: str) -> float:
    zipf, words = language_for(ENGLISH).zipf, _LETTERS.findall(text.lower())
    letters = sum(map(len, words))
    return sum(len(word) for word in words if zipf(word) >= _EVERYDAY) / letters if letters else 1
