"""What a reader must know about a table that its figures do not show."""

from collections.abc import Iterator

from aes_lightning.evaluation.table.averaging import ResultsTable
from aes_lightning.evaluation.table.rows import ModelRow


def on_the_mean(table: ResultsTable) -> Iterator[str]:
    if left_out := [prompt for prompt in table.prompts if prompt not in table.averaged]:
        yield f"The mean leaves out prompts where no row has a defined QWK: {', '.join(left_out)}."


def on_rows(table: ResultsTable) -> Iterator[str]:
    for row in table.rows:
        if remarks := " ".join(on_row(table, row)):
            yield f"Row {row.label}: {remarks}"


def on_row(table: ResultsTable, row: ModelRow) -> Iterator[str]:
    results = row.of_trait(table.trait)
    finished = [result for result in results.values() if result.qwk is not None]
    commits = {result.code: result.commit for result in finished}
    if len(commits) > 1:
        named = ", ".join(sorted({commit or "unknown" for commit in commits.values()}))
        yield f"Its runs were made by {len(commits)} versions of the code (commits: {named})."
    undefined = sum(
        result.qwk is not None and result.figure is None
        for place, result in results.items()
        if place.prompt in table.averaged
    )
    if undefined:
        yield f"Results left out as undefined: {undefined}."
    if unscored := sum(result.scored.unscored for result in finished if result.scored):
        yield f"Test essays left out as unscored, over all its runs: {unscored:,}."
    if clashes := [(at, other) for at, other in row.passed_over if at.trait == table.trait]:
        place, other = clashes[0]
        yield (
            f"Repeats that gave another QWK and were left out: {len(clashes)}, such as "
            f"{other.source}, in favour of {row.all_results[place].source}."
        )
    if row.recorded and not all(other.recorded for other in table.rows):
        yield "It is from the results of record, whose essays and folds may not be these runs'."
