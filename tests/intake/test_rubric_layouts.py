"""The ways in which teachers lay a rubric out, as pasted text. A `|` stands for a tab."""

from pathlib import Path

import pytest

from aes_lightning.errors import InputError, Notes
from aes_lightning.intake.rubric_file import read_rubric
from aes_lightning.io.input_file import InputFile

A3, A2, A1 = "States a clear claim.", "States a broad claim.", "Has no claim."
B3, B2, B1 = "Quotes are well chosen.", "Quotes are general.", "Quotes are missing."
A, B = f"{A3}|{A2}|{A1}", f"{B3}|{B2}|{B1}"
NAMES = ["Beginning", "Developing", "Proficient"]


def pasted(text, between="\t"):
    notes = Notes()
    rubric = read_rubric(InputFile("pasted.txt", text.replace("|", between).encode()), notes)
    return rubric, "\n".join(note.text for note in notes)


def scores(trait):
    return [level.score for level in trait.levels]


def words(trait):
    return [level.descriptor for level in trait.levels]


def check_claim_and_evidence(rubric):
    assert rubric.names == ("Total", "Claim", "Evidence")
    assert [words(trait) for trait in rubric.summed] == [[A1, A2, A3], [B1, B2, B3]]


def listing(first="Claim", second="Evidence", labels=("3:", "2:", "1:")):
    lines = [
        [heading, *(f"{label} {text}" for label, text in zip(labels, row.split("|"), strict=True))]
        for heading, row in ((first, A), (second, B))
    ]
    return "\n".join(lines[0] + lines[1])


NUMBERED = {
    "across": f"Criteria|3|2|1\nClaim|{A}\nEvidence|{B}",
    "no corner": f"|3|2|1\nClaim|{A}\nEvidence|{B}",
    "corner not copied": f"3|2|1\nClaim|{A}\nEvidence|{B}",
    "rising": f"|1|2|3\nClaim|{A1}|{A2}|{A3}\nEvidence|{B1}|{B2}|{B3}",
    "down": f"Score|Claim|Evidence\n3|{A3}|{B3}\n2|{A2}|{B2}\n1|{A1}|{B1}",
    "a form": f"Essay Rubric\nName: ____|Date: ____\nCATEGORY|3|2|1|Score|Comments\n"
    f"Claim|{A}||\nEvidence|{B}||\nTotal||||__/6|\nSee me with any questions.",
    "marked": f"Criteria|3|2|1|Score\nClaim|{A}|2\nEvidence|{B}|3",
    "numbered rows": f"#|Criterion|Level 3|Level 2|Level 1\n1|Claim|{A}\n2|Evidence|{B}",
    "explained": f"Criteria|Description|3|2|1\nClaim|What you argue|{A}\nEvidence|Your proof|{B}",
    "explained in its cell": f'|3|2|1\n"Claim\nWhat the essay argues"|{A}\n'
    f"Evidence: the quotations that you use|{B}",
    "sections": f"|3|2|1\nCONTENT|||\nClaim|{A}\nSUPPORT|||\nEvidence|{B}",
    "grouped": f"Area|Skill|3|2|1\nContent|Claim|{A}\n|Evidence|{B}",
    "header again": f"Criteria|3|2|1\nClaim|{A}\nCriteria|3|2|1\nEvidence|{B}",
    "name in the corner": f"Claim|3|2|1\n|{A}\nEvidence|3|2|1\n|{B}",
    "name above": f"Claim\n3|2|1\n{A}\nEvidence\n3|2|1\n{B}",
    "row for each level": f"Criterion|Score|Descriptor\nClaim|3|{A3}\nClaim|2|{A2}\nClaim|1|{A1}\n"
    f"Evidence|3|{B3}\n|2|{B2}\n|1|{B1}",
    "table for each": f"Claim\nScore|Description\n3|{A3}\n2|{A2}\n1|{A1}\n"
    f"Evidence\nScore|Description\n3|{B3}\n2|{B2}\n1|{B1}",
    "tab after a score": f"Claim\n3|{A3}\n2|{A2}\n1|{A1}\nEvidence\n3|{B3}\n2|{B2}\n1|{B1}",
    "points in cells": f"Claim|3 - {A3}|2 - {A2}|1 - {A1}\nEvidence|3 - {B3}|2 - {B2}|1 - {B1}",
    "cell on each line": f"Criteria\n3\n2\n1\nClaim\n{A}\nEvidence\n{B}".replace("|", "\n"),
    "cell on each line, down": f"Score|Claim|Evidence|3|{A3}|{B3}|2|{A2}|{B2}|1|{A1}|{B1}".replace(
        "|", "\n"
    ),
    "names last": f"1|2|3|Criteria\n{A1}|{A2}|{A3}|Claim\n{B1}|{B2}|{B3}|Evidence",
    "wide characters": f"|（３）|（２）|（１）\nClaim|{A}\nEvidence|{B}",
    "printed twice": f"Criteria|3|2|1\nClaim|{A}\nEvidence|{B}\n" * 2,
    "list": listing(),
    "scores": "Rubric\nRead this first.\n"
    + listing(labels=("Score 3:", "Score 2:", "Score 1:"))
    + "\nHand it in on Friday.",
    "numbered headings": listing("1. Claim", "2. Evidence", ("3 -", "2 -", "1 -")),
    "units": listing("Claim:", "Evidence:", ("- 3 points:", "- 2 points:", "- 1 point:")),
    "brackets": listing("Criterion A: Claim", "Criterion B: Evidence", ("(3)", "(2)", "(1)")),
    "equals": listing("## Claim", "**Evidence**", ("* **3** =", "* **2** =", "* **1** =")),
    "counting down": listing(labels=("3.", "2.", "1.")),
    "label above": listing(labels=("Level 3\n", "Level 2\n", "Level 1\n")),
    "subtotals": listing("Claim\nTotal", "Evidence\nTotal"),
    "questions": listing("Claim\nDoes it take a side?", "Evidence\nIs the side supported?"),
    "points last": f"Claim\n- {A3} (3 points)\n- {A2} (2 points)\n- {A1} (1 point)\n"
    f"Evidence\n- {B3} (3 points)\n- {B2} (2 points)\n- {B1} (1 point)",
    "points on one line": f"Claim: 3 pts - {A3}; 2 pts - {A2}; 1 pt - {A1}\n"
    f"Evidence: 3 pts - {B3}; 2 pts - {B2}; 1 pt - {B1}",
    "list in a box": f'Claim|"3 - {A3}\n2 - {A2}\n1 - {A1}"\n'
    f'Evidence|"3 - {B3}\n2 - {B2}\n1 - {B1}"',
    "key to grades": listing() + "\nLetter grades\n6: 100\n5: 90\n4: 80",
    "on one line": f"Claim: 3 = {A3} 2 = {A2} 1 = {A1}\nEvidence: 3 = {B3} 2 = {B2} 1 = {B1}",
}


@pytest.mark.parametrize("layout", NUMBERED)
def test_levels_with_numbers(layout):
    rubric, notes = pasted(NUMBERED[layout])
    check_claim_and_evidence(rubric)
    assert [(scores(t), t.weight, t.labels) for t in rubric.summed] == [([1, 2, 3], 1, ())] * 2
    assert (str(rubric.main.scale), notes) == ("2 to 6", "")


@pytest.mark.parametrize(
    "text",
    [
        f"|3 - Proficient|2 - Developing|1 - Beginning\nClaim|{A}\nEvidence|{B}",
        f"|Proficient (3 pts)|Developing (2 pts)|Beginning (1 pt)\nClaim|{A}\nEvidence|{B}",
        f"|Proficient|Developing|Beginning\n|3|2|1\nClaim|{A}\nEvidence|{B}",
        f"Points|3|2|1\nLevel|Proficient|Developing|Beginning\nClaim|{A}\nEvidence|{B}",
        f"Criteria|Proficient\n3|Developing\n2|Beginning\n1\nClaim|{A}\nEvidence|{B}",
        f"Level|Points|Claim|Evidence\nProficient|3|{A3}|{B3}\nDeveloping|2|{A2}|{B2}\n"
        f"Beginning|1|{A1}|{B1}",
        listing(labels=("Proficient (3):", "Developing (2):", "Beginning (1):")),
        listing(labels=("3 – Proficient:", "2 – Developing:", "1 – Beginning:")),
        listing(labels=("3 Proficient\n", "2 Developing\n", "1 Beginning\n")),
    ],
)
def test_levels_with_numbers_and_names(text):
    rubric, _ = pasted(text)
    check_claim_and_evidence(rubric)
    for trait in rubric.summed:
        assert (scores(trait), [level.name for level in trait.levels]) == ([1, 2, 3], NAMES)


@pytest.mark.parametrize(
    ("labels", "is_guess"),
    [
        ("Proficient|Developing|Beginning", False),
        ("Exceeds Expectations|Meets Expectations|Does Not Meet Expectations", False),
        ("Greater depth|Expected standard|Working towards", False),
        ("A|B|C", False),
        ("Wow!|Getting warm|Oops", True),
    ],
)
def test_levels_with_only_names_are_put_in_order(labels, is_guess):
    rows = [f"Criteria|{labels}", f"Claim|{A}", f"Evidence|{B}"]
    backwards = ["|".join([row.split("|")[0], *row.split("|")[:0:-1]]) for row in rows]
    as_list = "Rubric\n" + listing(labels=[f"{label}:" for label in labels.split("|")])
    turned = f"Level|Claim|Evidence\n{{}}|{A3}|{B3}\n{{}}|{A2}|{B2}\n{{}}|{A1}|{B1}"
    for text in ("\n".join(rows), "\n".join(backwards), as_list, turned.format(*labels.split("|"))):
        rubric, notes = pasted(text)
        check_claim_and_evidence(rubric)
        assert rubric.traits[1].labels == tuple(labels.split("|")[::-1])
        assert ("guessed" in notes) == is_guess


@pytest.mark.parametrize(
    ("labels", "lows", "scale"),
    [
        ("9-10|6–8|0 to 5", [0, 6, 9], "0 to 10"),
        ("Level 3 (16-20 marks)|Level 2 (9-15 marks)|Level 1 (1-8 marks)", [1, 9, 16], "1 to 20"),
        ("3 (90-100%)|2 (70-89%)|1 (below 70%)", [1, 2, 3], "1 to 3"),
        ("A (90-100)|B (80-89)|C (Below 80)", [0, 80, 90], "0 to 100"),
        ("5|3|1", [1, 3, 5], "1 to 5"),
        ("2,5|1,5|0", [0, 1.5, 2.5], "0 to 2.5 in steps of 0.5"),
        ("2|1|Missing", [0, 1, 2], "0 to 2"),
        ("Excelente (3)|Bueno (2)|Insuficiente (1)", [1, 2, 3], "1 to 3"),
        ("100%|75%|25%", [25, 75, 100], "25 to 100 in steps of 25"),
        ("3 stars|2 stars|1 star", [1, 2, 3], "1 to 3"),
    ],
)
def test_points_and_ranges(labels, lows, scale):
    rubric, _ = pasted(f"Criteria|{labels}\nClaim|{A}\nEvidence|{B}")
    check_claim_and_evidence(rubric)
    assert (scores(rubric.traits[1]), str(rubric.traits[1].scale)) == (lows, scale)


def test_a_level_with_a_number_and_marks_is_worth_its_marks():
    labels = ("Level 3 (9-12 marks):", "Level 2 (5-8 marks):", "Level 1 (1-4 marks):")
    rubric, _ = pasted(listing(labels=labels))
    check_claim_and_evidence(rubric)
    assert (scores(rubric.traits[1]), str(rubric.main.scale)) == ([1, 5, 9], "2 to 24")


@pytest.mark.parametrize(
    "name", ["Point of View", "Description", "Details", "Body of Essay", "Response", "Standards"]
)
def test_a_criterion_may_be_named_like_a_heading(name):
    across = f"|3|2|1\nClaim|{A}\n{name}|{B}"
    down = f"Score|Claim|{name}\n3|{A3}|{B3}\n2|{A2}|{B2}\n1|{A1}|{B1}"
    for text in (across, down, listing("Claim", name)):
        assert pasted(text)[0].names == ("Total", "Claim", name)


def test_a_name_may_be_broken_over_lines_or_explained_below():
    cells = ("Sentence\nFluency", "Focus &\nUse of Time", "Voice \nHow it sounds")
    rubric, _ = pasted("|3|2|1" + "".join(f'\n"{cell}"|{A}' for cell in cells))
    assert rubric.names[1:] == ("Sentence Fluency", "Focus & Use of Time", "Voice")


def test_numbers_to_circle():
    rubric, _ = pasted("Circle one.\nClaim 1 2 3 4\nEvidence: 1 2 3 4")
    assert (rubric.names, str(rubric.main.scale)) == (("Total", "Claim", "Evidence"), "2 to 8")


HEADER = "Criteria|Proficient|Developing|Beginning\n"


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}Claim|{A}\n|10|6|2\nEvidence|{B}\n|5|3|1",
        f"{HEADER}Claim|10|6|2\n|{A}\nEvidence|5|3|1\n|{B}",
        f"{HEADER}Claim|10 pts|6 pts|2 pts\nIs there one?|{A}\nEvidence|5|3|1\nIs it apt?|{B}",
        f"{HEADER}Claim (10 points)|{A3} (10)|{A2} (6)|{A1} (2)\n"
        f"Evidence (5 points)|{B3} 5 pts|{B2} 3 pts|{B1} 1 pt",
        f"Criteria|Ratings|||Pts\nClaim|10 pts\nFull Marks\n{A3}|6 pts\nHalfway\n{A2}"
        f"|2 pts\nLow\n{A1}|10 pts"
        f"\nEvidence|5 pts\nFull Marks\n{B3}|3 pts\nHalfway\n{B2}|1 pts\nLow\n{B1}|5 pts",
        # Google Classroom's sheet.
        "Please leave this sheet as it is|||\nv1.0-s|||\nClaim|||\nYour position|||\n"
        f"|10|6|2\n|Spot on|Halfway|Not there\n|{A}\nEvidence|||\n|5|3|1\n|Apt|Loose|Lost\n|{B}",
        # Canvas's.
        "Rubric Name|Criteria Name|Criteria Description|Criteria Enable Range"
        + "|Rating Name|Rating Description|Rating Points" * 3
        + f"\nEssay|Claim|Your position|false|Top|{A3}|10|Mid|{A2}|6|Low|{A1}|2"
        + f"\nEssay|Evidence||false|Top|{B3}|5|Mid|{B2}|3|Low|{B1}|1",
    ],
)
def test_each_criterion_may_have_its_own_points(text):
    rubric, _ = pasted(text)
    check_claim_and_evidence(rubric)
    assert [scores(trait) for trait in rubric.summed] == [[2, 6, 10], [1, 3, 5]]
    assert all(level.name for trait in rubric.summed for level in trait.levels)
    assert str(rubric.main.scale) == "3 to 15"


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        (listing("Claim (points doubled)"), [2, 1]),
        (listing("Claim x2", "Evidence (3×)"), [2, 3]),
        (listing("Claim (weight: 1.5)"), [1.5, 1]),
        (listing("Claim\nWeight: 2"), [2, 1]),
        (listing("Claim - 60%", "Evidence - 40%"), [3, 2]),
        (listing("Claim (75%)"), [3, 1]),
        (listing("Claim (15 points)", "Evidence ___/6"), [5, 2]),
        (listing("Claim (10 points)", "Evidence (20 points)"), [1, 2]),
        (listing() + "\nNote: Evidence counts double.", [1, 2]),
        (f"|Weight|3|2|1\nClaim|3|{A}\nEvidence|1|{B}", [3, 1]),
        (f"|3|2|1|Weight\nClaim|{A}|0.7\nEvidence|{B}|0.3", [7, 3]),
        (f"|3|2|1|Weight (%)\nClaim|{A}|80\nEvidence|{B}|20", [4, 1]),
        (f"|3|2|1|Score\nClaim|{A}|__ x 2 = __\nEvidence|{B}|__", [2, 1]),
        (f"|Claim|Evidence\nWeight|x2|x1\n3|{A3}|{B3}\n2|{A2}|{B2}\n1|{A1}|{B1}", [2, 1]),
        (f"|Claim|Evidence\n3|{A3}|{B3}\n2|{A2}|{B2}\n1|{A1}|{B1}\nWeight|25%|75%", [1, 3]),
        (
            f"|3|2|1\nClaim (uses 2 points of view, in a double-spaced page)|{A}\nEvidence|{B}",
            [1, 1],
        ),
        (f"{HEADER}Claim (x2)|6|4|2\n|{A}\nEvidence|3|2|1\n|{B}", [1, 1]),
        (f"{HEADER}Claim 50%|6|4|2\n|{A}\nEvidence 50%|3|2|1\n|{B}", [1, 2]),
    ],
)
def test_weights(text, weights):
    rubric, _ = pasted(text)
    check_claim_and_evidence(rubric)
    assert [trait.weight for trait in rubric.summed] == weights


def test_thirds_are_equal_and_the_teacher_is_told():
    rubric, notes = pasted(f"|3|2|1\nClaim 33%|{A}\nEvidence 33%|{B}\nStyle 34%|{A}")
    assert [trait.weight for trait in rubric.summed] == [1, 1, 1]
    assert "Style 1 (33%). The total is out of 9." in notes


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        (listing() + "\nTotal: ___ / 9", "the total as read is out of 6"),
        (listing("Claim (12 points)"), "With no weight given, Evidence"),
        (listing("Claim 50%", "Evidence 30%"), "add up to 80"),
        (listing() + "\nThe first part is weighted more heavily.", "is not followed"),
        (f"|3|2|1\nClaim|{A}\nEvidence||{B2}|{B1}", "top level of Evidence has no words"),
        (f"|1 Excellent|2 Fair|3 Poor\nClaim|{A}\nEvidence|{B}", "has the fewest points"),
        (listing() + "\nStyle\n3: Reads well.", "'3: Reads well.'"),
    ],
)
def test_doubts_are_noted(text, doubt):
    assert doubt in pasted(text)[1]


@pytest.mark.parametrize(
    "text",
    [
        f"Score|Description\n3|{A3}\n2|{A2}\n1|{A1}",
        f"Persuasive Essay Rubric\nScore|Criteria\n3|{A3}\n2|{A2}\n1|{A1}",
        f"3|2|1\n{A}",
        f"3 = {A3}\n2 = {A2}\n1 = {A1}",
        f"Scoring guide\n1. {A1}\n2. {A2}\n3. {A3}",
    ],
)
def test_one_holistic_criterion_stands_alone(text):
    [trait] = pasted(text)[0].traits
    assert (trait.name, words(trait), trait.weight) == ("Overall", [A1, A2, A3], 0)


def test_an_overall_criterion_is_the_main_score_unless_it_has_a_share():
    rubric, _ = pasted(listing("Claim", "Overall impression"))
    assert (rubric.names, rubric.summed) == (("Overall impression", "Claim"), ())
    rubric, _ = pasted(listing("Claim (90%)", "Overall impression (10%)"))
    assert rubric.names == ("Total", "Claim", "Overall impression")


@pytest.mark.parametrize(
    "text",
    [
        "Claim (10 points)\nEvidence - 5 pts\nTotal: 15 points",
        "Criteria|Points possible|Points earned\nClaim|10|\nEvidence|5|\nTotal|15|",
        "Claim|__/10\nEvidence|__/5",
    ],
)
def test_criteria_with_only_points(text):
    rubric, notes = pasted(text)
    assert rubric.names == ("Total", "Claim", "Evidence")
    assert [str(trait.scale) for trait in rubric.traits] == ["0 to 15", "0 to 10", "0 to 5"]
    assert "no levels" in notes


def test_a_grid_to_tick_has_levels_and_no_descriptors():
    for rows in ("Claim|||\nEvidence|||", "Claim|☐|☐|☐\nEvidence|☐|☐|☐"):
        rubric, _ = pasted(HEADER + rows)
        assert [trait.labels for trait in rubric.summed] == [tuple(NAMES)] * 2


@pytest.mark.parametrize(
    "row",
    [
        "0-1 errors|2-3 errors|4 or more errors",
        "Cites 3 sources|Cites 2 sources|Cites 1 source",
        "Always|Sometimes|Never",
        "3 - 4 quotations.|2 quotations.|1 quotation.",
        "Good use of detail.|Fair use of detail.|Poor: little detail.",
    ],
)
def test_descriptors_are_not_taken_for_labels(row):
    rubric, _ = pasted(f"|3|2|1\nClaim|{A}\nEvidence|{row}\nStyle|{B}")
    assert (scores(rubric.traits[2]), words(rubric.traits[2])) == ([1, 2, 3], row.split("|")[::-1])


def test_a_markdown_table():
    text = f"| Criteria | 3 | 2 | 1 |\n|:--|---|---|--:|\n| **Claim** |{A}|\n|Evidence|{B}|"
    check_claim_and_evidence(pasted(text, between="|")[0])


def test_cells_of_several_paragraphs_pasted_from_word():
    rubric, _ = pasted(
        "|2|1\nClaim|•|Takes a side\n•|Holds it|•|Takes no\nside\n•|Wanders\nEvidence|Apt.|Nil."
    )
    assert rubric.names == ("Total", "Claim", "Evidence")
    assert words(rubric.traits[1]) == ["• Takes no side\n• Wanders", "• Takes a side\n• Holds it"]


def test_a_level_keeps_the_lines_below_it():
    rubric, _ = pasted(
        "Score 2\nIdeas: rich.\nStyle: lively.\nScore 1\nIdeas: thin.\nStyle: flat.\nNote: see me."
    )
    assert words(rubric.main) == ["Ideas: thin.\nStyle: flat.", "Ideas: rich.\nStyle: lively."]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "My summer\nWe went to the lake. It was good: the water was clear.\nI got 3 points.",
        "Why read?\n1. Books teach us words.\n2. Books show us other lives.\n3. Books are fun.",
        "My top films\n3. Jaws is a tense film.\n2. Up is a sad film.\n1. Cars is a fast film.",
        "Name|Essay 1|Essay 2|Total\nAnn Lee|3|4|7\nBo Chan|2|2|4",
        "Student|Claim|Evidence\nAnn Lee|Proficient|Developing\nBo Chan|Beginning|Proficient",
        "Ann Lee|4|3|2\nBo Chan|3|2|1\nCy Diaz|1|2|4",
        "Ann Lee|A|B|C\nBo Chan|B|C|A",
        "Ann Lee 8/10\nBo Chan 7/10",
        "Ann Lee 80%\nBo Chan 70%",
        "1|Ann Lee\n2|Bo Chan\n3|Cy Diaz",
        "No.|Name|Email\n1|Ann Lee|ann@example.org\n2|Bo Chan|bo@example.org",
        f"id|essay|score\n1|{A3}|3\n2|{A2}|2",
        f"|Week 1|Week 2\nReading|{A3}|{A2}\nWriting|{B3}|{B2}",
        "1914-1918: The first war.\n1919-1938: No war.\n1939-1945: The second war.",
        "".join(f"{score}\n" + f"{A2}\n" * (9 + score) for score in (3, 2, 1)),
        "Grade|Range\nA|90-100\nB|80-89\nC|70-79",
    ],
)
def test_text_with_no_rubric_is_refused(text):
    with pytest.raises(InputError, match=r"Found no rubric in pasted\.txt"):
        pasted(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("|3|2|1" + "".join(f"\nSkill {c}|{A}" for c in "ABCDEFGHIJKL"), "limit of 12 traits"),
        (f"|2|1\nClaim|{'word ' * 1100}|{A1}", "5,000 characters in a descriptor"),
        (f"|3|2|1\n{'N' * 201}|{A}", "200 characters in a name"),
        (f"|3|2|1\nClaim|{A}\nEvidence|{B}\nclaim|{B}", "2 criteria called 'Claim'"),
        (f"|Weight|3|2|1\nClaim|#DIV/0!|{A}\nEvidence|1|{B}", "weight of Claim is '#DIV/0!'"),
        (listing("Claim (0%)"), "weight of 0"),
        ("line\n" * 2001, "2,000 lines"),
    ],
    ids=lambda value: value[-25:],
)
def test_what_cannot_be_used_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        pasted(text)


@pytest.mark.parametrize(
    ("levels", "points"),
    [
        ("3: Excellent\n2: Good\n1: Poor", [1, 2, 3]),
        ("0 points: Does not meet.\n1 point: Sophisticated.", [0, 1]),
        ("Good: Words are spelled right.\nPoor: Words are misspelled.", [1, 2]),
    ],
)
def test_a_criterion_written_unlike_the_others_is_kept(levels, points):
    rubric, _ = pasted(f"{listing()}\nSpelling\n{levels}")
    assert rubric.names == ("Total", "Claim", "Evidence", "Spelling")
    assert scores(rubric.traits[-1]) == points


def test_levels_with_only_figures_are_left_out_with_a_note():
    rubric, notes = pasted(f"{listing()}\nLength\n3: 500\n2: 400\n1: 300")
    check_claim_and_evidence(rubric)
    assert "'Length' is left out" in notes


PARTS = (
    "Content (50 points)\n- Thesis (20 points)\n- Evidence (30 points)\n"
    "Style (50 points)\n- Voice (25 points)\n- Grammar (25 points)"
)


@pytest.mark.parametrize(
    "text", [PARTS, PARTS.replace(" points", "%"), PARTS.replace("- ", "") + "\nTotal: 100"]
)
def test_a_heading_over_its_parts_is_not_counted_again(text):
    rubric, _ = pasted(text)
    assert rubric.names == ("Total", "Thesis", "Evidence", "Voice", "Grammar")
    assert rubric.main.scale.high == 100


def test_a_criterion_worth_as_much_as_the_next_two_is_kept():
    rubric, _ = pasted("Claim (50 points)\nEvidence (25 points)\nStyle (25 points)")
    assert rubric.names == ("Total", "Claim", "Evidence", "Style")


@pytest.mark.parametrize(
    "text",
    [
        "Claim (20 points)\nEvidence - 30 points\nLate penalty (-10 points)",
        "Claim (20 points)\nEvidence (30 points)\nNo title: \u22125 pts\nExtra credit (5 points)",
        "Claim 40%\nEvidence 60%\nLate -10%",
        "Criteria|Points\nClaim|20\nEvidence|30\nLate|-10",
        listing() + "\nBonus\n2: Has a picture.\n1: Has a title.",
    ],
)
def test_penalties_and_bonuses_are_left_out_with_a_note(text):
    rubric, notes = pasted(text)
    assert rubric.names == ("Total", "Claim", "Evidence")
    assert "a penalty or a bonus" in notes


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("Row A: Thesis (0-3 points)", "Row A: Thesis"),
        ("AO1: Understanding", "AO1: Understanding"),
        ("Conventions: Spelling x2", "Conventions: Spelling"),
        ("Claim: 6 points", "Claim"),
        ("Claim: Takes a clear side.", "Claim"),
    ],
)
def test_a_name_keeps_short_text_after_its_colon(heading, name):
    other = "Conventions: Grammar"
    for text in (listing(heading, other), f"|3|2|1\n{heading}|{A}\n{other}|{B}"):
        assert pasted(text)[0].names == ("Total", name, other)


@pytest.mark.parametrize(
    ("labels", "doubt"),
    [
        ("1 (sehr gut)|2 (gut)|3 (ausreichend)", "has the fewest points"),
        ("3 (ausreichend)|2 (gut)|1 (sehr gut)", "has the fewest points"),
        ("1 (výborný)|2 (chvalitebný)|3 (dobrý)", "highest number is taken to be the best"),
        ("1|2|3", "highest number is taken to be the best"),
    ],
)
def test_the_teacher_is_told_where_1_may_be_the_best(labels, doubt):
    assert doubt in pasted(f"Kriterium|{labels}\nInhalt|{A}\nStil|{B}")[1]


@pytest.mark.parametrize("page", ["README.md", "docs/grades.md", "docs/own-essays.md"])
def test_a_page_of_prose_is_refused(page):
    with pytest.raises(InputError, match="Found no rubric"):
        pasted((Path(__file__).parents[2] / page).read_text(encoding="utf-8"), between="|")


def test_a_rubric_below_a_long_assignment_is_read():
    task = "Write about a book that you have read this term, and say why it matters.\n" * 40
    check_claim_and_evidence(pasted(task + listing())[0])


def test_a_criterion_that_says_how_its_points_are_lost_is_kept():
    rubric, _ = pasted("Claim (20 points)\nSpelling (10 points, -1 point for each error)")
    assert [trait.scale.high for trait in rubric.traits] == [30, 20, 10]


@pytest.mark.parametrize("name", ["Spelling", "Conventions: Spelling"])
def test_a_remark_may_give_a_weight_by_half_of_a_name(name):
    text = listing("Conventions: Spelling", "Conventions: Grammar") + f"\n{name} counts double"
    assert [trait.weight for trait in pasted(text)[0].summed] == [2, 1]


def test_a_title_with_a_colon_names_no_criterion():
    assert pasted(f"Persuasive Essay: Spring Term\n3: {A3}\n2: {A2}\n1: {A1}")[0].names == (
        "Overall",
    )


def test_a_second_criterion_with_only_names_for_its_levels_is_kept():
    text = "Ideas/3: Ideas are clear./2: Ideas are vague./1: No ideas./Spelling/3: Excellent"
    assert pasted(f"{text}/2: Good/1: Poor".replace("/", "\n"))[0].names == (
        "Total",
        "Ideas",
        "Spelling",
    )
