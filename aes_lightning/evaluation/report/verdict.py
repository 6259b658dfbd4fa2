"""What the figures come to, by the usual criteria of Williamson, Xi and Breyer (2012).

Each prompt and trait is judged apart. The report opens with each criterion over all prompts, for
the main score.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import Enum
from statistics import fmean
from typing import NamedTuple

from aes_lightning.evaluation.report.figures import (
    EVERYONE,
    Estimate,
    Figures,
    Gap,
    Gaps,
    gaps_by_prompt,
)
from aes_lightning.evaluation.report.pass_fail import pass_fail, pass_statement
from aes_lightning.evaluation.report.ratings import (
    ENOUGH,
    Ratings,
    Statement,
    figure,
    label,
    signed,
    without_odd,
)
from aes_lightning.text.phrases import counted, listed

_LEAST_QWK = 0.70
_MOST_BELOW_RATERS = 0.10
_MOST_SMD = 0.15
MOST_GROUP_SMD = 0.10
# A group may lack this share of its scores, or this many in all, by accident.
_SHARE_UNSCORED = 0.1
_FEW_UNSCORED = 9

_CRITERIA = (
    ("Agrees with the raters", f"QWK of {_LEAST_QWK:.2f} or more"),
    ("Nearly as well as a second rater", f"At most {_MOST_BELOW_RATERS:.2f} below their QWK"),
    ("Neither harsh nor generous", f"Standardised mean difference within {_MOST_SMD:.2f}"),
    ("Treats groups alike", f"Each group's difference within {MOST_GROUP_SMD:.2f} of everyone's"),
)
_NO_SPREAD = "It is undefined, as the human scores do not vary."


class Outcome(Enum):
    """How a criterion came out. Each outcome outweighs those after it.

    It is unsure where the interval spans the limit.
    """

    MISSED = "Not met"
    MISSED_UNSURE = "Not met, but unsure"
    MET_UNSURE = "Met, but unsure"
    MET = "Met"
    TOO_SMALL = "Too small to judge"
    OTHER_SCALE = "Not comparable"
    UNDEFINED = "Undefined"
    NO_DATA = "Not checked"

    @property
    def is_missed(self) -> bool:
        return self in (Outcome.MISSED, Outcome.MISSED_UNSURE)

    @property
    def is_judged(self) -> bool:
        return self.is_missed or self in (Outcome.MET, Outcome.MET_UNSURE)


class Judgement(NamedTuple):
    outcome: Outcome
    figure: Estimate = Estimate()


class GroupJudgement(NamedTuple):
    column: str
    value: str
    figures: Figures
    check: Judgement
    """The judgement, whose figure is the group's SMD less everyone's."""


class Verdict(NamedTuple):
    """The criteria on one prompt and trait."""

    figures: Figures
    checks: tuple[Judgement, Judgement, Judgement, Judgement]
    """QWK, its gap to the raters', SMD, and the groups' SMD with the largest as its figure."""
    groups: list[GroupJudgement]
    absent: Gaps
    """The groups that have no essay with both scores."""


class Finding(NamedTuple):
    title: str
    rule: str
    outcome: Outcome
    text: str


class Headline(NamedTuple):
    """The report's first words."""

    outcome: Outcome
    sentence: str
    """What must be read, if nothing else is."""
    remarks: list[str]
    doubts: list[str]
    """What was left out, never scored or odd, and whether the verdict rests on it."""
    statements: list[Statement]
    findings: list[Finding]


class Report:
    """The verdicts on some ratings, and what they come to."""

    def __init__(self, ratings: Ratings) -> None:
        self.ratings, self.gaps, main = ratings, gaps_by_prompt(ratings), set(ratings.main)
        self.verdicts = [
            judge(Figures(s), ratings.groups, self.gaps.get(s.prompt) if s in main else None)
            for s in ratings.sections
        ]
        self.main = [v for v in self.verdicts if v.figures.section in main]
        self.further = [v for v in self.verdicts if v.figures.section not in main]
        scored = {section.prompt for section in main}
        self.absent_prompts = [prompt for prompt in self.gaps if prompt not in scored]
        """The prompts on which no essay has both scores."""
        self.passing = pass_fail(ratings)
        self.headline = _headline(self)


def judge(figures: Figures, columns: Sequence[str], gaps: Gaps | None = None) -> Verdict:
    gaps = gaps or {}
    if not figures.section.is_comparable:
        check = Judgement(Outcome.OTHER_SCALE)
        return Verdict(figures, (check, check, check, check), [], {})
    gap = Judgement(Outcome.NO_DATA)
    if figures.n_twice:
        gap = _check(figures.estimate("qwk_gap"), figures.n_twice, -_MOST_BELOW_RATERS, math.inf)
    groups = [
        GroupJudgement(
            column, value, part, _group_check(part, figures, gaps.get((column, value), Gap()))
        )
        for column in columns
        for value, part in figures.groups(column).items()
    ]
    present = {EVERYONE, *((group.column, group.value) for group in groups)}
    absent = {group: gap for group, gap in gaps.items() if group not in present}
    outcomes = [group.check.outcome for group in groups] + [
        Outcome.MISSED if gap.unscored > _FEW_UNSCORED else Outcome.TOO_SMALL
        for gap in absent.values()
    ]
    judged = [group.check.figure for group in groups if group.check.outcome.is_judged]
    checks = (
        _check(figures.estimate("qwk"), figures.n, _LEAST_QWK, math.inf),
        gap,
        _check(figures.estimate("smd"), figures.n, -_MOST_SMD, _MOST_SMD),
        Judgement(
            _overall(outcomes),
            max(judged, key=lambda figure: abs(figure.value), default=Estimate()),
        ),
    )
    return Verdict(figures, checks, groups, absent)


def _overall(outcomes: Iterable[Outcome]) -> Outcome:
    """Take the worst outcome. A criterion is surely met only if nothing went unjudged."""
    found = set(outcomes)
    worst = next((outcome for outcome in Outcome if outcome in found), Outcome.NO_DATA)
    return Outcome.MET_UNSURE if worst is Outcome.MET and len(found) > 1 else worst


def _group_check(part: Figures, everyone: Figures, gap: Gap) -> Judgement:
    if not part.is_enough:
        return Judgement(Outcome.TOO_SMALL)
    # Generosity that all groups share is another criterion's concern.
    smd, shared = part.estimate("smd"), everyone.estimate("smd").value
    # The group is part of everyone, so the two stray together by as much as its share.
    reach = math.sqrt(1 - part.n / everyone.n)
    figure = Estimate(*(smd.value - shared + (end - smd.value) * reach for end in smd))
    check = _check(figure, part.n, -MOST_GROUP_SMD, MOST_GROUP_SMD)
    if check.outcome is Outcome.MET and gap.unscored > _SHARE_UNSCORED * (part.n + gap.unscored):
        return Judgement(Outcome.MET_UNSURE, figure)
    return check


def _check(figure: Estimate, essays: int, least: float, most: float) -> Judgement:
    # Rounded so that a figure that is at the limit meets it, whatever its last bit.
    value, low, high = (round(number, 9) for number in figure)
    if math.isnan(value) and essays > 1:
        return Judgement(Outcome.UNDEFINED)
    if essays < ENOUGH:
        return Judgement(Outcome.TOO_SMALL, figure)
    if least <= value <= most:
        return Judgement(
            Outcome.MET if least <= low and high <= most else Outcome.MET_UNSURE, figure
        )
    return Judgement(
        Outcome.MISSED if high < least or low > most else Outcome.MISSED_UNSURE, figure
    )


def _headline(report: Report) -> Headline:
    ratings, main, has_absent = report.ratings, report.main, bool(report.absent_prompts)
    outcomes = _outcomes(main, has_absent_prompts=has_absent)
    findings = [
        Finding(*criterion, outcome, text)
        for criterion, outcome, text in zip(_CRITERIA, outcomes, _finding_texts(main), strict=True)
    ]
    remarks = []
    if 0 < (unjudged := sum(not outcome.is_judged for outcome in outcomes)) < len(outcomes):
        remarks.append(f"{unjudged} of the criteria cannot be checked on these essays.")
    if unsure := sum(o in (Outcome.MET_UNSURE, Outcome.MISSED_UNSURE) for o in outcomes):
        remarks.append(f"There are too few essays to be sure of {unsure} of the criteria.")
    if report.further:
        short = [v for v in report.further if any(check.outcome.is_missed for check in v.checks)]
        names = dict.fromkeys(label(verdict.figures.section.trait.name) for verdict in short)
        remarks.append("The verdict is on the main score.")
        if names:
            remarks.append(f"Further traits that miss a criterion: {listed(names, 10)}.")
    doubts = [*_left_out(report), *ratings.doubts, *_without_odd_values(report)]
    outcome, sentence = _overall(outcomes), _sentence(main, outcomes, has_absent)
    if ratings.alert:
        outcome, sentence, remarks = Outcome.MISSED, ratings.alert, [sentence, *remarks]
    statements = list(ratings.statements)
    if report.passing:
        statements.append(pass_statement(report.passing))
    return Headline(outcome, sentence, remarks, doubts, statements, findings)


def _outcomes(main: Sequence[Verdict], *, has_absent_prompts: bool = False) -> list[Outcome]:
    absent = [Outcome.NO_DATA] if has_absent_prompts else []
    return [
        _overall([*(verdict.checks[place].outcome for verdict in main), *absent])
        for place in range(len(_CRITERIA))
    ]


def _sentence(main: Sequence[Verdict], outcomes: Sequence[Outcome], has_absent: bool) -> str:
    missed, judged = sum(o.is_missed for o in outcomes), sum(o.is_judged for o in outcomes)
    if missed:
        where = ", on at least one prompt" if len(main) > 1 else ""
        return f"The scorer misses {missed} of the 4 usual criteria{where}."
    if judged == len(outcomes):
        checks = (c for v in main for c in (*v.checks, *(group.check for group in v.groups)))
        is_whole = all(c.outcome.is_judged for c in checks) and not any(v.absent for v in main)
        where = "" if is_whole and not has_absent else ", where judged"
        return f"The scorer meets the 4 usual criteria{where}."
    if judged:
        return f"The scorer meets {judged} of the 4 usual criteria, and misses none."
    if outcomes[0] is Outcome.TOO_SMALL:
        each = " on a prompt" if len(main) > 1 else ""
        return f"It takes {ENOUGH} graded essays{each} to judge a scorer by the usual criteria."
    return "These essays cannot show whether the scorer meets the usual criteria."


def _left_out(report: Report) -> list[str]:
    """Say how many essays lack a score, and of which prompts and groups they are."""
    ratings, gaps, absent = report.ratings, report.gaps, report.absent_prompts
    essays = len(ratings.missing) + len(ratings.main_rows)
    sentences = []
    for side, lack in enumerate(("The system gave no score to", "There is no human score for")):
        by_prompt, by_group = Counter[str](), Counter[tuple[str, str]]()
        for prompt, counts in gaps.items():
            by_prompt += Counter({prompt: counts[EVERYONE][side]})
            by_group += Counter({g: gap[side] for g, gap in counts.items() if g != EVERYONE})
        if not (count := by_prompt.total()):
            continue
        sentence = f"{lack} {count:,} of the {essays:,} essays, which the figures leave out."
        if len(ratings.main) + len(absent) > 1:
            whole = {prompt for prompt in absent if not gaps[prompt][EVERYONE][1 - side]}
            parts = (
                f"{label(prompt)} ({'all ' if prompt in whole else ''}{count:,})"
                for prompt, count in by_prompt.most_common()
            )
            sentence += f" By prompt: {listed(parts)}."
        if by_group:
            parts = (
                f"{_group_name(*group)} ({count:,})" for group, count in by_group.most_common()
            )
            sentence += f" By group: {listed(parts)}."
        sentences.append(sentence)
    if absent:
        sentences.append(
            f"Nothing is known of {counted(len(absent), 'prompt')}, on which no essay has both "
            f"scores: {listed(map(label, absent))}."
        )
    return sentences


def _without_odd_values(report: Report) -> list[str]:
    """Give the verdict as it would be without the essays whose odd values were kept."""
    ratings = report.ratings
    if not any(row.is_odd for row in ratings.main_rows):
        return []
    sections = [replace(section, rows=without_odd(section.rows)) for section in ratings.main]
    without = [judge(Figures(s), ratings.groups, report.gaps.get(s.prompt)) for s in sections]
    changes = [
        f"\N{LEFT DOUBLE QUOTATION MARK}{title}\N{RIGHT DOUBLE QUOTATION MARK} would be "
        f"{other.value.lower()}. {text}"
        for (title, _), outcome, other, text in zip(
            _CRITERIA,
            _outcomes(report.main),
            _outcomes(without),
            _finding_texts(without),
            strict=True,
        )
        if (outcome.is_missed, outcome.is_judged) != (other.is_missed, other.is_judged)
    ]
    if not changes:
        return ["The verdict is the same without the essays whose odd scores were kept."]
    return [
        f"Without the essays whose odd scores were kept, the verdict differs. {' '.join(changes)}"
    ]


def _finding_texts(main: Sequence[Verdict]) -> list[str]:
    """Say what was found on each criterion, over the main scores of all prompts."""
    if all(verdict.checks[0].outcome is Outcome.OTHER_SCALE for verdict in main):
        return ["The system's scores seem to be on another scale."] * len(_CRITERIA)
    return [*(_of_one_prompt(main[0]) if len(main) == 1 else _of_prompts(main)), _of_groups(main)]


def _group_name(column: str, value: str) -> str:
    return f"{label(column)} = {label(value)}"


def _of_one_prompt(verdict: Verdict) -> list[str]:
    figures = verdict.figures
    qwk, gap, smd, _ = (check.figure.value for check in verdict.checks)
    if math.isnan(qwk):
        of_qwk = "QWK is undefined, as the human scores do not vary."
    else:
        of_qwk = f"QWK is {figure(qwk)}, on {counted(figures.n, 'essay')}."
    if not figures.n_twice:
        of_gap = "There is no second rater's score to compare with."
    elif math.isnan(gap):
        of_gap = "The raters' QWK is undefined, as their scores do not vary."
    else:
        raters = figures.estimate("human_qwk").value
        of_gap = (
            f"On the {counted(figures.n_twice, 'essay')} scored twice, the raters' QWK is "
            f"{figure(raters)}. In a rater's place, the system gets {figure(raters + gap)}."
        )
    if math.isnan(smd):
        of_smd = _NO_SPREAD
    else:
        (human, _), (system, _) = figures.norms
        of_smd = f"It is {signed(smd)}: the system's mean is {system:.2f}, the raters' {human:.2f}."
    return [of_qwk, of_gap, of_smd]


def _of_groups(main: Sequence[Verdict]) -> str:
    def where(verdict: Verdict) -> str:
        return f" on prompt {label(verdict.figures.section.prompt)}" if len(main) > 1 else ""

    groups = [(_group_name(g.column, g.value) + where(v), g.check) for v in main for g in v.groups]
    absent = [(_group_name(*g) + where(v), gap) for v in main for g, gap in v.absent.items()]
    if not groups and not absent:
        return "No groups were given."
    parts = []
    if never := [
        f"{name} ({counted(gap.unscored, 'essay')})" for name, gap in absent if gap.unscored
    ]:
        parts.append(f"The system scored none of the essays of {listed(never, 4)}.")
    if ungraded := [name for name, gap in absent if not gap.unscored]:
        parts.append(f"No essay has a human score in {listed(ungraded, 4)}.")
    missed = sorted((check.figure.value, name) for name, check in groups if check.outcome.is_missed)
    if harsher := [f"{name} ({signed(value)})" for value, name in missed if value < 0]:
        parts.append(f"Compared with all students, it is harsh on {listed(harsher, 4)}.")
    if kinder := [f"{name} ({signed(value)})" for value, name in reversed(missed) if value > 0]:
        parts.append(f"Compared with all students, it is generous to {listed(kinder, 4)}.")
    if met := sum(check.outcome.is_judged for _, check in groups) - len(missed):
        parts.append(f"Within the limit: {counted(met, 'other group' if parts else 'group')}.")
    if small := [name for name, check in groups if check.outcome is Outcome.TOO_SMALL]:
        parts.append(f"Too small to judge: {listed(small, 4)}.")
    return " ".join(parts) or _NO_SPREAD


def _of_prompts(main: Sequence[Verdict]) -> list[str]:
    texts = [_tally(main, place) for place in range(3)]
    checks = [
        verdict.checks[0] for verdict in main if not math.isnan(verdict.checks[0].figure.value)
    ]
    judged = [check for check in checks if check.outcome.is_judged]
    kappas = [check.figure.value for check in judged or checks]
    if kappas and main[0].figures.section.stated_qwk is None:
        which = counted(len(kappas), "judged prompt" if 0 < len(judged) < len(main) else "prompt")
        texts[0] = f"The mean QWK over {which} is {figure(fmean(kappas))}. {texts[0]}"
    smds = [(v.figures.section.prompt, v.checks[2]) for v in main]
    for manner, sign in (("harsher", -1), ("more generous", 1)):
        if prompts := [p for p, c in smds if c.outcome.is_missed and sign * c.figure.value > 0]:
            texts[2] += f" It is {manner} than the raters on: {listed(map(label, prompts))}."
    return texts


def _tally(main: Sequence[Verdict], place: int) -> str:
    absent = "No second rater"
    leads = {
        Outcome.MISSED: "Not met",
        Outcome.MISSED_UNSURE: "Not met",
        Outcome.MET_UNSURE: "Met",
        Outcome.MET: "Met",
        Outcome.TOO_SMALL: f"Fewer than {ENOUGH} essays",
        Outcome.OTHER_SCALE: "Not comparable",
        Outcome.UNDEFINED: "Undefined",
        Outcome.NO_DATA: absent,
    }
    prompts: dict[str, list[str]] = {lead: [] for lead in leads.values()}
    for verdict in main:
        prompts[leads[verdict.checks[place].outcome]].append(label(verdict.figures.section.prompt))
    parts = []
    for lead, names in prompts.items():
        if len(names) == len(main):
            whole = {absent: f"{absent}.", "Not met": "Not met on any prompt."}
            parts.append(whole.get(lead, f"{lead}, on every prompt."))
        elif names:
            which = f": {listed(names)}" if lead == "Not met" else ""
            parts.append(f"{lead} on {counted(len(names), 'prompt')}{which}.")
    return " ".join(parts)
