"""Review flags: reasons for a person to read an essay. None of them changes its score."""

REASONS = {
    "empty": "The essay has no text, so it has no score.",
    "unreadable": "Its file could not be read, so it has no score.",
    "too_short": "It is far shorter than the essays that the scorer learned from.",
    "too_long": "It is far longer than the essays that the scorer learned from.",
    "off_topic": "All or part of it seems to be about something other than the task.",
    "repeated": "Much of it repeats itself, word for word or nearly.",
    "scrambled": "Its words or sentences seem to be out of order, or part of it is a word list.",
    "other_language": "All or part of it seems to be in another language, or in none.",
    "unusual": "Its words or characters are unlike those of the essays the scorer learned from.",
}
"""Each flag, in the order in which they are given, with its reason in a teacher's words."""
