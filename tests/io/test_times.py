"""Dates and times as platforms write them."""

from datetime import datetime

import pytest

from aes_lightning.io.times import read_times


@pytest.mark.parametrize(
    "cell",
    [
        "Monday, 6 October 2025, 9:05 PM",  # Moodle
        "6 October 2025  9:05 PM",
        "Montag, 6. Oktober 2025, 21:05",
        "lunes, 6 de octubre de 2025, 21:05",
        "2025-10-06 21:05:00 UTC",  # Canvas
        "2025-10-06-21-05-00",  # Blackboard
        "Monday, October 6, 2025 9:05:00 PM EDT",
        "Oct 6, 2025 905 PM",  # Brightspace
        "6 oktober, 2025 2105",
        "20251006210500123",  # Sakai
        "2025-10-06T21:05:00.123Z",
        "2025/10/06 9:05:00\u202fp.m. GMT+2",  # Google Forms
        "06.10.25 21:05",
    ],
)
def test_each_platforms_spelling(cell):
    assert read_times([cell]) == [datetime(2025, 10, 6, 21, 5)]


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (["10/13/25"], datetime(2025, 10, 6, 0, 5)),
        (["13/10/25"], datetime(2025, 6, 10, 0, 5)),
        (["11/6/25"], None),
        (["10/13/25", "13/10/25"], None),
    ],
)
def test_the_whole_column_tells_days_from_months(other, expected):
    assert read_times(["10/6/25 12:05 AM", *other])[0] == expected


def test_what_is_no_time():
    cells = ["", "-", "Yes", "2025-13-45", "6 Smarch 2025", "45936.38", "2025-10-06 99:99"]
    assert read_times(cells) == [None] * len(cells)
