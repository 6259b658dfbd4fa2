"""Groups of like answers to one question, which a teacher can mark at once.

A wrong member would get a wrong grade, so two answers are alike only if one is the other with a few
harmless words added. No word may stand in another's place, and none may move. That parts opposites,
near-spelt terms and swapped roles without a list of any of them. `terms.py` says what is harmless.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from rapidfuzz.distance import Indel

from aes_lightning.core.rubric import NO_QUESTION, Question
from aes_lightning.evaluation.like_answers.terms import AND, Part, Term, Terms, read_terms
from aes_lightning.text.repeats import indices_by_key

# Free terms are not counted in the first two. Of the others, this share is in both answers.
_LEAST_SHARED, _MOST_ADDED = 1 / 3, 4
# These keep the time linear where thousands of answers use the same few words.
_MOST_TRIED, _MOST_WORDINGS = 40, 40


def like_answers(texts: Sequence[str], question: Question = NO_QUESTION) -> list[list[int]]:
    """Return the groups of two or more like answers, largest first, each a list of indices.

    Each member is like every other, and the groups do not depend on the answers' order.

    >>> like_answers(["It melts.", "It does not melt.", "I think it will melt", "idk", "No idea!"])
    [[3, 4], [0, 2]]
    """
    read = read_terms(texts, question)
    places = {read[same[0]]: same for same in indices_by_key(read)}
    # The plainest wordings come first, so that groups form around them.
    wordings = sorted(places, key=lambda terms: (_plainness(terms), -len(places[terms]), terms))
    groups = [
        sorted(place for terms in group for place in places[terms])
        for block in indices_by_key(map(_must_match, wordings))
        for group in _group(wordings[n] for n in block)
    ]
    return sorted((group for group in groups if len(group) > 1), key=len, reverse=True)


def _counted(terms: Iterable[Term]) -> list[Term]:
    return [term for term in terms if term.part != Part.FREE]


def _plainness(terms: Terms) -> tuple[int, list[Term]]:
    counted = _counted(terms)
    return len(counted), counted


def _must_match(terms: Terms) -> tuple[Terms, frozenset[Term]]:
    fixed = tuple(term for term in terms if term.part == Part.FIXED)
    return fixed, frozenset(term for term in terms if term.part == Part.KEY)


def _group(wordings: Iterable[Terms]) -> list[list[Terms]]:
    """Put each wording in the nearest group all of whose members it is like, or in a new one."""
    groups: list[list[Terms]] = []
    begun_with: dict[Term, list[int]] = defaultdict(list)
    for terms in wordings:
        rarest_first = sorted((begun_with[term] for term in _counted(terms)), key=len)
        tried = set(islice(chain.from_iterable(map(reversed, rarest_first)), _MOST_TRIED))
        likeness = {n: _likeness(terms, groups[n][0]) for n in sorted(tried)}
        for n in sorted(filter(likeness.get, likeness), key=lambda n: -likeness[n]):
            group = groups[n]
            if len(group) < _MOST_WORDINGS and all(_likeness(terms, other) for other in group[1:]):
                group.append(terms)
                break
        else:
            for term in set(_counted(terms)):
                begun_with[term].append(len(groups))
            groups.append([terms])
    return groups


def _likeness(terms: Terms, other: Terms) -> float:
    """Return the share of two wordings' terms that both have, or 0 if they are not alike."""
    both = set(terms) & set(other)
    shared, added = len(_counted(both)), len(_counted(set(terms) ^ set(other)))
    # A lone word may be a name that any addition changes, as "cell" and "cell wall" show.
    if not shared or added > _MOST_ADDED or (added and len(both) < 2):
        return 0
    share = shared / (shared + added)
    return share if share >= _LEAST_SHARED and _only_adds(terms, other) else 0


def _only_adds(terms: Terms, other: Terms) -> bool:
    """Say whether no term is replaced or moved, and only one side adds plain words."""
    added: set[Term] = set()
    other_added: set[Term] = set()
    last = "equal"
    for edit, start, end, other_start, other_end in Indel.opcodes(terms, other):
        if edit != "equal":
            run = terms[start:end] + other[other_start:other_end]
            # One more item in a list may be one more mark.
            if last not in ("equal", edit) or (AND in run and _counted(run)):
                return False
            added.update(terms[start:end])
            other_added.update(other[other_start:other_end])
        last = edit
    parts, other_parts = ({term.part for term in side} for side in (added, other_added))
    return not (
        added & other_added
        or Part.FIXED in parts | other_parts
        or Part.PLAIN in parts & other_parts
    )
