"""A quiz that we wrote, with answers that are right, half right and wrong, as Forms exports it."""

from typing import NamedTuple

from tests.workbench.bench import table


class Asked(NamedTuple):
    task: str
    high: int
    model_answer: str
    marks: dict[str, int]
    """Each answer that the students give in turn, with its mark."""
    is_choice: bool = False

    def answer(self, student):
        return list(self.marks)[student % len(self.marks)]


PUDDLE = Asked(
    "Salt water is left in the sun. What happens?",
    2,
    "The water evaporates (1)\nSalt crystals remain (1)",
    {
        "The water evaporates and salt crystals remain.": 2,
        "It gets a bit warmer.": 0,
        "In the sun the water evaporates.": 1,
        "Salt crystals remain after the water evaporates.": 2,
        "We would need a filter and a funnel.": 0,
        "We saw that salt crystals remain.": 1,
        "The water does not evaporate at all.": 0,
        "All the water evaporates. Only salt crystals remain.": 2,
        "I don't know": 0,
        "": 0,
    },
)
GAS = Asked("Which gas do plants take in?", 1, "", {"Carbon dioxide": 1, "Oxygen": 0}, True)
SPOON = Asked(
    "Why does a metal spoon feel colder than a wooden one?",
    3,
    "Metal conducts heat away from the hand.",
    {
        "Metal conducts heat away from your hand.": 3,
        "It has more cold in it.": 0,
        "metal conducts heat away from your hand": 3,
        "Wood is an insulator.": 2,
    },
)
ICE = Asked(
    "Why does ice float on water?",
    1,
    "It is less dense than water.",
    {"Ice is less dense than water.": 1, "It has air in it.": 0, "It is less dense.": 1},
)
SHADOW = Asked(
    "How is a shadow made?",
    2,
    "",
    {
        "Something blocks the light.": 2,
        "By the sun.": 1,
        "It is a reflection.": 0,
        "When your body blocks the light of a lamp.": 2,
        "The sun makes it at noon.": 1,
        "A reflection on the ground.": 0,
    },
)
FIVE = (PUDDLE, GAS, SPOON, ICE, SHADOW)


def address(student):
    return f"pupil{student}@example.org"


def forms_export(questions, students, changed=None, minute=0):
    """Make Google Forms' export. `changed` has other answers, by student and question's place."""
    header = ["Timestamp", "Username", "Total score"]
    for asked in questions:
        header += [asked.task, f"{asked.task} [Score]", f"{asked.task} [Feedback]"]
    rows = []
    for student in students:
        row = [f"2025/10/16 9:{minute:02}:{student % 60:02} AM GMT+1", address(student), ""]
        for place, asked in enumerate(questions):
            answer = (changed or {}).get((student, place), asked.answer(student))
            mark = f"{asked.marks[answer]:.2f}" if asked.is_choice else "--"
            row += [answer, f"{mark} / {asked.high}", ""]
        rows.append(row)
    return table(header, *rows)


def total_of(questions, student):
    return sum(asked.marks[asked.answer(student)] for asked in questions)
