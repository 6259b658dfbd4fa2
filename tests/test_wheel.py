import ast
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import httpx
import pytest
from packaging.utils import canonicalize_name

from tests.running import COMMAND, TINY
from tests.serving import serving

pytestmark = pytest.mark.slow


def test_the_wheel_trains_reports_and_serves_in_an_empty_folder(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run(build, cwd=Path(__file__).parents[1], check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    (empty := tmp_path / "empty").mkdir()
    options = {
        "cwd": empty,
        "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        "text": True,
    }

    where = [sys.executable, "-c", "from aes_lightning.training.settings import CONF; print(CONF)"]
    assert subprocess.check_output(where, **options).strip() == str(
        tmp_path / "site/aes_lightning/conf"
    )
    printed = subprocess.check_output([*COMMAND, "+model=rl_dilated", *TINY], **options)
    assert printed.startswith("Test QWK: ")

    run = next(empty.glob("outputs/*/scorer")).parent
    subprocess.check_output([*COMMAND, "report", run, "-o", "report"], **options)
    assert "Confusion matrix" in (empty / "report/report.html").read_text(encoding="utf-8")
    with serving(run, **options) as address, httpx.Client(trust_env=False) as client:
        for path in ("", "docs", "static/grader.js", "static/grader.css", "static/icon.svg"):
            client.get(address + path).raise_for_status()
        answer = client.post(f"{address}score", json={"essays": [{"id": "1", "text": "A park."}]})
        assert 1 <= answer.json()["scores"][0]["score"] <= 6


def test_every_package_that_is_imported_is_declared():
    root = Path(__file__).parents[1]
    project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [group for name, group in project["optional-dependencies"].items() if name != "dev"]
    lines = [line for group in (project["dependencies"], *extras) for line in group]
    declared = {canonicalize_name(re.match(r"[\w.-]+", line)[0]) for line in lines}
    modules = set()
    for path in (root / "aes_lightning").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module)
    outside = {name.partition(".")[0] for name in modules} - sys.stdlib_module_names
    owners = packages_distributions()
    undeclared = [
        name
        for name in outside - {"aes_lightning"}
        if declared.isdisjoint(map(canonicalize_name, owners.get(name, [name])))
    ]
    assert undeclared == []
