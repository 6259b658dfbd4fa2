"""From the command line's overrides, through Hydra, to checked settings."""

import logging
import re
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.version import VersionBase
from omegaconf import DictConfig, OmegaConf
from pydantic import ValidationError

from aes_lightning.errors import InputError
from aes_lightning.files import expand_home
from aes_lightning.registry import PLUGIN_GROUPS
from aes_lightning.settings import CONF
from aes_lightning.settings.bearing import has_bearing
from aes_lightning.settings.mistakes import describe_invalid, explaining_config_errors
from aes_lightning.settings.schema import RidgeObjective, Settings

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


def for_hydra(arguments: Sequence[str]) -> list[str]:
    """The arguments as Hydra's grammar needs them."""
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
    """The arguments, after one that adds the `conf/` folder of each package that has plugins."""
    points = (point for group in PLUGIN_GROUPS.values() for point in entry_points(group=group))
    # Finding a top-level package does not import it.
    specs = filter(None, map(find_spec, sorted({p.module.partition(".")[0] for p in points})))
    folders = (Path(own, "conf") for spec in specs for own in spec.submodule_search_locations or ())
    paths = ",".join(_quote(f"file://{folder}") for folder in folders if folder.is_dir())
    if not paths or any(argument.startswith(SEARCH_PATH) for argument in arguments):
        return list(arguments)
    # Hydra needs its overrides side by side, with its flags before or after them all.
    first = next((n for n, own in enumerate(arguments) if re.match(r"[^-].*=", own)), 0)
    return [*arguments[:first], f"{SEARCH_PATH}[{paths}]", *arguments[first:]]


def compose_settings(arguments: Sequence[str]) -> Settings:
    """The settings that a command line would give, with no run started."""
    with explaining_config_errors(), _own_hydra():
        config = compose("config", with_plugins(for_hydra(arguments)), return_hydra_config=True)
    return settings_from(config, config.hydra)


@contextmanager
def _own_hydra() -> Iterator[None]:
    """Hydra is one object for the whole process, and the calling program may be using it."""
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
        own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        content: Any = OmegaConf.to_container(own, resolve=True, throw_on_missing=True)
    # Where a key is given twice, the last counts.
    overrides = {o.lstrip("+").partition("=")[0]: o.lstrip("+") for o in hydra.overrides.task}
    if labels := overrides.keys() & {"variant", "pretrained_model"}:
        raise InputError(f"{min(labels)} labels a run's results, and follows from its settings.")
    _hold_for_any_language(content, overrides.keys())
    try:
        settings = Settings(**{"model": hydra.runtime.choices.model} | content)
    except ValidationError as error:
        raise InputError(describe_invalid(error.errors()[0], content)) from None
    if settings.protocol == "cv" and not isinstance(settings.objective, RidgeObjective):
        log.warning(
            f"{settings.model} is too slow to cross-validate, so some of the graded essays are "
            "held out to tune and test it."
        )
        settings = settings.model_copy(update={"protocol": "holdout", "score_ungraded": True})
        overrides.pop("protocol", None)
    bearing = (
        o for key, o in overrides.items() if has_bearing(key, settings) and key not in _PATH_KEYS
    )
    return settings.model_copy(update={"variant": " ".join(sorted(bearing))})


def _hold_for_any_language(content: dict[str, Any], overridden: Collection[str]) -> None:
    """A frozen model that the user names stays, and their layers are the multilingual one's too."""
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
