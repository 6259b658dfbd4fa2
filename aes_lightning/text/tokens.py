"""Words and punctuation marks, by an NLTK tokenizer that needs no downloaded data."""

from nltk.tokenize import RegexpTokenizer

from aes_lightning.text.languages import ENGLISH
from aes_lightning.text.words import with_spaces

# ASAP's placeholders for names and numbers (@CAPS1), then words (don't), then single marks.
_TOKENIZER = RegexpTokenizer(r"@[a-z]+[0-9]*|\w+(?:'\w+)*|\S")


def tokenize(text: str, language: str = ENGLISH) -> list[str]:
    """The lower-case tokens of cleaned text. Saved vocabularies depend on this staying as it is."""
    return _TOKENIZER.tokenize((text if language == ENGLISH else with_spaces(text)).lower())
