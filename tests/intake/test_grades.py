"""Grades as people give them."""

import math
import random
import re

import pytest

from aes_lightning.core.rubric import ScoreScale
from aes_lightning.errors import InputError
from aes_lightning.intake import memory
from aes_lightning.intake.grades import LADDERS, GradeCells, read_cells
from aes_lightning.intake.sources import TableSource
from aes_lightning.training.cross_prompt import cross_prompt_task
from aes_lightning.training.rubrics import find_rubric
from aes_lightning.training.splits import Split
from tests.tables import graded, read, save, task, verb


def column_of(cells, heading="Grade"):
    places = [f"marks.csv, line {n + 2}" for n in range(len(cells))]
    return GradeCells("marks.csv", heading, cells, places)


def scores_of(cells, labels=None):
    (grades,) = read_cells([column_of(cells.split("|"))], labels and labels.split(","))
    return [None if math.isnan(score) else score for score in grades.scores]


def trait_of(dataset):
    return find_rubric(
        dataset, dataset.prompts, Split(list(dataset.essays), [], []), may_differ=False
    ).main


@pytest.mark.parametrize(
    ("cells", "scores"),
    [
        ("a|B|c|F|", [5, 4, 3, 1, None]),
        ("A|B", [5, 4]),
        ("A|E|C", [5, 1, 3]),
        ("A|E|F", [6, 2, 1]),
        ("A*|U|c", [7, 1, 4]),
        ("A+|b \u2212|B|F|D-", [13, 8, 9, 1, 2]),
        ("A|B|ABS|I|-|Excused", [5, 4, None, None, None, None]),
        ("a2|B1|C2", [2, 3, 6]),
        ("A2|A2+|B1", [3, 4, 5]),
        ("Pre-A1|A1|B2", [1, 2, 5]),
        ("pass|FAIL|Merit", [2, 1, 3]),
        ("3 - Proficient|3-proficient|1 \u2013 Not yet|4|2: Near", [3, 3, 1, 4, 2]),
        ("3 (Good)|4. Very good|2,5 = Fair", [3, 4, 2.5]),
        ("Level 3|level 1|Level 10|ABS", [3, 1, 10, None]),
        ("Proficient (3)|Emerging - 1", [3, 1]),
        ("1 point|3 points|4 points", [1, 3, 4]),
        ("4 / 5|3/5|2,5 out of 5|0|5.00 / 5.00|OT", [4, 3, 2.5, 0, 5, None]),
        ("80%|72,5 %|100%", [80, 72.5, 100]),
        ("3|A|2|4", [3, None, 2, 4]),
        ("3|A|a|A", [3, None, None, None]),
        ("3|ABS|Code 9|B1|2|4", [3, None, None, None, 2, 4]),
        ("1|2|3|4|" * 3 + "A|E", [1, 2, 3, 4] * 3 + [None, None]),
        ("ABS|n/a", [None, None]),
    ],
)
def test_grades_give_their_scores(cells, scores):
    assert scores_of(cells) == scores


@pytest.mark.parametrize(
    ("cells", "labels", "scores"),
    [
        ("meets|BELOW|Exceeds|ABS|OTC|", "Below,Meets,Exceeds", [2, 1, 3, None, None, None]),
        ("2 - Meets|Below", "Below,Meets", [2, 1]),
        ("HD|D|c|P", "F,P,C,D,HD", [5, 4, 3, 2]),
        ("1|2.0|6", "6,5,4,3,2,1", [6, 5, 1]),
        ("3+|4a|3", "3,3+,4a", [2, 3, 1]),
        ("I|S", "I,S,E", [1, 2]),
    ],
)
def test_listed_labels_give_their_place(cells, labels, scores):
    assert scores_of(cells, labels) == scores


@pytest.mark.parametrize(
    ("cells", "labels", "message"),
    [
        ("A|B|C|0", None, "Write all the grades in one way"),
        ("1|2|3|4|5|3|B+", None, "line 8: Grade is 'B+', and elsewhere '3'"),
        ("4/5|3/5|8/10", None, "line 4: Grade is '8/10', and elsewhere '4/5'"),
        ("3|3|3/4", None, "line 4: Grade is '3/4', and elsewhere '3'"),
        ("80%|80%|0.8", None, "line 4: Grade is '0.8'"),
        ("3 - Good|3 - Good|Good", None, "line 4: Grade is 'Good'"),
        ("3 - High|3 - Low", None, "Give each number one name"),
        ("3-May|4-May", None, "line 2: Grade is '3-May'"),
        ("5 March", None, "plain number"),
        ("03. Mai", None, "plain number"),
        ("3|3 plus", None, "plain number"),
        ("3½", None, "plain number"),
        ("3|3+", None, "--labels"),
        ("Low|High", None, "order is not known: 'Low', 'High'"),
        ("D|C|D|C|F|D|C|HD", None, "order is not known"),
        ("E|F|U", None, "order is not known"),
        ("A|B|B2", None, "order is not known"),
        ("A|B|C|A|B|C|B/C", None, "order is not known"),
        ("A|B+", "F,D,C,B,A", "line 3: Grade is 'B+', which is not among the labels"),
        ("Meets|Exceds", "Meets,Exceeds", "line 3: Grade is 'Exceds'"),
        ("Meets|3", "Meets,Exceeds", "line 3: Grade is '3'"),
    ],
)
def test_an_ambiguous_column_gets_a_message(cells, labels, message):
    with pytest.raises(InputError, match=re.escape(message)):
        scores_of(cells, labels)


def test_two_raters_share_one_ladder():
    first, second = read_cells([column_of(["A", "B"]), column_of(["A", "B+"], "Second")], None)
    assert (first.scores, second.scores) == ([12, 9], [12, 10])


def test_any_grades_of_a_ladder_keep_their_order_and_come_back():
    chance = random.Random(0)
    for ladder in LADDERS * 10:
        chosen = sorted(chance.sample(ladder, 4), key=ladder.index)
        typed = [chance.choice([str.lower, str.upper])(grade) for grade in chosen]
        (grades,) = read_cells([column_of(typed)], None)
        assert grades.scores == sorted(set(grades.scores))
        assert list(map(grades.notation.label, grades.scores)) == chosen


@pytest.mark.parametrize(
    ("grades", "keys", "scale", "labels"),
    [
        (["c", "A"], {}, (3, 5), ("C", "B", "A")),
        (["b", "c"], {"labels": "C, B, A"}, (1, 3), ("C", "B", "A")),
        (["1 - Low", "3 - High"], {}, (1, 3), ("1 - Low", "2", "3 - High")),
        (["2/4", "3/4"], {}, (2, 4), ("2 / 4", "3 / 4", "4 / 4")),
        (["70%", "80%", "90%"], {}, (70, 100, 10), ("70%", "80%", "90%", "100%")),
        (["1", "3", "3 (late)"], {}, (1, 3), ()),
        (["1", "3"], {}, (1, 3), ()),
    ],
)
def test_the_trait_has_the_raters_labels(tmp_path, grades, keys, scale, labels):
    trait = task(save(tmp_path / "essays.csv", graded(grades * 15)), **keys).traits[0]
    assert (trait.scale, trait.labels) == (ScoreScale(*scale), labels)


def test_labels_are_for_the_traits_that_use_them(tmp_path):
    path = save(tmp_path / "e.csv", graded(["Low", "High"], Ideas=[7, 9], Other=["high", "ABS"]))
    dataset = read(path, score=["score", "Ideas"], rater2="Other", labels=["Low", "High"])
    assert [(e.scores, e.extras["Other"]) for e in dataset.essays] == [((1, 7), "2"), ((2, 9), "")]
    with pytest.raises(InputError, match="Ideas has none of the labels"):
        read(path, score="Ideas", labels=["Low", "High"])


def test_many_percentages_of_zero_get_a_warning(tmp_path, caplog):
    read(save(tmp_path / "a.csv", graded(["0%", *["60%"] * 9])))
    assert "not graded yet" not in caplog.text
    read(save(tmp_path / "a.csv", graded(["0%", "0%", "60%"])))
    assert "score is 0% for 2 essays" in caplog.text


def test_grades_in_memory_are_read_as_in_a_file():
    table, traits = memory.table_of(["One.", "Two.", "Three."], ["B1", "a2", None], None, None)
    source = TableSource(name="table", id=memory.NUMBER, text=memory.TEXT, score=traits)
    dataset = source.read(table)
    assert trait_of(dataset).labels == ("A2", "B1")
    assert [(essay.id, essay.prompt) for essay in dataset.ungraded] == [("3", "all")]


def test_an_essay_that_waits_for_its_grade_is_ungraded_and_one_with_a_code_is_not(tmp_path):
    path = save(tmp_path / "essays.csv", graded(["2", "", "OT", "-", "Needs Grading", "NA"]))
    assert [essay.id for essay in read(path).ungraded] == ["e1", "e3", "e4", "e5"]


def test_an_unseen_prompts_essay_is_ungraded_however_its_cell_says_so(tmp_path):
    rows = graded(["1", "2", "3"] * 20, prompt=["a", "b"] * 30)

    def data_hash(*more):
        path = save(tmp_path / "essays.csv", [*rows, *more])
        source = TableSource(name="table", path=path, prompt="prompt", scale={"low": 1, "high": 3})
        return cross_prompt_task(source, ["a"], 0, 1).data_hash

    assert data_hash(["x", "Text.", "-", "a"]) == data_hash(["x", "Text.", "", "a"])
    assert data_hash(["y", "Text.", "", ""]) == data_hash()
    assert data_hash(["x", "Text.", "", "a"]) != data_hash()


def test_several_files_are_one_column_of_grades(tmp_path):
    first = save(tmp_path / "8a.csv", [["essay", "Grade"], ["One.", "A"], ["Two.", "B"]])
    second = save(tmp_path / "8b.xlsx", [["grade", "Text"], ["B+", "Three."]])
    new = save(tmp_path / "new.csv", [["essay"], ["Four."]])
    (tmp_path / "late").mkdir()
    (tmp_path / "late" / "Ann.txt").write_text("Five.")
    dataset = read(first, more_paths=[second, new, tmp_path / "late"])
    assert [(e.id, *e.scores) for e in dataset.essays] == [
        ("8a.csv:1", 12),
        ("8a.csv:2", 9),
        ("8b.xlsx:1", 10),
    ]
    assert [essay.text for essay in dataset.ungraded] == ["Four.", "Five."]
    assert len(read(new, more_paths=first, score="Grade").essays) == 2
    with pytest.raises(InputError, match="no column 'Mark'"):
        read(first, more_paths=new, score="Mark")
    with pytest.raises(InputError, match="Give a gradebook"):
        read(tmp_path / "late")


def test_a_column_that_only_begins_like_another_files_scores_holds_none(tmp_path):
    first = save(tmp_path / "old.csv", [["essay", "Grade"], ["One.", 3]])
    new = save(tmp_path / "new.csv", [["essay", "Grade level"], ["Two.", 9]])
    for keys in ({}, {"score": "Grade"}):
        assert [essay.scores for essay in read(first, more_paths=new, **keys).essays] == [(3,)]


def test_check_shows_labels_and_that_five_essays_are_enough_for_train(tmp_path):
    path = save(tmp_path / "essays.csv", graded(["low"] * 4 + ["High", ""]))
    said = verb("check", path, "--labels", "Low,High")
    assert "Scores for score: Low (4), High (1)" in said
    assert "Ungraded: 1" in said
    assert "Ready for the verb train" in said
    said = verb("check", save(path, graded(["low"] * 3 + ["High"])), "--labels", "Low,High")
    assert "Not ready for training" in said
    with pytest.raises(InputError, match="labels: give two or more different grades"):
        verb("check", path, "--labels", "a,A")


def test_check_shows_what_is_set_aside(tmp_path):
    prose = "Our town needs a library, since many children have no quiet place to read. " * 4
    (tmp_path / "1.txt").write_text(f"Jane Doe\nMr. Smith\nEnglish 10\n6 October 2025\n\n{prose}")
    (tmp_path / "2.txt").write_text(prose)
    assert "Set aside or not read: in 1 essay\n  1.txt: " in verb("check", tmp_path)
