"""Loading a pretrained transformer and its tokenizer, from the Hugging Face Hub or a folder."""

import hashlib
import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from pydantic import Field, PositiveInt, model_validator
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from aes_lightning.encoders.pretrained.fetching import INDEX, WEIGHTS, shards_in
from aes_lightning.encoders.pretrained.hub import Download, cached_folder, download, hub_folder
from aes_lightning.errors import DownloadError, InputError, NotInstalledError
from aes_lightning.files import expand_home, fingerprint
from aes_lightning.registry import Schema

_USE_RIDGE = "To train without a pretrained model, use --model ridge (under Hydra, +model=ridge)."
_MODEL_FILES = ("*.safetensors", "config.json", "tokenizer.json", "vocab.txt")
_ONLY_FILES: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}

# The presets' models, at the commits that the prior, the screen and the recorded results are for.
PINNED = {
    "distilbert/distilroberta-base": "fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b",
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "FacebookAI/xlm-roberta-base": "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
}
# Their weights' bytes, so that a download's size is stated before any request.
_SIZES = {
    "distilbert/distilroberta-base": 331_055_963,
    "FacebookAI/roberta-base": 498_818_054,
    "FacebookAI/xlm-roberta-base": 1_115_567_652,
    "sentence-transformers/all-MiniLM-L6-v2": 90_868_376,
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": 368_877_646,
}

# For each kind of model that runs in int8, whether positions count on from its padding token.
COUNTS_FROM_PADDING = {"bert": False, "camembert": True, "roberta": True, "xlm-roberta": True}
_TASK_PREFIX = re.compile(r"^(bert|roberta|deberta)\.")


class ModelSource(Schema):
    model: str
    """A name on the Hub, or a folder."""
    revision: str | None = None
    """A branch, tag or commit on the Hub. For a folder, its hash is filled in."""
    layers: PositiveInt | None = None
    """How many of the lowest layers to use. None is all."""

    @model_validator(mode="before")
    @classmethod
    def _pin_a_folder(cls, keys: dict[str, Any]) -> dict[str, Any]:
        """Record a folder's full path and hash, so that other weights in it make another run."""
        folder = expand_home(str(keys.get("model")))
        if keys.get("revision") is None and folder.is_dir():
            return keys | {"model": str(folder.resolve()), "revision": _hash_of(folder)}
        return keys


class PretrainedSettings(ModelSource):
    window: int = Field(ge=8)
    """How many tokens are read at a time."""


def exact_revision(settings: PretrainedSettings) -> str:
    """Return what names these very weights: the commit on the Hub, or a folder's hash."""
    if (folder := expand_home(settings.model)).is_dir():
        return _hash_of(folder)
    with _finding(settings):
        return hub_folder(settings.model, _wanted(settings), _SIZES.get(settings.model)).name


def download_of(source: ModelSource) -> Download | None:
    """Say what using a model would fetch, with no request. None if it is on this computer."""
    require_extra("transformers")
    if expand_home(source.model).is_dir():
        return None
    with _finding(source):
        is_here = cached_folder(source.model, _wanted(source))
    return None if is_here else Download(source.model, _SIZES.get(source.model))


def fetch_model(source: ModelSource) -> Iterator[Download]:
    """Fetch a model if it is not on this computer, and yield how far that is."""
    if wanted := download_of(source):
        with _finding(source):
            yield from download(wanted, _wanted(source))


def _wanted(source: ModelSource) -> str | None:
    return source.revision or PINNED.get(source.model)


def folder_of(settings: PretrainedSettings, revision: str) -> Path:
    if not (folder := expand_home(settings.model)).is_dir():
        with _finding(settings):
            return hub_folder(settings.model, revision, _SIZES.get(settings.model))
    if exact_revision(settings) != revision:
        raise InputError(f"The model in {folder} is not the one this scorer was trained with.")
    return folder


def load_pretrained(settings: PretrainedSettings, revision: str) -> tuple[Any, Any]:
    """Load the model and its tokenizer, reading only safetensors and running none of its code."""
    name, folder = settings.model, folder_of(settings, revision)
    with quietly(), reading_files(folder):
        from transformers import AutoConfig, AutoModel, AutoTokenizer

        config = AutoConfig.from_pretrained(folder, **_ONLY_FILES)
        _keep_layers(config, layers_to_use(settings, config.num_hidden_layers))
        model, found = AutoModel.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            use_safetensors=True,
            output_loading_info=True,
            **_ONLY_FILES,
        )
        tokenizer = AutoTokenizer.from_pretrained(folder, **_ONLY_FILES)
    # Weights that a file lacks would be drawn at random, and differently at each loading.
    if lacking := [key for key in found["missing_keys"] if "pooler" not in key]:
        raise InputError(f"The pretrained model {name} has no weights for {min(lacking)}.")
    if config.is_encoder_decoder or not tokenizer.is_fast:
        raise InputError(f"{name} is not a text encoder such as BERT or RoBERTa.")
    positions = getattr(config, "max_position_embeddings", math.inf)
    longest = min(tokenizer.model_max_length, positions)
    if settings.window > longest and not _reads_past(model, positions):
        check_window(settings, longest)
    model.pooler = None
    return model, _unlimited(tokenizer.backend_tokenizer)


def _reads_past(model: Any, positions: float) -> bool:
    """Try whether a model reads past its number of positions, as one with relative ones does."""
    if not 0 < positions < math.inf:
        return True
    # Not the padding token, whose positions RoBERTa does not count.
    token = 0 if model.config.pad_token_id else 1
    try:
        with torch.no_grad():
            model(input_ids=torch.full((1, int(positions) + 3), token))
    except (IndexError, RuntimeError):
        return False
    return True


def load_tokenizer(folder: Path) -> Any:
    """Load the tokenizer from its own file if there is one, since transformers takes seconds."""
    if (file := folder / "tokenizer.json").exists():
        from tokenizers import Tokenizer

        return _unlimited(Tokenizer.from_buffer(file.read_bytes()))
    from transformers import AutoTokenizer

    return _unlimited(AutoTokenizer.from_pretrained(folder, **_ONLY_FILES).backend_tokenizer)


def layers_to_use(settings: PretrainedSettings, present: int) -> int:
    if (settings.layers or 0) > present:
        raise InputError(f"{settings.model} has {present} layers, not {settings.layers}.")
    return settings.layers or present


def check_window(settings: PretrainedSettings, longest: float) -> None:
    if settings.window > longest:
        raise InputError(
            f"{settings.model} reads {longest} tokens at most; the window is {settings.window}."
        )


def blueprint_of(model: Any, tokenizer: Any) -> dict[str, Any]:
    """Return all of a model but its weights, as JSON."""
    config = json.loads(model.config.to_json_string(use_diff=False))
    ours = {key: value for key, value in config.items() if not key.startswith(("_", "auto_map"))}
    return {"config": ours, "tokenizer": tokenizer.to_str()}


def from_blueprint(blueprint: dict[str, Any]) -> tuple[Any, Any]:
    """Build a model that is ready for its weights, and its tokenizer. Nothing is fetched."""
    require_extra("transformers")
    from tokenizers import Tokenizer
    from transformers import AutoConfig, AutoModel

    config = AutoConfig.for_model(**blueprint["config"])
    # The attention is named here because a config could name one that is code from the Hub.
    model = AutoModel.from_config(config, attn_implementation=None, trust_remote_code=False)
    model.pooler = None
    return model, Tokenizer.from_str(blueprint["tokenizer"])


def require_extra(*packages: str) -> None:
    if not all(map(find_spec, packages)):
        raise NotInstalledError(
            "A pretrained encoder needs the extra `pretrained`: in a clone, "
            f'pip install ".[pretrained]". {_USE_RIDGE}'
        )


@contextmanager
def reading_files(folder: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        raise InputError(
            f"Cannot load the pretrained model in {folder} ({_briefly(error)}). If its download is "
            "damaged, delete that model's folder in the cache, and it is fetched again."
        ) from error


def window_encodings(tokenizer: Any, text: str, size: int) -> list[Any]:
    """Split a text's tokens into windows of like length, each with the model's special tokens."""
    # Half of a surrogate pair is no character, and the tokenizer refuses it.
    encoding = tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False)
    room = size - tokenizer.num_special_tokens_to_add(False)
    if (tokens := len(encoding)) > room:
        encoding.truncate(math.ceil(tokens / math.ceil(tokens / room)))
    whole = tokenizer.post_process(encoding)
    return [whole, *whole.overflowing]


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
    """Map the weights, by the names that transformers gives them. Unused ones take no memory."""
    files = shards_in(folder / INDEX) if (folder / INDEX).exists() else [WEIGHTS]
    return {
        _TASK_PREFIX.sub("", name).replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
        for file in files
        for name, tensor in load_file(folder / file).items()
    }


def _hash_of(folder: Path) -> str:
    hashes = []
    for path in sorted(path for pattern in _MODEL_FILES for path in folder.glob(pattern)):
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return fingerprint(hashes)


def _unlimited(tokenizer: Any) -> Any:
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _keep_layers(config: Any, count: int) -> None:
    """Keep the lowest layers, also in the settings that have a value for each layer."""
    for key, value in list(vars(config).items()):
        if key.endswith(("layer_types", "attention_window")) and isinstance(value, list):
            setattr(config, key, value[:count])
    config.num_hidden_layers = count


@contextmanager
def _finding(settings: ModelSource) -> Iterator[None]:
    require_extra("transformers")
    try:
        yield
    except (OSError, ValueError) as error:
        raise DownloadError(
            f"Cannot load the pretrained model {settings.model} ({_briefly(error)}). It must be a "
            "folder, or a name on the Hugging Face Hub, which is reached once to fetch it. "
            f"{_USE_RIDGE}"
        ) from error


@contextmanager
def quietly() -> Iterator[None]:
    require_extra("transformers")
    from transformers.utils import logging

    # Its report lists every unused weight, such as those of the layers that are left off.
    verbosity, had_bar = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bar:
            logging.enable_progress_bar()


def _briefly(error: Exception) -> str:
    return " ".join(str(error).split()[:30]).rstrip(".")
