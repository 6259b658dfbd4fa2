"""Nguyen and Dery's task: ASAP's sets 1 to 6 as one, with their raw scores on one scale."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from aes_lightning.data.corpora.asap import read_asap
from aes_lightning.data.essays import Dataset
from aes_lightning.data.source import Source, UserPath
from aes_lightning.errors import InputError
from aes_lightning.scale import ScoreScale

POOLED_PROMPTS = tuple("123456")
_SCALES = dict.fromkeys(POOLED_PROMPTS, (ScoreScale(0, 12),))


class PooledAsapSource(Source):
    name: Literal["asap_pooled"]
    path: UserPath | None = None
    dev_fraction: float = Field(default=0.18, gt=0, lt=1)
    test_fraction: float = Field(default=0.1, gt=0, lt=1)

    def read(self) -> Dataset:
        if self.path is None:
            raise InputError(
                "dataset=asap_pooled needs dataset.path=FILE, which is ASAP's "
                "training_set_rel3.tsv."
            )
        whole = read_asap(self.path)
        essays = [essay for essay in whole.essays if essay.prompt in _SCALES]
        return replace(whole, source=f"sets 1 to 6 of {self.path}", essays=essays, scales=_SCALES)
