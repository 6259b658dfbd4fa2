"""What the verbs say of concerns, and which essays `--read` releases."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence

from aes_lightning.core.essay import Essay
from aes_lightning.core.results import CONCERN, Result
from aes_lightning.errors import InputError
from aes_lightning.text.phrases import counted, listed, quoted

log = logging.getLogger(__name__)

# In characters. The passage is there to be found in the essay, which must be read whole.
_LONGEST_SHOWN = 600


def read_already(essays: Sequence[Essay], names: Iterable[str]) -> list[Essay]:
    """Find the essay that each `--read` names: by its id, or by its place where ids repeat."""
    found = []
    for name in names:
        named = [essay for essay in essays if name in (essay.id, essay.place)]
        if not named:
            raise InputError(f"--read: no essay has the id {quoted(name)}.")
        # One student's answers to a quiz are read together.
        if len({essay.student or essay.place for essay in named}) > 1:
            places = listed(f'"{essay.place}"' for essay in named)
            raise InputError(
                f"--read: {len(named):,} essays have the id {quoted(name)}. Give the place of the "
                f"one that you read instead: {places}."
            )
        found += named
    return found


def with_concerns(answers: Sequence[Essay]) -> list[tuple[Essay, Result]]:
    """Screen answers that no scorer reads, and give those that have a concern."""
    # It loads the screen, which the other verbs don't wait for.
    from aes_lightning.scoring.concerns import screen

    screened = ((answer, screen(answer.text, None).apply(Result())) for answer in answers)
    return [(answer, result) for answer, result in screened if result.concerns]


def tell_of_concerns(
    essays: Sequence[Essay], results: Sequence[Result], withheld: str = ""
) -> None:
    """Name the essays to read, and those not screened. `withheld` is what the first did not get."""
    uses = Counter(essay.id for essay in essays)
    # A row of a quiz has several answers.
    at_place = Counter(essay.place for essay in essays)
    names = [
        e.id if uses[e.id] == 1 else f"{e.id} ({e.place if at_place[e.place] == 1 else e.prompt})"
        for e in essays
    ]
    pairs = list(zip(names, results, strict=True))
    if missed := [name for name, result in pairs if not result.screened]:
        log.warning(not_screened(missed))
    if found := [(name, r.concerns) for name, r in pairs if CONCERN in r.flags]:
        held = [f"Each is held, with no {withheld}, until you have read it and add --read ID."]
        log.warning("\n".join([*to_read(found), *(held if withheld else [])]))


def to_read(found: Sequence[tuple[str, Sequence[str]]]) -> list[str]:
    """Give a heading, and a line for each passage. None is left out: a person must see to each."""
    lines = [
        _harmless(f'  {name}: "{_shortened(passage)}"')
        for name, passages in found
        for passage in passages
    ]
    return [f"{read_at_once(len(found))}:", *lines]


def read_at_once(essays: int) -> str:
    return f"Read {counted(essays, 'essay')} at once, as a passage may say that someone is at risk"


def not_screened(names: Sequence[str]) -> str:
    return _harmless(
        f"Not screened for concerns, as the screen reads only English: "
        f"{counted(len(names), 'essay')} ({listed(names)})."
    )


def _shortened(passage: str) -> str:
    line = " ".join(passage.split())
    return line if len(line) <= _LONGEST_SHOWN else f"{line[:_LONGEST_SHOWN]}..."


def _harmless(line: str) -> str:
    """Spell out control characters, with which an essay could wipe its own line off a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)
