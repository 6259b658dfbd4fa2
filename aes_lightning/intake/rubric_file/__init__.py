"""A teacher's rubric, from a document, a spreadsheet or pasted text."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from aes_lightning.core.rubric import Level, Rubric, ScoreScale, Trait, total_scale
from aes_lightning.errors import InputError, Notes
from aes_lightning.intake.rubric_file.criteria import (
    TOTAL,
    Criterion,
    heading_among,
    is_holistic,
    is_vague,
    tidied,
)
from aes_lightning.intake.rubric_file.grids import (
    criteria_in_grid,
    criteria_without_levels,
    is_of_students,
)
from aes_lightning.intake.rubric_file.levels import (
    Band,
    direction_of_names,
    direction_of_wording,
    has_words,
    is_plain_scale,
    read_closing,
    read_opening,
)
from aes_lightning.intake.rubric_file.lines import (
    LIST_NUMBER,
    criteria_in_lines,
    criteria_with_points,
    table_in_lines,
)
from aes_lightning.intake.rubric_file.parts import without_adjustments, without_parents
from aes_lightning.intake.rubric_file.weights import stated_weight, weighted
from aes_lightning.intake.scales import on_steps
from aes_lightning.io.blocks import BULLET, Block, Grid, Paragraph
from aes_lightning.io.input_file import InputFile, load_file
from aes_lightning.io.limits import LimitError, check_grid_size, check_layout_length
from aes_lightning.io.rows import cell_text
from aes_lightning.io.structure import read_blocks
from aes_lightning.text.phrases import listed, name_key, quoted

MAX_TRAITS = 12
MAX_LEVELS = 21
MAX_NAME = 200
MAX_DESCRIPTOR = 5_000
MAX_LINES = 2_000
# In characters. With more around them, levels must be plain to see.
_MOST_PROSE = 1_500
_BOXES = "☐□❑◻ "
_STEPS = (1, 0.5, 0.25, 0.1, 0.05, 0.01)


def read_rubric(source: Path | InputFile, notes: Notes) -> Rubric:
    """Read a rubric's criteria, levels and weights. Guesses and doubts are added to `notes`."""
    file = load_file(source)
    blocks = _evened(read_blocks(file, notes), file.name)
    doubts = Notes()
    criteria = _find_criteria(blocks, doubts)
    if not criteria or _is_lost_in_prose(criteria, blocks):
        raise _no_rubric(file)
    if file.suffix == ".pdf":
        doubts.warn("A PDF is read as lines. If it has a table, check that no columns are mixed.")
    try:
        return _rubric(criteria, _remarks(blocks, criteria, doubts), doubts)
    except InputError as error:
        raise type(error)(f"{file.name}: {error}") from None
    finally:
        notes.extend(note._replace(text=f"{file.name}: {note.text}") for note in doubts)


def _no_rubric(file: InputFile) -> InputError:
    hint = " A PDF's tables cannot be read: give the Word file." if file.suffix == ".pdf" else ""
    return InputError(
        f"Found no rubric in {file.name}. A rubric is a table with criteria along one side and "
        "levels, such as 4 3 2 1, along the other, or a heading for each criterion with lines "
        f'such as "Score 3: ..." below it.{hint}'
    )


def _is_lost_in_prose(criteria: Sequence[Criterion], blocks: Sequence[Block]) -> bool:
    """Say whether these are only some figures in a page about something else."""
    if any(not each.bands or is_plain_scale(each.bands) for each in criteria):
        return False
    # Criteria that share three levels are a rubric in any language.
    scales = Counter(tuple(b[:3] for b in each.bands) for each in criteria if len(each.bands) > 2)
    if any(count > 1 and not any(low and low % 1 for low, *_ in s) for s, count in scales.items()):
        return False
    read = sum(len(band.descriptor) for each in criteria for band in each.bands)
    prose = sum(len(block.text) for block in blocks if isinstance(block, Paragraph))
    return prose > max(_MOST_PROSE, 4 * read)


def _evened(blocks: Sequence[Block], name: str) -> list[Block]:
    """Make each line a paragraph, drop the padding, and refuse a file too long for a rubric."""
    evened: list[Block] = []
    lines = cells = characters = 0
    for block in blocks:
        if isinstance(block, Grid):
            cells += len(block.rows) * max(map(len, block.rows), default=0)
            check_grid_size(cells, name)
            rows = [[cell_text(cell).strip(_BOXES) for cell in row] for row in block.rows]
            evened.append(Grid([row for row in rows if any(row)]))
            characters += sum(len(cell) for row in rows for cell in set(row))
            lines += sum(map(any, rows))
        else:
            texts = [text for line in block.text.splitlines() if (text := cell_text(line))]
            evened += [block._replace(text=" ".join(text.split())) for text in texts]
            characters += len(block.text)
            lines += len(texts)
        check_layout_length(characters, name)
        if lines > MAX_LINES:
            raise LimitError(f"{name} is past the limit of {MAX_LINES:,} lines in a rubric.")
    return evened


def _find_criteria(blocks: Sequence[Block], notes: Notes) -> list[Criterion]:
    found: list[list[Criterion]] = []
    above: list[Paragraph] = []
    for block in (*blocks, Grid([])):
        if isinstance(block, Paragraph):
            above.append(block)
            continue
        found.append(
            criteria_in_grid(table_in_lines(above), "", notes) or criteria_in_lines(above, notes)
        )
        found.append(criteria_in_grid(block.rows, heading_among(above), notes))
        above = []
    if sum(len(criteria) > 1 for criteria in found) > 1:
        notes.tell("Its tables are read as parts of one rubric. Remove any that is another's.")
    lines = [line for block in blocks for line in _as_lines(block)]
    if not (criteria := list(chain.from_iterable(found))):
        notes.clear()
        criteria = criteria_in_lines(lines, notes)
    if criteria:
        return without_adjustments(criteria, notes)
    return _with_only_points(blocks, lines, notes)


def _with_only_points(
    blocks: Sequence[Block], lines: Sequence[Paragraph], notes: Notes
) -> list[Criterion]:
    """Read the first table that gives each criterion its points, or else the lines."""
    for grid in (*(block for block in blocks if isinstance(block, Grid)), None):
        doubts = Notes()
        if grid is None:
            criteria = criteria_with_points(lines, doubts)
        else:
            criteria = without_adjustments(criteria_without_levels(grid.rows), doubts)
            criteria = without_parents(criteria, lines, doubts)
        if len(criteria) > 1 and all(any(stated_weight(each)) for each in criteria):
            notes.extend(doubts)
            return criteria
    return []


def _as_lines(block: Block) -> list[Paragraph]:
    """Give a block's lines. A narrow table may be no more than boxes around a list."""
    if isinstance(block, Paragraph):
        return [block]
    rows = _filled_cells(block)
    if any(map(is_of_students, rows[:3])):
        return []
    texts = (text.strip() for row in rows if len(row) < 3 for text in _boxed(row).split("\n"))
    return [Paragraph(text) for text in texts if text]


def _boxed(cells: Sequence[str]) -> str:
    return ("\n" if "\n" in cells[-1] else ": ").join(cells)


def _filled_cells(block: Block) -> list[list[str]]:
    rows = block.rows if isinstance(block, Grid) else [[block.text]]
    return [list(dict.fromkeys(filter(None, row))) for row in rows]


def _remarks(blocks: Sequence[Block], criteria: Sequence[Criterion], notes: Notes) -> list[str]:
    """Give the lines outside the criteria, which may speak of weights. Note a level among them."""
    descriptors = tuple(b.descriptor for c in criteria for b in c.bands if b.descriptor)
    read = "\n".join([*(criterion.heading for criterion in criteria), *descriptors])
    remarks: list[str] = []
    unread: list[str] = []
    for cells in chain.from_iterable(map(_filled_cells, blocks)):
        line = " ".join(cells).removeprefix(BULLET)
        level = read_opening(line) or read_closing(line)
        is_read = line in read or line.endswith(descriptors) or len(cells) > 2
        if TOTAL.match(line) or not (is_read or level):
            remarks.append(line)
        elif level and not is_read and level.descriptor[:10] not in read:
            is_level = level.low is not None and read_opening(line) and not LIST_NUMBER.match(line)
            (unread if is_level and has_words(level.descriptor) else remarks).append(line)
    if unread:
        notes.warn(f"{quoted(unread[0])} looks like a level, and is in no criterion as read.")
    return remarks


def _rubric(found: Sequence[Criterion], remarks: Sequence[str], notes: Notes) -> Rubric:
    criteria = _named(found, notes)
    _check_limits(criteria)
    doubts: dict[str, list[str]] = {}
    traits = [_trait(name, criterion, doubts) for name, criterion in criteria.items()]
    for doubt, names in doubts.items():
        notes.warn(
            doubt.format("every criterion" if len(names) == len(traits) > 1 else listed(names))
        )
    if len(traits) == 1:
        return Rubric((traits[0],))
    stated = list(map(stated_weight, criteria.values()))
    for trait, weight in zip(traits, stated, strict=True):
        if is_holistic(trait.name) and any(weight):
            notes.tell(f"{trait.name} has points or a weight, so it is a part of the total.")
        elif is_holistic(trait.name):
            notes.tell(f"{trait.name} is the main score. It is graded, and is no sum of the rest.")
            return Rubric((trait, *(other for other in traits if other is not trait)))
    if len(traits) == MAX_TRAITS:
        raise _too_many(len(traits))
    if len({trait.scale.high for trait in traits}) > 1 and not any(map(any, stated)):
        notes.warn("The criteria have different scales, and the total is their plain sum.")
    traits = weighted(traits, stated, remarks, notes)
    return Rubric((Trait("Total", total_scale(traits)), *traits))


def _named(found: Sequence[Criterion], notes: Notes) -> dict[str, Criterion]:
    """Give each criterion by its name. A rubric that is printed twice on a page counts once."""
    criteria = [each for place, each in enumerate(found) if each not in found[:place]]
    if len(criteria) == 1:
        return {"Overall" if is_vague(criteria[0].name) else criteria[0].name: criteria[0]}
    named = [each for each in criteria if each.name]
    if not named:
        raise InputError("It has several sets of levels, and no names. Put a heading above each.")
    for each in (each for each in criteria if not each.name):
        words = next((band.descriptor for band in each.bands if band.descriptor), each.heading)
        notes.warn(f"The levels that begin {quoted(words)} have no criterion, and are left out.")
    [(key, count)] = Counter(name_key(each.name) for each in named).most_common(1)
    if count > 1:
        name = next(each.name for each in named if name_key(each.name) == key)
        raise InputError(
            f"It has {count} criteria called {quoted(name)}. Give each its own name, or if these "
            "are several rubrics, give only one."
        )
    return {each.name: each for each in named}


def _too_many(criteria: int) -> LimitError:
    return LimitError(
        f"It has {criteria} criteria, past the limit of {MAX_TRAITS} traits with the main score."
    )


def _check_limits(criteria: dict[str, Criterion]) -> None:
    if len(criteria) > MAX_TRAITS:
        raise _too_many(len(criteria))
    for name, criterion in criteria.items():
        longest_name = max([len(name), *(len(band.name) for band in criterion.bands)])
        longest = max((len(band.descriptor) for band in criterion.bands), default=0)
        for size, most, what in (
            (len(criterion.bands), MAX_LEVELS, "levels"),
            (longest_name, MAX_NAME, "characters in a name"),
            (longest, MAX_DESCRIPTOR, "characters in a descriptor"),
        ):
            if size > most:
                raise LimitError(f"{quoted(name)} is past the limit of {most:,} {what}.")


def _trait(name: str, criterion: Criterion, doubts: dict[str, list[str]]) -> Trait:
    """Make a criterion's trait. Its name is added to each doubt, a sentence with `{}` for names."""
    bands = [band._replace(descriptor=tidied(band.descriptor)) for band in criterion.bands]
    said: list[str] = []
    if not bands:
        stated = stated_weight(criterion)
        said.append("For {}, the file has points and no levels. They are counted from 0.")
        most = stated.points or stated.percent or stated.times or 1
        trait = Trait(name, _scale_holding(name, [0, most]))
    elif len(bands) < 2:
        raise InputError(f"{quoted(name)} has only one level. Give it at least two.")
    elif all(band.low is None for band in bands):
        trait = _of_names(name, bands, said)
    else:
        trait = _of_points(name, bands, said)
    for doubt in said:
        doubts.setdefault(doubt, []).append(name)
    return trait


def _of_names(name: str, bands: list[Band], doubts: list[str]) -> Trait:
    if not (direction := direction_of_names(bands)):
        direction = direction_of_wording(bands) or -1
        best = "last" if direction > 0 else "first"
        doubts.append(f"For {{}}, the best level is guessed to be the {best}. Check the order.")
    bands = bands[::direction]
    levels = tuple(Level(n, band.name, band.descriptor) for n, band in enumerate(bands, start=1))
    labels = tuple(band.name for band in bands)
    if not all(labels) or len(set(labels)) < len(labels):
        raise InputError(f"The levels of {quoted(name)} each need points, or a name of their own.")
    return Trait(name, ScoreScale(1, len(bands)), labels, levels=levels)


def _of_points(name: str, bands: list[Band], doubts: list[str]) -> Trait:
    levels = {b.low: (b.high, b) for b in bands if b.low is not None and b.high is not None}
    if len(levels) < len(bands):
        raise InputError(f"The levels of {quoted(name)} each need points, and none the same.")
    lows = sorted(levels)
    described = [low for low in lows if levels[low][1].descriptor.casefold() not in ("", "n/a")]
    if len(described) > 1 and described[-1] < lows[-1]:
        doubts.append("The top level of {} has no words, so the scale stops below it.")
        lows = [low for low in lows if low <= described[-1]]
    rising = [levels[low][1] for low in lows]
    if (direction := direction_of_names(rising)) < 0:
        doubts.append("For {}, the best level has the fewest points. Here more points are better.")
    elif not direction and bands[0].low == lows[0] and _may_be_ranks(rising):
        doubts.append(
            "For {}, the highest number is taken to be the best. If the lowest is, number the "
            "levels the other way."
        )
    scale = _scale_holding(name, [*lows, levels[lows[-1]][0]])
    # Single percentages take wide steps, or a weighted total would have too many scores.
    if (scale.high, scale.step) == (100, 1) and all(low == levels[low][0] for low in lows):
        scale = replace(scale, step=math.gcd(*map(int, lows)))
    kept = (Level(low, levels[low][1].name, levels[low][1].descriptor) for low in lows)
    return Trait(name, scale, levels=tuple(kept))


def _may_be_ranks(rising: Sequence[Band]) -> bool:
    """Say whether the lowest number may be the best, where the names do not tell."""
    if any(band.name for band in rising):
        return True
    wording = direction_of_wording(rising)
    return wording < 0 or (wording == 0 and rising[0].low != 0)


def _scale_holding(name: str, points: Sequence[float]) -> ScoreScale:
    step = next((step for step in _STEPS if on_steps(points, 0, step).all()), None)
    if step is None:
        raise InputError(f"The points of {quoted(name)} are finer than hundredths. Round them.")
    return ScoreScale(min(points), max(points), step)
