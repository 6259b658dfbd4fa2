"""How much each criterion counts: multipliers, points and percentages."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from aes_lightning.core.rubric import Trait, total_scale
from aes_lightning.errors import InputError, Notes
from aes_lightning.intake.rubric_file.criteria import PERCENT, TIMES, TOTAL, WORTH, Criterion
from aes_lightning.intake.rubric_file.levels import NUMBER, UNIT, has_words, number
from aes_lightning.normal_forms import normalized
from aes_lightning.text.phrases import listed, quoted

_WEIGHT = re.compile(r"\b(?:weight\w*|multiplier|factor|percent\w*|peso|gewicht\w*)\b|^%", re.I)
_POINTS = re.compile(r"\b(?:points?|pts|marks?|max\w*|possible|value|worth|out of)\b", re.I)
_BESIDE_WEIGHT = re.compile(
    r"\b(?:score|total|available|earned|awarded|of|grade|criteri\w+|category|x)\b", re.I
)
_GIVEN = re.compile(r"earned|awarded|given|received|comment|note|feedback|descri", re.I)
_OF_WEIGHTS = re.compile(r"\bweight(?:ed|ing|s)\b|=.*\+.*\+", re.I)
# The most that the lightest criterion is multiplied by, in search of whole weights.
_MOST_TIMES = 20
# So that 33%, 33% and 34% are equal.
_NEAR_SHARE = 0.007


class Stated(NamedTuple):
    """What a rubric says of one criterion's weight."""

    times: float | None = None
    percent: float | None = None
    points: float | None = None


def is_weight_heading(heading: str) -> bool:
    """Say whether a heading is one such as "Points possible", and not "Point of view"."""
    rest = _BESIDE_WEIGHT.sub("", _POINTS.sub("", _WEIGHT.sub("", heading[:80])))
    return not has_words(rest) and bool(_WEIGHT.search(heading) or _POINTS.search(heading))


def stated_weight(criterion: Criterion) -> Stated:
    """Read a criterion's weight from its heading, and from the cells beside its levels."""
    # An explanation, such as "cites 2 points of view", is left out.
    heading = re.sub(rf"(\({NUMBER} ?(?:{UNIT}|%))[,;] ", r"\1\n", criterion.heading)
    parts = re.split(r"[\n()\[\]]|:(?! ?\d)|\s[-\u2013\u2014]\s", heading)
    texts = [part for n, part in enumerate(parts) if n == 0 or len(part.split()) < 6]
    for head, typed in criterion.beside.items():
        cell = normalized("NFKC", typed).removeprefix("'")
        cell = (
            f"{number(cell):g}" if re.fullmatch(r"\d*[.,]?\d+(?:[eE][+-]?\d\d?)?", cell) else cell
        )
        is_figure = re.fullmatch(rf"[^\d#]{{0,12}}{NUMBER}\D{{0,20}}", cell) and cell[0] != "-"
        if _WEIGHT.fullmatch(head) and not (is_figure or TIMES.search(cell)):
            raise InputError(
                f"The weight of {criterion.name} is {quoted(typed)}. Write it as 2, or as 25%."
            )
        if _GIVEN.search(head) or len(cell.split()) > 5:
            continue
        if not re.fullmatch(rf"{NUMBER}(?: ?[-\u2013] ?{NUMBER})?", cell):
            texts.append(re.sub(r"^\d+ ?/", "/", cell))
        elif "%" in head or "percent" in head.casefold():
            texts.append(f"{cell}%")
        elif _WEIGHT.search(head):
            texts.append(f"x{cell}")
        elif _POINTS.search(head):
            texts.append(f"{cell} points")
    return _stated_in(normalized("NFKC", "; ".join(texts)))


def _stated_in(text: str) -> Stated:
    times = None
    if found := TIMES.search(text):
        written = found["after"] or found["before"] or found["weight"]
        times = number(written) if written else 2 if found["twice"] else 3
    percent, points = PERCENT.search(text), WORTH.search(text)
    return Stated(
        times,
        number(percent[1]) if percent else None,
        number(points[1] or points[2]) if points else None,
    )


def weighted(
    traits: Sequence[Trait], stated: Sequence[Stated], remarks: Sequence[str], notes: Notes
) -> list[Trait]:
    """Give each criterion its weight. `remarks` are the file's other lines."""
    stated = _with_remarks(traits, stated, remarks, notes)
    times = [each.times for each in stated if each.times is not None]
    whole = next((w for w in (1, 100) if abs(sum(times) - w) <= w / 50), None)
    if whole and len(times) == len(stated):
        stated = [Stated(percent=100 * each / whole) for each in times]
    if nothing := [t.name for t, s in zip(traits, stated, strict=True) if 0 in s]:
        raise InputError(f"{listed(nothing)} has a weight of 0. Remove it, or give it a weight.")
    if any(each.percent for each in stated):
        traits = _by_shares(traits, _percentages(traits, stated, notes), notes)
    else:
        weights = [_weight(t, s, traits, notes) for t, s in zip(traits, stated, strict=True)]
        bare = [t.name for t, s in zip(traits, stated, strict=True) if not any(s)]
        # Beside one "x2" the others plainly count once. A gap among many may be a slip.
        if bare and set(weights) != {1} and (not times or len(times) > len(bare)):
            notes.warn(f"With no weight given, {listed(bare)} is counted once. Check its weight.")
        if all(float(4 * weight).is_integer() for weight in weights) or times:
            traits = [replace(t, weight=w) for t, w in zip(traits, weights, strict=True)]
            if counts := [f"{t.name} {t.weight:g} times" for t in traits if t.weight != 1]:
                notes.tell(f"The total counts {listed(counts, 12)}.")
        else:
            most = [t.scale.high * weight for t, weight in zip(traits, weights, strict=True)]
            traits = _by_shares(traits, most, notes)
    _check_total(traits, remarks, notes)
    return list(traits)


def _with_remarks(
    traits: Sequence[Trait], stated: Sequence[Stated], remarks: Sequence[str], notes: Notes
) -> list[Stated]:
    """Take weights from remarks such as "Ideas counts double", and point out any other."""
    found, unread = list(stated), []
    # A remark may call "AO1: Understanding" by either half.
    halves = ("|".join(map(re.escape, trait.name.split(": "))) for trait in traits)
    names = [re.compile(rf"\b(?:{each})\b", re.IGNORECASE) for each in halves]
    for remark in remarks:
        is_read = False
        for clause in re.split(r"[.;]\s|(?<=[\d%)]),\s", remark):
            said = _stated_in(clause)
            meant = [n for n, name in enumerate(names) if name.search(clause)]
            whole = [n for n in meant if traits[n].name.casefold() in clause.casefold()]
            meant = whole if any(":" in traits[n].name for n in whole) else meant
            figures = len(re.findall(NUMBER, clause))
            is_terse = len(clause.split()) <= 6 + 3 * len(meant)
            if any(said) and meant and is_terse and figures < 2:
                for n in (n for n in meant if not any(found[n])):
                    found[n] = said
                    notes.tell(f"The weight of {traits[n].name} is taken from {quoted(clause)}.")
                is_read = True
        is_weight = _OF_WEIGHTS.search(remark[:300]) or (TIMES.search(remark) and len(remark) < 100)
        if is_weight and not is_read:
            unread.append(remark)
    if unread:
        notes.warn(
            f"{quoted(unread[0])} may say how the total is made, and is not followed. Check which "
            "criteria count, and their weights."
        )
    return found


def _weight(trait: Trait, stated: Stated, traits: Sequence[Trait], notes: Notes) -> float:
    top = trait.scale.high
    if stated.times is None:
        return stated.points / top if stated.points else 1
    others = {other.scale.high for other in traits if other.scale.high != top}
    if stated.times != 1 and (top / stated.times in others or (others and stated.times == top)):
        notes.warn(
            f"The points of {trait.name} seem to hold its weight already, so it counts once."
        )
        return 1
    return stated.times


def _percentages(traits: Sequence[Trait], stated: Sequence[Stated], notes: Notes) -> list[float]:
    given = sum(each.percent or 0 for each in stated)
    missing = [trait.name for trait, each in zip(traits, stated, strict=True) if not each.percent]
    if missing and given >= 100:
        raise InputError(f"The percentages leave nothing for {listed(missing)}. Give each its own.")
    if missing:
        notes.warn(f"With no percentage given, {listed(missing)} got the other {100 - given:g}%.")
    elif abs(given - 100) > 1:
        notes.warn(f"The percentages add up to {given:g}, and not 100. Check that none is missing.")
    return [each.percent or (100 - given) / len(missing) for each in stated]


def _by_shares(traits: Sequence[Trait], parts: Sequence[float], notes: Notes) -> list[Trait]:
    """Find the smallest whole weights that give each criterion its part of the highest total."""

    def shares(values: Sequence[float]) -> list[float]:
        return [value / sum(values) for value in values]

    def shares_of(option: Sequence[Trait]) -> list[float]:
        return shares([trait.weight * trait.scale.high for trait in option])

    def error(option: Sequence[Trait]) -> float:
        return max(abs(a - b) for a, b in zip(shares_of(option), shares(parts), strict=True))

    ratios = [part / trait.scale.high for trait, part in zip(traits, parts, strict=True)]
    options = []
    for times in range(1, _MOST_TIMES + 1):
        weights = [round(times * ratio / min(ratios)) for ratio in ratios]
        option = [replace(t, weight=weight) for t, weight in zip(traits, weights, strict=True)]
        with suppress(InputError):
            total_scale(option)
            options.append(option)
    if not options:
        raise InputError("These weights give the total too many scores. Give rounder weights.")
    near = (option for most in (1e-9, _NEAR_SHARE) for option in options if error(option) < most)
    best = next(near, None) or min(options, key=error)
    each = (f"{t.name} {t.weight:g} ({s:.0%})" for t, s in zip(best, shares_of(best), strict=True))
    say = notes.tell if error(best) < _NEAR_SHARE else notes.warn
    say(
        f"The criteria's shares became whole weights: {listed(each, 12)}. The total is out of "
        f"{total_scale(best).high:g}."
    )
    return best


def _check_total(traits: Sequence[Trait], remarks: Sequence[str], notes: Notes) -> None:
    """Compare the total with the one that the file states, which shows a criterion left unread."""
    high = total_scale(traits).high
    for remark in filter(TOTAL.match, remarks):
        figures = re.findall(rf"({NUMBER})(?![\d.,]* ?%|\d)", remark)
        if figures and high not in map(number, figures):
            notes.warn(
                f"The file says {quoted(remark)}, but the total as read is out of {high:g}. Check "
                "the criteria and their weights."
            )
            return
