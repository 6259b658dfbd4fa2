"""Explanations as HTML: a student's page, and a folder with a page for each essay."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from aes_lightning.core.essay import Essay
from aes_lightning.core.rubric import Trait
from aes_lightning.files import remove, replacing, write_text, writing
from aes_lightning.scoring.explanations import SCALE_END, Explanation, Sentence
from aes_lightning.scoring.explanations.advice import advice_for, likely_misspellings
from aes_lightning.scoring.flags import REASONS
from aes_lightning.text.phrases import counted
from aes_lightning.text.words import Span, direction

_MOST_MARKED = 3
_MOST_MISSPELLINGS_LISTED = 40

INDEX, LINES = "index.html", "explanations.jsonl"
_OUR_MARK = b'<meta name="generator" content="aes_lightning explain">'
# JSON allows these in a string, but many readers of lines would break a line at them.
_LINE_BREAKS = {ord(own): f"\\u{ord(own):04x}" for own in "\x85\u2028\u2029"}


class _Stretch(NamedTuple):
    sentence: Sentence | None
    """None where it is not marked."""
    pieces: list[tuple[str, bool]]
    """Its text, and whether each piece is a likely misspelling."""


def student_page(explanation: Explanation, title: str) -> str:
    """A whole document that needs no other file. `title` is the student's name, or the id."""
    content = explanation_html(explanation, title)
    return environment().get_template("page.html").render(title=title, content=content)


def explanation_html(explanation: Explanation, title: str | None = None) -> str:
    """An `<article>` for `stylesheet`, with no script or inline style. Its text is escaped."""
    marked = marked_sentences(explanation)
    misspelt = likely_misspellings(explanation.text, explanation.language)
    words = list(dict.fromkeys(explanation.text[start:end].lower() for start, end in misspelt))
    template = environment().get_template("explanation.html")
    return template.render(
        why=explanation,
        title=title,
        advice=advice_for(explanation, marked) if explanation.text else [],
        paragraphs=list(_paragraphs(explanation, marked, misspelt)),
        has_marks=bool(marked),
        misspellings=words[:_MOST_MISSPELLINGS_LISTED],
        more_misspellings=max(len(words) - _MOST_MISSPELLINGS_LISTED, 0),
    )


@cache
def stylesheet() -> str:
    """Its rules apply only within an explanation."""
    return (files(__package__) / "templates/explanation.css").read_text(encoding="utf-8")


def marked_sentences(explanation: Explanation) -> list[Sentence]:
    """The few that helped most and the few that hurt most, in the essay's order."""
    ranked = sorted(explanation.sentences, key=lambda sentence: sentence.points)
    count = min(_MOST_MARKED, max(len(ranked) // 3, 1))
    ends = [s for s in ranked[:count] if s.points < 0] + [
        s for s in ranked[-count:] if s.points > 0
    ]
    return sorted(own for own in ends if is_visible(own.points, explanation.trait))


def _paragraphs(
    explanation: Explanation, marked: Sequence[Sentence], misspelt: Sequence[Span]
) -> Iterator[list[_Stretch]]:
    text, at = explanation.text, {sentence.start: sentence for sentence in marked}
    edges = [edge for sentence in marked for edge in (sentence.start, sentence.end)]
    for first, last in pairwise(sorted({0, *explanation.paragraphs, len(text)})):
        cuts = sorted({first, last, *(edge for edge in edges if first < edge < last)})
        yield [_Stretch(at.get(a), _pieces(text, a, b, misspelt)) for a, b in pairwise(cuts)]


def _pieces(text: str, start: int, end: int, misspelt: Sequence[Span]) -> list[tuple[str, bool]]:
    edges = [edge for span in misspelt if start <= span[0] < end for edge in span]
    pieces = (text[a:b] for a, b in pairwise([start, *edges, end]))
    return [(piece, place % 2 == 1) for place, piece in enumerate(pieces)]


def _decimals(trait: Trait) -> int:
    span = trait.scale.high - trait.scale.low
    return 3 if span < 1 else 2 if span <= 20 else 1 if span <= 200 else 0


def is_visible(points: float, trait: Trait) -> bool:
    """Whether it shows as more than zero."""
    return round(points, _decimals(trait)) != 0


def _number(points: float, trait: Trait, sign: str = "") -> str:
    return f"{points:{sign}z.{_decimals(trait)}f}".replace("-", "\u2212")


@cache
def environment() -> Environment:
    own = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    own.filters |= {
        "direction": direction,
        "number": _number,
        "signed": lambda points, trait: _number(points, trait, "+"),
        "grade": lambda score, trait: trait.label_of(score) or f"{score:g}",
    }
    own.tests["visible"] = is_visible
    own.globals |= {"FLAGS": REASONS, "SCALE_END": SCALE_END}
    return own


class _Row(NamedTuple):
    file: str
    title: str
    score: str
    helped: str
    cost: str
    flags: tuple[str, ...]


def write_explanations(folder: Path, explained: Iterable[tuple[Essay, Explanation]]) -> None:
    """The pages that an earlier call left are removed, so that two classes are never mixed."""
    for path in filter(is_our_page, folder.glob("*.html")):
        with writing(path):
            path.unlink()
    remove(folder / LINES)
    rows = []
    with replacing(folder / LINES) as scratch, scratch.open("wb") as lines:
        for number, (essay, explanation) in enumerate(explained, start=1):
            rows.append(row := _row(number, essay, explanation))
            with writing(folder / row.file):
                (folder / row.file).write_bytes(_encoded(student_page(explanation, row.title)))
            line = json.dumps({"id": essay.id} | explanation.as_json(), ensure_ascii=False)
            lines.write(_encoded(line.translate(_LINE_BREAKS) + "\n"))
    index = environment().get_template(INDEX).render(title=counted(len(rows), "essay"), rows=rows)
    write_text(folder / INDEX, _encoded(index).decode())


def page_name(number: int, essay_id: str) -> str:
    """The number keeps apart ids that repeat, and no character is left that could name a path."""
    words = "-".join(re.findall(r"\w+", essay_id))[:40]
    return f"{number:03}-{words or 'essay'}.html"


def is_our_page(path: Path) -> bool:
    if not path.is_file():
        return False
    with writing(path), path.open("rb") as file:
        return _OUR_MARK in file.read(200)


def _row(number: int, essay: Essay, why: Explanation) -> _Row:
    title = f"{essay.name} ({essay.id})" if essay.name not in ("", essay.id) else essay.id
    score = "" if why.score is None else why.label or f"{why.score:g}"
    helped, cost = (
        reason.name if reason and is_visible(reason.points, why.trait) else ""
        for reason in why.helped_and_cost_most
    )
    return _Row(page_name(number, essay.id), title, score, helped, cost, why.flags)


def _encoded(text: str) -> bytes:
    """Half of a surrogate pair, which JSON input can hold, becomes a question mark."""
    return text.encode(errors="replace")
