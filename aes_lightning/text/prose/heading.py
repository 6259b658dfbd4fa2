"""The heading above an essay: the student's name, the teacher, the class and the question."""

import re

from aes_lightning.text.prose.lines import (
    Line,
    could_be_name,
    ends_sentence,
    has_sentence_words,
    is_essay_length,
    is_personal,
    is_title_case,
    join_wrapped,
    paragraphs_of,
    speaks_of_self,
    uncapitalised,
    words_of,
    wrap_width,
)
from aes_lightning.text.prose.pages import WORD_COUNT

_LONGEST_FIELD = 120
_MOST_OTHER_WORDS = 8

_NAME_LABELS = (
    r"(?:(?:student|pupil|candidate|full|first|last)(?:'s)? )?name|student|pupil|candidate|author|"
    r"(?:submitted|written|prepared) by|by|from|nome|alun[oa]|nombre|nom|vorname|姓名|الاسم"
)
_OTHER_LABELS = (
    r"(?:due )?date|due|class|course|period|block|section|grade|year|form|group|subject|school|"
    r"teacher|instructor|professor|tutor|submitted to|(?:student |candidate )?(?:id|number|no\.)|"
    r"e-?mail|word count|words|data|turma|s[ée]rie|escola|disciplina|professora|datum|klasse|kurs|"
    r"fach|lehrer(?:in)?|fecha|clase|curso|classe|班级|学号|日期|学校|التاريخ|الصف"
)
_MONTH = (
    r"(?:jan(?:uary?|eiro)?|feb(?:ruary?|rero)?|mar(?:ch|ço|zo)?|apr(?:il)?|ma(?:y|i|io|yo)|"
    r"jun(?:e|i|ho|io)?|jul(?:y|i|ho|io)?|aug(?:ust)?|sept?(?:ember|iembre)?|o[ck]t(?:ober|ubre)?|"
    r"nov(?:ember|embro|iembre)?|de[cz](?:ember|embro)?|märz|fevereiro|abril|agosto|setembro|"
    r"outubro|enero|diciembre)\b\.?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th|º)?\.?"
_YEAR = r"(?:19|20)\d\d"
_COURSES = (
    r"period|per\.?|pd\.?|block|hour|section|grade|year|class|form|room|english|ela|esl|history|"
    r"literature|composition|writing|science|biology|studies|arts|essay|assignment|klasse|turma"
)
_FIELDS = {
    kind: re.compile(pattern, re.IGNORECASE)
    for kind, pattern in {
        "name": rf"(?<!\w)(?:{_NAME_LABELS}) ?:|^name ?[-\u2013_]|^(?:written )?by (?=(?-i:[A-Z]))",
        "label": rf"(?<!\w)(?:{_OTHER_LABELS}) ?[:#]",
        "date": rf"\b{_DAY} (?:of |de )?{_MONTH}(?:,? (?:de )?{_YEAR})?"
        rf"|\b{_MONTH}[ ,]{{1,2}}(?:{_DAY}(?:[ ,]{{1,2}}{_YEAR})?|{_YEAR})(?!\d)"
        r"|\b\d{1,4}([-/.])\d{1,2}\1\d{1,4}\b|\d{4}年\d{1,2}月(?:\d{1,2}日)?",
        "teacher": r"\b(?:mrs?|ms|mx|miss|dr|prof|professora?|herr|frau|sra?)\b[. ]{1,2}\w+"
        r"(?:'s(?: class)?)?",
        "class": rf"\b(?:{_COURSES}) #?(?:\d{{1,3}}[a-z]?|(?-i:[IV]{{1,3}}$))\b"
        rf"|\b\d{{1,2}}(?:st|nd|rd|th) (?:{_COURSES})\b|\b(?-i:[A-Z]{{2,4}})[ -]?\d{{3,4}}[a-z]?\b",
        "address": r"\b\d{5} (?-i:[A-Z])\w+|\b\w*(?:stra(?:ß|ss)e|str\.?|gasse|platz|weg) \d+\w?"
        r"|^\d{1,5} \w+(?: \w+)? (?:street|st|road|rd|avenue|ave|lane)\b|\b(?-i:[A-Z]{2}) \d{5}\b",
        "id": r"\b[\w.]+@\w+\.[\w.]+|\b[a-z]?\d{6,10}\b",
    }.items()
}
_GREETING = re.compile(
    r"(?:dear|hi|hello|hey|greetings|good (?:morning|afternoon|evening|day)|to whom|to the|"
    r"lieber?s?|sehr (?:ge\w+|damen)|hallo|guten|prezad[oa]s?|car[oa]s?(?=.*[,:!]$)|"
    r"querid[oa]s?|olá|estimad[oa]s?|hola|ch[eè]re?s?|bonjour)\b|亲爱的|尊敬的|عزيز",
    re.IGNORECASE,
)

_MOST_PROMPT_WORDS = 80
_MOST_PROMPT_LINES = 16
_PROMPT_LABEL = re.compile(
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

_MOST_HEADING_LINES = 12
_MOST_HEADING_WORDS = 70
_MOST_TITLES = 2
_MOST_TITLE_WORDS = 16
_TITLE_LABEL = re.compile(r"^(?:assignment|title|topic|essay title|subject) ?: ?", re.IGNORECASE)
_ANSWER = re.compile(r"(?:yes|no|well|because|of course|maybe|th(?:at|is) (?:is|question))\b", re.I)


def split_heading(lines: list[Line]) -> tuple[list[Line], list[str]]:
    """Split the lines into those that stay and those of the heading."""
    if len(lines) < 2:
        return lines, []
    for start in range(min(len(lines), _MOST_HEADING_LINES)):
        if length := _prompt_length(lines, start):
            prompt = [line.text for line in lines[start : start + length]]
            rest = lines[:start] + lines[start + length :]
            end = _heading_length(rest)
            is_in_heading = start <= end and (end > 0 or _is_called_prompt(prompt[0]))
            if is_in_heading and end < len(rest) and _is_essay(rest, end):
                kept, heading = _split_fields(rest)
                return kept, [*heading[:start], *prompt, *heading[start:]]
            break
    return _split_fields(lines)


def _split_fields(lines: list[Line]) -> tuple[list[Line], list[str]]:
    """Split off a heading of names, dates, classes and a title, which has no prompt in it."""
    end = _heading_length(lines)
    # A question that may be the student's own stays, and a heading below it does not.
    is_below_question = not end and lines[0].text[-1] in "?!" and not _is_greeting(lines[0].text)
    if is_below_question and sum(bool(_kinds_of_field(line.text)) for line in lines[1:5]) > 1:
        end = _heading_length(lines[1:])
        return lines[:1] + lines[1 + end :], [line.text for line in lines[1 : 1 + end]]
    # A line that says whose essay it is may also come below a question or a long title.
    places = [*range(end)] + [
        place
        for place in range(end, min(len(lines), _MOST_HEADING_LINES))
        if lines[place].text[:5].casefold() == "name:" and _kinds_of_field(lines[place].text)
    ]
    kept = [line for place, line in enumerate(lines) if place not in places]
    return kept, [lines[place].text for place in places]


def _heading_length(lines: list[Line]) -> int:
    """Count the heading's lines: down to the last name, date or class, and then a title."""
    top = _lines_above_prose(lines)
    if not top:
        return 0
    kinds = [_kinds_of_field(text) for text in top]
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
    return end + 1 if is_plainly_title or not is_carried_on else end


def _lines_above_prose(lines: list[Line]) -> list[str]:
    """Return the first lines, for as long as each could belong to a heading."""
    top: list[str] = []
    titles = words = 0
    for place, line in enumerate(lines[:_MOST_HEADING_LINES]):
        text = line.text
        if len(text) > _LONGEST_FIELD or _is_greeting(text):
            break
        words += len(words_of(text))
        if words > _MOST_HEADING_WORDS:
            break
        if not _kinds_of_field(text):
            if not _is_label(text):
                titles += 1
                if titles > _MOST_TITLES or not _is_title(text):
                    break
            if _is_wrapped(lines, place):
                break
        top.append(text)
    return top


def _is_greeting(text: str) -> bool:
    return bool(_GREETING.match(text))


def _kinds_of_field(line: str) -> set[str]:
    """Return which of a name, a date, a class and so on a line gives, if it says little else."""
    if len(line) > _LONGEST_FIELD or line[-1] in ",;!?":
        return set()
    if WORD_COUNT.fullmatch(line):
        return {"label"}
    kinds, rest = set(), line
    for kind, pattern in _FIELDS.items():
        rest, found = pattern.subn(" ", rest)
        if found:
            kinds.add(kind)
    is_labelled = bool(kinds & {"name", "label"})
    most_uncapitalised = 2 if len(kinds) > 1 else 0
    if is_labelled and line[-1] != ".":
        most_uncapitalised = 4
    is_sentence = (
        has_sentence_words(rest.removesuffix(" I"))
        or len(words_of(rest)) > _MOST_OTHER_WORDS
        or len(uncapitalised(rest)) > most_uncapitalised
    )
    # "Mr. Smith:" opens a letter.
    return set() if is_sentence or (line[-1] == ":" and not is_labelled) else kinds


def _is_called_prompt(text: str) -> bool:
    """Say whether the label is `Prompt:`. Others, such as `Question:`, may be the student's."""
    label = _PROMPT_LABEL.match(text)
    return bool(label and label["prompt"])


def _prompt_length(lines: list[Line], start: int) -> int:
    """Count the lines of a labelled prompt that starts here, or return 0 if there is none."""
    if not _PROMPT_LABEL.match(lines[start].text):
        return 0
    width = wrap_width(lines)
    is_label_alone = bool(_PROMPT_LABEL.fullmatch(lines[start].text))
    first = start + 1 if is_label_alone else start
    length = 0
    for end in range(first + 1, min(len(lines), first + _MOST_PROMPT_LINES) + 1):
        text, *further = join_wrapped(lines[first:end], width)
        if further:
            break
        runs_on = end < len(lines) and len(join_wrapped(lines[end - 1 : end + 1], width)) == 1
        is_whole = not runs_on or (ends_sentence(text) and not lines[end].text[0].islower())
        if is_whole and _is_prompt(_PROMPT_LABEL.sub("", text, count=1), is_label_alone):
            length = end - start
    return length


def _is_prompt(text: str, is_below_label: bool) -> bool:
    """Say whether the text ends by asking for something, or is one sentence beside its label."""
    if (
        len(text) > 10 * _MOST_PROMPT_WORDS
        or len(words_of(text)) > _MOST_PROMPT_WORDS
        or speaks_of_self(text)
    ):
        return False
    *earlier, last = _BETWEEN_SENTENCES.split(text)
    asks = last.rstrip('"').endswith("?") or bool(_INSTRUCTION.match(last))
    return asks or not (earlier or is_below_label)


def _is_wrapped(lines: list[Line], place: int) -> bool:
    """Say whether a line is as long as those of the text below it, and runs on into it."""
    below = lines[place + 1 : place + _MOST_HEADING_LINES]
    if not below or below[0].after_blank or _kinds_of_field(below[0].text):
        return False
    with_next_word = len(lines[place].text) + 1 + len(below[0].text.partition(" ")[0][:20])
    return with_next_word > 0.85 * max(len(line.text) for line in below)


def _is_label(text: str) -> bool:
    """Say whether this is a few words and no sentence, as a name, a school or a subject is."""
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
    """Say whether a letter or a paragraph starts here, and not verse or a list."""
    if start == len(lines):
        return False
    if _is_greeting(lines[start].text) or (start == 1 and lines[start].after_blank):
        return True
    paragraphs = paragraphs_of(lines[start : start + 30])[:5]
    return ends_sentence(paragraphs[0]) or any(len(words_of(p[:500])) > 15 for p in paragraphs)


def _is_essay(lines: list[Line], start: int) -> bool:
    """Say whether enough text follows, and does not just finish the line above."""
    if not is_essay_length(lines[start:]):
        return False
    return start > 1 or not (lines[start].text[0].islower() and _is_wrapped(lines, 0))
