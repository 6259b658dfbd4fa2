"""Finding the essays of a class that answer another task than the graded essays do.

A large minority makes keywords of its own, and the class alone cannot show whether its teacher set
two tasks. The graded essays can. So the class is parted in two by naive Bayes, starting from them.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from aes_lightning.scoring.flags.checks import is_content
from aes_lightning.scoring.flags.words import Words

Mask = NDArray[np.bool_]

# A keyword of some essays is in this share of them, and this many times as many as by chance.
_KEYWORD_SHARE, _OVER_CHANCE = 0.35, 4
# In essays: how firmly a word's share is held to what chance would give.
_PRIOR = 2
# The log odds that take an essay out of the task. Keywords come together, so odds are overstated.
_SURE = 2
_ROUNDS = 5
# The flags withstand a smaller share of the class by themselves.
_FEWEST = 0.1
# Another task's essays have at most this part as many of a task's first keywords.
_MOST_KEYWORDS, _FIRST_KEYWORDS = 0.25, 5
# If more of the graded essays are among them, the teacher has set both.
_MOST_GRADED = 0.15
# Essays on one topic have a keyword this strong: in 80% of them, say, and 14 times chance.
_ONE_TOPIC = 2.1
# Failing that, a group must have gone ungraded by more than luck. Parting starts from the graded
# essays, so a few of those always seem to be apart.
_SOME_TOPIC, _BY_LUCK, _FEWEST_GRADED = 1.8, 1e-3, 12


class Vocabulary(NamedTuple):
    """Which content words each essay has. The first two arrays have an item for each such use."""

    essays: NDArray[np.int32]
    words: NDArray[np.int32]
    frequencies: NDArray[np.float32]
    """Each word's frequency in the language."""
    lengths: NDArray[np.int32]
    """Each essay's number of tokens."""

    @classmethod
    def of(cls, essays: Sequence[Words]) -> Self:
        keys, zipfs = [], []
        for essay in essays:
            among = is_content(essay)
            distinct, first = np.unique(essay.key[among], return_index=True)
            keys.append(distinct)
            zipfs.append(essay.zipf[among][first])
        _, first, words = np.unique(np.concatenate(keys), return_index=True, return_inverse=True)
        return cls(
            np.repeat(np.arange(len(essays), dtype=np.int32), list(map(len, keys))),
            words.astype(np.int32),
            10 ** (np.concatenate(zipfs)[first] - 9),
            np.array([len(essay.key) for essay in essays], np.int32),
        )

    def shares(self, among: Mask) -> NDArray[np.float64]:
        """Give each word the share of these essays that have it."""
        counts = np.bincount(self.words[among[self.essays]], minlength=len(self.frequencies))
        return counts / max(int(among.sum()), 1)

    def chance(self, among: Mask) -> NDArray[np.float64]:
        """Give each word the share of essays as long as these that would have it on any topic."""
        return np.maximum(-np.expm1(-self.frequencies * self.lengths[among].mean()), 0.02)

    def keywords(self, among: Mask) -> Mask:
        if np.count_nonzero(among) < 2:
            return np.zeros(len(self.frequencies), bool)
        least = max(_KEYWORD_SHARE, 2 / np.count_nonzero(among))
        return self.shares(among) >= np.maximum(least, _OVER_CHANCE * self.chance(among))

    def table(self, words: Mask) -> Mask:
        """Make `[essays, words]`, which says whether each essay has each of these words."""
        has, kept = np.zeros((len(self.lengths), words.sum()), bool), words[self.words]
        has[self.essays[kept], (words.cumsum() - 1)[self.words[kept]]] = True
        return has


def find_other_task(vocabulary: Vocabulary, graded: Sequence[int]) -> list[int]:
    """List the essays that lack the graded essays' subject. Those with no tokens are left out."""
    written = vocabulary.lengths > 0
    is_graded = written & np.isin(np.arange(len(written)), graded)
    if not is_graded.any():
        return []
    # A few essays show by the keywords that they lack, and many by those that they share.
    for start in (written & ~is_graded, np.zeros_like(written)):
        others = _parted(vocabulary, is_graded, start)
        if _is_another_task(vocabulary, others, written & ~others, is_graded):
            return np.flatnonzero(others).tolist()
    return []


def _parted(vocabulary: Vocabulary, is_graded: Mask, others: Mask) -> Mask:
    """Sort the essays into the task's and the others, a few times over, and give the others."""
    task, written = is_graded, vocabulary.lengths > 0
    for _ in range(_ROUNDS):
        odds = _odds_of_other(vocabulary, task, others)
        others = written & (odds > _SURE)
        task = written & ~others & (is_graded | (odds < -_SURE))
        if not others.any() or not task.any():
            break
    return others


def _odds_of_other(vocabulary: Vocabulary, task: Mask, others: Mask) -> NDArray[np.float64]:
    """Give each essay the log odds that it is one of the others, by counts that leave it out."""
    words = vocabulary.keywords(task) | vocabulary.keywords(others)
    has, chance = vocabulary.table(words), vocabulary.chance(task)[words]
    # A short essay has no room for every keyword.
    room = np.minimum(vocabulary.lengths / np.median(vocabulary.lengths[task]), 1)[:, None]

    def likelihood(among: Mask) -> NDArray[np.float64]:
        counts, essays = has[among].sum(0) - (has & among[:, None]), among.sum() - among[:, None]
        shares = ((counts + _PRIOR * chance) / (essays + _PRIOR)).clip(max=0.95)
        return np.where(has, np.log(shares), room * np.log1p(-shares)).sum(1)

    return likelihood(others) - likelihood(task)


def _is_another_task(vocabulary: Vocabulary, others: Mask, task: Mask, is_graded: Mask) -> bool:
    """Say whether the two parts are two tasks, of which the graded essays answer only one."""
    essays, count = np.count_nonzero(others | task), np.count_nonzero(others)
    graded, strays = np.count_nonzero(is_graded), np.count_nonzero(is_graded & others)
    if not max(2, _FEWEST * essays) <= count < essays:
        return False
    if strays / graded > min(_MOST_GRADED, count / essays / 3):
        return False
    strength = _strength_apart(vocabulary, task, others)
    if strength >= _ONE_TOPIC and count < essays / 2:
        return True
    strength = max(strength, _strength_apart(vocabulary, others, task))
    if strength < _SOME_TOPIC or graded < _FEWEST_GRADED:
        return False
    # Slow to import, and seldom needed.
    from scipy.stats import hypergeom

    return bool(hypergeom.cdf(strays, essays, count, graded) < _BY_LUCK)


def _strength_apart(vocabulary: Vocabulary, some: Mask, rest: Mask) -> float:
    """Measure the strongest keyword of some essays, or give 0 if the rest have their keywords too.

    A keyword's strength is the share that have it, times the log of how far that is over chance.
    """
    keywords = np.flatnonzero(vocabulary.keywords(some))
    shares = vocabulary.shares(some)[keywords]
    strengths = shares * np.log(shares / vocabulary.chance(some)[keywords])
    first = np.argsort(-strengths, kind="stable")[:_FIRST_KEYWORDS]
    in_rest = (vocabulary.shares(rest) - vocabulary.chance(rest))[keywords[first]].clip(min=0)
    if in_rest.sum() >= _MOST_KEYWORDS * shares[first].sum():
        return 0
    return float(strengths[first][in_rest < _MOST_KEYWORDS * shares[first]].max())
