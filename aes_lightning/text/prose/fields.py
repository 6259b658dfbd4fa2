"""What the lines of a heading look like."""

import re

from aes_lightning.text.prose.word_count import WORD_COUNT
from aes_lightning.text.prose.wording import has_sentence_words, uncapitalised, words_of

LONGEST_FIELD = 120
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


def is_greeting(text: str) -> bool:
    return bool(_GREETING.match(text))


def kinds_of_field(line: str) -> set[str]:
    """Which of a name, a date, a class and so on the line gives, if it says little else."""
    if len(line) > LONGEST_FIELD or line[-1] in ",;!?":
        return set()
    if WORD_COUNT.fullmatch(line):
        return {"label"}
    kinds, rest = set(), line
    for kind, pattern in _FIELDS.items():
        rest, found = pattern.subn(" ", rest)
        if found:
            kinds.add(kind)
    is_labelled = bool(kinds & {"name", "label"})
    is_sentence = (
        has_sentence_words(rest.removesuffix(" I"))
        or len(words_of(rest)) > _MOST_OTHER_WORDS
        or len(uncapitalised(rest))
        > (4 if is_labelled and line[-1] != "." else 2 * (len(kinds) > 1))
    )
    # "Mr. Smith:" opens a letter.
    return set() if is_sentence or (line[-1] == ":" and not is_labelled) else kinds
