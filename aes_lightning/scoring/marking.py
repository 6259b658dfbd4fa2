"""From essays to results and rows, in one way for the verbs and the grader."""

from __future__ import annotations

import copy
import threading
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypeGuard, cast

from aes_lightning.core.essay import ONLY_PROMPT, Essay
from aes_lightning.core.results import CONCERN, Result, TraitResult, numbers_of
from aes_lightning.core.rubric import MarkingPoint, Rubric
from aes_lightning.errors import InputError, Notes
from aes_lightning.intake.columns import named_column
from aes_lightning.intake.quiz import MARKED, Quiz, QuizQuestion
from aes_lightning.io.rows import RowCells, Table
from aes_lightning.io.writing import Cell
from aes_lightning.scoring.proof import members_for, why_undecided
from aes_lightning.text.phrases import listed, name_key

if TYPE_CHECKING:
    from aes_lightning.scoring.by_prompt import AnyScorer
    from aes_lightning.scoring.by_question import ByQuestion
    from aes_lightning.scoring.decisions import PassRule
    from aes_lightning.scoring.explanations import Explanation
    from aes_lightning.scoring.scorer import Scorer

# What is scored at a time: some 500 usual essays, and fewer of the longest.
BATCH_ESSAYS = 512
_BATCH_CHARACTERS = 1_000_000


class Extras(NamedTuple):
    """What is asked for beyond the scores."""

    kept: Sequence[str] = ()
    """Columns of the input, as `kept_columns` gives them."""
    notes: bool = False
    pass_mark: float | str | None = None
    max_error: float | None = None
    read: Collection[Essay] = ()
    """The essays that a person has read, which lose the flag `concern`."""


class Marker:
    """A scorer that threads may share."""

    def __init__(self, scorer: AnyScorer) -> None:
        self.scorer, self.extras = scorer, Extras()
        traits = [scorer.traits_of(prompt) for prompt in scorer.prompts]
        further = [trait for of_prompt in traits for trait in of_prompt[1:]]
        self._further = list(dict.fromkeys(trait.name for trait in further))
        self._labelled = {trait.name for trait in further if trait.labels}
        self.questions: Sequence[QuizQuestion] = getattr(scorer, "questions", ())
        self._points = {
            name_key(prompt): member.rubric.question.points
            for member in members_for(scorer, None)
            for prompt in member.prompts
        }
        self._has_label = any(of_prompt[0].labels for of_prompt in traits)
        # Predicting switches the state of the network and of torch.
        self._turn = threading.Lock()
        self._rules: dict[Scorer, PassRule] = {}

    def with_extras(self, extras: Extras) -> Marker:
        """Make another marker, which takes turns at the scorer with this one."""
        if extras.max_error is not None and extras.pass_mark is None:
            raise InputError("The largest error is that of pass or fail. Give a pass mark too.")
        other = copy.copy(self)
        other.extras, other._rules = extras, {}
        return other

    def knows(self, quiz: Quiz | None) -> TypeGuard[Quiz]:
        """Tell a quiz from a lone column of answers, whose questions must be named otherwise."""
        names = [question.name for question in quiz.questions] if quiz else []
        return len(names) > 1 or any(name in self.scorer.prompts for name in names)

    def for_questions(self, questions: Sequence[QuizQuestion]) -> Marker:
        """Make another marker for a quiz, which gives rows to the questions that are new to it."""
        other = copy.copy(self)
        other.scorer = cast("ByQuestion", self.scorer).with_questions(questions)
        return other

    @property
    def is_for_quiz(self) -> bool:
        return bool(self.questions)

    @property
    def columns(self) -> list[str]:
        ours = [name for name, _ in self._named_cells(Essay("", ""), Result())]
        taken = {"id", *ours, *self.extras.kept}
        kept = (
            _unused(name, taken) if name in ("id", *ours) else name for name in self.extras.kept
        )
        return ["id", *kept, *ours]

    def results(self, essays: Sequence[Essay], at_once: int = BATCH_ESSAYS) -> Iterator[Result]:
        """Score each essay, in order. A wrong prompt or pass mark is refused at once."""
        self._check_prompts(essays)
        for prompt in self.prompts_of(essays):
            self._pass_rule(prompt)
        return (result for batch in _batches(essays, at_once) for result in self._score(batch))

    def explanations(self, essays: Sequence[Essay], at_once: int) -> Iterator[Explanation]:
        """Explain each essay, in order. A wrong prompt is refused before any is explained."""
        self._check_prompts(essays)
        return (why for batch in _batches(essays, at_once) for why in self._explain(batch))

    def obstacles(self, essays: Sequence[Essay]) -> list[str]:
        """Give the causes, where the pass mark can decide none of a prompt's essays."""
        if self.extras.pass_mark is None or not (prompts := self.prompts_of(essays)):
            return []
        return why_undecided(self.scorer, self.extras.pass_mark, prompts)

    def row(self, essay: Essay, result: Result) -> list[Cell]:
        """Make a row under `columns`. The cells of a trait that this prompt lacks are empty."""
        kept = (_kept_cell(essay, name) for name in self.extras.kept)
        if essay.origin.doubt:
            result = replace(result, notes=(essay.origin.doubt, *result.notes))
        return [essay.id, *kept, *(cell for _, cell in self._named_cells(essay, result))]

    def points_made(self, essay: Essay, result: Result) -> list[tuple[MarkingPoint, str]]:
        """List the marking points that an answer makes, each with its words."""
        prompt = essay.prompt if self.scorer.needs_prompt else self.scorer.prompts[0]
        return [(self._points[name_key(prompt)][place], words) for place, words in result.points]

    def rubric_for(self, essays: Sequence[Essay]) -> Rubric:
        """Give the scorer's traits for each of these essays' prompts, as they spell it."""
        by_prompt = {
            essay.prompt: tuple(self.scorer.traits_of(self.prompt_of(essay)))
            for essay in essays
            if essay.text
        }
        return Rubric(tuple(self.scorer.traits_of(self.scorer.prompts[0])), by_prompt)

    def prompt_of(self, essay: Essay) -> str | None:
        """Give the prompt to score it by. An empty essay gets no score, so any will do."""
        if essay.text:
            is_named = essay.prompt != ONLY_PROMPT or ONLY_PROMPT in self.scorer.prompts
            return essay.prompt if is_named else None
        return self.scorer.prompts[0] if self.scorer.needs_prompt else None

    def prompts_of(self, essays: Sequence[Essay]) -> list[str | None]:
        """List the prompts that these essays are scored by, each once."""
        return list(dict.fromkeys(self.prompt_of(essay) for essay in essays if essay.text))

    def _named_cells(self, essay: Essay, result: Result) -> Iterator[tuple[str, Cell]]:
        if self.is_for_quiz:
            yield "prompt", essay.prompt
        yield from numbers_of(result, missing=None).items()
        yield "flags", " ".join(result.flags)
        if self._has_label:
            yield "label", result.label
        if self.extras.pass_mark is not None:
            yield from (("p_pass", result.p_pass), ("decision", result.decision))
        for name in self._further:
            given = result.traits.get(name, TraitResult())
            for field, number in numbers_of(given, missing=None).items():
                yield f"{name}_{field}", number
            if name in self._labelled:
                yield f"{name}_label", given.label
        if any(self._points.values()):
            made = self.points_made(essay, result)
            yield "points", " | ".join(f'{p.text} ({p.marks:g}): "{words}"' for p, words in made)
        # They say why a question has no scorer.
        if self.extras.notes or self.is_for_quiz:
            yield "notes", " ".join(result.notes)

    def _check_prompts(self, essays: Sequence[Essay]) -> None:
        first_places: dict[str | None, str] = {}
        for essay in essays:
            first_places.setdefault(self.prompt_of(essay), essay.place)
        for prompt, place in first_places.items():
            if not prompt and self.scorer.needs_prompt:
                known = listed(self.scorer.prompts, 10)
                raise InputError(f"{place} has no prompt, and this scorer needs one of: {known}.")
            try:
                self.scorer.score([], prompt=prompt)
            except InputError as error:
                raise InputError(f"{place}: {error}") from None

    def _score(self, batch: Sequence[Essay]) -> list[Result]:
        groups = defaultdict(list)
        for index, essay in enumerate(batch):
            groups[self.prompt_of(essay) is not None].append(index)
        results: dict[int, Result] = {}
        with self._turn:
            for has_prompt, indices in groups.items():
                prompts = [self.prompt_of(batch[i]) or "" for i in indices] if has_prompt else None
                scored = self.scorer.score([batch[i].text for i in indices], prompts)
                results |= zip(indices, scored, strict=True)
        return [self._completed(essay, results[index]) for index, essay in enumerate(batch)]

    def _explain(self, batch: Sequence[Essay]) -> Iterator[Explanation]:
        prompts = [self.prompt_of(e) or "" for e in batch] if self.scorer.needs_prompt else None
        with self._turn:
            explanations = self.scorer.explain([essay.text for essay in batch], prompts)
        for essay, why in zip(batch, explanations, strict=True):
            yield replace(
                why, flags=self._flags(essay, why.flags), notes=(*essay.notes, *why.notes)
            )

    def _pass_rule(self, prompt: str | None) -> PassRule | None:
        pass_mark, max_error = self.extras.pass_mark, self.extras.max_error
        if pass_mark is None or not (members := members_for(self.scorer, [prompt])):
            return None
        [member] = members
        if member not in self._rules:
            limit = () if max_error is None else (max_error,)
            self._rules[member] = member.pass_rule(pass_mark, *limit)
        return self._rules[member]

    def _completed(self, essay: Essay, result: Result) -> Result:
        """Add to a result what the scorer cannot know of its essay, and then decide it."""
        flags = self._flags(essay, result.flags)
        result = replace(result, flags=flags, notes=(*essay.notes, *result.notes))
        # The prompt that stands in for an empty essay's may not have this pass mark.
        if essay.text and (rule := self._pass_rule(self.prompt_of(essay))):
            return rule.apply(result)
        return replace(result, decision=None if self.extras.pass_mark is None else "review")

    def _flags(self, essay: Essay, flags: tuple[str, ...]) -> tuple[str, ...]:
        if essay.origin.is_unreadable:
            return ("unreadable",)
        if CONCERN in flags and any(essay is read for read in self.extras.read):
            return tuple(flag for flag in flags if flag != CONCERN)
        return flags


def with_platforms_marks(
    scored: Sequence[tuple[Essay, Result]], quiz: Quiz
) -> list[tuple[Essay, Result]]:
    """Give the answers to questions that the platform marks itself their marks from the file."""
    marked = {question.name for question in quiz.questions if question.is_marked}

    def with_mark(essay: Essay, result: Result) -> Result:
        if essay.prompt not in marked or not essay.text or essay.grades[0].value is None:
            return result
        flags = tuple(flag for flag in result.flags if flag == CONCERN)
        mark, concerns = essay.grades[0].value, result.concerns
        return Result(mark, flags=flags, notes=(MARKED,), concerns=concerns)

    return [(essay, with_mark(essay, result)) for essay, result in scored]


def _unused(name: str, taken: set[str]) -> str:
    """Rename a kept column that has the name of one of ours."""
    return _unused(f"input_{name}", taken) if name in taken else name


def _batches(essays: Sequence[Essay], at_once: int) -> Iterator[list[Essay]]:
    batch: list[Essay] = []
    characters = 0
    for essay in essays:
        if len(batch) == at_once or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
        batch.append(essay)
        characters += len(essay.text)
    yield batch


def kept_columns(essays: Sequence[Essay], names: Sequence[str] | None, notes: Notes) -> list[str]:
    """Spell the columns to keep as the inputs do. With no `names`, keep all but the essay's id."""
    if names is not None and not names:
        return []
    every = _all_columns(essays)
    if names is None:
        repeats_id = all(essay.origin.cells.get("id", essay.id) == essay.id for essay in essays)
        return [name for name in every if name and (name != "id" or not repeats_id)]
    if not every:
        raise InputError("These essays are not in a table, so they have no column to keep.")
    table = Table("The input", "row", every, [], notes)
    return list(dict.fromkeys(every[named_column(table, name)] for name in names))


def _kept_cell(essay: Essay, name: str) -> str | None:
    """Find an essay's cell, though its file may spell the column otherwise, or lack it."""
    cells = essay.origin.cells
    if name in cells:
        return cells[name]
    return next((cells[heading] for heading in cells if name_key(heading) == name_key(name)), None)


def _all_columns(essays: Sequence[Essay]) -> list[str]:
    """List the first table's columns in their places, so each has its letter; then the others'."""
    first = next((essay.origin.cells for essay in essays if essay.origin.cells), {})
    places = first.columns if isinstance(first, RowCells) else {}
    name_at = {column: name for name, column in places.items()}
    every = [name_at.get(column, "") for column in range(max(name_at, default=-1) + 1)]
    for layout in dict.fromkeys(tuple(essay.origin.cells) for essay in essays):
        earlier = set(map(name_key, every))
        every += [name for name in layout if name_key(name) not in earlier]
    return every
