"""The teacher's question, where a student has copied it into the heading under a label."""

import re

from aes_lightning.text.prose.lines import Line, ends_sentence
from aes_lightning.text.prose.paragraphs import join_wrapped, wrap_width
from aes_lightning.text.prose.wording import speaks_of_self, words_of

_MOST_WORDS = 80
_MOST_LINES = 16
_LABEL = re.compile(
    r"(?:(?:essay|writing|research|discussion) )?(?:(?P<prompt>prompt)|question|topic|task|"
    r"assignment|title|thema|aufgabe|tema|proposta|sujet|题目)(?: #?\d{1,2}| [A-D])?"
    r"(?: ?:| [-\u2013\u2014] ) ?",
    re.IGNORECASE,
)
_INSTRUCTION = re.compile(
    r"(?:write|explain|discuss|describe|support|use|give|include|provide|cite|compare|argue|"
    r"analy[sz]e|evaluate|justify|take a|be sure|make sure|"
    r"(?:in )?your (?:essay|response|answer))\b",
    re.IGNORECASE,
)
_BETWEEN_SENTENCES = re.compile(r'(?<=\w{3}[.!?]) |(?<=[.!?]") |(?<=\u3002)(?=.)')


def is_called_prompt(text: str) -> bool:
    """Other labels, such as `Question:`, may also open the student's own text."""
    label = _LABEL.match(text)
    return bool(label and label["prompt"])


def prompt_length(lines: list[Line], start: int) -> int:
    """How many lines a labelled prompt takes from here on, or 0 if there is none."""
    if not _LABEL.match(lines[start].text):
        return 0
    width = wrap_width(lines)
    is_label_alone = bool(_LABEL.fullmatch(lines[start].text))
    first = start + is_label_alone
    length = 0
    for end in range(first + 1, min(len(lines), first + _MOST_LINES) + 1):
        text, *further = join_wrapped(lines[first:end], width)
        if further:
            break
        runs_on = end < len(lines) and len(join_wrapped(lines[end - 1 : end + 1], width)) == 1
        is_whole = not runs_on or (ends_sentence(text) and not lines[end].text[0].islower())
        if is_whole and _is_prompt(_LABEL.sub("", text, count=1), is_label_alone):
            length = end - start
    return length


def _is_prompt(text: str, is_below_label: bool) -> bool:
    """It ends by asking for something, unless it is one sentence beside its label."""
    if len(text) > 10 * _MOST_WORDS or len(words_of(text)) > _MOST_WORDS or speaks_of_self(text):
        return False
    *earlier, last = _BETWEEN_SENTENCES.split(text)
    asks = last.rstrip('"').endswith("?") or bool(_INSTRUCTION.match(last))
    return asks or not (earlier or is_below_label)
