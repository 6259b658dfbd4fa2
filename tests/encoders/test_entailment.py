"""The entailment model in int8, against transformers' own, and the real one on plain cases."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from aes_lightning import InputError
from aes_lightning.encoders.pretrained.entailment import Entailment
from aes_lightning.encoders.pretrained.int8_deberta import OF_V3
from aes_lightning.encoders.pretrained.loading import PretrainedSettings, load_tokenizer, quietly
from tests.tiny_hub import write_entailment_model, write_model

pytestmark = pytest.mark.slow

SETTINGS = PretrainedSettings(model="someone/tiny", window=60)
OF_KIND = {
    "deberta": OF_V3 | {"position_buckets": 16, "pos_att_type": ["p2c", "c2p"]},
    "roberta": {"model_type": "roberta", "pad_token_id": 9, "type_vocab_size": 1},
}


@pytest.mark.parametrize("kind", OF_KIND)
def test_it_gives_what_transformers_does_in_floats(kind, tmp_path):
    from transformers import AutoConfig, AutoModelForSequenceClassification

    sizes = {"hidden_size": 16, "intermediate_size": 16, "pooler_hidden_size": 16, "vocab_size": 10}
    sizes |= {"num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 80}
    labels = dict(enumerate(["CONTRADICTION", "ENTAILMENT", "NEUTRAL"]))
    config = AutoConfig.for_model(**OF_KIND[kind], **sizes, id2label=labels, initializer_range=0.3)
    torch.manual_seed(0)
    model, folder = AutoModelForSequenceClassification.from_config(config).eval(), tmp_path / "m"
    tokenizer = load_tokenizer(write_entailment_model(folder))
    with quietly():
        model.save_pretrained(folder)

    # The longest has distances that share a row.
    pairs = [("not", "never"), ("a not never b", "not c"), ("never not not a " * 12, "b never")]
    with torch.no_grad():
        logits = [model(torch.tensor([tokenizer.encode(*pair).ids])).logits for pair in pairs]
    exact = torch.cat(logits).log_softmax(1)[:, [1, 2, 0]].numpy()
    judged = Entailment(SETTINGS, folder).judge([*pairs, ("Half a pair \ud83d " * 99, "")])
    assert judged.shape == (4, 3 + 16)
    assert abs(judged[:3, :3] - exact).max() < 0.15 * np.ptp(exact, axis=0).max()


def test_a_model_that_was_not_trained_for_it_is_refused(tmp_path):
    with pytest.raises(InputError, match="someone/tiny cannot compare an answer"):
        Entailment(SETTINGS, write_model(tmp_path / "bert"))


WITH_THE_REAL_MODEL = """
import json, sys, yaml
from aes_lightning.core.rubric import MarkingPoint, Question
from aes_lightning.encoders import Corpus, fit_encoder
from aes_lightning.training.settings import CONF

question = Question(points=(MarkingPoint("A tighter string makes a higher pitch."),))
corpus = Corpus(sys.argv[1:], question=question)
encoder = fit_encoder(yaml.safe_load((CONF / "encoder/meaning.yaml").read_bytes()), corpus)
print(json.dumps([found[1:] for found in corpus.prepare_all(encoder, corpus.texts)]))
"""


def test_the_real_model_tells_a_paraphrase_from_its_opposite(real_hub_environment):
    right = "When you pull the string more tightly, the note goes up."
    texts = [right, "A tighter string makes a lower pitch.", "I don't know."]
    command = [sys.executable, "-c", WITH_THE_REAL_MODEL, *texts]
    done = subprocess.run(command, env=real_hub_environment, capture_output=True, text=True)
    if "Cannot load the pretrained model" in done.stderr and not os.environ.get("CI"):
        pytest.skip("The Hugging Face Hub cannot be reached.")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [[[], [[0, right]]], [["contradicts"], []], [[], []]]
