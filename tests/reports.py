"""Making a report, and reading it back."""

import html
import re
from typing import NamedTuple

from tests.running import read_rows
from tests.tables import save, verb

SCORES = ("--human", "human", "--system", "system")


class Report(NamedTuple):
    printed: str
    rows: list[dict]
    page: str

    @property
    def text(self):
        """The page as it reads."""
        body = self.page.partition("<body>")[2]
        return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())

    @property
    def outcomes(self):
        """The four criteria's outcomes."""
        return re.findall('class="badge [a-z_]+">([^<]*)', self.page)[:4]

    def figure(self, name, **which):
        [row] = [r for r in self.rows if (which or {"group": ""}).items() <= r.items()]
        return float(row[name]) if row[name] else None


def report(folder, source, *options):
    printed = verb("report", source, *options, "-o", folder / "report")
    page = (folder / "report/report.html").read_text(encoding="utf-8")
    return Report(printed, read_rows(folder / "report/summary.csv"), page)


def report_on(folder, *options, **columns):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    return report(folder, save(folder / "ratings.csv", rows), *SCORES, *options)
