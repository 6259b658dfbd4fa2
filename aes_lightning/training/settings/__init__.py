"""The schema of a run's settings, and the presets of `conf/` composed without a Hydra run."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[2]
# A wheel has conf/ inside the package, and a checkout has it at the top.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
