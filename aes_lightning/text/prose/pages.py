"""Page numbers, running heads, and the word count that a student writes below an essay."""

import re
from collections import defaultdict
from itertools import accumulate, pairwise

from aes_lightning.text.prose.lines import (
    Line,
    ends_sentence,
    has_sentence_words,
    is_essay_length,
    is_title_case,
    words_of,
)

# In characters. Numbers that come closer together belong to a list or a sum.
_SHORTEST_PAGE = 200
_LONGEST_MARK = 80
_MOST_RUNNING_HEADS = 3
_PAGE = r"(?:page|p\.|pg\.?|seite|p[aá]gina|p[aá]g\.|صفحة|第)"
_PAGE_NUMBER = re.compile(
    rf"(?P<head>.*?)(?:^| )[-\u2013\u2014(\[]? ?(?P<page>{_PAGE} ?)?(?P<number>\d{{1,3}})"
    r"(?P<total> ?(?:of|/|von|de) ?\d{1,3})? ?[-\u2013\u2014)\]页]?",
    re.IGNORECASE,
)
_Numbered = tuple[int, re.Match[str]]

# In characters.
_LONGEST_COUNT = 50
# A line as long as this that ends no sentence is carried on by the next.
_SHORTEST_WRAPPED = 28

_NUMBER = r"(?:(?:about|approx\.?|approximately|ca\.) |~ ?)?\d[\d,.]{0,4}\d"
_WORDS = r"(?:words|wörter|worte|palavras|palabras|mots|字|كلمة)"
_COUNT_LABEL = (
    r"(?:(?:total|final) )?(?:word ?count|words|wc|w/c)|(?:number|no\.) of words|wortan?zahl|"
    r"wortzahl|wörter(?:an)?(?:zahl)?|(?:n[uú]mero|total) de pala[vb]ras|nombre de mots|字数|"
    r"عدد الكلمات"
)
_COUNT = (
    rf"(?:{_COUNT_LABEL})(?: \([^()]{{1,25}}\))? ?[:=\u2013-]? ?{_NUMBER}(?: ?{_WORDS})?\.?"
    rf"|(?:total:? |共)?{_NUMBER} ?{_WORDS}(?: total| in total)?"
)
WORD_COUNT = re.compile(
    rf"[(\[*~-]{{0,2}} ?(?:{_COUNT}) ?(?:[)\]]\.?|[*~-]{{1,2}})?", re.IGNORECASE
)
_SENTENCE_START = re.compile('(?<=[.!?"\u3002\u061f]) ?(?=[^.!?"\\s])')


def split_page_marks(lines: list[Line]) -> tuple[list[Line], list[str]]:
    """Split the lines into those that stay, and the page numbers and running heads."""
    if len(lines) < 2:
        return lines, []
    offsets = list(accumulate((len(line.text) for line in lines), initial=0))
    if offsets[-1] < _SHORTEST_PAGE:
        return lines, []
    marks = _page_numbers(lines, offsets)
    marks |= _running_heads(lines, offsets, marks)
    kept = []
    for place, line in enumerate(lines):
        if place not in marks:
            # The space around a page's edge is no sign of a new paragraph.
            kept.append(Line(line.text) if place - 1 in marks or line.starts_page else line)
    return kept, [lines[place].text for place in sorted(marks)]


def split_word_count(lines: list[Line]) -> tuple[list[Line], list[str]]:
    """Split off a word count that is the last line, or that follows the last sentence."""
    if not is_essay_length(lines):
        return lines, []
    *above, last = lines
    if above and WORD_COUNT.fullmatch(last.text):
        return (lines, []) if _ends_the_sentence(above[-1].text, last) else (above, [last.text])
    for gap in _SENTENCE_START.finditer(last.text, max(0, len(last.text) - _LONGEST_COUNT)):
        prose, count = last.text[: gap.start()], last.text[gap.end() :]
        if ends_sentence(prose) and not prose[-2:-1].isdigit() and WORD_COUNT.fullmatch(count):
            return [*above, last._replace(text=prose)], [count]
    return lines, []


def _page_numbers(lines: list[Line], offsets: list[int]) -> set[int]:
    """Find the lines that differ only in a number, which counts up a page at a time."""
    series: dict[str, list[_Numbered]] = defaultdict(list)
    for place, line in enumerate(lines):
        match = _PAGE_NUMBER.fullmatch(line.text) if len(line.text) <= _LONGEST_MARK else None
        if match and (not match["head"] or is_title_case(match["head"])):
            series[match["head"].removeprefix("Running head: ")].append((place, match))
    found: set[int] = set()
    for head, members in series.items():
        if not _counts_pages(members, lines, offsets):
            # The essay may have a number of its own on a line.
            members = [member for member in members if _at_page_edge(lines, member[0])]
        if _counts_pages(members, lines, offsets) and any(
            match["page"] or _is_out_of_place(lines, place, head, len(members))
            for place, match in members
        ):
            found.update(place for place, _ in members)
    return found if len(found) <= 2 + 2 * offsets[-1] / _SHORTEST_PAGE else set()


def _counts_pages(members: list[_Numbered], lines: list[Line], offsets: list[int]) -> bool:
    """Say whether these numbers go up by one for each page. The first page may have none."""
    if not members or int(members[0][1]["number"]) > 2:
        return False
    return all(
        int(later["number"]) == int(earlier["number"]) + 1
        and (offsets[end] - offsets[start] >= _SHORTEST_PAGE or _at_page_edge(lines, end))
        for (start, earlier), (end, later) in pairwise(members)
    )


def _is_out_of_place(lines: list[Line], place: int, head: str, count: int) -> bool:
    """Say whether a numbered line stands where a section's title, like `Reason 2`, would not."""
    if place == 0 and head:  # A surname, as in "Avery 1" above "Jordan Avery".
        return any(head in line.text[:_LONGEST_MARK].split()[1:4] for line in lines[1:3])
    # Any two of these signs will do.
    if sum([not head, count > 1, _at_page_edge(lines, place)]) >= 2:
        return True
    if place == len(lines) - 1:
        return bool(head) and len(head.split()) == 1 and ends_sentence(lines[place - 1].text)
    interrupts = lines[place + 1].text[0].islower() and not ends_sentence(lines[place - 1].text)
    is_short = len(lines[place].text) * 3 < max(len(lines[place + step].text) for step in (-1, 1))
    return lines[place].starts_page or (interrupts and is_short)


def _at_page_edge(lines: list[Line], place: int) -> bool:
    return place == len(lines) - 1 or lines[place].starts_page or lines[place + 1].starts_page


def _running_heads(lines: list[Line], offsets: list[int], numbers: set[int]) -> set[int]:
    """Find the short lines that come again at the edges of pages."""
    edges = {place for place, line in enumerate(lines) if line.starts_page} | numbers
    near_edges = {edge + step for edge in edges | {len(lines)} for step in range(-2, 3)}
    places = defaultdict(list)
    for place in sorted(near_edges - numbers):
        if 0 <= place < len(lines) and _could_be_head(lines[place].text):
            places[lines[place].text].append(place)
    repeated = [
        found
        for found in places.values()
        if len(found) > 1 and offsets[found[-1]] - offsets[found[0]] >= _SHORTEST_PAGE
    ]
    if len(edges) < 2 or len(repeated) > _MOST_RUNNING_HEADS:
        return set()
    return {place for found in repeated for place in found}


def _could_be_head(text: str) -> bool:
    if len(text) > _LONGEST_MARK or ends_sentence(text):
        return False
    return is_title_case(text) or (len(words_of(text)) <= 6 and not has_sentence_words(text))


def _ends_the_sentence(above: str, last: Line) -> bool:
    """Say whether a count finishes the line above, as in `the limit was` and `500 words`."""
    is_open = len(above) >= _SHORTEST_WRAPPED and (above[-1].isalpha() or above[-1] in ",:")
    return is_open and not last.after_blank and (last.text[0].isdigit() or last.text[0].islower())
