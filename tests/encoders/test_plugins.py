"""The package of docs/plugins.md, built and installed by pip, with a head added."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import aes_lightning
from aes_lightning import InputError
from tests.running import COMMAND, read_json, sample_rows

pytestmark = pytest.mark.slow

GUIDE = (Path(__file__).parents[2] / "docs/plugins.md").read_text(encoding="utf-8")
HEAD = """
from aes_lightning.heads import RegressionHead

class Squashed(RegressionHead):
    name = "squashed"
"""
ENTRY_POINTS = """
misnamed = "essay_commas:Commas"
length = "essay_commas:Commas"

[project.entry-points."aes_lightning.heads"]
squashed = "essay_commas:Squashed"
"""
ESSAYS, SCORES = ([row[name] for row in sample_rows()[:60]] for name in ("essay", "overall"))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    code, settings, project = re.findall(r"```\w+\n(.*?)```", GUIDE, re.DOTALL)
    for name, content in {
        "essay_commas/__init__.py": code + HEAD,
        "essay_commas/conf/encoder/commas.yaml": settings,
        "essay_commas/conf/head/squashed.yaml": "name: squashed",
        "pyproject.toml": project + ENTRY_POINTS,
    }.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(content, encoding="utf-8")
    offline = ["--no-index", "--no-build-isolation", "--no-deps", "--quiet"]
    install = [sys.executable, "-m", "pip", "install", *offline, "--target", site, source]
    subprocess.run(install, check=True, capture_output=True)
    return site


def run_with(site, *command, cwd):
    environment = os.environ | {"PYTHONPATH": str(site)}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_command_trains_with_it_and_its_scorer_names_the_package(site, tmp_path):
    (tmp_path / "mine/encoder").mkdir(parents=True)
    (tmp_path / "mine/encoder/heavy.yaml").write_text("{name: commas, weight: 2}")
    sweep = ["-m", "--config-dir", "mine", "+model=ridge", "encoder=commas,heavy"]
    run_with(site, *COMMAND, *sweep, cwd=tmp_path)
    scorers = sorted(tmp_path.glob("outputs/*/scorer"))
    saved = [read_json(scorer / "scorer.json") for scorer in scorers]
    assert {description["encoder"]["weight"] for description in saved} == {0.5, 2}
    with pytest.raises(InputError, match="encoder 'commas' of the package essay-commas"):
        aes_lightning.load(scorers[0])


def test_python_trains_with_it_and_a_new_process_opens_the_scorer(site, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(site)
    overrides = ["encoder=commas", "head=squashed", "trainer.max_epochs=1", "trainer=cpu"]
    scorer = aes_lightning.fit(ESSAYS, SCORES, model="regression_bilstm", overrides=overrides)
    scorer.save(tmp_path)
    program = "import aes_lightning; print(aes_lightning.load('.').score(['Yes, a park.']))"
    printed = run_with(site, sys.executable, "-c", program, cwd=tmp_path)
    assert printed.strip() == str(scorer.score(["Yes, a park."]))
    assert read_json(tmp_path / "scorer.json")["packages"] == {
        "encoder commas": "essay-commas",
        "head squashed": "essay-commas",
    }


def test_a_package_can_neither_replace_our_encoder_nor_misname_its_own(site, monkeypatch):
    monkeypatch.syspath_prepend(site)
    encoder = aes_lightning.fit(ESSAYS, SCORES, model="length").model.encoder
    assert type(encoder).__name__ == "Length"
    with pytest.raises(InputError, match="whose name is 'misnamed'"):
        aes_lightning.fit(ESSAYS, SCORES, model="length", overrides=["encoder.name=misnamed"])
