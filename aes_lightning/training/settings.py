"""The schema of `conf/`: every key of a run, with the values that it may take."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from aes_lightning.data.asap import AsapSource
from aes_lightning.data.sample import SampleSource
from aes_lightning.data.source import Names, UserPath
from aes_lightning.encoders import encoder_class
from aes_lightning.heads import HEADS
from aes_lightning.schema import Schema
from aes_lightning.scoring.decoding import Decoding


class EmbeddingSettings(Schema):
    name: Literal["word2vec"]
    size: PositiveInt
    window: PositiveInt
    min_count: PositiveInt
    epochs: PositiveInt
    text: Literal["train", "all"]
    trainable: bool


class HeadSettings(Schema):
    name: str

    @field_validator("name")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in HEADS:
            raise ValueError(f"the heads are {', '.join(HEADS)}")
        return name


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


class ObjectiveSettings(Schema):
    mse: NonNegativeFloat
    cross_entropy: NonNegativeFloat
    penalty: NonNegativeFloat
    rl: ReinforceSettings | None = None

    @property
    def loss_weights(self) -> dict[str, float]:
        return {"mse": self.mse, "cross_entropy": self.cross_entropy, "penalty": self.penalty}


class OptimizerSettings(Schema):
    lr: PositiveFloat
    weight_decay: NonNegativeFloat
    batch_size: PositiveInt
    length_noise: float = Field(ge=0, lt=1)
    gradient_clip: NonNegativeFloat


class TrainerSettings(Schema):
    accelerator: Literal["auto", "cpu", "gpu"]
    devices: Literal[1]
    precision: Annotated[
        Literal["auto", "32-true", "bf16-mixed", "16-mixed"],
        BeforeValidator(lambda value: "32-true" if value == 32 else value),
    ]
    max_epochs: PositiveInt
    patience: PositiveInt


class LoggerSettings(Schema):
    name: Literal["csv"]


class Settings(Schema):
    model: str
    variant: str = ""
    """The overrides that make this run differ from its preset."""
    pretrained_model: str | None = None
    """The preset that an RL run is, up to its RL phase."""
    dataset: SampleSource | AsapSource = Field(discriminator="name")
    prompt: Names | None
    split: Literal["folds"]
    fold: NonNegativeInt
    seed: int = Field(ge=0, lt=2**32)
    train_fraction: float = Field(gt=0, le=1)
    decode: Decoding | None
    embedding: EmbeddingSettings
    encoder: dict[str, Any]
    """`name`, and the keys of that encoder's own schema."""
    head: HeadSettings
    objective: ObjectiveSettings
    optimizer: OptimizerSettings
    trainer: TrainerSettings
    logger: LoggerSettings
    cache_dir: UserPath

    @property
    def decoding(self) -> Decoding:
        return self.decode or ("argmax" if HEADS[self.head.name].has_probabilities else "expected")

    @field_validator("encoder")
    @classmethod
    def _fits_the_encoder(cls, encoder: dict[str, Any]) -> dict[str, Any]:
        keys = dict(encoder)
        name = keys.pop("name", "")
        return {"name": name} | encoder_class(name).Settings(**keys).model_dump(mode="json")

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        objective, rl = self.objective, self.objective.rl
        if HEADS[self.head.name].has_probabilities:
            scoring_weights = [objective.cross_entropy, objective.penalty]
        else:
            scoring_weights = [objective.mse]
            needs = {
                "RL samples its actions from": rl is not None,
                "The penalty is weighted by": objective.penalty > 0,
                "decode=argmax chooses among": self.decode == "argmax",
            }
            for use in (use for use, needed in needs.items() if needed):
                raise ValueError(
                    f"{use} the scores' probabilities, and head={self.head.name} gives none. "
                    "Use head=mixed or head=classification, or keep this head with objective=plain"
                )
        if not any(scoring_weights) or (rl and not any(rl.loss_weights.values())):
            raise ValueError(f"Every loss that trains head={self.head.name} has the weight 0")
        return self
