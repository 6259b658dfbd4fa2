"""Encoders and heads by name: our own, and those that other packages offer as entry points.

Settings and saved scorers hold only names. Nothing is imported for a name unless it is listed here
or an installed package has registered it, so opening a file cannot run code that the file chooses.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from aes_lightning.errors import InputError, NotInstalledError

PLUGIN_GROUPS = {"encoder": "aes_lightning.encoders", "head": "aes_lightning.heads"}


@dataclass(frozen=True)
class Registry:
    """The classes of one kind, by name."""

    kind: str
    base: type
    built_in: Mapping[str, str]
    """Each of our names, with its `module:Class` within the package that has the group's name."""

    def __getitem__(self, name: str) -> Any:
        """Import the class that has this name, and no other."""
        point = self._entry_point(name)
        if point is None:
            known = {*self.built_in, *entry_points(group=PLUGIN_GROUPS[self.kind]).names}
            raise InputError(
                f"There is no {self.kind} {name!r}. Choose from: {', '.join(sorted(known))}."
            )
        try:
            found = point.load()
        except (ImportError, AttributeError) as error:
            raise NotInstalledError(
                f"The {self.kind} {name!r} cannot be imported from {point.value}: {error}."
            ) from error
        is_of_kind = isinstance(found, type) and issubclass(found, self.base)
        if not is_of_kind or getattr(found, "name", None) != name:
            raise InputError(
                f"{point.value} must be a subclass of {self.base.__name__} whose name is {name!r}."
            )
        return found

    def package_of(self, name: str) -> str | None:
        """Return the outside package that offers this name, if one does."""
        point = self._entry_point(name)
        return point.dist.name if point and point.dist else None

    def _entry_point(self, name: str) -> EntryPoint | None:
        group = PLUGIN_GROUPS[self.kind]
        if name in self.built_in:
            return EntryPoint(name, f"{group}.{self.built_in[name]}", group)
        offered = list(entry_points(group=group, name=name))
        if len(offered) > 1:
            places = " and ".join(point.value for point in offered)
            raise InputError(f"Both {places} are the {self.kind} {name!r}. Uninstall one of them.")
        return offered[0] if offered else None
