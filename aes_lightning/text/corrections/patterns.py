"""Rules written as patterns of tokens, and how they are matched.

A pattern has a place for each token, and brackets round those that it replaces. A place lists the
labels of which a token needs one, and after `-` those that it must not have:
`he|she [BASE-PAST] -ING`. A place with nothing before its `-` takes any token that is not unknown.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from aes_lightning.text.corrections.kinds import Correction
from aes_lightning.text.corrections.tokens import Token

Fix = str | Callable[[Sequence[Token], int], str | None]
"""The suggestion, in which `{0}` is the first word replaced, or a function that may find one."""


class Rule:
    def __init__(self, kind: str, pattern: str, fix: Fix) -> None:
        self.kind, self.fix = kind, fix
        places = pattern.split()
        [self.first] = [n for n, place in enumerate(places) if place.startswith("[")]
        [self.last] = [n for n, place in enumerate(places) if place.endswith("]")]
        self.places = [_parse(place.strip("[]")) for place in places]

    def correct(self, tokens: Sequence[Token], at: int) -> Correction | None:
        """Try the rule with its first bracketed place on one token."""
        start = at - self.first
        if start < 0 or start + len(self.places) > len(tokens):
            return None
        for place, (wanted, barred) in enumerate(self.places, start):
            labels = tokens[place].labels
            if (wanted and wanted.isdisjoint(labels)) or not barred.isdisjoint(labels):
                return None
        replaced = tokens[at : start + self.last + 1]
        words = [token.word for token in replaced]
        fixed = self.fix.format(*words) if isinstance(self.fix, str) else self.fix(tokens, at)
        return Correction(replaced[0].start, replaced[-1].end, fixed, self.kind) if fixed else None


class Rules:
    """Rules that are found by a token's labels, so that each token meets only a few."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules = list(rules)
        self._by_label: dict[str, list[int]] = defaultdict(list)
        for number, rule in enumerate(self._rules):
            for label in rule.places[rule.first][0]:
                self._by_label[label].append(number)

    def corrections(self, tokens: Sequence[Token]) -> Iterator[Correction]:
        """Give each token the correction of the first rule that fits it."""
        for at, token in enumerate(tokens):
            numbers = {n for label in token.labels for n in self._by_label.get(label, ())}
            tried = (self._rules[number].correct(tokens, at) for number in sorted(numbers))
            if correction := next(filter(None, tried), None):
                yield correction


def _parse(place: str) -> tuple[frozenset[str], frozenset[str]]:
    wanted, _, barred = place.partition("-")
    if not wanted:
        return frozenset(), frozenset([*barred.split("|"), "UNKNOWN"])
    return frozenset(wanted.split("|")), frozenset(filter(None, barred.split("|")))
