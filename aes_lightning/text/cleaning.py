"""Cleaning: from text as it was typed to text as a model reads it."""

import re
import unicodedata
from itertools import groupby, islice, pairwise

import ftfy

from aes_lightning.normal_forms import with_marks_sorted

# Pasted text has no-break spaces, zero-width ones and soft hyphens, none of which a rater sees.
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u205f]")
_UNSEEN = re.compile("[\u00ad\u200b\u2060]")
_PIECE = 1000
# The most combining marks on one letter: Unicode's bound for text in any language (UAX #15).
_MOST_MARKS = 30
_LONG_STRETCH = re.compile(rf"(?<![^ \n])[^ \n]{{{_PIECE},}}")
_NESTED_AMPERSAND = re.compile("&(?:amp;){3,}", re.IGNORECASE)
_ENDLESS_AMPERSAND = re.compile(f"&(?:amp;){{{_PIECE},}}", re.IGNORECASE)


def clean(text: str) -> str:
    """Repair one essay's encoding faults, and even out its quotes, spaces and line ends."""
    if _LONG_STRETCH.search(text):
        # ftfy is quadratic in nested entities, and in a run of marks that its repairs may uncover.
        text = _ENDLESS_AMPERSAND.sub("&amp;", text)
        repaired = ftfy.fix_text(text, normalization=None)
        if (in_order := with_marks_sorted("NFC", repaired)) != repaired:
            text = in_order
    return _repair(text).strip()


def clean_in_pieces(text: str) -> str:
    """Clean an essay for the reading `prose`, with nearly the same result as `clean`.

    ftfy is quadratic in a run of combining marks or of nested entities, so a very long stretch
    with no space in it is repaired a piece at a time.
    """
    text = _NESTED_AMPERSAND.sub("&amp;", text)
    cuts = [
        cut
        for stretch in _LONG_STRETCH.finditer(text)
        for cut in range(stretch.start() + _PIECE, stretch.end(), _PIECE)
    ]
    pieces = (text[start:end] for start, end in pairwise([0, *cuts, len(text)]))
    repaired = "".join(map(_repair, pieces)).strip()
    return _limit_marks(repaired) if cuts else repaired


def _limit_marks(text: str) -> str:
    """Shorten long runs of combining marks, which take a pretrained model minutes to read."""
    runs = groupby(text, key=lambda character: unicodedata.category(character)[0] == "M")
    return "".join("".join(islice(run, _MOST_MARKS if is_mark else None)) for is_mark, run in runs)


def _repair(text: str) -> str:
    return _UNSEEN.sub("", _ODD_SPACE.sub(" ", ftfy.fix_text(text)))
