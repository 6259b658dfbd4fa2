"""From an essay's vector to its scores."""

from pydantic import field_validator

from aes_lightning.heads.base import Head
from aes_lightning.heads.classification import ClassificationHead
from aes_lightning.heads.linear import LinearHead
from aes_lightning.heads.mixed import MixedHead
from aes_lightning.heads.ordinal import OrdinalHead
from aes_lightning.heads.regression import RegressionHead
from aes_lightning.schema import Schema

HEADS: dict[str, type[Head]] = {
    head.name: head
    for head in (RegressionHead, ClassificationHead, MixedHead, OrdinalHead, LinearHead)
}


class HeadSettings(Schema):
    name: str

    @field_validator("name")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in HEADS:
            raise ValueError(f"the heads are {', '.join(HEADS)}")
        return name
