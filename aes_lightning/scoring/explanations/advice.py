"""Things to work on. Each is a measured shortfall, checked against the essay's own text."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from aes_lightning.encoders.fixed.by_language import marks_of
from aes_lightning.scoring.explanations.headings import WORDING, measures_in
from aes_lightning.scoring.explanations.misspellings import likely_misspellings
from aes_lightning.scoring.explanations.results import Explanation, Sentence, Shortfall
from aes_lightning.text.direction import isolated
from aes_lightning.text.languages.codes import ENGLISH
from aes_lightning.text.languages.language import language_for
from aes_lightning.text.sentences import sentence_spans
from aes_lightning.text.words import count_words, counted_words

_MOST, _FEWEST = 3, 2
# A shortfall is worth a mention from this share of the scale, and where the numbers clearly differ.
_LEAST_SHARE_OF_SCALE = 0.002
_CLEARLY_LESS = 0.85
_LONG_SENTENCE = 40
_LINKS = ("because", "however", "for example", "although", "therefore", "also", "finally")


class Advice(NamedTuple):
    step: str
    evidence: str


class _Case(NamedTuple):
    """One shortfall of one essay."""

    text: str
    language: str | None
    own: float
    theirs: float
    length: float
    """The essay's, as a share of that of the essays that it is compared with. At most 1."""

    @property
    def has_less(self) -> bool:
        return self.own < _CLEARLY_LESS * self.theirs

    @property
    def has_more(self) -> bool:
        return self.theirs < _CLEARLY_LESS * self.own

    @property
    def has_few_for_its_length(self) -> bool:
        return self.own + 1 < _CLEARLY_LESS * self.theirs * self.length

    @property
    def sentences(self) -> list[str]:
        return [self.text[start:end] for start, end in sentence_spans(self.text)]


def advice_for(explanation: Explanation, marked: Sequence[Sentence]) -> list[Advice]:
    """`marked` are the sentences that the page marks. One piece at most is from each heading."""
    if {"other_language", "scrambled"} & set(explanation.flags):
        return []
    costs = {reason.name: max(-reason.points, 0) for reason in explanation.reasons}
    measures = measures_in(language_for(explanation.language or ENGLISH))
    by_heading: dict[str, tuple[float, Advice]] = {}
    for shortfall, step in _steps(explanation):
        heading, evidence = measures[shortfall.measure].heading, shortfall.evidence
        at_stake = max(shortfall.points, costs.get(heading, 0))
        by_heading.setdefault(heading, (at_stake, Advice(step, f"This essay has {evidence}.")))
    weakest = sorted((own for own in marked if own.points < 0), key=lambda own: own.points)
    rereading = [_reread(explanation.text[own.start : own.end]) for own in weakest]
    if rereading and costs.get(WORDING):
        by_heading[WORDING] = costs[WORDING], rereading.pop(0)
    advice = [own for _, own in sorted(by_heading.values(), reverse=True)[:_MOST]]
    return advice + rereading[: max(_FEWEST - len(advice), 0)]


def _reread(sentence: str) -> Advice:
    step = f"See if you can improve the sentence that starts {_opening(sentence)}."
    return Advice(step, "It is one of the sentences that did least for the score.")


def _steps(explanation: Explanation) -> Iterator[tuple[Shortfall, str]]:
    scale, shortfalls = explanation.trait.scale, explanation.shortfalls
    length = next((own.own / own.theirs for own in shortfalls if own.measure == "words"), 1)
    for own in shortfalls:
        if own.measure in _STEPS and own.points >= _LEAST_SHARE_OF_SCALE * (scale.high - scale.low):
            case = _Case(
                explanation.text, explanation.language, own.own, own.theirs, min(length, 1)
            )
            if step := _STEPS[own.measure](case):
                yield own, step


def _write_more(case: _Case) -> str | None:
    return "Write more: add a reason, a detail or an example." if case.has_less else None


def _vary_words(case: _Case) -> str | None:
    return "Use a wider range of words." if case.has_few_for_its_length else None


def _exact_words(case: _Case) -> str | None:
    step = "Where you can, put a more exact word in the place of an everyday one."
    return step if case.has_few_for_its_length else None


def _check_spelling(case: _Case) -> str | None:
    words = [case.text[a:b] for a, b in likely_misspellings(case.text, case.language)]
    if not case.has_more or not words:
        return None
    return f"Check your spelling, starting with {_some(words)}."


def _split_sentences(case: _Case) -> str | None:
    longest = max(case.sentences, key=count_words)
    if not case.has_more or count_words(longest) < max(_LONG_SENTENCE, _CLEARLY_LESS * case.own):
        return None
    return f"Split very long sentences, such as the one that starts {_opening(longest)}."


def _vary_openings(case: _Case) -> str | None:
    firsts = [word for sentence in case.sentences for word in counted_words(sentence)[:1]]
    commonest = max(firsts, key=firsts.count, default="")
    if not case.has_less or (count := firsts.count(commonest)) < max(4, len(firsts) / 5):
        return None
    return f"Start your sentences in more ways: {count} of them start with {_some([commonest])}."


def _link_ideas(case: _Case) -> str | None:
    unused = [link for link in _LINKS if link.split()[-1] not in case.text.lower()]
    if not case.has_few_for_its_length or len(unused) < 2:
        return None
    return f"Link your ideas in more ways, with words such as {_some(unused)}."


def _add_commas(case: _Case) -> str | None:
    is_sparse = case.own < 0.6 * case.theirs and count_words(case.text) * case.theirs > 200
    return "Read your sentences aloud, and see where a comma would help." if is_sparse else None


def _capitalise_openings(case: _Case) -> str | None:
    small = [own for own in case.sentences if own[0].islower() and own.split()[0].islower()]
    if not case.has_more or not small:
        return None
    return f"Start each sentence with a capital letter. See {_opening(small[0])}."


def _capitalise_i(case: _Case) -> str | None:
    is_there = re.search(r"(?<!\S)i(?:'[a-z]+)? ", case.text)
    return "Write \u201cI\u201d as a capital letter." if case.has_more and is_there else None


def _mend_spaces(case: _Case) -> str | None:
    misplaced = marks_of(language_for(case.language or ENGLISH))["misplaced_spaces"]
    for found in misplaced.finditer(case.text):
        start = found.start()
        before = re.search(r"[^\W\d]+\Z", case.text[max(start - 20, 0) : start])
        place = re.match(r" [,.\u060c](?![.\d])|[,\u060c][^\W\d]+", case.text[start : start + 20])
        if case.has_more and before and place:
            example = _some([before[0] + place[0]])
            return f"Put a space after a comma or full stop, and none before it. See {example}."
    return None


def _some(examples: Sequence[str]) -> str:
    shown = (isolated(own[:60]) for own in list(dict.fromkeys(examples))[:3])
    *first, last = (f"\u201c{own}\u201d" for own in shown)
    return f"{', '.join(first)} and {last}" if first else last


def _opening(sentence: str) -> str:
    opening = " ".join(sentence.split()[:6])[:55]
    if len(words := counted_words(opening)) > 6:  # The script has no spaces.
        opening = opening[: len("".join(words[:6]))]
    return _some([opening + "\u2026" * (len(opening) < len(sentence))])


_STEPS: dict[str, Callable[[_Case], str | None]] = {
    "words": _write_more,
    "characters": _write_more,
    "different words": _vary_words,
    "long words": _exact_words,
    "rare words": _exact_words,
    "misspellings": _check_spelling,
    "unknown words": _check_spelling,
    "longest sentence": _split_sentences,
    "openings": _vary_openings,
    "linking words": _link_ideas,
    "commas": _add_commas,
    "small openings": _capitalise_openings,
    "small i": _capitalise_i,
    "spaces": _mend_spaces,
}
