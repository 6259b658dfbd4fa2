"""The heading above an essay: the student's name, the teacher, the class, the date and a title."""

import re

from aes_lightning.text.prose.fields import LONGEST_FIELD, is_greeting, kinds_of_field
from aes_lightning.text.prose.lines import Line, ends_sentence
from aes_lightning.text.prose.paragraphs import paragraphs_of
from aes_lightning.text.prose.prompt import is_called_prompt, prompt_length
from aes_lightning.text.prose.wording import (
    could_be_name,
    has_sentence_words,
    is_personal,
    is_title_case,
    words_of,
)

_MOST_LINES = 12
_MOST_WORDS = 70
_MOST_TITLES = 2
_MOST_TITLE_WORDS = 16
# In characters. Above a shorter text, a date or a name may be part of the answer.
_SHORTEST_ESSAY = 100
_TITLE_LABEL = re.compile(r"^(?:assignment|title|topic|essay title|subject) ?: ?", re.IGNORECASE)
_ANSWER = re.compile(r"(?:yes|no|well|because|of course|maybe|th(?:at|is) (?:is|question))\b", re.I)


def split_heading(lines: list[Line]) -> tuple[list[Line], list[str]]:
    """The lines without their heading, and its lines."""
    if len(lines) < 2:
        return lines, []
    for start in range(min(len(lines), _MOST_LINES)):
        if length := prompt_length(lines, start):
            prompt = [line.text for line in lines[start : start + length]]
            rest = lines[:start] + lines[start + length :]
            end = _heading_length(rest)
            is_in_heading = start <= end and (end > 0 or is_called_prompt(prompt[0]))
            if is_in_heading and end < len(rest) and _is_essay(rest, end):
                kept, heading = _split_fields(rest)
                return kept, [*heading[:start], *prompt, *heading[start:]]
            break
    return _split_fields(lines)


def _split_fields(lines: list[Line]) -> tuple[list[Line], list[str]]:
    end = _heading_length(lines)
    # A question that may be the student's own stays, and a heading below it does not.
    is_below_question = not end and lines[0].text[-1] in "?!" and not is_greeting(lines[0].text)
    if is_below_question and sum(bool(kinds_of_field(line.text)) for line in lines[1:5]) > 1:
        end = _heading_length(lines[1:])
        return lines[:1] + lines[1 + end :], [line.text for line in lines[1 : 1 + end]]
    # A line that says whose essay it is may also come below a question or a long title.
    places = [*range(end)] + [
        place
        for place in range(end, min(len(lines), _MOST_LINES))
        if lines[place].text[:5].casefold() == "name:" and kinds_of_field(lines[place].text)
    ]
    kept = [line for place, line in enumerate(lines) if place not in places]
    return kept, [lines[place].text for place in places]


def _heading_length(lines: list[Line]) -> int:
    """It runs to the last name, date or class among the first lines, and on over a title."""
    top = _lines_above_prose(lines)
    if not top:
        return 0
    kinds = [kinds_of_field(text) for text in top]
    is_above_prose = _is_above_prose(lines, len(top))
    essay = " ".join(line.text for line in lines[len(top) :])
    for place, text in enumerate(top):
        if not kinds[place] and is_above_prose and could_be_name(text, essay):
            kinds[place] = {"person"}
    end = max((place + 1 for place, found in enumerate(kinds) if found), default=0)
    all_kinds = set().union(*kinds)
    # Two lines with nothing below them may be a short answer.
    is_certain = "name" in all_kinds or (len(all_kinds) > 1 and end > 1 and len(lines) > 2)
    if not end or not (is_certain or _is_essay(lines, end)):
        return 0
    if end == len(top) or not is_above_prose or not _is_title(top[end]):
        return end
    # A line that the next one carries on or answers is the start of the essay.
    is_plainly_title = " " in top[end] and is_title_case(top[end])
    below = lines[end + 1].text
    is_carried_on = below[0].islower() or (top[end][-1] == "?" and bool(_ANSWER.match(below)))
    return end + (is_plainly_title or not is_carried_on)


def _lines_above_prose(lines: list[Line]) -> list[str]:
    """The first lines, for as long as each could belong to a heading."""
    top: list[str] = []
    titles = words = 0
    for place, line in enumerate(lines[:_MOST_LINES]):
        text = line.text
        if len(text) > LONGEST_FIELD or is_greeting(text):
            break
        words += len(words_of(text))
        if words > _MOST_WORDS:
            break
        if not kinds_of_field(text):
            titles += not _is_label(text)
            is_fit = _is_label(text) or (titles <= _MOST_TITLES and _is_title(text))
            if not is_fit or _is_wrapped(lines, place):
                break
        top.append(text)
    return top


def _is_wrapped(lines: list[Line], place: int) -> bool:
    """Whether the line is as long as those of the text below it, and runs straight on into it."""
    below = lines[place + 1 : place + _MOST_LINES]
    if not below or below[0].after_blank or kinds_of_field(below[0].text):
        return False
    with_next_word = len(lines[place].text) + 1 + len(below[0].text.partition(" ")[0][:20])
    return with_next_word > 0.85 * max(len(line.text) for line in below)


def _is_label(text: str) -> bool:
    """A few words that are no sentence, such as a name, a school or a subject."""
    most = 7 if is_title_case(text) else 3
    is_short = len(words_of(text)) <= most and not has_sentence_words(text)
    is_initial = text[-3:-2] == " " and text[-2].isupper()
    return is_short and (is_initial or not ends_sentence(text)) and text[-1] not in ",;:"


def _is_title(text: str) -> bool:
    text = _TITLE_LABEL.sub("", text) or text
    words = words_of(text)
    if len(words) > _MOST_TITLE_WORDS or text.rstrip('"')[-1:] in ".,;:":
        return False
    if is_title_case(text) and not text.isupper():
        return True
    is_question = text.rstrip('"').endswith("?")
    is_one_phrase = (is_question or not ends_sentence(text)) and not re.search(r"[.?!] ", text)
    is_short = len(words) <= (_MOST_TITLE_WORDS if is_question else 10)
    return is_one_phrase and is_short and not is_personal(re.sub("^M[yY] ", "", text))


def _is_above_prose(lines: list[Line], start: int) -> bool:
    """Whether a letter or a paragraph starts here. Above verse or a list, a short line is kept."""
    if start == len(lines):
        return False
    if is_greeting(lines[start].text) or (start == 1 and lines[start].after_blank):
        return True
    paragraphs = paragraphs_of(lines[start : start + 30])[:5]
    return ends_sentence(paragraphs[0]) or any(len(words_of(p[:500])) > 15 for p in paragraphs)


def _is_essay(lines: list[Line], start: int) -> bool:
    """Whether enough follows, and does not just finish a sentence that the line above began."""
    if sum(len(line.text) for line in lines[start : start + _SHORTEST_ESSAY]) < _SHORTEST_ESSAY:
        return False
    return start > 1 or not (lines[start].text[0].islower() and _is_wrapped(lines, 0))
