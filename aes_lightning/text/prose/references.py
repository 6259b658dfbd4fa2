"""The list of references below an essay."""

import re
from itertools import groupby, pairwise

from aes_lightning.text.prose.lines import (
    Line,
    ends_sentence,
    has_sentence_words,
    is_personal,
    is_title_case,
    join_wrapped,
    uncapitalised,
    words_of,
    wrap_width,
)

# In characters: a list may be as long as its essay, within these bounds.
_ALWAYS_ALLOWED, _NEVER_ALLOWED = 1_500, 10_000
_MOST_TITLE_WORDS = 30
_SHORT_TITLE_WORDS = 6
_MOST_WORDS_WITHOUT_DATE = 12
_WIDEST_WRAPPED = 130

_SOURCES = r"(?:refe?re?nces?|sources?|works?|citations?|literature|texts|books|websites|resources)"
_LIST_TITLES = (
    r"(?:(?:my|list of|selected?|annotated|cited|primary|secondary|online|research) ){0,2}"
    rf"(?:{_SOURCES} (?:[cs]ited|consulted|referenced|(?:I )?used|of information)|refe?re?nces?|"
    r"sources?|citations?|bibliography|webliography|(?<=cited )works)(?: list| page)?"
    rf"(?: (?:and|&) (?:{_SOURCES}|bibliography|notes|further reading))?|"
    r"literatur(?:verzeichnis|angaben|liste)?|quellen?(?:verzeichnis|angaben?|nachweis)?|"
    r"refer[eê]ncias?(?: bibliográficas?)?|bibliogra(?:f[ií][ae]|phie)|ouvrages cités|"
    r"obras (?:citadas|consultadas)|f(?:o|ue)ntes?(?: consultadas)?|"
    r"références(?: bibliographiques)?|参考(?:文献|资料|书目)|"
    r"(?:قائمة )?(?:المراجع|المصادر)(?: والمراجع)?"
)
# These may also head a section of the essay, so they count only directly above a citation.
_VAGUE_TITLES = r"resources|(?:end|foot)?notes|further reading|reading list|links|websites|credits"
_LIST_TITLE = re.compile(
    rf"(?:[IVX]{{1,4}}\. |[#*_=\d. -]{{0,5}})(?:{_LIST_TITLES}|(?P<vague>{_VAGUE_TITLES}))"
    r"(?: \((?:MLA|APA|Harvard|Chicago)[^()]{0,12}\))?[*_]*"
    r"(?:[ .=-]{0,5}$| ?:[*_-]* ?(?P<first>.*))",
    re.IGNORECASE,
)
_ENTRY_START = re.compile(
    r"[-*\u2022\u00b7] |\[\d{1,3}\]|\d{1,2}[.)] |"
    r"[^\W\d_][\w'-]+, (?:[A-Z][\w.]* ?){1,3}(?:\.|, and )"
)
_ADDRESS = re.compile(
    r"(?:https?://|www\.|doi:)\S+|(?<![\w.-])[\w.-]+\.(?:com|org|edu|gov|net)\b\S*", re.IGNORECASE
)
_DATED = re.compile(r"\b(?:1[5-9]|20)\d\d[a-z]?\b|\bn\.d\.|\bpp?\. ?\d|\b(?:Print|Web|URL)\.")
_AUTHOR = re.compile(r"[^\W\d_][\w'-]+, (?:[A-Z][\w.]* ?){1,3}\.")
_BRACKETED_YEAR = r"\((?:\d{4}|n\.d\.)[^()]{0,20}\)[.:,]?"
_PART_END = re.compile(rf'({_BRACKETED_YEAR}|"[^"]{{1,250}}"|[.\u3002](?= |$)|\u3002)')
_AWAITS_TITLE = re.compile(rf"{_BRACKETED_YEAR}$")
_CITING_WORDS = re.compile(
    r"\b(?:vol|no|pp?|eds?|edn|edition|edited|translated|directed|trans|accessed|retrieved|online|"
    r"available|viewed|n\.d|st|nd|rd|th|disponível|acesso|abgerufen am|zugriff am)\b",
    re.IGNORECASE,
)


def split_references(lines: list[Line]) -> tuple[list[Line], list[str]]:
    """Split the lines into those that stay, and the title and entries of a list of references.

    Each entry is judged alone, so prose under the title stays in the essay.
    """
    start = _list_start(lines)
    if start is None:
        return lines, []
    kept, listed = lines[:start], []
    for entry in _entries(lines[start:], wrap_width(lines)):
        if _is_list_title(entry) or _is_citation(entry):
            listed.append(entry)
        else:
            kept.append(Line(entry, after_blank=True))
    allowed = max(_ALWAYS_ALLOWED, sum(len(line.text) for line in lines[:start]))
    is_list = any(_sources_in(entry) or _AUTHOR.match(entry[:80]) for entry in listed)
    if not is_list or sum(map(len, listed)) > min(allowed, _NEVER_ALLOWED):
        return lines, []
    return kept, listed


def _list_start(lines: list[Line]) -> int | None:
    for place, line in enumerate(lines[1:], 1):
        title = _LIST_TITLE.match(line.text)
        if title and (line.after_blank or not line.text[0].islower()):
            if not title["vague"]:
                return place
            start = place if title["first"] else place + 1
            first = _wrapped_entries(lines[start : place + 8])[:1]
            if any(_sources_in(text) and _is_citation(text) for text in map(_joined, first)):
                return place
    return None


def _is_list_title(text: str) -> bool:
    title = _LIST_TITLE.match(text)
    return bool(title and not title["first"])


def _entries(lines: list[Line], width: int | None) -> list[str]:
    """Return the citations, each on one line, and the paragraphs that lie among them."""
    entries: list[str] = []
    for are_citations, run in groupby(_wrapped_entries(lines), _is_wrapped_citation):
        if are_citations:
            entries += map(_joined, run)
        else:
            entries += _paragraphs([line for entry in run for line in entry], width)
    return entries


def _is_wrapped_citation(lines: list[Line]) -> bool:
    return len(lines) > 1 and _is_citation(_joined(lines))


def _wrapped_entries(lines: list[Line]) -> list[list[Line]]:
    """Group the lines by entry. A list is often wrapped by hand, or at a width of its own."""
    lengths = [len(line.text) for line in lines if " " in line.text]
    width = max((length for length in lengths if length <= _WIDEST_WRAPPED), default=0)
    entries = [[line] for line in lines[:1]]
    for line, following in pairwise(lines):
        if _carries_on(line.text, following, width):
            entries[-1].append(following)
        else:
            entries.append([following])
    return entries


def _carries_on(line: str, following: Line, width: int) -> bool:
    if len(line) > _WIDEST_WRAPPED or _is_list_title(line):
        return False
    if line.endswith((",", "&", " and")) or following.text[0].islower():
        return True
    if _ENTRY_START.match(following.text[:80]):
        return False
    is_full = len(line) + 1 + len(following.text.partition(" ")[0]) > 0.8 * width
    is_open = not ends_sentence(line) and not _ends_in_address(line)
    return is_open or (is_full and not following.after_blank)


def _ends_in_address(text: str) -> bool:
    return bool(_ADDRESS.search(text[-300:].rpartition(" ")[2]))


def _joined(lines: list[Line]) -> str:
    """Join one entry's lines, across which a word or an address may have been split."""
    parts = [lines[0].text]
    for line in lines[1:]:
        word = line.text.partition(" ")[0]
        is_rest = _ends_in_address("".join(parts[-6:])) and re.search(r"[-/_=.]\w", word)
        parts += ["" if is_rest or re.search(r"\w-$", parts[-1][-2:]) else " ", line.text]
    return "".join(parts)


def _paragraphs(lines: list[Line], width: int | None) -> list[str]:
    """Join lines into paragraphs, and then the paragraphs that are halves of one entry."""
    entries: list[list[str]] = []
    for text in join_wrapped(lines, width):
        last = entries[-1][-1] if entries else "."
        if _AWAITS_TITLE.search(last[-40:]) and not _AUTHOR.match(text[:80]) and len(text) < 300:
            entries[-1].append(text)
        else:
            entries.append([text])
    return [" ".join(parts) for parts in entries]


def _sources_in(text: str) -> int:
    return len(_DATED.findall(text)) + len(_ADDRESS.findall(text))


def _is_citation(entry: str) -> bool:
    """Say whether an entry is names, numbers and addresses, with prose only in its title."""
    if len(entry) > _NEVER_ALLOWED:
        return False
    if title := _LIST_TITLE.match(entry):
        entry = title["first"] or ""
    parts = _parts(_ADDRESS.sub(". URL. ", entry))
    is_prose = [_reads_as_prose(part) for part in parts]
    sources = sum(
        _sources_in(part) for part, prose in zip(parts, is_prose, strict=True) if not prose
    )
    if not sources:
        is_short = len(words_of(entry)) <= _MOST_WORDS_WITHOUT_DATE
        return is_short and is_title_case(_CITING_WORDS.sub("", entry)) and not any(is_prose)
    for place, part in enumerate(parts):
        if len(words_of(part)) > _MOST_TITLE_WORDS:
            return False
        is_followed_by_prose = any(is_prose[place + 1 : place + 2])
        if is_prose[place] and (is_followed_by_prose or not _stands_as_title(parts, place)):
            return False
    return sum(is_prose) <= sources + 1 and len(words_of(" ".join(parts))) <= 50 * sources


def _stands_as_title(parts: list[str], place: int) -> bool:
    """Say whether a part lies between an author and a publisher, or has other signs of a title."""
    part = parts[place]
    is_short = len(words_of(part)) <= _SHORT_TITLE_WORDS
    if is_personal(part) and not is_title_case(part):
        return False
    if place == len(parts) - 1:
        return is_short and bool(_AWAITS_TITLE.match(parts[place - 1]))
    if place == 0:
        is_above_year = bool(_AWAITS_TITLE.match(parts[1])) and len(parts) > 2
        return part[0] == '"' or is_above_year or (is_short and is_title_case(part))
    return True


def _parts(entry: str) -> list[str]:
    """Split an entry at its punctuation, into authors, year, title and publisher."""
    # A year or a quotation is a part in itself, and a full stop only ends one.
    lines = _PART_END.sub(lambda end: f"\n{end[0]}\n" if len(end[0]) > 1 else f"{end[0]}\n", entry)
    return [part.strip() for part in lines.split("\n") if any(map(str.isalnum, part))]


def _reads_as_prose(part: str) -> bool:
    part = _CITING_WORDS.sub("", part)
    ordinary = uncapitalised(part)
    # In a script without capitals, only its length tells a sentence from a name.
    most = 1 if any(word.islower() for word in ordinary) else 5
    return len(ordinary) > most or has_sentence_words(part)
