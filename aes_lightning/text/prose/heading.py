"""The heading above an essay: the student's name, the teacher, the class, the date and a title."""

from aes_lightning.text.prose.fields import LONGEST_FIELD, is_greeting, kinds_of_field
from aes_lightning.text.prose.lines import Line, ends_sentence
from aes_lightning.text.prose.wording import (
    could_be_name,
    has_sentence_words,
    is_personal,
    is_title_case,
    words_of,
)

_MOST_LINES = 12
_MOST_TITLES = 2
_MOST_TITLE_WORDS = 14
# In characters. Above a shorter text, a date or a name may be part of the answer.
_SHORTEST_ESSAY = 100


def split_heading(lines: list[Line]) -> tuple[list[Line], list[str]]:
    """The lines without their heading, and its lines."""
    if len(lines) < 2:
        return lines, []
    top = _lines_above_prose(lines)
    kinds = [kinds_of_field(text) for text in top]
    last = [place for place, found in enumerate(kinds) if found]
    if _is_above_prose(lines, len(top)):
        last += [place for place, text in enumerate(top) if could_be_name(text)]
    if not last or max(last) >= _MOST_LINES:
        return lines, []
    end = max(last) + 1
    all_kinds = set().union(*kinds)
    is_certain = "name" in all_kinds or (len(all_kinds) > 1 and end > 1)
    if not is_certain and not _is_essay(lines, end):
        return lines, []
    if end < len(top) and _is_title(top[end]) and _is_above_prose(lines, len(top)):
        end += 1
    return lines[end:], [line.text for line in lines[:end]]


def _lines_above_prose(lines: list[Line]) -> list[str]:
    """The first lines, for as long as each could belong to a heading."""
    top: list[str] = []
    titles = 0
    for place, line in enumerate(lines[: 2 * _MOST_LINES]):
        text = line.text
        if len(text) > LONGEST_FIELD or is_greeting(text):
            break
        if not kinds_of_field(text) and not _is_label(text):
            titles += 1
            if titles > _MOST_TITLES or not _is_title(text) or _is_wrapped(lines, place):
                break
        top.append(text)
    return top


def _is_wrapped(lines: list[Line], place: int) -> bool:
    """Whether the line is as long as those of the text below it, and runs straight on into it."""
    below = lines[place + 1 : place + 4]
    if not below or below[0].after_blank or kinds_of_field(below[0].text):
        return False
    with_next_word = len(lines[place].text) + 1 + len(below[0].text.partition(" ")[0][:20])
    return with_next_word > 0.8 * max(len(line.text) for line in below)


def _is_label(text: str) -> bool:
    """A few words that are no sentence, such as a name, a school or a subject."""
    most = 7 if is_title_case(text) else 3
    is_short = len(words_of(text)) <= most and not has_sentence_words(text)
    is_initial = text[-3:-2] == " " and text[-2].isupper()
    return is_short and (is_initial or not ends_sentence(text)) and text[-1] not in ",;:"


def _is_title(text: str) -> bool:
    if len(words_of(text)) > _MOST_TITLE_WORDS or text[-1] in ".,;:" or ". " in text:
        return False
    if is_title_case(text) and not text.isupper():
        return True
    is_open = not ends_sentence(text) and not text[0].islower() and "," not in text
    return is_open and len(words_of(text)) <= 10 and not is_personal(text.removeprefix("My "))


def _is_above_prose(lines: list[Line], start: int) -> bool:
    """Whether a letter or a paragraph starts here. Above verse or a list, a short line is kept."""
    below = [line.text for line in lines[start : start + 2]]
    if not below or not _is_essay(lines, start):
        return False
    return is_greeting(below[0]) or max(map(len, below)) > 48 or len(words_of(below[0])) > 12


def _is_essay(lines: list[Line], start: int) -> bool:
    """Whether enough follows, and does not just finish a sentence that the lines above began."""
    if sum(len(line.text) for line in lines[start : start + _SHORTEST_ESSAY]) < _SHORTEST_ESSAY:
        return False
    return start > 1 or lines[start].after_blank or not lines[start].text[0].islower()
