"""What a pass mark would do, in words."""

from aes_lightning.evaluation.report.figures.pass_fail import PassFail
from aes_lightning.evaluation.report.ratings import Statement
from aes_lightning.evaluation.report.wording import label, percent
from aes_lightning.text.phrases import counted


def of_passing(found: PassFail) -> Statement:
    mark, own = found.mark, found.everyone
    wrong = own.false_passes + own.false_fails
    text = (
        f"If every score stood, {wrong:,} of {counted(own.n, 'essay')} ({percent(wrong / own.n)}) "
        f"would get the wrong outcome: {own.false_passes:,} would pass that the raters fail, and "
        f"{own.false_fails:,} would fail that they pass."
    )
    if mark.max_error is not None:
        text += f" {_with_review(found, mark.max_error)}"
    return Statement(f"With a pass mark of {label(mark.grade)}", text)


def _with_review(found: PassFail, max_error: float) -> str:
    own, error, aim = found.everyone, found.everyone.decided_error, f"{100 * max_error:g}%"
    if not own.decided:
        return f"To keep the error to {aim}, a person would have to read every essay."
    if error.value <= max_error:
        kept = "That meets the aim" + ", though so few essays cannot promise it" * (
            error.high > 2 * max_error
        )
    elif error.low <= max_error:
        kept = "That is above the aim, which may be chance"
    else:
        kept = "That is above the aim by more than chance explains"
    wrong = own.decided_false_passes + own.decided_false_fails
    return (
        f"To aim at an error of {aim}, a person reads {own.review:,} of them "
        f"({percent(own.review / own.n)}). Of the other {own.decided:,}, the outcome is wrong for "
        f"{wrong:,} ({percent(error.value)}; 95% interval {percent(error.low)} to "
        f"{percent(error.high)}). {kept}."
    )
