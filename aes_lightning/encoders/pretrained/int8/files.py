"""A model's config and weights, read without transformers, which takes seconds to import."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor

from aes_lightning.encoders.pretrained.fetching import INDEX, WEIGHTS, shards_in

# For each kind of model that the graph is for, whether positions count on from its padding token.
COUNTS_FROM_PADDING = {"bert": False, "camembert": True, "roberta": True, "xlm-roberta": True}
_TASK_PREFIX = re.compile(r"^(bert|roberta)\.")


def read_config(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / "config.json").read_bytes()))


def runs_in_int8(config: Mapping[str, Any]) -> bool:
    return (
        config.get("model_type") in COUNTS_FROM_PADDING
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


def read_weights(folder: Path) -> dict[str, Tensor]:
    """By the names that transformers gives them. They are mapped, so unused ones take no memory."""
    files = shards_in(folder / INDEX) if (folder / INDEX).exists() else [WEIGHTS]
    return {
        _TASK_PREFIX.sub("", name).replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
        for file in files
        for name, tensor in load_file(folder / file).items()
    }
