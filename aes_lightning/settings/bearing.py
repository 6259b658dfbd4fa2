"""Which settings bear on a run's result, and so on its identity."""

from typing import Any

from aes_lightning.files import content_hash, expand_home
from aes_lightning.scoring.saved import DESCRIPTION, scorer_folder
from aes_lightning.settings.schema import RidgeObjective, Settings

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
