"""From an essay's vector to its scores."""

from aes_lightning.heads.base import Head
from aes_lightning.heads.classification import ClassificationHead
from aes_lightning.heads.linear import LinearHead
from aes_lightning.heads.mixed import MixedHead
from aes_lightning.heads.regression import RegressionHead

HEADS: dict[str, type[Head]] = {
    head.name: head for head in (RegressionHead, ClassificationHead, MixedHead, LinearHead)
}
