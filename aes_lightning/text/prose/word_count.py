"""The count of its words that a student writes below an essay."""

import re

from aes_lightning.text.prose.lines import Line, ends_sentence

# In characters. Below a shorter text, a number of words may be the answer.
_SHORTEST_ESSAY = 100
_LONGEST_COUNT = 50
# A line as long as this that ends no sentence is carried on by the next.
_SHORTEST_WRAPPED = 28

_NUMBER = r"(?:(?:about|approx\.?|approximately|ca\.) |~ ?)?\d[\d,.]{0,4}\d"
_WORDS = r"(?:words|wörter|worte|palavras|palabras|mots|字|كلمة)"
_LABEL = (
    r"(?:(?:total|final) )?(?:word ?count|words|wc|w/c)|(?:number|no\.) of words|wortan?zahl|"
    r"wortzahl|wörter(?:an)?(?:zahl)?|(?:n[uú]mero|total) de pala[vb]ras|nombre de mots|字数|"
    r"عدد الكلمات"
)
_COUNT = (
    rf"(?:{_LABEL})(?: \([^()]{{1,25}}\))? ?[:=\u2013-]? ?{_NUMBER}(?: ?{_WORDS})?\.?"
    rf"|(?:total:? |共)?{_NUMBER} ?{_WORDS}(?: total| in total)?"
)
WORD_COUNT = re.compile(
    rf"[(\[*~-]{{0,2}} ?(?:{_COUNT}) ?(?:[)\]]\.?|[*~-]{{1,2}})?", re.IGNORECASE
)
_SENTENCE_START = re.compile('(?<=[.!?"\u3002\u061f]) ?(?=[^.!?"\\s])')


def split_word_count(lines: list[Line]) -> tuple[list[Line], list[str]]:
    """The lines without a word count that is their last line or follows their last sentence."""
    if sum(len(line.text) for line in lines[:_SHORTEST_ESSAY]) < _SHORTEST_ESSAY:
        return lines, []
    *above, last = lines
    if above and WORD_COUNT.fullmatch(last.text):
        return (lines, []) if _ends_the_sentence(above[-1].text, last) else (above, [last.text])
    for gap in _SENTENCE_START.finditer(last.text, max(0, len(last.text) - _LONGEST_COUNT)):
        prose, count = last.text[: gap.start()], last.text[gap.end() :]
        if ends_sentence(prose) and not prose[-2:-1].isdigit() and WORD_COUNT.fullmatch(count):
            return [*above, last._replace(text=prose)], [count]
    return lines, []


def _ends_the_sentence(above: str, last: Line) -> bool:
    """As `500 words` does, below `... and the limit was`."""
    is_open = len(above) >= _SHORTEST_WRAPPED and (above[-1].isalpha() or above[-1] in ",:")
    return is_open and not last.after_blank and (last.text[0].isdigit() or last.text[0].islower())
