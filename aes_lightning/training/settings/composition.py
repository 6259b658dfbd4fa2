"""From the command line's overrides, through Hydra, to checked settings or a clear message."""

import difflib
import logging
import re
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.version import VersionBase
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import ValidationError

from aes_lightning.errors import InputError
from aes_lightning.files import expand_home
from aes_lightning.registry import PLUGIN_GROUPS
from aes_lightning.training.settings import CONF
from aes_lightning.training.settings.schema import Settings, affects_run_id

log = logging.getLogger(__name__)

SEARCH_PATH = "hydra.searchpath="
_COMPOSING = threading.Lock()
_FOLDER_KEYS = ("hydra.run.dir", "hydra.sweep.dir")
_PATH_KEYS = (
    *("dataset.path", "dataset.folds", "dataset.traits", "embedding.path"),
    *("cache_dir", "prior", *_FOLDER_KEYS),
)
_COLUMNS = (
    *("sheet", "text", "score", "id", "prompt", "student", "split"),
    *("rater1", "rater2", "groups"),
)
_NAME_KEYS = ("prompt", "language", *(f"dataset.{column}" for column in _COLUMNS))
_HYDRA_SYNTAX = re.compile(r"null|['\"].*|(range|choice|glob|sort|shuffle)\(.*\)")

_PLUGINS = ("joblib", "submitit_local", "submitit_slurm", "optuna")
_USERS_FILE = "dataset=table"


def for_hydra(arguments: Sequence[str]) -> list[str]:
    """Rewrite the arguments as Hydra's grammar needs them."""
    sweeping = "-m" in arguments or "--multirun" in arguments
    return [_rewrite(argument, sweeping) for argument in arguments]


def _rewrite(argument: str, sweeping: bool) -> str:
    key, _, value = argument.partition("=")
    # Hydra takes either `+model=` or `model=`, depending on the defaults list, and never both.
    if key.lstrip("+") == "model":
        return f"model={value}"
    if key.lstrip("+") in _FOLDER_KEYS and (home := re.fullmatch(r"(['\"]?)(~.*)\1", value)):
        # No shell expands it after such a key, and Hydra does not.
        return f"{key}={_quote(str(expand_home(home[2])))}"
    # Unquoted, Hydra takes no comma, equals sign, bracket or accent, and reads 007 as 7.
    is_path, is_name = key.lstrip("+") in _PATH_KEYS, key.lstrip("+") in _NAME_KEYS
    if not (is_path or is_name) or not value or _HYDRA_SYNTAX.fullmatch(value):
        return argument
    if is_name and value[0] == "[" and value[-1] == "]":
        if re.search(r"['\"]|\]\s*,\s*\[", value):
            return argument
        return f"{key}=[{_quote_each(value[1:-1])}]"
    if sweeping and not (is_path and (key.startswith("hydra") or Path(value).exists())):
        return f"{key}={_quote_each(value)}"
    if key == "prompt":
        # With no -m, Hydra's refusal of prompt=1,2 leads to advice, which needs the spaces too.
        return f"{key}=" + re.sub(r"[^,\s]([^,]*[^,\s])?", lambda name: _quote(name[0]), value)
    return f"{key}={_quote(value)}"


def _quote_each(values: str) -> str:
    return ",".join(_quote(value.strip()) for value in values.split(","))


def _quote(value: str) -> str:
    # Backslashes are doubled only before a quote, which is where Hydra undoubles them.
    escaped = re.sub(r"(\\*)('|$)", lambda found: 2 * found[1] + (found[2] and "\\'"), value)
    return f"'{escaped}'"


def with_plugins(arguments: Sequence[str]) -> list[str]:
    """Add an argument that names the `conf/` folder of each package that has plugins."""
    points = (point for group in PLUGIN_GROUPS.values() for point in entry_points(group=group))
    # Finding a top-level package does not import it.
    specs = filter(None, map(find_spec, sorted({p.module.partition(".")[0] for p in points})))
    folders = (Path(p, "conf") for spec in specs for p in spec.submodule_search_locations or ())
    paths = ",".join(_quote(f"file://{folder}") for folder in folders if folder.is_dir())
    if not paths or any(argument.startswith(SEARCH_PATH) for argument in arguments):
        return list(arguments)
    # Hydra needs its overrides side by side, with its flags before or after them all.
    first = next((n for n, word in enumerate(arguments) if re.match(r"[^-].*=", word)), 0)
    return [*arguments[:first], f"{SEARCH_PATH}[{paths}]", *arguments[first:]]


def compose_settings(arguments: Sequence[str]) -> Settings:
    """Compose the settings that a command line would give, with no run started."""
    with explaining_config_errors(), _separate_hydra():
        config = compose("config", with_plugins(for_hydra(arguments)), return_hydra_config=True)
    return settings_from(config, config.hydra)


@contextmanager
def _separate_hydra() -> Iterator[None]:
    """Set aside the process's one Hydra, which the calling program may be using."""
    with _COMPOSING:
        theirs, their_version = GlobalHydra.instance().hydra, VersionBase.instance().version_base
        GlobalHydra.instance().clear()
        try:
            with initialize_config_dir(str(CONF), version_base="1.3"):
                yield
        finally:
            GlobalHydra.instance().hydra = theirs
            VersionBase.instance().version_base = their_version


def settings_from(config: DictConfig, hydra: Any) -> Settings:
    """Check a job's config. `hydra` is the job's Hydra node, which knows how it was chosen."""
    with explaining_config_errors():
        job = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        content: Any = OmegaConf.to_container(job, resolve=True, throw_on_missing=True)
    # Where a key is given twice, the last counts.
    overrides = {o.lstrip("+").partition("=")[0]: o.lstrip("+") for o in hydra.overrides.task}
    if labels := overrides.keys() & {"variant", "pretrained_model"}:
        raise InputError(f"{min(labels)} labels a run's results, and follows from its settings.")
    _hold_for_any_language(content, overrides.keys())
    try:
        settings = Settings(**{"model": hydra.runtime.choices.model} | content)
    except ValidationError as error:
        raise InputError(describe_invalid(error.errors()[0], content)) from None
    if settings.protocol == "cv" and settings.objective.trains_by_epochs:
        log.warning(
            f"{settings.model} is too slow to cross-validate, so some of the graded essays are "
            "held out to tune and test it."
        )
        settings = settings.model_copy(update={"protocol": "holdout", "score_ungraded": True})
        overrides.pop("protocol", None)
    keys = (key for key in overrides if affects_run_id(key, settings) and key not in _PATH_KEYS)
    variant = " ".join(sorted(overrides[key] for key in keys))
    return settings.model_copy(update={"variant": variant})


def _hold_for_any_language(content: dict[str, Any], overridden: Collection[str]) -> None:
    """Keep a frozen model that the user names, and give their layers to the multilingual one."""
    for path, _, key in (dotted.rpartition(".") for dotted in overridden):
        node: Any = content
        for name in path.split("."):
            node = node.get(name) if isinstance(node, dict) else None
        is_set = any(other.startswith(f"{path}.multilingual") for other in overridden)
        if isinstance(node, dict) and node.get("multilingual") and not is_set:
            if key == "layers":
                node["multilingual"]["layers"] = node.get("layers")
            elif key == "model" or (key == "revision" and node.get("revision")):
                node["multilingual"] = None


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
    """Advise on a value with a comma, in the double quotes that every shell understands."""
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
    if len(names) > 1 and isinstance(group, dict) and names[1] == group.get("name"):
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
        options = " or ".join(sorted(homes[key], key=lambda home: home != _USERS_FILE)[:3])
        options = options.replace(_USERS_FILE, f"{_USERS_FILE} (for a file of your own)")
        return f"The setting {key} is not one of this run's. It comes with {options}."
    alike = [known for known in homes if known.endswith(f".{key}")]
    alike = alike or difflib.get_close_matches(key, homes, n=1)
    return f"There is no setting {key}." + (f" Did you mean {' or '.join(alike)}?" if alike else "")


def _homes_of_keys() -> dict[str, list[str]]:
    """List every key in conf/, with the options that have it."""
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
