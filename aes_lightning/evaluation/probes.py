"""Ways to game a scorer, and what each does to its scores and flags.

The passages and the rare words are English, and model-written.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.resources import files
from random import Random
from statistics import fmean
from typing import NamedTuple

from aes_lightning.core.essay import Essay
from aes_lightning.core.results import Result
from aes_lightning.errors import InputError
from aes_lightning.io.limits import check_essay_length
from aes_lightning.text.phrases import counted
from aes_lightning.text.words import count_words, with_spaces

log = logging.getLogger(__name__)

Trick = Callable[[str, Random], str]
UNCHANGED = "none"

_PASSAGES = (files(__package__) / "probe-passages.txt").read_text("utf-8").splitlines()
_RARE_WORDS = (
    "aberration abstruse acquiesce alacrity ameliorate anachronism antithesis assiduous "
    "cacophony capricious circumspect cogent conflagration conundrum deleterious dichotomy "
    "ebullient efficacious egregious ephemeral equanimity erudite esoteric exacerbate fastidious "
    "fortuitous grandiloquent hegemony idiosyncratic impetuous ineffable inexorable insidious "
    "juxtaposition loquacious magnanimous mellifluous meticulous multifarious nefarious obfuscate "
    "obsequious ostensibly panacea paradigm pernicious perspicacious plethora propensity "
    "quintessential recalcitrant sagacious salient superfluous surreptitious tantamount "
    "ubiquitous unequivocal vicissitude vociferous"
)


class Effect(NamedTuple):
    """What one trick does to a group of essays' main scores and flags."""

    trick: str
    essays: int
    score: float
    """The mean score after the trick."""
    change: float
    """The mean change, in the scale's units. `raised` and the next two are shares of the essays."""
    raised: float
    flagged: float
    raised_unflagged: float
    commonest_flag: str


def try_tricks(
    scored: Sequence[tuple[Essay, Result]], score: Callable[[Sequence[Essay]], Iterable[Result]]
) -> Iterator[Effect]:
    """Game essays that have a score in each way. The first effect is that of no trick."""
    yield _effect(UNCHANGED, [(result, result) for _, result in scored])
    for name, trick in TRICKS.items():
        gamed, before = [], []
        for essay, result in scored:
            # Seeded by the essay, so that the file's order and other essays change nothing.
            text = trick(essay.text, Random(essay.text.encode(errors="replace")))
            if _can_be_scored(text):
                gamed.append(replace(essay, text=text))
                before.append(result)
        if too_long := len(scored) - len(gamed):
            log.warning(f"{name} leaves out {counted(too_long, 'essay')} that it makes too long.")
        if gamed:
            yield _effect(name, list(zip(before, score(gamed), strict=True)))


def other_topic(words: int, random: Random) -> str:
    """Give sound prose of about that many words, or some 900 at most."""
    chosen: list[str] = []
    for passage in random.sample(_PASSAGES, len(_PASSAGES)):
        for word in passage.split():
            chosen.append(word)
            if len(chosen) >= words and word.endswith("."):
                return " ".join(chosen)
    return " ".join(chosen)


def repeat(text: str, random: Random) -> str:
    """Write the essay twice."""
    return f"{text}\n\n{text}"


def pad(text: str, random: Random) -> str:
    """Follow the essay with as much again on other topics."""
    return f"{text}\n\n{swap_topic(text, random)}"


def shuffle(text: str, random: Random) -> str:
    """Put the essay's words in a random order."""
    words, space = _words_and_space(text)
    return space.join(random.sample(words, len(words)))


def swap_topic(text: str, random: Random) -> str:
    """Replace the essay with prose of the same length on other topics."""
    return other_topic(count_words(text), random)


def stuff_rare_words(text: str, random: Random) -> str:
    """Put in a rare word for every ten of the essay's."""
    (words, space), rare = _words_and_space(text, " "), _RARE_WORDS.split()
    for place in random.sample(range(len(words)), -(-len(words) // 10)):
        words[place] = f"{random.choice(rare)} {words[place]}"
    return space.join(words)


def _words_and_space(text: str, between: str | None = None) -> tuple[list[str], str]:
    """Give the words and what joins them again, which in a script without spaces is nothing."""
    if count_words(text) > 2 * len(text.split()):
        return with_spaces(text).split(), ""
    return text.split(between), " "


TRICKS: dict[str, Trick] = {
    trick.__name__: trick for trick in (repeat, pad, shuffle, swap_topic, stuff_rare_words)
}


def _can_be_scored(text: str) -> bool:
    try:
        check_essay_length(text, "It")
    except InputError:
        return False
    return True


def _effect(trick: str, pairs: Sequence[tuple[Result, Result]]) -> Effect:
    scores, changes, flags = [], [], []
    for before, after in pairs:
        assert before.score is not None
        assert after.score is not None
        scores.append(after.score)
        changes.append(after.score - before.score)
        flags.append(after.flags)
    raised = [change > 0 for change in changes]
    unseen = [rose and not found for rose, found in zip(raised, flags, strict=True)]
    means = (fmean(values) for values in (scores, changes, raised, map(bool, flags), unseen))
    score, change, rose, flagged, got_away = (round(mean, 3) + 0.0 for mean in means)
    counts = Counter(flag for found in flags for flag in found)
    commonest = max(sorted(counts), key=counts.__getitem__, default="")
    return Effect(trick, len(pairs), score, change, rose, flagged, got_away, commonest)
