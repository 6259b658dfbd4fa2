"""The report's first words: each criterion over all prompts, for the main score."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aes_lightning.evaluation.report.figures.agreement import Agreement
from aes_lightning.evaluation.report.figures.gaps import EVERYONE, Gaps
from aes_lightning.evaluation.report.figures.pass_fail import PassFail
from aes_lightning.evaluation.report.ratings import ENOUGH, Ratings, Statement
from aes_lightning.evaluation.report.verdict import criteria
from aes_lightning.evaluation.report.verdict.criteria import Outcome, Verdict, overall
from aes_lightning.evaluation.report.verdict.findings import finding_texts, group_name
from aes_lightning.evaluation.report.verdict.passing import of_passing
from aes_lightning.evaluation.report.wording import label
from aes_lightning.text.phrases import counted, listed

_CRITERIA = (
    ("Agrees with the raters", f"QWK of {criteria.LEAST_QWK:.2f} or more"),
    (
        "Nearly as well as a second rater",
        f"At most {criteria.MOST_BELOW_RATERS:.2f} below their QWK",
    ),
    ("Neither harsh nor generous", f"Standardised mean difference within {criteria.MOST_SMD:.2f}"),
    (
        "Treats groups alike",
        f"Each group's difference within {criteria.MOST_GROUP_SMD:.2f} of everyone's",
    ),
)


class Finding(NamedTuple):
    title: str
    rule: str
    outcome: Outcome
    text: str


class Headline(NamedTuple):
    outcome: Outcome
    sentence: str
    """What must be read, if nothing else is."""
    remarks: list[str]
    doubts: list[str]
    """What was left out, never scored or odd, and whether the verdict rests on it."""
    statements: list[Statement]
    findings: list[Finding]


def headline(
    ratings: Ratings,
    main: Sequence[Verdict],
    further: Sequence[Verdict],
    gaps: Mapping[str, Gaps],
    passing: PassFail | None,
) -> Headline:
    scored = {section.prompt for section in ratings.main}
    absent = [prompt for prompt in gaps if prompt not in scored]
    outcomes = _outcomes(main, has_absent_prompts=bool(absent))
    findings = [
        Finding(*criterion, outcome, text)
        for criterion, outcome, text in zip(_CRITERIA, outcomes, finding_texts(main), strict=True)
    ]
    remarks = []
    if 0 < (unjudged := sum(not outcome.is_judged for outcome in outcomes)) < len(outcomes):
        remarks.append(f"{unjudged} of the criteria cannot be checked on these essays.")
    if unsure := sum(o in (Outcome.MET_UNSURE, Outcome.MISSED_UNSURE) for o in outcomes):
        remarks.append(f"There are too few essays to be sure of {unsure} of the criteria.")
    if further:
        short = [v for v in further if any(check.outcome.is_missed for check in v.checks)]
        names = dict.fromkeys(label(verdict.agreement.section.trait) for verdict in short)
        remarks.append("The verdict is on the main score.")
        if names:
            remarks.append(f"Further traits that miss a criterion: {listed(names, 10)}.")
    doubts = [*_left_out(ratings, gaps, absent), *ratings.doubts, *_both_ways(ratings, main, gaps)]
    outcome, sentence = overall(outcomes), _sentence(main, outcomes, bool(absent))
    if ratings.alert:
        outcome, sentence, remarks = Outcome.MISSED, ratings.alert, [sentence, *remarks]
    statements = [*ratings.statements, *([of_passing(passing)] if passing else [])]
    return Headline(outcome, sentence, remarks, doubts, statements, findings)


def _outcomes(main: Sequence[Verdict], *, has_absent_prompts: bool = False) -> list[Outcome]:
    return [
        overall([*(v.checks[place].outcome for v in main), *[Outcome.NO_DATA] * has_absent_prompts])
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
        each = " on a prompt" * (len(main) > 1)
        return f"It takes {ENOUGH} graded essays{each} to judge a scorer by the usual criteria."
    return "These essays cannot show whether the scorer meets the usual criteria."


def _left_out(ratings: Ratings, gaps: Mapping[str, Gaps], absent: Sequence[str]) -> list[str]:
    """Of the essays that lack a score: how many, and of which prompts and groups."""
    essays = len(ratings.missing) + sum(len(section.essays) for section in ratings.main)
    prompts = len(ratings.main) + len(absent)
    sentences = []
    for side, lack in enumerate(("The system gave no score to", "There is no human score for")):
        if not (count := sum(own[EVERYONE][side] for own in gaps.values())):
            continue
        sentence = f"{lack} {count:,} of the {essays:,} essays, which the figures leave out."
        if prompts > 1:
            parts = (
                f"{label(prompt)} ({'all ' * (prompt in absent and not own[EVERYONE][1 - side])}"
                f"{own[EVERYONE][side]:,})"
                for prompt, own in sorted(gaps.items(), key=lambda pair: -pair[1][EVERYONE][side])
                if own[EVERYONE][side]
            )
            sentence += f" By prompt: {listed(parts)}."
        by_group = Counter[tuple[str, str]]()
        for own in gaps.values():
            by_group += Counter(
                {group: gap[side] for group, gap in own.items() if group != EVERYONE}
            )
        if by_group:
            parts = (f"{group_name(*group)} ({count:,})" for group, count in by_group.most_common())
            sentence += f" By group: {listed(parts)}."
        sentences.append(sentence)
    if absent:
        sentences.append(
            f"Nothing is known of {counted(len(absent), 'prompt')}, on which no essay has both "
            f"scores: {listed(map(label, absent))}."
        )
    return sentences


def _both_ways(ratings: Ratings, main: Sequence[Verdict], gaps: Mapping[str, Gaps]) -> list[str]:
    """The verdict as it would be without the essays whose odd values were kept."""
    if not any(essay.is_odd for section in ratings.main for essay in section.essays):
        return []
    without = [
        criteria.judge(Agreement(section), ratings.groups, gaps.get(section.prompt))
        for section in ratings.without_odd_values()
    ]
    changes = [
        f"\N{LEFT DOUBLE QUOTATION MARK}{title}\N{RIGHT DOUBLE QUOTATION MARK} would be "
        f"{other.value.lower()}. {text}"
        for (title, _), own, other, text in zip(
            _CRITERIA, _outcomes(main), _outcomes(without), finding_texts(without), strict=True
        )
        if (own.is_missed, own.is_judged) != (other.is_missed, other.is_judged)
    ]
    if not changes:
        return ["The verdict is the same without the essays whose odd scores were kept."]
    return [
        f"Without the essays whose odd scores were kept, the verdict differs. {' '.join(changes)}"
    ]
