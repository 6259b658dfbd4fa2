"""A folder of explanations: a page for each essay, a list of them, and the same as JSON lines."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from aes_lightning.files import remove, replacing, write_text, writing
from aes_lightning.io.entries import Entry
from aes_lightning.scoring.explanations.pages import environment, is_visible, student_page
from aes_lightning.scoring.explanations.results import Explanation
from aes_lightning.text.phrases import counted

INDEX, LINES = "index.html", "explanations.jsonl"
_OUR_MARK = b'<meta name="generator" content="aes_lightning explain">'
# JSON allows these in a string, but many readers of lines would break a line at them.
_LINE_BREAKS = {ord(own): f"\\u{ord(own):04x}" for own in "\x85\u2028\u2029"}


class _Row(NamedTuple):
    file: str
    title: str
    score: str
    helped: str
    cost: str
    flags: tuple[str, ...]


def write_explanations(folder: Path, explained: Iterable[tuple[Entry, Explanation]]) -> None:
    """The pages that an earlier call left are removed, so that two classes are never mixed."""
    for path in filter(is_our_page, folder.glob("*.html")):
        with writing(path):
            path.unlink()
    remove(folder / LINES)
    rows = []
    with replacing(folder / LINES) as scratch, scratch.open("wb") as lines:
        for number, (entry, explanation) in enumerate(explained, start=1):
            rows.append(row := _row(number, entry, explanation))
            with writing(folder / row.file):
                (folder / row.file).write_bytes(_encoded(student_page(explanation, row.title)))
            line = json.dumps({"id": entry.id} | explanation.as_json(), ensure_ascii=False)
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


def _row(number: int, entry: Entry, why: Explanation) -> _Row:
    title = f"{entry.name} ({entry.id})" if entry.name not in ("", entry.id) else entry.id
    score = "" if why.score is None else why.label or f"{why.score:g}"
    helped, cost = (
        reason.name if reason and is_visible(reason.points, why.trait) else ""
        for reason in why.helped_and_cost_most
    )
    return _Row(page_name(number, entry.id), title, score, helped, cost, why.flags)


def _encoded(text: str) -> bytes:
    """Half of a surrogate pair, which JSON input can hold, becomes a question mark."""
    return text.encode(errors="replace")
