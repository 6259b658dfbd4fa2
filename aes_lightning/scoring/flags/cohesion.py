"""Whether a stretch of an essay is about what the rest of it is about.

An honest essay keeps coming back to its own subject, whichever of many topics that is. So each
stretch is weighed under two models: words drawn as in any of the training essays, or drawn partly
from those that the rest of this essay repeats (a cache language model).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aes_lightning.scoring.flags.usage import Usage
from aes_lightning.scoring.flags.words import KNOWN, Words

# On the Zipf scale. Commoner words say nothing of a subject.
_TOO_COMMON = 6.2
# A stretch is a run of blocks, and at most half of the essay.
_BLOCK_WORDS, _MOST_BLOCKS = 15, 30
# Of the repeated words' share of the rest, how much a stretch is expected to have too.
_CARRIED = 0.8
_DISCOUNT = 0.9
# The language's part in the first model, for words that the training essays lack.
_OF_LANGUAGE = 0.15


class Stretches(NamedTuple):
    apartness: NDArray[np.float64]
    """For each stretch, the log odds that it has nothing to do with the rest."""
    is_ending: NDArray[np.bool_]


def stretches_of(essay: Words, usage: Usage) -> Stretches:
    is_known = essay.is_word & (essay.zipf >= KNOWN)
    keys, zipf = essay.key[is_known], essay.zipf[is_known]
    blocks = min(len(keys) // _BLOCK_WORDS, _MOST_BLOCKS)
    if blocks < 2:
        return Stretches(np.zeros(0), np.zeros(0, bool))
    starts, ends = np.triu_indices(blocks + 1, 1)
    starts, ends = (own[2 * (ends - starts) <= blocks] for own in (starts, ends))

    is_telling = zipf < _TOO_COMMON
    distinct, first, word = np.unique(keys[is_telling], return_index=True, return_inverse=True)
    counts = np.zeros((blocks + 1, len(distinct)), np.float32)
    np.add.at(counts, (1 + np.flatnonzero(is_telling) * blocks // len(keys), word), 1)
    so_far = counts.cumsum(0)
    inside = so_far[ends] - so_far[starts]
    outside = so_far[-1] - inside

    in_training = usage.words.counts_of(distinct) / usage.tokens
    anywhere = (1 - _OF_LANGUAGE) * in_training + _OF_LANGUAGE * 10 ** (zipf[is_telling][first] - 9)
    carried = _CARRIED * np.maximum(outside - _DISCOUNT, 0)
    share = carried.sum(1) / np.maximum(outside.sum(1), 1)
    words_outside = (len(keys) * (1 - (ends - starts) / blocks)).astype(np.float32)
    odds = (1 - share)[:, None] + carried / np.outer(words_outside, anywhere.astype(np.float32))
    return Stretches(-(inside * np.log(odds)).sum(1, dtype=np.float64), ends == blocks)
