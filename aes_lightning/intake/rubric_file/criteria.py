"""A criterion as the file gives it: its heading, its name, and the words of its levels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from aes_lightning.intake.rubric_file.levels import NUMBER, UNIT, Band, has_words
from aes_lightning.io.blocks import BULLET, Paragraph

CRITERIA = (
    r"criteri(?:a|on|os?)|crit[eè]res?|kriteri\w+|categor(?:y|ies|ía)|traits?|domains?|dimensions?"
    r"|aspects?|strands?|skills?|elements?|components?|areas?|objectives?|standards?"
)
TIMES = re.compile(
    rf"(?<![^\W_])[x\u00d7*] ?(?P<after>{NUMBER})\b|\b(?P<before>{NUMBER}) ?[x\u00d7](?!\w)"
    rf"|\b(?:weight(?:ed|ing)?|multipl(?:y|ied|ier))(?: by| of)?[ :=]*(?P<weight>{NUMBER})\b(?! ?%)"
    r"|\b(?:(?P<twice>doubled?|twice)|(?P<thrice>tripled?|three times))\b(?![ -]spac)",
    re.IGNORECASE,
)
PERCENT = re.compile(rf"({NUMBER}) ?(?:%|per ?cent\b)", re.IGNORECASE)
WORTH = re.compile(
    rf"(?:\d+ ?[-\u2013] ?)?({NUMBER}) ?{UNIT}|(?:(?<![\d ])|(?<!\d) )(?:/|out of) ?({NUMBER})\b",
    re.IGNORECASE,
)
TOTAL = re.compile(
    r"\W*(?:(?:sub|grand |overall )?totals?|final (?:score|grade|mark))"
    r"(?: (?:score|points?|marks?|possible|earned|grade))*\s*(?:$|[^\w\s]|[\d_]|out of)",
    re.IGNORECASE,
)
_NUMBERING = re.compile(
    rf"^(?:.*\b(?:{CRITERIA}|part|section) ?(?:\d+|[A-Z]|[IVX]+) ?[:.)\u2013\u2014-]"
    rf"|(?:{CRITERIA}) ?:|(?:\d+|(?-i:[A-Z]|[IVX]+))[.)] )\s*(?=\S)",
    re.IGNORECASE,
)
_WEIGHT_WORDS = r"(?:\b(?:weight(?:ed|ing)?|worth|max(?:imum)?|counts?|points|score|up to)[ :.]*)*$"
_GENERIC = re.compile(
    r"(?:(?:scor(?:e|es|ing)|grad(?:e|es|ing)|marking|performance|assessment|levels?|of|the|key"
    r"|descriptors?|criteria|characteristics|guide\w*|scale|scheme|bands?|ratings?|points?"
    r"|sheet ?\d*|totals?|indicators?|weight\w*|worth|what it \w+(?: like)?)\b\W*)*"
    r"|.*\b(?:rubrics?|mark scheme|scoring guide)\W*(?:guide\w*)?",
    re.IGNORECASE,
)
# These may name one criterion among others. Alone, they head the descriptors or the page.
_VAGUE = re.compile(
    r"(?:\w+ )?descriptions?|details?|explanation|meaning|expectations?|requirements?|.*\bessay",
    re.IGNORECASE,
)
_HOLISTIC = re.compile(
    r"(?:overall|holistic|global)(?: (?:holistic|score|grade|mark|rating|impression|quality|level"
    r"|performance|writing|essay|assessment|judge?ment|rubric|scale|proficiency|effectiveness))*",
    re.IGNORECASE,
)
_OPEN_ENDED = re.compile(r"(?:[ ,&/]|\b(?:a|an|and|as|by|for|in|of|or|the|to|with))$")


@dataclass
class Criterion:
    heading: str
    """Its name, with whatever stands beside that, such as its weight."""
    bands: list[Band]
    """Its levels, in the file's order."""
    beside: dict[str, str] = field(default_factory=dict)
    """Its other cells, by their columns' headings."""

    @property
    def name(self) -> str:
        return name_in(self.heading)


def name_in(heading: str) -> str:
    """Take a criterion's name from its heading. A title such as "Essay rubric" has none."""
    text = _NUMBERING.sub("", heading.strip().removeprefix(BULLET)[:1000])
    name, *more = [line.strip() for line in text.split("\n") if line.strip()] or [""]
    # A narrow column breaks a short name, and a longer line below explains it.
    for line in more:
        is_broken = len(name.split()) == len(line.split()) == 1 or line[0].islower()
        if is_prose(f"{name} {line}") or not (is_broken or _OPEN_ENDED.search(name)):
            break
        name += f" {line}"
    name = re.split(r"\s*[(\[]|\s[-\u2013\u2014]\s(?=.{30})|_{2}", name)[0] or name
    before, _, after = name.partition(":")
    name, after = _bare(before or name), _bare(f" {after}".partition(":")[0] if before else "")
    if is_holistic(name):
        return re.sub(" (rubric|scale)$", "", name, flags=re.IGNORECASE)
    if not _is_name(name):
        return ""
    # A sentence after the colon explains the name, and is no part of it.
    is_sentence = after[:1].islower() or bool(re.search(rf"{re.escape(after)}[.?!]", text))
    is_short = len(after.split()) <= (2 if is_sentence else 6) and not after.endswith("?")
    return f"{name}: {after}" if is_short and _is_name(after) else name


def _bare(name: str) -> str:
    """Take off a weight, and the punctuation around a name."""
    weights = [found.start() for rule in (TIMES, PERCENT, WORTH) if (found := rule.search(name))]
    if end := min(weights, default=0):
        name = re.sub(_WEIGHT_WORDS, "", name[:end], flags=re.IGNORECASE)
    return " ".join(name.split()).strip(" .,:;=*_-\u2013\u2014\u2026")


def _is_name(text: str) -> bool:
    return has_words(text) and not _GENERIC.fullmatch(text[:200])


def is_holistic(name: str) -> bool:
    return _HOLISTIC.fullmatch(name) is not None


def is_vague(name: str) -> bool:
    return not name or _VAGUE.fullmatch(name.partition(":")[0]) is not None


def is_prose(text: str) -> bool:
    return len(text.split()) > 6


def is_title(line: Paragraph) -> bool:
    """Say whether a line could head a criterion."""
    head = re.split(r"[(:]|\s[-\u2013\u2014]\s", _NUMBERING.sub("", line.text[:200]))[0].strip()
    is_plain = not (
        is_prose(head) or head.endswith((".", "?", "!", ",", ";")) or head[:1].islower()
    )
    return line.is_heading or (is_plain and has_words(head))


def title_among(lines: Sequence[Paragraph]) -> Paragraph | None:
    """Find the line that heads whatever follows these lines."""
    near = [line for line in lines[-5:] if is_title(line) and not _is_blank_to_fill(line)]
    named = [line for line in near if name_in(line.text)]
    styled = [line for line in near if line.is_heading]
    plain = [line for line in named if not line.text.startswith(BULLET)]
    return next((found[-1] for found in (styled, plain, named) if found), None)


def heading_among(lines: Sequence[Paragraph]) -> str:
    """Give that line's text, with any line below it that only states a weight."""
    if (title := title_among(lines)) is None:
        return ""
    below = lines[max(n for n, line in enumerate(lines) if line == title) + 1 :]
    texts = (line.text for line in below if len(line.text.split()) < 5)
    weights = [f"({t})" for t in texts if any(rule.search(t) for rule in (TIMES, PERCENT, WORTH))]
    return "\n".join([title.text, *weights])


def _is_blank_to_fill(line: Paragraph) -> bool:
    pattern = r"(?:student )?(?:name|date|class|period|teacher|comments?|notes?)\s*(?::|_|$)"
    return bool(re.match(pattern, line.text, re.IGNORECASE) or TOTAL.match(line.text))


def tidied(text: str) -> str:
    """Even out the spacing, and join the lines that only a narrow column has broken."""
    kept: list[str] = []
    is_open = False
    for typed in filter(str.strip, text.replace("\u00ad", "").split("\n")):
        line = re.sub(r"^[•◦▪●○·\uf0b7]\s*|^[-*] ", BULLET, " ".join(typed.split()))
        if kept and not line.startswith(BULLET) and (is_open or line[0].islower()):
            kept[-1] += line if re.search(r"[^\W\d]-$", kept[-1]) else f" {line}"
        else:
            kept.append(line)
        is_open = bool(_OPEN_ENDED.search(typed[-9:]))
    return "\n".join(kept)
