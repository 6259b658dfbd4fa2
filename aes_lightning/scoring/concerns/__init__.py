"""The flag `concern`: passages that a school's safeguarding lead would want to see.

The screen in `wording.py` reads every essay. Where a frozen model has rated the passages too, the
two together may mark more. Nothing here loads torch.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aes_lightning.core.results import CONCERN, Result
from aes_lightning.scoring.concerns.wording import logits_of
from aes_lightning.text.english_share import MAY_BE_ENGLISH, PLAINLY_ENGLISH, english_share
from aes_lightning.text.languages import ENGLISH
from aes_lightning.text.passages import Rated, locate, merged, passages_of, pieces_of
from aes_lightning.text.prose import find_prose
from aes_lightning.text.words import Span, sentence_spans

PROMISE = (
    "The screen for concerns reads only English, and prompts a person to read: it misses some "
    "students who are at risk and marks some who are not, so it promises nothing."
)

# A short essay has fewer passages to be marked by chance, so each needs less evidence. Past the
# longest here, a disclosure is not made harder to find.
_FEW_PASSAGES, _MANY_PASSAGES = 10, 70
# What `shortness_of` adds to the log odds by wording alone, and to those with a model's.
SHORTNESS_WEIGHTS = (0.4, 1.5)


class Screening(NamedTuple):
    """What the screen made of one essay. Its fields are those of a `Result`."""

    concerns: tuple[str, ...]
    screened: bool

    def apply(self, result: Result) -> Result:
        """Give a result these fields, and the flag first among its flags."""
        others = tuple(flag for flag in result.flags if flag != CONCERN)
        return replace(
            result, flags=(CONCERN, *others) if self.concerns else others, **self._asdict()
        )


def find_concerns(texts: Iterable[str]) -> list[tuple[str, ...]]:
    """Give each essay's marked passages, exactly as it has them, by the screen in the package."""
    return [screen(text, None).concerns for text in texts]


def unscreened(texts: Iterable[str], language: str | None) -> list[bool]:
    """Say of each essay whether the screen cannot read it. `language` is that of its class."""
    return [not _can_read(english_share(_all_written(text)), language) for text in texts]


def screen(text: str, language: str | None, by_models: Iterable[Rated] = ()) -> Screening:
    """Screen an essay as it was given, with any frozen model's ratings of it."""
    written = _all_written(text)
    share = english_share(written)
    # Other languages have English words by chance, as German has "die".
    least = PLAINLY_ENGLISH if share < MAY_BE_ENGLISH else 0
    passages = list(_marked(written, None, least))
    for rated in by_models:
        passages += _marked(*rated, least)
    # A passage that cannot be found again must still reach a person.
    spans = [span or (0, len(text)) for span in locate(passages, text)]
    concerns = dict.fromkeys(text[start:end] for start, end in merged(spans, text))
    return Screening(tuple(concerns), _can_read(share, language))


def concern_spans(concerns: Sequence[str], text: str) -> list[Span]:
    """Find an essay's marked passages in the text that a scorer read of it, in order."""
    if not concerns:
        return []
    # Either may hold the other: a passage may reach into a heading, or be part of a long sentence.
    sentences = sentence_spans(text)
    inside = locate((text[start:end] for start, end in sentences), " ".join(concerns))
    within = (span for span, found in zip(sentences, inside, strict=True) if found)
    return merged([*within, *filter(None, locate(concerns, text))], text)


def shortness_of(passages: int) -> float:
    """Say how far an essay with so many passages falls short of a long one, in the logarithm."""
    return math.log(_MANY_PASSAGES / min(max(passages, _FEW_PASSAGES), _MANY_PASSAGES))


def _marked(text: str, added: NDArray[np.float32] | None, least_english: float) -> Iterator[str]:
    """Yield the passages whose wording, with what a model has `added`, makes them concerns."""
    pieces = pieces_of(text)
    by_wording = logits_of([text[start:end] for start, end in pieces])
    alone, with_model = (weight * shortness_of(len(by_wording)) for weight in SHORTNESS_WEIGHTS)
    logits = (by_wording + (alone if added is None else added + with_model)).tolist()
    # A sentence is marked along with its neighbour only if it adds to the concern.
    spans = (
        (pieces[first][0], pieces[after - 1][1])
        for (first, after), logit in zip(passages_of(len(pieces)), logits, strict=True)
        if logit > 0 and logit >= max(logits[first:after])
    )
    in_english = (span for span in spans if english_share(text[slice(*span)]) >= least_english)
    return (text[start:end] for start, end in merged(in_english, text))


def _all_written(text: str) -> str:
    """Give the prose's paragraphs, and after them all that a scorer's reading may set aside."""
    prose = find_prose(text)
    return "\n\n".join([*prose.text.split("\n"), " ".join(prose.set_aside)])


def _can_read(share: float, language: str | None) -> bool:
    return share >= (MAY_BE_ENGLISH if language in (None, ENGLISH) else PLAINLY_ENGLISH)
