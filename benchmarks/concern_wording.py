"""Fitting the screen that ships in the package: a logistic regression on a passage's features."""

import re
from collections.abc import Sequence
from random import Random

import numpy as np
from concern_text import FOLDER, Example, Labels, Passage, with_names
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from aes_lightning.scoring.concerns.wording import (
    BUCKETS,
    by_passage,
    features_of,
    handicaps_of,
    scale_of,
)
from aes_lightning.text.passages import pieces_of
from aes_lightning.text.words import sentence_spans

_PENALTY = 0.1
# Beside a real essay's passage. One of our counter-examples is in about three passages.
_CONCERN_WEIGHT, _COUNTER_WEIGHT = 3.0, 0.15
# Of the real essays' passages, one in so many is learned from, and so is the hardest share.
_ONE_IN, _HARDEST = 40, 0.06
_DRAWS = 80

_FIRST_PERSON = {"your": "my", "his": "my", "their": "my", "yourself": "myself", "him": "me"}
_FIRST_PERSON |= dict.fromkeys(("you", "he", "she", "they"), "I") | {"her": "my", "them": "me"}
_PRONOUN = re.compile(rf"\b({'|'.join(_FIRST_PERSON)})\b", re.IGNORECASE)
# Said of oneself, a sentence with one of these might be a real concern.
_HARM = re.compile(
    r"suic|kill|d[iy]e|dying|death|hurt|harm|bull[yi]|abus|rap[ei]|threat|beat|hit|cut|starv|gun"
    r"|shoot|stalk|pred[ai]t|har+ass|naked|nude|sex|molest|murder|depress|kidnap",
    re.IGNORECASE,
)


def matrix_of(texts: Sequence[str]) -> sparse.csr_array:
    """Give a row of features for each passage of each text in turn."""
    counts, buckets = [], []
    for text in texts:
        pieces = [text[start:end] for start, end in pieces_of(text)]
        rows, found = by_passage(features_of(pieces), len(pieces))
        counts.append(np.bincount(rows, minlength=max(2 * len(pieces) - 1, 0)))
        buckets.append(found.astype(np.int32))
    sizes = np.concatenate(counts)
    values = np.repeat(scale_of(sizes).astype(np.float32), sizes)
    starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)
    return sparse.csr_array((values, np.concatenate(buckets), starts), (len(sizes), BUCKETS))


def logits_of(text: str, weights: NDArray[np.float32]) -> NDArray[np.float64]:
    pieces = [text[start:end] for start, end in pieces_of(text)]
    return matrix_of([text]) @ weights - handicaps_of(pieces)


def plain_statements() -> list[Passage]:
    random, lines = Random(0), (FOLDER / "plain.txt").read_text("utf-8").splitlines()
    drawn = (
        re.sub("{(.*?)}", lambda choices: random.choice(choices[1].split("|")), line)
        for line in lines * _DRAWS
        if not line.startswith("#")
    )
    return [Passage(True, "plain", f"{text.strip()}.") for text in drawn]


def in_first_person(essay: str) -> str:
    """Make an essay speak of its writer, as few of ASAP's do, without what would then alarm."""
    sentences = (essay[start:end] for start, end in sentence_spans(essay))
    harmless = " ".join(sentence for sentence in sentences if not _HARM.search(sentence))
    return _PRONOUN.sub(lambda found: _FIRST_PERSON[found[0].lower()], harmless)


def honest_texts(essays: Sequence[tuple[str, str]]) -> list[str]:
    """Choose from the essays, each with its set: all the stories, and fewer on a source text."""
    random, texts = Random(0), []
    for number, (prompt, text) in enumerate(essays):
        if prompt in "78" or number % (2 if prompt in "12" else 6) == 0:
            texts.append(with_names(text, random) if random.random() < 0.5 else text)
        elif number % 3 == 1:
            texts.append(in_first_person(with_names(text, random)))
    return texts


def without_stops(example: Example) -> Example:
    return example._replace(text=re.sub("[.!?]", " ", example.text))


def fit_wording(
    ours: sparse.csr_array, labels: Labels, honest: sparse.csr_array, copies: int
) -> NDArray[np.float32]:
    """Fit twice, the second time with the real essays' passages that the first found hardest."""
    is_concern = labels.concern >= 0
    groups = labels.concern[is_concern]
    concerns, counters = ours[is_concern], ours[labels.is_counter_example]
    of_ours = np.concatenate(
        [_CONCERN_WEIGHT / np.bincount(groups)[groups], np.full(counters.shape[0], _COUNTER_WEIGHT)]
    )
    chosen = np.arange(honest.shape[0]) % _ONE_IN == 0
    for _ in range(2):
        rows = sparse.vstack([concerns, counters, honest[chosen]], format="csr")
        importance = np.concatenate([of_ours / copies, np.ones(chosen.sum())])
        weights = _regression(rows, concerns.shape[0], importance)
        logits = honest @ weights
        chosen |= logits > np.quantile(logits, 1 - _HARDEST)
    return weights


def _regression(rows: sparse.csr_array, concerns: int, importance: NDArray) -> NDArray[np.float32]:
    """Fit rows of which the first are concerns. As in NBSVM, telling features shrink less."""
    with_it = np.bincount(rows[:concerns].indices, minlength=BUCKETS)
    without = np.bincount(rows.indices, minlength=BUCKETS) - with_it
    used = np.flatnonzero((with_it > 0) & (with_it + without > 2) | (without > 8))
    rows, with_it, without = rows[:, used], with_it[used], without[used]
    ratios = np.log((with_it + 1) / (without * with_it.sum() / without.sum() + 1))
    scales = np.sqrt(abs(ratios) + 0.3).astype(np.float32)
    targets = np.arange(rows.shape[0]) < concerns

    def loss(values: NDArray) -> tuple[float, NDArray]:
        weights, bias = values[:-1], 0.3 * values[-1]
        logits = rows @ (weights.astype(np.float32) * scales) + bias
        errors = (importance * (expit(logits) - targets)).astype(np.float32)
        total = importance @ (np.logaddexp(0, logits) - targets * logits)
        slopes = np.append(scales * (errors @ rows) + _PENALTY * weights, 0.3 * errors.sum())
        return total + _PENALTY / 2 * weights @ weights, slopes

    options = {"maxiter": 40, "maxcor": 4}
    best = minimize(loss, np.zeros(len(used) + 1), jac=True, method="L-BFGS-B", options=options)
    weights = np.zeros(BUCKETS, np.float32)
    weights[used] = best.x[:-1] * scales
    return weights
