"""Tiny transformers with random weights, laid out as the Hub's cache holds the presets' models."""

import csv
import json
import os
import sys

import torch
import yaml
from safetensors.torch import save_file

from aes_lightning.data.corpora.sample import SAMPLE_FILE
from aes_lightning.settings import CONF

COMMIT = "0" * 40
MODELS = [
    yaml.safe_load((CONF / f"encoder/{name}.yaml").read_bytes())["model"]
    for name in ("frozen", "transformer")
]


def write_model(folder, seed=0):
    """A BERT of four narrow layers. Importing transformers for it would take seconds."""
    with SAMPLE_FILE.open(encoding="utf-8") as file:
        words = sorted({w for row in csv.DictReader(file) for w in row["essay"].lower().split()})
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", ",", *filter(str.isalpha, words)]
    width, shapes = 8, {}
    for name, rows in (("word", len(words)), ("position", 512), ("token_type", 2)):
        shapes[f"embeddings.{name}_embeddings.weight"] = (rows, width)
    norms = ["embeddings.LayerNorm"]
    for layer in (f"encoder.layer.{number}" for number in range(4)):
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
    config = {"model_type": "bert", "vocab_size": len(words), "num_hidden_layers": 4}
    config |= {"hidden_size": width, "intermediate_size": width, "num_attention_heads": 1}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def use_tiny_hub(cache):
    """From here on, this process and its children find the tiny models and reach no Hub."""
    assert "huggingface_hub.constants" not in sys.modules, "It has read the environment already."
    for name in MODELS:
        repository = cache / f"models--{name.replace('/', '--')}"
        write_model(repository / "snapshots" / COMMIT)
        (repository / "refs").mkdir()
        (repository / "refs/main").write_text(COMMIT)
    os.environ |= {"HF_HUB_CACHE": str(cache), "HF_HUB_OFFLINE": "1"}
