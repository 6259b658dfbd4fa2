import logging

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from aes_lightning.encoders.base import BATCH_TOKENS, length_batches
from aes_lightning.encoders.words import tokenize
from aes_lightning.text.cleaning import clean
from aes_lightning.training.embeddings import word2vec
from aes_lightning.training.settings.schema import Word2VecEmbedding
from tests.running import sample_rows

WORD2VEC = Word2VecEmbedding(
    name="word2vec", size=8, window=5, min_count=2, epochs=1, text="train", trainable=True
)


def test_placeholders_and_contractions_stay_whole():
    tokens = tokenize(clean("“Don’t,” said @CAPS1's friend Zoë @ 5 to @PERSON12."))
    assert " ".join(tokens) == "\" don't , \" said @caps1 ' s friend zoë @ 5 to @person12 ."


@given(
    st.lists(st.integers(1, 20_000), max_size=200),
    st.integers(1, 40),
    st.sampled_from([4096, BATCH_TOKENS]),
    st.integers(0, 9),
)
def test_batches_hold_each_essay_once_within_their_bounds(lengths, size, tokens, seed):
    batches = length_batches(lengths, size, np.random.default_rng(seed), 0.1, tokens)
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for batch in batches:
        assert 1 <= len(batch) <= size
        assert len(batch) == 1 or len(batch) * max(lengths[i] for i in batch) <= tokens


def test_noisy_buckets_differ_by_epoch_and_waste_little_on_padding():
    lengths = np.random.default_rng(0).integers(20, 400, 1000).tolist()
    first, second = (length_batches(lengths, 32, np.random.default_rng(s), 0.1) for s in (1, 2))
    assert not {frozenset(batch) for batch in first} & {frozenset(batch) for batch in second}
    assert sum(len(batch) * max(lengths[i] for i in batch) for batch in first) < 1.2 * sum(lengths)


def test_word2vec_is_trained_once_for_the_same_inputs_and_repeats_exactly(tmp_path, caplog):
    caplog.set_level(logging.INFO, "aes_lightning")
    texts = [row["essay"] for row in sample_rows()]
    first, cached = word2vec(texts, WORD2VEC, tmp_path), word2vec(texts, WORD2VEC, tmp_path)
    assert caplog.text.count("Training word2vec") == 1

    next(tmp_path.glob("*.safetensors")).write_bytes(b"damaged")
    for other in (cached, word2vec(texts, WORD2VEC, tmp_path)):
        assert other.words == first.words
        assert other.vectors.equal(first.vectors)

    word2vec(texts[1:], WORD2VEC, tmp_path)
    word2vec(texts, WORD2VEC.model_copy(update={"window": 2}), tmp_path)
    assert caplog.text.count("Training word2vec") == 4
