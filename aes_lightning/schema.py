"""The base of every group of settings."""

from pydantic import BaseModel, ConfigDict


class Schema(BaseModel):
    """Settings that refuse an unknown key. Hydra reads `prompt=3` as a number; we mean a name."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )
