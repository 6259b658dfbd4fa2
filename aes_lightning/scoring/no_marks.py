"""Answers that earn nothing, and at whose scores a model could only guess.

Saved scorers that have a question depend on this staying as it is.
"""

import re

from aes_lightning.core.rubric import Question
from aes_lightning.text.readings import Read
from aes_lightning.text.repeats import UNIT, unit_key

_DOES_NOT_KNOW = re.compile(
    r"(sorry )?((i|im|i am|i have|ive) )?((really|honestly|just) )?"
    r"(idk|dunno|no (idea|clue)|not sure|unsure|forg[eo]t"
    r"|(do not|dont|did not|didnt|cannot|cant) (really )?(know|remember|understand|get))"
    r"( (it|this|this one|that|the answer|the question|why|how))?( sorry)?"
)
_ONLY_MARKS = re.compile(r"[\s?.\u2026]+")


def why_no_marks(read: Read, question: Question) -> str | None:
    """Give the reason for which an answer gets the lowest score, if there is one."""
    if not question or not read.with_repeats:
        return None
    if not read.text:
        return "all of it is from the source or the task, which earns nothing"
    # A question may be a trap, to which that is the right answer.
    if _is_refusal(read.text) and not any(map(_is_refusal, question.model_answers)):
        return "it gives no answer"
    return None


def _is_refusal(text: str) -> bool:
    words = " ".join(map(unit_key, UNIT.findall(text)))
    return bool(_DOES_NOT_KNOW.fullmatch(words) or _ONLY_MARKS.fullmatch(text))
