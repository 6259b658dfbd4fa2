"""A pretrained transformer that is not trained: one layer's mean state over the essay."""

import logging
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import PositiveFloat, SerializerFunctionWrapHandler, model_serializer
from rich.console import Console
from rich.progress import track
from torch import Tensor, nn

from aes_lightning.cache import read_entry, write_entry
from aes_lightning.devices import DeviceChoice
from aes_lightning.encoders.base import Corpus, Encoder, PreparedStates, owners_of
from aes_lightning.encoders.composite import side_by_side
from aes_lightning.encoders.pretrained.detector import ErrorDetector, detector_for, rate_of
from aes_lightning.encoders.pretrained.loading import (
    ModelSource,
    PretrainedSettings,
    blueprint_of,
    exact_revision,
    folder_of,
    from_blueprint,
    load_pretrained,
    load_tokenizer,
    read_config,
    reading_files,
    runs_in_int8,
)
from aes_lightning.encoders.pretrained.screen import StateScreen, screen_for
from aes_lightning.encoders.pretrained.states import (
    Precision,
    StateReader,
    States,
    arithmetic_of,
    freeze,
    mean_of,
)
from aes_lightning.files import fingerprint
from aes_lightning.metrics.agreement import Floats
from aes_lightning.text.languages import ENGLISH, language_name
from aes_lightning.text.passages import Rated

log = logging.getLogger(__name__)

# The settings that a fit may change, and that its scorer therefore records.
_CHOSEN = ("model", "revision", "layers", "precision")

_BANDS = 5
# In standard deviations of the training essays' sizes: the outermost centres, and a band's reach.
_FURTHEST, _REACH = 3.0, 1.84

# Raise it with any change to the vectors that a `StateReader` gives, or old caches will be used.
_RECIPE = 1

Entry = dict[str, NDArray]
"""An essay in the cache: its mean as `states`, and what a screen or a detector gave, by name."""

# So that the scorers of a quiz's questions share one loaded model.
_IN_USE: WeakValueDictionary[tuple[str, ...], StateReader] = WeakValueDictionary()


class Multilingual(ModelSource):
    """The model to use where the essays are not in English."""

    replaces: str
    """The English model that it stands in for. Any other was the user's choice, and stays."""


class FrozenSettings(PretrainedSettings):
    weight: PositiveFloat
    """The length of a typical essay's vector. An n-gram vector's is 1."""
    by_length: bool = False
    """Whether essays of different lengths get different weights."""
    copy_in: bool = False
    """Whether the scorer holds the model itself, and not only its name and revision."""
    precision: Precision = "fp32"
    multilingual: Multilingual | None = None
    detector: PositiveFloat | None = None
    """The spread of a column for the rate of errors, in English and if the model has a detector."""

    def for_language(self, language: str) -> "FrozenSettings":
        """Put the multilingual model in the English one's place, if the language needs it."""
        other = self.multilingual
        if language == ENGLISH or not other or other.replaces != self.model:
            return self
        return _with_choice(self, other.model_dump(exclude={"replaces"}))

    @model_serializer(mode="wrap")
    def _without_unused_key(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Leave out a detector of None, which format 3 does not know."""
        return {key: x for key, x in dump(self).items() if key != "detector" or x is not None}


class Frozen(Encoder):
    name = "frozen"
    Settings = FrozenSettings

    mean: Tensor
    factor: Tensor

    def __init__(
        self,
        settings: FrozenSettings,
        revision: str,
        size: int,
        blueprint: dict[str, Any] | None = None,
        chosen: dict[str, Any] | None = None,
        detector_units: int | None = None,
    ) -> None:
        """Take in `chosen` the model and precision that the fit used in place of the settings'."""
        settings = _with_choice(settings, chosen or {})
        super().__init__(settings)
        self.source = settings
        self.revision = str(revision)
        self.bands = LengthBands(settings.weight) if settings.by_length else None
        self.detector = None
        if detector_units and settings.detector:
            self.detector = ErrorDetector(size, detector_units, settings.detector)
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("factor", torch.zeros(size))
        self.width = self._width_for(size)
        self.blueprint = blueprint
        self.reads_on: DeviceChoice = "cpu"
        """The device, which must be set before the first essay is read."""
        if blueprint is not None:
            model, self.tokenizer = from_blueprint(blueprint)
            self.model = freeze(model)

    def _width_for(self, size: int) -> int:
        of_states = size if self.bands is None else _BANDS * (size + 1)
        return of_states if self.detector is None else of_states + 1

    @classmethod
    def _unfitted(cls, settings: FrozenSettings, language: str) -> Self:
        encoder = cls(*_resolve(settings, language), 0)
        if settings.detector and language == ENGLISH:
            layers = encoder.source.layers
            encoder.detector = detector_for(encoder.revision, layers, settings.detector)
        return encoder

    @classmethod
    def fit(cls, settings: FrozenSettings, corpus: Corpus) -> Self:
        encoder = cls._unfitted(settings, corpus.language)
        # By what was asked for, since a sweep's job claims a GPU before it knows of any fallback.
        if settings.precision == "fp32":
            encoder.reads_on = corpus.device
        if settings.copy_in:
            encoder._copy_in()
        states, sizes, rates = encoder.collate(corpus.prepare_all(encoder, corpus.texts)).values()
        spread = states.std(0, correction=0).clamp(min=1e-4)
        encoder.width, encoder.mean = encoder._width_for(states.shape[1]), states.mean(0)
        encoder.factor = settings.weight / len(spread) ** 0.5 / spread
        if encoder.bands is not None:
            encoder.bands.fit(sizes)
        if encoder.detector is not None:
            encoder.detector.fit(rates)
        return encoder

    def _copy_in(self) -> None:
        model, self.tokenizer = load_pretrained(self.source, self.revision)
        if self.source.precision == "int8":
            # The one that it has without a copy, since the two share their cached vectors.
            self.tokenizer = load_tokenizer(folder_of(self.source, self.revision))
        self.model, self.blueprint = freeze(model), blueprint_of(model, self.tokenizer)

    @property
    def fitted(self) -> dict[str, Any]:
        return {
            "revision": self.revision,
            "size": len(self.mean),
            "blueprint": self.blueprint,
            "chosen": {key: getattr(self.source, key) for key in _CHOSEN},
        } | ({} if self.detector is None else {"detector_units": self.detector.units})

    @property
    def uses_int8(self) -> bool:
        return self.source.precision == "int8"

    @property
    def needs_format_4(self) -> bool:
        return self.source.detector is not None

    @property
    def identity(self) -> dict[str, Any]:
        """The identity by revision, which names the weights wherever they are kept.

        A detector only adds a column, so a scorer without one can be a prior for one with it.
        """
        shared = {key: x for key, x in super().identity.items() if key != "detector"}
        return shared | {"model": None, "copy_in": None, "revision": self.revision}

    def column_keys(self) -> Tensor:
        """Give all bands the same keys, since a band means other lengths in another fit."""
        bands = 1 if self.bands is None else _BANDS
        of_band = len(self.mean) if self.bands is None else len(self.mean) + 1
        keys = torch.arange(of_band).repeat(bands)
        return keys if self.detector is None else torch.cat([keys, torch.tensor([of_band])])

    @classmethod
    def for_screening(cls, settings: FrozenSettings) -> Self | None:
        """Make an encoder only for its `ratings` of English essays, if its model has a screen."""
        if screen_for(exact_revision(settings), settings.layers) is None:
            return None
        return cls._unfitted(settings, ENGLISH)

    def prepare(self, text: str) -> PreparedStates:
        return self.prepare_many([text], Corpus(()))[0]

    def prepare_many(self, texts: Sequence[str], corpus: Corpus) -> list[PreparedStates]:
        wanted = "states" if self.detector is None else self.detector.cache_name
        entries = self._entries(texts, corpus, wanted)
        return list(map(self._prepared, texts, entries))

    def ratings(self, texts: Sequence[str], corpus: Corpus) -> list[Rated]:
        """Rate each essay's passages. One that was cached without this screen is read again."""
        assert self._screen is not None
        entries = zip(texts, self._entries(texts, corpus, self._screen.name), strict=True)
        return [Rated(text, entry[self._screen.name]) for text, entry in entries]

    def _entries(self, texts: Sequence[str], corpus: Corpus, wanted: str) -> list[Entry]:
        """Find each essay's entry in the cache, or read the essay if that lacks what is wanted."""
        folder = corpus.cache and corpus.cache / f"frozen-{self._cache_key}"
        paths = {text: folder / f"{fingerprint(text)}.safetensors" for text in texts if folder}
        entries = {text: read_entry(path) or {} for text, path in paths.items()}
        if unread := [text for text in texts if wanted not in entries.get(text, {})]:
            if paths and "_reader" not in vars(self):
                log.info(f"Reading the essays with {self.source.model}. The vectors are cached.")
            console, coming = Console(stderr=True), self._reader.read(unread)
            # Scoring has a bar of its own.
            if corpus.texts and console.is_terminal:
                coming = iter(track(coming, "Reading", len(unread), console=console))
            for text, tokens in zip(unread, coming, strict=True):
                entries[text] = entries.get(text, {}) | self._entry(text, *tokens)
                if paths:
                    write_entry(paths[text], entries[text])
        return [entries[text] for text in texts]

    def _entry(self, text: str, states: Sequence[States], ends: NDArray[np.intp]) -> Entry:
        entry: Entry = {"states": mean_of(states)}
        if self._screen:
            entry[self._screen.name] = self._screen.rate(text, states, ends)
        if self.detector is not None:
            rate = rate_of(self.detector.chances(states, ends))
            entry[self.detector.cache_name] = np.array([rate])
        return entry

    def _prepared(self, text: str, entry: Entry) -> PreparedStates:
        logits = entry.get(self._screen.name) if self._screen else None
        rated = None if logits is None else Rated(text, logits)
        rate = 0 if self.detector is None else float(entry[self.detector.cache_name][0])
        return PreparedStates(torch.tensor(entry["states"]), _size_of(text), rated, rate)

    def prepare_omitting(
        self, pieces: Sequence[str], weights: Floats
    ) -> tuple[PreparedStates, Floats]:
        """Find each piece's loss. The other tokens keep their states from the whole essay."""
        text = "".join(pieces)
        states, ends = self._reader.tokens(text)
        # Special tokens go to a row that is no piece's.
        rows = torch.from_numpy(owners_of(ends, [1, *map(len, pieces)]))
        tokens = torch.cat(list(map(torch.from_numpy, states)))
        sums = torch.zeros(len(pieces) + 1, tokens.shape[1]).index_add(0, rows, tokens)[1:]
        left = len(tokens) - torch.bincount(rows, minlength=len(pieces) + 1)[1:, None]
        prepared = self._prepared(text, self._entry(text, states, ends))
        whole, size, _, rate = prepared
        means = torch.cat([whole[None], (tokens.sum(0) - sums) / left.clamp(min=1)])
        sizes = [size, *(max(size**2 - _size_of(piece) ** 2, 0) ** 0.5 for piece in pieces)]
        rates = np.full(len(sizes), rate, np.float32)
        if self.detector is not None:
            chances, owners = self.detector.chances(states, ends), rows.numpy()[ends > 0]
            rates[1:] = [rate_of(chances[owners != row]) for row in range(1, len(sizes))]
        products = self(means, torch.tensor(sizes), torch.from_numpy(rates)).numpy() @ weights
        return prepared, products[0] - products[1:]

    def collate(self, prepared: Sequence[PreparedStates]) -> dict[str, Tensor]:
        states, sizes, _, rates = zip(*prepared, strict=True)
        return {
            "states": torch.stack(states),
            "sizes": torch.tensor(sizes),
            "rates": torch.tensor(rates, dtype=torch.float32),
        }

    def forward(self, states: Tensor, sizes: Tensor, rates: Tensor) -> Tensor:
        vectors = (states - self.mean) * self.factor
        if self.bands is not None:
            vectors = self.bands(vectors, sizes)
        return vectors if self.detector is None else torch.cat([vectors, self.detector(rates)], 1)

    def __getstate__(self) -> dict[str, Any]:
        """Leave the reader out of a pickle or a copy. It is made again when it is needed."""
        return {key: value for key, value in super().__getstate__().items() if key != "_reader"}

    @property
    def _cache_key(self) -> str:
        source = self.source
        model = [self.revision, source.layers, source.window, source.precision]
        return fingerprint([_RECIPE, *model, arithmetic_of(source.precision)])

    @property
    def _screen(self) -> StateScreen | None:
        return screen_for(self.revision, self.source.layers)

    @cached_property
    def _reader(self) -> StateReader:
        """The model, which is loaded only for an uncached essay and is not in the state dict."""
        source = self.source
        how = source, self.revision, source.precision, self.reads_on
        if self.blueprint is not None:
            return StateReader(*how, (self.model, self.tokenizer))
        key = source.model, self._cache_key, self.reads_on
        if (reader := _IN_USE.get(key)) is None:
            reader = _IN_USE[key] = StateReader(*how, None)
        return reader


def detectors_in(encoder: Encoder) -> dict[int, ErrorDetector]:
    """Give the detectors among an encoder's parts, by the column that has each one's rate."""
    found, end = {}, 0
    for part in side_by_side(encoder):
        end += part.width
        if isinstance(part, Frozen) and part.detector is not None:
            found[end - 1] = part.detector
    return found


class LengthBands(nn.Module):
    """A vector spread over overlapping bands of essay length, so that each has its own weights.

    What sets a short essay apart from its like is not what does so for a long one, and the score
    does not rise evenly with length. Saved weights depend on these bands staying as they are.
    """

    sizes: Tensor
    """The training essays' lowest, highest, mean and spread."""

    def __init__(self, constant: float) -> None:
        """Give each band a feature of the value `constant`, by which it learns its level."""
        super().__init__()
        self.constant = constant
        self.register_buffer("sizes", torch.ones(4))

    def fit(self, sizes: Tensor) -> None:
        spread = sizes.std(correction=0).clamp(min=1)
        self.sizes = torch.stack([sizes.min(), sizes.max(), sizes.mean().clamp(min=1), spread])

    @property
    def mean_size(self) -> Tensor:
        return self.sizes[2:3]

    @staticmethod
    def level_columns(width: int) -> NDArray[np.intp]:
        """Return the columns of the bands' constant features, in an output of this width."""
        return np.arange(1, _BANDS + 1) * (width // _BANDS) - 1

    def forward(self, vectors: Tensor, sizes: Tensor) -> Tensor:
        """Map `[essays, width]` and `[essays]` to `[essays, bands * (width + 1)]`."""
        lowest, highest, mean, spread = self.sizes
        # Beyond the training essays' range, more text earns nothing.
        sizes = sizes.clamp(lowest, highest)[:, None]
        place = ((sizes - mean) / spread).clamp(-_FURTHEST, _FURTHEST)
        centres = torch.linspace(-_FURTHEST, _FURTHEST, _BANDS, device=sizes.device)
        shares = nn.functional.normalize(torch.exp(-(((place - centres) / _REACH) ** 2)))
        # A mean over few tokens strays further by chance. This evens that out.
        steadied = nn.functional.pad(vectors * sizes / mean, (0, 1), value=self.constant)
        return (shares[:, :, None] * steadied[:, None]).flatten(1)


def _with_choice(settings: FrozenSettings, chosen: dict[str, Any]) -> FrozenSettings:
    return FrozenSettings.model_validate(settings.model_dump() | {"multilingual": None} | chosen)


def _resolve(settings: FrozenSettings, language: str) -> tuple[FrozenSettings, str]:
    """Choose the model and precision for a language, and find the model's exact revision."""
    if (other := settings.for_language(language)) is not settings:
        log.info(
            f"For {language_name(language)}, {other.model} takes the place of {settings.model}."
        )
        settings = other
    revision = exact_revision(settings)
    if settings.precision == "int8":
        with reading_files(folder := folder_of(settings, revision)):
            config = read_config(folder)
        if not runs_in_int8(config):
            log.warning(f"{settings.model} is no plain BERT or RoBERTa, so it runs in fp32.")
            settings = _with_choice(settings, {"precision": "fp32"})
    return settings, revision


def _size_of(text: str) -> float:
    """Return the root of the number of characters but spaces, which is nearly normal."""
    return math.sqrt(len("".join(text.split())))
