"""Encoders, which turn an essay's text into a vector: their names, and making one from a config."""

from collections.abc import Iterator, Mapping
from typing import Any

from aes_lightning.encoders.base import Corpus, Encoder
from aes_lightning.registry import Registry, Schema

# Saved scorers hold these names, so a name stays the same wherever its class moves.
ENCODERS = Registry(
    "encoder",
    Encoder,
    {
        "bag": "aes_lightning.encoders.words:Bag",
        "concat": "aes_lightning.encoders.composite:Concat",
        "dense": "aes_lightning.encoders.composite:Dense",
        "dilated": "aes_lightning.encoders.recurrent:DilatedLSTM",
        "features": "aes_lightning.encoders.features:Features",
        "frozen": "aes_lightning.encoders.pretrained.frozen:Frozen",
        "last_state": "aes_lightning.encoders.recurrent:LastState",
        "length": "aes_lightning.encoders.features:Length",
        "lora": "aes_lightning.encoders.pretrained.lora:Lora",
        "lstm": "aes_lightning.encoders.recurrent:LSTM",
        "meaning": "aes_lightning.encoders.meaning:Meaning",
        "member": "aes_lightning.encoders.composite:EnsembleMember",
        "ngrams": "aes_lightning.encoders.ngrams:CharacterNgrams",
        "tfidf": "aes_lightning.encoders.words:TfIdf",
        "transformer": "aes_lightning.encoders.pretrained.transformer:Transformer",
    },
)

Config = Mapping[str, Any]
"""An encoder's `name` and its settings, as in `conf/encoder/`."""


def checked_config(config: Config) -> dict[str, Any]:
    """Validate a config and drop its defaults, so that a key added later changes no run's id."""
    kind, settings = _resolve(config)
    return {"name": kind.name} | settings.model_dump(mode="json", exclude_defaults=True)


def config_of(encoder: Encoder) -> dict[str, Any]:
    """Return an encoder's config with every key, so that a saved one depends on no default."""
    return {"name": encoder.name} | encoder.settings.model_dump(mode="json")


def configs_named(name: str, config: Any) -> Iterator[dict[str, Any]]:
    """Yield the encoders of this name in a config, however deep among its parts."""
    if isinstance(config, dict):
        if config.get("name") == name:
            yield config
        for inner in config.values():
            yield from configs_named(name, inner)


def settings_named(name: str, config: Config) -> Iterator[Any]:
    """Yield the checked settings of each encoder that `configs_named` finds."""
    return (_resolve(found)[1] for found in configs_named(name, config))


def fit_encoder(config: Config, corpus: Corpus) -> Encoder:
    kind, settings = _resolve(config)
    return kind.fit(settings, corpus)


def rebuild_encoder(config: Config, fitted: Mapping[str, Any]) -> Encoder:
    """Rebuild a saved encoder, ready for its state dict."""
    kind, settings = _resolve(config)
    return kind(settings, **fitted)


def _resolve(config: Config) -> tuple[type[Encoder], Schema]:
    keys = dict(config)
    kind = ENCODERS[str(keys.pop("name", ""))]
    return kind, kind.Settings(**keys)
