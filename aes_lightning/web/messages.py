"""The JSON that the grader takes and gives. The descriptions go into its OpenAPI docs."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictFloat

PASS_MARK = "The lowest score or label that passes."
EXPLAIN = "Whether each score comes with its `explanation`."
MAX_ERROR = "The share of passes and fails that may be wrong: 0.05 if not given."


class Essay(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = Field(max_length=1000, description="Given back, as text, with the essay's score.")
    text: str = Field(strict=True, description="The essay. An empty one gets the flag `empty`.")
    prompt: str | None = Field(None, description="Needed where the scorer differs by prompt.")


class Essays(BaseModel):
    # One fault is told, so a list of a million faulty items need not make a million errors.
    essays: Annotated[list[Essay], Field(fail_fast=True)]
    pass_mark: StrictFloat | str | None = Field(None, description=PASS_MARK)
    max_error: float | None = Field(None, description=MAX_ERROR)
    explain: bool = Field(False, description=EXPLAIN)


class TraitScore(BaseModel):
    score: float | None = Field(description="On the scale. An empty essay has none.")
    raw: float | None = Field(description="Unrounded, in the scale's units.")
    low: float | None = Field(description="The interval's lower end, if the scorer has intervals.")
    high: float | None = Field(description="Its upper end.")
    label: str | None = Field(None, description="The score as raters write it, if they use labels.")


class _Named(BaseModel):
    id: str


class Score(TraitScore, _Named):
    flags: list[str] = Field(description="Reasons for a person to read the essay.")
    traits: dict[str, TraitScore] = Field(description="Each further trait, by name.")
    p_pass: float | None = Field(
        None, description="With a pass mark: the chance that a rater would give that score or more."
    )
    decision: str | None = Field(None, description="With a pass mark: `pass`, `fail` or `review`.")
    notes: list[str] = Field([], description="What was set aside or went wrong, if anything.")
    explanation: dict[str, Any] | None = Field(
        None, description="If asked for: a line of `explain`'s explanations.jsonl, without its id."
    )


class Scores(BaseModel):
    scores: list[Score] = Field(description="One for each essay, in order.")


class FileScores(Scores):
    prompts: list[str | None] = Field(description="Each essay's, as the scorer spells it.")
    names: list[str] = Field(
        description="Each essay's student, or empty where the file names none."
    )
    notes: list[str] = Field(description="How the file was read, and what was passed over.")
    doubts: list[str] = Field(
        description="For each essay: why what was read may not be all of it, or else nothing."
    )
    csv: str = Field(description="The file that the command `score` would write.")
    table: list[list[str | float | None]] = Field(
        default=[], description="With `names`: that file's header and rows."
    )


class Health(BaseModel):
    status: str = Field(description="Always `ok`.")


class Refusal(BaseModel):
    detail: str = Field(description="The cause.")
