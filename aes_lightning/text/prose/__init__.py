"""Finding an essay's prose: without markup, headings, references and wrapped lines."""

from dataclasses import dataclass

from aes_lightning.text.asides import Aside, notes_on
from aes_lightning.text.phrases import counted
from aes_lightning.text.prose.heading import split_heading
from aes_lightning.text.prose.lines import lines_of, paragraphs_of
from aes_lightning.text.prose.markup import unpack
from aes_lightning.text.prose.pages import split_page_marks, split_word_count
from aes_lightning.text.prose.references import split_references

# Taking one thing off may uncover another, so the steps repeat until they change nothing. A text
# that still changes in the last pass is not an essay with a few extras, and is kept whole.
_MOST_PASSES = 3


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
    text, unread = unpack(text)
    prose = _settled(text)
    if prose is None:
        # What is returned must read as itself, so the joined lines have their turn first.
        joined = "\n".join(paragraphs_of(lines_of(text)))
        prose = _settled(joined) or Prose(joined)
    passages = (passage for _, passage in unread)
    notes = dict.fromkeys((*notes_on({aside for aside, _ in unread}), *prose.notes))
    return Prose(prose.text, (*passages, *prose.set_aside), tuple(notes))


def _settled(text: str) -> Prose | None:
    """Strip the text until a pass changes nothing. Return None if the last pass still does."""
    heading: list[str] = []
    page_marks: list[str] = []
    references: list[str] = []
    word_counts: list[str] = []
    for _ in range(_MOST_PASSES):
        lines, marks = split_page_marks(lines_of(text))
        lines, above = split_heading(lines)
        lines, last = split_word_count(lines)
        lines, below = split_references(lines)
        lines, above_references = split_word_count(lines)
        word_counts += above_references + last
        heading, page_marks, references = heading + above, page_marks + marks, references + below
        before, text = text, "\n".join(paragraphs_of(lines))
        if text == before:
            break
    else:
        return None
    notes = [
        (heading, f"A heading of {counted(len(heading), 'line')} was set aside."),
        (page_marks, Aside.RUNNING_HEADS.value),
        (references, "A list of references was set aside."),
        (word_counts, "A word count was set aside."),
    ]
    return Prose(
        text,
        set_aside=(*heading, *page_marks, *references, *word_counts),
        notes=tuple(note for passages, note in notes if passages),
    )
