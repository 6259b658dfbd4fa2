"""A trained model, ready to score essays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from aes_lightning.core.essay import ONLY_PROMPT
from aes_lightning.core.results import Result, TraitResult
from aes_lightning.core.rubric import Trait
from aes_lightning.encoders import Corpus, config_of
from aes_lightning.errors import InputError
from aes_lightning.files import expand_home
from aes_lightning.heads import HeadOutput, HeadSettings
from aes_lightning.intake.memory import essay_texts, is_one_prompt, prompt_names
from aes_lightning.scoring.decisions import DEFAULT_MAX_ERROR, PassRule
from aes_lightning.scoring.decoding import Decoder
from aes_lightning.scoring.explanations import Explanation
from aes_lightning.scoring.explanations.norms import TraitNorms
from aes_lightning.scoring.flags.flagger import Flagger, describe_flagger
from aes_lightning.scoring.held_out import HeldOut
from aes_lightning.scoring.intervals import Intervals
from aes_lightning.scoring.model import Network
from aes_lightning.scoring.saved import (
    FLAGS,
    HELD_OUT,
    TRAINED_ON,
    Description,
    as_tensors,
    outside_packages,
    write_scorer,
)
from aes_lightning.text.phrases import listed, name_key
from aes_lightning.text.readings import READINGS, Read, ReadingName
from aes_lightning.text.repeats import text_hashes

if TYPE_CHECKING:
    import pandas as pd

    from aes_lightning.scoring.explanations.explainer import Explainer

# Essays prepared at a time: enough to sort into even batches, few enough to bound memory.
_CHUNK = 1024


@dataclass(frozen=True, eq=False, repr=False)
class Scorer:
    """A trained model, as `aes_lightning.fit` and `aes_lightning.load` give it."""

    network: Network
    traits: Sequence[Trait]
    prompts: Sequence[str]
    decoder: Decoder
    intervals: Intervals | None = None
    flagger: Flagger | None = None
    predictions: HeldOut | None = None
    reading: ReadingName = "plain"
    trained_on: NDArray[np.int64] | None = None
    """A hash of each essay whose score it learned from or was tuned on."""
    flagged: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    """By hash, the flags of essays that the flagger has since learned from, and might pass."""
    norms: Sequence[TraitNorms] | None = None
    """For each trait, what its explanations compare an essay with."""
    language: str | None = None
    """The ISO 639 code of its essays' language. None if it was trained with no regard to that."""

    def score(
        self,
        essays: Iterable[str],
        prompt: str | Sequence[str] | None = None,
        *,
        pass_mark: float | str | None = None,
        max_error: float = DEFAULT_MAX_ERROR,
    ) -> list[Result]:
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

        Examples
        --------
        >>> short, missing = scorer.score(["Build a park.", None])
        >>> short.score < 3, short.flags
        (True, ('too_short',))
        >>> missing.score, missing.flags
        (None, ('empty',))
        """
        texts = essay_texts(essays)
        if prompt is not None:
            self._check_prompts(prompt, len(texts))
        rule = None if pass_mark is None else self.pass_rule(pass_mark, max_error)
        results = []
        for start in range(0, len(texts), _CHUNK):
            essays_read = list(map(READINGS[self.reading], texts[start : start + _CHUNK]))
            prepared = Corpus(()).prepare_all(self.network.encoder, [r.text for r in essays_read])
            own = self.results(essays_read, self.network.predict(prepared))
            for result, read in zip(own, essays_read, strict=True):
                results.append(_decided(replace(result, notes=read.notes), rule))
        return results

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
            One for each essay, in order, with `score`, `raw`, `low`, `high` and `flags` as `score`
            gives them. `base` is a typical graded essay's score. Each of `reasons` has a `name`,
            `points` and `evidence`, and their points and `base` add up to `raw`. Each of
            `sentences` has its `start` and `end` in `text`, and its `points`. `traits` has the same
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
        if prompt is not None:
            self._check_prompts(prompt, len(texts))
        explanations: list[Explanation] = []
        for start in range(0, len(texts), _CHUNK):
            own = texts[start : start + _CHUNK]
            read = list(map(READINGS[self.reading], own))
            explanations += self._explainer.explain(own, read, self.results, self.coverage)
        return explanations

    def pass_rule(self, pass_mark: float | str, max_error: float = DEFAULT_MAX_ERROR) -> PassRule:
        if self.predictions is None:
            raise InputError(
                "This scorer was saved without its held-out predictions, which a pass mark needs. "
                "Train it again, in a new folder."
            )
        main = self.traits[0]
        held_out = self.predictions.for_calibration(main.name, self.prompts)
        return PassRule.fit(*held_out, main.scale, main.score_of(pass_mark), max_error)

    def was_trained_on(self, essays: Iterable[str]) -> list[bool] | None:
        """For each essay, whether its score shaped this scorer. None if the scorer cannot tell."""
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
    def held_out(self) -> "pd.DataFrame | None":
        """Its predictions for graded essays that it did not learn from, as in `predictions.csv`.

        It is None for a scorer that was saved without them, as those of formats 1 and 2 were.
        """
        import pandas as pd  # Scoring does without it.

        return pd.DataFrame(self.predictions.columns) if self.predictions else None

    @property
    def coverage(self) -> float | None:
        """The share of human scores that `low` to `high` is to hold, if there are intervals."""
        return None if self.intervals is None else self.intervals.coverage

    @property
    def needs_prompt(self) -> bool:
        """Whether the model or the scales differ by prompt, as they do after `combine`."""
        return False

    def traits_of(self, prompt: str | None) -> Sequence[Trait]:
        """The main score and the further traits, on the scales that this prompt has."""
        return self.traits

    def results(self, essays: Sequence[Read], output: HeadOutput) -> list[Result]:
        """From essays as they were read, and the network's output for them."""
        decoded = self.decoder.decode(output, self.traits)
        flags = (self._flags(essay.with_repeats) for essay in essays)
        return list(map(self.result, decoded.score.tolist(), decoded.raw.tolist(), flags))

    def result(
        self, scores: Sequence[float], raws: Sequence[float], flags: tuple[str, ...]
    ) -> Result:
        """From one essay's decoded scores for each trait, with their intervals added."""
        if "empty" in flags:
            return Result(flags=flags, traits={t.name: TraitResult() for t in self.traits[1:]})
        bounds = self.intervals.around(scores, raws, self.traits) if self.intervals else repeat(())
        main, *others = (
            TraitResult(score, raw, *own, label=trait.label_of(score))
            for trait, score, raw, own in zip(self.traits, scores, raws, bounds, strict=False)
        )
        further = {trait.name: own for trait, own in zip(self.traits[1:], others, strict=True)}
        return Result(**vars(main), flags=flags, traits=further)

    def saved_form(self) -> tuple[Description, dict[str, Tensor]]:
        """What goes into `scorer.json`, and the tensors of `weights.safetensors`."""
        flags, counts = describe_flagger(self.flagger) if self.flagger else (None, {})
        held_out, columns = self.predictions.packed() if self.predictions else (None, {})
        description = Description(
            packages=outside_packages(self.network),
            prompts=list(self.prompts),
            traits=list(self.traits),
            decoder=self.decoder,
            head=HeadSettings(name=self.network.head.name),
            encoder=config_of(self.network.encoder),
            fitted=self.network.encoder.fitted,
            intervals=self.intervals,
            flags=flags,
            held_out=held_out,
            reading=self.reading,
            language=self.language,
            norms=None if self.norms is None else list(self.norms),
            flagged={str(key): flags for key, flags in self.flagged.items()},
        )
        arrays = as_tensors(FLAGS, counts) | as_tensors(HELD_OUT, columns)
        if self.trained_on is not None:
            arrays |= as_tensors(TRAINED_ON, {"hashes": self.trained_on})
        return description, self.network.state_dict() | arrays

    @cached_property
    def _explainer(self) -> "Explainer":
        # It imports encoders that scoring may do without.
        from aes_lightning.scoring.explanations.explainer import Explainer

        held_out, means = self.predictions, None
        if held_out is not None:
            human = [held_out.for_calibration(t.name, self.prompts)[1] for t in self.traits]
            means = [float(own.mean()) for own in human] if all(map(len, human)) else None
        return Explainer(self.network, self.decoder, self.traits, self.norms, means, self.language)

    def _flags(self, text: str) -> tuple[str, ...]:
        if not text:
            return ("empty",)
        earlier = self.flagged.get(int(text_hashes([text])[0]), ()) if self.flagged else ()
        own = self.flagger.flags(text) if self.flagger else ()
        return tuple(dict.fromkeys((*earlier, *own)))

    def _check_prompts(self, prompt: str | Sequence[str], essays: int) -> None:
        named = [str(prompt)] if is_one_prompt(prompt) else prompt_names(prompt, essays)
        learned = {name_key(name) for name in self.prompts}
        unseen = sorted(name for name in set(named) if name_key(name) not in learned)
        if unseen and list(self.prompts) != [ONLY_PROMPT]:
            known = listed(self.prompts, 10)
            raise InputError(f"This scorer has not learned prompt {unseen[0]!r}, only: {known}.")


def _decided(result: Result, rule: PassRule | None) -> Result:
    if rule is None:
        return result
    if result.raw_for_files is None:
        return replace(result, decision="review")
    # From the rounded score, as the rule was fitted, so that a batch's rounding noise can't tip it.
    p_pass, decision = rule.decide(result.raw_for_files, bool(result.flags))
    return replace(result, p_pass=round(p_pass, 4), decision=decision)
