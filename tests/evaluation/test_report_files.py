"""`report` on a file of ratings."""

import numpy as np
import pytest

from aes_lightning import InputError
from tests.reports import SCORES, report, report_on
from tests.tables import INPUTS, save, typed, verb

HUMAN = np.tile([1, 2, 3, 4, 5], 80)

pytestmark = pytest.mark.usefixtures("no_charts")


def of_input(folder, name, *options):
    return report(folder, INPUTS / f"ratings-{name}.csv", *SCORES, *options)


def test_two_prompts_are_not_pooled(tmp_path):
    made = of_input(tmp_path, "two-prompts", "--prompt", "prompt")
    assert [(row["prompt"], row["qwk"]) for row in made.rows] == [("a", "0"), ("b", "0")]
    assert "The mean QWK over 2 prompts is 0.000" in made.printed
    assert "The system gives one score to all" in made.text
    assert "0.916" not in made.text
    assert of_input(tmp_path, "two-prompts").figure("qwk") == pytest.approx(0.915698, abs=1e-6)


def test_half_points_and_gaps(tmp_path):
    made = of_input(tmp_path, "half-points")
    assert [made.figure(n) for n in ("qwk", "exact", "adjacent")] == pytest.approx(
        [0.930029, 0.25, 1]
    )
    assert of_input(tmp_path, "negative-gap").figure("qwk") == pytest.approx(0.810127)


@pytest.mark.parametrize("other", [HUMAN[:40] / 2, np.arange(10, 50)])
def test_a_small_prompt_keeps_its_own_scale_beside_another(tmp_path, other):
    few, prompts = HUMAN[:20], ["a"] * 20 + ["b"] * 40
    system = np.append(few + np.where(few == 5, 0.7, 0.3), other)
    columns = {"human": np.append(few, other), "system": system, "task": prompts}
    made = report_on(tmp_path, "--prompt", "task", **columns)
    assert made.figure("exact", prompt="a") == 1
    assert "Too few essays show the scale of prompt a" in made.text


def test_a_second_raters_code_off_the_stated_scale_is_no_score(tmp_path):
    columns = {"human": HUMAN, "system": HUMAN, "again": np.append(HUMAN[:-4], [9] * 4)}
    made = report_on(tmp_path, "--human2", "again", "--low", 1, "--high", 5, **columns)
    assert made.figure("human_qwk") == 1
    assert "Taken as scored once: again is '9' in 4 rows" in made.text


def test_some_scored_twice(tmp_path):
    made = of_input(tmp_path, "some-double", "--human2", "human2", "--group", "school")
    assert [made.figure(n) for n in ("n", "qwk", "human_qwk")] == pytest.approx([8, 0.816092, 0.8])
    assert "4 essays scored twice" in made.text
    assert "south 1 Too small to judge" in made.text
    assert made.outcomes == ["Too small to judge"] * 4


def test_what_is_undefined_is_in_words(tmp_path):
    made = of_input(tmp_path, "all-equal")
    assert (made.figure("qwk"), made.figure("exact")) == (None, 1)
    assert "QWK is undefined" in made.printed
    assert "nan" not in made.text.lower()


@pytest.mark.parametrize(
    ("system", "outcomes"),
    [
        (HUMAN, ["Met", "Met", "Met", "Met"]),
        (HUMAN + 0.17, ["Met", "Met", "Met", "Met"]),
        (HUMAN - 0.3, ["Met", "Met", "Not met", "Met"]),
        (HUMAN + np.repeat([0.2, -0.2], 200), ["Met", "Met", "Met", "Not met"]),
        (3 + (HUMAN - 3) * 0.6, ["Met", "Not met", "Met", "Met"]),
        (6 - HUMAN, ["Not met", "Not met", "Met, but unsure", "Met, but unsure"]),
    ],
)
def test_each_criterion(tmp_path, system, outcomes):
    columns = {"human": HUMAN, "again": HUMAN, "system": system, "school": np.repeat([1, 2], 200)}
    made = report_on(tmp_path, "--human2", "again", "--group", "school", **columns)
    assert made.outcomes == outcomes
    assert ("too few essays to be sure of 2" in made.printed) == ("Met, but unsure" in outcomes)
    assert ("meets the 4" in made.printed) == ("Not met" not in outcomes)


def test_one_prompt_that_misses_is_not_averaged_away(tmp_path):
    system = np.concatenate([HUMAN[:360], 6 - HUMAN[360:]])
    made = report_on(tmp_path, "--prompt", "p", human=HUMAN, system=system, p=np.arange(400) // 40)
    assert made.outcomes[0] == "Not met"
    assert "Not met on 1 prompt: 9. Met on 9 prompts." in made.printed
    assert "Pooling flatters" in made.text.partition("All prompts together")[2]


def test_no_row_is_dropped_in_silence(tmp_path):
    columns = {
        "human": [1, "OT", "", 3, 2, 4, 0],
        "system": [1, 2, 2, "", 2, 4, 0],
        "again": [1, 2, 2, 2, 2, "n/a", 0],
        "p": ["A", "A", "A", "A", "", " a", "a"],
    }
    made = report_on(tmp_path, "--prompt", "p", "--human2", "again", **columns)
    assert [(row["prompt"], row["n"]) for row in made.rows] == [("A", "3")]
    causes = ["human is 'OT'", "human is empty", "system is empty", "p is empty", "again is 'n/a'"]
    for line, cause in enumerate(causes, start=3):
        assert f"{cause} in 1 row (line {line})" in made.text


def test_the_scale(tmp_path):
    def exact(human, system, *options):
        return report_on(tmp_path, *options, human=human, system=system).figure("exact")

    assert exact([1, 2, 4], [0.2, 1.5, 4.8]) == 1
    assert "beyond the scale in 2 essays" in (tmp_path / "report/report.html").read_text()
    assert exact([1, 2, 4, 4], [0.2, 1.5, 4.8, 4], "--low", 0, "--high", 5) == 0.5
    # A score that the system chose is not moved to the nearest that a rater gave.
    assert exact([1, 2, 4, 4], [1, 2, 4, 5]) == 0.75
    assert exact([3, 3], [3.1, 1.2]) == 0.5
    assert exact([1, 3, 5], [1.9, 2.1, 5], "--step", 2) == 1
    assert exact([1.33, 2, 3, 3.67], [1, 2, 3, 4], "--step", 1) == 0.5
    # A small prompt's whole scores do not hide the half points that others have.
    columns = {"human": [2, 3, 1.5, 4], "system": [2.5, 3, 1.5, 4], "p": "aabb"}
    assert report_on(tmp_path, "--prompt", "p", **columns).figure("exact", prompt="a") == 0.5


def test_doubtful_columns(tmp_path):
    made = report_on(tmp_path, "--human2", "one", human=2 * HUMAN, system=2 * HUMAN, one=HUMAN)
    assert "another scale" in made.text
    assert made.figure("human_qwk") is made.figure("prmse") is None


def test_length_and_disagreements(tmp_path):
    system = np.concatenate([[4.6], HUMAN[1:]])
    texts = [f"Essay{n}" + " word" * (2**score - 1) for n, score in enumerate(HUMAN)]
    made = report_on(tmp_path, "--text", "t", human=HUMAN, system=system, t=texts, id=range(7, 407))
    explained = np.corrcoef(HUMAN, system)[0, 1] ** 2
    assert f"100.0% in the human scores, and {explained:.1%} in the system's" in made.text
    assert "Words 7 line 2 1 5 4.60 2 Essay0 word QWK and" in made.text


def test_many_groups_and_a_wide_scale_keep_the_page_small(tmp_path, monkeypatch):
    columns = {"human": range(400), "system": range(400), "pupil": range(400)}
    made = report_on(tmp_path, "--group", "pupil", **columns)
    assert len(made.rows) == 401
    assert "400 groups 400 Too small to judge" in made.text
    assert len(made.page) < 30_000
    monkeypatch.setattr("aes_lightning.evaluation.report.ratings.MAX_SUMMARY_ROWS", 400)
    monkeypatch.setattr("aes_lightning.evaluation.report.ratings.MAX_PROMPTS", 399)
    for option in ("--group", "--prompt"):
        with pytest.raises(InputError, match="past the limit"):
            report_on(tmp_path, option, "pupil", **columns)


def test_spreadsheets(tmp_path):
    rows = [["Marks"], [], ["Human ", "SYSTEM", "g"], [1.5, 1.5, "=1+1"], [2, 2.4, ""], [3, 3, ""]]
    rows[3][2] = "@SUM(1)"
    europe = "Marks\r\nHuman ;SYSTEM;g\r\n1,5;1,5;@SUM(1)\r\n2;2,375;\r\n3;3;\r\n"
    for path in (save(tmp_path / "a.xlsx", rows), typed(tmp_path, europe, encoding="cp1252")):
        made = report(tmp_path, path, *SCORES, "--group", "g")
        assert made.figure("exact") == pytest.approx(2 / 3)
        assert [(row["value"], row["n"]) for row in made.rows[1:]] == [("", "2"), ("'@SUM(1)", "1")]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("1,2", ["--group", "sex"], "has no column 'sex'"),
        ("1,2\n4/5,2", [], "human is .*elsewhere .*in one way"),
        ('900,"1,050"', [], "line 2: system is 1,050, which may mean"),
        ("ABS,1", [], "no row with both scores"),
        ("1,2\n3.33,3", [], r"column human: Scores such as 3\.33 .* --step"),
        ("7,3", ["--high", 6], "no row with both scores. Left out: human is '7' in 1 row"),
        ("1,2", ["--rater1", "human"], "--rater1 needs --rater2"),
        ("1,2", ["--low", 3, "--high", 3], "--low below --high"),
        ("1,2", ["--human2", "system"], "need a column of their own"),
        ("1,2\n2000,3", [], "past the limit"),
    ],
)
def test_mistakes(tmp_path, content, options, message):
    with pytest.raises(InputError, match=message):
        report(tmp_path, typed(tmp_path, f"human,system\n{content}\n"), *SCORES, *options)
    assert not (tmp_path / "report").exists()


def test_the_input_is_never_replaced(tmp_path):
    path = typed(tmp_path, "human,system\n1,2\n", "summary.csv")
    for output, message in ((tmp_path, "one of the files to read"), (path, "not a folder")):
        with pytest.raises(InputError, match=message):
            verb("report", path, *SCORES, "-o", output)
