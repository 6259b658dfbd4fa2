"""The schema of `conf/`: every key of a run, its values, and whether it affects the run's id."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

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
    SerializeAsAny,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)

from aes_lightning.encoders import checked_config
from aes_lightning.encoders.base import BATCH_TOKENS
from aes_lightning.files import content_hash, expand_home
from aes_lightning.heads import HEADS, HeadSettings
from aes_lightning.intake.corpora import SampleSource
from aes_lightning.intake.corpora.asap import AsapSource, PooledAsapSource
from aes_lightning.intake.sources import Names, TableSource, UserPath
from aes_lightning.registry import Schema, learner_class
from aes_lightning.scoring.decoding import Decoding
from aes_lightning.scoring.saved import DESCRIPTION, scorer_folder
from aes_lightning.text.languages import ENGLISH, language_code
from aes_lightning.text.readings import ReadingName
from aes_lightning.training.settings import CONF

# Where a run trains, logs and finds its files does not affect its result; the files' content does.
_NOT_IN_RUN_ID: dict[str, Any] = {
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
    def _not_in_run_id(self, path: Path, info: SerializationInfo) -> str | None:
        """Leave the path out of a run's id, which dumps no defaults, since a file may move."""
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


class Objective(Schema):
    """The keys of a file in `conf/objective/`. Each learner has a subclass, with its own rules."""

    trains_by_epochs: ClassVar[bool] = False
    """Whether it uses `trainer` and `optimizer`, and is too slow for protocol=cv."""
    takes_prior: ClassVar[bool] = False
    learns_from_pseudo_labels: ClassVar[bool] = False
    """Whether it learns an unseen prompt from that prompt's own essays, and so needs no dev."""

    fit: str
    """The learner's name."""

    def default_decoding(self, recipe: "Recipe") -> Decoding:
        return "rescale"

    def check(self, recipe: "Recipe") -> None:
        """Raise a ValueError if the recipe's other settings do not suit this learner."""
        if recipe.trainer.devices != 1:
            raise ValueError(f"The learner {self.fit} runs in one process, not with trainer=ddp")


def _objective_of(keys: Any) -> Any:
    """Check the keys against the schema of the learner that they name."""
    if not isinstance(keys, dict):
        return keys
    return learner_class(str(keys.get("fit", "")), Objective)(**keys)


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
    """The essays' language. A fit detects one that is not set, except under `reading=plain`."""
    protocol: Literal["holdout", "cv"] = "holdout"
    prior: str = "auto"
    """Where a fit starts: `auto`, `none`, or the folder of a scorer."""
    decode: Decoding | None
    coverage: float = Field(default=0.9, gt=0, lt=1)
    score_test: bool
    embedding: EmbeddingSettings | None = None
    encoder: Annotated[dict[str, Any], AfterValidator(checked_config)]
    """The encoder's `name`, and the keys of its own schema."""
    head: HeadSettings
    objective: Annotated[SerializeAsAny[Objective], BeforeValidator(_objective_of)]
    optimizer: OptimizerSettings | None = None
    trainer: TrainerSettings
    cache_dir: UserPath | None

    @property
    def decoding(self) -> Decoding:
        return self.decode or self.objective.default_decoding(self)

    @property
    def corpus_language(self) -> str:
        """The language that the encoders are told, once a fit has settled `language`."""
        return self.language or ENGLISH

    @property
    def held_out_parts(self) -> tuple[str, ...]:
        """The parts of the split that get predictions."""
        if self.protocol == "cv":
            return ("test",)
        return ("dev", "test") if self.score_test else ("dev",)

    def length_baseline(self) -> Self:
        """Give the preset `length`, to be judged on the same essays as this recipe."""
        objective = _objective_of(yaml.safe_load((CONF / "objective/ridge.yaml").read_bytes()))
        parts = {"encoder": {"name": "length"}, "head": HeadSettings(name="linear")}
        unused = dict.fromkeys(("decode", "embedding", "optimizer"))
        return self.model_copy(update={"model": "length", "objective": objective} | parts | unused)

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if self.decode == "argmax":
            self.require_probabilities("decode=argmax chooses among")
        self.objective.check(self)
        return self

    def require_probabilities(self, use: str) -> None:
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
        is_cross_validated = self.protocol == "cv" and not self.objective.trains_by_epochs
        if is_cross_validated:
            of_holdout = {
                "split=cross_prompt": self.split == "cross_prompt",
                f"fold={self.fold}": self.fold,
                "score_test=false": not self.score_test,
                "dataset.folds": self.dataset.folds,
                "dataset.split": getattr(self.dataset, "split", None),
            }
            if setting := next((name for name, is_set in of_holdout.items() if is_set), None):
                raise ValueError(
                    f"{setting} belongs to protocol=holdout; cv learns from every graded essay"
                )
        takes_prior = is_cross_validated and self.objective.takes_prior
        if self.prior not in ("auto", "none") and not takes_prior:
            raise ValueError("A prior needs protocol=cv, and a model such as ridge or hybrid")
        if self.decode == "thresholds" and self.split == "cross_prompt":
            raise ValueError(
                "decode=thresholds needs the prompt's scores, and cross_prompt has none"
            )
        return self


def affects_run_id(key: str, settings: Settings) -> bool:
    """Say whether overriding this dotted key makes a variant of a preset, with ids of its own.

    The preset, the data and the place in a table are part of the id too, but are named apart.
    """
    group, _, inner = key.partition(".")
    if group in ("model", "dataset", "split", "protocol", *PLACE) or key == "trainer":
        return False
    left_out = _not_in_run_id(settings).get(group, set())
    return left_out is not True and inner not in left_out


def settings_in_run_id(settings: Settings) -> dict[str, Any]:
    """Dump what a run's id depends on. Defaults are left out, so that a new key changes no id."""
    left_out = _not_in_run_id(settings) | dict.fromkeys(PLACE, True)
    dumped = settings.model_dump(mode="json", exclude=left_out, exclude_defaults=True)
    if settings.prior not in ("auto", "none"):
        dumped["prior"] = content_hash(scorer_folder(expand_home(settings.prior)) / DESCRIPTION)
    return dumped


def _not_in_run_id(settings: Settings) -> dict[str, Any]:
    if settings.objective.trains_by_epochs:
        return _NOT_IN_RUN_ID
    return _NOT_IN_RUN_ID | {"trainer": True, "optimizer": True}
