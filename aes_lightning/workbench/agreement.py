"""How well the scorer agrees with the teacher, in a teacher's words."""

from typing import Literal, NamedTuple

from aes_lightning.core.results import Agreement
from aes_lightning.text.languages import language_name
from aes_lightning.text.phrases import counted, listed
from aes_lightning.training.agreement import warning_of
from aes_lightning.training.first_essays import FIRST_ESSAYS
from aes_lightning.training.task import FEWEST_GRADED
from aes_lightning.workbench.records import Assignment, Counts

# What assessment programmes usually ask of a scorer.
_USUAL_AIM = 0.7
_WORDS = ((0.85, "very well"), (_USUAL_AIM, "well"), (0.5, "only moderately"), (-1, "poorly"))
_WORTH_GRADING = 0.02
# Widths of the interval: one that more grading would usefully narrow, and one that says little.
_WIDE, _TOO_WIDE = 0.25, 0.5


Tone = Literal["waiting", "good", "fair", "poor"]


class Verdict(NamedTuple):
    """What the pages say of an assignment's scorer."""

    tone: Tone
    headline: str
    details: list[str]
    advice: str = ""
    warning: str | None = None
    agreement: Agreement | None = None


def verdict_of(assignment: Assignment, counts: Counts) -> Verdict:
    if assignment.learning is None:
        return _without_scorer(assignment, counts)
    if (estimate := assignment.learning.estimate) is None:
        details = [
            f"They are from {counted(assignment.learning.graded, 'grade')}, and get better with "
            "each that you confirm or correct. None goes out until you have.",
            f"How well it agrees with you is not known yet. That takes {FEWEST_GRADED} varied "
            "grades from the step Grade, given one by one. The others are no fair test of it.",
        ]
        return Verdict("fair", "The scorer has drafted the other grades", details)
    agreement, piece = estimate.agreement, assignment.piece
    qwk, low, high = agreement.qwk, agreement.low, agreement.high
    how = next(words for least, words in _WORDS if round(qwk, 2) >= least)
    is_sure = low >= _USUAL_AIM or high < _USUAL_AIM
    details = [
        f"Without seeing your grade, it gave the same one to {estimate.same:,} of "
        f"{agreement.essays:,} {piece}s, and was within one step on {estimate.near:,}.",
        f"Its agreement is {qwk:z.2f}, and probably between {low:z.2f} and {high:z.2f}. 1 is "
        f"perfect, 0 is chance, and {_USUAL_AIM:.2f} is the usual aim.",
    ]
    warning = warning_of(agreement)
    if not assignment.is_proven:
        warning = f"{warning} They are drafts, and go out only where you keep one yourself."
    tone: Tone = (
        "poor"
        if qwk < 0.5 or not assignment.is_proven
        else "good"
        if round(qwk, 2) >= _USUAL_AIM
        else "fair"
    )
    headline = f"The scorer {'agrees' if is_sure else 'seems to agree'} with you {how}"
    if high - low > _TOO_WIDE and not is_sure:
        tone, headline = "fair", "It is too early to say how well the scorer agrees with you"
    return Verdict(tone, headline, details, _advice(agreement, counts), warning, agreement)


def _without_scorer(assignment: Assignment, counts: Counts) -> Verdict:
    piece = assignment.piece
    if assignment.quiz and counts.teaching == counts.readable:
        return Verdict("good", "Every answer has its mark", [])
    if counts.readable < FIRST_ESSAYS:
        cause = (
            f"It learns from {FIRST_ESSAYS} graded {piece}s or more. You can grade these yourself."
        )
        return Verdict("waiting", f"Too few {piece}s for a scorer", [cause])
    if (needed := FIRST_ESSAYS - counts.teaching) > 0:
        detail = f"The first {FIRST_ESSAYS} are picked from all over the class, weak to strong."
        return Verdict("waiting", f"Grade {needed} more for drafts of the rest", [detail])
    if assignment.obstacle and assignment.learned == assignment.revision:
        return Verdict("fair", "The scorer cannot learn yet", [assignment.obstacle])
    return Verdict("waiting", "There are no scores yet", ["You can go on grading."])


def _advice(agreement: Agreement, counts: Counts) -> str:
    if not counts.left:
        return ""
    more, gain = agreement.essays, agreement.gain_if_doubled
    if more > counts.left:
        grading, amount = "Grading more", ""
    else:
        grading, amount = f"Grading {more:,} more", f" by about {gain:.2f}"
    if gain >= _WORTH_GRADING:
        return f"{grading} would probably raise it{amount}, and make it surer."
    if agreement.high - agreement.low > _WIDE:
        return f"{grading} would make this figure surer, but would probably not raise it much."
    return "Grading more would probably add little."


def scorer_notes(assignment: Assignment) -> list[str]:
    """List what else the teacher should know of the scorer."""
    notes, learning = [], assignment.learning
    if assignment.fallback:
        notes.append(
            "This is the quick scorer (ridge), which is less accurate. The language model is not "
            f"used, as {assignment.fallback}. Saving the settings tries it again."
        )
    if assignment.without_answer:
        notes.append(
            "It goes by the model answer's words, and not by their meaning, so it flags no "
            f"contradictions. {assignment.without_answer}"
        )
    if learning is None:
        return notes
    if untaught := learning.untaught:
        notes.append(f"{listed(untaught, 12)}: not scored until it has more varied grades.")
    if learning.from_earlier:
        notes.append(f"It started from the scorer of {assignment.earlier}.")
    elif assignment.earlier:
        notes.append(
            f"It could not start from the scorer of {assignment.earlier}, which is of another "
            "kind, or learned from some of these very essays."
        )
    if (estimate := learning.estimate) and learning.graded > estimate.agreement.essays:
        picked = counted(learning.graded - estimate.agreement.essays, "grade")
        where = "in Review or in groups" if assignment.piece == "answer" else "in Review"
        notes.append(f"It also learns from {picked} given {where}, which its agreement leaves out.")
    if language := learning.language:
        notes += [f"It reads the {assignment.piece}s as {language_name(language)}."]
        notes += learning.language_notes
    return notes
