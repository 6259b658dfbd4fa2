"""What a fit takes from the essays' text alone, graded or not: their flags and their vectors.

Little of it depends on a grade, so it is cached, and a fit after more grading takes a moment.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from aes_lightning import cache
from aes_lightning.core.essay import Essay
from aes_lightning.core.results import Result
from aes_lightning.core.rubric import Rubric
from aes_lightning.encoders import (
    Corpus,
    Encoder,
    config_of,
    configs_named,
    fit_encoder,
    rebuild_encoder,
    settings_named,
)
from aes_lightning.encoders.meaning import Meaning
from aes_lightning.encoders.ngrams import median_words
from aes_lightning.encoders.pretrained import detector
from aes_lightning.encoders.pretrained.frozen import Frozen
from aes_lightning.encoders.pretrained.hub import Download
from aes_lightning.encoders.pretrained.loading import PINNED, ModelSource, download_of, fetch_model
from aes_lightning.encoders.pretrained.states import arithmetic_of
from aes_lightning.errors import InputError
from aes_lightning.files import content_hash, fingerprint
from aes_lightning.heads import LinearHead
from aes_lightning.scoring.concerns import Screening, screen
from aes_lightning.scoring.flags.flagger import (
    Flagger,
    SavedFlagger,
    describe_flagger,
    flag_pool,
    rebuild_flagger,
    vocabulary_of,
)
from aes_lightning.scoring.flags.other_task import Vocabulary, find_other_task
from aes_lightning.scoring.model import Network
from aes_lightning.scoring.outside_code import outside_parts
from aes_lightning.text.detection import detect_language
from aes_lightning.text.languages import ENGLISH, language_for
from aes_lightning.text.readings import Read, Reader
from aes_lightning.text.repeats import text_hashes
from aes_lightning.text.words import count_words
from aes_lightning.training.prior import find_prior, may_have_prior, with_answers
from aes_lightning.training.settings.schema import Recipe

# Raise it with any change to a reading, an encoder or the flags, or old entries will be used.
_VERSION = 14
_LIBRARIES = ("aes_lightning", "ftfy", "icu4py", "lxml", "numpy", "wordfreq")
_KIND = "pool"
# Enough to keep several cores busy, and few enough that the caller is soon back in control.
_ESSAYS_AT_ONCE = 4


@dataclass(frozen=True, eq=False)
class Pool:
    """A set of essays, screened together. Its lists and arrays have a row for each."""

    texts: Sequence[str]
    """The essays as they were given."""
    hashes: NDArray[np.int64]
    flags: list[tuple[str, ...]]
    """Each essay's flags, found without its own share in what is usual."""
    flagger: Flagger
    vocabulary: Vocabulary
    median_words: float
    entry: Path | None
    """Where it is cached, if it is."""

    @property
    def flagged(self) -> dict[int, tuple[str, ...]]:
        """The flags of each flagged essay, by its hash."""
        pairs = zip(self.hashes.tolist(), self.flags, strict=True)
        return {key: flags for key, flags in pairs if flags and "empty" not in flags}

    def rows_of(self, essays: Sequence[Essay]) -> NDArray[np.intp]:
        row_of = {text: row for row, text in enumerate(self.texts)}
        return np.array([row_of[essay.text] for essay in essays], dtype=np.intp)

    def flags_of(self, essays: Sequence[Essay]) -> list[tuple[str, ...]]:
        return [self.flags[row] for row in self.rows_of(essays)]


def download_for(recipe: Recipe) -> list[Download]:
    """Say what a fit would fetch, with no request. The recipe has its question and language."""
    return list(filter(None, map(download_of, _models_of(recipe))))


def fetch_models(recipe: Recipe) -> Iterator[Download]:
    """Fetch what `download_for` names, and yield how far each is. It raises InputError if not."""
    for source in _models_of(recipe):
        yield from fetch_model(source)


def _models_of(recipe: Recipe) -> Iterator[ModelSource]:
    for frozen in settings_named("frozen", recipe.encoder):
        yield frozen.for_language(recipe.corpus_language)
    for meaning in settings_named("meaning", recipe.encoder):
        if source := meaning.entailment_in(recipe.corpus_language):
            yield source


def warm_cache(texts: Sequence[str], recipe: Recipe) -> Iterator[int]:
    """Do the slow part of cross-validating a linear model on these essays, ahead of any grade.

    It yields how many essays a pretrained model has read, and raises InputError if that cannot be
    loaded. The cache must be these essays' own, since any other pool in it is dropped.
    """
    assert recipe.cache_dir is not None
    texts, read = sorted(set(texts)), recipe.reader()
    corpus = Corpus([read(texts[0]).text], cache=recipe.cache_dir, language=recipe.corpus_language)
    slow = [fit_encoder(config, corpus) for config in configs_named("frozen", recipe.encoder)]
    if (meaning := _meaning_of(recipe)) and meaning.source:
        slow.append(meaning)
    for start in range(0, len(texts) if slow else 0, _ESSAYS_AT_ONCE):
        batch = [read(text).text for text in texts[start : start + _ESSAYS_AT_ONCE]]
        for encoder in slow:
            encoder.prepare_many(batch, Corpus((), cache=recipe.cache_dir))
        yield start + len(batch)
    # Essays that nothing can be learned from are for the fit to tell of.
    with suppress(InputError):
        pool, recipes = read_pool(texts, recipe, read), (recipe, recipe.length_baseline())
        kept = [pool.entry, *(_vectors_entry(pool, each) for each in recipes)]
        cache.drop_entries(recipe.cache_dir, _KIND, kept)
        for each in recipes:
            encode_pool(pool, each, read)


def read_answers(texts: Sequence[str], recipe: Recipe) -> list[Result]:
    """Give each answer what needs no grade: `copied_source`, `contradicts` and its points."""
    read = recipe.reader()
    reads, meaning = list(map(read, texts)), _meaning_of(_with_language(recipe, texts, read))
    results = [Result(flags=each.flags) for each in reads]
    return compared(results, reads, meaning, recipe)


def compared(
    results: Sequence[Result], reads: Sequence[Read], meaning: Meaning | None, recipe: Recipe
) -> list[Result]:
    """Give results what comparing their answers with the model answers and points shows."""
    if meaning is None:
        return list(results)
    corpus = Corpus((), cache=recipe.cache_dir)
    comparisons = corpus.prepare_all(meaning, [each.text for each in reads])
    return [found.apply(result) for found, result in zip(comparisons, results, strict=True)]


def _meaning_of(recipe: Recipe) -> Meaning | None:
    settings = next(settings_named("meaning", recipe.encoder), None)
    return settings and Meaning.unfitted(settings, recipe.question, recipe.corpus_language)


def _with_language(recipe: Recipe, texts: Sequence[str], read: Reader) -> Recipe:
    if recipe.language is not None or recipe.reading == "plain":
        return recipe
    language = detect_language(texts, recipe.reading, read).language
    return recipe.model_copy(update={"language": language_for(language).code})


def concerns_in(texts: Sequence[str], recipe: Recipe) -> list[tuple[str, ...]]:
    """Give each essay's marked passages by the best screen that the recipe's model has."""
    return [screening.concerns for screening in screen_all(texts, recipe)]


def screen_all(texts: Sequence[str], recipe: Recipe) -> list[Screening]:
    """Screen essays as a scorer of this recipe would. A frozen model's part is in the cache."""
    by_model = []
    if screening := list(_screening_encoders(recipe)):
        cleaned = [read.text for read in map(recipe.reader(), texts)]
        by_model = [each.ratings(cleaned, Corpus((), cache=recipe.cache_dir)) for each in screening]
    return [
        screen(text, recipe.language, rated) for text, *rated in zip(texts, *by_model, strict=True)
    ]


def _screening_encoders(recipe: Recipe) -> Iterator[Frozen]:
    if recipe.corpus_language == ENGLISH:
        yield from filter(None, map(Frozen.for_screening, settings_named("frozen", recipe.encoder)))


def pool_vectors(texts: Sequence[str], recipe: Recipe) -> sparse.csr_array:
    """Give the vectors that a linear model reads. Sorted, distinct texts find a fit's cache."""
    read = recipe.reader()
    _, vectors = encode_pool(read_pool(texts, recipe, read), recipe, read)
    return vectors


def prior_ranking(texts: Sequence[str], recipe: Recipe) -> NDArray[np.float64]:
    """Give each text's likely quality with no grade: by the prior if one applies, or by length.

    The texts may be in any order, and may repeat. Only the order of the values means anything.
    """
    read = recipe.reader()
    distinct = sorted(set(texts))
    lengths = np.array([count_words(read(text).text) for text in texts], dtype=np.float64)
    if not recipe.objective.takes_prior or not lengths.any():
        return lengths
    recipe = _with_language(recipe, texts, read)
    pool = read_pool(distinct, recipe, read)
    has_answers = recipe.prior != "none" and any(configs_named("meaning", recipe.encoder))
    if not has_answers and not may_have_prior(recipe, pool):
        return lengths
    encoder, vectors = encode_pool(pool, recipe, read)
    # A trait that the prior does not know takes its main one's weights.
    prior = find_prior(recipe, pool, encoder, np.arange(0), [""])
    if (prior := with_answers(prior, pool, encoder, vectors, traits=1)) is None:
        return lengths
    by_text = dict(zip(distinct, vectors @ prior.weights[0], strict=True))
    return np.array([by_text[text] for text in texts], dtype=np.float64)


def read_pool(texts: Sequence[str], recipe: Recipe, read: Reader, *, cached: bool = True) -> Pool:
    """Read and screen the essays, or find that done in the recipe's cache."""
    entry = None
    if cached and recipe.cache_dir is not None:
        method = [_VERSION, *map(version, _LIBRARIES), recipe.reading, recipe.language]
        if recipe.question:
            method.append(fingerprint(asdict(recipe.question)))
        entry = cache.entry_path(recipe.cache_dir, _KIND, [method, fingerprint(texts)])
        if arrays := cache.read_entry(entry):
            return _unpack_pool(arrays, texts, entry)
    whole = [read(text).with_repeats for text in texts]
    flagger, flags = _flag(list(map(read, texts)), recipe)
    vocabulary = vocabulary_of(whole, flags, flagger)
    pool = Pool(texts, text_hashes(whole), flags, flagger, vocabulary, median_words(whole), entry)
    if entry:
        cache.write_entry(entry, _pack_pool(pool))
    return pool


def held_to_task(pool: Pool, graded: Sequence[Essay], recipe: Recipe, read: Reader) -> Pool:
    """Flag the pool again, if some of its essays answer another task than the graded ones do."""
    if not (others := find_other_task(pool.vocabulary, pool.rows_of(graded).tolist())):
        return pool
    entry = pool.entry and cache.entry_path(pool.entry.parent, _KIND, [pool.entry.name, others])
    if entry and (arrays := cache.read_entry(entry)):
        return _unpack_pool(arrays, pool.texts, pool.entry)
    flagger, flags = _flag(list(map(read, pool.texts)), recipe, others)
    pool = replace(pool, flags=flags, flagger=flagger)
    if entry:
        cache.write_entry(entry, _pack_pool(pool))
    return pool


def encode_pool(
    pool: Pool, recipe: Recipe, read: Reader, rubric: Rubric | None = None
) -> tuple[Encoder, sparse.csr_array]:
    """Fit the recipe's encoder on a pool and encode its essays, or find that done in the cache."""
    entry = _vectors_entry(pool, recipe)
    if entry and (arrays := cache.read_entry(entry)):
        return _unpack_vectors(arrays, len(pool.texts))
    texts = [read(text).text for text in pool.texts]
    corpus = Corpus(
        [text for text in texts if text],
        cache=recipe.cache_dir,
        language=recipe.corpus_language,
        device=recipe.trainer.accelerator,
        rubric=rubric,
        question=recipe.question,
    )
    encoder = fit_encoder(recipe.encoder, corpus)
    require_fixed(encoder)
    network = Network(encoder, LinearHead(encoder.width, [2]))
    vectors = network.vectors(corpus.prepare_all(encoder, texts))
    # Somebody else's encoder may change at any time, without our knowing.
    if entry and not outside_parts(encoder):
        cache.write_entry(entry, _pack_vectors(encoder, vectors))
    return encoder, vectors


def require_fixed(encoder: Encoder) -> None:
    if any(weights.requires_grad for weights in encoder.parameters()):
        raise InputError(f"objective=ridge cannot train the weights of encoder={encoder.name}.")


def _flag(
    reads: Sequence[Read], recipe: Recipe, other_task: Sequence[int] = ()
) -> tuple[Flagger, list[tuple[str, ...]]]:
    whole = [read.with_repeats for read in reads]
    rows = [row for row, text in enumerate(whole) if text]
    others = np.searchsorted(rows, other_task).tolist()
    flagger, found = flag_pool([whole[row] for row in rows], recipe.language, others)
    coming = iter(found)
    return flagger, [(*r.flags, *next(coming)) if r.with_repeats else ("empty",) for r in reads]


def _vectors_entry(pool: Pool, recipe: Recipe) -> Path | None:
    """Name the entry of a pool's vectors.

    The pool's own name has the question. None of our encoders reads the rest of the rubric, whose
    inferred scales change as essays are graded. One that does must add what it reads here.
    """
    if pool.entry is None:
        return None
    depends_on: list[object] = [pool.entry.name, recipe.encoder]
    for config in configs_named("frozen", recipe.encoder):
        depends_on += [PINNED, arithmetic_of(config.get("precision", "fp32"))]
        if config.get("detector"):
            depends_on.append(content_hash(detector.WEIGHTS))
    if any(meaning.entailment for meaning in settings_named("meaning", recipe.encoder)):
        depends_on += [PINNED, arithmetic_of("int8")]
    return cache.entry_path(pool.entry.parent, _KIND, depends_on)


def _pack_pool(pool: Pool) -> dict[str, NDArray]:
    flagger, counts = describe_flagger(pool.flagger)
    about = [pool.flags, flagger.model_dump(mode="json"), pool.median_words]
    words = {f"vocabulary.{name}": array for name, array in pool.vocabulary._asdict().items()}
    return counts | words | {"about": cache.json_to_array(about), "hashes": pool.hashes}


def _unpack_pool(arrays: Mapping[str, NDArray], texts: Sequence[str], entry: Path | None) -> Pool:
    flags, described, words = cache.json_from_array(arrays["about"])
    flagger = rebuild_flagger(SavedFlagger(**described), arrays)
    vocabulary = Vocabulary(*(arrays[f"vocabulary.{name}"] for name in Vocabulary._fields))
    flags = list(map(tuple, flags))
    return Pool(texts, arrays["hashes"], flags, flagger, vocabulary, words, entry)


def _pack_vectors(encoder: Encoder, vectors: sparse.csr_array) -> dict[str, NDArray]:
    return {
        "about": cache.json_to_array([config_of(encoder), encoder.fitted]),
        **{name: getattr(vectors, name) for name in ("data", "indices", "indptr")},
        **{f"encoder.{name}": tensor.numpy() for name, tensor in encoder.state_dict().items()},
    }


def _unpack_vectors(arrays: Mapping[str, NDArray], essays: int) -> tuple[Encoder, sparse.csr_array]:
    encoder = rebuild_encoder(*cache.json_from_array(arrays["about"]))
    state = {name: torch.tensor(arrays[f"encoder.{name}"]) for name in encoder.state_dict()}
    encoder.load_state_dict(state)
    parts = arrays["data"], arrays["indices"], arrays["indptr"]
    return encoder, sparse.csr_array(parts, shape=(essays, encoder.width))
