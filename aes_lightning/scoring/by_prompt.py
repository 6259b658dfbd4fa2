"""A scorer that differs by prompt, with a member for each."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import methodcaller
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar

from aes_lightning.core.rubric import Trait
from aes_lightning.errors import InputError
from aes_lightning.files import expand_home
from aes_lightning.intake.memory import essay_texts, is_one_prompt, prompt_names
from aes_lightning.scoring.decisions import DEFAULT_MAX_ERROR
from aes_lightning.scoring.display import Results, scorer_html, scorer_rows
from aes_lightning.scoring.explanations import Explanation
from aes_lightning.scoring.saved import (
    Members,
    member_folder,
    write_scorer,
)
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.text.phrases import listed, name_key
from aes_lightning.text.repeats import indices_by_key

if TYPE_CHECKING:
    import pandas as pd


_Answer = TypeVar("_Answer")


class ByPrompt:
    """A scorer for each prompt. It offers what a `Scorer` does, but has no one model or rubric."""

    needs_prompt = True

    def __init__(self, members: Sequence[Scorer]) -> None:
        self.members = members
        self.prompts = [prompt for member in members for prompt in member.prompts]
        self._member_of: dict[str, Any] = {
            name_key(prompt): member for member in members for prompt in member.prompts
        }

    def __repr__(self) -> str:
        return f"<Scorer for the prompts {listed(self.prompts)}>"

    def _repr_html_(self) -> str:
        rows = (r for m in self.members for r in scorer_rows(m.prompts, m.traits, m.predictions))
        return scorer_html(repr(self)[1:-1], rows)

    def score(
        self,
        essays: Iterable[str],
        prompt: str | Sequence[str] | None = None,
        *,
        pass_mark: float | str | None = None,
        max_error: float = DEFAULT_MAX_ERROR,
    ) -> Results:
        """Score essays, each by its prompt's member. `prompt` is one for all, or one for each."""
        asked = {"pass_mark": pass_mark, "max_error": max_error}
        return Results(self._by_member("score", essay_texts(essays), prompt, asked))

    def explain(
        self, essays: Iterable[str], prompt: str | Sequence[str] | None = None
    ) -> list[Explanation]:
        """Explain essays, each by its prompt's member. `prompt` is as for `score`."""
        return self._by_member("explain", essay_texts(essays), prompt, {})

    def _by_member(
        self,
        method: str,
        texts: Sequence[str],
        prompt: str | Sequence[str] | None,
        asked: Mapping[str, Any],
    ) -> list[Any]:
        if prompt is None or is_one_prompt(prompt):
            member = self._member(None if prompt is None else str(prompt))
            return self._ask(member, methodcaller(method, texts, prompt, **asked))
        names = prompt_names(prompt, len(texts))
        members = list(map(self._member, names))
        results: dict[int, Any] = {}
        for rows in indices_by_key(members):
            its = [texts[n] for n in rows], [names[n] for n in rows]
            answers = self._ask(members[rows[0]], methodcaller(method, *its, **asked))
            results.update(zip(rows, answers, strict=True))
        return [results[place] for place in range(len(texts))]

    def _ask(self, member: Scorer, ask: Callable[[Any], list[_Answer]]) -> list[_Answer]:
        return ask(member)

    def was_trained_on(self, essays: Iterable[str]) -> list[bool] | None:
        """Say of each essay whether its score shaped any member, or None if one cannot tell."""
        texts = essay_texts(essays)
        answers = [seen for m in self.members if (seen := m.was_trained_on(texts)) is not None]
        if len(answers) < len(self.members):
            return None
        return list(map(any, zip(*answers, strict=True)))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the scorer to a folder, with a folder inside it for each member."""
        folder = expand_home(path)
        checksums: list[str] = []
        first_with: dict[object, int] = {}
        for number, member in enumerate(self.members):
            first = first_with.setdefault(getattr(member.model, "encoder", number), number)
            form = member.saved_form(None if first == number else first)
            checksums.append(write_scorer(member_folder(folder, number), *form))
        write_scorer(folder, self._listing(checksums), {})

    def _listing(self, checksums: list[str]) -> Members:
        return Members(members=checksums)

    @property
    def held_out(self) -> "pd.DataFrame | None":
        """The members' held-out predictions, if every member has them."""
        import pandas as pd  # Scoring does without it.

        frames = [frame for member in self.members if (frame := member.held_out) is not None]
        return pd.concat(frames, ignore_index=True) if len(frames) == len(self.members) else None

    @property
    def coverage(self) -> float | None:
        """The least that any prompt's intervals promise."""
        return min((m.coverage for m in self.members if m.coverage is not None), default=None)

    @property
    def language(self) -> str | None:
        """The members' language, if they all have the same."""
        languages = {member.language for member in self.members}
        return languages.pop() if len(languages) == 1 else None

    def traits_of(self, prompt: str | None) -> Sequence[Trait]:
        return self._member(prompt).traits

    def _member(self, prompt: str | None) -> Scorer:
        known = listed(self.prompts, 10)
        if prompt is None:
            raise InputError(f"This scorer differs by prompt, so each essay needs one of: {known}.")
        if (member := self._member_of.get(name_key(str(prompt)))) is None:
            raise InputError(f"This scorer has not learned prompt {str(prompt)!r}, only: {known}.")
        return member


AnyScorer = Scorer | ByPrompt
