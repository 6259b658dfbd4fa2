"""What a scorer rewards, from its `scorer.json` alone, so that no model has to be loaded."""

from pathlib import Path

from pydantic import BaseModel

from aes_lightning.core.rubric import Trait
from aes_lightning.evaluation.report.ratings import Reward, Rewards
from aes_lightning.experiments.run_folder import read_json


class _Norms(BaseModel):
    rewards: list[Reward]


class _Saved(BaseModel):
    prompts: list[str] = []
    traits: list[Trait] = []
    norms: list[_Norms] | None = None


def rewards_in(folder: Path) -> list[Rewards]:
    """Of each trait that a linear scorer has. A combined scorer has a folder for each member."""
    members = [read_json(path, _Saved) for path in sorted(folder.rglob("scorer.json"))]
    return [
        Rewards(trait.name, own.prompts if len(members) > 1 else [], norms.rewards)
        for own in members
        for trait, norms in zip(own.traits, own.norms or [], strict=False)
        if norms.rewards
    ]
