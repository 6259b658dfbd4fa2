"""Groups of like answers to one question, which a teacher can mark at once."""

from collections.abc import Sequence

from aes_lightning.core.rubric import NO_QUESTION, Question
from aes_lightning.text.repeats import indices_by_key


def like_answers(texts: Sequence[str], question: Question = NO_QUESTION) -> list[list[int]]:
    """Return the groups of two or more like answers, largest first, each a list of indices.

    >>> like_answers(["It melts.", "It does not melt.", "it  melts"])
    [[0, 2]]
    """
    keys = [" ".join(text.casefold().split()).rstrip(".") for text in texts]
    groups = [members for members in indices_by_key(keys) if len(members) > 1]
    return sorted(groups, key=lambda members: (-len(members), keys[members[0]]))
