import pytest

from aes_lightning.workbench.store import Store
from tests.workbench.bench import Bench


@pytest.fixture
def store(tmp_path):
    (tmp_path / "workbench").mkdir()
    with Store(tmp_path / "workbench").opened() as opened:
        yield opened


@pytest.fixture
def bench(store):
    return Bench(store)
