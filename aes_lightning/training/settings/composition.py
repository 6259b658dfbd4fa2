"""From the command line's overrides, through Hydra, to checked settings or a clear message."""

import difflib
import logging
import re
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import entry_points
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.version import VersionBase
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import ValidationError

from aes_lightning.errors import InputError
from aes_lightning.files import expand_home
from aes_lightning.registry import PLUGIN_GROUPS
from aes_lightning.training.settings import CONF
from aes_lightning.training.settings.identity import affects_run_id
from aes_lightning.training.settings.parts import TARGET
from aes_lightning.training.settings.schema import Settings

log = logging.getLogger(__name__)

SEARCH_PATH = "hydra.searchpath="
_COMPOSING = threading.Lock()
_FOLDER_KEYS = ("hydra.run.dir", "hydra.sweep.dir")
_PATH_KEYS = (
    *("dataset.path", "dataset.folds", "dataset.traits", "dataset.rubric", "embedding.path"),
    *("cache_dir", "prior", *_FOLDER_KEYS),
)
_COLUMNS = (
    *("sheet", "text", "score", "id", "prompt", "student", "split"),
    *("rater1", "rater2", "groups"),
)
_NAME_KEYS = ("prompt", "language", "label", *(f"dataset.{column}" for column in _COLUMNS))
_HYDRA_SYNTAX = re.compile(r"null|['\"].*|(range|choice|glob|sort|shuffle)\(.*\)")

_PLUGINS = ("joblib", "submitit_local", "submitit_slurm", "optuna")
_USERS_FILE = "dataset=table"
_OPEN_GROUPS = (
    "trainer.",
    "optimizer.",
    "scheduler.",
    "callbacks.",
    "loggers.",
    "objective.losses.",
)


def for_hydra(arguments: Sequence[str]) -> list[str]:
    """Rewrite the arguments as Hydra's grammar needs them."""
    sweeping = "-m" in arguments or "--multirun" in arguments
    return [_rewrite(argument, sweeping) for argument in arguments]


def _rewrite(argument: str, sweeping: bool) -> str:
    key, _, value = argument.partition("=")
    # Hydra takes either `+model=` or `model=`, depending on the defaults list, and never both.
    if key.lstrip("+") == "model":
        return f"model={value}"
    # Some options have this key already, and others do not.
    if key.endswith(f".{TARGET}") and not key.startswith(("~", "hydra")):
        return f"++{key.lstrip('+')}={value}"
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
    installed = entry_points()
    points = (point for group in PLUGIN_GROUPS.values() for point in installed.select(group=group))
    # Finding a top-level package does not import it.
    specs = filter(None, map(find_spec, sorted({p.module.partition(".")[0] for p in points})))
    folders = (Path(p, "conf") for spec in specs for p in spec.submodule_search_locations or ())
    paths = ",".join(_quote(f"file://{folder}") for folder in folders if folder.is_dir())
    if not paths:
        return list(arguments)
    if given := [argument for argument in arguments if argument.startswith(SEARCH_PATH)]:
        theirs = given[-1].removeprefix(SEARCH_PATH).strip().removeprefix("[").removesuffix("]")
        paths = ",".join(filter(None, [theirs.strip(), paths]))
        arguments = [argument for argument in arguments if argument not in given]
    return before_overrides([f"{SEARCH_PATH}[{paths}]"], arguments)


def before_overrides(added: Sequence[str], arguments: Sequence[str]) -> list[str]:
    """Add overrides to a command line. Hydra needs them all side by side, and its flags apart."""
    first = next((n for n, word in enumerate(arguments) if re.match(r"[^-].*=", word)), 0)
    return [*arguments[:first], *added, *arguments[first:]]


def compose_settings(arguments: Sequence[str], parts: Mapping[str, Any] | None = None) -> Settings:
    """Compose the settings that a command line would give, with no run started.

    `parts` are the user's objects, each under its dotted key.
    """
    arguments = with_plugins(for_hydra(arguments))
    with explaining_config_errors(arguments), _separate_hydra():
        config = compose("config", arguments, return_hydra_config=True)
    return settings_from(config, config.hydra, parts)


def first_choices(arguments: Sequence[str]) -> list[str]:
    """Choose one option of each group that a sweep varies, such that the other settings exist.

    Hydra checks a sweep's other settings against each group's default, which may lack them.
    """
    with _separate_hydra():
        overrides = _overrides_among(arguments)
        swept = [o for o in overrides if o.is_sweep_override() and _is_group(o.key_or_group)]
        fixed = [str(o.input_line) for o in overrides if not o.is_sweep_override()]
        options = ([f"{o.get_key_element()}={v}" for v in o.sweep_string_iterator()] for o in swept)
        choices = list(product(*options))
        for chosen in choices if len(choices) > 1 else ():
            with suppress(HydraException, OmegaConfBaseException):
                compose("config", [*chosen, *fixed])
                return list(chosen)
    return list(next(iter(choices), ()))


def parse_overrides(words: Sequence[str]) -> list[Override]:
    """Parse them with the process's Hydra, which knows the options that a `glob` stands for."""
    return OverridesParser.create(GlobalHydra.instance().config_loader()).parse_overrides([*words])


def _overrides_among(arguments: Sequence[str]) -> list[Override]:
    return parse_overrides([word for word in arguments if re.match(r"[^-].*=", word)])


def _is_group(key: str) -> bool:
    return (CONF / key).is_dir() and not key.startswith("hydra")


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


def settings_from(
    config: DictConfig, hydra: Any, parts: Mapping[str, Any] | None = None
) -> Settings:
    """Check a job's config. `hydra` is the job's Hydra node, which knows how it was chosen."""
    with explaining_config_errors():
        job = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        content: Any = OmegaConf.to_container(job, resolve=True, throw_on_missing=True)
    # Where a key is given twice, the last counts.
    overrides = {o.lstrip("+").partition("=")[0]: o.lstrip("+") for o in hydra.overrides.task}
    if labels := overrides.keys() & {"variant", "pretrained_model"}:
        raise InputError(f"{min(labels)} labels a run's results, and follows from its settings.")
    _hold_for_any_language(content, overrides.keys())
    for key, part in (parts or {}).items():
        if key in overrides:
            raise InputError(f"{key} is given both as an argument and in overrides.")
        _put(part, key, content, hydra.runtime.choices.model, overrides.keys())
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


def _put(
    part: Any, key: str, content: dict[str, Any], model: str, overridden: Collection[str]
) -> None:
    """Put an object in place of the preset's part, with any keys that the overrides give it."""
    if key.startswith(("objective", "optimizer")) and content["objective"]["fit"] != "gradient":
        what = key.removeprefix("objective.").removeprefix("rl.").partition(".")[0]
        raise InputError(f"{model} is not trained by gradient descent, so it takes no {what}.")
    if key.startswith("objective.rl.") and not content["objective"].get("rl"):
        raise InputError(f"{model} has no RL phase, so it takes no reward. Add objective=rl.")
    *path, last = key.split(".")
    for name in path:
        content = content.setdefault(name, {})
    for inner in (
        other.removeprefix(f"{key}.") for other in overridden if other.startswith(f"{key}.")
    ):
        name = inner.partition(".")[0]
        part = part | {name: content[last][name]}
    content[last] = part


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
def explaining_config_errors(arguments: Sequence[str] = ()) -> Iterator[None]:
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
            raise InputError(_unknown_key(unknown[1], _config_of_groups(arguments))) from None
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
    if len(names) > 1 and isinstance(group, dict) and names[1] in (group.get("name"), "plugin"):
        del names[1]
    key, cause = ".".join(names), error["msg"].removeprefix("Value error, ").rstrip(".")
    stop = "" if cause.endswith("?") else "."
    if error["type"] == "extra_forbidden":
        return _unknown_key(key, content)
    if error["type"] == "missing" or isinstance(error["input"], dict):
        return f"{key}: {cause}{stop}" if key else f"{cause}{stop}"
    return f"{key}={error['input']}: {cause[0].lower()}{cause[1:]}."


def _config_of_groups(arguments: Sequence[str]) -> dict[str, Any]:
    """Compose the options that some arguments choose, without the values that they set."""
    with suppress(HydraException, OmegaConfBaseException), _separate_hydra():
        chosen = [
            str(override.input_line)
            for override in _overrides_among(arguments)
            if not override.is_sweep_override()
            if _is_group(override.key_or_group) or override.key_or_group == "hydra.searchpath"
        ]
        content: Any = OmegaConf.to_container(compose("config", chosen))
        return dict(content)
    return {}


def _unknown_key(key: str, content: Mapping[str, Any]) -> str:
    """Say where a key is to be had, or suggest the like among those in this run's `content`."""
    homes = _homes_of_keys()
    if key in homes:
        # The user's own file is the likeliest wish.
        options = " or ".join(sorted(homes[key], key=lambda home: home != _USERS_FILE)[:3])
        options = options.replace(_USERS_FILE, f"{_USERS_FILE} (for a file of your own)")
        return f"The setting {key} is not one of this run's. It comes with {options}."
    keys = {*_dotted(content, ""), *filter(_is_group, homes)} - {key}
    alike = sorted(known for known in keys if known.endswith(f".{key}"))
    # A shared group's name alone would make any two keys look alike.
    last = key.rpartition(".")[2]
    near = (k for k in keys if difflib.get_close_matches(last, [k.rpartition(".")[2]], cutoff=0.7))
    alike = alike or difflib.get_close_matches(key, list(near), n=1, cutoff=0)
    advice = f" Did you mean {' or '.join(alike)}?" if alike else ""
    if key.startswith(_OPEN_GROUPS):
        advice += f" To pass it on as an argument, write +{key}."
    return f"There is no setting {key}.{advice}"


def _homes_of_keys() -> dict[str, list[str]]:
    """List every key in conf/, with the options that have it."""
    homes = {key: ["every run"] for key in _dotted(_read(CONF / "config.yaml"), "")}
    for path in sorted(CONF.glob("*/*.yaml")):
        group = path.parent.name
        for key in [group, *_dotted(_read(path), f"{group}.")]:
            homes.setdefault(key, []).append(f"{group}={path.stem}")
    return homes


def _read(path: Path) -> Any:
    return OmegaConf.to_container(OmegaConf.load(path))


def _dotted(node: Mapping[str, Any], prefix: str) -> Iterable[str]:
    for name, value in node.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{name}.")
        elif name != "defaults":
            yield f"{prefix}{name}"
