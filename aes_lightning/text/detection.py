"""Detecting the language of a set of essays, with py3langid. Scoring never needs it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

import wordfreq

from aes_lightning.text.languages import ENGLISH, language_code, language_for, language_name
from aes_lightning.text.readings import READINGS, Reader, ReadingName

_MOST_ESSAYS = 60
# In characters. Shorter answers are joined, since a few words could be of many languages.
_SHORTEST, _LONGEST = 200, 1000
# Of a passage's letters, the share in well-known English words that leaves no doubt.
_PLAINLY_ENGLISH = 0.8
# Answers with so few words, as a median, are terms. The detector takes those of science for Latin.
_MOST_WORDS_IN_A_TERM = 3
# A second language in this share of the essays is worth telling of.
_MIXED = 0.1
_PLACEHOLDER = re.compile(r"@[A-Z]+\d*")
_LETTERS = re.compile(r"[^\W\d_]+")
# The detector's dialects and old forms. A few passages of the standard language pass for them.
_STANDARD = {"ary": "ar", "arz": "ar", "hbo": "he", "pcm": "en", "wuu": "zh", "yue": "zh"}
# It takes each of these for its neighbours now and then, which is no sign of a mixture.
_NEIGHBOURS = ({"bs", "hr", "sr"}, {"id", "ms"}, {"da", "nb", "nn", "no"}, {"gl", "pt"})


class Detected(NamedTuple):
    """The language of most of the essays, and any others."""

    language: str
    others: dict[str, float]
    """Each further language that many of the essays are in, with their share."""

    def doubts(self, chosen: str) -> Iterator[str]:
        """Yield a warning for each reason not to read all the essays in the `chosen` language."""
        if self.others:
            shares = (
                f"{share:.0%} in {language_name(code)}" for code, share in self.others.items()
            )
            yield (
                f"The essays seem to be in several languages, with about {' and '.join(shares)}. "
                "A scorer is made for one, so keep each apart if you can."
            )
        if not are_alike(chosen, self.language):
            yield (
                f"The essays are read as {language_name(chosen)}, but look more like "
                f"{language_name(self.language)} ({self.language})."
            )


# Kept, since the workbench fits again after every few grades.
_latest: dict[tuple[ReadingName, tuple[str, ...]], Detected] = {}


def detect_language(
    essays: Iterable[str], reading: ReadingName, read: Reader | None = None
) -> Detected:
    """Detect the language of essays as they were given, whatever their order.

    Essays in no language count as English. A fit passes its cached `read` for that reading, so that
    no essay is read twice.
    """
    different = sorted(set(essays))
    count = min(len(different), _MOST_ESSAYS)
    sample = tuple(different[n * len(different) // count] for n in range(count))
    if (detected := _latest.get((reading, sample))) is None:
        detected = _vote([essay.text for essay in map(read or READINGS[reading], sample)])
        _latest.clear()
        _latest[reading, sample] = detected
    return detected


def are_alike(language: str, other: str) -> bool:
    """Say whether two languages are the same, or so close that the detector confuses them."""
    return language == other or any({language, other} <= group for group in _NEIGHBOURS)


def _vote(texts: Sequence[str]) -> Detected:
    """Take the language that most passages are in."""
    passages = list(_passages(texts))
    doubtful = [passage for passage in passages if not _is_plainly_english(passage)]
    # The detector takes over a second to load, which English essays need not wait for.
    if len(doubtful) <= _MIXED * len(passages):
        return Detected(ENGLISH, {})
    are_terms = median(len(text.split()) for text in texts) <= _MOST_WORDS_IN_A_TERM
    votes = +Counter({ENGLISH: len(passages) - len(doubtful)})
    for passage, code in zip(doubtful, _classify(doubtful), strict=True):
        if code is not None:
            votes[ENGLISH if are_terms and _are_english_terms(passage, code) else code] += 1
    # Neighbours split their language's votes, and must not lose to a minority for that.
    alike = {code: sum(votes[other] for other in votes if are_alike(code, other)) for code in votes}
    main, *rest = sorted(votes, key=lambda code: (-alike[code], -votes[code])) or [ENGLISH]
    shares = {code: votes[code] / len(passages) for code in rest if not are_alike(code, main)}
    return Detected(main, {code: share for code, share in shares.items() if share > _MIXED})


def _passages(texts: Iterable[str]) -> Iterator[str]:
    """Yield the start of each text, with short texts joined."""
    passage, is_first = "", True
    for text in texts:
        passage += _PLACEHOLDER.sub("", text[:_LONGEST]) + " "
        if len(passage) >= _SHORTEST:
            yield passage
            passage, is_first = "", False
    if is_first:
        yield passage


def _is_plainly_english(passage: str, word_list: str = "small") -> bool:
    known, words = (
        wordfreq.get_frequency_dict(ENGLISH, word_list),
        _LETTERS.findall(passage.lower()),
    )
    in_english = sum(len(word) for word in words if word in known)
    return in_english >= _PLAINLY_ENGLISH * sum(map(len, words))


def _are_english_terms(passage: str, taken_for: str) -> bool:
    """Say whether English has these words, and uses them more than that language does."""
    if not _is_plainly_english(passage, "large"):
        return False
    words, other = _LETTERS.findall(passage), language_for(taken_for).word_list

    def commonness(word_list: str) -> float:
        return sum(wordfreq.zipf_frequency(word, word_list) for word in words)

    return not other or (passage.isascii() and commonness(ENGLISH) >= commonness(other))


def _classify(passages: Iterable[str]) -> list[str | None]:
    """Return each passage's language, if it has one. The model takes 100 MB, so it is not kept."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    model = LanguageIdentifier.from_model_file(MODEL_FILE)
    found = (model.classify(passage.encode(errors="replace"))[0] for passage in passages)
    return [None if code == "zxx" else language_code(_STANDARD.get(code, code)) for code in found]
