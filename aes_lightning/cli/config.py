"""From the command line's overrides, through Hydra, to checked settings."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import ValidationError

from aes_lightning.errors import InputError
from aes_lightning.training.identity import has_bearing
from aes_lightning.training.settings import Settings

_PACKAGE = Path(__file__).parents[1]
# A wheel has conf/ inside the package, and a checkout has it at the top.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"

_PATH_KEYS = ("dataset.path", "dataset.folds", "cache_dir", "hydra.run.dir", "hydra.sweep.dir")


def for_hydra(arguments: Sequence[str]) -> list[str]:
    """The arguments as Hydra's grammar needs them."""
    sweeping = "-m" in arguments or "--multirun" in arguments
    return [_rewrite(argument, sweeping) for argument in arguments]


def _rewrite(argument: str, sweeping: bool) -> str:
    key, _, value = argument.partition("=")
    # Hydra takes either `+model=` or `model=`, depending on the defaults list, and never both.
    if key.lstrip("+") == "model":
        return f"model={value}"
    # Unquoted, a path may hold no comma, equals sign, bracket or accent.
    is_plain = value not in ("", "null") and not value.startswith(("'", '"'))
    is_sweep = (
        sweeping and "," in value and not key.startswith("hydra") and not Path(value).exists()
    )
    if key.lstrip("+") in _PATH_KEYS and is_plain and not is_sweep:
        escaped = re.sub(r"(\\*)('|$)", lambda m: 2 * m[1] + (m[2] and "\\'"), value)
        return f"{key}='{escaped}'"
    return argument


def compose_settings(arguments: Sequence[str]) -> Settings:
    """The settings that a command line would give, with no run started."""
    with explaining_config_errors(), initialize_config_dir(str(CONF), version_base="1.3"):
        config = compose("config", for_hydra(arguments), return_hydra_config=True)
    return settings_from(config, config.hydra)


def settings_from(config: DictConfig, hydra: Any) -> Settings:
    """Check a job's config. `hydra` is the job's Hydra node, which knows how it was chosen."""
    with explaining_config_errors():
        own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        content: Any = OmegaConf.to_container(own, resolve=True, throw_on_missing=True)
    overrides = (override.lstrip("+") for override in hydra.overrides.task)
    variant = " ".join(sorted(o for o in overrides if has_bearing(o.partition("=")[0])))
    try:
        return Settings(**{"model": hydra.runtime.choices.model, "variant": variant} | content)
    except ValidationError as error:
        raise InputError(_describe(error.errors()[0], content)) from None


@contextmanager
def explaining_config_errors() -> Iterator[None]:
    """Turn Hydra's errors into one message. Its own advice on a misspelt key is to add it."""
    try:
        yield
    except MissingConfigException as error:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        choices = ", ".join(error.options or [])
        raise InputError(f"There is no {group} {option!r}. Choose from: {choices}.") from None
    except OverrideParseException as error:
        raise InputError(
            f"Cannot read {error.override!r}. A setting is key=value; put a value with special "
            "characters in quotes, as in \"key='a (b)'\"."
        ) from None
    except (HydraException, OmegaConfBaseException) as error:
        if unknown := re.search(r"Could not override '(.+?)'", str(error)):
            raise InputError(_unknown_key(unknown[1])) from None
        if listed := re.search(r"Ambiguous value for argument '(.+?)=(.+)'", str(error)):
            raise InputError(
                f"{listed[1]}={listed[2]} names several values. Add -m for one run with each, or "
                f"write '{listed[1]}=[{listed[2]}]' for a list."
            ) from None
        raise InputError(str(error).splitlines()[0]) from None


def _describe(error: Any, content: dict[str, Any]) -> str:
    names = [name for name in error["loc"] if isinstance(name, str)]
    # Pydantic puts a group's chosen option in the path, as in dataset.asap.path.
    group = content.get(names[0]) if names else None
    if (
        len(names) > 1
        and isinstance(group, dict)
        and names[1] == group.get("name", group.get("fit"))
    ):
        del names[1]
    key, cause = ".".join(names), error["msg"].removeprefix("Value error, ").rstrip(".")
    if error["type"] == "extra_forbidden":
        return _unknown_key(key)
    if error["type"] == "missing" or isinstance(error["input"], dict):
        return f"{key}: {cause}." if key else f"{cause}."
    return f"{key}={error['input']}: {cause[0].lower()}{cause[1:]}."


def _unknown_key(key: str) -> str:
    homes = _homes_of_keys()
    if key in homes:
        return f"The setting {key} is not one of this run's. It comes with {homes[key]}."
    alike = [known for known in homes if known.endswith(f".{key}")]
    alike = alike or difflib.get_close_matches(key, homes, n=1)
    return f"There is no setting {key}." + (f" Did you mean {' or '.join(alike)}?" if alike else "")


def _homes_of_keys() -> dict[str, str]:
    """Every key in conf/, with an option that has it."""
    homes = dict.fromkeys(_dotted(OmegaConf.load(CONF / "config.yaml"), ""), "every run")
    for path in sorted(CONF.glob("*/*.yaml")):
        group = path.parent.name
        for key in [group, *_dotted(OmegaConf.load(path), f"{group}.")]:
            homes.setdefault(key, f"{group}={path.stem}")
    return homes


def _dotted(node: Any, prefix: str) -> Iterable[str]:
    for name, value in node.items_ex(resolve=False):
        if isinstance(value, DictConfig):
            yield from _dotted(value, f"{prefix}{name}.")
        elif name != "defaults":
            yield f"{prefix}{name}"
