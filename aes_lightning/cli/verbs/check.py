"""The verb `check`."""

from aes_lightning.cli import options


def check(
    files: options.Files,
    text: options.Text = None,
    score: options.Score = None,
    id_column: options.Id = None,
    grades: options.Grades = None,
    labels: options.Labels = None,
    prompt: options.Prompt = None,
    student: options.Student = None,
    split: options.Split = None,
    rater1: options.Rater1 = None,
    rater2: options.Rater2 = None,
    group: options.Group = None,
    sheet: options.Sheet = None,
    low: options.Low = None,
    high: options.High = None,
    step: options.Step = None,
) -> None:
    """Show how files are read, and whether a model can be trained on them."""
    # Imported here so that the other verbs don't wait for it.
    from aes_lightning.cli.check_summary import findings

    source = options.table_source(
        files,
        text=text,
        score=score,
        id_column=id_column,
        grades=grades,
        labels=labels,
        prompt=prompt,
        student=student,
        split=split,
        rater1=rater1,
        rater2=rater2,
        group=group,
        sheet=sheet,
        low=low,
        high=high,
        step=step,
    )
    for line in findings(source):
        print(line, flush=True)
