"""From an essay's vector to its scores."""

from pydantic import field_validator

from aes_lightning.heads.base import Head, HeadOutput
from aes_lightning.registry import Registry
from aes_lightning.schema import Schema

__all__ = ["HEADS", "Head", "HeadOutput", "HeadSettings"]

HEADS = Registry(
    "head",
    Head,
    {
        "classification": "layers:ClassificationHead",
        "linear": "layers:LinearHead",
        "mixed": "layers:MixedHead",
        "ordinal": "layers:OrdinalHead",
        "regression": "layers:RegressionHead",
    },
)


class HeadSettings(Schema):
    name: str

    @field_validator("name")
    @classmethod
    def _is_known(cls, name: str) -> str:
        return str(HEADS[name].name)
