"""A similarity checker's report, which has the essay among pages of its own."""

import re
from collections.abc import Sequence

from aes_lightning.errors import InputError
from aes_lightning.io.documents.pdf.layout import find_margin_numbers, lines_of, set_aside, text_of
from aes_lightning.io.documents.pdf.pages import Page
from aes_lightning.text.asides import Aside

# Turnitin's id is the same in every language. Each page names its section of the report.
_STAMP = re.compile(r"trn:oid:::?\d")
_SECTION = re.compile(r"Page \d+ of \d+ [-\u2013] (?P<name>[A-Za-z ]+?)(?: Submission ID|$)")
_TITLE = re.compile(
    r"(\d+ ?% )?(\w+ )?((originality|similarity|plagiarism) report|overall (similarity|match))",
    re.IGNORECASE,
)
_SHARE = re.compile(r"\d ?%")
_LONGEST_LABEL = 60


def find_report(pages: Sequence[Page], name: str) -> None:
    """Set aside a report's own pages, or refuse it if nothing says which those are."""
    lines = [lines_of(page.kept) for page in pages]
    texts = [list(map(text_of, of_page)) for of_page in lines]
    is_stamped = len(pages) > 1 and all(any(map(_STAMP.search, page)) for page in texts)
    if not (is_stamped or any(map(_is_summary, texts))):
        return
    sections = [next(filter(None, map(_SECTION.match, page)), None) for page in texts]
    is_essay = [bool(found and found["name"].endswith("Submission")) for found in sections]
    if not (is_stamped and any(is_essay)):
        raise InputError(
            f"Cannot read {name}: it is a similarity report, in which the essay cannot be told "
            "from the rest. Download the file that the student handed in."
        )
    for page, of_page, is_kept in zip(pages, lines, is_essay, strict=True):
        for line in of_page:
            if not is_kept or _STAMP.search(text_of(line)) or _SECTION.match(text_of(line)):
                set_aside(line, Aside.COVER)
        find_margin_numbers(page)


def _is_summary(lines: Sequence[str]) -> bool:
    """Say whether a page has such a report's title, and is mostly labels and percentages."""
    labels = [line for line in lines if len(line) < _LONGEST_LABEL]
    has_shares = len(_SHARE.findall("\n".join(labels))) >= 2
    return has_shares and len(labels) > len(lines) / 2 and any(map(_TITLE.fullmatch, labels))
