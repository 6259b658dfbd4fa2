"""A quiz's scorer, with a member for each question that could be learned."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from aes_lightning.core.results import Result
from aes_lightning.core.rubric import Question, ScoreScale, Trait
from aes_lightning.errors import DownloadError, InputError
from aes_lightning.intake.quiz import QuizQuestion
from aes_lightning.intake.quiz_marks import MARK
from aes_lightning.scoring.by_prompt import ByPrompt
from aes_lightning.scoring.concerns import screen
from aes_lightning.scoring.explanations import Explanation
from aes_lightning.scoring.proof import NO_SCORER
from aes_lightning.scoring.saved import FORMAT, Members
from aes_lightning.scoring.scorer import Scorer
from aes_lightning.text.cleaning import clean
from aes_lightning.text.phrases import listed, name_key

log = logging.getLogger(__name__)

_UNKNOWN = "The scorer was not trained on this question."
_Answer = TypeVar("_Answer")


class Questions(Members):
    """The content of `scorer.json` for a quiz."""

    format: int = FORMAT
    questions: list[QuizQuestion]
    causes: dict[str, str]


@dataclass(frozen=True, eq=False)
class NoScorer:
    """Stands for a question's member, and gives each answer the cause in place of a score."""

    question: QuizQuestion
    cause: str

    @property
    def traits(self) -> Sequence[Trait]:
        return [Trait(MARK, ScoreScale(0, high := self.question.highest or 1, high))]

    def score(self, essays: Iterable[str], prompt: object = None, **asked: Any) -> list[Result]:
        decision = None if asked.get("pass_mark") is None else "review"
        unscored = Result(flags=(NO_SCORER,), notes=(self.cause,), decision=decision)
        empty = Result(flags=("empty",), decision=decision)
        return [screen(text, None, []).apply(unscored) if clean(text) else empty for text in essays]

    def explain(self, essays: Sequence[str], prompt: object = None) -> list[Explanation]:
        return [
            Explanation(
                trait=self.traits[0],
                text=clean(text),
                flags=result.flags,
                notes=result.notes,
                concerns=result.concerns,
                screened=result.screened,
            )
            for text, result in zip(essays, self.score(essays), strict=True)
        ]


class ByQuestion(ByPrompt):
    """A scorer for each question. The answers to one that has none get no score, and the cause.

    `prompts` names the questions that have one, and `causes` says why each other has none.
    """

    def __init__(
        self,
        members: Sequence[Scorer],
        questions: Sequence[QuizQuestion],
        causes: Mapping[str, str],
    ) -> None:
        super().__init__(members)
        # The members have the rest, and the text is what a later file's question is known by.
        self.questions = [replace(q, question=Question(q.question.task)) for q in questions]
        self.causes: dict[str, str] = {}
        for name, cause in causes.items():
            self._do_without(name, cause)

    def __repr__(self) -> str:
        return f"<Scorer for the questions {listed(self.prompts)}>"

    def with_questions(self, questions: Sequence[QuizQuestion]) -> Self:
        """Make a scorer that also takes the answers to these, though it may have learned none."""
        new = [each for each in questions if name_key(each.name) not in self._member_of]
        if len(new) == len(questions):
            shown = map(str, self.questions)
            raise InputError(
                f"This scorer has learned none of these questions. It has: {listed(shown, 10)}."
            )
        causes = self.causes | {each.name: _UNKNOWN for each in new}
        return type(self)(self.members, [*self.questions, *new], causes)

    def _do_without(self, name: str, cause: str) -> None:
        question = next(question for question in self.questions if question.name == name)
        self.causes[name] = cause
        self._member_of[name_key(name)] = NoScorer(question, cause)

    def _ask(self, member: Any, ask: Callable[[Any], list[_Answer]]) -> list[_Answer]:
        try:
            return ask(member)
        except DownloadError as error:
            # Those that need the same models would each wait as long to fail.
            alike = [each.prompts[0] for each in self.members if _needs(each) == _needs(member)]
            if set(self.prompts) <= {*alike, *self.causes}:
                raise
            log.warning(f"A model cannot be fetched, which leaves {listed(alike)} with no scorer.")
            for name in alike:
                self._do_without(name, str(error))
            return ask(self._member(member.prompts[0]))

    def _listing(self, checksums: list[str]) -> Members:
        return Questions(members=checksums, questions=self.questions, causes=self.causes)


def _needs(member: Scorer) -> tuple[bool, str | None]:
    """Give what decides which pretrained models a member reads with."""
    return member.rubric.question.has_answer, member.language
