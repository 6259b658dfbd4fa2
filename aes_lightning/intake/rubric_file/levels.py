"""What a rubric calls its levels: points, ranges and names, and which of them is the best."""

import re
from collections.abc import Collection, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from aes_lightning.core.rubric import label_key
from aes_lightning.intake.grades import RUNGS, ladder_of
from aes_lightning.normal_forms import normalized

NUMBER = r"\d{1,4}(?:[.,]\d{1,3})?"
UNIT = r"(?:points?|pts?|marks?|stars?|puntos?|pontos?|punkte?)\b\.?"
_DASH = "-\u2010\u2011\u2013\u2014"
_POINTS = re.compile(
    r"(?P<word>\b(?:score(?: points?| of| level)?|level|band|rating|grade|marks?|points?|nivel"
    r"|niveau|stufe)[ :=]{0,3})?"
    r"(?P<under><=? ?|≤ ?|\b(?:below|under|less than|up to) )?"
    rf"(?<![\w.,])(?P<first>{NUMBER})(?: ?%?\s?(?:[{_DASH}]|to|or)\s?(?P<over>> ?)?"
    rf"(?P<second>{NUMBER})| ?/ ?\d+)?(?!\d)"
    rf"\s?(?P<percent>%)?\+?\s?(?P<unit>{UNIT})?(?P<less> (?:or|and) (?:below|less|under))?"
    r"(?: (?:or|and) (?:above|more|over))?(?!(?<=\d)[^\W\d])",
    re.IGNORECASE,
)
_CUT = re.compile(rf"[:=\n|]|\s[{_DASH}]|[{_DASH}]\s|\u2014|(?<=[)\]])|\.\s|\s(?=[A-Z•])|$")
_SEPARATORS = f" \n:=.|,{_DASH}"
_CLOSING = re.compile(
    rf"(?:[(\[][^()\[\]]{{1,20}}[)\]]|(?<=\n).{{1,20}}|(?<=\s)[\d.,{_DASH}]{{1,9}} ?{UNIT})\.?$"
)
_NUMBERED = re.compile(r"(?:level|band|grade) \d+", re.IGNORECASE)
_LONGEST_LABEL = 80
_MOST_WORDS = 6
# Numbers that start higher are years or codes.
_HIGHEST_START = 100

# From the worst up. Rubrics differ over neighbours, so these give only a rubric's direction.
_TIERS = [
    re.compile(tier)
    for tier in (
        "missing|absent|none|never|no( evidence| credit| attempt| response)?|incomplete|off topic"
        "|not (evident|present|submitted|attempted|demonstrated|shown|scorable)",
        "un(acceptable|satisfactory)|in(adequate|sufficient|effective)|fail(ing|s)?|(very )?poor"
        "|(far|well) below( basic)?|(does |did )?not( yet)?( meet(ing)?| met| achieved)?|very weak"
        "|ungenügend|mangelhaft",
        "beginn(ing|er)|novice|minimal|weak|below( basic| average)?|limited|low|rarely|seldom",
        "emerg(ing|ent)|needs? (improvement|work|revision|support|development)|improvement needed",
        "developing|approach(ing|es)|apprentice|basic|fair|progressing|working towards?|marginal"
        "|(partial(ly)?|nearly|almost|minimally|somewhat)( \\w+)?|getting there|sometimes|bronze"
        "|ausreichend",
        "adequate|satisfactory|acceptable|average|pass(ing)?|sufficient|ok(ay)?|medium|sound"
        "|befriedigend",
        "competent|good|(fully )?me(ets?|t|eting)|expected|secure|capable|practitioner|effective"
        "|achiev(ed|ing)|at|on|usually|often|silver|yes|got it|applying|solid|complete|gut",
        "proficient|very good|strong|skill(ed|ful)|above( average)?|high|great|merit|thorough",
        "accomplished|advanced",
        "excellen(t|ce)|exceed(s|ing|ed)?|exemplary|outstanding|exceptional|distinguished|expert"
        "|master(y|ed|ful)?|superior|extending|greater depth|distinction|gold|always|full"
        "|sophisticated|highly \\w+|sehr gut",
    )
]
_FILLER = re.compile(
    r" (?:the|expected(?= )|expectations?|standards?|grade|level|target|marks?|criteria|proficiency"
    r"|performance|mastery|requirements?)\b"
)
_FAULT = re.compile(
    r"\b(?:no|not|lack\w*|missing|little|limited|weak\w*|un(?:clear|focused|developed|related)|poor"
    r"\w*|in(?:correct|complete|consistent|adequate|effective)\w*|irrelevant|confus\w+|fails?|vague"
    r"|minimal\w*|difficult|hard|disorgani[sz]ed|numerous|absent|none|few|rarely"
    r"|off.topic)\b(?! (?:errors|mistakes))",
    re.IGNORECASE,
)
_MERIT = re.compile(
    r"\b(?:clear(?:ly)?|strong\w*|effective\w*|thorough\w*|insight\w*|precise\w*|fully|well|excellent"
    r"|consistent\w*|compelling|skil+ful\w*|sophisticated|engaging|vivid|varied|logical\w*)\b",
    re.IGNORECASE,
)


class Band(NamedTuple):
    """A level as the file gives it."""

    low: float | None = None
    high: float | None = None
    name: str = ""
    descriptor: str = ""

    def or_else(self, other: "Band") -> "Band":
        """Take from another whatever this one lacks."""
        low, high = (other if self.low is None else self)[:2]
        return Band(low, high, self.name or other.name, self.descriptor or other.descriptor)


def number(text: str) -> float:
    return float(text.replace(",", "."))


def read_label(text: str) -> Band | None:
    """Read a level's whole label, such as "Good (7-8 points)". Give None for longer text."""
    text = " ".join(normalized("NFKC", text[: 4 * _LONGEST_LABEL]).split())
    if not text or len(text) > _LONGEST_LABEL:
        return None
    low = high = None
    # In "Level 4 (16-20 marks)" the marks count, and in "4 (90-100%)" the 4 does.
    if found := max(_POINTS.finditer(text), key=_precedence, default=None):
        low, high = _range(found)
        text = f"{text[: found.start()]} {text[found.end() :]}"
    name = " ".join(re.sub(r"[(\[]\s*[)\]]", "", text).split())
    if label_key(name) not in RUNGS or (low is not None and name.endswith(" -")):
        name = name.strip(_SEPARATORS + ")" * ("(" not in name))
    name = re.sub(r"^[(\[]([^()]*)[)\]]$", r"\1", name)
    if len(name.split()) > _MOST_WORDS or (low is None and not has_words(name)):
        return None
    return Band(low, high, name)


def _precedence(points: re.Match[str]) -> tuple[bool, bool, bool]:
    return not points["percent"], bool(points["unit"]), bool(points["second"])


def _range(points: re.Match[str]) -> tuple[float, float]:
    low, high = sorted(number(points[end] or points["first"]) for end in ("first", "second"))
    if points["over"] and low:
        return min(low + 1, high), high
    return (0, high) if points["under"] or points["less"] else (low, high)


def read_opening(text: str, names: Collection[str] = ()) -> Band | None:
    """Read text that opens with a level's label: points, a usual name, or one of `names`."""
    best = None
    for cut in _CUT.finditer(text, 1, _LONGEST_LABEL):
        head, rest = text[: cut.start()], text[cut.start() :].lstrip(_SEPARATORS + ")")
        is_whole = cut.start() == len(text)
        if head.count("(") > head.count(")") or (band := read_label(head)) is None:
            continue
        # Neither "3 - 4 errors" nor "Good Use of sources" is a label and its descriptor.
        is_marked = is_whole or bool(cut[0].strip(" .")) or head.endswith((")", "]"))
        if (rest[:1].isdigit() and cut[0].strip() in _DASH and head[-1].isdigit()) or (
            not is_marked and (band.low is None or head.rstrip().endswith(band.name or "\0"))
        ):
            continue
        is_usual = not band.name or is_level_name(band.name) or band.name in names
        is_usual |= _NUMBERED.fullmatch(band.name) is not None
        is_set_off = best and not best.name and cut[0] in (":", "\n") and len(band.name.split()) < 4
        if is_usual or (is_set_off and rest and band.name[0].isupper()):
            best = band._replace(descriptor=rest)
    return best


def read_closing(text: str) -> Band | None:
    """Read a descriptor that ends with its points."""
    found = _CLOSING.search(text, max(0, len(text) - 25))
    band = read_label(found[0]) if found else None
    if found and band and band.low is not None and not band.name:
        return band._replace(descriptor=text[: found.start()].rstrip(f" \n{_DASH}"))
    return None


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def has_praise(text: str) -> bool:
    return _MERIT.search(text) is not None


def is_level_name(name: str) -> bool:
    # A small letter numbers a list, or a comment.
    return _tier(name) is not None or (label_key(name) in RUNGS and not name.islower())


def _tier(name: str) -> int | None:
    first = re.split(r"[/(]", name.casefold())[0]
    words = _FILLER.sub("", " ".join(re.findall(r"[^\W\d]+", first)))
    return next((place for place, tier in enumerate(_TIERS) if tier.fullmatch(words)), None)


def distinct(bands: Sequence[Band]) -> list[Band]:
    """Make one level of neighbours that have one label, as a merged cell gives them."""
    kept: list[Band] = []
    for band in bands:
        if not kept or band[:3] != kept[-1][:3]:
            kept.append(band)
        elif band.descriptor not in kept[-1].descriptor:
            kept[-1] = band._replace(descriptor=f"{kept[-1].descriptor}\n{band.descriptor}".strip())
    return kept


def are_levels(bands: Sequence[Band]) -> bool:
    """Say whether labels are a rubric's levels: points that rise or fall, or usual names."""
    bands = distinct(bands)
    names = [band.name for band in bands if band.name]
    lows = [band.low for band in bands if band.low is not None]
    usual = sum(map(is_level_name, names))
    if len(lows) == len(bands) > 1:
        # "Week 1" and "Week 2", or "2 errors" and "3 errors", count something else.
        words = [set(re.findall(r"[^\W\d]+", name.casefold().rstrip("s"))) for name in names]
        shared = set.intersection(*words) - {"level", "band", "grade"} if len(words) > 1 else ()
        counts_things = shared and not usual and len(set(map(frozenset, words))) < len(words)
        is_in_order = len({a < b for a, b in pairwise(lows)}) == 1
        return is_in_order and not counts_things and min(lows) <= _HIGHEST_START
    return len(set(names)) == len(names) > 1 and 2 * usual >= len(bands)


def direction_of_names(bands: Sequence[Band]) -> int:
    """Give 1 if the names run from worst to best, -1 if from best to worst, or else 0."""
    keys = [label_key(band.name) for band in bands]
    if ladder := ladder_of(keys):
        return _direction([list(map(label_key, ladder)).index(key) for key in keys])
    return _direction([tier for band in bands if (tier := _tier(band.name)) is not None])


def direction_of_wording(bands: Sequence[Band]) -> int:
    """Guess the direction from the praise and the faults in the descriptors."""
    texts = [band.descriptor for band in bands]
    return _direction([len(_MERIT.findall(t)) - 2 * len(_FAULT.findall(t)) for t in texts])


def improve_with_points(criteria: Sequence[Sequence[Band]]) -> bool:
    """Say whether most criteria have faults at their lowest number, and do better above it."""
    in_order = [sorted(bands, key=lambda band: band.low or 0) for bands in criteria]
    improving = [
        bands
        for bands in in_order
        if direction_of_wording(bands) > 0 and _FAULT.search(bands[0].descriptor[:200])
    ]
    return 2 * len(improving) > len(criteria)


def speak_for_themselves(criteria: Sequence[Sequence[Band]]) -> bool:
    """Say whether these are levels even with no such word by them, and not a numbered list."""
    first = criteria[0] if criteria else ()
    lows = [band.low for band in first]
    counts_down = lows in ([*range(len(lows), 0, -1)], [*range(len(lows) - 1, -1, -1)])
    has_ranges = any(band.low != band.high for band in first)
    has_names = sum(is_level_name(band.name) for band in first) > 2
    is_on_a_scale = len(first) > 2 and (counts_down or has_ranges)
    return has_names or is_on_a_scale or improve_with_points(criteria)


def is_plain_scale(bands: Sequence[Band]) -> bool:
    """Say whether levels have usual names, evenly spaced points, or words that praise and fault."""
    lows = [band.low for band in bands if band.low is not None]
    steps = {b - a for a, b in pairwise(lows)}
    is_even = len(steps) == 1 and (steps <= {1, -1} or len(lows) > 3)
    has_names = sum(is_level_name(band.name) for band in bands) > 1
    has_merit = any(has_praise(band.descriptor) for band in bands)
    return has_names or is_even or (has_merit and direction_of_wording(bands) != 0)


def _direction(values: Sequence[int]) -> int:
    rises = sum((b > a) - (b < a) for a, b in combinations(values, 2))
    return (rises > 0) - (rises < 0)
