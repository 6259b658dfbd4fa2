"""From entries to results and rows, in one way for `score` and for the grader."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from aes_lightning.errors import InputError
from aes_lightning.io.entries import Entry
from aes_lightning.io.writing import Cell
from aes_lightning.text.phrases import listed

if TYPE_CHECKING:
    from aes_lightning.scoring.by_prompt import AnyScorer
    from aes_lightning.scoring.results import Result, TraitResult

FIELDS = ("score", "raw", "low", "high")
# What is scored at a time: some 500 usual essays, and fewer of the longest.
BATCH_ESSAYS = 512
_BATCH_CHARACTERS = 1_000_000


class Marker:
    """A scorer that threads may share."""

    def __init__(self, scorer: AnyScorer) -> None:
        self.scorer = scorer
        names = (trait.name for p in scorer.prompts for trait in scorer.traits_of(p)[1:])
        self._further = list(dict.fromkeys(names))
        self.columns = ["id", *FIELDS, "flags"]
        self.columns += [f"{name}_{field}" for name in self._further for field in FIELDS]
        # Predicting switches the state of the network and of torch.
        self._turn = threading.Lock()

    def results(self, entries: Sequence[Entry], at_once: int = BATCH_ESSAYS) -> Iterator[Result]:
        """One for each entry, in order. A wrong prompt is refused before any essay is scored."""
        self._check_prompts(entries)
        return (result for batch in _batches(entries, at_once) for result in self._score(batch))

    def row(self, entry: Entry, result: Result) -> list[Cell]:
        """Under `columns`. The cells of a trait that this prompt lacks are empty."""
        further = (cell for name in self._further for cell in cells(result.traits.get(name)))
        return [entry.id, *cells(result), " ".join(result.flags), *further]

    def prompt_of(self, entry: Entry) -> str | None:
        """An empty essay gets no score, so its own prompt may be anything."""
        if entry.text:
            return entry.prompt
        return self.scorer.prompts[0] if self.scorer.needs_prompt else None

    def _check_prompts(self, entries: Sequence[Entry]) -> None:
        first_places: dict[str | None, str] = {}
        for entry in entries:
            first_places.setdefault(self.prompt_of(entry), entry.place)
        for prompt, place in first_places.items():
            if not prompt and self.scorer.needs_prompt:
                known = listed(self.scorer.prompts, 10)
                raise InputError(f"{place} has no prompt, and this scorer needs one of: {known}.")
            try:
                self.scorer.score([], prompt=prompt)
            except InputError as error:
                raise InputError(f"{place}: {error}") from None

    def _score(self, batch: Sequence[Entry]) -> list[Result]:
        prompts = list(map(self.prompt_of, batch))
        named = {index: prompt for index, prompt in enumerate(prompts) if prompt is not None}
        others = [index for index in range(len(batch)) if index not in named]
        results: dict[int, Result] = {}
        with self._turn:
            for indices, own in ((list(named), list(named.values())), (others, None)):
                if indices:
                    scored = self.scorer.score([batch[i].text for i in indices], prompt=own)
                    results |= dict(zip(indices, scored, strict=True))
        return [results[index] for index in range(len(batch))]


def cells(result: TraitResult | None) -> list[float | None]:
    """In the order of `FIELDS`."""
    if result is None:
        return [None] * len(FIELDS)
    return [result.score, result.raw_for_files, result.low, result.high]


def _batches(entries: Sequence[Entry], at_once: int) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    characters = 0
    for entry in entries:
        if len(batch) == at_once or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
        batch.append(entry)
        characters += len(entry.text)
    yield batch
