"""Tiny transformers with random weights, laid out as the Hub's cache holds the presets' models."""

import csv
import json
import os
import sys
from functools import partial

import torch
import yaml
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from aes_lightning.encoders.pretrained.int8_deberta import OF_V3
from aes_lightning.encoders.pretrained.loading import PINNED
from aes_lightning.encoders.pretrained.states import StateReader
from aes_lightning.intake.corpora import SAMPLE_FILE
from aes_lightning.training.settings import CONF

COMMIT = "0" * 40
_FROZEN, _TUNED, _MEANING = (
    yaml.safe_load((CONF / f"encoder/{name}.yaml").read_bytes())
    for name in ("frozen", "transformer", "meaning")
)
ENTAILMENT = _MEANING["entailment"]["model"]
MULTILINGUAL = _FROZEN["multilingual"]["model"]
MODELS = [_FROZEN["model"], _TUNED["model"]]
_LAYERS = dict.fromkeys(MODELS, 4) | {MULTILINGUAL: 12, "FacebookAI/roberta-base": 12}


def write_model(folder, seed=0, layers=4):
    """Write a BERT of narrow layers. Importing transformers for it would take seconds."""
    with SAMPLE_FILE.open(encoding="utf-8") as file:
        words = sorted({w for row in csv.DictReader(file) for w in row["essay"].lower().split()})
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", ",", *filter(str.isalpha, words)]
    width, shapes = 8, {}
    for name, rows in (("word", len(words)), ("position", 512), ("token_type", 2)):
        shapes[f"embeddings.{name}_embeddings.weight"] = (rows, width)
    norms = ["embeddings.LayerNorm"]
    for layer in (f"encoder.layer.{number}" for number in range(layers)):
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
        linears = [f"attention.self.{part}" for part in ("query", "key", "value")]
        for name in [*linears, "attention.output.dense", "intermediate.dense", "output.dense"]:
            shapes |= {f"{layer}.{name}.weight": (width, width), f"{layer}.{name}.bias": (width,)}
    generator = torch.Generator().manual_seed(seed)
    weights = {name: torch.randn(shape, generator=generator) / 4 for name, shape in shapes.items()}
    for name in norms:
        weights |= {f"{name}.weight": torch.ones(width), f"{name}.bias": torch.zeros(width)}
    folder.mkdir(parents=True)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    (folder / "vocab.txt").write_text("\n".join(words), encoding="utf-8")
    config = {"model_type": "bert", "vocab_size": len(words), "num_hidden_layers": layers}
    config |= {"hidden_size": width, "intermediate_size": width, "num_attention_heads": 1}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def write_entailment_model(folder):
    """Write a DeBERTa that finds a contradiction where either text has "not" or "never".

    All else leans to entailment, so an answer makes each marking point whose main words it has.
    """
    words = ["[CLS]", "[SEP]", "[UNK]", "not", "never"]
    tokenizer = Tokenizer(models.WordLevel({w: n for n, w in enumerate(words)}, "[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 1), ("[CLS]", 0))
    # The third channel is for denial. Even attention brings it to the first token.
    plain, denying = [1.0, -1, 0, 0, 0, 0, 0, 0], [0.0, 0, 1, -1, 0, 0, 0, 0]
    denial, layer = torch.diag(torch.tensor(denying).abs()), "encoder.layer.0"
    unused = ["attention.self.query_proj", "attention.self.key_proj"]
    unused += ["intermediate.dense", "output.dense"]
    linears = {f"{layer}.{name}": torch.zeros(8, 8) for name in unused} | {
        f"{layer}.attention.self.value_proj": denial,
        f"{layer}.attention.output.dense": 1000 * denial,
        "pooler.dense": torch.eye(8),
        "classifier": torch.tensor([[0.0] * 8, [0.0] * 8, denying]) * 10,
    }
    norms = ["embeddings", "encoder", f"{layer}.output", f"{layer}.attention.output"]
    parts = linears | {f"{name}.LayerNorm": torch.ones(8) for name in norms}
    weights = {f"{name}.weight": tensor for name, tensor in parts.items()}
    weights |= {f"{name}.bias": torch.zeros(len(tensor)) for name, tensor in parts.items()}
    weights |= {
        "classifier.bias": torch.tensor([2.5, 0, 0]),
        "embeddings.word_embeddings.weight": torch.tensor([plain] * 3 + [denying] * 2),
        "encoder.rel_embeddings.weight": torch.zeros(32, 8),
    }
    config = OF_V3 | {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config |= {"position_buckets": 16, "max_position_embeddings": 512, "layer_norm_eps": 1e-7}
    config["id2label"] = dict(enumerate(["entailment", "neutral", "contradiction"]))
    folder.mkdir(parents=True)
    save_file(weights, folder / "model.safetensors")
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def use_tiny_hub(cache):
    """Make this process and its children find the tiny models, and reach no Hub."""
    assert "huggingface_hub.constants" not in sys.modules, "It has read the environment already."
    writers = {name: partial(write_model, layers=layers) for name, layers in _LAYERS.items()}
    for name, write in (writers | {ENTAILMENT: write_entailment_model}).items():
        repository = cache / f"models--{name.replace('/', '--')}"
        write(repository / "snapshots" / COMMIT)
        (repository / "refs").mkdir()
        # As a ref, so that the weights that ship for the real commit are not put on this model.
        for ref in ("main", PINNED[name]):
            (repository / "refs" / ref).write_text(COMMIT)
    os.environ |= {"HF_HUB_CACHE": str(cache), "HF_HUB_OFFLINE": "1"}


def watch_reading(monkeypatch):
    """Give a list that gains each text that a frozen model reads."""
    read, real = [], StateReader.read
    monkeypatch.setattr(
        StateReader, "read", lambda self, texts: read.extend(texts) or real(self, texts)
    )
    return read
