"""A trained model that is ready to score essays."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import repeat
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from aes_lightning.core.essay import ONLY_PROMPT, Essay
from aes_lightning.core.results import (
    PREDICTION_COLUMNS,
    Prediction,
    Predictions,
    Result,
    TraitResult,
    for_calibration,
    numbers_of,
)
from aes_lightning.core.rubric import Rubric, Trait
from aes_lightning.encoders import config_of
from aes_lightning.encoders.base import comparison_in, ratings_in
from aes_lightning.errors import InputError
from aes_lightning.files import expand_home
from aes_lightning.heads import HeadOutput, HeadSettings
from aes_lightning.intake.memory import essay_texts, is_one_prompt, prompt_names
from aes_lightning.registry import learner_name
from aes_lightning.scoring.chance import HeldOutBy
from aes_lightning.scoring.concerns import screen
from aes_lightning.scoring.decisions import DEFAULT_MAX_ERROR, PassRule, read_pass_mark
from aes_lightning.scoring.decoding import Decoder, Intervals
from aes_lightning.scoring.display import Results, scorer_html, scorer_rows
from aes_lightning.scoring.explanations import Explanation, TraitNorms
from aes_lightning.scoring.flags.flagger import Flagger, describe_flagger
from aes_lightning.scoring.model import Model, Network
from aes_lightning.scoring.no_marks import why_no_marks
from aes_lightning.scoring.outside_code import describe_code, outside_packages
from aes_lightning.scoring.saved import (
    FLAGS,
    HELD_OUT,
    MODEL,
    TRAINED_ON,
    Description,
    as_tensors,
    format_for,
    pack_predictions,
    rounding_of,
    versions,
    write_scorer,
)
from aes_lightning.text.phrases import listed, name_key
from aes_lightning.text.readings import READINGS, Read, Reader, ReadingName, reader_for
from aes_lightning.text.repeats import text_hashes
from aes_lightning.text.words import count_words

if TYPE_CHECKING:
    import pandas as pd

    from aes_lightning.scoring.explanations.explainer import Explainer

log = logging.getLogger(__name__)

# Essays prepared at a time: enough to sort into even batches, few enough to bound memory.
_CHUNK = 1024


@dataclass(frozen=True, eq=False, repr=False)
class Scorer:
    """A trained model, as `aes_lightning.fit` and `aes_lightning.load` give it."""

    model: Model
    rubric: Rubric
    prompts: Sequence[str]
    decoder: Decoder
    intervals: Intervals | None = None
    flagger: Flagger | None = None
    predictions: Predictions | None = None
    """Its predictions for graded essays that it did not learn from, from format 3 on."""
    reading: ReadingName = "plain"
    trained_on: NDArray[np.int64] | None = None
    """A hash of each essay whose score it learned from or was tuned on."""
    flagged: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    """By hash, the flags of essays that the flagger has since learned from, and might pass."""
    norms: Sequence[TraitNorms] | None = None
    """For each trait, what its explanations compare an essay with."""
    language: str | None = None
    """The ISO 639 code of its essays' language. None if it was trained with no regard to that."""
    held_out_by: HeldOutBy | None = None
    """How it was validated, where its other parts would suggest otherwise."""

    def __repr__(self) -> str:
        traits = listed(f"{trait.name} ({trait.span})" for trait in self.traits)
        return f"<Scorer of {traits}, by {_kind_of(self.model)}>"

    def _repr_html_(self) -> str:
        return scorer_html(
            repr(self)[1:-1], scorer_rows(self.prompts, self.traits, self.predictions)
        )

    def score(
        self,
        essays: Iterable[str],
        prompt: str | Sequence[str] | None = None,
        *,
        pass_mark: float | str | None = None,
        max_error: float = DEFAULT_MAX_ERROR,
    ) -> Results:
        """Score essays. An essay's result does not depend on the others.

        Parameters
        ----------
        essays
            Texts in a list, an array, a Series, or a DataFrame of one column. A missing value is
            an empty essay.
        prompt
            One for all the essays, or one for each. It is checked against the prompts that the
            scorer learned.
        pass_mark
            The lowest score or label that passes. Each result then has `p_pass` and a `decision`.
        max_error
            The largest share of `pass` and `fail` decisions that may be wrong. Doubtful and flagged
            essays get `review` instead.

        Returns
        -------
        list of Result
            One for each essay, in order, with `score`, `raw`, `low`, `high`, `flags` and `traits`.
            With the flag `concern`, `concerns` has the passages that a person should read at once.
            `screened` is false for an essay in a language that the screen for those cannot read.
            With marking points, `points` has those that the answer makes, and in which words.

        Examples
        --------
        >>> short, missing = scorer.score(["Build a park.", None])
        >>> short.score < 3, short.flags
        (True, ('too_short',))
        >>> missing.score, missing.flags
        (None, ('empty',))
        """
        texts = essay_texts(essays)
        prompts = self._learned_prompts(prompt, len(texts))
        rule = None if pass_mark is None else self.pass_rule(pass_mark, max_error)
        if rule and rule.obstacle:
            log.warning(rule.obstacle)
        results = []
        for start in range(0, len(texts), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            reads = list(map(self._read, texts[chunk]))
            pairs = zip(reads, prompts[chunk], strict=True)
            cleaned = [Essay("", read.text, prompt=name) for read, name in pairs]
            with torch.no_grad():
                output, prepared = self.model.predict_and_prepare(cleaned, self.rubric)
            screened = self._screened_results(texts[chunk], reads, output, prepared)
            results += [
                replace(r, notes=read.notes) for r, read in zip(screened, reads, strict=True)
            ]
        return Results(map(rule.apply, results) if rule else results)

    def explain(
        self, essays: Iterable[str], prompt: str | Sequence[str] | None = None
    ) -> list[Explanation]:
        """Score essays, and say why each got its score.

        Parameters
        ----------
        essays, prompt
            As for `score`.

        Returns
        -------
        list of Explanation
            One for each essay, in order, with `score`, `raw`, `low`, `high`, `flags` and
            `concerns` as `score` gives them. `base` is a typical graded essay's score. Each of
            `reasons` has a `name`, `points` and `evidence`, and their points and `base` add up to
            `raw`. Each of `sentences` has its `start` and `end` in `text`, and its `points`; those
            of a concern are left out. `points` are as `score` gives them. `traits` has the same
            for each further trait.

        Examples
        --------
        >>> [why] = scorer.explain(["Build a park. It would be nice."])
        >>> why.reasons[0].name, why.reasons[0].points < 0
        ('length', True)
        >>> round(why.base + sum(reason.points for reason in why.reasons) - why.raw, 6) == 0
        True
        """
        texts = essay_texts(essays)
        self._learned_prompts(prompt, len(texts))
        explanations: list[Explanation] = []
        for start in range(0, len(texts), _CHUNK):
            chunk = texts[start : start + _CHUNK]
            reads = list(map(self._read, chunk))
            results_of = partial(self._screened_results, chunk, reads)
            explanations += self._explainer.explain(chunk, reads, results_of, self.coverage)
        return explanations

    def pass_rule(self, pass_mark: float | str, max_error: float = DEFAULT_MAX_ERROR) -> PassRule:
        if self.predictions is None:
            raise InputError(
                "This scorer was saved without its held-out predictions, which a pass mark needs. "
                "Train it again, in a new folder."
            )
        main = self.traits[0]
        held_out = for_calibration(self.predictions, main.name, self.prompts)
        return PassRule.fit(*held_out, main.scale, read_pass_mark(pass_mark, main), max_error)

    def was_trained_on(self, essays: Iterable[str]) -> list[bool] | None:
        """Say of each essay whether its score shaped this scorer, or None if it cannot tell."""
        if self.trained_on is None:
            return None
        texts = (READINGS[self.reading](text).with_repeats for text in essay_texts(essays))
        return list(np.isin(text_hashes(texts), self.trained_on).tolist())

    def save(self, path: str | PathLike[str]) -> None:
        """Write the scorer to a folder, which `aes_lightning.load` and the verbs can open.

        Parameters
        ----------
        path
            The folder. It is made if it is missing, and an earlier scorer in it is replaced.

        Examples
        --------
        >>> scorer.save("my-scorer")
        """
        write_scorer(expand_home(path), *self.saved_form())

    @property
    def traits(self) -> Sequence[Trait]:
        """The main score, and then the further traits."""
        return self.rubric.traits

    @property
    def held_out(self) -> "pd.DataFrame | None":
        """The predictions for graded essays that it did not learn from, as in `predictions.csv`.

        It is None for a scorer that was saved without them, as those of formats 1 and 2 were.
        """
        import pandas as pd  # Scoring does without it.

        if self.predictions is None:
            return None
        return pd.DataFrame({name: self.predictions.column(name) for name in PREDICTION_COLUMNS})

    @property
    def coverage(self) -> float | None:
        """The share of human scores that `low` to `high` is to hold, if there are intervals."""
        return None if self.intervals is None else self.intervals.coverage

    @property
    def needs_prompt(self) -> bool:
        """Whether the model or the scales differ by prompt."""
        return False

    def traits_of(self, prompt: str | None) -> Sequence[Trait]:
        """Give the main score and the further traits, on the scales that this prompt has."""
        return self.rubric.traits_of(prompt or ONLY_PROMPT)

    def results(self, essays: Sequence[Read], output: HeadOutput) -> list[Result]:
        """Make the results of essays as they were read, from the model's output for them."""
        decoded = self.decoder.decode(output, self.traits)
        earn_nothing = [bool(why_no_marks(essay, self.rubric.question)) for essay in essays]
        decoded = decoded.lowest_where(earn_nothing, self.traits)
        flags = map(self.flags_of, essays)
        return list(map(self.result, decoded.score.tolist(), decoded.raw.tolist(), flags))

    def result(
        self, scores: Sequence[float], raws: Sequence[float], flags: tuple[str, ...]
    ) -> Result:
        """Make one essay's result from its decoded scores for each trait, adding intervals."""
        return result_of(self.traits, self.intervals, scores, raws, flags)

    def flags_of(self, essay: Read) -> tuple[str, ...]:
        if not (text := essay.with_repeats):
            return ("empty",)
        earlier = self.flagged.get(int(text_hashes([text])[0]), ()) if self.flagged else ()
        found = self.flagger.flags(text) if self.flagger else ()
        return tuple(dict.fromkeys((*essay.flags, *earlier, *found)))

    def saved_form(self, encoder_of: int | None = None) -> tuple[Description, dict[str, Tensor]]:
        """Give what goes into `scorer.json`, and the tensors of `weights.safetensors`.

        `encoder_of` is the number of an earlier member that has the same encoder.
        """
        about_model, tensors = _saved_model(self.model, encoder_of)
        flags, counts = describe_flagger(self.flagger) if self.flagger else (None, {})
        held_out = None
        if self.predictions is not None:
            held_out, columns = pack_predictions(self.predictions)
            tensors |= as_tensors(HELD_OUT, columns)
        if self.trained_on is not None:
            tensors |= as_tensors(TRAINED_ON, {"hashes": self.trained_on})
        description = Description(
            **about_model,
            format=format_for(self.model),
            made_with=versions() | rounding_of(self.model),
            packages=outside_packages(self.model),
            prompts=list(self.prompts),
            traits=list(self.traits),
            decoder=self.decoder,
            intervals=self.intervals,
            flags=flags,
            held_out=held_out,
            held_out_by=self.held_out_by,
            question=self.rubric.question or None,
            reading=self.reading,
            language=self.language,
            norms=None if self.norms is None else list(self.norms),
            flagged={str(key): flags for key, flags in self.flagged.items()},
        )
        return description, tensors | as_tensors(FLAGS, counts)

    def _screened_results(
        self,
        texts: Sequence[str],
        reads: Sequence[Read],
        output: HeadOutput,
        prepared: Sequence[Any],
    ) -> list[Result]:
        """Make the results, with what the encoder found in each essay as it `prepared` it."""
        results = []
        for text, essay, result in zip(texts, prepared, self.results(reads, output), strict=True):
            compared = comparison.apply(result) if (comparison := comparison_in(essay)) else result
            results.append(screen(text, self.language, ratings_in(essay)).apply(compared))
        return results

    @cached_property
    def _read(self) -> Reader:
        return reader_for(self.reading, self.rubric.question)

    @cached_property
    def _explainer(self) -> "Explainer":
        # It imports encoders that scoring may do without.
        from aes_lightning.scoring.explanations.explainer import Explainer

        if not isinstance(self.model, Network):
            raise InputError(
                f"A scorer of the learner {learner_name(type(self.model))!r} gives scores, but "
                "cannot explain them. That takes a model with an encoder and a head."
            )
        held_out, means = self.predictions, None
        if held_out is not None:
            human = [for_calibration(held_out, name, self.prompts)[1] for name in self.rubric.names]
            means = [float(scores.mean()) for scores in human] if all(map(len, human)) else None
        return Explainer(self.model, self.decoder, self.rubric, self.norms, means, self.language)

    def _learned_prompts(self, prompt: str | Sequence[str] | None, essays: int) -> list[str]:
        """Give each essay's prompt as the scorer spells it, and refuse one that it lacks."""
        if prompt is None:
            only = self.prompts[0] if len(self.prompts) == 1 else ONLY_PROMPT
            return [only] * essays
        named = [str(prompt)] if is_one_prompt(prompt) else prompt_names(prompt, essays)
        learned = {name_key(name): name for name in self.prompts}
        unseen = sorted(name for name in set(named) if name_key(name) not in learned)
        if unseen and list(self.prompts) != [ONLY_PROMPT]:
            known = listed(self.prompts, 10)
            raise InputError(f"This scorer has not learned prompt {unseen[0]!r}, only: {known}.")
        prompts = [learned.get(name_key(name), ONLY_PROMPT) for name in named]
        return [prompts[0]] * essays if is_one_prompt(prompt) else prompts


def result_of(
    traits: Sequence[Trait],
    intervals: Intervals | None,
    scores: Sequence[float],
    raws: Sequence[float],
    flags: tuple[str, ...],
) -> Result:
    """Make one essay's result from its decoded scores for each trait."""
    if "empty" in flags:
        return Result(flags=flags, traits={trait.name: TraitResult() for trait in traits[1:]})
    bounds = intervals.around(scores, raws, traits) if intervals else repeat(())
    main, *others = (
        TraitResult(score, raw, *ends, label=trait.label_of(score))
        for trait, score, raw, ends in zip(traits, scores, raws, bounds, strict=False)
    )
    further = {trait.name: result for trait, result in zip(traits[1:], others, strict=True)}
    return Result(**vars(main), flags=flags, traits=further)


def predictions_of(
    split: str, essays: Sequence[Essay], results: Sequence[Result], traits: Sequence[Trait]
) -> Iterator[Prediction]:
    """Give a row for each trait of each essay in turn."""
    for essay, result in zip(essays, results, strict=True):
        flags, words = " ".join(result.flags), count_words(essay.text)
        for trait, human, given in zip(traits, essay.scores, result.by_trait, strict=True):
            which = essay.id, essay.prompt, split, trait.name
            yield Prediction(
                *which, human, **numbers_of(given), flags=flags, words=words, extras=essay.extras
            )


def _kind_of(model: Model) -> str:
    if isinstance(model, Network):
        return f"the encoder {model.encoder.name} and the head {model.head.name}"
    return f"the learner {learner_name(type(model))}"


def _saved_model(model: Model, encoder_of: int | None) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Give the model's keys of `scorer.json`, and its tensors."""
    if not isinstance(model, Network):
        about: dict[str, Any] = {"learner": learner_name(type(model)), "fitted": model.fitted}
        return about, model.state_dict(prefix=MODEL)
    about = {"head": HeadSettings.of(model.head), "encoder": config_of(model.encoder)}
    about["code"] = describe_code(model)
    if encoder_of is not None:
        return about | {"fitted": {}, "encoder_of": encoder_of}, model.head.state_dict(
            prefix="head."
        )
    return about | {"fitted": model.encoder.fitted}, model.state_dict()
