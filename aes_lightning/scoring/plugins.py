"""Which outside packages a scorer's encoders and head come from."""

from collections.abc import Iterator, Mapping

from torch import nn

from aes_lightning.encoders import ENCODERS
from aes_lightning.errors import NotInstalledError
from aes_lightning.heads import HEADS

_REGISTRIES = {registry.kind: registry for registry in (ENCODERS, HEADS)}


def outside_packages(network: nn.Module) -> dict[str, str]:
    """For each outside part, as in `encoder commas`, the name of its package."""
    return dict(_outside_parts(network))


def require_packages(packages: Mapping[str, str]) -> None:
    """Another package's part of the same name would give other scores, so it will not do."""
    for part, package in packages.items():
        kind, _, name = part.partition(" ")
        if _REGISTRIES[kind].package_of(name) != package:
            raise NotInstalledError(
                f"This scorer uses the {kind} {name!r} of the package {package}, which is not "
                f"installed. Install {package}, from a source that you trust."
            )


def _outside_parts(network: nn.Module) -> Iterator[tuple[str, str]]:
    for module in network.modules():
        for kind, registry in _REGISTRIES.items():
            name = getattr(module, "name", "")
            if isinstance(module, registry.base) and (package := registry.package_of(name)):
                yield f"{kind} {name}", package
