"""What a correction is, and the words in which a student is told of each kind."""

from typing import NamedTuple


class Correction(NamedTuple):
    start: int
    end: int
    """They count the text's characters. An insertion covers a word beside it, so `start < end`."""
    suggestion: str
    """What replaces the span. It is empty for a deletion."""
    kind: str
    """A key of `KINDS`."""


KINDS = {
    "spelling": "Spelling",
    "capitals": "Capital letters",
    "punctuation": "Punctuation",
    "apostrophe": "Apostrophes",
    "agreement": "Agreement",
    "word_form": "Word forms",
    "article": "A and an",
    "confused_word": "Easily confused words",
    "extra_word": "Extra words",
}
"""Each kind's title. The keys are stored and written to files, so they never change."""

HINTS = {
    "spelling": "Look closely at the letters of each word, and check it in a dictionary.",
    "capitals": "Use a capital letter to start a sentence, for a name, and for \u201cI\u201d.",
    "punctuation": "Read the sentence aloud, and check its commas and the spaces round its marks.",
    "apostrophe": "Use an apostrophe where letters are left out, or to show who owns something.",
    "agreement": "Check whether you mean one or more than one, and make the words match.",
    "word_form": "Check that the word has the form that the words before it call for.",
    "article": "Use \u201can\u201d before a vowel sound, and \u201ca\u201d before any other sound.",
    "confused_word": "Some words look or sound alike, so check that this is the one you mean.",
    "extra_word": "Read the sentence slowly, and see whether it needs every word.",
}
"""What a student should check, for each kind."""
