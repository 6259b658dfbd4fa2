import os
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.running import COMMAND, TINY


def test_the_wheel_trains_on_its_own_sample_in_an_empty_folder(tmp_path):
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

    where = [sys.executable, "-c", "from aes_lightning.cli import CONF; print(CONF)"]
    assert subprocess.check_output(where, **options).strip() == str(
        tmp_path / "site/aes_lightning/conf"
    )
    printed = subprocess.check_output([*COMMAND, "+model=rl_dilated", *TINY], **options)
    assert printed.startswith("Test QWK: ")
