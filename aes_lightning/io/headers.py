"""Finding a table's separator and header row, by the names that columns usually have."""

import re
from collections.abc import Mapping, Sequence
from statistics import median_low
from typing import NamedTuple

from aes_lightning.errors import InputError
from aes_lightning.io.platforms.tables import ANY_TABLE, export_of
from aes_lightning.io.rows import Row, is_letter, is_number
from aes_lightning.text.phrases import name_key

TEXT_NAMES = {"essay", "essays", "text", "full text", "essay text", "response", "answer"}
PROMPT_NAMES = {"prompt", "prompt id", "prompt name", "essay set", "task", "question", "topic"}
# Two patterns: for what a right answer says, and for what was asked.
MODEL_ANSWER = (
    r"(?:model|right|correct|reference|expected|sample|ideal|gold|desired) (?:answer|response)s?"
    r"|answer key|mark(?:ing)? (?:scheme|points|guide)"
)
QUESTION_TEXT = r"(?:question|prompt|task|item) (?:text|stem|wording)|question|task"
SURE_SCORE_WORDS = {"score", "scores", "mark", "marks", "overall", "rating", "band"}
SCORE_WORDS = SURE_SCORE_WORDS | {"points", "total"}
ID_NAMES = ({"id"}, {"essay id", "text id", "response id", "submission id"})
FULL_NAMES = (
    "full name",
    "student name",
    "pupil name",
    "first and last name",
    "name",
    "student",
    "pupil",
    "candidate",
)
WRITER_NAMES = {*FULL_NAMES, "file"}
USER_NAMES = {"username", "user name", "login"}
USUAL_NAMES = TEXT_NAMES.union(SCORE_WORDS, *ID_NAMES, WRITER_NAMES, {"grade", "prompt"})
# A column whose typical cell has this many words is prose, and not a name or a title.
PROSE_WORDS = 8

SEPARATORS = "\t,;|"
# How many of a table's first rows are looked at, blank ones aside.
TOP_ROWS = 60

_AS_A_FORM_ASKS = re.compile(
    r"(?:(?:please )?(?:what is|what's|enter|type|write) )?(?:your )?(?P<name>.*?)"
    r"(?: ?\((?:first|last|full|sur|required)[^()]*\))?[ :?*.]*"
)


def plain_heading(heading: str) -> str:
    """Give a heading's key without a form's words, so that "Your name:" is `name`."""
    key = re.sub(r"['\u2019]s (?=.*name)(?<!what's )", " ", name_key(heading[:100]))
    found = _AS_A_FORM_ASKS.fullmatch(key)
    return found["name"] if found else key


class Header(NamedTuple):
    """A row that may be the header, with the signs that it is."""

    row: Row
    named: int
    """How many of its cells are columns that the user named."""
    usual: int
    """How many of its cells are names such as `essay` and `score`."""
    spans: bool
    """Whether it has no numbers and fills as many cells as the rows below it, unlike a title."""
    terse: bool
    even_rows: int
    """How many rows lie below it, if nearly all have as many cells as it has; otherwise 0."""

    @property
    def width(self) -> int:
        return sum(map(bool, self.row.cells))

    @property
    def heads_columns(self) -> bool:
        return self.width > 1 and (self.usual > 1 or (self.terse and self.even_rows > 0))


def find_header(top: Sequence[Row], names: Sequence[str]) -> Header | None:
    """Find the header among a table's first filled rows. `names` are the columns asked for."""
    # A column's letter may be a cell too, such as the grade C.
    wanted = {name_key(name) for name in names if not is_letter(name)}
    candidates = [_as_header(row, top[index + 1 :], wanted) for index, row in enumerate(top)]
    # Its second row may look more like a header than its first.
    if known := [h for h in candidates if export_of(h.row.cells) is not ANY_TABLE]:
        return known[0]._replace(usual=known[0].width)
    # The first of equals, since `max` keeps it.
    best = max(candidates, key=lambda h: (h.named, h.usual > 1, h.spans, h.usual), default=None)
    if best is None or best.named or best.usual:
        return best
    # With no name to go by, a full row above it means that it is one more row of essays.
    above = (h for h in candidates if h.row.number < best.row.number)
    return best if best.spans and all(h.width < best.width for h in above) else None


def find_separator(
    tops: Mapping[str, Sequence[Row]], names: Sequence[str]
) -> tuple[str, Header] | None:
    """Choose the separator with the best header, from the first rows as each would split them."""

    def strength(found: tuple[str, Header]) -> tuple[int, ...]:
        h = found[1]
        return h.named, h.heads_columns, h.usual, h.width > 1 and h.even_rows > 0, h.terse, h.width

    headers = ((separator, find_header(top, names)) for separator, top in tops.items())
    return max(((s, header) for s, header in headers if header), key=strength, default=None)


def no_header(name: str) -> InputError:
    return InputError(
        f"{name} has no header. Above the essays, it needs a row that names the columns, "
        "such as id, essay and score."
    )


def _as_header(row: Row, below: Sequence[Row], wanted: set[str]) -> Header:
    filled = [cell[:1000] for cell in row.cells if cell]
    keys = set(map(name_key, filled))
    usual = len(keys & USUAL_NAMES)
    if usual == 1 and ("mark" in keys or any(len(key.split()) > 8 for key in keys)):
        usual = 0  # An essay's row, in which some cell happens to say "essay", or Mark's.
    typical = median_low([sum(map(bool, other.cells)) for other in below] or [0])
    # pandas and R leave the first column, of row numbers, without a name.
    width = len(filled) + (len(filled) > 1 and not row.cells[0])
    short = sum(len(key.split()) <= 3 and not key.endswith((".", "!")) for key in keys)
    even = sum(len(other.cells) == len(row.cells) for other in below)
    return Header(
        row,
        named=len(keys & wanted),
        usual=usual,
        spans=width >= typical and not any(map(is_number, filled)),
        terse=short > len(keys) / 2,
        even_rows=len(below) if even >= 0.8 * len(below) else 0,
    )
