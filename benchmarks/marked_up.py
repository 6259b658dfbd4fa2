"""Essays as a word processor holds them: with comments, footnotes, heads and line numbers."""

import subprocess
from collections.abc import Sequence
from pathlib import Path
from random import Random
from xml.sax.saxutils import escape

COMMENTS = [
    "Your opening states the position clearly, but it needs a reason.",
    "Spelling.",
    "Who says so? Name a source, and explain why a reader ought to trust that source here.",
    "Good example!",
    "This repeats the paragraph above. Cut it, or take the argument a step further.",
]
NOTES = [
    "Maria Okafor, Schools and Their Towns (Leeds: Northgate Press, 2019), 44.",
    "Ibid., 51.",
    "Interview with the author, 3 March 2025.",
    "The survey asked 212 families in four districts. Its authors warn that those who answered "
    "were more likely to have a child at school, so the true share may well be lower than this.",
]
HEADS = ["Avery {page}", "English 10: Persuasive essay", "Jordan Avery, Period 3", ""]
FEET = ["{page}", "Page {page}", "Northgate High School", ""]

_SPACES = {
    name: f"urn:oasis:names:tc:opendocument:xmlns:{part}:1.0"
    for name, part in (
        *(("office", "office"), ("style", "style"), ("text", "text")),
        *(("draw", "drawing"), ("svg", "svg-compatible"), ("fo", "xsl-fo-compatible")),
    )
} | {"dc": "http://purl.org/dc/elements/1.1/"}


def marked_up(essay: str, random: Random, *, in_margin: bool = False) -> str:
    """Write an essay as a flat ODT file, in a layout that is drawn at random.

    With `in_margin`, the comments are small boxes beside the text, as they are on a printed page.
    """
    lines = [line.split() for line in essay.splitlines() if line.strip()]
    paragraphs = [list(map(escape, words)) for words in lines]
    kind = random.choice(["footnote"] * 4 + ["endnote"])
    comment = _box if in_margin else _comment
    extras = [comment(random.choice(COMMENTS)) for _ in range(random.randint(1, 4))]
    extras += [_note(random.choice(NOTES), kind) for _ in range(random.randint(1, 4))]
    for extra in extras:
        words = random.choice(paragraphs)
        words[random.randrange(len(words))] += extra
    body = "".join(f'<text:p text:style-name="Body">{" ".join(p)}</text:p>' for p in paragraphs)
    spaces = " ".join(f'xmlns:{name}="{address}"' for name, address in _SPACES.items())
    return (
        f'<?xml version="1.0" encoding="UTF-8"?><office:document {spaces} office:version="1.3" '
        f'office:mimetype="application/vnd.oasis.opendocument.text">{_styles(random, in_margin)}'
        f"<office:body><office:text>{body}</office:text></office:body></office:document>"
    )


def _comment(text: str) -> str:
    return (
        "<office:annotation><dc:creator>Teacher</dc:creator><dc:date>2025-10-14T18:00:00</dc:date>"
        f"<text:p>{text}</text:p></office:annotation>"
    )


def _box(text: str) -> str:
    return (
        '<draw:frame draw:style-name="Box" text:anchor-type="char" svg:x="450pt" svg:y="0pt" '
        'svg:width="140pt"><draw:text-box fo:min-height="9pt">'
        f'<text:p text:style-name="Comment">{text}</text:p></draw:text-box></draw:frame>'
    )


def _note(text: str, kind: str) -> str:
    return (
        f'<text:note text:note-class="{kind}"><text:note-citation>1</text:note-citation>'
        f'<text:note-body><text:p text:style-name="Note">{text}</text:p></text:note-body>'
        "</text:note>"
    )


def _styles(random: Random, in_margin: bool) -> str:
    font = f'fo:font-family="Liberation {random.choice(["Serif", "Sans"])}"'
    size, margin = random.choice([11, 12]), random.choice([72, 72, 57])
    # As in Word, the head and the foot lie half an inch from the edge, within the body's margin.
    edge = f'<style:header-footer-properties fo:min-height="{margin - 36}pt"/>'
    head, foot = (
        f'<text:p text:style-name="Head">{random.choice(choices)}</text:p>'.format(
            page="<text:page-number>1</text:page-number>"
        )
        for choices in (HEADS, FEET)
    )

    def style(name: str, points: int, layout: str = "") -> str:
        return (
            f'<style:style style:name="{name}" style:family="paragraph">'
            f"<style:paragraph-properties {layout}/>"
            f'<style:text-properties {font} fo:font-size="{points}pt"/></style:style>'
        )

    layout = (
        f'fo:line-height="{random.choice([100, 115, 200])}%" text:number-lines="true" '
        f'fo:margin-bottom="{random.choice([0, 8])}pt" fo:text-indent="{random.choice([0, 36])}pt" '
        f'fo:text-align="{random.choice(["start", "start", "justify"])}"'
    )
    aligned = f'fo:text-align="{random.choice(["start", "center", "end"])}"'
    return (
        f"<office:styles>{style('Body', size, layout)}{style('Head', size, aligned)}"
        f"{style('Note', random.choice([10, 10, size]))}{style('Comment', 8)}"
        '<style:style style:name="Box" style:family="graphic"><style:graphic-properties '
        'style:horizontal-pos="from-left" style:horizontal-rel="page" style:wrap="run-through" '
        'style:vertical-pos="from-top" style:vertical-rel="char"/></style:style>'
        '<text:linenumbering-configuration text:number-lines="true" text:offset="14pt" '
        f'text:increment="{random.choice([1, 1, 5])}" style:num-format="1" '
        f'text:restart-on-page="{random.choice(["true", "false"])}"/></office:styles>'
        '<office:automatic-styles><style:page-layout style:name="Page">'
        '<style:page-layout-properties fo:page-width="612pt" fo:page-height="792pt" '
        f'fo:margin-left="{margin}pt" fo:margin-right="{180 if in_margin else margin}pt" '
        'fo:margin-top="36pt" fo:margin-bottom="36pt"/>'
        f"<style:header-style>{edge}</style:header-style>"
        f"<style:footer-style>{edge}</style:footer-style></style:page-layout>"
        "</office:automatic-styles><office:master-styles>"
        '<style:master-page style:name="Standard" style:page-layout-name="Page">'
        f"<style:header>{head}</style:header><style:footer>{foot}</style:footer>"
        "</style:master-page></office:master-styles>"
    )


def convert(paths: Sequence[Path], target: str, folder: Path) -> list[Path]:
    """Have LibreOffice save each file in `folder`. `target` is a format, with any options."""
    profile = f"-env:UserInstallation={(paths[0].parent / 'profile').absolute().as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", target, "--outdir", str(folder)]
    # In batches, since LibreOffice takes a limited number of arguments.
    for start in range(0, len(paths), 100):
        subprocess.run([*command, *paths[start : start + 100]], check=True, capture_output=True)
    return [folder / f"{path.stem}.{target.partition(':')[0]}" for path in paths]
