"""The orders of grades that need no `--labels`."""

from collections.abc import Collection

from aes_lightning.scale import label_key

_SIGNED = "D- D D+ C- C C+ B- B B+ A- A A+"
_CEFR = "A1 A2 B1 B2 C1 C2"
_CEFR_PLUS = "A1 A1+ A2 A2+ B1 B1+ B2 B2+ C1 C1+ C2"
# Each from its lowest grade up. The first that has all of a column's grades is taken.
LADDERS = [
    tuple(ladder.split())
    for ladder in (
        *("F D C B A", "E D C B A", "F E D C B A", "U E D C B A A*"),
        *(f"{bottom} {_SIGNED}" for bottom in ("F", "E", "F E", "E- E E+", "F E- E E+")),
        *(f"{below} {levels}" for levels in (_CEFR, _CEFR_PLUS) for below in ("", "Pre-A1", "A0")),
        "Fail Pass Merit Distinction",
    )
]
RUNGS = {label_key(grade) for ladder in LADDERS for grade in ladder}
# As `label_key` gives them: what markers write where there is nothing to grade.
USUAL_CODES = {
    *("abs", "absent", "blank", "dns", "ex", "exc", "excused", "exempt", "i", "inc", "incomplete"),
    *("late", "missing", "n/a", "na", "nan", "ng", "nograde", "none", "notgraded", "notsubmitted"),
    *("nr", "ns", "null", "offtopic", "off-topic", "ot", "needsgrading", "ungraded", "w", "x"),
}


def ladder_of(keys: Collection[str]) -> tuple[str, ...] | None:
    """`keys` are grades, as `label_key` gives them."""
    # Alone, these may stand for "excellent", "fair" and "unsatisfactory".
    if set(keys) <= {"e", "f", "u"}:
        return None
    return next((own for own in LADDERS if set(keys) <= set(map(label_key, own))), None)


# What platforms write in place of a grade that is still to be given.
NOT_YET_GRADED = (
    "-",
    "--",
    "needs grading",
    "needs marking",
    "requires grading",
    "not yet graded",
    "ungraded",
)
