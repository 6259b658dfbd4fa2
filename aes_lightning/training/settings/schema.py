"""The schema of `conf/`: every key of a run, and its values."""

import functools
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializationInfo,
    SerializeAsAny,
    Tag,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)

from aes_lightning.core.rubric import NO_QUESTION, Question
from aes_lightning.encoders import ENCODERS, checked_config, configs_named
from aes_lightning.encoders.base import BATCH_TOKENS
from aes_lightning.files import content_hash
from aes_lightning.heads import HEADS, HeadSettings
from aes_lightning.intake.corpora import SampleSource
from aes_lightning.intake.corpora.asap import AsapSource, PooledAsapSource
from aes_lightning.intake.corpora.plugins import CORPORA, PluginSource
from aes_lightning.intake.sources import Names, TableSource, UserPath
from aes_lightning.registry import Schema, learner_class
from aes_lightning.scoring.decoding import Decoding
from aes_lightning.text.languages import ENGLISH, language_code
from aes_lightning.text.readings import Reader, ReadingName, reader_for
from aes_lightning.training.settings import CONF
from aes_lightning.training.settings.parts import (
    TARGET,
    Part,
    check_keywords,
    checked_part,
    with_names,
    without_targets,
)

# The keys of `dataset` that do not say where essays are.
SPLIT_KEYS = ("scale", "scales", "zeros", "dev_fraction", "test_fraction", "split_seed")
_HAVE_CODE_OR_FILES = ("callbacks", "loggers", "imports", "embedding")

_BY_PHASES = "trainer.max_epochs and trainer.patience say when a phase ends"
_BY_DEVICES = "trainer= chooses the devices of one machine, and how they share the work"
_BY_THE_FOLDER = "a run keeps its own checkpoint and files in its folder"
_BY_THE_DATA = "each epoch's batches are drawn anew, and shared out with no repeats"
_SCORED_WHOLE = "test is scored once and whole, after training"
# The Trainer's arguments that a fit cannot pass on, each with the reason.
_NOT_FOR_THE_TRAINER = {
    "callbacks": "add each as +callbacks.NAME._target_=CLASS",
    "logger": "add each as +loggers.NAME._target_=CLASS",
    **dict.fromkeys(("min_epochs", "min_steps"), _BY_PHASES),
    **dict.fromkeys(("strategy", "num_nodes", "plugins"), _BY_DEVICES),
    **dict.fromkeys(("enable_checkpointing", "default_root_dir", "model_registry"), _BY_THE_FOLDER),
    **dict.fromkeys(("reload_dataloaders_every_n_epochs", "use_distributed_sampler"), _BY_THE_DATA),
    **dict.fromkeys(("limit_test_batches", "limit_predict_batches"), _SCORED_WHOLE),
    "check_val_every_n_epoch": "every epoch is judged on dev",
    "barebones": "it would turn off the logging by which an epoch is chosen",
}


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
    reward: Part | None = None
    """In place of QWK."""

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
    """Any further keys are an optimiser's `_target_`, which is otherwise Adam, and its keywords."""

    model_config = ConfigDict(extra="allow")

    lr: PositiveFloat
    weight_decay: NonNegativeFloat
    batch_size: PositiveInt
    batch_tokens: PositiveInt = BATCH_TOKENS
    length_noise: float = Field(ge=0, lt=1)
    gradient_clip: NonNegativeFloat
    average: bool = False
    decay_biases: bool = True
    layer_decay: float = Field(default=1, gt=0, le=1)

    @property
    def part(self) -> dict[str, Any]:
        return {TARGET: "torch.optim.Adam"} | (self.model_extra or {})

    @model_validator(mode="after")
    def _suits_the_optimizer(self) -> Self:
        checked_part(self.part, type(self).model_fields)
        return self


class TrainerSettings(Schema):
    """Any further keys are arguments of Lightning's Trainer."""

    model_config = ConfigDict(extra="allow")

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
    jobs_per_gpu: PositiveInt = 1

    @model_validator(mode="after")
    def _suits_the_trainer(self) -> Self:
        for key in self.model_extra or ():
            if key in _NOT_FOR_THE_TRAINER:
                raise ValueError(f"{key} cannot be set here: {_NOT_FOR_THE_TRAINER[key]}")
        if self.model_extra:
            from pytorch_lightning import Trainer  # Slow to import.

            check_keywords(Trainer, self.model_extra, type(self).model_fields)
        return self


def _checked_scheduler(part: dict[str, Any]) -> dict[str, Any]:
    if part.get("interval", "step") not in ("step", "epoch"):
        raise ValueError("its interval is step or epoch")
    return checked_part(part, ["interval"])


class CsvLogger(Schema):
    name: Literal["csv"]


class WandbLogger(Schema):
    name: Literal["wandb"]
    project: str
    entity: str | None
    group: str | None
    offline: bool


def _unless_auto(cache_dir: Any) -> Any:
    """Leave the default cache to the command, which knows where its runs go."""
    return None if cache_dir == "auto" else cache_dir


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
    scheduler: Annotated[dict[str, Any], AfterValidator(_checked_scheduler)] | None = None
    trainer: TrainerSettings
    callbacks: dict[str, Part] = Field(default_factory=dict)
    loggers: dict[str, Part] = Field(default_factory=dict)
    imports: list[str] = Field(default_factory=list)
    """The modules that define an encoder, head or corpus that was given by `_target_`."""
    cache_dir: Annotated[UserPath | None, BeforeValidator(_unless_auto)]
    question: Question = Field(default=NO_QUESTION, exclude=True)
    """No setting: a fit takes it from its task's rubric, as it settles the language."""

    @model_validator(mode="before")
    @classmethod
    def _with_names_for_targets(cls, keys: dict[str, Any]) -> dict[str, Any]:
        imports = list(keys.get("imports", ()))
        for module in imports:
            import_module(module)
        registries = {"encoder": ENCODERS, "head": HEADS, "dataset": CORPORA}
        named = {k: with_names(keys[k], registries[k], imports) for k in keys if k in registries}
        return keys | named | {"imports": imports}

    @property
    def decoding(self) -> Decoding:
        return self.decode or self.objective.default_decoding(self)

    def reader(self) -> Reader:
        """Make a reader for one fit, which reads each essay only once."""
        return functools.cache(reader_for(self.reading, self.question))

    def for_question(self, question: Question) -> Self:
        """Give the recipe a question, and a linear model the part that reads its answers.

        Only one that has a pretrained model already gets the entailment model too.
        """
        encoder = self.encoder
        if encoder["name"] == "concat":
            parts = dict(encoder["parts"])
            if not question.has_answer:
                parts = {key: part for key, part in parts.items() if part["name"] != "meaning"}
            elif self.objective.takes_prior and not any(configs_named("meaning", encoder)):
                meaning = yaml.safe_load((CONF / "encoder/meaning.yaml").read_bytes())
                if not any(configs_named("frozen", encoder)):
                    meaning["entailment"] = None
                parts["meaning"] = checked_config(meaning)
            encoder = encoder | {"parts": parts}
        return self.model_copy(update={"question": question, "encoder": encoder})

    @property
    def corpus_language(self) -> str:
        """The language that the encoders are told, once a fit has settled `language`."""
        return self.language or ENGLISH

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
        of_lightning = [key for key in ("scheduler", "callbacks", "loggers") if getattr(self, key)]
        of_lightning += [f"trainer.{key}" for key in self.trainer.model_extra or ()]
        if of_lightning and not self.objective.trains_by_epochs:
            raise ValueError(
                f"{self.model} is fitted without Lightning's Trainer, so it has no use for "
                f"{of_lightning[0]}"
            )
        return self

    def require_probabilities(self, use: str) -> None:
        if not HEADS[self.head.name].has_probabilities:
            raise ValueError(
                f"{use} the scores' probabilities, and head={self.head.name} gives none. "
                "head=mixed and head=classification do; objective=plain needs none"
            )


def _kind_of_source(source: Any) -> str:
    name = source.get("name") if isinstance(source, dict) else source.name
    return name if name in ("sample", "asap", "asap_pooled", "table") else "plugin"


class Settings(Recipe):
    """A whole run: a recipe, the essays that it is fitted on, and where its figures are logged."""

    pretrained_model: str | None = None
    """The preset that an RL run is, up to its RL phase."""
    label: str | None = None
    """What tables call its row."""
    dataset: Annotated[
        Annotated[SampleSource, Tag("sample")]
        | Annotated[AsapSource, Tag("asap")]
        | Annotated[PooledAsapSource, Tag("asap_pooled")]
        | Annotated[TableSource, Tag("table")]
        | Annotated[PluginSource, Tag("plugin")],
        Discriminator(_kind_of_source),
    ]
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


def without_code(dumped: dict[str, Any]) -> dict[str, Any]:
    """Take out of dumped settings all that names code to import, or a file to read."""
    kept = {key: value for key, value in dumped.items() if key not in _HAVE_CODE_OR_FILES}
    dataset = {
        key: value for key, value in kept["dataset"].items() if key in ("score", *SPLIT_KEYS)
    }
    kept |= {"dataset": dataset | {"name": "table"}, "logger": {"name": "csv"}, "cache_dir": None}
    kept["trainer"] = {key: kept["trainer"][key] for key in TrainerSettings.model_fields}
    return dict(without_targets(kept))
