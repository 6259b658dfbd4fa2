"""What every option in conf/encoder/ must do. A new one is tested here with no change."""

import json

import pytest
import torch

from aes_lightning.core.rubric import Question
from aes_lightning.encoders import fit_encoder, rebuild_encoder
from aes_lightning.encoders.base import Corpus, WordVectors
from aes_lightning.training.settings import CONF
from tests.running import sample_rows, tiny_settings

pytestmark = pytest.mark.slow

TEXTS = [row["essay"] for row in sample_rows()[:30]]
ODD_TEXTS = ["", "a", "?", "图书馆 🙂", "@CAPS1", "x" * 3000, "Half a pair \ud83d."]
QUESTION = Question(model_answers=(TEXTS[0],))


@pytest.fixture(
    scope="module", params=sorted({path.stem for path in CONF.glob("encoder/*.yaml")} - {"custom"})
)
def fitted(request):
    config = tiny_settings("unused", "+model=penalty_dilated", f"encoder={request.param}").encoder
    torch.manual_seed(0)
    vectors = WordVectors(["the", "a", "library", "."], torch.randn(4, 8), trainable=True)
    return config, fit_encoder(
        config, Corpus(TEXTS[:20], lambda: vectors, question=QUESTION)
    ).eval()


def encode(encoder, texts):
    return encoder(**encoder.collate([encoder.prepare(text) for text in texts]))


def test_any_text_gets_a_finite_vector_of_the_stated_width(fitted):
    _, encoder = fitted
    vectors = encode(encoder, TEXTS + ODD_TEXTS)
    assert vectors.shape == (len(TEXTS + ODD_TEXTS), encoder.width)
    assert vectors.isfinite().all()
    assert not vectors[0].allclose(vectors[1])


def test_an_essay_has_the_same_vector_alone_as_in_a_batch(fitted):
    _, encoder = fitted
    alone = torch.cat([encode(encoder, [text]) for text in TEXTS[15:] + ODD_TEXTS])
    torch.testing.assert_close(encode(encoder, TEXTS[15:] + ODD_TEXTS), alone)


def test_json_and_a_state_dict_rebuild_it(fitted):
    config, encoder = fitted
    rebuilt = rebuild_encoder(*json.loads(json.dumps([config, encoder.fitted]))).eval()
    rebuilt.load_state_dict(encoder.state_dict())
    assert encode(rebuilt, TEXTS).equal(encode(encoder, TEXTS))
