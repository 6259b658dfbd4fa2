"""Writing an equation on one line, as it would be typed: `3/4`, `x^2` and `√(a+b)`."""

import re
from collections.abc import Sequence
from itertools import pairwise

# By the names that Word and MathML give them. Any other structure is its parts in a row.
_FORMS = {
    "f": "{0}/{1}",
    "mfrac": "{0}/{1}",
    "sSup": "{0}^{1}",
    "msup": "{0}^{1}",
    "sSub": "{0}_{1}",
    "msub": "{0}_{1}",
    "sSubSup": "{0}_{1}^{2}",
    "msubsup": "{0}_{1}^{2}",
    "rad": "{0}√{1}",
    "mroot": "{1}√{0}",
}
# What parts the lines of an array, and the cells of a matrix.
_SEPARATORS = {"eqArr": "; ", "m": "; ", "mtable": "; ", "mr": ", ", "mtr": ", "}
_TERM = re.compile(r"[\d.]*|[^\W\d]+|\([^()]*\)")


def on_one_line(structure: str, parts: Sequence[str]) -> str:
    """Join the parts of a structure, such as a fraction's numerator and denominator."""
    if structure == "msqrt":
        structure, parts = "rad", ["", "".join(parts)]
    if (form := _FORMS.get(structure)) is None or form.count("{") != len(parts):
        return _SEPARATORS[structure].join(parts) if structure in _SEPARATORS else _in_a_row(parts)
    return form.format(*map(_as_one_term, parts))


def _in_a_row(parts: Sequence[str]) -> str:
    """Join parts, and keep a fraction apart from a number or a letter beside it, as in `2 3/4`."""
    row = list(filter(None, parts))
    gaps = (
        " " if "/" in one + two and one[-1].isalnum() and two[0].isalnum() else ""
        for one, two in pairwise(row)
    )
    return "".join(part + next(gaps, "") for part in row)


def _as_one_term(part: str) -> str:
    return part if _TERM.fullmatch(part) else f"({part})"
