"""One clear message for each mistake in the settings."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from aes_lightning.errors import InputError
from aes_lightning.settings import CONF

_PLUGINS = ("joblib", "submitit_local", "submitit_slurm", "optuna")
_OWN_FILE = "dataset=table"


@contextmanager
def explaining_config_errors() -> Iterator[None]:
    """Turn Hydra's errors into one message. Its own advice on a misspelt key is to add it."""
    try:
        yield
    except MissingConfigException as error:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        if option in _PLUGINS:
            raise InputError(
                f'{option} comes with the extra `sweep`: pip install ".[sweep]" in a clone.'
            ) from None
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
            raise InputError(_several_values(listed[1], listed[2])) from None
        raise InputError(str(error).splitlines()[0]) from None
    except ValueError as error:
        if "No trials are completed" in str(error):
            raise InputError("Every trial of the search failed.") from None
        raise
    except RuntimeError as error:
        if type(error).__module__.startswith("submitit"):
            cause = " ".join(line.strip() for line in str(error).strip().splitlines()[:3])
            raise InputError(
                f"A job could not start, or ended with no result: {cause}\nOthers may still be "
                "running, and their logs are in .submitit/ in the sweep's folder. Once they have "
                "ended, the same command goes on with what is unfinished."
            ) from None
        raise


def _several_values(key: str, quoted: str) -> str:
    """Double quotes outside are the ones that every shell understands."""
    escaped = re.sub(r"(?<!\\)'", "", quoted)
    typed = escaped.replace("\\'", "'")
    return (
        f"{key}={typed} names several values. Add -m for one run with each, or write "
        f'"{key}=[{quoted if typed != escaped else typed}]" for a list, or '
        f"\"{key}='{escaped}'\" for one value with a comma in it."
    )


def describe_invalid(error: Any, content: dict[str, Any]) -> str:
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
        # The user's own file is the likeliest wish.
        options = " or ".join(sorted(homes[key], key=lambda home: home != _OWN_FILE)[:3])
        options = options.replace(_OWN_FILE, f"{_OWN_FILE} (for a file of your own)")
        return f"The setting {key} is not one of this run's. It comes with {options}."
    alike = [known for known in homes if known.endswith(f".{key}")]
    alike = alike or difflib.get_close_matches(key, homes, n=1)
    return f"There is no setting {key}." + (f" Did you mean {' or '.join(alike)}?" if alike else "")


def _homes_of_keys() -> dict[str, list[str]]:
    """Every key in conf/, with the options that have it."""
    homes = {key: ["every run"] for key in _dotted(OmegaConf.load(CONF / "config.yaml"), "")}
    for path in sorted(CONF.glob("*/*.yaml")):
        group = path.parent.name
        for key in [group, *_dotted(OmegaConf.load(path), f"{group}.")]:
            homes.setdefault(key, []).append(f"{group}={path.stem}")
    return homes


def _dotted(node: Any, prefix: str) -> Iterable[str]:
    for name, value in node.items_ex(resolve=False):
        if isinstance(value, DictConfig):
            yield from _dotted(value, f"{prefix}{name}.")
        elif name != "defaults":
            yield f"{prefix}{name}"
