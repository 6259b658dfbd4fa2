"""Words that tell apart things which would share a name."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_MOST_SETTINGS = 3


class Named(NamedTuple):
    name: str
    settings: dict[str, Any]
    mark: str
    """A last resort, such as a hash. It differs wherever the settings do not."""


def telling_apart(things: Sequence[Named]) -> list[str]:
    """For each, what to put after its name: nothing, the settings that differ, or its mark."""
    flat = [dict(_dotted(thing.settings, "")) for thing in things]
    additions = []
    for thing, own in zip(things, flat, strict=True):
        alike = [its for other, its in zip(things, flat, strict=True) if other.name == thing.name]
        differing = [
            f"{key}={value}"
            for key, value in own.items()
            if any(a.get(key) != value for a in alike)
        ]
        additions.append(" ".join(differing) if len(differing) <= _MOST_SETTINGS else thing.mark)
    labels = [joined(thing.name, more) for thing, more in zip(things, additions, strict=True)]
    counts = Counter(labels)
    return [
        joined(more, thing.mark) if counts[label] > 1 else more
        for thing, more, label in zip(things, additions, labels, strict=True)
    ]


def joined(*words: str) -> str:
    return " ".join(filter(None, words))


def _dotted(settings: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in sorted(settings.items()):
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield prefix + key, f"[{','.join(map(str, value))}]"
        else:
            yield prefix + key, str(value)
