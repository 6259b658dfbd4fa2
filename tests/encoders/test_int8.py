"""The frozen model in int8, against transformers' own fp32."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import aes_lightning
from aes_lightning.encoders import Corpus, fit_encoder
from aes_lightning.encoders.pretrained import frozen
from aes_lightning.encoders.pretrained.int8 import Graph
from aes_lightning.encoders.pretrained.loading import read_config, read_weights
from aes_lightning.encoders.pretrained.states import WINDOWS_AT_ONCE
from aes_lightning.training.prior import SHIPPED
from tests.running import sample_rows, train_tiny
from tests.tiny_hub import write_model

pytestmark = pytest.mark.slow

TEXTS = [row["essay"] for row in sample_rows()[:12]] + ["", "?", "\ud83d 字"]


def states(folder, precision, texts=TEXTS):
    config = {"name": "frozen", "model": str(folder), "window": 48, "weight": 1}
    encoder = fit_encoder(config | {"precision": precision}, Corpus(texts))
    assert encoder.source.precision == precision
    return torch.stack([essay.mean for essay in Corpus(()).prepare_all(encoder, texts)])


def made_by_transformers(folder, kind, **settings):
    """Save a model with a task's head, as on the Hub, wide enough for most channels to round."""
    from transformers import AutoConfig, AutoModelForMaskedLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(write_model(folder / "words"))
    sizes = {"hidden_size": 48, "intermediate_size": 64, "num_attention_heads": 3}
    sizes |= {"vocab_size": len(tokenizer), "num_hidden_layers": 2, "initializer_range": 0.15}
    torch.manual_seed(0)
    model = AutoModelForMaskedLM.from_config(AutoConfig.for_model(kind, **sizes, **settings))
    for vector in (weight.data for weight in model.parameters() if weight.ndim == 1):
        vector += torch.randn_like(vector) / 5
    model.save_pretrained(folder, max_shard_size="200KB")
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def roberta(tmp_path_factory):
    return made_by_transformers(tmp_path_factory.mktemp("roberta"), "roberta", pad_token_id=4)


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta", "camembert"])
def test_its_vectors_are_near_to_those_in_floats(kind, tmp_path):
    folder = made_by_transformers(tmp_path, kind, pad_token_id=4)
    rounded, exact = states(folder, "int8")[:12], states(folder, "fp32")[:12]
    assert rounded.allclose(exact, atol=0.1)
    assert 0 < (rounded - exact).std(0).mean() < 0.15 * exact.std(0).mean()


def test_the_batch_and_the_threads_change_no_bit(roberta, monkeypatch):
    together = states(roberta, "int8")
    assert states(roberta, "int8", TEXTS[3:4]).equal(together[3:4])
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    assert states(roberta, "int8", TEXTS[::-1]).equal(together.flip(0))


def test_no_weight_can_saturate_a_processor_without_vnni(roberta):
    import onnx

    tensors = read_weights(roberta)
    graph = Graph(read_config(roberta), lambda name: tensors[name].numpy(), 2)
    constants = onnx.load_from_string(graph.model(graph.states)).graph.initializer
    whole = [
        array for array in map(onnx.numpy_helper.to_array, constants) if array.dtype == np.int8
    ]
    assert len(whole) == 2 * 6
    assert 2 * 255 * max(abs(array.astype(int)).max() for array in whole) < 2**15


def test_floats_in_padded_batches_agree_with_one_window_at_a_time(roberta, monkeypatch):
    """This is how a GPU reads."""
    alone = states(roberta, "fp32")
    monkeypatch.setitem(WINDOWS_AT_ONCE, "cpu", 7)
    assert states(roberta, "fp32").allclose(alone, atol=1e-5)


def test_older_names_and_half_precision_are_read(tmp_path):
    folder = write_model(tmp_path / "model")
    weights = {
        name: tensor.half() for name, tensor in load_file(folder / "model.safetensors").items()
    }
    save_file(
        {name: tensor.float() for name, tensor in weights.items()}, folder / "model.safetensors"
    )
    expected = states(folder, "int8")
    renamed = {
        f"bert.{name}".replace("Norm.weight", "Norm.gamma").replace(
            "Norm.bias", "Norm.beta"
        ): tensor
        for name, tensor in weights.items()
    }
    save_file(renamed, folder / "model.safetensors")
    assert states(folder, "int8").equal(expected)


def test_a_model_that_the_graph_is_not_for_runs_in_floats_and_says_so(tmp_path, caplog):
    folder = write_model(tmp_path / "model")
    (folder / "config.json").write_text(json.dumps(read_config(folder) | {"hidden_act": "relu"}))
    config = {"name": "frozen", "model": str(folder), "window": 48, "weight": 1}
    encoder = fit_encoder(config | {"precision": "int8"}, Corpus(TEXTS))
    assert encoder.identity["precision"] == "fp32"
    assert "runs in fp32" in caplog.text


def test_a_damaged_model_gets_a_message(tmp_path):
    folder = write_model(tmp_path / "model")
    weights = load_file(folder / "model.safetensors")
    del weights["encoder.layer.1.output.dense.bias"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(aes_lightning.InputError, match=r"no weights for encoder\.layer\.1"):
        states(folder, "int8")
    for name in ("tokenizer.json", "model.safetensors", "config.json"):
        (folder / name).write_text("[1")
        with pytest.raises(aes_lightning.InputError, match="If its download is damaged"):
            states(folder, "int8")


def test_scoring_loads_no_transformers_and_leaves_no_telemetry(roberta, tmp_path):
    """ONNX Runtime would store an id for the device under the user's home."""
    overrides = [f"encoder.parts.frozen.model={roberta}", "encoder.parts.frozen.layers=2"]
    run = train_tiny(tmp_path / "run", "+model=hybrid", "train_fraction=0.2", *overrides)
    script = (
        "import sys, aes_lightning; aes_lightning.load(sys.argv[1]).score(['An essay.']);"
        "print('onnxruntime' in sys.modules, 'transformers' in sys.modules)"
    )
    (home := tmp_path / "home").mkdir()
    environment = {k: x for k, x in os.environ.items() if k != "CI" and not k.startswith("XDG")}
    command = [sys.executable, "-c", script, run]
    done = subprocess.run(command, env=environment | {"HOME": str(home)}, capture_output=True)
    assert done.stdout.split() == [b"True", b"False"], done.stderr
    assert list(home.iterdir()) == []


WITH_THE_REAL_MODEL = """
import sys, torch
from aes_lightning.encoders import Corpus, fit_encoder
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.prior import part_name

settings, corpus = compose_settings(["model=hybrid"]), Corpus(sys.argv[1:])
config = settings.encoder["parts"]["frozen"]
default, in_floats = (fit_encoder(c, corpus) for c in (config, config | {"precision": "fp32"}))
rounded, exact = (
    torch.stack([essay.mean for essay in corpus.prepare_all(encoder, corpus.texts)])
    for encoder in (default, in_floats)
)
town, city, shuffled = rounded[:3]
print(len(town), bool((town - city).norm() < (town - shuffled).norm()))
print(float((rounded - exact)[3:].std(0).mean() / exact[3:].std(0).mean()))
print(part_name(default, settings.reading))
"""


def test_the_real_default_model_reads_as_in_floats_and_has_a_prior(real_hub_environment):
    texts = ["The town should build a new library.", "The city should build a new library."]
    texts += ["new should The a. build library town", *TEXTS[:6]]
    command = [sys.executable, "-c", WITH_THE_REAL_MODEL, *texts]
    done = subprocess.run(command, env=real_hub_environment, capture_output=True, text=True)
    if "Cannot load the pretrained model" in done.stderr and not os.environ.get("CI"):
        pytest.skip("The Hugging Face Hub cannot be reached.")
    assert done.stdout.split()[:2] == ["768", "True"], done.stderr
    assert 0 < float(done.stdout.split()[2]) < 0.15
    parts = json.loads(safe_open(SHIPPED, "numpy").metadata()["parts"])
    assert done.stdout.split()[3] in parts["hybrid"], "Run `make prior`."


def test_other_rounding_is_told_of_and_shares_no_cache(roberta, tmp_path, monkeypatch, caplog):
    overrides = [f"encoder.parts.frozen.model={roberta}", "encoder.parts.frozen.layers=2"]
    run = train_tiny(tmp_path / "run", "+model=hybrid", "train_fraction=0.2", *overrides)

    def cache_key():
        caplog.clear()
        parts = aes_lightning.load(run).model.modules()
        return next(part._cache_key for part in parts if isinstance(part, frozen.Frozen))

    here = cache_key()
    assert "rounds differently" not in caplog.text
    monkeypatch.setattr("aes_lightning.encoders.pretrained.int8.arithmetic", lambda: "other")
    assert cache_key() != here
    assert "rounds differently" in caplog.text
