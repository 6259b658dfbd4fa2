"""The report's first words: each criterion over all prompts, for the main score."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from aes_lightning.evaluation.report import criteria
from aes_lightning.evaluation.report.criteria import GroupJudgement, Outcome, Verdict, overall
from aes_lightning.evaluation.report.ratings import ENOUGH
from aes_lightning.evaluation.report.wording import figure, label, signed
from aes_lightning.text.phrases import counted, listed

_CRITERIA = (
    ("Agrees with the raters", f"QWK of {criteria.LEAST_QWK:.2f} or more"),
    (
        "Nearly as well as a second rater",
        f"At most {criteria.MOST_BELOW_RATERS:.2f} below their QWK",
    ),
    ("Neither harsh nor generous", f"Standardised mean difference within {criteria.MOST_SMD:.2f}"),
    ("Treats groups alike", f"That difference within {criteria.MOST_GROUP_SMD:.2f} for each group"),
)


class Finding(NamedTuple):
    title: str
    rule: str
    outcome: Outcome
    text: str


class Headline(NamedTuple):
    outcome: Outcome
    sentence: str
    remarks: list[str]
    findings: list[Finding]


def headline(main: Sequence[Verdict], further: Sequence[Verdict]) -> Headline:
    texts = _of_one_prompt(main[0]) if len(main) == 1 else _of_prompts(main)
    findings = [
        Finding(title, rule, overall(verdict.checks[place].outcome for verdict in main), text)
        for place, ((title, rule), text) in enumerate(zip(_CRITERIA, texts, strict=True))
    ]
    outcomes = [finding.outcome for finding in findings]
    missed, judged = sum(o.is_missed for o in outcomes), sum(o.is_judged for o in outcomes)
    if missed:
        where = ", on at least one prompt" if len(main) > 1 else ""
        sentence = f"The scorer misses {missed} of the 4 usual criteria{where}."
    elif judged == len(outcomes):
        has_gaps = any(not check.outcome.is_judged for v in main for check in v.checks) or any(
            not group.check.outcome.is_judged for v in main for group in v.groups
        )
        sentence = f"The scorer meets the 4 usual criteria{', where judged' * has_gaps}."
    elif judged:
        sentence = f"The scorer meets {judged} of the 4 usual criteria, and misses none."
    else:
        sentence = "This data cannot show whether the scorer meets the usual criteria."

    remarks = []
    if 0 < judged < len(outcomes):
        remarks.append(f"This data cannot show {len(outcomes) - judged} of the 4.")
    if unsure := sum(o in (Outcome.MET_UNSURE, Outcome.MISSED_UNSURE) for o in outcomes):
        remarks.append(f"There are too few essays to be sure of {unsure}.")
    if further:
        short = [v for v in further if any(check.outcome.is_missed for check in v.checks)]
        names = dict.fromkeys(label(verdict.agreement.section.trait) for verdict in short)
        remarks.append("The verdict is on the main score.")
        if names:
            remarks.append(f"Further traits that miss a criterion: {listed(names, 10)}.")
    return Headline(overall(outcomes), sentence, remarks, findings)


def _of_one_prompt(verdict: Verdict) -> list[str]:
    own = verdict.agreement
    qwk, gap, smd, _ = (check.figure.value for check in verdict.checks)
    if math.isnan(qwk):
        of_qwk = "QWK is undefined, as the human scores do not vary."
    else:
        of_qwk = f"QWK is {figure(qwk)}, on {counted(own.n, 'essay')}."
    if not own.n_twice:
        of_gap = "There is no second rater's score to compare with."
    elif math.isnan(gap):
        of_gap = "The raters' QWK is undefined, as their scores do not vary."
    else:
        raters = own.estimate("human_qwk").value
        of_gap = (
            f"On the {counted(own.n_twice, 'essay')} scored twice, the raters' QWK is "
            f"{figure(raters)} and the system's is {figure(raters + gap)}."
        )
    if math.isnan(smd):
        of_smd = "It is undefined, as the human scores do not vary."
    else:
        (human, _), (system, _) = own.norms
        of_smd = f"It is {signed(smd)}: the system's mean is {system:.2f}, the raters' {human:.2f}."
    return [of_qwk, of_gap, of_smd, _of_groups(verdict.groups)]


def _of_groups(groups: Sequence[GroupJudgement]) -> str:
    if not groups:
        return "No groups were given."
    judged = [group for group in groups if group.check.outcome.is_judged]
    missed = sorted(
        (group for group in judged if group.check.outcome.is_missed),
        key=lambda group: -abs(group.check.figure.value),
    )
    parts = []
    if missed:
        named = (f"{_name(group)} ({signed(group.check.figure.value)})" for group in missed)
        parts.append(f"Beyond it in {len(missed):,} of {len(judged):,} groups: {listed(named, 4)}.")
    elif judged:
        parts.append(f"Within it in {counted(len(judged), 'group')}.")
    if small := [group for group in groups if group.check.outcome is Outcome.TOO_SMALL]:
        parts.append(f"Too small to judge: {listed(map(_name, small), 4)}.")
    return " ".join(parts) or "It is undefined, as the human scores do not vary."


def _name(group: GroupJudgement) -> str:
    return f"{label(group.column)} = {label(group.value)}"


def _of_prompts(main: Sequence[Verdict]) -> list[str]:
    texts = [_tally(main, place) for place in range(len(_CRITERIA))]
    kappas = [v.checks[0].figure.value for v in main if not math.isnan(v.checks[0].figure.value)]
    if kappas:
        mean = f"The mean QWK over {counted(len(kappas), 'prompt')} is {figure(fmean(kappas))}."
        texts[0] = f"{mean} {texts[0]}"
    groups = [group for verdict in main for group in verdict.groups]
    if small := sum(group.check.outcome is Outcome.TOO_SMALL for group in groups):
        texts[3] += f" Within prompts, {small:,} of {len(groups):,} groups are too small to judge."
    return texts


def _tally(main: Sequence[Verdict], place: int) -> str:
    absent = "No groups were given" if place == 3 else "No second rater"
    leads = {
        Outcome.MISSED: "Not met",
        Outcome.MISSED_UNSURE: "Not met",
        Outcome.MET_UNSURE: "Met",
        Outcome.MET: "Met",
        Outcome.TOO_SMALL: f"Fewer than {ENOUGH} essays{' in each group' * (place == 3)}",
        Outcome.UNDEFINED: "Undefined",
        Outcome.NO_DATA: absent,
    }
    prompts: dict[str, list[str]] = {lead: [] for lead in leads.values()}
    for verdict in main:
        prompts[leads[verdict.checks[place].outcome]].append(
            label(verdict.agreement.section.prompt)
        )
    parts = []
    for lead, names in prompts.items():
        if len(names) == len(main):
            parts.append(f"{lead}." if lead == absent else f"{lead}, on every prompt.")
        elif names:
            which = f": {listed(names)}" if lead == "Not met" else ""
            parts.append(f"{lead} on {counted(len(names), 'prompt')}{which}.")
    return " ".join(parts)
