import shlex
import subprocess
import sys

import pytest

from aes_lightning.workbench.home import write_launchers
from tests.tables import verb

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It moves Linux's own folders.")
ODD = '/my $class/it\'s "100%"'


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_DESKTOP_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "Desktop").mkdir()


def test_linux_gets_one_on_the_desktop_and_one_in_the_menu(tmp_path):
    printed = verb("app", ODD, "--port", 8123, "--shortcut")
    desktop, menu = (tmp_path / name for name in ("Desktop", ".local/share/applications"))
    assert str(path := desktop / "essay-workbench.desktop") in printed
    assert path.read_text() == (menu / path.name).read_text()
    assert r'''"app" "/my \\$class/it's \\"100%%\\"" "--port" "8123"''' in path.read_text()


def test_a_macs_runs_the_app_on_its_folder(monkeypatch):
    monkeypatch.setattr(sys, "executable", "echo")
    [path] = write_launchers([ODD], "darwin")
    assert subprocess.check_output([path], text=True) == f"-P -m aes_lightning app {ODD}\n"


def test_windows_keeps_percent_signs():
    [path] = write_launchers([r"C:\My 100%"], "win32")
    words = shlex.split(path.read_text().splitlines()[-1], posix=False)
    assert words[4:6] == ['"app"', r'"C:\My 100%%"']
