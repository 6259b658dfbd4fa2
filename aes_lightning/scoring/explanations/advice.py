"""Things to work on. Each is a measured shortfall, checked against the essay's own text."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from aes_lightning.encoders.features import marks_of
from aes_lightning.scoring.explanations import WORDING, Explanation, Sentence, Shortfall
from aes_lightning.scoring.explanations.headings import measures_in
from aes_lightning.text.corrections import Correction
from aes_lightning.text.languages import ENGLISH, language_for
from aes_lightning.text.words import count_words, counted_words, isolated, sentence_spans

_MOST_ADVICE, _LEAST_ADVICE = 3, 2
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
    corrections: Sequence[Correction]
    value: float
    target: float
    length: float
    """The essay's length, as a share of that of the essays it is compared with. At most 1."""

    @property
    def has_less(self) -> bool:
        return self.value < _CLEARLY_LESS * self.target

    @property
    def has_more(self) -> bool:
        return self.target < _CLEARLY_LESS * self.value

    @property
    def has_few_for_its_length(self) -> bool:
        return self.value + 1 < _CLEARLY_LESS * self.target * self.length

    @property
    def sentences(self) -> list[str]:
        return [self.text[start:end] for start, end in sentence_spans(self.text)]


def advice_for(explanation: Explanation, marked: Sequence[Sentence]) -> list[Advice]:
    """Choose the advice, with one piece at most for each heading.

    `marked` are the sentences that the page marks.
    """
    if {"other_language", "scrambled"} & set(explanation.flags):
        return []
    costs = {reason.name: max(-reason.points, 0) for reason in explanation.reasons}
    measures = measures_in(language_for(explanation.language or ENGLISH))
    by_heading: dict[str, tuple[float, Advice]] = {}
    for shortfall, step in _steps(explanation):
        heading, evidence = measures[shortfall.measure].heading, shortfall.evidence
        at_stake = max(shortfall.points, costs.get(heading, 0))
        by_heading.setdefault(heading, (at_stake, Advice(step, f"This essay has {evidence}.")))
    weakest = sorted((s for s in marked if s.points < 0), key=lambda sentence: sentence.points)
    rereading = [_reread(explanation.text[start:end]) for start, end, _ in weakest]
    if rereading and costs.get(WORDING):
        by_heading[WORDING] = costs[WORDING], rereading.pop(0)
    advice = [piece for _, piece in sorted(by_heading.values(), reverse=True)[:_MOST_ADVICE]]
    return advice + rereading[: max(_LEAST_ADVICE - len(advice), 0)]


def _reread(sentence: str) -> Advice:
    step = f"See if you can improve the sentence that starts {_opening(sentence)}."
    return Advice(step, "It is one of the sentences that did least for the score.")


def _steps(explanation: Explanation) -> Iterator[tuple[Shortfall, str]]:
    scale, shortfalls = explanation.trait.scale, explanation.shortfalls
    length = next((s.value / s.target for s in shortfalls if s.measure == "words"), 1)
    text = explanation.text_to_comment_on
    for shortfall in shortfalls if text.strip() else ():
        measure, points, value, target, _ = shortfall
        if measure in _STEPS and points >= _LEAST_SHARE_OF_SCALE * (scale.high - scale.low):
            case = _Case(
                text, explanation.language, explanation.marked_errors, value, target, min(length, 1)
            )
            if step := _STEPS[measure](case):
                yield shortfall, step


def _write_more(case: _Case) -> str | None:
    return "Write more: add a reason, a detail or an example." if case.has_less else None


def _vary_words(case: _Case) -> str | None:
    return "Use a wider range of words." if case.has_few_for_its_length else None


def _exact_words(case: _Case) -> str | None:
    step = "Where you can, put a more exact word in the place of an everyday one."
    return step if case.has_few_for_its_length else None


def _check_spelling(case: _Case) -> str | None:
    words = [case.text[c.start : c.end] for c in case.corrections if c.kind == "spelling"]
    if not case.has_more or not words:
        return None
    return f"Check your spelling, starting with {_quote_some(words)}."


def _split_sentences(case: _Case) -> str | None:
    longest = max(case.sentences, key=count_words)
    if not case.has_more or count_words(longest) < max(_LONG_SENTENCE, _CLEARLY_LESS * case.value):
        return None
    return f"Split very long sentences, such as the one that starts {_opening(longest)}."


def _vary_openings(case: _Case) -> str | None:
    firsts = [word for sentence in case.sentences for word in counted_words(sentence)[:1]]
    commonest = max(firsts, key=firsts.count, default="")
    if not case.has_less or (count := firsts.count(commonest)) < max(4, len(firsts) / 5):
        return None
    return (
        f"Start your sentences in more ways: {count} of them start with {_quote_some([commonest])}."
    )


def _link_ideas(case: _Case) -> str | None:
    unused = [link for link in _LINKS if link.split()[-1] not in case.text.lower()]
    if not case.has_few_for_its_length or len(unused) < 2:
        return None
    return f"Link your ideas in more ways, with words such as {_quote_some(unused)}."


def _add_commas(case: _Case) -> str | None:
    is_sparse = case.value < 0.6 * case.target and count_words(case.text) * case.target > 200
    return "Read your sentences aloud, and see where a comma would help." if is_sparse else None


def _capitalise_openings(case: _Case) -> str | None:
    small = [s for s in case.sentences if s[0].islower() and s.split()[0].islower()]
    if not case.has_more or not small:
        return None
    return f"Start each sentence with a capital letter. See {_opening(small[0])}."


def _capitalise_i(case: _Case) -> str | None:
    is_there = any(re.match(r"i\b", case.text[c.start : c.end]) for c in case.corrections)
    return "Write \u201cI\u201d as a capital letter." if case.has_more and is_there else None


def _mend_spaces(case: _Case) -> str | None:
    misplaced = marks_of(language_for(case.language or ENGLISH))["misplaced_spaces"]
    for found in misplaced.finditer(case.text):
        start = found.start()
        before = re.search(r"[^\W\d]+\Z", case.text[max(start - 20, 0) : start])
        place = re.match(r" [,.\u060c](?![.\d])|[,\u060c][^\W\d]+", case.text[start : start + 20])
        if case.has_more and before and place:
            example = _quote_some([before[0] + place[0]])
            return f"Put a space after a comma or full stop, and none before it. See {example}."
    return None


def _quote_some(examples: Sequence[str]) -> str:
    shown = (isolated(example[:60]) for example in list(dict.fromkeys(examples))[:3])
    *first, last = (f"\u201c{example}\u201d" for example in shown)
    return f"{', '.join(first)} and {last}" if first else last


def _opening(sentence: str) -> str:
    opening = " ".join(sentence.split()[:6])[:55]
    if len(words := counted_words(opening)) > 6:  # The script has no spaces.
        opening = opening[: len("".join(words[:6]))]
    return _quote_some([f"{opening}\u2026" if len(opening) < len(sentence) else opening])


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
