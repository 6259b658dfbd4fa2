"""Groups of like answers to one question, which a teacher can mark at once.

A wrong member would get a wrong grade, so like answers differ only by a few added words. No word
may stand in another's place, and none may move. That parts opposites, near-spelt terms and swapped
roles without a list of any of them. `terms.py` says which words may not even be added.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from rapidfuzz.distance import Indel

from aes_lightning.core.rubric import NO_QUESTION, Question
from aes_lightning.evaluation.like_answers import english
from aes_lightning.evaluation.like_answers.terms import AND, Part, Term, Terms, read_terms
from aes_lightning.text.repeats import indices_by_key

# Free terms are not counted as added.
_LEAST_SHARED, _MOST_ADDED = 1 / 3, 4
_LONGEST_ITEM = 2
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
    both, either = set(terms) & set(other), set(terms) ^ set(other)
    shared, added = _counted(both), _counted(either)
    if not shared or len(added) > _MOST_ADDED:
        return 0
    share = len(both) / (len(both) + len(added))
    if share < _LEAST_SHARED or (len(both) == 1 and _may_rename(shared[0], added)):
        return 0
    return share if _only_adds(terms, other) and not _may_clash(terms, other) else 0


def _may_rename(lone: Term, added: list[Term]) -> bool:
    """Say whether additions may make a lone word another thing's name, as "cell wall" does."""
    is_name = english.word_class(lone.word) != "verb"
    return is_name and any(english.word_class(term.word) != "verb" for term in added)


def _only_adds(terms: Terms, other: Terms) -> bool:
    """Say whether no term is replaced or moved, and no item is added to a list."""
    added: dict[str, list[Term]] = {"delete": [], "insert": []}
    roles_here: set[str] = set()
    for edit, start, end, other_start, other_end in Indel.opcodes(terms, other).as_list():
        if edit == "equal":
            roles_here = set()
            continue
        run = terms[start:end] + other[other_start:other_end]
        roles = {english.role(term.word) for term in run if term != AND}
        is_item = AND in run and len(run) <= _LONGEST_ITEM + 1 and _counted(run)
        if is_item or roles & roles_here or any(term.part == Part.FIXED for term in run):
            return False
        roles_here |= roles
        added[edit] += run
    return set(added["delete"]) & set(added["insert"]) <= {AND}


def _may_clash(terms: Terms, other: Terms) -> bool:
    """Say whether what two wordings add, in different places, may fill the same gap in the sense.

    It may in "a high pitch" and "the pitch is low", and in "iron is best" and "best is lead".
    """
    counted, other_counted = _counted(terms), _counted(other)
    added, other_added = set(counted) - set(other), set(other_counted) - set(terms)
    ends = ((counted[0], other_counted[-1]), (counted[-1], other_counted[0]))
    if any(end in added and other_end in other_added for end, other_end in ends):
        return True
    classes = {english.word_class(term.word) for term in added}
    return any(english.word_class(term.word) in classes for term in other_added)
