"""Ways of saving one essay, each varied by a seeded generator. Names and sources are made up."""

import html
import json
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import docx
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt
from marked_up import convert

NAMES = ["Jordan Avery", "Maria de la Cruz", "Wei Chen", "Amara O'Neil", "Tom Baker", "Li Na"]
TEACHERS = ["Ms. Whitfield", "Mr Okoye", "Dr. Lindqvist", "Professor Hale", "Mrs. Lee's class"]
CLASSES = ["English 10, Period 3", "ENG 101", "3rd period", "AP Language", "Year 9 English"]
DATES = ["14 October 2025", "October 14, 2025", "10/14/25", "2025-10-14", "Tuesday, Oct. 14th"]
TITLES = ["My Opinion Essay", "Should Schools Change?", "Why it matters", "Final Draft"]
HEADINGS = [
    "{name}\n{teacher}\n{course}\n{date}\n{title}",
    "{name}\n\n{teacher}\n\n{course}\n\n{date}\n",
    "{name}\n{course}\n{date}\n",
    "Name: {name}\nClass: {course}\nDate: {date}\n",
    "Name: {name}\tDate: {date}\tPeriod: 3",
    "{name} | {course} | {date}\n",
    "{title}\n{name}\nRiverside High School\n{course}\n{teacher}\n{date}\n",
    "{title}\nBy {name}\n",
    "{name}\n",
]
REFERENCES = {
    "Works Cited": [
        'Okafor, Lena. "Reading After Dark." Town Quarterly, vol. 12, no. 3, 2019, pp. 44-51.',
        "Price, Martin. Schools and Their Hours. Harbor Press, 2021.",
        '"Why Teens Need Sleep." Health Today, 4 Mar. 2020, www.example.org/sleep. Accessed 2 '
        "Oct. 2025.",
    ],
    "References": [
        "Okafor, L., & Price, M. (2019). How students learn when they work in groups: A review of "
        "the evidence. Journal of School Research, 12(3), 44-51. https://doi.org/10.1000/jsr.123",
        "Price, M. (2021). Schools and their hours (2nd ed.). Harbor Press.",
        "National Reading Council. (n.d.). Facts about libraries. Retrieved October 2, 2025, from "
        "https://example.org/facts-about-libraries",
    ],
    "BIBLIOGRAPHY": [
        "Hale, R. (2018) The long school day. London: Harbor Press.",
        '[2] L. Okafor and M. Price, "Learning at home and at school," Town Quarterly, vol. 4, '
        "pp. 1-9, 2020.",
        "Lindqvist, Eva. 2017. A History of Homework. Chicago: Lakeside Books.",
    ],
    "Sources:": [
        "https://example.org/wiki/Distance_education",
        "- www.example.com/news/2020/school-hours",
        "The School Day by Martin Price",
    ],
}


def paragraphs(essay: str) -> list[str]:
    return [" ".join(line.split()) for line in essay.splitlines() if line.strip()]


def wrapped(essay: str, random: Random, width: int = 72) -> str:
    between = random.choice(["\n", "\n\n"])
    return between.join(textwrap.fill(text, width) for text in paragraphs(essay))


def hyphenated(essay: str, random: Random, width: int = 72) -> str:
    """Split a word wherever the line is full, with three letters or more on each side."""
    blocks = []
    for text in paragraphs(essay):
        lines = [""]
        for word in text.split():
            room = width - len(lines[-1]) - 2
            cut = min(room, len(word.rstrip(".,;:!?")) - 3)
            if len(word) <= room + 1:
                lines[-1] += f" {word}"
            elif cut >= 3 and word[: cut + 3].isalpha():
                lines[-1] += f" {word[:cut]}-"
                lines.append(word[cut:])
            else:
                lines.append(word)
        blocks.append("\n".join(lines).strip())
    return random.choice(["\n", "\n\n"]).join(blocks)


def in_tags(essay: str, random: Random) -> str:
    form = random.choice(["<p>{}</p>", '<p dir="ltr"><span>{}</span></p>\n', "{}<br><br>"])
    return "".join(form.format(html.escape(text)) for text in paragraphs(essay))


def with_heading(essay: str, random: Random) -> str:
    choices = {
        "name": NAMES,
        "teacher": TEACHERS,
        "course": CLASSES,
        "date": DATES,
        "title": TITLES,
    }
    fields = {key: random.choice(values) for key, values in choices.items()}
    return f"{random.choice(HEADINGS).format(**fields)}\n{essay}"


def with_references(essay: str, random: Random) -> str:
    title, entries = random.choice(list(REFERENCES.items()))
    lines = [essay, title, *random.sample(entries, random.randint(2, 3))]
    return random.choice(["\n", "\n\n"]).join(lines)


def with_everything(essay: str, random: Random) -> str:
    return wrapped(with_heading(with_references(essay, random), random), random)


SAVINGS: dict[str, Callable[[str, Random], str]] = {
    "Wrapped at 72 columns": wrapped,
    "Wrapped at 30 to 120 columns": lambda text, random: wrapped(
        text, random, random.randint(30, 120)
    ),
    "Wrapped, with split words": hyphenated,
    "In HTML": in_tags,
    "In a JSON cell": lambda text, _: json.dumps({"parts": [{"text": text}]}),
    "With _x000D_": lambda text, _: text.replace("\n", "_x000D_\n"),
    "With references": with_references,
    "Under a heading": with_heading,
    "Heading, references and wrapping": with_everything,
    "Paragraph breaks removed": lambda text, _: " ".join(text.split()),
}


def as_pdfs(essays: Sequence[str], folder: Path) -> list[Path]:
    """Save PDFs with LibreOffice: a third bare, a third numbered, a third in MLA's layout."""
    paths = [folder / f"{number}.docx" for number in range(len(essays))]
    for number, (essay, path) in enumerate(zip(essays, paths, strict=True)):
        document = docx.Document()
        document.styles["Normal"].font.size = Pt(12)
        section = document.sections[0]
        page = OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"})
        if number % 3 == 1:
            section.footer.paragraphs[0]._p.append(page)
        elif number % 3 == 2:
            section.header.paragraphs[0].add_run("Avery ")
            section.header.paragraphs[0]._p.append(page)
            document.styles["Normal"].paragraph_format.line_spacing = 2
            essay = f"Jordan Avery\nMs. Whitfield\nEnglish 10\n14 October 2025\n{essay}"
            essay = with_references(essay, Random(number))
        for text in paragraphs(essay):
            document.add_paragraph(text)
        document.save(str(path))
    return convert(paths, "pdf", folder)
