"""The steps from a text as it was saved to its prose, in their order."""

from dataclasses import dataclass

from aes_lightning.text.phrases import counted
from aes_lightning.text.prose.heading import split_heading
from aes_lightning.text.prose.lines import lines_of
from aes_lightning.text.prose.pages import split_page_marks
from aes_lightning.text.prose.paragraphs import paragraphs_of
from aes_lightning.text.prose.references import split_references
from aes_lightning.text.prose.unpacking import unpack


@dataclass(frozen=True)
class Prose:
    """What the student wrote, and what came with it.

    Attributes:
        text: The paragraphs, parted by one line break, with single spaces.
        set_aside: Each line or passage that was left out, as it was written.
        notes: A sentence for each kind of thing left out. None quotes the text.
    """

    text: str
    set_aside: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def find_prose(text: str) -> Prose:
    """Clean one essay and find its prose, however it was saved.

    >>> find_prose("<p>Name: Jo Avery</p><p>Libraries matter.</p>").text
    'Libraries matter.'
    """
    text, hidden = unpack(text)
    lines, page_marks = split_page_marks(lines_of(text))
    lines, heading = split_heading(lines)
    lines, references = split_references(lines)
    notes = [
        (hidden, "Hidden text was not read."),
        (heading, f"A heading of {counted(len(heading), 'line')} was set aside."),
        (page_marks, "Page numbers or running heads were set aside."),
        (references, "A list of references was set aside."),
    ]
    return Prose(
        text="\n".join(paragraphs_of(lines)),
        set_aside=tuple(passage for passages, _ in notes for passage in passages),
        notes=tuple(note for passages, note in notes if passages),
    )
