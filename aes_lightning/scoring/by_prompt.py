"""One scorer made of several, of which an essay's prompt chooses one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from aes_lightning.data.cells import listed, name_key
from aes_lightning.errors import InputError
from aes_lightning.scale import Trait
from aes_lightning.scoring.scorer import Result, Scorer, checked_essays


class ByPrompt:
    """It offers what a `Scorer` does, but has no one network or list of traits."""

    needs_prompt = True

    def __init__(self, members: Sequence[Scorer]) -> None:
        self.members = members
        self.prompts = [prompt for member in members for prompt in member.prompts]
        self._member_of = {name_key(p): member for member in members for p in member.prompts}

    def score(
        self, essays: Iterable[str], prompt: str | Sequence[str] | None = None
    ) -> list[Result]:
        """One result for each essay, in order. `prompt` is one for all, or one for each."""
        texts = checked_essays(essays)
        if prompt is None or isinstance(prompt, str | int):
            return self._member(prompt).score(texts)
        if len(prompt) != len(texts):
            raise InputError(f"There are {len(texts)} essays but {len(prompt)} prompts.")
        places = defaultdict(list)
        for place, name in enumerate(prompt):
            places[self._member(name)].append(place)
        results: dict[int, Result] = {}
        for member, own in places.items():
            results |= zip(own, member.score(texts[place] for place in own), strict=True)
        return [results[place] for place in range(len(texts))]

    @property
    def coverage(self) -> float | None:
        """The least that any prompt's intervals promise."""
        return min((m.coverage for m in self.members if m.coverage is not None), default=None)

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
