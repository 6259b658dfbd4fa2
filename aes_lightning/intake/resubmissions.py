"""Essays that join a class: which are by a student who is there already, and which came last.

To take two students for one costs one of them their grade, so a doubt makes a new student.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from aes_lightning.core.essay import Essay, Origin
from aes_lightning.intake.names import names_in_path, share_a_word
from aes_lightning.intake.students import is_anonymous, match_students, row_counter
from aes_lightning.intake.submissions import Sent, is_submission, sender, sent_by
from aes_lightning.io.platforms import matches
from aes_lightning.io.rows import Row, Table
from aes_lightning.io.times import read_times
from aes_lightning.text.phrases import name_key

# The headings of the time at which a row was handed in, the best first.
_TIME_COLUMNS = (
    r"last modified \(submission\)|(date(/time)? |time )?(response )?submitted( at| on| date)?"
    r"|submi(t|ssion) (date|time)|completion time|completed|end ?date",
    "timestamp|last modified( time)?",
)
# Two students may give the same answer, if it is shorter than this.
_SHORTEST_UNIQUE = 200
_SMALL_NUMBER = re.compile(r"\d{1,2}(\.0)?")
_NUMBERED = re.compile(r"\D*(?P<number>\d{1,7})(\.0)?")


def with_times(essays: list[Essay], table: Table) -> list[Essay]:
    """Give the essays of a table's rows the times at which they were handed in, if it has them."""
    headings = [name_key(heading[:100]) for heading in table.columns]
    found = (c for kind in _TIME_COLUMNS for c, key in enumerate(headings) if matches(kind, key))
    if (column := next(found, None)) is None:
        return essays
    times = read_times([row.get(column) for row in table.rows])
    return [
        replace(essay, origin=replace(essay.origin, submitted=time))
        for essay, time in zip(essays, times, strict=True)
    ]


def order_submitted(origins: Sequence[Origin]) -> list[int]:
    """Order one student's submissions, which are given as they were added: the last counts.

    The answer has their places in `origins`. Each comes after those added before it, unless it is
    known to be earlier than one.
    """
    order: list[int] = []
    for index, origin in enumerate(origins):
        later = (at for at, other in enumerate(order) if _is_earlier(origin, origins[other]))
        order.insert(next(later, len(order)), index)
    return order


def _is_earlier(one: Origin, other: Origin) -> bool:
    # Where there are serial numbers, the times are only those of the downloads.
    if one.serial and other.serial and one.serial != other.serial:
        return one.serial < other.serial
    return bool(one.submitted and other.submitted and one.submitted < other.submitted)


def with_students(essays: Sequence[Essay], earlier: Sequence[Essay]) -> list[Essay]:
    """Give each essay of a file its student's key, or none if the file does not say whose it is.

    `earlier` are the essays so far, as their files had them, each with its student's key. A key
    is never parsed, so any text will do that is one student's alone.
    """
    known, labels = [essay for essay in earlier if essay.student], list(map(_label, essays))
    alike: dict[str, list[Essay]] = defaultdict(list)
    for essay in known:
        alike[_label(essay)].append(essay)
    vague = _vague(essays)
    keys = _added_again({index: essays[index] for index in vague}, alike)
    strangers = {}
    for index, (essay, label) in enumerate(zip(essays, labels, strict=True)):
        if label and index not in vague:
            if theirs := alike.get(label):
                keys[index] = next((e for e in theirs if e.text == essay.text), theirs[-1]).student
            else:
                strangers[index] = essay
    keys |= _by_platforms_id(strangers, known)
    present = set(keys.values())
    late = {index: essay for index, essay in strangers.items() if index not in keys}
    keys |= _spelt_otherwise(late, [essay for essay in known if essay.student not in present])

    newcomers = {i: essay for i, essay in enumerate(essays) if labels[i] and i not in keys}
    keys |= _new_keys(newcomers, vague, {essay.student for essay in known})
    return [replace(essay, student=keys.get(index, "")) for index, essay in enumerate(essays)]


def _new_keys(essays: dict[int, Essay], vague: set[int], taken: set[str]) -> dict[int, str]:
    """Make a key for each new student, from their label."""
    # In one table an id is one student's, unless it holds two classes, one below the other.
    rows = Counter((_source(e), _label(e)) for index, e in essays.items() if index in vague)
    repeated = [times for times in rows.values() if times > 1]
    is_stacked = len(repeated) > 2 and sum(repeated) > rows.total() / 2
    students = defaultdict(list)
    for index, essay in essays.items():
        scope = index if is_stacked else _source(essay)
        students[_label(essay), scope if index in vague else None].append(index)
    keys: dict[int, str] = {}
    numbers: Counter[str] = Counter()
    for (label, _), indices in students.items():
        key = label
        while key in taken:
            numbers[label] += 1
            key = f"{label}|{numbers[label]}"
        taken.add(key)
        keys |= dict.fromkeys(indices, key)
    return keys


def _given_id(essay: Essay) -> str:
    """Give its id. A bare number that we gave it is none, nor is a form's beside a name."""
    origin = essay.origin
    if origin.row is None:
        return essay.id
    if origin.id_column is None:
        return "" if essay.id.removeprefix("#").isdigit() else essay.id
    if essay.name and name_key(origin.id_column) == row_counter(tuple(origin.cells)):
        addresses = (cell for heading, cell in origin.cells.items() if name_key(heading) == "email")
        return next(addresses, "")
    return essay.id


def has_only_name(essay: Essay) -> bool:
    """Tell whether its file knows its student by nothing but a name, which two may share."""
    # Microsoft Forms has "anonymous" for the address of one who did not sign in.
    return bool(essay.name) and name_key(_given_id(essay)) in (
        "",
        "anonymous",
        name_key(essay.name),
    )


def _label(essay: Essay) -> str:
    """Join what a file says of an essay's student: their id and their name."""
    given_id = _given_id(essay)
    return f"{name_key(given_id)}|{name_key(essay.name)}" if given_id or essay.name else ""


def _source(essay: Essay) -> str:
    """Name the table that an essay is a row of, or else its own file."""
    return essay.place if essay.origin.row is None else essay.place.rpartition(", ")[0]


def _vague(essays: Sequence[Essay]) -> set[int]:
    """Find the essays whose label another student may have too, as `3` and `Essay.docx` are."""
    vague, numbers = set(), {}
    for index, essay in enumerate(essays):
        if essay.name or not _given_id(essay):
            continue
        if not essay.origin.cells:
            if not names_in_path(essay):
                vague.add(index)
        elif essay.origin.id_column is None:
            vague.add(index)
        elif essay.origin.row is not None and (numbered := _NUMBERED.fullmatch(essay.id)):
            numbers[index] = int(numbered["number"])
            if _SMALL_NUMBER.fullmatch(essay.id):
                vague.add(index)
    # S1, S2, S3 count a class too. A few of them, in a sheet of late work, are that class's.
    if len(numbers) > 2 and max(numbers.values()) <= 2 * len(numbers):
        vague |= numbers.keys()
    return vague


def _added_again(essays: dict[int, Essay], alike: dict[str, list[Essay]]) -> dict[int, str]:
    """Know vaguely labelled essays by their texts. Where most are known, so are the others."""
    contested = {index: alike[_label(e)] for index, e in essays.items() if _label(e) in alike}
    same = {
        index: twin
        for index, theirs in contested.items()
        for twin in theirs
        if twin.text == essays[index].text and (twin.text or twin.place == essays[index].place)
    }
    telling = [index for index in contested if essays[index].text] or list(contested)
    if sum(index in same for index in telling) <= len(telling) / 2:
        return {i: twin.student for i, twin in same.items() if len(twin.text) >= _SHORTEST_UNIQUE}
    keys = {index: twin.student for index, twin in same.items()}
    sources = {_source(twin) for twin in same.values()}
    for index in contested.keys() - same.keys():
        theirs = [e for e in contested[index] if _source(e) in sources] or contested[index]
        if len({essay.student for essay in theirs}) == 1:
            keys[index] = theirs[0].student
    return keys


def _by_platforms_id(essays: dict[int, Essay], known: Sequence[Essay]) -> dict[int, str]:
    """Find the students whose platform has since spelt their name otherwise, or revealed it.

    A lone file's name that is too little to pass for a download counts beside one that did.
    """
    by_id = defaultdict(list)
    for old in known:
        if (sent := _sent(old)) and sent.id:
            by_id[sent.download.platform, sent.id].append((old, old.name or sent.name))
    return {
        index: old.student
        for index, essay in essays.items()
        if (sent := _sent(essay))
        for old, name in by_id.get((sent.download.platform, sent.id), ())
        if is_submission(essay) or is_submission(old)
        if _may_be_renamed(name, essay.name or sent.name)
    }


def _sent(essay: Essay) -> Sent | None:
    return sent_by(essay) if essay.origin.cells else sender(essay.id)


def _may_be_renamed(name: str, other: str) -> bool:
    is_hidden = is_anonymous(name) or is_anonymous(other)
    return is_hidden or share_a_word(name, other) or share_a_word(other, name)


def _spelt_otherwise(essays: dict[int, Essay], known: Sequence[Essay]) -> dict[int, str]:
    """Match late work to the students so far, as if they were a gradebook."""
    students = list({essay.student: essay for essay in known}.values())
    rows = []
    for number, student in enumerate(students):
        is_a_count = not student.name and _SMALL_NUMBER.fullmatch(student.id)
        rows.append(Row(number, ["" if is_a_count else _given_id(student), student.name]))
    indices, late = list(essays), list(essays.values())
    found = match_students(late, Table("", "row", ["id", "name"], rows)).rows
    return {
        indices[place]: students[row].student
        for place, row in found.items()
        if not _are_namesakes(late[place], students[row])
    }


def _are_namesakes(one: Essay, other: Essay) -> bool:
    """Tell whether one kind of file has given these two different ids."""
    ids = {name_key(_given_id(essay)) for essay in (one, other)}
    if len(ids) == 1 or "" in ids or not (one.origin.id_column and other.origin.id_column):
        return False
    platforms = {sent.download.platform if sent else None for sent in map(sent_by, (one, other))}
    if platforms != {None}:
        return len(platforms) == 1
    if name_key(one.origin.id_column) != name_key(other.origin.id_column) or not one.name:
        return False
    # A sheet of late work may be numbered afresh, and then a full name says more.
    is_afresh = all(map(_SMALL_NUMBER.fullmatch, ids)) and len(one.name.split()) > 1
    return not is_afresh and name_key(one.id) != name_key(one.name)
