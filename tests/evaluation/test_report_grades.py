"""`report` on grades as people give them, and with a pass mark."""

import numpy as np
import pytest

from aes_lightning import InputError
from tests.reports import report_on

pytestmark = pytest.mark.usefixtures("no_charts")

HUMAN = np.tile([1, 2, 3, 4, 5], 16)
SYSTEM = np.clip(HUMAN + np.random.default_rng(0).choice([-1, 0, 0, 1], 80), 1, 5)
WORDS = ["Weak", "Fair", "Sound", "Good", "Superb"]


@pytest.mark.parametrize(
    ("grades", "options"),
    [
        (list("FDCBA"), []),
        (["a1", "A2", "b1", "B2", "C1"], []),
        ([f"{n} / 5" for n in range(1, 6)], []),
        ([f"{n} - {word}" for n, word in enumerate(WORDS, 1)], []),
        (WORDS, ["--labels", ",".join(WORDS).upper()]),
    ],
)
def test_grades_give_what_their_numbers_give(tmp_path, grades, options):
    plain = report_on(tmp_path, "--pass-mark", 3, human=HUMAN, system=SYSTEM)
    human, system = ([grades[score - 1] for score in scores] for scores in (HUMAN, SYSTEM))
    columns = {"id": [*range(80), "Average"], "human": [*human, 3.1], "system": [*system, 2.9]}
    made = report_on(tmp_path, *options, "--pass-mark", grades[2], **columns)
    assert made.rows == plain.rows
    matrix = made.text.partition("Confusion")[2].replace(";", "")
    assert " ".join(grades).casefold() in matrix.casefold()


def test_grades_against_numbers_need_their_order(tmp_path):
    columns = {"human": ["FDCBA"[score - 1] for score in HUMAN], "system": HUMAN + 0.1}
    with pytest.raises(InputError, match="human has grades, and system has numbers"):
        report_on(tmp_path, **columns)
    assert report_on(tmp_path, "--labels", "F,D,C,B,A", **columns).figure("qwk") == 1
    with pytest.raises(InputError, match="not out of the same total"):
        report_on(tmp_path, human=["4 / 5", "3 / 5"], system=["4 / 10", "6 / 10"])


def test_false_passes_and_fails_by_group(tmp_path):
    school = np.repeat(["north", "south"], 40)
    system = np.where(school == "north", HUMAN + 0.6, HUMAN - (HUMAN == 3))
    options = ["--pass-mark", 3, "--group", "school"]
    made = report_on(tmp_path, *options, human=HUMAN, system=system, school=school)
    assert [(r["value"], r["false_passes"], r["false_fails"]) for r in made.rows] == [
        ("", "8", "8"),
        ("north", "8", "0"),
        ("south", "0", "8"),
    ]
    assert "16 of 80 essays (20.0%) would get the wrong outcome" in made.printed
    assert "north 40 8 of 16 (50.0%) 0 of 24 (0.0%)" in made.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--pass-mark", 7], "not on the scale of human, which is 1 to 5"),
        (["--pass-mark", "B"], "not on the scale"),
        (["--pass-mark", 1], "every essay would pass"),
        (["--max-error", 0.1], "needs --pass-mark"),
        (["--labels", "A"], "two or more different grades"),
        (["--labels", "X,Y"], "none of the labels"),
    ],
)
def test_mistakes(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        report_on(tmp_path, *options, human=HUMAN, system=SYSTEM)
    assert not (tmp_path / "report").exists()
