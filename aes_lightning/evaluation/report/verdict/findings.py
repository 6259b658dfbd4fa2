"""What was found on each of the four criteria, in words."""

import math
from collections.abc import Sequence
from statistics import fmean

from aes_lightning.evaluation.report.ratings import ENOUGH
from aes_lightning.evaluation.report.verdict.criteria import Outcome, Verdict
from aes_lightning.evaluation.report.wording import figure, label, signed
from aes_lightning.text.phrases import counted, listed

_NO_SPREAD = "It is undefined, as the human scores do not vary."


def finding_texts(main: Sequence[Verdict]) -> list[str]:
    """One for each criterion, over the main scores of all prompts."""
    if all(verdict.checks[0].outcome is Outcome.OTHER_SCALE for verdict in main):
        return ["The system's scores seem to be on another scale."] * len(main[0].checks)
    return [*(_of_one_prompt(main[0]) if len(main) == 1 else _of_prompts(main)), _of_groups(main)]


def group_name(column: str, value: str) -> str:
    return f"{label(column)} = {label(value)}"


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
            f"{figure(raters)}. In a rater's place, the system gets {figure(raters + gap)}."
        )
    if math.isnan(smd):
        of_smd = _NO_SPREAD
    else:
        (human, _), (system, _) = own.norms
        of_smd = f"It is {signed(smd)}: the system's mean is {system:.2f}, the raters' {human:.2f}."
    return [of_qwk, of_gap, of_smd]


def _of_groups(main: Sequence[Verdict]) -> str:
    def where(verdict: Verdict) -> str:
        return f" on prompt {label(verdict.agreement.section.prompt)}" * (len(main) > 1)

    groups = [(group_name(g.column, g.value) + where(v), g.check) for v in main for g in v.groups]
    absent = [(group_name(*g) + where(v), gap) for v in main for g, gap in v.absent.items()]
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
    if kappas and main[0].agreement.section.stated_qwk is None:
        which = counted(len(kappas), "judged prompt" if 0 < len(judged) < len(main) else "prompt")
        texts[0] = f"The mean QWK over {which} is {figure(fmean(kappas))}. {texts[0]}"
    smds = [(v.agreement.section.prompt, v.checks[2]) for v in main]
    for manner, sign in (("harsher", -1), ("more generous", 1)):
        if own := [p for p, c in smds if c.outcome.is_missed and sign * c.figure.value > 0]:
            texts[2] += f" It is {manner} than the raters on: {listed(map(label, own))}."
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
        prompts[leads[verdict.checks[place].outcome]].append(
            label(verdict.agreement.section.prompt)
        )
    parts = []
    for lead, names in prompts.items():
        if len(names) == len(main):
            whole = {absent: f"{absent}.", "Not met": "Not met on any prompt."}
            parts.append(whole.get(lead, f"{lead}, on every prompt."))
        elif names:
            which = f": {listed(names)}" if lead == "Not met" else ""
            parts.append(f"{lead} on {counted(len(names), 'prompt')}{which}.")
    return " ".join(parts)
