"""Explanations as HTML: a student's page, and a folder with a page for each essay."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from aes_lightning.core.essay import ONLY_PROMPT, Essay
from aes_lightning.core.results import CONCERN, Result
from aes_lightning.core.rubric import Trait
from aes_lightning.files import replacing, write_text, writing
from aes_lightning.scoring.explanations import SCALE_END, Explanation, Sentence
from aes_lightning.scoring.explanations.advice import advice_for
from aes_lightning.scoring.flags.checks import REASONS
from aes_lightning.templates import templates_of
from aes_lightning.text.corrections import HINTS, KINDS
from aes_lightning.text.phrases import counted

_MOST_MARKED = 3
_MOST_EXAMPLES = 5

INDEX, LINES = "index.html", "explanations.jsonl"
# JSON allows these in a string, but many readers of lines would break a line at them.
_LINE_BREAKS = {ord(char): f"\\u{ord(char):04x}" for char in "\x85\u2028\u2029"}


class _Piece(NamedTuple):
    text: str
    is_corrected: bool = False
    suggestion: str = ""


class _Kind(NamedTuple):
    title: str
    hint: str
    total: int
    examples: list[tuple[str, str]]
    """Each is what was written, and its suggestion."""


class _Stretch(NamedTuple):
    sentence: Sentence | None
    """The marked sentence, or None for the text between two."""
    pieces: list[_Piece]


class _Row(NamedTuple):
    file: str | None
    """None for an essay that is held for a person to read."""
    title: str
    score: str
    helped: str
    cost: str
    flags: tuple[str, ...]


def student_page(explanation: Explanation, title: str) -> str:
    """Render an explanation as a document. `title` is the student's name, or the essay's id."""
    return whole_page(title, explanation_html(explanation, title))


def whole_page(title: str, content: str) -> str:
    """Put HTML in a document that has the explanations' styles, and needs no other file."""
    return _TEMPLATES.get_template("page.html").render(title=title, content=content)


def explanation_html(explanation: Explanation, title: str | None = None) -> str:
    """Render an `<article>` for `stylesheet`, with escaped text and no script or inline style."""
    marked = marked_sentences(explanation)
    return _TEMPLATES.get_template("explanation.html").render(
        why=explanation,
        title=title,
        flags=[flag for flag in explanation.flags if flag != CONCERN],
        advice=advice_for(explanation, marked) if explanation.text else [],
        paragraphs=list(_paragraphs(explanation, marked)),
        has_marks=bool(marked),
        kinds=_kinds(explanation),
    )


@cache
def stylesheet() -> str:
    """Read the CSS, whose rules apply only within an explanation."""
    return (files(__package__) / "templates/explanation.css").read_text(encoding="utf-8")


def marked_sentences(explanation: Explanation) -> list[Sentence]:
    """Choose the few that helped most and the few that hurt most, in the essay's order."""
    ranked = sorted(explanation.sentences, key=lambda sentence: sentence.points)
    count = min(_MOST_MARKED, max(len(ranked) // 3, 1))
    hurt = [sentence for sentence in ranked[:count] if sentence.points < 0]
    helped = [sentence for sentence in ranked[-count:] if sentence.points > 0]
    return sorted(s for s in hurt + helped if is_visible(s.points, explanation.trait))


def _paragraphs(explanation: Explanation, marked: Sequence[Sentence]) -> Iterator[list[_Stretch]]:
    text, at = explanation.text, {sentence.start: sentence for sentence in marked}
    edges = [edge for sentence in marked for edge in (sentence.start, sentence.end)]
    for first, last in pairwise(sorted({0, *explanation.paragraphs, len(text)})):
        cuts = sorted({first, last, *(edge for edge in edges if first < edge < last)})
        yield [_Stretch(at.get(a), list(_pieces(explanation, a, b))) for a, b in pairwise(cuts)]


def _pieces(explanation: Explanation, start: int, end: int) -> Iterator[_Piece]:
    """Cut a stretch at its corrections. One that runs on has its suggestion in the next stretch."""
    text = explanation.text
    for correction in explanation.marked_errors:
        if start < correction.end and correction.start < end:
            first, last = max(correction.start, start), min(correction.end, end)
            yield _Piece(text[start:first])
            yield _Piece(
                text[first:last], True, correction.suggestion if last == correction.end else ""
            )
            start = last
    yield _Piece(text[start:end])


def _kinds(explanation: Explanation) -> list[_Kind]:
    """Sum up the corrections by kind, the commonest first."""
    by_kind = defaultdict(list)
    for start, end, suggestion, kind in explanation.marked_errors:
        by_kind[kind].append((explanation.text[start:end], suggestion))
    return [
        _Kind(KINDS[kind], HINTS[kind], len(found), list(dict.fromkeys(found))[:_MOST_EXAMPLES])
        for kind, found in sorted(by_kind.items(), key=lambda item: -len(item[1]))
    ]


def _decimals(trait: Trait) -> int:
    span = trait.scale.high - trait.scale.low
    return 3 if span < 1 else 2 if span <= 20 else 1 if span <= 200 else 0


def is_visible(points: float, trait: Trait) -> bool:
    """Tell whether the points differ from zero as the page rounds them."""
    return round(points, _decimals(trait)) != 0


def _points(points: float, trait: Trait, sign: str = "") -> str:
    return f"{points:{sign}z.{_decimals(trait)}f}".replace("-", "\u2212")


def write_explanations(
    folder: Path, explained: Iterable[tuple[Essay, Explanation]]
) -> list[Result]:
    """Write a page for each essay, an index, and a file with a line of JSON for each.

    An essay with the flag `concern` gets no page. It gives back each essay's flags and concerns.
    """
    rows, results = [], []
    with replacing(folder / LINES) as scratch, scratch.open("wb") as lines:
        for number, (essay, explanation) in enumerate(explained, start=1):
            rows.append(row := _row(number, essay, explanation))
            results.append(
                Result(
                    flags=explanation.flags,
                    concerns=explanation.concerns,
                    screened=explanation.screened,
                )
            )
            if row.file:
                with writing(folder / row.file):
                    (folder / row.file).write_bytes(_encoded(student_page(explanation, row.title)))
            which = {"id": essay.id} | ({"prompt": essay.prompt} if _has_prompt(essay) else {})
            line = json.dumps(which | explanation.as_json(), ensure_ascii=False)
            lines.write(_encoded(line.translate(_LINE_BREAKS) + "\n"))
    rows.sort(key=lambda row: row.file is not None)
    index = _TEMPLATES.get_template(INDEX).render(title=counted(len(rows), "essay"), rows=rows)
    write_text(folder / INDEX, _encoded(index).decode())
    return results


def page_name(number: int, essay_id: str) -> str:
    """Name an essay's file.

    The number keeps apart ids that repeat, and no character is left that could name a path.
    """
    words = "-".join(re.findall(r"\w+", essay_id))[:40]
    return f"{number:03}-{words or 'essay'}.html"


def _row(number: int, essay: Essay, why: Explanation) -> _Row:
    title = f"{essay.name} ({essay.id})" if essay.name not in ("", essay.id) else essay.id
    if _has_prompt(essay):
        title += f", {essay.prompt}"
    if CONCERN in why.flags:
        return _Row(None, title, "", "", "", why.flags)
    score = "" if why.score is None else why.label or f"{why.score:g}"
    helped, cost = (
        reason.name if reason and is_visible(reason.points, why.trait) else ""
        for reason in why.helped_and_cost_most
    )
    return _Row(page_name(number, essay.id), title, score, helped, cost, why.flags)


def _has_prompt(essay: Essay) -> bool:
    """Tell whether it names its prompt, as it must where a student answers several."""
    return essay.prompt not in ("", ONLY_PROMPT)


def _encoded(text: str) -> bytes:
    """Encode as UTF-8. Half of a surrogate pair, which JSON can hold, becomes a question mark."""
    return text.encode(errors="replace")


_TEMPLATES = templates_of(__package__)
_TEMPLATES.filters |= {
    "points": _points,
    "signed": lambda points, trait: _points(points, trait, "+"),
    "grade": lambda score, trait: trait.label_of(score) or f"{score:g}",
}
_TEMPLATES.tests["visible"] = is_visible
_TEMPLATES.globals |= {"FLAGS": REASONS, "SCALE_END": SCALE_END}
