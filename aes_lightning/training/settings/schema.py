"""The schema of `conf/`: every key of a run, its values, and whether it affects the run's id."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializationInfo,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)

from aes_lightning.encoders import checked_config
from aes_lightning.encoders.base import BATCH_TOKENS
from aes_lightning.files import content_hash, expand_home
from aes_lightning.heads import HEADS, HeadSettings
from aes_lightning.intake.corpora.asap import AsapSource, PooledAsapSource
from aes_lightning.intake.corpora.sample import SampleSource
from aes_lightning.intake.sources import Names, TableSource, UserPath
from aes_lightning.schema import Schema
from aes_lightning.scoring.decoding import Decoding
from aes_lightning.scoring.saved import DESCRIPTION, scorer_folder
from aes_lightning.text.languages import ENGLISH, language_code
from aes_lightning.text.readings import ReadingName
from aes_lightning.training.settings import CONF

# Where a run trains, logs and finds its files has no bearing on its result; the files' content has.
_NO_BEARING: dict[str, Any] = {
    "variant": True,
    "pretrained_model": True,
    "dataset": {"path", "more_paths", "grades", "folds", "traits"},
    "trainer": {"accelerator", "devices", "keep_checkpoint"},
    "logger": True,
    "cache_dir": True,
}
# These place a run within a row of a table.
PLACE = ("prompt", "fold", "seed")


class Embedding(Schema):
    name: str
    size: PositiveInt
    min_count: PositiveInt
    trainable: bool


class Word2VecEmbedding(Embedding):
    name: Literal["word2vec"]
    window: PositiveInt
    epochs: PositiveInt
    text: Literal["train", "all"]


class RandomEmbedding(Embedding):
    name: Literal["random"]


class FileEmbedding(Embedding):
    name: Literal["file"]
    path: UserPath
    content: str = Field(default="", validate_default=True)
    """The file's hash, which is filled in."""

    @field_validator("path", mode="before")
    @classmethod
    def _is_given(cls, path: Any) -> Any:
        if path is None:
            raise ValueError("embedding=file needs embedding.path=FILE")
        return path

    @field_validator("path")
    @classmethod
    def _can_be_read(cls, path: Path) -> Path:
        content_hash(path)
        return path

    @field_validator("content")
    @classmethod
    def _of_the_file(cls, _: str, info: ValidationInfo) -> str:
        return content_hash(info.data["path"]) if "path" in info.data else ""

    @field_serializer("path")
    def _has_no_bearing(self, path: Path, info: SerializationInfo) -> str | None:
        """A run's identity is its settings without defaults, and a file may move."""
        return None if info.exclude_defaults else str(path)


class GensimEmbedding(Embedding):
    name: Literal["gensim"]
    model: str = Field(pattern=r"^\w[\w.-]*$")


EmbeddingSettings = Annotated[
    Word2VecEmbedding | RandomEmbedding | FileEmbedding | GensimEmbedding,
    Field(discriminator="name"),
]


class ReinforceSettings(Schema):
    weight: NonNegativeFloat
    cross_entropy: NonNegativeFloat
    penalty: NonNegativeFloat
    estimator: Literal["baseline", "plain"]
    pack_size: int = Field(ge=2)
    packs: PositiveInt
    lr: PositiveFloat
    max_epochs: PositiveInt | None
    patience: PositiveInt

    @property
    def loss_weights(self) -> dict[str, float]:
        return {"rl": self.weight, "cross_entropy": self.cross_entropy, "penalty": self.penalty}


class GradientObjective(Schema):
    fit: Literal["gradient"]
    mse: NonNegativeFloat
    cross_entropy: NonNegativeFloat
    penalty: NonNegativeFloat
    rl: ReinforceSettings | None = None

    @property
    def loss_weights(self) -> dict[str, float]:
        return {"mse": self.mse, "cross_entropy": self.cross_entropy, "penalty": self.penalty}


class RidgeObjective(Schema):
    fit: Literal["closed_form"]
    penalties: list[PositiveFloat] = Field(min_length=1)
    signs: bool | None = None


class OptimizerSettings(Schema):
    lr: PositiveFloat
    weight_decay: NonNegativeFloat
    batch_size: PositiveInt
    batch_tokens: PositiveInt = BATCH_TOKENS
    length_noise: float = Field(ge=0, lt=1)
    gradient_clip: NonNegativeFloat
    average: bool = False


class TrainerSettings(Schema):
    accelerator: Literal["auto", "cpu", "gpu"]
    devices: PositiveInt | Literal["auto"]
    precision: Annotated[
        Literal["auto", "32-true", "bf16-mixed", "16-mixed"],
        BeforeValidator(lambda value: "32-true" if value == 32 else value),
    ]
    max_epochs: PositiveInt
    patience: PositiveInt
    watch_loss: bool = False
    keep_checkpoint: bool


class CsvLogger(Schema):
    name: Literal["csv"]


class WandbLogger(Schema):
    name: Literal["wandb"]
    project: str
    entity: str | None
    group: str | None
    offline: bool


class Recipe(Schema):
    """How to fit a scorer, whatever the essays are."""

    model: str
    variant: str = ""
    """The overrides that make this run differ from its preset."""
    seed: int = Field(ge=0, lt=2**32)
    reading: ReadingName = "plain"
    language: Annotated[str, AfterValidator(language_code)] | None = None
    """A fit detects one that is not set, except under `reading=plain`."""
    protocol: Literal["holdout", "cv"] = "holdout"
    prior: str = "auto"
    """`auto`, `none`, or the folder of a scorer."""
    decode: Decoding | None
    coverage: float = Field(default=0.9, gt=0, lt=1)
    score_test: bool
    embedding: EmbeddingSettings | None = None
    encoder: Annotated[dict[str, Any], AfterValidator(checked_config)]
    """`name`, and the keys of that encoder's own schema."""
    head: HeadSettings
    objective: GradientObjective | RidgeObjective = Field(discriminator="fit")
    optimizer: OptimizerSettings | None = None
    trainer: TrainerSettings
    cache_dir: UserPath | None

    @property
    def decoding(self) -> Decoding:
        if self.decode is not None:
            return self.decode
        if isinstance(self.objective, RidgeObjective):
            return "rescale"
        return "argmax" if HEADS[self.head.name].has_probabilities else "expected"

    @property
    def corpus_language(self) -> str:
        """What the encoders are told, once a fit has settled `language`."""
        return self.language or ENGLISH

    @property
    def keeps_signs(self) -> bool:
        """By default true, except under `reading=plain`: that is the first release's method."""
        asked = self.objective.signs if isinstance(self.objective, RidgeObjective) else False
        return self.reading != "plain" if asked is None else asked

    @property
    def gradient_descent(self) -> tuple[GradientObjective, OptimizerSettings]:
        """The two groups of a run that trains by gradient descent."""
        assert isinstance(self.objective, GradientObjective)
        assert self.optimizer is not None
        return self.objective, self.optimizer

    def length_baseline(self) -> Self:
        """Give the preset `length`, to be judged on the same essays as this recipe."""
        objective = RidgeObjective(**yaml.safe_load((CONF / "objective/ridge.yaml").read_bytes()))
        parts = {"encoder": {"name": "length"}, "head": HeadSettings(name="linear")}
        unused = dict.fromkeys(("decode", "embedding", "optimizer"))
        return self.model_copy(update={"model": "length", "objective": objective} | parts | unused)

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if self.decode == "argmax":
            self._require_probabilities("decode=argmax chooses among")
        if isinstance(self.objective, GradientObjective):
            self._check_losses(self.objective)
        elif self.head.name != "linear":
            raise ValueError(f"objective=ridge fits head=linear, not head={self.head.name}")
        elif self.trainer.devices != 1:
            raise ValueError("objective=ridge runs in one process on the CPU, not with trainer=ddp")
        return self

    def _check_losses(self, objective: GradientObjective) -> None:
        if self.optimizer is None:
            raise ValueError("This objective trains by gradient descent: add optimizer=adam")
        if objective.rl is not None:
            self._require_probabilities("RL samples its actions from")
        if objective.penalty:
            self._require_probabilities("The penalty is weighted by")
        has_probabilities = HEADS[self.head.name].has_probabilities
        weight = objective.cross_entropy + objective.penalty if has_probabilities else objective.mse
        if not weight or (objective.rl and not any(objective.rl.loss_weights.values())):
            raise ValueError(f"Every loss that trains head={self.head.name} has the weight 0")

    def _require_probabilities(self, use: str) -> None:
        if not HEADS[self.head.name].has_probabilities:
            raise ValueError(
                f"{use} the scores' probabilities, and head={self.head.name} gives none. "
                "head=mixed and head=classification do; objective=plain needs none"
            )


class Settings(Recipe):
    """A whole run: a recipe, the essays that it is fitted on, and where its figures are logged."""

    pretrained_model: str | None = None
    """The preset that an RL run is, up to its RL phase."""
    dataset: SampleSource | AsapSource | PooledAsapSource | TableSource = Field(
        discriminator="name"
    )
    prompt: Names | None
    split: Literal["folds", "cross_prompt"]
    fold: NonNegativeInt
    train_fraction: float = Field(gt=0, le=1)
    score_ungraded: bool = False
    logger: CsvLogger | WandbLogger = Field(discriminator="name")

    @model_validator(mode="after")
    def _suits_the_split(self) -> Self:
        if self.protocol == "cv" and isinstance(self.objective, RidgeObjective):
            of_holdout = {
                "split=cross_prompt": self.split == "cross_prompt",
                f"fold={self.fold}": self.fold,
                "score_test=false": not self.score_test,
                "dataset.folds": self.dataset.folds,
                "dataset.split": getattr(self.dataset, "split", None),
            }
            for setting in filter(of_holdout.get, of_holdout):
                raise ValueError(
                    f"{setting} belongs to protocol=holdout; cv learns from every graded essay"
                )
        elif self.prior not in ("auto", "none"):
            raise ValueError("A prior needs protocol=cv, and a model such as ridge or hybrid")
        if self.decode == "thresholds" and self.split == "cross_prompt":
            raise ValueError(
                "decode=thresholds needs the prompt's scores, and cross_prompt has none"
            )
        return self


def _without_bearing(settings: Settings) -> dict[str, Any]:
    closed_form = isinstance(settings.objective, RidgeObjective)
    return _NO_BEARING | ({"trainer": True, "optimizer": True} if closed_form else {})


def has_bearing(key: str, settings: Settings) -> bool:
    """Whether overriding this dotted key makes a variant of a preset."""
    group, _, inner = key.partition(".")
    if group in ("model", "dataset", "split", "protocol", *PLACE) or key == "trainer":
        return False
    without = _without_bearing(settings).get(group, set())
    return without is not True and inner not in without


def bearing_settings(settings: Settings) -> dict[str, Any]:
    """Without the schema's defaults, so that a key added in a later release changes no identity."""
    left_out = _without_bearing(settings) | dict.fromkeys(PLACE, True)
    bearing = settings.model_dump(mode="json", exclude=left_out, exclude_defaults=True)
    if settings.prior not in ("auto", "none"):
        bearing["prior"] = content_hash(scorer_folder(expand_home(settings.prior)) / DESCRIPTION)
    return bearing
