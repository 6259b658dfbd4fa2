"""Writing an equation on one line, as it would be typed: `3/4`, `x^2` and `√(a+b)`."""

from collections.abc import Sequence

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


def on_one_line(structure: str, parts: Sequence[str]) -> str:
    """Join the parts of a structure, such as a fraction's numerator and denominator."""
    if structure == "msqrt":
        structure, parts = "rad", ["", "".join(parts)]
    if (form := _FORMS.get(structure)) is None or form.count("{") != len(parts):
        return "".join(parts)
    return form.format(*map(_as_one_term, parts))


def _as_one_term(part: str) -> str:
    is_one = not part or part.replace(".", "").isalnum()
    is_bracketed = part.startswith("(") and part.find(")") == len(part) - 1
    return part if is_one or is_bracketed else f"({part})"
