"""What a fit takes from the essays' text alone, graded or not: the encoder, vectors and flags.

None of it depends on a grade, so it is cached, and a fit after some more grading takes a moment.
"""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from aes_lightning.encoders import Corpus, Encoder, config_of, fit_encoder, rebuild_encoder
from aes_lightning.files import fingerprint, replacing
from aes_lightning.heads.layers import LinearHead
from aes_lightning.scoring.flags.flagger import (
    Flagger,
    SavedFlagger,
    describe_flagger,
    flag_pool,
    rebuild_flagger,
)
from aes_lightning.scoring.network import Network
from aes_lightning.scoring.saved import outside_packages
from aes_lightning.text.repeats import text_hashes
from aes_lightning.text.words import count_words
from aes_lightning.training.encoding import Reader
from aes_lightning.training.ridge import require_fixed
from aes_lightning.training.settings.schema import Recipe

# Raise it with any change to a reading, an encoder or the flags, or old caches will be used.
_RECIPE = 7
_LIBRARIES = ("aes_lightning", "ftfy", "icu4py", "lxml", "wordfreq")


@dataclass(frozen=True, eq=False)
class Pool:
    """Its arrays have a row for each essay."""

    encoder: Encoder
    vectors: sparse.csr_array
    hashes: NDArray[np.int64]
    flags: list[tuple[str, ...]]
    flagger: Flagger | None
    median_words: float


def pool_of(
    essays: Sequence[str], recipe: Recipe, read: Reader, *, with_flags: bool, cached: bool
) -> Pool:
    if not cached or recipe.cache_dir is None:
        return _read_pool(essays, recipe, read, with_flags)
    method = [recipe.encoder, recipe.reading, recipe.language, with_flags]
    made_by = [_RECIPE, *map(version, _LIBRARIES), *method]
    path = recipe.cache_dir / f"pool-{fingerprint([made_by, essays])}.npz"
    try:
        return _load(path)
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile):
        pool = _read_pool(essays, recipe, read, with_flags)
    # Another package's encoder may change at any time, without our knowing.
    if not outside_packages(pool.encoder):
        _save(pool, path)
    return pool


def _read_pool(essays: Sequence[str], recipe: Recipe, read: Reader, with_flags: bool) -> Pool:
    texts, whole = [read(e).text for e in essays], [read(e).with_repeats for e in essays]
    corpus = Corpus(
        [text for text in texts if text],
        cache=recipe.cache_dir,
        language=recipe.corpus_language,
        device=recipe.trainer.accelerator,
    )
    encoder = fit_encoder(recipe.encoder, corpus)
    require_fixed(encoder)
    network = Network(encoder, LinearHead(encoder.width, [2]))
    vectors = network.vectors(corpus.prepare_all(encoder, texts))
    written = [text for text in whole if text]
    flagger, found = (
        flag_pool(written, recipe.language) if with_flags else (None, [()] * len(written))
    )
    coming = iter(found)
    flags = [next(coming) if text else ("empty",) for text in whole]
    median_words = float(np.median([count_words(text) for text in written] or [0]))
    return Pool(encoder, vectors, text_hashes(whole), flags, flagger, median_words)


def _save(pool: Pool, path: Path) -> None:
    flagger, counts = describe_flagger(pool.flagger) if pool.flagger else (None, {})
    about = {
        "encoder": [config_of(pool.encoder), pool.encoder.fitted],
        "flags": pool.flags,
        "median_words": pool.median_words,
        "flagger": flagger and flagger.model_dump(mode="json"),
    }
    arrays: dict[str, Any] = {
        "about": np.frombuffer(json.dumps(about).encode(), np.uint8),
        "hashes": pool.hashes,
        **{name: getattr(pool.vectors, name) for name in ("data", "indices", "indptr")},
        **{f"flagger/{name}": array for name, array in counts.items()},
        **{f"encoder/{name}": x.numpy() for name, x in pool.encoder.state_dict().items()},
    }
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


def _load(path: Path) -> Pool:
    """The archive's checksums tell of any damage."""
    with path.open("rb") as file:
        arrays = dict(np.load(file))

    def under(prefix: str) -> dict[str, NDArray]:
        return {k.removeprefix(prefix): x for k, x in arrays.items() if k.startswith(prefix)}

    about = json.loads(arrays["about"].tobytes())
    encoder = rebuild_encoder(*about["encoder"])
    encoder.load_state_dict({name: torch.tensor(x) for name, x in under("encoder/").items()})
    parts = arrays["data"], arrays["indices"], arrays["indptr"]
    return Pool(
        encoder,
        sparse.csr_array(parts, shape=(len(arrays["hashes"]), encoder.width)),
        arrays["hashes"],
        list(map(tuple, about["flags"])),
        about["flagger"] and rebuild_flagger(SavedFlagger(**about["flagger"]), under("flagger/")),
        about["median_words"],
    )
