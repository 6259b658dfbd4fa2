"""A page for each student. The scorer explains only the grades that it gave."""

import io
import time
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from aes_lightning.scoring.explanations import Explanation
from aes_lightning.scoring.explanations.pages import explanation_html, page_name, whole_page
from aes_lightning.scoring.loading import load_scorer
from aes_lightning.templates import templates_of
from aes_lightning.text.prose import find_prose
from aes_lightning.workbench.assignments import Assignment
from aes_lightning.workbench.background.task import STEP_SECONDS, Progress, Task
from aes_lightning.workbench.essays import StoredEssay
from aes_lightning.workbench.store import Store
from aes_lightning.workbench.tasks.keeping import keep
from aes_lightning.workbench.tasks.snapshot import snapshot_of

_TEMPLATES = templates_of(__package__)


def run(store: Store, task: Task) -> Iterator[Progress]:
    snapshot = snapshot_of(store, task.assignment)
    assignment, last = snapshot.assignment, time.monotonic()
    scorer = cache(lambda: load_scorer(store.scorer_path(assignment.id, assignment.learned)))
    essays = list(filter(_has_page, snapshot.essays))
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, essay in enumerate(essays, start=1):
            text, why = snapshot.texts[essay.id], None
            if essay.final and essay.final.graded_by == "scorer" and essay.result:
                why = replace(scorer().explain([text])[0], flags=tuple(essay.result.flags))
            page = _page(essay, text, why, assignment)
            archive.writestr(page_name(number, essay.who), page.encode(errors="replace"))
            if time.monotonic() - last > STEP_SECONDS:
                yield Progress(number, len(essays))
                last = time.monotonic()
    left_out = [own.who for own in snapshot.essays if not _has_page(own)]
    notes = {"No page, having no grade and no comment": left_out} if left_out else {}
    keep(store, task, f"{assignment.setup.name} - students' pages.zip", content.getvalue(), notes)


def _has_page(essay: StoredEssay) -> bool:
    return bool(essay.final and (essay.final.grade or essay.comment))


def _page(essay: StoredEssay, text: str, why: Explanation | None, assignment: Assignment) -> str:
    content = _TEMPLATES.get_template("student.html").render(
        essay=essay,
        setup=assignment.setup,
        language=assignment.language,
        explanation=why and explanation_html(why, essay.who),
        paragraphs=[] if why else find_prose(text).text.splitlines(),
    )
    return whole_page(essay.who, content)
